//! What must hold for any bytes that are given as a diff.

use super::outline::Outline;
use super::{binary, spelling};

/// What follows the first NUL is the content of every file that the diff names.
pub(crate) fn check(bytes: &[u8]) {
    let mut parts = bytes.splitn(2, |byte| *byte == 0);
    let text = parts.next().unwrap_or_default();
    let file = parts.next();
    let lines = |diff: &[u8]| diff.iter().filter(|byte| **byte == b'\n').count();
    for diff in spelling::spellings(text) {
        let _ = binary::check_sizes(&diff);
        let Ok(outline) = Outline::of(&diff) else { continue };
        assert!(diff.starts_with(outline.diff) && outline.changed_lines <= lines(outline.diff));
        outline.is_cut_short();
        for depth in spelling::prefix_depths(&String::from_utf8_lossy(outline.diff)) {
            let respelt = spelling::respelt(outline.diff, *depth, |_| file.map(Into::into));
            assert_eq!(changes(&respelt), changes(outline.diff), "respelling altered more than white space");
        }
        assert_eq!(changes(&spelling::with_files_apart(outline.diff)), changes(outline.diff));
    }
}

fn changes(diff: &[u8]) -> Vec<&[u8]> {
    let lines = diff.split(|byte| *byte == b'\n');
    lines.filter(|line| matches!(line.first(), Some(b'+' | b'-'))).map(<[u8]>::trim_ascii_end).collect()
}
