//! Following lines through an edit, to tell an old error that has moved from a new one.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

use super::problem::Problem;

/// All lines are counted from 0.
pub(super) struct LineMap {
    /// For each old line: its new place or, if it was changed, the lines that replaced it.
    places: Vec<Range<usize>>,
    at_edit: Vec<bool>,
}

impl LineMap {
    pub(super) fn between(before: &str, after: &str) -> Self {
        let old: Vec<_> = before.lines().collect();
        let new: Vec<_> = after.lines().collect();
        let deadline = Instant::now() + Duration::from_secs(2);
        let ops = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
        let mut places = Vec::new();
        let mut at_edit = vec![false; new.len()];
        for (tag, old_lines, new_lines) in ops.iter().map(DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                places.extend(new_lines.map(|line| line..line + 1));
                continue;
            }
            // A parser often notices a mistake only at the next word.
            let next_word = (new_lines.end..new.len()).find(|line| !new[*line].trim().is_empty());
            at_edit[new_lines.start..next_word.map_or(new.len(), |line| line + 1)].fill(true);
            places.extend(old_lines.map(|_| new_lines.start..new_lines.end.max(new_lines.start + 1)));
        }
        Self { places, at_edit }
    }

    /// Where an old line is now.
    pub(super) fn now(&self, old_line: usize) -> Range<usize> {
        self.places.get(old_line).cloned().unwrap_or(0..usize::MAX)
    }

    pub(super) fn is_at_edit(&self, new_line: usize) -> bool {
        self.at_edit.get(new_line).is_some_and(|at_edit| *at_edit)
    }

    /// Those of `found` that are not one of `known`, moved by the edit. Each known error excuses one.
    pub(super) fn without_known(&self, mut found: Vec<Problem>, known: &[Problem]) -> Vec<Problem> {
        for old in known {
            let place = self.now(old.line);
            let first = found.partition_point(|problem| problem.line < place.start);
            // An error on a line that was rewritten is the model's to hear of, unless it is the very same.
            let is_same = |problem: &Problem| problem.message == old.message || !self.is_at_edit(problem.line);
            if let Some(at) = found[first..].iter().take_while(|problem| problem.line < place.end).position(is_same) {
                found.remove(first + at);
            }
        }
        found
    }
}
