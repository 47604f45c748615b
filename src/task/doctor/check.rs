//! What one check found.

use std::sync::{Mutex, MutexGuard};

use serde::Serialize;

use crate::types::threads::lock;
use crate::types::{Error, Event, Observer};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Health {
    Ok,
    Warning,
    Failure,
}

#[derive(Debug, Serialize)]
pub(crate) struct Check {
    pub name: &'static str,
    pub status: Health,
    pub detail: String,
    /// How to mend it.
    pub hint: Option<String>,
}

impl Check {
    pub(super) fn ok(detail: impl Into<String>) -> Self {
        Self { name: "", status: Health::Ok, detail: detail.into(), hint: None }
    }

    pub(super) fn warning(detail: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { status: Health::Warning, hint: Some(hint.into()), ..Self::ok(detail) }
    }

    pub(super) fn failure(error: &Error) -> Self {
        let hint = error.hint().unwrap_or("mend that, and run `agent doctor` again".into());
        Self { status: Health::Failure, ..Self::warning(error.cause(), hint) }
    }

    /// Adds what was heard on the way. A warning says by itself how to mend it.
    pub(super) fn with_warnings(mut self, warnings: &[String]) -> Self {
        for warning in warnings {
            self.detail += &format!("\n{warning}");
            if self.status == Health::Ok {
                self.status = Health::Warning;
            }
        }
        self
    }
}

/// Keeps what a run would have shown.
#[derive(Default)]
pub(super) struct Listener(Mutex<Heard>);

#[derive(Default)]
pub(super) struct Heard {
    pub notes: Vec<String>,
    pub has_unloaded: bool,
    pub warnings: Vec<String>,
    /// The command that began last.
    pub started: Option<String>,
    /// Whether it passed, and its summary.
    pub ended: Option<(bool, String)>,
}

impl Listener {
    pub fn heard(&self) -> MutexGuard<'_, Heard> {
        lock(&self.0)
    }
}

impl Observer for Listener {
    fn see(&self, event: Event<'_>) {
        let mut heard = self.heard();
        match event {
            Event::Note(note) => heard.notes.push(note.into()),
            Event::Warning(warning) => heard.warnings.push(warning.into()),
            Event::CheckStarted { command, .. } => heard.started = Some(command.into()),
            Event::CheckEnded { passed, has_unloaded, summary } => {
                heard.ended = Some((passed, summary.into()));
                heard.has_unloaded = has_unloaded;
            }
            _ => {}
        }
    }
}
