//! Applies a unified diff as people and their editors leave it, but never to another file or in part.

use std::collections::HashMap;

use super::Store;
use crate::types::text::pattern;
use crate::types::{Error, Result, TreeId};

/// The context that `diff -u` puts after a change.
const CONTEXT_LINES: usize = 3;

impl Store {
    /// The tree that a unified diff makes of `tree`. Each spelling of the diff is tried in turn.
    pub fn apply(&self, tree: &TreeId, spellings: &[Vec<u8>]) -> Result<TreeId> {
        self.derive(tree, |git| {
            let mut first_complaint = None;
            for (is_respelt, counts) in
                [false, true].into_iter().flat_map(|is| [(is, "--no-recount"), (is, "--recount")])
            {
                for diff in spellings {
                    let text = String::from_utf8_lossy(diff);
                    if counts == "--recount" && is_cut_short(&text) {
                        return Err(Error::usage(
                            "the diff ends in the middle of a hunk",
                            "copy or make it again, or mend the counts in its last @@ line",
                        ));
                    }
                    for depth in prefix_depths(&text) {
                        let diff = if is_respelt { self.respelt(tree, diff, *depth) } else { diff.clone() };
                        let args = ["apply", "--cached", "--whitespace=nowarn", counts, &format!("-p{depth}"), "-"];
                        let tried = git.process(&args).input(diff).run(&git.cancel)?;
                        if tried.succeeded() {
                            return Ok(());
                        }
                        first_complaint.get_or_insert_with(|| tried.complaint());
                    }
                }
            }
            Err(Error::usage(
                format!("the diff does not apply: {}", first_complaint.unwrap_or_default().replace("error: ", "")),
                "make it with `git diff` against the commit that the run starts from",
            ))
        })
    }

    /// The diff with the line ends and the trailing spaces that its files have.
    fn respelt(&self, tree: &TreeId, diff: &[u8], depth: usize) -> Vec<u8> {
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
                let file = self.read(tree, path).ok().flatten().unwrap_or_default();
                let own = || file.split(|byte| *byte == b'\n');
                ending = if own().filter(|line| line.ends_with(b"\r")).count() * 2 >= own().count() {
                    b"\r\n"
                } else {
                    b"\n"
                };
                real = own().map(|line| (line.trim_ascii_end().to_vec(), line.to_vec())).collect();
            }
            let is_plain = is_header || (starts(index, b"+++ ") && index > 0 && starts(index - 1, b"--- "));
            let (mark, text) = if line.trim_ascii().is_empty() { (b' ', &[][..]) } else { (line[0], &line[1..]) };
            match (mark, real.get(text.trim_ascii_end()), text.strip_suffix(b"\n")) {
                _ if is_plain || starts(index + 1, b"\\") => result.extend(*line),
                (b' ' | b'-', Some(own), _) => result.extend([&[mark], &own[..], b"\n"].concat()),
                (b'+', _, Some(text)) => {
                    result.extend([b"+", text.strip_suffix(b"\r").unwrap_or(text), ending].concat())
                }
                _ => result.extend(*line),
            }
        }
        result
    }
}

fn header_name(line: &str) -> &str {
    line.get(4..).unwrap_or_default().split('\t').next().unwrap_or_default().trim().trim_matches('"')
}

/// How many folders may stand before each path, the likelier first. With `diff.noprefix`, dropping one would reach
/// another file.
fn prefix_depths(diff: &str) -> &'static [usize] {
    let header = pattern(r"(?m)^(--- .*)\n(\+\+\+ .*)");
    let names = header.captures_iter(diff).map(|found| found.extract().1.map(header_name));
    // A header that names two files shows best what is a prefix.
    let Some([old, new]) = names.min_by_key(|names| names.contains(&"/dev/null")) else { return &[1, 0] };
    let [old_folder, new_folder] = [old, new].map(|name| name.split_once('/').map(|(folder, _)| folder));
    let has_prefix =
        [old_folder, new_folder].iter().any(|name| matches!(name, Some("a" | "b" | "c" | "i" | "w" | ".")));
    match (old_folder == new_folder, [old, new].contains(&"/dev/null")) {
        (true, _) | (_, true) if !has_prefix => &[0],
        (true, _) if old_folder != Some(".") => &[0, 1],
        _ => &[1, 0],
    }
}

/// Whether the last hunk lacks more than context. The counts in a hand-written diff are often wrong, and git's never.
fn is_cut_short(diff: &str) -> bool {
    let Some(header) = pattern(r"(?m)^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@.*\n").captures_iter(diff).last() else {
        return false;
    };
    let body: Vec<&str> = diff[header.get_match().end()..].lines().filter(|line| !line.starts_with('\\')).collect();
    let lacking = |group: usize, other_side: char| {
        let promised = header.get(group).and_then(|count| count.as_str().parse().ok()).unwrap_or(1_usize);
        promised.saturating_sub(body.iter().filter(|line| !line.starts_with(other_side)).count())
    };
    let old = lacking(1, '+');
    let new = lacking(2, '-');
    let ends_in_a_change = body.last().is_none_or(|line| line.starts_with(['+', '-']));
    let lacks_only_context = old == new && old <= CONTEXT_LINES;
    old + new > 0 && !lacks_only_context && (ends_in_a_change || diff.contains("\nindex "))
}
