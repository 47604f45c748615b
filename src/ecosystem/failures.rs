//! A failure in one line.

use crate::types::secrets::redact;
use crate::types::text::{shorten, strip_ansi};

const LINE_CHARACTERS: usize = 200;
/// Runners put the values that differ in the lines after the first.
const LINES_JOINED: usize = 8;
const FRAME_STARTS: [&str; 4] = ["at ", "Require stack:", "stack backtrace:", "note: run with"];

/// The start of `message`, without its stack. `None` if it says nothing.
pub(super) fn one_line(message: &str) -> Option<String> {
    // Half of a secret would no longer be recognised.
    let message = redact(&strip_ansi(message)).into_owned();
    let lines = message.lines().map(str::trim).filter(|line| !line.is_empty());
    let before_the_stack = lines.take_while(|line| !FRAME_STARTS.iter().any(|start| line.starts_with(start)));
    let words: Vec<_> = before_the_stack.take(LINES_JOINED).flat_map(str::split_whitespace).collect();
    if words.is_empty() { None } else { Some(shorten(&words.join(" "), LINE_CHARACTERS).into_owned()) }
}
