//! What cargo-nextest prints. An id is `binary test`.

use std::collections::BTreeMap;

use super::panics;
use crate::ecosystem::results::{Results, TestStatus};
use crate::types::text::pattern;

pub(super) const RUNNER: &str = "nextest";

/// The flag that selects the tests with any of `names` in theirs.
pub(super) fn filterset(names: &[String]) -> String {
    let is_special = |character: char| !character.is_alphanumeric() && !"_:#".contains(character);
    let each: Vec<_> = names.iter().map(|name| format!("test(~{})", name.replace(is_special, ""))).collect();
    format!("-E{}", each.join(" | "))
}

/// `None` if it did not get as far as the tests.
pub(super) fn read(output: &str) -> Option<Results> {
    if !output.contains(" across ") || !pattern!(r"(?m)^ +Starting \d+ tests? across ").is_match(output) {
        return None;
    }
    // The status ends in column 12. What tests print is indented, and so does not line up.
    let status_line = pattern!(r"(?m)^([ A-Z\d/+-]{12}) \[[ \d.s>]+\] (?:\([ \d/─]+\) )?(\S+ \S.*)$");
    // The last status stands: a retry follows a failure, and the summary lists the final failures once more.
    let mut statuses = BTreeMap::new();
    let mut failures = BTreeMap::new();
    for (found, printed) in status_line.captures_iter(output).zip(status_line.split(output).skip(1)) {
        let (_, [words, id]) = found.extract();
        let status = match words.split_whitespace().collect::<Vec<_>>()[..] {
            ["PASS" | "LEAK"] | ["TRY", _, "PASS" | "LEAK"] | ["FLAKY", ..] => TestStatus::Passed,
            ["SKIP"] => TestStatus::Skipped,
            ["START" | "TERMINATING" | "RETRY" | "DELAY" | "SETUP", ..] | [.., "SLOW"] | [] => continue,
            _ => TestStatus::Failed,
        };
        statuses.insert(id, status);
        if status == TestStatus::Failed
            && let Some(message) = panics::message(printed)
        {
            failures.entry(id).or_insert(message);
        }
    }
    let passed = statuses.values().filter(|status| **status == TestStatus::Passed).count();
    // A run that was cut short says `2/5 tests run`.
    let summary = pattern!(r"(?m)^     Summary \[.*?\] \d+ tests? run: (\d+) passed").captures(output);
    let mut results = Results::of(RUNNER);
    results.complete = summary.is_some_and(|summary| summary[1].parse() == Ok(passed));
    for (id, status) in statuses {
        let result = results.record(id, status);
        if status == TestStatus::Failed {
            result.note_failure(failures.get(id).copied());
        }
    }
    Some(results)
}
