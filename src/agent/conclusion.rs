//! The model says that it is done. The checks say whether it is.

use super::{Agent, Ending, prove};
use crate::journal::{Nudge, Record, State};
use crate::prompts::{self, fill};
use crate::proof::Finding;
use crate::tools::with_way_to_whole;
use crate::types::{Event, Evidence, Reason, Report, Result};

impl Agent<'_, '_> {
    pub(super) fn conclude(&mut self) -> Result<Option<Ending>> {
        self.gate.load()?;
        let state = self.journal.state();
        if state.closing_reply().is_some_and(|reply| reply.cut_off) {
            return self.send_back(Nudge::CutOff, fill(prompts::CUT_OFF, &[]));
        }
        if state.closing_reply().is_some_and(|reply| reply.text.trim().is_empty()) && may_say(state, Nudge::Blank) {
            return self.send_back(Nudge::Blank, fill(prompts::BLANK, &[]));
        }
        if state.options.plan || state.options.chat {
            return Ok(Some(Ending::Planned));
        }
        let unchanged = state.tree == state.start.start_tree;
        if unchanged && state.rejected {
            return Ok(Some(Ending::Failed { reason: Some(Reason::Rejected), why: "The change was rejected.".into() }));
        }
        if state.is_writing_tests() {
            return self.freeze_tests();
        }
        match prove(self.journal, self.gate, self.prover)? {
            Ending::Proved(proof) if proof.report().tree == self.journal.state().start.start_tree => {
                Ok(Some(Ending::NoChange))
            }
            Ending::Proved(proof) => match second_thought(self.journal.state(), proof.report()) {
                Some((why, text)) => self.send_back(why, text),
                None => Ok(Some(Ending::Proved(proof))),
            },
            Ending::Failed { why, .. } if self.journal.state().commit.is_some() => {
                Err(self.journal.state().no_longer_passes(&why))
            }
            Ending::Failed { why, .. } => {
                let failure = with_way_to_whole(self.gate, self.prover, &why);
                self.send_back(Nudge::ChecksFailed, fill(prompts::CHECKS_FAILED, &[("failure", &failure)]))
            }
            other => Ok(Some(other)),
        }
    }

    /// Where there are several attempts, the checks tell how far an unfinished one got.
    pub(super) fn weigh_attempt(&mut self) -> Result<()> {
        let state = self.journal.state();
        let is_weighed = state.report.as_ref().is_some_and(|report| report.tree == state.tree);
        if state.options.attempts.unwrap_or(1) == 1 || is_weighed || state.tree == state.start.start_tree {
            return Ok(());
        }
        let report = match self.prover.prove(&state.tree)? {
            Finding::Proved(proof) => proof.report().clone(),
            Finding::Refuted(report) => report,
            Finding::Reformatted(_) => return Ok(()),
        };
        self.journal.record(Record::Checked(Box::new(report)))
    }

    fn freeze_tests(&mut self) -> Result<Option<Ending>> {
        let Some(failure) = self.prover.new_failures(self.gate.tree())? else {
            return self.send_back(Nudge::ChecksFailed, fill(prompts::TESTS_MUST_FAIL, &[]));
        };
        self.send_back(Nudge::TestsFrozen, fill(prompts::TESTS_FROZEN, &[("failure", &failure)]))?;
        self.keep_tests_frozen().map(|()| None)
    }

    pub(super) fn keep_tests_frozen(&mut self) -> Result<()> {
        if let Some(tree) = self.journal.state().tree_when(Nudge::TestsFrozen) {
            self.gate.frozen = Some(self.prover.freeze(tree)?);
        }
        Ok(())
    }

    pub(super) fn send_back(&mut self, why: Nudge, text: String) -> Result<Option<Ending>> {
        self.require_disk_space()?;
        self.observer.see(Event::Note(why.in_words()));
        self.journal.record(Record::Nudged { why, text }).map(|()| None)
    }
}

/// Each is said once, and only while a step is left to act on it.
fn may_say(state: &State, why: Nudge) -> bool {
    state.commit.is_none()
        && state.tree_when(why).is_none()
        && state.attempt_steps < state.options.step_limit()
        && !state.is_over_cost()
}

/// What could make a committable change better.
fn second_thought(state: &State, report: &Report) -> Option<(Nudge, String)> {
    let is_new = |why| may_say(state, why);
    let holes: Vec<_> =
        report.holes.iter().filter(|hole| hole.reason != Reason::NoTests).map(|hole| format!("- {hole}")).collect();
    if !holes.is_empty() {
        return is_new(Nudge::Holes).then(|| (Nudge::Holes, fill(prompts::HOLES, &[("holes", &holes.join("\n"))])));
    }
    let lacks_evidence = report.code_changed && report.evidence == Some(Evidence::NoRegression);
    (lacks_evidence && is_new(Nudge::NoEvidence)).then(|| (Nudge::NoEvidence, fill(prompts::NO_EVIDENCE, &[])))
}
