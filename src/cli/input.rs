//! The task or the diff, from an argument, a file or standard input.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;

use super::output::to_stderr;
use crate::files::read_past;
use crate::prompts::{self, fill};
use crate::types::limits::{self, Limit};
use crate::types::text::from_saved;
use crate::types::{Context, Error, Options, Result};

pub(super) fn is_stdin(argument: &OsStr) -> bool {
    argument == "-"
}

pub(super) fn task(argument: Option<&OsStr>, options: &Options) -> Result<String> {
    let bytes = match (argument, &options.checks.test) {
        (Some(argument), _) if is_stdin(argument) => stdin("task", limits::TASK)?,
        (Some(argument), _) => argument.as_encoded_bytes().into(),
        (None, _) if options.issue.is_some() => Vec::new(),
        (None, Some(command)) => fill(prompts::MAKE_IT_PASS, &[("command", command)]).into(),
        (None, None) => ask_for_task()?.into(),
    };
    Ok(from_saved(&bytes).trim().into())
}

pub(super) fn query(argument: &OsStr) -> Result<String> {
    let bytes = if is_stdin(argument) { stdin("query", limits::TASK)? } else { argument.as_encoded_bytes().into() };
    Ok(from_saved(&bytes).trim().into())
}

/// Empty when there is nobody to ask.
fn ask_for_task() -> Result<String> {
    let mut line = String::new();
    if io::stdin().is_terminal() && io::stderr().is_terminal() {
        to_stderr("What should be done? ");
        io::stdin().read_line(&mut line).context("read the task")?;
    }
    Ok(line)
}

/// Stays bytes, since a diff may change files in any encoding.
pub(super) fn diff(file: &Path) -> Result<Vec<u8>> {
    if is_stdin(file.as_os_str()) {
        return stdin("diff", limits::DIFF);
    }
    File::open(file).and_then(|file| read_past(limits::DIFF, file)).map_err(|error| {
        Error::usage(format!("cannot read {}: {error}", file.display()), "name a diff file, or - for standard input")
    })
}

fn stdin(what: &str, limit: Limit) -> Result<Vec<u8>> {
    if io::stdin().is_terminal() {
        to_stderr(&format!("Type the {what}, then press Ctrl-D on an empty line.\n"));
    }
    let bytes = read_past(limit, io::stdin()).map_err(|error| {
        Error::usage(format!("cannot read the {what} from standard input: {error}"), "pipe it in, or redirect a file")
    })?;
    limit.check(&format!("the {what}"), bytes.len() as u64).map(|()| bytes)
}
