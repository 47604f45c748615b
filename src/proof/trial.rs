use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::ecosystem::{Results, Verdict};
use crate::types::CheckResult;
use crate::types::text::fenced;

/// One run of one command on one tree.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Trial {
    /// `None` when a signal or the time limit ended it.
    pub code: Option<i32>,
    pub ending: String,
    /// The part of the output that tells something.
    pub output: String,
    pub results: Results,
    /// The set-up failed or the runner is missing, so the code was never tried.
    pub cannot_start: bool,
    /// What failed at first and passed when it was run again. `None` until that has been looked into.
    pub flaky: Option<Vec<String>>,
}

impl Trial {
    /// An exit code of 0 does not outweigh a test that is reported as failed.
    pub fn passed(&self) -> bool {
        self.code == Some(0) && self.failing().is_empty()
    }

    /// Failed tests, and whatever failed to load.
    pub fn failing(&self) -> BTreeSet<&str> {
        self.with(Verdict::Failed).chain(self.results.unloaded.iter().map(String::as_str)).collect()
    }

    pub fn with(&self, verdict: Verdict) -> impl Iterator<Item = &str> {
        self.results.tests.keys().map(|id| &**id).filter(move |id| self.verdict(id) == Some(verdict))
    }

    pub fn verdict(&self, id: &str) -> Option<Verdict> {
        self.results.verdict(id).map(|found| if found == Verdict::UnexpectedPass { Verdict::Failed } else { found })
    }

    /// The tests that were run to a verdict.
    pub fn ran(&self) -> impl Iterator<Item = &str> {
        self.with(Verdict::Passed).chain(self.with(Verdict::Failed))
    }

    /// Whether a known runner found no test to run, which some of them report with an exit code of their own.
    pub fn found_nothing(&self) -> bool {
        let ended_well = self.code == Some(0) || (self.code == Some(5) && self.results.complete);
        self.results.runner.is_some() && ended_well && self.ran().next().is_none() && self.failing().is_empty()
    }

    /// `3 passed, 1 failed`, or the exit code where no test is named.
    pub fn summary(&self) -> String {
        let counts = [
            (self.with(Verdict::Passed).count(), "passed"),
            (self.with(Verdict::Failed).count(), "failed"),
            (self.with(Verdict::Skipped).count(), "skipped"),
            (self.results.unloaded.len(), "not loaded"),
        ];
        let mut parts: Vec<_> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")).collect();
        if parts.is_empty() || (self.code != Some(0) && (self.failing().is_empty() || self.code.is_none())) {
            parts.push(if self.found_nothing() { "no test ran".into() } else { self.ending.clone() });
        }
        parts.join(", ")
    }

    pub fn as_check(&self, command: &str) -> CheckResult {
        CheckResult { command: command.into(), passed: self.passed(), summary: self.summary() }
    }

    /// The failure of `command`, with the output that shows it.
    pub fn complaint(&self, command: &str) -> String {
        format!("`{command}` failed ({}):\n{}", self.summary(), fenced("", &self.output))
    }
}
