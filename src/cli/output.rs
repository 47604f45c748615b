//! Results go to standard output, and all else to standard error.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::footer;
use super::runner_log::{json_without_commands, without_commands};
use super::style::{BAD, DOUBTFUL, PLAIN, Paint};
use crate::types::secrets::{redact, redact_json};
use crate::types::text::printable;
use crate::types::{Context, Error, ErrorKind, Result, Status};

const WRONG_USAGE: u8 = 2;

#[derive(Debug, Clone, Copy)]
pub(super) struct Output {
    pub json: bool,
}

impl Output {
    /// Prints a command's result in the form that was asked for.
    pub fn result(self, object: &impl Serialize, text: impl FnOnce(Paint) -> String) -> Result<()> {
        if self.json { json_to_stdout(object) } else { to_stdout(&text(Paint::stdout())) }
    }

    pub fn error(self, error: &Error) {
        to_stderr(&format!("{} {}\n", Paint::stderr().text(BAD, "error:"), printable(&error.to_string())));
        self.error_object(&error.to_string());
    }

    /// Prints the help, the version or a mistake in the arguments, and returns the exit code.
    pub fn instead_of_a_command(self, answer: &clap::Error) -> u8 {
        match redact(&answer.to_string()) {
            Cow::Owned(clean) if answer.use_stderr() => to_stderr(&clean),
            _ => drop(answer.print()),
        }
        if !answer.use_stderr() {
            return 0;
        }
        let message = answer.to_string();
        self.error_object(message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ").trim_end());
        WRONG_USAGE
    }

    fn error_object(self, message: &str) {
        if self.json {
            // The first failure has been reported, and decides the exit code.
            let _ = json_to_stdout(&json!({"status": null, "error": message}));
        }
    }
}

/// Progress that cannot be shown is no reason to stop a run.
pub(super) fn to_stderr(text: &str) {
    let _ = footer::without(|| io::stderr().write_all(redact(text).as_bytes()));
}

pub(super) fn warn(warning: &str) {
    let paint = Paint::stderr();
    to_stderr(&format!("{} {}\n", paint.text(DOUBTFUL, "warning:"), paint.text(PLAIN, warning)));
}

pub(super) fn to_stdout(text: &str) -> Result<()> {
    write_to_stdout(&without_commands(&redact(text)))
}

fn write_to_stdout(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match footer::without(|| stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush())) {
        // The reader has seen enough, as `head` does.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("write to standard output"),
    }
}

pub(super) fn json_to_stdout(object: &impl Serialize) -> Result<()> {
    let mut object = serde_json::to_value(object).context("encode the result")?;
    redact_json(&mut object);
    write_to_stdout(&json_without_commands(format!("{object}\n")))
}

pub(super) fn exit_code(error: &Error) -> u8 {
    match error.kind() {
        ErrorKind::Usage => WRONG_USAGE,
        ErrorKind::Outside => Status::Error.exit_code(),
        ErrorKind::Interrupted => Status::Interrupted.exit_code(),
    }
}
