use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ecosystem::packages::OwnPackages;
use crate::ecosystem::{Results, TestStatus, suite};
use crate::types::CheckResult;
use crate::types::text::fenced;

/// One run of one command on one tree.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct TestRun {
    /// `None` when a signal or the time limit ended it.
    pub code: Option<i32>,
    pub ending: String,
    /// The part of the output that tells something.
    pub output: String,
    pub results: Results,
    /// The set-up failed or the runner is missing, so the code was never tried.
    pub cannot_start: bool,
    /// The tracked files that it wrote to, whether or not that changed them.
    pub written: BTreeSet<String>,
    /// Those that it changed, but for lockfiles.
    pub rewritten: BTreeSet<String>,
    pub rewritten_lockfiles: BTreeSet<String>,
    /// Those that disagree with a manifest that the change altered.
    pub stale_lockfiles: Vec<String>,
    /// What set-up could not find out.
    pub doubts: Vec<String>,
    pub own_packages: OwnPackages,
    /// Whether an earlier run of the agent made it.
    pub is_remembered: bool,
    /// With its set-up.
    pub took: Duration,
}

impl TestRun {
    /// An exit code of 0 does not outweigh a test that is reported as failed.
    pub fn passed(&self) -> bool {
        self.code == Some(0) && self.failing().is_empty()
    }

    pub fn has_report(&self) -> bool {
        self.results.runner.is_some()
    }

    /// Failed tests, and whatever failed to load.
    pub fn failing(&self) -> BTreeSet<&str> {
        let failed = self.with(TestStatus::Failed).chain(self.with(TestStatus::UnexpectedPass));
        failed.chain(self.results.unloaded.iter().map(String::as_str)).collect()
    }

    /// The names whose worst status is this one.
    pub fn with(&self, status: TestStatus) -> impl Iterator<Item = &str> {
        self.ids().filter(move |id| self.status(id) == Some(status))
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.results.tests.keys().map(|id| &**id)
    }

    pub fn status(&self, id: &str) -> Option<TestStatus> {
        self.results.status(id)
    }

    pub fn passes(&self, id: &str) -> bool {
        self.times_run(id) > 0 && self.status(id) <= Some(TestStatus::Skipped)
    }

    /// How many tests of this name ran and were not skipped.
    pub fn times_run(&self, id: &str) -> usize {
        let statuses = self.results.tests.get(id).into_iter().flat_map(|test| &test.statuses);
        statuses.filter(|status| **status != TestStatus::Skipped).count()
    }

    pub fn skipped_subtests(&self, id: &str) -> Option<usize> {
        self.results.tests.get(id).map(|test| test.skipped_subtests)
    }

    pub fn ran(&self) -> impl Iterator<Item = &str> {
        self.ids().filter(|id| self.times_run(id) > 0)
    }

    pub fn ran_any(&self) -> bool {
        self.ran().next().is_some()
    }

    /// Whether anything passes in it.
    pub fn works(&self) -> bool {
        self.passed() || self.found_nothing() || self.with(TestStatus::Passed).next().is_some()
    }

    /// Whether a known runner found no test to run, which some of them report with an exit code of their own.
    pub fn found_nothing(&self) -> bool {
        let ended_well = self.code == Some(0) || (self.code == Some(5) && self.results.complete);
        self.has_report() && ended_well && !self.ran_any() && self.failing().is_empty()
    }

    /// `3 passed, 1 failed`, or the exit code where no test is named.
    pub fn summary(&self) -> String {
        let count = |wanted: TestStatus| {
            self.results.tests.values().flat_map(|test| &test.statuses).filter(|status| **status == wanted).count()
        };
        let counts = [
            (count(TestStatus::Passed), "passed"),
            (count(TestStatus::Failed), "failed"),
            (count(TestStatus::UnexpectedPass), "passed unexpectedly"),
            (count(TestStatus::Skipped), "skipped"),
            (self.results.unloaded.len(), "not loaded"),
        ];
        let mut parts: Vec<_> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")).collect();
        if parts.is_empty() || (self.code != Some(0) && (self.failing().is_empty() || self.code.is_none())) {
            parts.push(if self.found_nothing() { "no test ran".into() } else { self.ending.clone() });
        }
        parts.join(", ")
    }

    /// One line on why the run as a whole failed.
    pub fn first_error(&self) -> String {
        // A failed set-up says which command it was, and then quotes its output.
        let (start, output) = match self.output.split_once(":\n```") {
            Some((complaint, output)) if self.cannot_start && !complaint.contains('\n') => {
                (format!("{complaint}: "), output)
            }
            _ => (String::new(), self.output.as_str()),
        };
        start + &suite::first_error(output.trim_end().trim_end_matches('`')).unwrap_or_else(|| self.ending.clone())
    }

    pub fn as_check(&self, command: &str) -> CheckResult {
        CheckResult { command: command.into(), passed: self.passed(), summary: self.summary() }
    }

    /// The failure of `command`, with the output that shows it.
    pub fn complaint(&self, command: &str) -> String {
        format!("`{command}` failed ({}):\n{}", self.summary(), fenced("", &self.output))
    }
}

/// A test's name as its source spells it, without its file, class or parameters.
pub(crate) fn own_name(id: &str) -> &str {
    let id = id.split('[').next().unwrap_or(id);
    let name = id.rsplit("::").next().and_then(|name| name.rsplit(" > ").next()).unwrap_or(id).trim();
    if name.contains(' ') { name } else { name.rsplit(['.', '/']).next().unwrap_or(name) }
}
