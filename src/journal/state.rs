//! Where a run stands. It is a pure fold over the journal, so a resumed run stands exactly where it stood.

use super::candidate::Candidate;
use super::conversation::Conversation;
use super::publication::Publication;
use super::record::{Entry, Exchange, Nudge, Record, Written};
use super::rewind::{first_steps, standing};
use super::spent::Spent;
use super::start::{Start, StartPoint};
use crate::types::{
    CommitId, CrossCheck, Dispute, Error, Mail, Message, Options, Outcome, Reply, Restrictions, Result, TreeId, Work,
};

/// Enough to find the code, write tests and see them fail.
const CROSS_CHECK_STEPS: u32 = 20;

#[derive(Debug, Clone)]
pub(crate) struct State {
    /// It follows the base, where that moves.
    pub start: Start,
    first_point: StartPoint,
    pub options: Options,
    pub restrictions: Restrictions,
    pub is_resumed: bool,
    pub spent: Spent,
    /// Those of the attempt under way.
    pub conversation: Conversation,
    pub candidate: Candidate,
    /// What people have answered, in any attempt.
    pub answers: Vec<Exchange>,
    /// What people have asked for beyond the task, in any attempt.
    pub wishes: Vec<String>,
    /// Where the attempt stood when the base moved.
    before_merge: Option<Box<Progress>>,
    pub has_abandoned_merge: bool,
    /// The attempts that were put aside, and whether the best has been chosen.
    pub attempts: Vec<Attempt>,
    pub is_settled: bool,
    pub publication: Publication,
    pub outcome: Option<Outcome>,
    /// How it had ended when it was last resumed, until something is said or changed.
    pub outcome_before: Option<Outcome>,
    /// Where the cross-check stands, once it has begun, and what it left, once it has ended. Both hold for all attempts.
    pub(super) cross_check: Option<Box<State>>,
    pub written: Option<Written>,
    /// What the cross-check last held against the change, and what earlier ones did before more was asked for.
    dispute: Option<Dispute>,
    pub earlier_disputes: Vec<Dispute>,
    /// Whether this is such a state.
    pub is_cross_check: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Attempt {
    pub progress: Progress,
    pub lesson: String,
    pub may_commit: bool,
}

/// All that a run can go back to.
#[derive(Debug, Clone)]
pub(crate) struct Progress {
    point: StartPoint,
    conversation: Conversation,
    pub candidate: Candidate,
}

impl Progress {
    /// A pull request as it was, for a run that starts from its conflicts.
    fn before_conflicts(start: &Start) -> Option<Self> {
        let (base, base_tree) = start.follow_up.as_ref()?.fork_point.clone()?;
        let point = StartPoint { base, base_tree, merge: None, ..start.point() };
        Some(Self { point, conversation: Conversation::default(), candidate: Candidate::at(&start.start_tree) })
    }
}

impl State {
    pub(super) fn new(start: Start) -> Self {
        Self {
            options: start.options.options(),
            restrictions: start.options.restrictions(),
            is_resumed: false,
            spent: Spent::default(),
            conversation: Conversation::default(),
            candidate: Candidate::at(start.first_tree()),
            first_point: start.point(),
            answers: Vec::new(),
            wishes: Vec::new(),
            before_merge: Progress::before_conflicts(&start).map(Box::new),
            has_abandoned_merge: false,
            attempts: Vec::new(),
            is_settled: false,
            publication: Publication::default(),
            outcome: None,
            outcome_before: None,
            cross_check: None,
            written: None,
            dispute: None,
            earlier_disputes: Vec::new(),
            is_cross_check: false,
            start,
        }
    }

    /// Lets the cross-check begin or go on, with the run's limits and with what the run has spent of them.
    pub(super) fn open_cross_check(&mut self) {
        let mut options = Options { plan: false, tdd: false, chat: false, ..self.options.clone() };
        options.limits.max_steps = Some(options.limits.steps().min(CROSS_CHECK_STEPS));
        let spent = self.spent.clone();
        let answers = self.answers.clone();
        let wishes = self.wishes.clone();
        let own = self.cross_check();
        own.answers = answers;
        own.wishes = wishes;
        own.options = options;
        own.spent = spent;
    }

    fn cross_check(&mut self) -> &mut Self {
        self.cross_check.get_or_insert_with(|| {
            let start = Start { start_tree: self.start.parent_tree().clone(), merge: None, ..self.start.clone() };
            Box::new(Self { is_cross_check: true, ..Self::new(start) })
        })
    }

    pub fn of(entries: &[Entry]) -> Result<Self> {
        let Some(Record::Started(start)) = entries.first().map(|entry| &entry.record) else {
            return Err(Error::outside("the journal does not start a run"));
        };
        let mut state = Self::new((**start).clone());
        for (index, entry) in entries.iter().enumerate() {
            match &entry.record {
                Record::Rewound { steps } => state = state.rewound(&entries[..index], *steps),
                record => state.apply(record),
            }
        }
        let at_work = entries.windows(2).filter(|pair| !pair[1].record.is_a_persons());
        state.spent.time = at_work.filter_map(|pair| (pair[1].at - pair[0].at).to_std().ok()).sum();
        Ok(state)
    }

