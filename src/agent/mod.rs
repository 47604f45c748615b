//! The loop. The journal's state alone says what comes next, so a resumed run needs no path of its own.

mod briefing;
mod conclusion;
mod proving;
mod repetition;

use std::time::Duration;

pub(crate) use proving::prove;

use crate::gate::{Gate, Stop};
use crate::journal::{Journal, Nudge, Pending, Record};
use crate::model::{Model, ModelError, Request};
use crate::prompts::{self, fill};
use crate::proof::{Proof, Prover};
use crate::tools;
use crate::types::{Cancel, Event, Observer, Reason, Result, ToolCall};

/// How long the first request waits for the baseline. A runner that cannot start has failed by then.
const BASELINE_PATIENCE: Duration = Duration::from_secs(2);

/// Why the work stopped.
pub(crate) enum Ending {
    Proved(Proof),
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
    pub observer: &'a dyn Observer,
    pub cancel: &'a Cancel,
}

impl Agent<'_, '_> {
    pub fn work(&mut self) -> Result<Ending> {
        if self.journal.state().messages.is_empty() {
            let baseline = self.prover.baseline_news(BASELINE_PATIENCE)?;
            self.journal.record(briefing::compose(self.journal.state(), self.gate, baseline.as_deref())?)?;
        }
        self.keep_tests_frozen()?;
        let steps_before = self.journal.state().steps;
        loop {
            self.cancel.check()?;
            let state = self.journal.state();
            let limit = state.options.step_limit();
            let ending = if let Some(call) = state.open_calls().first() {
                self.answer(&call.clone())?
            } else if state.closing_reply().is_some() {
                self.conclude()?
            } else if state.steps >= limit {
                Some(Ending::Failed {
                    reason: Some(Reason::StepLimit),
                    why: format!("The limit of {limit} steps was reached."),
                })
            } else if state.steps > steps_before && repetition::is_stuck(state) {
                Some(Ending::Failed { reason: Some(Reason::Stuck), why: "The model kept repeating itself.".into() })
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
    fn require_room(&self) -> Result<()> {
        crate::journal::require_room(&[self.journal.folder(), &self.gate.site.checkout.dir])
    }

    fn ask(&mut self) -> Result<()> {
        self.require_room()?;
        if let Some(news) = self.prover.baseline_news(Duration::ZERO)?.filter(|_| !self.journal.state().is_resumed) {
            self.send_back(Nudge::Baseline, fill(prompts::BASELINE, &[("news", &news)]))?;
        }
        let state = self.journal.state();
        self.observer.see(Event::Step {
            number: state.steps + 1,
            limit: state.options.step_limit(),
            spent: &state.usage,
        });
        let tools = tools::specs();
        let request =
            Request { system: &state.system, messages: &state.messages, tools: &tools, step: Some(state.steps) };
        match self.model.complete(&request, self.cancel, self.observer) {
            Ok(reply) => self.journal.record(Record::Reply(reply)),
            Err(ModelError::Overflow(error) | ModelError::Failed(error)) => Err(error),
        }
    }

    fn answer(&mut self, call: &ToolCall) -> Result<Option<Ending>> {
        self.observer.see(Event::Call { tool: &call.name, subject: &tools::subject(call) });
        let state = self.journal.state();
        self.gate.read_only = state.options.plan;
        let mut context = tools::Context {
            gate: self.gate,
            prover: self.prover,
            cancel: self.cancel,
            tree_at_reply: &state.tree_at_reply,
            held: state.pending.as_ref().and_then(|pending| pending.held.clone()),
            new_plan: None,
        };
        let result = tools::run(&mut context, call);
        let tools::Context { held, new_plan, .. } = context;
        if let Err(Stop::Refused(why) | Stop::Rejected(why)) = &result {
            self.observer.see(Event::Warning(&crate::types::text::clip(why, 600)));
        }
        let (text, rejected) = match result {
            Ok(text) | Err(Stop::Refused(text)) => (text, false),
            Err(Stop::Rejected(text)) => (text, true),
            Err(Stop::Wait { approval, .. }) => {
                self.journal.record(Record::Waiting(Pending { approval, held }))?;
                return Ok(Some(Ending::Waiting));
            }
            Err(Stop::Failed(error)) => return Err(error),
        };
        self.require_room()?;
        let text = repetition::with_warning(state, call, tools::capped(&text));
        if let Some(steps) = new_plan {
            self.observer.see(Event::Plan(&steps));
            self.journal.record(Record::Plan { steps })?;
        }
        let (call_id, name, tree) = (call.id.clone(), call.name.clone(), self.gate.tree().to_owned());
        self.journal.record(Record::ToolResult { call_id, name, text, tree, rejected })?;
        Ok(None)
    }
}
