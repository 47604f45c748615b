//! Output that is too long to show is kept in the scratch folder, where the model can page through it.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::gate::WorkingCopy;
use crate::proof::Prover;
use crate::types::secrets::redact;
use crate::types::text::clip;

/// No result is longer than this, however large the window.
const RESULT_BYTES: usize = 40_000;
/// `read_file` would cut a line that is much longer.
const LINE_BYTES: usize = 1900;

/// `text` within `context_budget` bytes, with the way to the rest.
pub(crate) fn fitted(copy: &WorkingCopy, text: &str, context_budget: usize) -> String {
    let text = redact(text);
    let context_budget = context_budget.min(RESULT_BYTES);
    if text.len() <= context_budget {
        return text.into_owned();
    }
    way_to(copy, &text) + &clip(&text, context_budget.saturating_sub(120))
}

/// What a check printed, with the way to the whole of it where `shown` has only the telling part.
pub(crate) fn with_way_to_whole(copy: &WorkingCopy, prover: &Prover, shown: &str) -> String {
    prover.whole_output(shown).map(|whole| way_to(copy, &whole)).unwrap_or_default() + shown
}

fn way_to(copy: &WorkingCopy, text: &str) -> String {
    let line = |path| format!("[All {} lines are in {path}]\n", wrapped(text).lines().count());
    store(copy, text).map(line).unwrap_or_default()
}

/// Returns the path for the model. `None` if it could not be stored, which is no reason to end a run.
pub(crate) fn store(copy: &WorkingCopy, text: &str) -> Option<String> {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    copy.write_scratch(&format!("output-{}.txt", hasher.finish() % 1_000_000), wrapped(text).as_bytes())
}

fn wrapped(text: &str) -> String {
    let mut result = String::new();
    for mut line in text.split_inclusive('\n') {
        while line.len() > LINE_BYTES {
            let (start, rest) = line.split_at(line.floor_char_boundary(LINE_BYTES));
            result.extend([start, "\n"]);
            line = rest;
        }
        result.push_str(line);
    }
    result
}
