//! What was said in one attempt.

use std::borrow::Cow;

use super::record::{Nudge, Record};
use crate::types::{Message, PlanStep, Reply, ToolCall, TreeId};

#[derive(Debug, Clone, Default)]
pub(crate) struct Conversation {
    pub system: String,
    pub messages: Vec<Message>,
    /// The model's replies. In a chat, those of this turn.
    pub steps: u32,
    /// The conversation of the `delegate` call under way.
    pub aside: Vec<Message>,
    pub compaction: Option<Compaction>,
    /// The window in tokens, where an overflow has shown it.
    pub window: Option<u64>,
    pub last_tests: String,
    /// What the harness last asked for, unless that was to mend failing checks.
    pub last_nudge: String,
    /// The tree that the model was looking at when it wrote its last reply.
    pub tree_at_reply: TreeId,
    /// How many messages there were when the tree last changed.
    pub changed_at: usize,
    pub plan: Vec<PlanStep>,
    pub nudges: Vec<Nudged>,
    /// What the model said each time it thought it was done.
    pub last_words: Vec<String>,
    /// How many of those are about work that an earlier commit holds.
    pub committed_words: usize,
    /// The tree at the start of each turn, with the number of last words by then.
    words_at_turns: Vec<(TreeId, usize)>,
    /// What people said while calls were open. Nothing may come between a call and its result.
    unheard: Vec<Message>,
    /// Why the model thinks it failed, if it was asked since its last step.
    pub diagnosis: Option<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Compaction {
    /// It stands for the first `covers` messages.
    pub text: String,
    pub covers: usize,
    /// What the model chose to remember.
    pub notes: String,
}

/// A time that the model was sent back to work.
#[derive(Debug, Clone)]
pub(crate) struct Nudged {
    pub why: Nudge,
    pub tree: TreeId,
    /// Where it stands among the messages.
    pub index: usize,
}

impl Conversation {
    /// What the model is sent.
    pub fn context(&self) -> Cow<'_, [Message]> {
        let Some(Compaction { text, covers, .. }) = &self.compaction else { return Cow::Borrowed(&self.messages) };
        let images = self.messages.first().map(Message::images).unwrap_or_default().to_vec();
        let first = Message::User { text: text.clone(), images };
        [first].into_iter().chain(self.messages[*covers..].iter().cloned()).collect()
    }

    pub fn open_calls(&self) -> &[ToolCall] {
        open_calls(&self.messages)
    }

    /// The last reply, if it made no call and the harness has not answered it.
    pub fn closing_reply(&self) -> Option<&Reply> {
        match self.messages.last() {
            Some(Message::Assistant(reply)) if reply.calls.is_empty() => Some(reply),
            _ => None,
        }
    }

    /// The tree that the model had when it was first sent back for this reason.
    pub fn tree_when(&self, why: Nudge) -> Option<&TreeId> {
        self.nudges.iter().find(|nudged| nudged.why == why).map(|nudged| &nudged.tree)
    }

    /// `tree` is the accepted one before `record`.
    pub(super) fn apply(&mut self, record: &Record, tree: &TreeId) {
        match record.clone() {
            Record::Reply(reply) => {
                self.steps += 1;
                self.diagnosis = None;
                self.tree_at_reply = tree.clone();
                self.messages.push(Message::Assistant(reply));
            }
            Record::ToolResult { call_id, name, text, images, tree: after, .. } => {
                if name == "run_tests" {
                    self.last_tests.clone_from(&text);
                }
                self.messages.push(Message::Tool { call_id, name, text, images });
                self.nudges.retain(|nudged| nudged.why != Nudge::CutOff);
                self.aside.clear();
                if after != *tree {
                    self.changed_at = self.messages.len();
                }
                if self.open_calls().is_empty() {
                    self.messages.append(&mut self.unheard);
                }
            }
            Record::Adopted { last_words } => self.last_words = last_words,
            Record::Plan { steps } => self.plan = steps,
            Record::Nudged { why, text } => {
                self.nudges.push(Nudged { why, tree: tree.clone(), index: self.messages.len() });
                match why {
                    Nudge::ChecksFailed => self.last_tests.clone_from(&text),
                    Nudge::FolderRules | Nudge::Mentioned => {}
                    _ => self.last_nudge.clone_from(&text),
                }
                self.messages.push(Message::user(text));
            }
            Record::Compacted { text, notes, window, .. } => {
                self.compaction = Some(Compaction { text, covers: self.messages.len(), notes });
                self.window = window;
            }
            Record::Aside(reply) => self.aside.push(Message::Assistant(reply)),
            Record::AsideResult { call_id, name, text } => {
                self.aside.push(Message::Tool { call_id, name, text, images: Vec::new() })
            }
            Record::Said { text, plan, note } => {
                let text = if note.is_empty() { text } else { format!("{text}\n\n{note}") };
                self.last_nudge.clone_from(&text);
                self.begin_turn(text, tree);
                self.steps = 0;
                self.nudges
                    .retain(|nudged| !matches!(nudged.why, Nudge::ChecksFailed | Nudge::CutOff | Nudge::Refused));
                if plan {
                    self.plan.clear();
                }
            }
            Record::UserRan { text, .. } | Record::HandEdited { text, .. } => self.begin_turn(text, tree),
            Record::Interjected { text } | Record::Joined { text } => self.hear(text),
            Record::Undone { text, tree } => {
                let turn = self.words_at_turns.iter().rposition(|(earlier, _)| *earlier == tree);
                self.last_words.truncate(turn.map_or(0, |turn| self.words_at_turns[turn].1));
                self.words_at_turns.truncate(turn.unwrap_or(0));
                self.committed_words = self.committed_words.min(self.last_words.len());
                self.hear(text);
            }
            Record::Diagnosis { text, .. } => self.diagnosis = Some(text),
            _ => {}
        }
    }

    fn begin_turn(&mut self, text: String, tree: &TreeId) {
        self.words_at_turns.push((tree.clone(), self.last_words.len()));
        self.hear(text);
    }

    /// What is said before the briefing becomes part of that.
    fn hear(&mut self, text: String) {
        if !self.open_calls().is_empty() {
            self.unheard.push(Message::user(text));
        } else if !self.messages.is_empty() {
            self.messages.push(Message::user(text));
        }
        self.changed_at = self.messages.len();
    }

    /// For a model that takes over from someone who was briefed otherwise.
    pub(super) fn start_over(&mut self) {
        let last_words = std::mem::take(&mut self.last_words);
        let mut nudges = std::mem::take(&mut self.nudges);
        nudges.retain(|nudged| nudged.why == Nudge::TestsFrozen);
        *self = Self { last_words, nudges, committed_words: self.committed_words, ..Self::default() };
    }
}

/// The calls of the last reply that have no result yet.
pub(crate) fn open_calls(messages: &[Message]) -> &[ToolCall] {
    let answered = messages.iter().rev().take_while(|message| matches!(message, Message::Tool { .. })).count();
    match messages.iter().rev().nth(answered) {
        Some(Message::Assistant(reply)) => reply.calls.get(answered..).unwrap_or_default(),
        _ => &[],
    }
}
