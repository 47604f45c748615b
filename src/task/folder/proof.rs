//! The result of `verify`, for a program and for a model.

use serde_json::{Value, json};

use crate::types::text::list;
use crate::types::{Evidence, Outcome};

const NAMES: usize = 20;

/// As `agent verify --json` prints it, and with the remarks, since some clients show a model nothing else.
pub(super) fn as_json(outcome: &Outcome) -> Value {
    let mut object = json!(outcome);
    object["run"].take();
    object["remarks"] = remarks(outcome).into();
    object
}

pub(super) fn in_words(outcome: &Outcome) -> String {
    let reasons: Vec<_> = outcome.reasons.iter().map(ToString::to_string).collect();
    let reasons = if reasons.is_empty() { String::new() } else { format!(" ({})", reasons.join(", ")) };
    let verdict = format!("{}{reasons}, against {:.12}", outcome.status, outcome.base);
    [verdict, outcome.summary.clone()].into_iter().chain(remarks(outcome)).collect::<Vec<_>>().join("\n")
}

/// What the evidence means.
fn remarks(outcome: &Outcome) -> Vec<String> {
    let mut lines = Vec::new();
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
    lines
}
