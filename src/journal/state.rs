use std::borrow::Cow;
use std::time::Duration;

use super::attempts::Attempt;
use super::{Nudge, Pending, Start};
use crate::types::{
    Bounds, Error, Message, Options, Outcome, PlanStep, PullRequest, Reply, Report, ToolCall, Usage, Work,
};

/// Where a run stands. It is a pure fold over the journal, so a resumed run stands exactly where it stood.
#[derive(Debug, Clone)]
pub(crate) struct State {
    pub start: Start,
    pub options: Options,
    pub system: String,
    pub messages: Vec<Message>,
    pub is_resumed: bool,
    pub steps: u32,
    /// The steps of the attempt under way.
    pub attempt_steps: u32,
    pub attempts: Vec<Attempt>,
    /// The conversation of the `delegate` call under way, and the number of replies in all such calls.
    pub aside: Vec<Message>,
    pub asides: u32,
    /// In a chat, the tree at the start of each turn.
    pub turns: Vec<String>,
    /// Whether the best attempt has been chosen.
    pub is_settled: bool,
    pub usage: Usage,
    /// The cost of the replies whose price is known.
    pub known_cost: f64,
    /// The time that earlier processes spent on the run.
    pub worked: Duration,
    /// The text that stands for the first so many messages.
    pub compaction: Option<(String, usize)>,
    /// What the model chose to remember at the last compaction.
    pub notes: String,
    /// The window in tokens, where an overflow has shown it.
    pub window: Option<u64>,
    pub last_tests: String,
    /// What the harness last asked for, unless that was to mend failing checks.
    pub last_nudge: String,
    /// Each model that answered.
    pub models: Vec<String>,
    /// The last tree that passed the gate.
    pub tree: String,
    /// The tree that the model was looking at when it wrote its last reply.
    pub tree_at_reply: String,
    /// How many messages there were when the tree last changed.
    pub changed_at: usize,
    pub plan: Vec<PlanStep>,
    /// Each time the model was sent back to work, with the tree that it had then.
    pub nudges: Vec<(Nudge, String)>,
    /// What the model said each time it thought it was done.
    pub last_words: Vec<String>,
    /// Whether a change was turned down by a person or the policy hook.
    pub rejected: bool,
    pub pending: Option<Pending>,
    pub report: Option<Report>,
    /// Why the model thinks it failed, if it was asked since its last step.
    pub diagnosis: Option<String>,
    /// The commit, and its tree.
    pub commit: Option<(String, String)>,
    pub branch: Option<String>,
    /// The branches that a rewind left behind. They are never used again.
    pub former_branches: Vec<String>,
    /// In a chat, the branch that an earlier commit got, and that commit.
    pub prior: Option<(String, String)>,
    /// The last commit that was pushed to this branch, and its pull request.
    pub on_remote: (Option<String>, Option<u64>),
    pub pushed: bool,
    pub pr: Option<PullRequest>,
    pub outcome: Option<Outcome>,
}

impl State {
    pub(super) fn new(start: Start) -> Self {
        Self {
            options: start.options.clone(),
            system: String::new(),
            messages: Vec::new(),
            is_resumed: false,
            steps: 0,
            attempt_steps: 0,
            attempts: Vec::new(),
            aside: Vec::new(),
            asides: 0,
            turns: Vec::new(),
            prior: None,
            on_remote: (None, None),
            is_settled: false,
            usage: Usage::default(),
            known_cost: 0.0,
            worked: Duration::ZERO,
            compaction: None,
            notes: String::new(),
            window: None,
            last_tests: String::new(),
            last_nudge: String::new(),
            models: Vec::new(),
            tree: start.start_tree.clone(),
            tree_at_reply: start.start_tree.clone(),
            changed_at: 0,
            plan: Vec::new(),
            nudges: Vec::new(),
            last_words: Vec::new(),
            rejected: false,
            pending: None,
            report: None,
            diagnosis: None,
            commit: None,
            branch: None,
            former_branches: Vec::new(),
            pushed: false,
            pr: None,
            outcome: None,
            start,
        }
    }

    /// The paths that may not change, and the tree that tells old files from new ones.
    pub fn bounds(&self) -> Option<(Bounds, String)> {
        self.options.bounds.clone().map(|bounds| (bounds, self.start.start_tree.clone()))
    }

    /// Every reply so far that a recording must give again.
    pub fn replies(&self) -> u32 {
        self.steps + self.asides
    }

    pub fn tree_before_last_change(&self) -> Option<&str> {
        self.turns.iter().rev().chain([&self.start.start_tree]).find(|tree| **tree != self.tree).map(String::as_str)
    }

    pub fn is_over_cost(&self) -> bool {
        self.known_cost >= self.options.cost_limit()
    }

    /// What the model is sent.
    pub fn context(&self) -> Cow<'_, [Message]> {
        let Some((text, covers)) = &self.compaction else { return Cow::Borrowed(&self.messages) };
        let first = Message::User { text: text.clone(), images: self.start.images.clone() };
        [first].into_iter().chain(self.messages[*covers..].iter().cloned()).collect()
    }

    /// The calls of the last reply that have no result yet.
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
    pub fn tree_when(&self, nudge: Nudge) -> Option<&str> {
        self.nudges.iter().find(|(why, _)| *why == nudge).map(|(_, tree)| tree.as_str())
    }

    /// Whether this is the first half of a `--tdd` run.
    pub fn is_writing_tests(&self) -> bool {
        self.options.tdd && self.tree_when(Nudge::TestsFrozen).is_none()
    }

    /// Why a committed run does not go back to the model: that would end in a second commit and pull request.
    pub fn no_longer_passes(&self, failure: &str) -> Error {
        Error::outside(format!("the checks passed when this run made its commit, and now they fail:\n{failure}"))
            .with_hint(format!(
                "mend the cause and resume, or let the model go on, for a new branch, with `agent resume {} --from {}`",
                self.start.run, self.steps
            ))
    }

    /// What the run was asked to do, in words.
    pub fn task(&self) -> &str {
        match &self.start.work {
            Work::Task { text } => text,
            Work::Diff { .. } => "Apply a ready-made diff",
            Work::Edit { .. } => "Apply a ready-made edit",
        }
    }
}

pub(crate) fn open_calls(messages: &[Message]) -> &[ToolCall] {
    let answered = messages.iter().rev().take_while(|message| matches!(message, Message::Tool { .. })).count();
    match messages.iter().rev().nth(answered) {
        Some(Message::Assistant(reply)) => reply.calls.get(answered..).unwrap_or_default(),
        _ => &[],
    }
}
