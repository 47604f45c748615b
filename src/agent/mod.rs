//! The loop. The journal's state alone says what comes next, so a resumed run needs no path of its own.

mod briefing;
mod calls;
mod conclusion;
mod context;
mod delegate;
mod proving;
mod repetition;
mod retrieval;

use std::time::Duration;

pub(crate) use proving::prove;

use crate::config::Settings;
use crate::gate::Gate;
use crate::journal::{Journal, Nudge, Record, State};
use crate::mcp::Servers;
use crate::model::{Model, ModelError, Request};
use crate::prompts::{self, fill};
use crate::proof::{Proof, Prover};
use crate::types::text::count;
use crate::types::{Cancel, Event, Observer, Reason, Result, ToolSpec};

/// Why the work stopped.
pub(crate) enum Ending {
    Proved(Box<Proof>),
    Planned,
    NoChange,
    Waiting,
    /// With no reason, the checks failed on a ready-made change.
    Failed {
        reason: Option<Reason>,
        why: String,
    },
}

pub(crate) struct Agent<'a, 'r> {
    pub journal: &'a mut Journal,
    pub model: &'a mut dyn Model,
    pub gate: &'a mut Gate<'r>,
    pub prover: &'a mut Prover,
    pub tools: Vec<ToolSpec>,
    pub servers: &'a Servers,
    pub settings: &'a Settings,
    pub observer: &'a dyn Observer,
    pub cancel: &'a Cancel,
}

impl Agent<'_, '_> {
    /// Writes the system prompt and the first message, unless the journal has them.
    pub fn brief(&mut self) -> Result<()> {
        if self.journal.state().messages.is_empty() {
            self.warn_if_crowded();
            let survey = self.survey()?;
            let baseline = self.baseline_news(self.prover.baseline_wait())?;
            self.journal.record(briefing::compose(
                self.journal.state(),
                self.gate,
                survey,
                baseline.as_deref(),
                self.context_budget(),
            )?)?;
        }
        Ok(())
    }

    pub fn work(&mut self) -> Result<Ending> {
        self.brief()?;
        self.keep_tests_frozen()?;
        self.store_briefing_again()?;
        let steps_before = self.journal.state().steps;
        loop {
            self.cancel.check()?;
            let state = self.journal.state();
            let ending = if !state.open_calls().is_empty() {
                self.answer()?
            } else if state.closing_reply().is_some() {
                self.conclude()?
            } else if let Some((reason, why)) = limit_reached(state, steps_before) {
                self.weigh_attempt()?;
                Some(Ending::Failed { reason: Some(reason), why })
            } else {
                self.ask()?;
                None
            };
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
    }

    /// Comes before a request, and before the model is told of a failure that a full disk may have caused.
    fn require_disk_space(&self) -> Result<()> {
        crate::journal::require_disk_space(&[self.journal.folder(), &self.gate.checkout.worktree.dir])
    }

    /// In a follow-up, what fails on the base is old news.
    fn baseline_news(&mut self, timeout: Duration) -> Result<Option<String>> {
        Ok(self.prover.baseline_news(timeout)?.filter(|_| self.journal.state().start.follow_up.is_none()))
    }

    fn ask(&mut self) -> Result<()> {
        self.require_disk_space()?;
        if let Some(news) = self.baseline_news(Duration::ZERO)?.filter(|_| !self.journal.state().is_resumed) {
            self.send_back(Nudge::Baseline, fill(prompts::BASELINE, &[("news", &news)]))?;
        }
        self.compact_if_full()?;
        let state = self.journal.state();
        let (number, limit) = (state.attempt_steps + 1, state.options.step_limit());
        self.observer.see(Event::Step { number, limit, spent: &state.usage });
        let (messages, step) = (&state.context(), Some(state.replies()));
        let request = Request { system: &state.system, messages, tools: &self.tools, step };
        let reply = std::thread::scope(|scope| {
            // A failure here shows again at the next load, once the reply is safe in the journal.
            scope.spawn(|| self.gate.load());
            self.model.complete(&request, self.cancel, self.observer)
        });
        match reply {
            Ok(reply) => {
                if number == 1 && self.model.has_price() && reply.usage.cost_usd.is_none() {
                    self.observer.see(Event::Warning("The server counts no tokens, so --max-cost cannot be enforced."));
                }
                self.journal.record(Record::Reply(reply))
            }
            Err(ModelError::Overflow(_)) if self.shrink()? => Ok(()),
            Err(ModelError::Overflow(error) | ModelError::Failed(error)) => Err(error),
        }
    }
}

fn limit_reached(state: &State, steps_before: u32) -> Option<(Reason, String)> {
    let (steps, cost) = (state.options.step_limit(), state.options.cost_limit());
    if state.is_over_cost() {
        Some((Reason::CostLimit, format!("The limit of ${cost} was reached.")))
    } else if state.attempt_steps >= steps {
        Some((Reason::StepLimit, format!("The limit of {} was reached.", count(steps as usize, "step"))))
    } else if (state.steps > steps_before || state.is_settled) && repetition::is_stuck(state) {
        Some((Reason::Stuck, "The model kept repeating itself.".into()))
    } else {
        None
    }
}
