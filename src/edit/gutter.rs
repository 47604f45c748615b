//! The line numbers that are shown beside a file, and taking them out of an edit they were copied into.

use std::sync::LazyLock;

use regex::Regex;

use super::refusal::Refusal;
use crate::types::text::pattern;

pub(super) const STRIPPED: &str = "removed the copied line numbers";

/// A line as it is shown to the model.
pub(crate) fn numbered(number: usize, line: &str) -> String {
    format!("{number}\t{line}")
}

/// The number in a line's gutter, and the line without it.
fn split(line: &str) -> Option<(usize, &str)> {
    static GUTTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ *([0-9]+)(?:\t|→|: ?| ?[|│] ?|$)"));
    let found = GUTTER.captures(line)?;
    Some((found[1].parse().ok()?, &line[found[0].len()..]))
}

/// `text` without its gutter, if every line has one.
pub(super) fn strip(text: &str) -> Option<String> {
    text.split('\n')
        .map(|line| if line.is_empty() { Some(line) } else { Some(split(line)?.1) })
        .collect::<Option<Vec<_>>>()
        .map(|lines| lines.join("\n"))
}

/// The replacement for text that was quoted with a gutter: it may have one throughout, or none.
pub(super) fn strip_replacement(new: &str) -> Result<String, Refusal> {
    match strip(new) {
        Some(bare) => Ok(bare),
        None if new.lines().any(|line| split(line).is_some()) => Err(Refusal(
            "The line numbers shown beside a file are not part of it. Send old_string and new_string without them."
                .into(),
        )),
        None => Ok(new.into()),
    }
}

/// Takes a gutter that was copied from `file` out of `content`, and returns a note if it did. Numbered data stays: some
/// line must repeat the file's line of that number, and the file must have no numbered lines of its own.
pub(super) fn strip_if_copied(file: &str, content: &mut String) -> Option<String> {
    let bare = strip(content)?;
    let lines: Vec<_> = file.lines().collect();
    let repeats = |number: usize, rest: &str| !rest.is_empty() && lines.get(number.wrapping_sub(1)) == Some(&rest);
    let is_shown =
        |line: &str| split(line).is_some_and(|(number, rest)| line == numbered(number, rest) && repeats(number, rest));
    if !content.lines().any(is_shown) || lines.iter().any(|line| split(line).is_some()) {
        return None;
    }
    *content = bare;
    Some(STRIPPED.into())
}
