//! Redacting text that arrives in pieces.

use super::known;
use super::redaction::{find, hide};
use super::shapes::SIGNS;

const CONTEXT_BYTES: usize = 256;
/// Holding back every letter that could begin a secret would make ordinary words stutter.
const SHORTEST_HELD: usize = 3;

#[derive(Default)]
pub(crate) struct Stream {
    /// The end of what was passed on, and then what is held back.
    text: String,
    passed: usize,
}

impl Stream {
    /// What can be shown now. An ending that may grow into a secret is held back.
    pub fn push(&mut self, piece: &str) -> String {
        self.text += piece;
        self.pass(unsettled(&self.text).max(self.passed))
    }

    pub fn flush(&mut self) -> String {
        self.pass(self.text.len())
    }

    fn pass(&mut self, end: usize) -> String {
        if end == self.passed {
            return String::new();
        }
        let shown = hide(&self.text, self.passed..end, find(&self.text));
        let old = self.text.floor_char_boundary(end.saturating_sub(CONTEXT_BYTES));
        self.text.drain(..old);
        self.passed = end - old;
        shown
    }
}

/// Where the part of `text` starts that more text could turn into a secret.
fn unsettled(text: &str) -> usize {
    let word = text.trim_end_matches(|letter: char| letter.is_ascii_graphic()).len();
    let line = text.rfind('\n').map_or(0, |end| end + 1);
    let token = SIGNS.is_match(&text[word..]) || text[line..].to_ascii_lowercase().contains("secret_access_key");
    let block = text.rfind("-----BEGIN").filter(|start| !text[*start..].contains("-----END"));
    let mut starts = text.char_indices().map(|(start, _)| start);
    let value = starts.find(|start| text.len() - start >= SHORTEST_HELD && known::begins_one(&text[*start..]));
    [if token { Some(word) } else { None }, block, value].into_iter().flatten().min().unwrap_or(text.len())
}
