//! What each record does to the state.

use super::rewind::{first_steps, standing};
use super::{Entry, Nudge, Record, State};
use crate::types::{Error, Message, Options, Reply, Result, Usage};

impl State {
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
        let at_work = entries.windows(2).filter(|pair| {
            !matches!(pair[1].record, Record::Resumed { .. } | Record::Rewound { .. } | Record::Said { .. })
        });
        state.worked = at_work.filter_map(|pair| (pair[1].at - pair[0].at).to_std().ok()).sum();
        Ok(state)
    }

    /// This state, which `entries` give, as it was after `steps` steps. What was spent stays spent, and later flags hold.
    pub(super) fn rewound(self, entries: &[Entry], steps: u32) -> Self {
        let mut earlier = Self::new(self.start);
        first_steps(standing(entries), steps).into_iter().for_each(|record| earlier.apply(record));
        Self {
            options: Options { plan: earlier.options.plan, ..self.options },
            is_resumed: true,
            usage: self.usage,
            known_cost: self.known_cost,
            worked: self.worked,
            models: self.models,
            former_branches: self.former_branches.into_iter().chain(self.branch).collect(),
            ..earlier
        }
    }

    pub(super) fn apply(&mut self, record: &Record) {
        match record.clone() {
            Record::Started(_) | Record::Rewound { .. } => {}
            Record::Resumed { options } => {
                self.is_settled &= options.attempts <= self.options.attempts;
                self.window = self.window.filter(|_| options.model == self.options.model);
                (self.options, self.outcome, self.is_resumed) = (*options, None, true);
            }
            Record::Briefed { system, text } => {
                (self.system, self.messages) = (system, vec![Message::User { text, images: self.start.images.clone() }])
            }
            Record::Reply(reply) => self.hear(reply),
            Record::ToolResult { call_id, name, text, images, tree, rejected } => {
                if name == "run_tests" {
                    self.last_tests.clone_from(&text);
                }
                self.messages.push(Message::Tool { call_id, name, text, images });
                self.rejected |= rejected;
                self.nudges.retain(|(why, _)| *why != Nudge::CutOff);
                self.aside.clear();
                if tree != self.tree {
                    self.changed_at = self.messages.len();
                }
                (self.tree, self.pending) = (tree, None);
            }
            Record::Plan { steps } => self.plan = steps,
            Record::Nudged { why, text } => {
                self.nudges.push((why, self.tree.clone()));
                let kept = if why == Nudge::ChecksFailed { &mut self.last_tests } else { &mut self.last_nudge };
                kept.clone_from(&text);
                self.messages.push(Message::user(text));
                self.options.plan &= why != Nudge::CarryOutPlan;
            }
            Record::Compacted { text, notes, usage, window } => {
                (self.compaction, self.notes, self.window) = (Some((text, self.messages.len())), notes, window);
                usage.iter().for_each(|usage| self.spend(usage));
            }
            Record::GaveUp { lesson, may_commit } => self.give_up(lesson, may_commit),
            Record::Chose { attempt } => self.choose(attempt),
            Record::Aside(reply) => {
                self.asides += 1;
                self.spend(&reply.usage);
                self.aside.push(Message::Assistant(reply));
            }
            Record::AsideResult { call_id, name, text } => {
                self.aside.push(Message::Tool { call_id, name, text, images: Vec::new() })
            }
            Record::Said { text, plan } => {
                self.turns.push(self.tree.clone());
                self.last_nudge.clone_from(&text);
                self.messages.push(Message::user(text));
                (self.options.plan, self.attempt_steps, self.changed_at, self.outcome) =
                    (plan, 0, self.messages.len(), None);
                self.nudges.retain(|(why, _)| !matches!(why, Nudge::ChecksFailed | Nudge::CutOff));
            }
            Record::Undone { tree, text } => {
                self.turns.truncate(self.turns.iter().rposition(|earlier| *earlier == tree).unwrap_or(0));
                self.last_words.pop();
                self.messages.push(Message::user(text));
                (self.tree, self.outcome) = (tree, None);
            }
            Record::Adjusted { options } => self.options = *options,
            Record::Waiting(pending) => self.pending = Some(pending),
            Record::Accepted { tree } => (self.tree, self.pending) = (tree, None),
            Record::Checked(report) => self.report = Some(*report),
            Record::Diagnosis { text, usage } => {
                self.diagnosis = Some(text);
                self.spend(&usage);
            }
            Record::Committed { commit, tree } => {
                let prior = self.branch.take().zip(self.commit.take().map(|(commit, _)| commit));
                self.prior = prior.or(self.prior.take()).filter(|_| self.options.chat);
                (self.commit, self.branch, self.pushed, self.pr) = (Some((commit, tree)), None, false, None);
            }
            Record::Branched { branch } => {
                if self.prior.as_ref().is_none_or(|(earlier, _)| *earlier != branch) {
                    self.on_remote = (None, None);
                }
                self.branch = Some(branch);
            }
            Record::Pushed => (self.pushed, self.on_remote.0) = (true, self.commit.clone().map(|(commit, _)| commit)),
            Record::PullRequest(pr) => (self.on_remote.1, self.pr) = (Some(pr.number), Some(pr)),
            Record::Finished(outcome) => self.outcome = Some(*outcome),
        }
    }

    fn hear(&mut self, reply: Reply) {
        self.steps += 1;
        self.attempt_steps += 1;
        self.diagnosis = None;
        self.spend(&reply.usage);
        self.tree_at_reply.clone_from(&self.tree);
        if !self.models.contains(&reply.model) {
            self.models.push(reply.model.clone());
        }
        let is_mere_talk = self.options.chat && self.tree == *self.turns.last().unwrap_or(&self.start.start_tree);
        if reply.calls.is_empty() && !is_mere_talk && !reply.cut_off && !self.options.plan && !self.is_writing_tests() {
            self.last_words.push(reply.text.clone());
        }
        self.messages.push(Message::Assistant(reply));
    }

    fn spend(&mut self, usage: &Usage) {
        self.usage.add(usage);
        self.known_cost += usage.cost_usd.unwrap_or(0.0);
    }
}
