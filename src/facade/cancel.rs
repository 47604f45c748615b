use crate::types::Cancel;

/// Stops a [`Task`](crate::Task) from any thread, as Ctrl-C stops the `agent` command.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CancelHandle(pub(super) Cancel);

impl CancelHandle {
    /// Returns at once. The task ends its commands, keeps its work, and gives
    /// [`Status::Interrupted`](crate::Status::Interrupted). Where there is no run to keep yet, or for
    /// [`Task::verify`](crate::Task::verify), it gives an error of [that kind](crate::ErrorKind::Interrupted).
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

pub(super) struct CancelOnDrop(pub CancelHandle);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
