//! Keeps `agent runs clean` away from what a running agent has stored.

use std::fs::File;
use std::path::Path;

/// It lies on the folder of all the stores, and ends with the process, however that ends.
pub(crate) struct StoreLock(Option<File>);

impl StoreLock {
    /// Waits for a clean-up that is under way. Where the folder cannot be locked, none can begin either.
    pub fn shared(all_objects: &Path) -> Self {
        Self(File::open(all_objects).ok().filter(|folder| folder.lock_shared().is_ok()))
    }

    /// `None` while another agent is at work.
    pub fn exclusive(all_objects: &Path) -> Option<Self> {
        let folder = File::open(all_objects).ok().filter(|folder| folder.try_lock().is_ok())?;
        Some(Self(Some(folder)))
    }
}

impl Drop for StoreLock {
    /// Closing is not enough: a child that another thread has forked shares the lock until it execs.
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(File::unlock);
    }
}
