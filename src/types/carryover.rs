//! What one run on a pull request leaves for the next, which may be on another machine. It is stored in the pull
//! request's text, so fields may be added but never renamed or removed.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{CommitId, Dispute, Hole, Reason};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Carryover {
    pub issue: Option<IssueSnapshot>,
    pub disputes: Vec<Dispute>,
    /// Those of the last proof.
    pub reasons: Vec<Reason>,
    /// Those that a later proof would not find again.
    pub holes: Vec<Hole>,
    /// The tests, files and checks whose edits a maintainer has accepted, if one has.
    pub accepted_test_edits: Option<Vec<String>>,
    /// The last commit of the pull request whose tests nobody has to look at.
    pub held_to: Option<CommitId>,
    /// Whether it is a draft only because of a hole in the proof.
    pub is_draft_for_holes: bool,
    /// Digests of the agent's words. What a person has changed since is theirs.
    pub title: String,
    pub description: String,
}

/// An issue's title and text when a maintainer asked for the work. Its author may have changed them since.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct IssueSnapshot {
    pub number: u64,
    pub digest: String,
    /// `None` if there is no room for it.
    pub text: Option<String>,
}

impl IssueSnapshot {
    pub fn new(number: u64, text: &str) -> Self {
        Self { number, digest: digest(text), text: Some(text.into()) }
    }
}

/// A browser saves a text with other line ends.
pub(crate) fn digest(text: &str) -> String {
    format!("{:.16x}", Sha256::digest(text.replace('\r', "").trim()))
}
