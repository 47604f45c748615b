//! What the call under way is doing, for the client.

use std::sync::{Arc, Mutex};

use crate::mcp::ProgressSender;
use crate::types::secrets::redact;
use crate::types::text::headline;
use crate::types::threads::lock;
use crate::types::{Event, Observer};

pub(super) struct Progress {
    /// The server's standard error.
    log: Arc<dyn Observer>,
    client: Mutex<Option<ProgressSender>>,
}

impl Progress {
    pub fn beside(log: &Arc<dyn Observer>) -> Self {
        Self { log: Arc::clone(log), client: Mutex::default() }
    }

    pub fn report_to(&self, client: ProgressSender) {
        *lock(&self.client) = Some(client);
    }
}

impl Observer for Progress {
    fn see(&self, event: Event<'_>) {
        self.log.see(event);
        let line = match event {
            Event::Note(note) if !note.is_empty() => note.into(),
            Event::CheckStarted { command, on } => format!("running `{command}` on {on}"),
            Event::CheckEnded { summary, .. } => summary.into(),
            _ => return,
        };
        if let Some(client) = &*lock(&self.client) {
            // The call may have been withdrawn.
            let _ = client.send(headline(&redact(&line), 200));
        }
    }
}
