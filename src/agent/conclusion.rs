//! The model says that it is done. The checks say whether it is.

use super::{Agent, Ending};
use crate::journal::{Nudge, State};
use crate::prompts::{self, fill};
use crate::tools::with_way_to_whole;
use crate::types::text::fenced;
use crate::types::{Error, Evidence, Reason, Report, Result};

impl<M> Agent<'_, '_, M> {
    /// Whether the model's closing reply leaves a change to prove. If not, the model has been sent back to work.
    pub(super) fn is_done(&mut self) -> Result<bool, Ending> {
        self.copy.load()?;
        let state = self.journal.state();
        let reply = state.conversation.closing_reply();
        // A command line that has done its work need not print anything.
        let must_speak = state.options.worker.is_none();
        if reply.is_some_and(|reply| reply.cut_off) {
            self.send_back(Nudge::CutOff, fill(prompts::CUT_OFF, &[]))?;
        } else if reply.is_some_and(|reply| reply.text.trim().is_empty()) && must_speak && may_say(state, Nudge::Blank)
        {
            self.send_back(Nudge::Blank, fill(prompts::BLANK, &[]))?;
        } else if state.options.plan || state.options.chat {
            return Err(Ending::Planned);
        } else if state.is_unchanged() && state.candidate.rejected {
            return Err(Ending::Failed { reason: Some(Reason::Rejected), why: "The change was rejected.".into() });
        } else if state.is_writing_tests() {
            self.freeze_tests()?;
        } else {
            return Ok(true);
        }
        Ok(false)
    }

    /// Tells the model what it could mend, if anything, and says whether it did.
    pub fn goes_back(&mut self, report: &Report) -> Result<bool> {
        let state = self.journal.state();
        let (why, text) = match &report.failure {
            Some(failure) if state.publication.is_final() => return Err(no_longer_passes(state, failure)),
            Some(failure) => {
                let failure = with_way_to_whole(self.copy, self.prover, failure);
                (Nudge::ChecksFailed, fill(prompts::CHECKS_FAILED, &[("failure", &failure)]))
            }
            None => match second_thought(state, report) {
                Some(thought) if !state.is_unchanged() => thought,
                _ => return Ok(false),
            },
        };
        self.send_back(why, text)?;
        Ok(true)
    }

    fn freeze_tests(&mut self) -> Result<()> {
        // These runs count for the proof too.
        self.copy.checkout.background = None;
        let Some(failure) = self.prover.new_failures(self.copy.tree())? else {
            return self.send_back(Nudge::ChecksFailed, fill(prompts::TESTS_MUST_FAIL, &[]));
        };
        self.send_back(Nudge::TestsFrozen, fill(prompts::TESTS_FROZEN, &[("failure", &failure)]))?;
        self.keep_tests_frozen()
    }

    pub(super) fn keep_tests_frozen(&mut self) -> Result<()> {
        if let Some(tree) = self.journal.state().conversation.tree_when(Nudge::TestsFrozen) {
            self.gate.reviewer.frozen = Some(self.prover.freeze(tree)?);
        }
        Ok(())
    }
}

/// A committed run goes back to the model only when a person asks, since that ends in one more commit.
fn no_longer_passes(state: &State, failure: &str) -> Error {
    Error::outside(format!("the checks passed when this run made its commit, and now they fail:\n{failure}")).with_hint(
        format!(
            "mend the cause and resume, or have the model mend it with `agent resume {} --message TEXT`",
            state.start.run
        ),
    )
}

/// Each is said once, and only while a step is left to act on it.
fn may_say(state: &State, why: Nudge) -> bool {
    state.conversation.tree_when(why).is_none() && state.may_go_back()
}

/// What could make a committable change better.
fn second_thought(state: &State, report: &Report) -> Option<(Nudge, String)> {
    let holes = report.holes.iter().filter(|hole| hole.reason != Reason::NoTests);
    let holes: Vec<_> = holes.map(|hole| format!("- {hole}")).collect();
    let (why, text) = if let Some((failures, patch)) = report.disputes().next() {
        let failures: Vec<_> = failures.iter().take(10).map(|(id, line)| format!("- {id}: {line}")).collect();
        let patch = fenced("diff", patch);
        (Nudge::Disputed, fill(prompts::DISPUTED, &[("failures", &failures.join("\n")), ("patch", &patch)]))
    } else if !holes.is_empty() {
        (Nudge::Holes, fill(prompts::HOLES, &[("holes", &holes.join("\n"))]))
    } else if report.code_changed && report.evidence == Some(Evidence::NoRegression) {
        (Nudge::NoEvidence, fill(prompts::NO_EVIDENCE, &[]))
    } else {
        return None;
    };
    if may_say(state, why) { Some((why, text)) } else { None }
}
