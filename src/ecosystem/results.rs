//! What a runner reported, test by test.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::failures::one_line;
use crate::types::TestId;

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TestStatus {
    Passed,
    /// Also a test that is marked as failing and does not fail the run, and one that is still to be written.
    Skipped,
    /// It is marked as failing and passed, which fails the run.
    UnexpectedPass,
    Failed,
}

/// All the tests of one name.
#[derive(Clone, Default, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TestResult {
    /// From the repository's root, where the runner says.
    pub file: Option<String>,
    /// One for each test of this name, in the order of the report.
    pub statuses: Vec<TestStatus>,
    /// Such as `(prices=[0])`, where subtests have no id of their own.
    pub failed_subtests: BTreeSet<String>,
    pub skipped_subtests: usize,
    /// What the runner said of the first failure, on one line.
    pub failure: Option<String>,
}

impl TestResult {
    pub(super) fn note_failure(&mut self, message: Option<&str>) {
        if self.failure.is_none() {
            self.failure = message.and_then(one_line);
        }
    }
}

#[derive(Clone, Default, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Results {
    /// `None` when no runner reported, and only the exit code counts.
    pub runner: Option<String>,
    pub tests: BTreeMap<TestId, TestResult>,
    /// Files, modules or crates that failed to import or compile, and class or module fixtures that failed.
    pub unloaded: BTreeSet<String>,
    /// Files or targets that name no test, and passed by their exit code.
    pub passed_whole: BTreeSet<String>,
    /// Why, on one line, for those of which the runner says it.
    pub load_errors: BTreeMap<String, String>,
    /// What else fails the run, which a test that is known to fail would hide.
    pub other_failures: BTreeSet<String>,
    /// Every runner that started reached its own end, and left out no test that it had collected.
    pub complete: bool,
}

impl Results {
    /// A whole run of no test.
    pub(super) fn of(runner: &str) -> Self {
        Self { runner: Some(runner.into()), complete: true, ..Self::default() }
    }

    /// Adds one more test of this name.
    pub(super) fn record(&mut self, id: impl Into<String>, status: TestStatus) -> &mut TestResult {
        let result = self.tests.entry(TestId::new(id)).or_default();
        result.statuses.push(status);
        result
    }

    pub(super) fn record_unloaded(&mut self, unit: String, error: Option<&str>) {
        if let Some(line) = error.and_then(one_line) {
            self.load_errors.entry(unit.clone()).or_insert(line);
        }
        self.unloaded.insert(unit);
    }

    pub(super) fn has_failures(&self) -> bool {
        !self.unloaded.is_empty() || self.tests.keys().any(|id| self.status(id) > Some(TestStatus::Skipped))
    }

    pub(super) fn is_from(&self, runner: &str) -> bool {
        self.runner.iter().flat_map(|names| names.split(", ")).any(|name| name == runner)
    }

    /// The results of two runners of one command.
    pub(super) fn merge(mut self, other: Self) -> Self {
        let new = other.runner.filter(|name| !self.is_from(name));
        self.runner = self.runner.into_iter().chain(new).reduce(|ours, theirs| format!("{ours}, {theirs}"));
        for (id, theirs) in other.tests {
            let ours = self.tests.entry(id).or_default();
            ours.file = ours.file.take().or(theirs.file);
            ours.statuses.extend(theirs.statuses);
            ours.failed_subtests.extend(theirs.failed_subtests);
            ours.skipped_subtests += theirs.skipped_subtests;
            ours.failure = ours.failure.take().or(theirs.failure);
        }
        self.unloaded.extend(other.unloaded);
        self.passed_whole.extend(other.passed_whole);
        self.load_errors.extend(other.load_errors);
        self.other_failures.extend(other.other_failures);
        self.complete &= other.complete;
        self
    }

    /// The worst among the tests of this name.
    pub fn status(&self, id: &str) -> Option<TestStatus> {
        self.tests.get(id)?.statuses.iter().copied().max()
    }
}
