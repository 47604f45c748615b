//! Answers the calls of a reply.

use super::{Agent, Ending, repetition};
use crate::gate::Stop;
use crate::journal::{Pending, Record};
use crate::tools::{self, Answer, Reading};
use crate::types::text::clip;
use crate::types::{Event, Result, ToolCall};

const MOST_AT_ONCE: usize = 8;
/// One result may take this part of the window.
const SHARE_OF_WINDOW: usize = 5;

impl Agent<'_, '_> {
    /// Answers the next open call, or all of the next ones that only read.
    pub(super) fn answer(&mut self) -> Result<Option<Ending>> {
        self.gate.load()?;
        let (open, context_budget) = (self.journal.state().open_calls(), self.context_budget() / SHARE_OF_WINDOW);
        let readers = open
            .iter()
            .take(MOST_AT_ONCE)
            .take_while(|call| tools::is_reader(&call.name) && !self.gate.has_hooks())
            .count();
        let calls: Vec<_> = open.iter().take(readers.max(1)).cloned().collect();
        for call in &calls {
            self.observer.see(Event::Call { tool: &call.name, subject: &tools::subject(call) });
        }
        if let ([call], 0) = (&calls[..], readers) {
            return self.act(call, context_budget);
        }
        tools::provide_named_dependencies(self.gate, &calls)?;
        let results = tools::read_all(&Reading { gate: self.gate, cancel: self.cancel, context_budget }, &calls);
        calls
            .iter()
            .zip(results)
            .try_for_each(|(call, result)| self.record(call, result, context_budget))
            .map(|()| None)
    }

    /// Answers the calls that a stopped turn left open, so that the conversation can go on.
    pub fn break_off(&mut self) -> Result<()> {
        while let Some(call) = self.journal.state().open_calls().first().cloned() {
            self.record(&call, Ok(String::from("Not done: the user stopped the turn.").into()), usize::MAX)?;
        }
        Ok(())
    }

    fn act(&mut self, call: &ToolCall, context_budget: usize) -> Result<Option<Ending>> {
        if tools::is_delegation(call) {
            let answer = self.delegate(call, context_budget);
            return self.record(call, answer, context_budget).map(|()| None);
        }
        let state = self.journal.state();
        self.gate.read_only = state.options.plan;
        let mut context = tools::Context {
            gate: self.gate,
            prover: self.prover,
            servers: self.servers,
            cancel: self.cancel,
            context_budget,
            tree_at_reply: &state.tree_at_reply,
            held: state.pending.as_ref().and_then(|pending| pending.held.clone()),
            new_plan: None,
        };
        let result = tools::run(&mut context, call);
        let tools::Context { held, new_plan, .. } = context;
        if let Err(Stop::Wait { approval, .. }) = result {
            // The call's own change has passed, and it is a hook's that waits.
            if self.gate.tree() != state.tree {
                self.journal.record(Record::Accepted { tree: self.gate.tree().into() })?;
            }
            return self.journal.record(Record::Waiting(Pending { approval, held })).map(|()| Some(Ending::Waiting));
        }
        if let Some(steps) = new_plan {
            self.observer.see(Event::Plan(&steps));
            self.journal.record(Record::Plan { steps })?;
        }
        self.record(call, result, context_budget).map(|()| None)
    }

    fn record(&mut self, call: &ToolCall, result: Result<Answer, Stop>, context_budget: usize) -> Result<()> {
        let rejected = matches!(result, Err(Stop::Rejected(_)));
        let Answer { text, images } = match result {
            Ok(answer) => answer,
            Err(stop) => {
                let why = stop.into_words()?;
                self.observer.see(Event::Warning(&clip(&why, 600)));
                why.into()
            }
        };
        self.require_disk_space()?;
        let text =
            repetition::with_warning(self.journal.state(), call, tools::fitted(self.gate, &text, context_budget));
        let (call_id, name, tree) = (call.id.clone(), call.name.clone(), self.gate.tree().to_owned());
        self.journal.record(Record::ToolResult { call_id, name, text, images, tree, rejected })
    }
}