    /// This state, which `entries` give, as it was after `steps` steps. What was spent stays spent, and later flags hold.
    pub(super) fn rewound(self, entries: &[Entry], steps: u32) -> Self {
        let mut start = self.start.clone();
        start.move_to(self.first_point);
        let mut earlier = Self::new(start);
        first_steps(standing(entries), steps).into_iter().for_each(|record| earlier.apply(record));
        let Publication { former_branches, branch, .. } = self.publication;
        earlier.publication.former_branches = former_branches.into_iter().chain(branch).collect();
        Self {
            options: Options { plan: earlier.options.plan, ..self.options },
            start: Start { repository: self.start.repository, ..earlier.start },
            restrictions: self.restrictions,
            is_resumed: true,
            spent: Spent { steps: earlier.spent.steps, asides: earlier.spent.asides, ..self.spent },
            ..earlier
        }
    }

    pub(super) fn apply(&mut self, record: &Record) {
        self.spent.apply(record);
        self.conversation.apply(record, &self.candidate.tree);
        self.candidate.apply(record);
        if matches!(record, Record::Reply(_) | Record::ToolResult { .. } | Record::Accepted { .. }) {
            self.outcome = None;
            self.outcome_before = None;
        }
        self.publication.apply(record, self.options.chat, self.candidate.report.as_ref());
        match record {
            Record::Resumed { options: stored } => {
                let options = stored.options();
                self.is_settled &= options.limits.attempts <= self.options.limits.attempts;
                self.set_options(options);
                self.restrictions = stored.restrictions();
                self.outcome_before = self.outcome.take().or(self.outcome_before.take());
                self.is_resumed = true;
            }
            Record::Moved { repository } => self.start.repository.clone_from(repository),
            Record::Adjusted { options } => self.set_options(options.options()),
            Record::Briefed { system, text } => {
                self.conversation.system.clone_from(system);
                self.conversation.compaction = None;
                self.conversation.messages = vec![Message::User { text: text.clone(), images: self.start.pictures() }];
            }
            Record::Reply(reply) if self.is_last_word(reply) => self.conversation.last_words.push(reply.text.clone()),
            Record::Nudged { why: Nudge::CarryOutPlan, .. } => self.options.plan = false,
            Record::Said { text, plan, .. } => {
                self.options.plan = *plan;
                self.add_wish(text);
            }
            Record::Interjected { text } => self.add_wish(text),
            Record::Joined { .. } => {
                if self.options.worker.is_some() {
                    self.conversation.start_over();
                }
                self.options.chat = true;
                self.options.tdd = false;
            }
            Record::Undone { .. } | Record::UserRan { .. } | Record::HandEdited { .. } => self.reopen(),
            Record::Answered(exchange) => self.answers.push(exchange.clone()),
            Record::BaseMoved(point) => {
                self.before_merge = Some(Box::new(self.progress()));
                self.start.move_to(point.clone());
                self.candidate.tree = self.start.first_tree().clone();
            }
            Record::MergeAbandoned => {
                let steps = self.conversation.steps;
                if let Some(earlier) = self.before_merge.take() {
                    self.go_back_to(*earlier);
                }
                self.conversation.steps = steps;
                self.has_abandoned_merge = true;
            }
            Record::GaveUp { lesson, may_commit } => {
                self.attempts.push(Attempt {
                    lesson: lesson.clone(),
                    may_commit: *may_commit,
                    progress: self.progress(),
                });
                self.start.move_to(self.first_point.clone());
                self.conversation = Conversation::default();
                self.candidate = Candidate::at(self.start.first_tree());
                self.before_merge = None;
                self.has_abandoned_merge = false;
            }
            Record::Chose { attempt } => {
                if let Some(best) = attempt.checked_sub(1).and_then(|index| self.attempts.get(index)) {
                    self.go_back_to(best.progress.clone());
                }
                self.is_settled = true;
            }
            Record::CrossCheck { record } => self.cross_check().apply(record),
            Record::Examined(report) => {
                if let Some(CrossCheck { disputed, patch, .. }) = report.cross_check.clone() {
                    let dispute = Dispute { written_on: self.start.parent().clone(), patch, failures: disputed };
                    self.dispute = if dispute.failures.is_empty() { None } else { Some(dispute) };
                }
            }
            Record::CrossCheckEnded(written) => self.written = Some(written.clone()),
            Record::Finished(outcome) => self.outcome = Some((**outcome).clone()),
            _ => {}
        }
    }

    fn set_options(&mut self, options: Options) {
        if options.models.model != self.options.models.model {
            self.conversation.window = None;
        }
        self.options = options;
    }

