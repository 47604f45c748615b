//! The ways in which a diff's paths and white space may differ from those of its files.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::bytes;

use crate::types::text::{from_saved, pattern};

/// The diff with the line ends and the trailing spaces that its files have. `read` gives the content at a path.
pub(super) fn respelt(diff: &[u8], depth: usize, read: impl Fn(&str) -> Option<Vec<u8>>) -> Vec<u8> {
    let lines: Vec<&[u8]> = diff.split_inclusive(|byte| *byte == b'\n').collect();
    let starts = |index: usize, with: &[u8]| lines.get(index).is_some_and(|line| line.starts_with(with));
    let mut result = Vec::new();
    let mut real = HashMap::new();
    let mut ending = &b"\n"[..];
    for (index, line) in lines.iter().enumerate() {
        let is_header = starts(index, b"--- ") && starts(index + 1, b"+++ ");
        if is_header {
            let name = String::from_utf8_lossy(line);
            let path = header_name(&name).splitn(depth + 1, '/').last().unwrap_or_default();
            let file = read(path).unwrap_or_default();
            let own = || file.split(|byte| *byte == b'\n');
            ending =
                if own().filter(|line| line.ends_with(b"\r")).count() * 2 >= own().count() { b"\r\n" } else { b"\n" };
            real = own().map(|line| (line.trim_ascii_end().to_vec(), line.to_vec())).collect();
        }
        let is_plain = is_header || (starts(index, b"+++ ") && index > 0 && starts(index - 1, b"--- "));
        let (mark, text) = if line.trim_ascii().is_empty() { (b' ', &[][..]) } else { (line[0], &line[1..]) };
        match (mark, real.get(text.trim_ascii_end()), text.strip_suffix(b"\n")) {
            _ if is_plain || starts(index + 1, b"\\") => result.extend(*line),
            (b' ' | b'-', Some(own), _) => result.extend([&[mark], &own[..], b"\n"].concat()),
            (b'+', _, Some(text)) => result.extend([b"+", text.strip_suffix(b"\r").unwrap_or(text), ending].concat()),
            _ => result.extend(*line),
        }
    }
    result
}

fn header_name(line: &str) -> &str {
    line.get(4..).unwrap_or_default().split('\t').next().unwrap_or_default().trim().trim_matches('"')
}

/// How many folders may stand before each path, the likelier first. With `diff.noprefix`, dropping one would reach
/// another file.
pub(super) fn prefix_depths(diff: &str) -> &'static [usize] {
    let header = pattern!(r"(?m)^(--- .*)\n(\+\+\+ .*)");
    let names = header.captures_iter(diff).map(|found| found.extract().1.map(header_name));
    // A header that names two files shows best what is a prefix.
    let Some([old, new]) = names.min_by_key(|names| names.contains(&"/dev/null")) else {
        let git_header = pattern!(r"(?m)^diff --git (\S+) (\S+)$").captures(diff);
        return if git_header.is_some_and(|names| names[1] == names[2]) { &[0] } else { &[1, 0] };
    };
    let [old_folder, new_folder] = [old, new].map(|name| name.split_once('/').map(|(folder, _)| folder));
    let has_prefix =
        [old_folder, new_folder].iter().any(|name| matches!(name, Some("a" | "b" | "c" | "i" | "w" | ".")));
    match (old_folder == new_folder, [old, new].contains(&"/dev/null")) {
        (true, _) | (_, true) if !has_prefix => &[0],
        (true, _) if old_folder != Some(".") => &[0, 1],
        _ => &[1, 0],
    }
}

/// As git recounts, it takes the header of the next file for lines of the last hunk, unless a `diff` line comes first.
pub(super) fn with_files_apart(diff: &[u8]) -> Vec<u8> {
    static HEADER: LazyLock<bytes::Regex> = LazyLock::new(|| {
        bytes::Regex::new(r"(?m-u)^([-+ \\].*\n|\n)(--- .*\n\+\+\+ .*\n@@ )").expect("a fixed pattern")
    });
    HEADER.replace_all(diff, &b"${1}diff -u\n$2"[..]).into_owned()
}

/// The diff as it is, and as it was before an editor saved it, the likelier first.
pub(super) fn spellings(text: &[u8]) -> Vec<Vec<u8>> {
    let mut spellings = vec![text.to_vec(), from_saved(text).into_bytes()];
    for diff in spellings.iter_mut().filter(|diff| !diff.ends_with(b"\n")) {
        diff.push(b'\n');
    }
    spellings.dedup();
    // Git never ends a header with CR, so where one does, an editor changed every line end.
    let mut lines = text.split(|byte| *byte == b'\n');
    if lines.any(|line| line.starts_with(b"+++ ") && line.ends_with(b"\r")) {
        spellings.reverse();
    }
    spellings
}
