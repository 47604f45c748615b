//! How far a run's commit has come on its way to a pull request.

use super::record::Record;
use crate::types::{CommitId, Hole, PullRequest, Report};

#[derive(Debug, Clone, Default)]
pub(crate) struct Publication {
    /// The last commit, and then what became of it.
    pub commit: Option<CommitId>,
    pub branch: Option<String>,
    pub is_pushed: bool,
    pub pr: Option<PullRequest>,
    /// Those of the proof that the pull request was given.
    pub published_holes: Vec<Hole>,
    /// Whether the work has gone on since the last commit, so that the next is put on top of it.
    pub is_reopened: bool,
    /// The branch that the commit before the last got, if the last is on top of it.
    pub earlier: Option<Branch>,
    /// The last commit that was pushed to this branch, and the number of its pull request.
    pub remote_tip: Option<CommitId>,
    pub pull_number: Option<u64>,
    /// The branches that a rewind left behind. They are never used again.
    pub former_branches: Vec<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Branch {
    pub name: String,
    pub tip: CommitId,
}

impl Publication {
    /// Whether the run has made its commit, and nobody has asked for more since.
    pub fn is_final(&self) -> bool {
        self.commit.is_some() && !self.is_reopened
    }

    /// Whether the commit that is being made, or was made last, is on top of another of this run.
    pub fn has_earlier_commit(&self) -> bool {
        self.is_reopened || self.earlier.is_some()
    }

    pub(super) fn apply(&mut self, record: &Record, is_chat: bool, report: Option<&Report>) {
        match record {
            Record::Committed { commit, .. } => {
                if let (Some(name), Some(tip)) = (self.branch.take(), self.commit.replace(commit.clone()))
                    && (is_chat || self.is_reopened)
                {
                    self.earlier = Some(Branch { name, tip });
                }
                self.is_reopened = false;
                self.is_pushed = false;
                self.pr = None;
            }
            Record::Finished(outcome) if outcome.commit.is_some() && !is_chat => self.is_reopened = false,
            Record::Branched { branch } => {
                if self.earlier.as_ref().is_none_or(|earlier| earlier.name != *branch) {
                    self.remote_tip = None;
                    self.pull_number = None;
                }
                self.branch = Some(branch.clone());
            }
            Record::Pushed => {
                self.is_pushed = true;
                self.remote_tip.clone_from(&self.commit);
            }
            Record::PullRequest(pr) => {
                self.pull_number = Some(pr.number);
                self.pr = Some(pr.clone());
                self.published_holes = report.map(|report| report.holes.clone()).unwrap_or_default();
            }
            _ => {}
        }
    }
}
