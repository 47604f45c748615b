//! One syntax error, and how errors are shown to the model.

use crate::types::text::{count, shorten};

const SHOWN_PROBLEMS: usize = 3;
const SHOWN_COLUMNS: usize = 200;

#[derive(Clone)]
pub(super) struct Problem {
    /// Counted from 0.
    pub line: usize,
    pub message: String,
}

/// Problems from pairs of a byte offset in `text` and a message.
pub(super) fn locate(text: &str, errors: impl IntoIterator<Item = (usize, String)>) -> Vec<Problem> {
    let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let located = |(offset, message)| Problem { line: line_ends.partition_point(|end| *end < offset), message };
    errors.into_iter().map(located).collect()
}

/// The errors under the dialect that reads furthest into the text: none if any dialect accepts it.
pub(super) fn of_best_reading<D>(
    dialects: impl IntoIterator<Item = D>,
    read: impl Fn(D) -> Option<Vec<Problem>>,
) -> Option<Vec<Problem>> {
    let mut best: Option<(usize, Vec<Problem>)> = None;
    for dialect in dialects {
        let found = read(dialect)?;
        let Some(reach) = found.iter().map(|problem| problem.line).min() else { return Some(found) };
        if best.as_ref().is_none_or(|(furthest, _)| reach > *furthest) {
            best = Some((reach, found));
        }
    }
    best.map(|(_, found)| found)
}

pub(super) fn report(text: &str, problems: &[Problem]) -> String {
    let describe = |Problem { line, message }: &Problem| {
        let source = shorten(text.lines().nth(*line).unwrap_or_default(), SHOWN_COLUMNS);
        format!("line {}: {}\n    {source}", line + 1, shorten(message, SHOWN_COLUMNS))
    };
    let mut parts: Vec<_> = problems.iter().take(SHOWN_PROBLEMS).map(describe).collect();
    if problems.len() > SHOWN_PROBLEMS {
        parts.push(format!("and {}", count(problems.len() - SHOWN_PROBLEMS, "more error")));
    }
    parts.join("\n")
}
