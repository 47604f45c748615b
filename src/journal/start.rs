//! A journal's first record: what the run is to do, and from where. Fields may be added but never renamed or removed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::stored::{StoredOptions, StoredRules};
use crate::config::Rules;
use crate::types::{Attached, Attachment, Carryover, CommitId, Image, IssueSnapshot, Mail, Merge, RunId, TreeId, Work};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Start {
    pub run: RunId,
    pub agent_version: String,
    pub repository: PathBuf,
    pub base: CommitId,
    pub base_tree: TreeId,
    /// Where the work starts: the base's tree, the working tree with `--include-dirty`, or a follow-up's branch.
    pub start_tree: TreeId,
    pub base_branch: Option<String>,
    pub work: Work,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// Those that a ready-made diff came in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mails: Vec<Mail>,
    /// For a ready-made change, the tree that it gives.
    pub proposed_tree: Option<TreeId>,
    /// The issue that the pull request closes, as `#7`.
    pub closes: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follow_up: Option<FollowUp>,
    /// The merge of `base` with the work from before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merge: Option<Merge>,
    #[serde(default)]
    pub thread: Thread,
    pub options: StoredOptions,
    #[serde(with = "StoredRules")]
    pub rules: Rules,
}

/// What the issue and the pull request add to the task.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Thread {
    /// That of this repository which the task is taken from.
    pub issue: Option<IssueSnapshot>,
    /// For a follow-up, all that was asked and said before it.
    pub background: String,
    pub attachments: Vec<Attachment>,
}

/// The fields of [`Start`] that change when the base moves.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StartPoint {
    pub base: CommitId,
    pub base_tree: TreeId,
    pub start_tree: TreeId,
    pub merge: Option<Merge>,
    pub extra_checks: Vec<String>,
}

/// The open pull request that a run adds a commit to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct FollowUp {
    pub number: u64,
    pub title: String,
    pub branch: String,
    /// The branch's tip when the run began.
    pub commit: CommitId,
    #[serde(default)]
    pub carryover: Carryover,
    /// Where the branch left its base, with that commit's tree, if the run starts from a merge that conflicts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fork_point: Option<(CommitId, TreeId)>,
}

impl Start {
    pub fn point(&self) -> StartPoint {
        StartPoint {
            base: self.base.clone(),
            base_tree: self.base_tree.clone(),
            start_tree: self.start_tree.clone(),
            merge: self.merge.clone(),
            extra_checks: self.rules.extra.clone(),
        }
    }

    pub(super) fn move_to(&mut self, point: StartPoint) {
        StartPoint {
            base: self.base,
            base_tree: self.base_tree,
            start_tree: self.start_tree,
            merge: self.merge,
            extra_checks: self.rules.extra,
        } = point;
    }

    /// The tree that the worker finds.
    pub fn first_tree(&self) -> &TreeId {
        self.merge.as_ref().map_or(&self.start_tree, |merge| &merge.tree)
    }

    /// Whether the commit joins the base to a branch that is published. Other work is simply put on the new base.
    pub fn makes_a_merge_commit(&self) -> bool {
        self.follow_up.is_some() && self.merge.is_some()
    }

    /// The pictures of `--image`, and then those that are attached.
    pub fn pictures(&self) -> Vec<Image> {
        let attached = self.thread.attachments.iter().filter_map(|attachment| match &attachment.content {
            Attached::Picture(image) => Some(image),
            _ => None,
        });
        self.images.iter().chain(attached).cloned().collect()
    }

    /// The commit that the run's own is put on.
    pub fn parent(&self) -> &CommitId {
        self.follow_up.as_ref().map_or(&self.base, |pull| &pull.commit)
    }

    /// The tree of [`Self::parent`], which has nothing of the run's change.
    pub fn parent_tree(&self) -> &TreeId {
        if self.follow_up.is_some() { &self.start_tree } else { &self.base_tree }
    }

    /// Whether the commit holds uncommitted work of the user's too.
    pub fn has_uncommitted_work(&self) -> bool {
        self.follow_up.is_none() && self.start_tree != self.base_tree
    }
}