    /// The cross-check starts again, for what the task has become. A dispute stands until its tests pass.
    fn add_wish(&mut self, text: &str) {
        self.wishes.push(text.into());
        self.cross_check = None;
        self.written = None;
        self.earlier_disputes.extend(self.dispute.take());
        self.reopen();
    }

    fn reopen(&mut self) {
        self.outcome = None;
        self.outcome_before = None;
        if self.publication.is_final() {
            self.publication.is_reopened = true;
            self.conversation.committed_words = self.conversation.last_words.len();
        }
    }

    fn progress(&self) -> Progress {
        Progress {
            point: self.start.point(),
            conversation: self.conversation.clone(),
            candidate: self.candidate.clone(),
        }
    }

    fn go_back_to(&mut self, progress: Progress) {
        self.start.move_to(progress.point);
        self.conversation = progress.conversation;
        self.candidate = progress.candidate;
        self.before_merge = None;
    }

    /// Whether there is proved work from before the base moved to fall back on.
    pub fn can_abandon_merge(&self) -> bool {
        self.before_merge.is_some() && self.publication.commit.is_none()
    }

    /// Whether a step is left to act on a request. A committed run goes back to work only when a person asks.
    pub fn may_go_back(&self) -> bool {
        !self.publication.is_final() && self.conversation.steps < self.options.limits.steps() && !self.is_over_cost()
    }

    /// Those of the run's next commit.
    pub fn parents(&self) -> Vec<&CommitId> {
        match (&self.publication.commit, &self.publication.earlier) {
            (Some(last), _) if self.options.chat || self.publication.is_reopened => vec![last],
            (_, Some(earlier)) => vec![&earlier.tip],
            _ if self.start.makes_a_merge_commit() => vec![self.start.parent(), &self.start.base],
            _ => vec![self.start.parent()],
        }
    }

    /// The tree that the cross-check's writer started from.
    pub fn blind_tree(&self) -> &TreeId {
        self.cross_check.as_ref().map_or(self.start.parent_tree(), |own| &own.start.start_tree)
    }

    /// Whether the model says with `reply` that its change is done.
    fn is_last_word(&self, reply: &Reply) -> bool {
        let turn_began_at = self.candidate.turns.last().unwrap_or(&self.start.start_tree);
        let is_mere_talk = self.options.chat && self.candidate.tree == *turn_began_at;
        // What it says of a merge is no message for the whole change, unless it is given as one.
        let is_about_a_merge =
            self.conversation.tree_when(Nudge::BaseMoved).is_some() && !reply.text.contains("<commit>");
        reply.calls.is_empty()
            && !is_mere_talk
            && !is_about_a_merge
            && !reply.cut_off
            && !self.options.plan
            && !self.is_writing_tests()
    }

    /// The number of the attempt under way, from 1.
    pub fn attempt(&self) -> u32 {
        self.attempts.len() as u32 + 1
    }

    pub fn is_unchanged(&self) -> bool {
        self.candidate.tree == self.start.start_tree && !self.start.makes_a_merge_commit()
    }

    /// What the work and the user's files last had in common.
    pub fn common_tree(&self) -> &TreeId {
        self.candidate.common.as_ref().unwrap_or(&self.start.start_tree)
    }

    pub fn options_at_the_start(&self) -> Options {
        self.start.options.options()
    }

    /// Those that the next commit's words and author come from.
    pub fn mails(&self) -> &[Mail] {
        if self.publication.has_earlier_commit() { &[] } else { &self.start.mails }
    }

    /// Whether the change is still the one that was given, with no model's hand in it.
    pub fn is_ready_made(&self) -> bool {
        !matches!(self.start.work, Work::Task { .. }) && self.wishes.is_empty()
    }

    pub fn tree_before_last_change(&self) -> Option<&TreeId> {
        let mut earlier = self.candidate.turns.iter().rev().chain([&self.start.start_tree]);
        earlier.find(|tree| **tree != self.candidate.tree)
    }

    /// Whether the cost limit forbids another request.
    pub fn is_over_cost(&self) -> bool {
        self.spent.known_cost >= self.options.limits.cost() || self.cannot_keep_max_cost()
    }

    pub fn cannot_keep_max_cost(&self) -> bool {
        self.options.limits.max_cost.is_some() && self.spent.lacks_a_price
    }

    /// Whether this is the first half of a `--tdd` run.
    pub fn is_writing_tests(&self) -> bool {
        self.options.tdd && self.conversation.tree_when(Nudge::TestsFrozen).is_none()
    }

    /// What the run was asked to do, in words.
    pub fn task(&self) -> &str {
        match &self.start.work {
            // A chat that began with a command.
            Work::Task { text } if text.is_empty() => self.wishes.first().map_or("A chat", String::as_str),
            Work::Task { text } => text,
            Work::Diff { .. } => "Apply a ready-made diff",
            Work::Edit { .. } => "Apply a ready-made edit",
            Work::Proof => "Prove the pull request again",
        }
    }
}
