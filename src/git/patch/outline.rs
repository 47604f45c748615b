//! What a diff holds that `git apply` would pass over or misplace without a word.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Regex, bytes};

use crate::types::text::{headline, pattern};
use crate::types::{Error, Result};

/// The context that `diff -u` puts after a change.
const CONTEXT_LINES: usize = 3;
const ONE_CHANGE: &str = "give one diff of the whole change, or a series from `git format-patch --stdout`";

static HUNK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^@@ -([0-9]+)(?:,([0-9]+))? \+([0-9]+)(?:,([0-9]+))? @@"));
/// How diff, git, Mercurial and Subversion tell of a difference that they do not show.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:(?:Binary files|Files|Symbolic links) .* differ$|Only in .*: |Common subdirectories: |File .* is a .* while ",
        r"|Binary file .* has changed$|Cannot display: |Submodule .* [0-9a-f]+\.\.|\* Unmerged path |diff --(?:cc|combined) )",
    ))
});

#[derive(Default)]
pub(super) struct Outline<'a> {
    /// Without a mail's signature.
    pub diff: &'a [u8],
    /// All that start with `+` or `-` after the first hunk's header, and are no header themselves.
    pub changed_lines: usize,
    pub has_lines_past_counts: bool,
    /// Whether a hunk has no context, which git takes to mean the end of the file.
    pub lacks_context: bool,
    /// The starts of the ids of the files that such a hunk changes.
    pub counted_blobs: Vec<String>,
}

/// The part of a diff that is about one file.
#[derive(Default)]
struct Section {
    is_gits: bool,
    is_new_or_deleted: bool,
    old_blob: Option<String>,
    has_hunks: bool,
    /// How many lines its hunks so far have added, less those that they removed.
    shift: i64,
}

#[derive(Default)]
struct Reader<'a> {
    outline: Outline<'a>,
    section: Section,
    /// The files that earlier sections changed, without their prefixes.
    changed: HashSet<String>,
    has_commit: bool,
    /// Whether `diff -r` wrote it, which speaks the user's language.
    is_of_folders: bool,
}

impl<'a> Outline<'a> {
    /// Refuses a diff that cannot be applied whole.
    pub fn of(diff: &'a [u8]) -> Result<Self> {
        let diff = without_signature(diff);
        let text = String::from_utf8_lossy(diff);
        let lines: Vec<&str> = text.lines().collect();
        let is_of_folders = lines.iter().any(|line| is_folder_header(line));
        let mut reader = Reader { outline: Self { diff, ..Self::default() }, is_of_folders, ..Reader::default() };
        let mut rest = &lines[..];
        while !rest.is_empty() {
            rest = &rest[reader.read(rest)?..];
        }
        Ok(reader.outline)
    }

    /// Whether the last hunk lacks more than context. The counts in a hand-written diff are often wrong, and git's never.
    pub fn is_cut_short(&self) -> bool {
        let headers = pattern!(r"(?m)^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@.*\n");
        let diff = String::from_utf8_lossy(self.diff);
        let Some(header) = headers.captures_iter(&diff).last() else { return false };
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
}

impl Reader<'_> {
    /// Says how many of `lines` it has read.
    fn read(&mut self, lines: &[&str]) -> Result<usize> {
        let line = lines[0];
        if is_file_header(lines) {
            if self.section.has_hunks {
                self.section = Section::default();
            }
            self.section.is_new_or_deleted = lines[..2].iter().any(|line| line[4..].starts_with("/dev/null"));
            self.changed.extend(lines[1].split_once('/').map(|(_, path)| path.trim_end().to_owned()));
            return Ok(2);
        }
        if let Some(header) = HUNK.captures(line) {
            let number = |group| header.get(group).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(1_u32);
            return Ok(1 + self.read_hunk([1, 2, 3, 4].map(|group| number(group).into()), &lines[1..])?);
        }
        if line.starts_with("diff ") {
            self.section = Section { is_gits: line.starts_with("diff --git "), ..Section::default() };
        } else if let Some((old, _)) = line.strip_prefix("index ").and_then(|ids| ids.split_once("..")) {
            self.section.old_blob = Some(old.into());
        } else if line.starts_with(['+', '-']) && self.section.has_hunks {
            self.outline.changed_lines += 1;
            self.outline.has_lines_past_counts = true;
        } else if line.strip_prefix("rename from ").is_some_and(|path| self.changed.contains(path)) {
            return Err(Error::usage(format!("the diff changes a file and later has \"{line}\""), ONE_CHANGE));
        } else if is_commit_header(line) && std::mem::replace(&mut self.has_commit, true) {
            return Err(Error::usage("the diff is a log of several commits, whose order is unknown", ONE_CHANGE));
        }
        self.require_no_mention(line).map(|()| 1)
    }

