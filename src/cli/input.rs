//! The task or the diff, from an argument, a file or standard input.

use std::ffi::OsStr;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use super::output::to_stderr;
use crate::types::text::from_saved;
use crate::types::{Error, Result};

pub(super) fn is_stdin(argument: &OsStr) -> bool {
    argument == "-"
}

pub(super) fn task(argument: &OsStr) -> Result<String> {
    let bytes = if is_stdin(argument) { stdin("task")? } else { argument.as_encoded_bytes().into() };
    Ok(from_saved(&bytes).trim().into())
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
