//! The loop. The journal's state alone says what comes next, so a resumed run needs no path of its own.

mod briefing;
mod repetition;

use crate::gate::{Gate, Stop};
use crate::journal::{Journal, Nudge, Pending, Record};
use crate::model::{Model, ModelError, Request};
use crate::prompts::{self, fill};
use crate::proof::{Proof, Prover};
use crate::tools;
use crate::types::{Cancel, Event, Observer, Reason, Result, ToolCall};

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
            self.journal.record(briefing::compose(self.journal.state(), self.gate)?)?;
        }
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

    fn ask(&mut self) -> Result<()> {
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
        let text = repetition::with_warning(state, call, tools::capped(&text));
        if let Some(steps) = new_plan {
            self.observer.see(Event::Plan(&steps));
            self.journal.record(Record::Plan { steps })?;
        }
        let (call_id, name, tree) = (call.id.clone(), call.name.clone(), self.gate.tree().to_owned());
        self.journal.record(Record::ToolResult { call_id, name, text, tree, rejected })?;
        Ok(None)
    }

    /// The model says that it is done. The checks say whether it is.
    fn conclude(&mut self) -> Result<Option<Ending>> {
        let state = self.journal.state();
        if state.closing_reply().is_some_and(|reply| reply.cut_off) {
            return self.send_back(Nudge::CutOff, fill(prompts::CUT_OFF, &[]));
        }
        if state.options.plan {
            return Ok(Some(Ending::Planned));
        }
        let unchanged = state.tree == state.start.start_tree;
        if unchanged && state.rejected {
            return Ok(Some(Ending::Failed { reason: Some(Reason::Rejected), why: "The change was rejected.".into() }));
        }
        let (report, proof) = self.prover.prove(&state.tree)?;
        let failure = report.failure.clone().unwrap_or_default();
        self.journal.record(Record::Checked(Box::new(report)))?;
        match proof {
            Some(_) if unchanged => Ok(Some(Ending::NoChange)),
            Some(proof) => Ok(Some(Ending::Proved(proof))),
            None => self.send_back(Nudge::ChecksFailed, fill(prompts::CHECKS_FAILED, &[("failure", &failure)])),
        }
    }

    fn send_back(&mut self, why: Nudge, text: String) -> Result<Option<Ending>> {
        self.journal.record(Record::Nudged { why, text }).map(|()| None)
    }
}
