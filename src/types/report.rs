use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{CommitId, CrossCheck, Evidence, Lines, Notice, Reason, Status, Tests, TreeId};

/// What the prover found out about one tree. It describes a proof and is not one: it can be read from a journal.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Report {
    pub tree: TreeId,
    /// Each command that was run on the tree, the deciding one first.
    pub checks: Vec<CheckResult>,
    pub tests: Option<Tests>,
    /// Why the tree may not be committed, with the output that shows it.
    pub failure: Option<String>,
    pub holes: Vec<Hole>,
    pub notices: Vec<Notice>,
    pub evidence: Option<Evidence>,
    /// The runner whose report was read. With none, only the exit code was compared.
    pub runner: Option<String>,
    /// Where no runner names a test, one line of the test command's failure on the base's code.
    pub red_output: Option<String>,
    /// Failing tests that `checks.known_failures` excuses.
    pub known_failures: Vec<String>,
    /// Tests that would be holes without `--allow-test-edits`.
    pub allowed_edits: Vec<String>,
    /// Whether the change goes beyond tests, documents, comments and its version number.
    pub code_changed: bool,
    /// Files that the change adds, and that its tests write to as they run.
    pub test_outputs: Vec<String>,
    /// The file of each test that broke or that a hole names, where the runner says it.
    pub files_of_tests: BTreeMap<String, String>,
    pub unpinned: Option<Vec<Lines>>,
    pub unmeasured: Vec<Lines>,
    pub cross_check: Option<CrossCheck>,
    /// Those of the pull request's earlier runs that still stand.
    pub earlier_disputes: Vec<Dispute>,
    /// The base branch, if it has moved on and the change merges into it.
    pub moved_base: Option<MovedBase>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct MovedBase {
    pub branch: String,
    pub tip: CommitId,
    pub merge: MergeResult,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum MergeResult {
    Passes,
    /// What fails in the merge fails in the base alone.
    FailsLikeTheBase,
    Untested,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CheckResult {
    pub command: String,
    pub passed: bool,
    pub summary: String,
}

/// Something that a person must look at, because running the checks could not settle it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hole {
    pub reason: Reason,
    /// The harness's own sentence.
    pub why: String,
    /// The tests or files concerned. They come from the repository, so they are untrusted text.
    pub names: Vec<String>,
}

/// Tests of a cross-check that fail with the change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dispute {
    /// The commit that `patch` adds the tests to.
    pub written_on: CommitId,
    pub patch: String,
    /// Each test, with one line of its failure.
    pub failures: BTreeMap<String, String>,
}

impl Report {
    pub fn status(&self) -> Status {
        match (&self.failure, self.holes.is_empty()) {
            (Some(_), _) => Status::Failed,
            (None, false) => Status::NeedsReview,
            (None, true) => Status::Verified,
        }
    }

    /// The failing tests and the patch of each dispute, this run's first.
    pub fn disputes(&self) -> impl Iterator<Item = (&BTreeMap<String, String>, &String)> {
        let own = self.cross_check.iter().map(|found| (&found.disputed, &found.patch));
        let earlier = self.earlier_disputes.iter().map(|dispute| (&dispute.failures, &dispute.patch));
        own.chain(earlier).filter(|(failures, _)| !failures.is_empty())
    }

    pub fn has_hole(&self, is_such: impl Fn(Reason) -> bool) -> bool {
        self.holes.iter().any(|hole| is_such(hole.reason))
    }

    pub fn reasons(&self) -> Vec<Reason> {
        let mut reasons = Vec::new();
        for hole in &self.holes {
            if !reasons.contains(&hole.reason) {
                reasons.push(hole.reason);
            }
        }
        reasons
    }
}

impl Hole {
    pub fn new(reason: Reason, why: &str, names: Vec<String>) -> Self {
        Self { reason, why: why.into(), names }
    }
}

impl std::fmt::Display for Hole {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.names.as_slice() {
            [] => write!(f, "{}.", self.why),
            names => write!(f, "{}: {}", self.why, super::text::list(names, 10)),
        }
    }
}
