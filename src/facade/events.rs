//! Progress as a program gets it: owned, and with its secrets hidden.

use std::sync::Mutex;

use serde::Serialize;

use crate::types::secrets::{Stream, redact};
use crate::types::{Event as Progress, Observer, Usage};

/// What a task is doing. Known secrets are hidden, but the text may hold anything else that a model or a test wrote,
/// so escape it before it reaches a terminal or a page.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The run is stored, so [`Task::resume`](crate::Task::resume) can take it up, even after a crash.
    #[non_exhaustive]
    Started {
        /// Its id.
        run: String,
    },
    /// A request to the model begins.
    #[non_exhaustive]
    Step {
        /// From 1.
        number: u32,
        /// What the run has spent before it.
        spent: Usage,
    },
    /// The model says something.
    #[non_exhaustive]
    Text {
        /// The next piece of its reply.
        text: String,
    },
    /// The model calls a tool.
    #[non_exhaustive]
    ToolCall {
        /// Its name, such as `read_file`.
        tool: String,
        /// The path, query or command.
        subject: String,
    },
    /// A change is about to be decided.
    #[non_exhaustive]
    Diff {
        /// As a unified diff.
        diff: String,
    },
    /// The tests or another check begin to run.
    #[non_exhaustive]
    CheckStarted {
        /// The command.
        command: String,
    },
    /// They have ended.
    #[non_exhaustive]
    CheckEnded {
        /// Whether the command passed. The verdict takes more than that.
        passed: bool,
        /// One line for a person.
        summary: String,
    },
    /// Other progress.
    #[non_exhaustive]
    Note {
        /// For a person. The wording may change.
        text: String,
    },
    /// Something is amiss, and the task goes on.
    #[non_exhaustive]
    Warning {
        /// For a person. The wording may change.
        text: String,
    },
}

pub(super) type Callback = Box<dyn FnMut(Event) + Send>;

/// Calls a program's callback, one event at a time.
pub(super) struct Listener(Mutex<(Callback, Stream)>);

impl Listener {
    pub fn new(callback: Callback) -> Self {
        Self(Mutex::new((callback, Stream::default())))
    }

    /// First gives what was held back of the model's words in case it grew into a secret.
    pub fn send(&self, event: Option<Event>) {
        self.send_after(Stream::flush, event);
    }

    fn send_after(&self, take_words: impl FnOnce(&mut Stream) -> String, event: Option<Event>) {
        // A callback that has panicked is not called again.
        let Ok(mut locked) = self.0.lock() else { return };
        let (callback, words) = &mut *locked;
        let text = take_words(words);
        if !text.is_empty() {
            callback(Event::Text { text });
        }
        event.into_iter().for_each(callback);
    }
}

impl Observer for Listener {
    fn see(&self, progress: Progress<'_>) {
        let hidden = |text| redact(text).into_owned();
        let event = match progress {
            Progress::Text(piece) => return self.send_after(|words| words.push(piece), None),
            Progress::Step { number, spent, .. } => Event::Step { number, spent: *spent },
            Progress::Call { tool, subject } => Event::ToolCall { tool: hidden(tool), subject: hidden(subject) },
            Progress::Diff(diff) => Event::Diff { diff: hidden(diff) },
            Progress::CheckStarted { command, .. } => Event::CheckStarted { command: hidden(command) },
            Progress::CheckEnded { passed, summary, .. } => Event::CheckEnded { passed, summary: hidden(summary) },
            Progress::Note(text) if !text.is_empty() => Event::Note { text: hidden(text) },
            Progress::Warning(text) => Event::Warning { text: hidden(text) },
            _ => return,
        };
        self.send(Some(event));
    }
}
