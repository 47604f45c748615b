//! A loop of its own that only reads. The journal keeps its steps, and the main conversation gets only its answer.

use super::Agent;
use super::parts::Filtered;
use crate::gate::Stop;
use crate::journal::{Record, open_calls};
use crate::model::{ModelError, Request};
use crate::prompts::{self, fill};
use crate::tools::{self, Answer};
use crate::types::{Event, Message, ToolCall};

const MOST_STEPS: usize = 15;

impl Agent<'_, '_> {
    pub(super) fn delegate(&mut self, call: &ToolCall, context_budget: usize) -> Result<Answer, Stop> {
        let question = tools::question(call)?;
        tools::require_no_block(self.hooks, call)?;
        let readers: Vec<_> = self.tools().into_iter().filter(|tool| tools::is_reader(&tool.name)).collect();
        loop {
            let state = self.journal.state();
            if let Some(call) = open_calls(&state.conversation.aside).first().cloned() {
                self.read_aside(&call, context_budget / 2)?;
                continue;
            }
            if let Some(Message::Assistant(reply)) = state.conversation.aside.last() {
                return match reply.text.trim() {
                    "" => Err(gave_up()),
                    text if reply.cut_off => Ok(format!("{text}\n[The output limit cut this answer short.]").into()),
                    _ => Ok(reply.text.clone().into()),
                };
            }
            let steps =
                state.conversation.aside.iter().filter(|message| matches!(message, Message::Assistant(_))).count();
            let is_full =
                state.conversation.aside.iter().map(Message::bytes).sum::<usize>() > self.context_budget() / 2;
            if steps > MOST_STEPS || state.is_over_cost() {
                return Err(gave_up());
            }
            let mut messages = [&[Message::user(question)], &state.conversation.aside[..]].concat();
            if steps == MOST_STEPS || is_full {
                messages.push(Message::user(fill(prompts::ANSWER_NOW, &[])));
            }
            let request = Request {
                system: prompts::DELEGATE.trim(),
                messages: &messages,
                tools: &readers,
                step: Some(state.spent.replies()),
            };
            // The user hears of retries and fallbacks, but not the helper's words.
            let warnings = Filtered(self.observer, |event| matches!(event, Event::Warning(_)));
            match self.model.complete(&request, self.cancel, &warnings) {
                Ok(reply) => self.journal.record(Record::Aside(reply))?,
                Err(ModelError::Overflow(_) | ModelError::BadCalls(_)) => return Err(gave_up()),
                Err(ModelError::Failed(error)) => return Err(error.into()),
            }
        }
    }

    fn read_aside(&mut self, call: &ToolCall, context_budget: usize) -> Result<(), Stop> {
        self.observer.see(Event::Call { tool: &format!("delegate: {}", call.name), subject: &tools::subject(call) });
        let read = tools::require_no_block(self.hooks, call)
            .and_then(|()| self.read(std::slice::from_ref(call), context_budget)?.remove(0));
        let text = read.map(|answer| answer.text).or_else(Stop::into_words)?;
        let text = tools::fitted(self.copy, &text, context_budget);
        Ok(self.journal.record(Record::AsideResult { call_id: call.id.clone(), name: call.name.clone(), text })?)
    }
}

fn gave_up() -> Stop {
    Stop::Refused("The helper found no answer within its limits. Ask a narrower question, or look yourself.".into())
}
