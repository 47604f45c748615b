//! Small operations on source text.

use std::cmp::Reverse;
use std::ops::Range;

use crate::types::text::pattern;

pub(crate) fn same_words(one: &str, other: &str) -> bool {
    one.split_whitespace().eq(other.split_whitespace())
}

/// `text` with each range replaced. An edit that lies within an earlier one is dropped with the text around it.
pub(crate) fn spliced(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, !range.is_empty(), Reverse(range.end)));
    let mut result = String::new();
    let mut done = 0;
    for (range, new) in edits {
        if range.start >= done {
            result.extend([&text[done..range.start], &new]);
            done = range.end;
        }
    }
    result + &text[done..]
}

/// In their order, so that text which is only wrapped anew or added to has lost nothing.
pub(crate) fn keeps_every_token(old: &str, new: &str) -> bool {
    let token = pattern!(r"\w+|[-+*/<>=!]+");
    let mut kept = token.find_iter(new).map(|found| found.as_str());
    token.find_iter(old).all(|wanted| kept.any(|found| found == wanted.as_str()))
}
