//! The result of `verify`, for a program and for a model.

use serde_json::{Value, json};

use crate::types::text::list;
use crate::types::{Evidence, Outcome};

const NAMES: usize = 20;

/// As `agent verify --json` prints it.
pub(super) fn as_json(outcome: &Outcome) -> Value {
    let mut object = json!(outcome);
    object["run"].take();
    object
}

/// Some clients show a model only this.
pub(super) fn in_words(outcome: &Outcome) -> String {
    let reasons: Vec<_> = outcome.reasons.iter().map(ToString::to_string).collect();
    let reasons = if reasons.is_empty() { String::new() } else { format!(" ({})", reasons.join(", ")) };
    let mut lines = vec![format!("{}{reasons}, against {:.12}", outcome.status, outcome.base), outcome.summary.clone()];
    let tests = outcome.tests.clone().unwrap_or_default();
    let unpinned: Vec<_> = outcome.unpinned.iter().flatten().map(ToString::to_string).collect();
    for (label, names) in [
        ("Red without the change, and green with it", &tests.fixed),
        ("Broken", &tests.broken),
        ("Every test still passes with any one of these taken back", &unpinned),
    ] {
        if !names.is_empty() {
            lines.push(format!("{label}: {}", list(names, NAMES)));
        }
    }
    if outcome.evidence == Some(Evidence::NoRegression) {
        lines.push("Nothing broke, but no test shows that the change does what was asked.".into());
    }
    lines.join("\n")
}
