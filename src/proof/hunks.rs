//! The hunks of code in one changed file, and the file with one of them taken back. Pure: no git and no I/O.

use std::ops::Range;

use super::test_files::code_lines;
use crate::types::Lines;
use crate::types::text::changed_lines;

pub(super) struct ChangedSource {
    path: String,
    /// Both without the tests in the file.
    old: Vec<Line>,
    new: Vec<Line>,
    /// The new file's lines, with their ends and in its own encoding.
    whole: Vec<Vec<u8>>,
}

struct Line {
    /// In the whole file, from 0.
    place: usize,
    bytes: Vec<u8>,
    /// Without comments, imports and the version number.
    code: String,
}

pub(super) struct Hunk {
    old: Range<usize>,
    new: Range<usize>,
}

impl ChangedSource {
    pub fn new(path: &str, old: &[u8], new: &[u8]) -> Self {
        let whole = new.split_inclusive(|byte| *byte == b'\n').map(Into::into).collect();
        Self { path: path.into(), old: outside_tests(path, old), new: outside_tests(path, new), whole }
    }

    /// Without those that change no code.
    pub fn hunks(&self) -> Vec<Hunk> {
        let [old, new] =
            [&self.old, &self.new].map(|side| Vec::from_iter(side.iter().map(|line| line.bytes.trim_ascii_end())));
        let all = changed_lines(&old, &new).into_iter().flat_map(|(old, own)| split(Hunk { old, new: own }, &new));
        let changes_code = |hunk: &Hunk| {
            let old = with_code(&self.old[hunk.old.clone()]).map(|line| &line.code);
            !old.eq(with_code(&self.new[hunk.new.clone()]).map(|line| &line.code))
        };
        all.filter(changes_code).collect()
    }

    pub fn lines_of(&self, hunk: &Hunk) -> Lines {
        let code: Vec<_> = with_code(&self.new[hunk.new.clone()]).map(|line| line.place).collect();
        let place = self.place_of(hunk).min(self.whole.len().saturating_sub(1));
        let start_line = code.first().unwrap_or(&place) + 1;
        let end_line = code.last().unwrap_or(&place) + 1;
        Lines { path: self.path.clone(), start_line, end_line }
    }

    /// The tests in the file stay as the change has them.
    pub fn without(&self, hunk: &Hunk) -> Vec<u8> {
        let (before, after) = self.whole.split_at(self.place_of(hunk));
        let restored = self.old[hunk.old.clone()].iter().map(|line| &line.bytes);
        let own = &self.new[hunk.new.clone()];
        let is_kept = |place: &usize| own.binary_search_by_key(place, |line| line.place).is_err();
        let kept = (before.len()..).zip(after).filter(|(place, _)| is_kept(place)).map(|(_, line)| line);
        let mut bytes = Vec::new();
        for line in before.iter().chain(restored).chain(kept) {
            if bytes.last().is_some_and(|last| *last != b'\n') {
                bytes.push(b'\n');
            }
            bytes.extend(line);
        }
        bytes
    }

    pub fn has_tests(&self) -> bool {
        self.new.len() < self.whole.len()
    }

    /// Where it starts in the whole new file.
    fn place_of(&self, hunk: &Hunk) -> usize {
        self.new.get(hunk.new.start).map_or(self.whole.len(), |line| line.place)
    }
}

fn outside_tests(path: &str, bytes: &[u8]) -> Vec<Line> {
    let lines = bytes.split_inclusive(|byte| *byte == b'\n').zip(code_lines(path, &String::from_utf8_lossy(bytes)));
    let own = lines.enumerate().filter(|(_, (_, line))| !line.is_test);
    own.map(|(place, (bytes, line))| Line {
        place,
        bytes: bytes.into(),
        code: if line.is_import { String::new() } else { line.code },
    })
    .collect()
}

fn with_code(lines: &[Line]) -> impl Iterator<Item = &Line> {
    lines.iter().filter(|line| !line.code.is_empty())
}

/// An edit at the end of a block and a new block after it come as one hunk, when the diff pairs the old `}` with the
/// last new one. They are two.
fn split(hunk: Hunk, new: &[&[u8]]) -> Vec<Hunk> {
    let closing = new.get(hunk.new.end).filter(|line| line.trim_ascii().starts_with(b"}"));
    let Some(end) = hunk.new.clone().find(|line| Some(&new[*line]) == closing) else { return vec![hunk] };
    let added = Hunk { old: hunk.old.end + 1..hunk.old.end + 1, new: end + 1..hunk.new.end + 1 };
    vec![Hunk { old: hunk.old, new: hunk.new.start..end }, added]
}
