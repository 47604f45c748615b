//! What each ending leaves: a commit, a reflection, or only words.

use super::outcome;
use super::run::Run;
use crate::agent::Ending;
use crate::journal::{Record, write_whole};
use crate::model::Request;
use crate::publish::Publisher;
use crate::types::text::clip;
use crate::types::{Context, Error, Event, Hole, Judging, Message, Outcome, Reason, Result, Status, Work};
use crate::{prompts, reflection};

impl Run {
    pub(super) fn conclude(&mut self, ending: Ending) -> Result<Outcome> {
        let state = self.journal.state();
        Ok(match ending {
            Ending::Planned => self.outcome(Status::Planned, outcome::plan(state)),
            Ending::Waiting => self.outcome(Status::Waiting, outcome::pending(state)),
            Ending::NoChange => self.outcome(Status::NoChange, outcome::nothing_changed(state)),
            Ending::Failed { reason, why } => return self.fail(reason, why),
            Ending::Proved(proof) => {
                let why = "This change of prompt or strategy is unmeasured: nothing shows that it helps";
                let proof = match state.options.judging {
                    Some(Judging::Unmeasured) => proof.with_hole(Hole::new(Reason::Unmeasured, why, Vec::new())),
                    _ => *proof,
                };
                let report = proof.report().clone();
                let summary = outcome::proved(state, &self.store, &report)?;
                let (destination, observer) = (self.destination.as_ref(), &*self.session.observer);
                let (journal, attended) = (&mut self.journal, self.session.attended);
                Publisher { journal, store: &self.store, destination, attended, observer }.publish(proof)?;
                Outcome {
                    reasons: report.reasons(),
                    evidence: report.evidence,
                    notices: report.notices.clone(),
                    ..self.outcome(report.status(), summary)
                }
            }
        })
    }

    fn fail(&mut self, reason: Option<Reason>, why: String) -> Result<Outcome> {
        let reasons = Vec::from_iter(reason);
        let state = self.journal.state();
        if !matches!(state.start.work, Work::Task { .. }) {
            return Ok(Outcome { reasons, ..self.outcome(Status::Failed, why) });
        }
        let diff = self.store.patch(&state.start.start_tree, &state.tree)?;
        let patch = self.journal.folder().join("last.patch");
        write_whole(&patch, &diff).context(format!("write {}", patch.display()))?;
        let story = reflection::story(state, &why, &diff);
        // A run that was stopped for what it spent is not made to spend more.
        let may_ask = !matches!(reason, Some(Reason::CostLimit | Reason::TimeLimit));
        let diagnosis = if may_ask { self.diagnose(&story)? } else { None };
        let saved =
            reflection::save(&self.settings.reflections, self.journal.state(), &reasons, &story, diagnosis.as_deref());
        let warn = |error: &Error| self.session.observer.see(Event::Warning(&error.to_string()));
        let reflection = saved.inspect_err(warn).ok();
        // What the agent learns from must not include the tasks that it is measured on.
        let to_post = reflection.as_ref().filter(|_| self.session.hidden.is_empty());
        if let Some(Err(error)) = to_post.map(|file| reflection::send(file, &self.settings, &self.session.cancel)) {
            warn(&error);
        }
        Ok(Outcome { reasons, reflection, patch: Some(patch), ..self.outcome(Status::Failed, why) })
    }

    /// The model's own view of what went wrong, if it still answers.
    fn diagnose(&mut self, story: &str) -> Result<Option<String>> {
        let (Some(model), state) = (&mut self.model, self.journal.state()) else { return Ok(None) };
        if state.diagnosis.is_none() {
            let messages =
                [Message::user(clip(story, model.window().map_or(usize::MAX, |tokens| tokens as usize * 2)))];
            let request = Request { system: prompts::DIAGNOSE.trim(), messages: &messages, tools: &[], step: None };
            if let Ok(reply) = model.complete(&request, &self.session.cancel, &()) {
                self.journal.record(Record::Diagnosis { text: reply.text, usage: reply.usage })?;
            }
        }
        Ok(self.journal.state().diagnosis.clone().filter(|text| !text.trim().is_empty()))
    }

    pub(super) fn outcome(&self, status: Status, summary: String) -> Outcome {
        outcome::of(self.journal.state(), &self.store, status, summary)
    }
}
