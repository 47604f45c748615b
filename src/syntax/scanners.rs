//! Keeping from tree-sitter's scanners, which are C, the texts that crash them and the program with them.

use std::sync::LazyLock;

use regex::Regex;

use crate::types::text::pattern;

/// A scanner saves its state in 1,024 bytes, and some miscount near the end.
const STATE_BYTES: usize = 1000;

/// `text` for the Bash grammar, with the same offsets. Its scanner indexes an ASCII table by the character after `{`.
pub(crate) fn masked_for_bash(text: &str) -> String {
    text.bytes().map(|byte| if byte.is_ascii() { char::from(byte) } else { 'x' }).collect()
}

/// The Ruby scanner saves each open string and heredoc, with the length of a heredoc's name in one byte.
pub(super) fn ruby_can_read(text: &str) -> bool {
    static HEREDOC: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\A<<[-~]?(?:\w+|'[^']*|"[^"]*|`[^`]*)"#));
    let starts = text.match_indices('<').map(|(at, _)| &text[at..text.ceil_char_boundary(at + STATE_BYTES)]);
    let heredocs: Vec<_> = starts.filter_map(|start| HEREDOC.find(start)).map(|opener| opener.len() + 2).collect();
    let state = heredocs.iter().sum::<usize>() + 5 * text.matches("#{").count();
    heredocs.iter().all(|size| *size < 256 && state < STATE_BYTES)
}

/// The Python scanner saves up to 255 open strings, and two bytes for each level of indentation.
pub(super) fn python_can_read(text: &str) -> bool {
    text.lines().all(|line| 255 + 2 * (line.len() - line.trim_start().len()) < STATE_BYTES)
}
