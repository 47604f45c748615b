//! The hunks of code in one changed file, and the file with one of them taken back. Pure: no git and no I/O.

use std::ops::Range;

use super::test_files::{CodeLine, code_lines};
use crate::types::Lines;
use crate::types::text::changed_lines;

pub(super) struct ChangedSource {
    path: String,
    old: Side,
    new: Side,
}

struct Side {
    /// With their ends, and in the file's own encoding.
    lines: Vec<Vec<u8>>,
    code: Vec<CodeLine>,
}

/// Lines from 0, on each side.
pub(super) struct Hunk {
    old: Range<usize>,
    new: Range<usize>,
}

impl ChangedSource {
    pub fn new(path: &str, old: &[u8], new: &[u8]) -> Self {
        Self { path: path.into(), old: Side::new(path, old), new: Side::new(path, new) }
    }

    /// Without those that change only comments, imports, tests or the version number.
    pub fn hunks(&self) -> Vec<Hunk> {
        let all = changed_lines(&self.old.without_line_ends(), &self.new.without_line_ends());
        let changes_code = |hunk: &Hunk| {
            let old = self.old.code_in(&hunk.old).map(|line| &self.old.code[line].code);
            !old.eq(self.new.code_in(&hunk.new).map(|line| &self.new.code[line].code))
        };
        all.into_iter().map(|(old, new)| Hunk { old, new }).filter(changes_code).collect()
    }

    pub fn lines_of(&self, hunk: &Hunk) -> Lines {
        let code: Vec<_> = self.new.code_in(&hunk.new).collect();
        let place = hunk.new.start.min(self.new.lines.len().saturating_sub(1));
        let start_line = code.first().unwrap_or(&place) + 1;
        let end_line = code.last().unwrap_or(&place) + 1;
        Lines { path: self.path.clone(), start_line, end_line }
    }

    /// The tests in the file stay as the change has them.
    pub fn without(&self, hunk: &Hunk) -> Vec<u8> {
        let restored = hunk.old.clone().filter(|line| !self.old.is_test(*line)).map(|line| &self.old.lines[line]);
        let kept = hunk.new.clone().filter(|line| self.new.is_test(*line)).map(|line| &self.new.lines[line]);
        let before = self.new.lines[..hunk.new.start].iter();
        let mut bytes = Vec::new();
        for line in before.chain(restored).chain(kept).chain(&self.new.lines[hunk.new.end..]) {
            if bytes.last().is_some_and(|last| *last != b'\n') {
                bytes.push(b'\n');
            }
            bytes.extend(line);
        }
        bytes
    }

    pub fn has_tests(&self) -> bool {
        self.new.code.iter().any(|line| line.is_test)
    }
}

impl Side {
    fn new(path: &str, bytes: &[u8]) -> Self {
        let lines = bytes.split_inclusive(|byte| *byte == b'\n').map(Into::into).collect();
        Self { lines, code: code_lines(path, &String::from_utf8_lossy(bytes)) }
    }

    fn without_line_ends(&self) -> Vec<&[u8]> {
        self.lines.iter().map(|line| line.trim_ascii_end()).collect()
    }

    fn code_in(&self, range: &Range<usize>) -> impl Iterator<Item = usize> {
        range.clone().filter(|line| self.code.get(*line).is_some_and(|line| !line.code.is_empty() && !line.is_import))
    }

    fn is_test(&self, line: usize) -> bool {
        self.code.get(line).is_some_and(|line| line.is_test)
    }
}
