//! Text edits, from bytes to bytes. An edit changes the matched bytes and no others, or nothing.

mod diff;
mod document;
mod encoding;
mod gutter;
mod lookalike;
mod loose;
mod nearest;
mod notebook;
mod placeholder;
#[cfg(test)]
mod properties;
mod refusal;
mod replace;
#[cfg(test)]
mod tests;

pub(crate) use diff::unified_diff;
pub(crate) use document::Edited;
use document::{Change, Document};
use encoding::Encoding;
pub(crate) use encoding::decode;
pub(crate) use gutter::numbered;
pub(crate) use lookalike::lookalike_pattern;
pub(crate) use notebook::Notebook;
pub(crate) use refusal::Refusal;
pub(crate) use replace::replace;

use crate::types::text::count;

/// Replaces lines `start..=end`, counted from 1. Empty `content` deletes them; `end == start - 1` inserts.
pub(crate) fn replace_lines(file: &[u8], start: usize, end: usize, content: &str) -> Result<Edited, Refusal> {
    let document = Document::open(file)?;
    let total = document.line_count();
    if start == 0 || end < start - 1 || end > total {
        return Err(Refusal(format!(
            "Lines {start} to {end} are not a range in this file, which has {}. Lines count from 1 and both ends are \
             included; to insert before line N, give N and N-1.",
            count(total, "line")
        )));
    }
    let mut content = document.normalize(content);
    if end < start && content.is_empty() {
        return Err(Refusal("There is nothing to insert: the content is empty.".into()));
    }
    let note = gutter::strip_if_copied(&document.text, &mut content);
    let change = document.change_of_lines(start - 1..end, &content.lines().collect::<Vec<_>>());
    Ok(Edited { bytes: document.apply(&[change])?, note })
}

/// Gives a file new content, keeping its BOM, its encoding, its line ends and the newlines at its end.
pub(crate) fn rewrite(file: Option<&[u8]>, content: &str) -> Result<Edited, Refusal> {
    let Some(file) = file.filter(|file| !file.is_empty()) else {
        let encoding = Encoding::declared(content.as_bytes()).unwrap_or(Encoding::UTF_8);
        return Ok(Edited { bytes: encoding.encode(content)?, note: None });
    };
    let document = Document::open(file)?;
    let mut text = document.normalize(content.strip_prefix('\u{feff}').unwrap_or(content));
    let mut note = gutter::strip_if_copied(&document.text, &mut text);
    let old_body = document.text.trim_end_matches('\n');
    let new_body = text.trim_end_matches('\n');
    if !old_body.is_empty() && !new_body.is_empty() {
        let ending = &document.text[old_body.len()..];
        if text.len() - new_body.len() != ending.len() {
            note.get_or_insert_with(|| format!("the file still ends with {}", count(ending.len(), "newline")));
            text = format!("{new_body}{ending}");
        }
    }
    Ok(Edited { bytes: document.apply(&[Change { range: 0..document.text.len(), text }])?, note })
}
