//! The change of one attempt.

use std::collections::BTreeSet;

use super::record::{Pending, Record};
use crate::types::{Report, TreeId};

/// The change so far.
#[derive(Debug, Clone, Default)]
pub(crate) struct Candidate {
    /// The last tree that passed the gate.
    pub tree: TreeId,
    /// What a worker has made of that, until the gate has judged it.
    pub left: Option<TreeId>,
    /// The last of those that the gate turned down, until one passes.
    pub undone: Option<TreeId>,
    /// In a chat, the tree at the start of each turn.
    pub(super) turns: Vec<TreeId>,
    /// What the work and the user's files last had in common, once either was merged into the other.
    pub(super) common: Option<TreeId>,
    pub hand_edits: Vec<HandEdit>,
    /// Whether a change was turned down by a person or the policy hook.
    pub rejected: bool,
    pub pending: Option<Pending>,
    pub moved_to_ignored: Vec<String>,
    pub left_out: Vec<String>,
    pub report: Option<Report>,
    /// The commit's message, once hooks have had their say.
    pub message: Option<String>,
}

/// A time that the user's own edits were merged into the work.
#[derive(Debug, Clone)]
pub(crate) struct HandEdit {
    pub paths: Vec<String>,
    pub tree_before: TreeId,
    pub tree: TreeId,
    /// Its place among the turns.
    turn: usize,
    common_before: Option<TreeId>,
}

impl Candidate {
    pub(super) fn at(tree: &TreeId) -> Self {
        Self { tree: tree.clone(), ..Self::default() }
    }

    /// With the work that a worker did not get to finish.
    pub fn latest_tree(&self) -> &TreeId {
        self.left.as_ref().unwrap_or(&self.tree)
    }

    /// Also with the work that was turned down.
    pub fn last_tried(&self) -> &TreeId {
        self.left.as_ref().or(self.undone.as_ref()).unwrap_or(&self.tree)
    }

    pub fn hand_edited_paths(&self) -> BTreeSet<&String> {
        self.hand_edits.iter().flat_map(|edit| &edit.paths).collect()
    }

    pub(super) fn apply(&mut self, record: &Record) {
        match record {
            Record::ToolResult { tree, .. } | Record::Accepted { tree } => {
                self.tree.clone_from(tree);
                self.left = None;
                self.undone = None;
                self.pending = None;
                self.rejected |= matches!(record, Record::ToolResult { rejected: true, .. });
            }
            Record::WorkerLeft { tree } => self.left = Some(tree.clone()),
            Record::WorkerUndone { tree, rejected } => {
                self.undone = Some(tree.clone()).filter(|tree| *tree != self.tree);
                self.left = None;
                self.pending = None;
                self.rejected |= rejected;
            }
            Record::Said { .. } => {
                self.turns.push(self.tree.clone());
                self.rejected = false;
            }
            Record::UserRan { tree, .. } => self.turns.push(std::mem::replace(&mut self.tree, tree.clone())),
            Record::HandEdited { paths, tree, common, .. } => {
                let common_before = self.common.replace(common.clone());
                let turn = self.turns.len();
                self.hand_edits.push(HandEdit {
                    paths: paths.clone(),
                    tree_before: self.tree.clone(),
                    tree: tree.clone(),
                    turn,
                    common_before,
                });
                self.turns.push(std::mem::replace(&mut self.tree, tree.clone()));
            }
            Record::Applied { common } => self.common = Some(common.clone()),
            Record::Undone { tree, .. } => {
                self.turns.truncate(self.turns.iter().rposition(|earlier| earlier == tree).unwrap_or(0));
                self.tree.clone_from(tree);
                // Were they still in common, the next `/apply` would take them out of the user's files too.
                while let Some(undone) = self.hand_edits.pop_if(|edit| edit.turn >= self.turns.len()) {
                    self.common = undone.common_before;
                }
            }
            Record::Worded { message } => self.message = Some(message.clone()),
            Record::Checked(report) => {
                self.report = Some((**report).clone());
                self.message = None;
            }
            Record::Waiting(pending) => self.pending = Some(pending.clone()),
            Record::MovedToIgnored { paths } => self.moved_to_ignored.extend_from_slice(paths),
            Record::LeftOut { paths } => self.left_out.extend_from_slice(paths),
            Record::Examined(report) => self.report = Some((**report).clone()),
            _ => {}
        }
    }
}