    fn read_hunk(&mut self, [old_start, old_count, new_start, new_count]: [i64; 4], lines: &[&str]) -> Result<usize> {
        let [mut old, mut new, mut context] = [0; 3];
        let mut length = 0;
        for line in lines {
            let has_room = match line.bytes().next() {
                Some(b'\\') => true,
                Some(b'-') => old < old_count,
                Some(b'+') => new < new_count,
                Some(b' ') | None => old < old_count && new < new_count,
                Some(_) => false,
            };
            let starts_a_file =
                is_file_header(&lines[length..]) && lines.get(length + 2).is_some_and(|next| HUNK.is_match(next));
            if !has_room || (starts_a_file && (old + 1, new + 1) != (old_count, new_count)) {
                break;
            }
            old += i64::from(!line.starts_with(['+', '\\']));
            new += i64::from(!line.starts_with(['-', '\\']));
            context += i64::from(!line.starts_with(['+', '-', '\\']));
            self.outline.changed_lines += usize::from(line.starts_with(['+', '-']));
            length += 1;
        }
        if context == 0 && !self.section.is_new_or_deleted {
            self.outline.lacks_context = true;
            if old == 0 && new_start != old_start + 1 + self.section.shift {
                return Err(Error::usage(
                    format!("the insertion after line {old_start} has no context, and its line numbers disagree"),
                    "make the diff with some lines of context",
                ));
            }
            self.outline.counted_blobs.extend(self.section.old_blob.clone());
        }
        self.section.has_hunks = true;
        self.section.shift += new - old;
        Ok(length)
    }

    fn require_no_mention(&self, line: &str) -> Result<()> {
        // Git knows its own, and applies it if it has the content.
        let is_gits = self.section.is_gits && !self.section.has_hunks && line.starts_with("Binary files ");
        let is_unknown = !line.is_empty() && !line.starts_with([' ', '+', '-', '\\']) && !line.starts_with("diff ");
        let is_mention = MENTION.is_match(line) || (self.is_of_folders && is_unknown && line.contains('/'));
        if is_gits || !is_mention {
            return Ok(());
        }
        Err(Error::usage(
            format!("the diff tells of a difference that it does not hold: {}", headline(line, 200)),
            "stage the change and make it with `git diff --cached --binary`, or delete that line to go without",
        ))
    }
}

fn is_file_header(lines: &[&str]) -> bool {
    matches!(lines, [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "))
}

fn is_folder_header(line: &str) -> bool {
    let is_recursive = |word: &str| word == "--recursive" || (!word.starts_with("--") && word.contains('r'));
    let Some(words) = line.strip_prefix("diff ") else { return false };
    // Mercurial's `-r` names a revision, and comes alone.
    let options: Vec<_> = words.split(' ').take_while(|word| word.starts_with('-')).collect();
    options != ["-r"] && options.into_iter().any(is_recursive)
}

fn is_commit_header(line: &str) -> bool {
    let id = line.strip_prefix("commit ").and_then(|rest| rest.get(..40));
    id.is_some_and(|id| id.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

/// Its `-- ` would be taken for a line that is removed.
fn without_signature(diff: &[u8]) -> &[u8] {
    static SIGNATURE: LazyLock<bytes::Regex> = LazyLock::new(|| {
        bytes::Regex::new(r"(?-u)\n-- ?\r?\n(?:[^-+@ \\\r\n][^\n]*\n)(?:[^-+@\n][^\n]*\n|\n)*$")
            .expect("a fixed pattern")
    });
    let found = SIGNATURE.find(diff);
    let starts_a_file = |tail: &[u8]| tail.windows(6).any(|word| word == b"\ndiff ");
    found.filter(|found| !starts_a_file(found.as_bytes())).map_or(diff, |found| &diff[..=found.start()])
}
