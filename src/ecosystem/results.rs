//! What a runner reported, test by test.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::types::TestId;

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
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
    pub verdicts: Vec<Verdict>,
    /// Such as `(prices=[0])`, where subtests have no id of their own.
    pub failed_subtests: BTreeSet<String>,
}

#[derive(Clone, Default, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Results {
    /// `None` when no runner reported, and only the exit code counts.
    pub runner: Option<String>,
    pub tests: BTreeMap<TestId, TestResult>,
    /// Files, modules or crates that failed to import or compile, and class or module fixtures that failed.
    pub unloaded: BTreeSet<String>,
    /// Every runner that started reached its own end, and left out no test that it had collected.
    pub complete: bool,
}

impl Results {
    /// The worst among the tests of this name.
    pub fn verdict(&self, id: &str) -> Option<Verdict> {
        self.tests.get(id)?.verdicts.iter().copied().max()
    }
}
