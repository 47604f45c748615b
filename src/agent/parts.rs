//! What a model works with.

use super::Ending;
use crate::config::Settings;
use crate::gate::{Gate, Hooks, Stop, WorkingCopy};
use crate::journal::{Journal, Nudge, Pending, Record};
use crate::mcp::Servers;
use crate::model::Model;
use crate::proof::Prover;
use crate::tools::{self, Answer, Reading};
use crate::types::{Answerer, Cancel, Event, Observer, Result, ToolCall, ToolSpec};

/// All that can be done with no model: concluding, sending back, asking a person. A worker needs that too.
pub(crate) type Harness<'a, 'r> = Agent<'a, 'r, ()>;

pub(crate) struct Agent<'a, 'r, M = &'a mut dyn Model> {
    pub journal: &'a mut Journal,
    pub model: M,
    pub copy: &'a mut WorkingCopy,
    pub gate: &'a mut Gate<'r>,
    pub hooks: Option<&'a Hooks>,
    pub prover: &'a mut Prover,
    pub servers: &'a Servers,
    pub settings: &'a Settings,
    pub answerer: Option<&'a dyn Answerer>,
    pub observer: &'a dyn Observer,
    pub cancel: &'a Cancel,
}

impl Agent<'_, '_> {
    pub(super) fn tools(&self) -> Vec<ToolSpec> {
        let mut specs = tools::specs();
        if self.journal.state().is_cross_check {
            specs.retain(|spec| !tools::is_for_the_user(&spec.name));
        }
        specs.into_iter().chain(self.servers.specs()).collect()
    }

    pub(super) fn read(&mut self, calls: &[ToolCall], context_budget: usize) -> Result<Vec<Result<Answer, Stop>>> {
        self.copy.provide_named_dependencies(calls)?;
        Ok(tools::read_all(&Reading { copy: self.copy, gate: self.gate, cancel: self.cancel, context_budget }, calls))
    }
}

impl<M> Agent<'_, '_, M> {
    /// Comes before a request, and before the model is told of a failure that a full disk may have caused.
    pub(super) fn require_disk_space(&self) -> Result<()> {
        crate::journal::require_disk_space(&[self.journal.folder(), &self.copy.checkout.worktree.dir])
    }

    pub fn send_back(&mut self, why: Nudge, text: String) -> Result<()> {
        self.require_disk_space()?;
        self.observer.see(Event::Note(why.in_words()));
        self.journal.record(Record::Nudged { why, text })
    }

    /// Journals what the gate made of a change that came from no tool call. Gives the refusal, if there is one.
    pub fn record_admission<T>(&mut self, admitted: Result<T, Stop>) -> Result<Option<String>, Ending> {
        match admitted {
            Ok(_) => self.journal.record(Record::Accepted { tree: self.copy.tree().clone() })?,
            Err(Stop::Refused(why) | Stop::Rejected(why)) => return Ok(Some(why)),
            Err(Stop::Wait { approval, .. }) => {
                self.journal.record(Record::Waiting(Pending { approval, held: None }))?;
                return Err(Ending::Waiting);
            }
            Err(Stop::Failed(error)) => return Err(error.into()),
        }
        Ok(None)
    }
}

/// Passes on the events for which its function holds.
pub(super) struct Filtered<'a>(pub &'a dyn Observer, pub fn(Event<'_>) -> bool);

impl Observer for Filtered<'_> {
    fn see(&self, event: Event<'_>) {
        if (self.1)(event) {
            self.0.see(event);
        }
    }
}
