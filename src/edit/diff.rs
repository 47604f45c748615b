//! The diff that a person reviews.

use std::borrow::Cow;

use similar::udiff::UnifiedHunkHeader;
use similar::{ChangeTag, group_diff_ops};

use super::document::compare_lines;
use super::encoding::{Encoding, decode};
use crate::types::text::printable;

const CONTEXT_LINES: usize = 3;

/// A unified diff, with `None` for a file that is absent. It is empty only if nothing differs.
pub(crate) fn unified_diff(path: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> String {
    if before == after {
        return String::new();
    }
    let path = printable(path).replace('\n', "\\n");
    let name = |side, bytes: Option<&[u8]>| bytes.map_or("/dev/null".into(), |_| format!("{side}/{path}"));
    let old_name = name("a", before);
    let new_name = name("b", after);
    let old_bytes = before.unwrap_or_default();
    let new_bytes = after.unwrap_or_default();
    let mut diff = format!("--- {old_name}\n+++ {new_name}\n");
    let (old, new) = match (readable(old_bytes), readable(new_bytes)) {
        (Some(old), Some(new)) => (old, new),
        (None, Some(new)) if !new.is_empty() => {
            diff.push_str("(a binary file was replaced by this text)\n");
            ("".into(), new)
        }
        _ => return format!("Binary files {old_name} and {new_name} differ\n"),
    };
    let bom = |bytes| Encoding::detect(bytes).map(|encoding| encoding.bom);
    if old == new && (before.is_none() || after.is_none()) {
        diff.push_str("(empty file)\n");
    } else if old == new
        || (!old.is_empty() && bom(old_bytes).zip(bom(new_bytes)).is_some_and(|(a, b)| a != b) && after.is_some())
    {
        diff.push_str("(encoding changed)\n");
    }
    let old: Vec<_> = old.split_inclusive('\n').collect();
    let new: Vec<_> = new.split_inclusive('\n').collect();
    for hunk in group_diff_ops(compare_lines(&old, &new), CONTEXT_LINES) {
        diff.push_str(&format!("{}\n", UnifiedHunkHeader::new(&hunk)));
        for change in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
            diff.push(match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            });
            diff.push_str(change.value());
            if !diff.ends_with('\n') {
                diff.push_str("\n\\ No newline at end of file\n");
            }
        }
    }
    diff
}

/// The text to review. NUL bytes do not hide a file whose other bytes are nearly all text.
fn readable(bytes: &[u8]) -> Option<Cow<'_, str>> {
    decode(bytes).or_else(|| {
        let is_text = |c: &char| !c.is_control() || c.is_ascii_whitespace();
        let text: usize =
            bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(is_text).map(char::len_utf8).sum();
        let others = bytes.iter().filter(|byte| **byte != 0).count() - text;
        if text > others * 9 { Some(Encoding::UTF_8.decode(bytes)) } else { None }
    })
}
