//! The lines that belong to a line such as `def total():`, told by indentation so that any language will do.

use std::ops::Range;

/// The indices of the lines that `lines[head]` opens.
pub(super) fn under(lines: &[&str], head: usize) -> Range<usize> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let depth = lines.get(head).map_or(0, |line| indent(line));
    let start = head + 1;
    let mut end = head + 1;
    for (index, line) in lines.iter().enumerate().skip(start).filter(|(_, line)| !line.trim().is_empty()) {
        let closes = end > start && indent(line) == depth && line.trim_start().starts_with([')', ']', '}']);
        if indent(line) <= depth && !closes {
            break;
        }
        end = index + 1;
    }
    start..end
}
