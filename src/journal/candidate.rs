//! The change of one attempt.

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
    /// Whether a change was turned down by a person or the policy hook.
    pub rejected: bool,
    pub pending: Option<Pending>,
    pub moved_to_ignored: Vec<String>,
    pub left_out: Vec<String>,
    pub report: Option<Report>,
    /// The commit's message, once hooks have had their say.
    pub message: Option<String>,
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
            Record::Said { .. } => self.turns.push(self.tree.clone()),
            Record::Undone { tree, .. } => {
                self.turns.truncate(self.turns.iter().rposition(|earlier| earlier == tree).unwrap_or(0));
                self.tree.clone_from(tree);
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
