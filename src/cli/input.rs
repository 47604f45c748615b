//! The task or the diff, from an argument, a file or standard input.

use std::ffi::OsStr;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use super::output::to_stderr;
use crate::prompts::{self, fill};
use crate::types::text::from_saved;
use crate::types::{Context, Error, Options, Result};

pub(super) fn is_stdin(argument: &OsStr) -> bool {
    argument == "-"
}

pub(super) fn task(argument: Option<&OsStr>, options: &Options) -> Result<String> {
    let bytes = match (argument, &options.test) {
        (Some(argument), _) if is_stdin(argument) => stdin("task")?,
        (Some(argument), _) => argument.as_encoded_bytes().into(),
        (None, _) if options.issue.is_some() => Vec::new(),
        (None, Some(command)) => fill(prompts::MAKE_IT_PASS, &[("command", command)]).into(),
        (None, None) => ask_for_task()?.into(),
    };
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
        return stdin("diff");
    }
    std::fs::read(file).map_err(|error| {
        Error::usage(format!("cannot read {}: {error}", file.display()), "name a diff file, or - for standard input")
    })
}

fn stdin(what: &str) -> Result<Vec<u8>> {
    if io::stdin().is_terminal() {
        to_stderr(&format!("Type the {what}, then press Ctrl-D on an empty line.\n"));
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(|error| {
        Error::usage(format!("cannot read the {what} from standard input: {error}"), "pipe it in, or redirect a file")
    })?;
    Ok(bytes)
}
