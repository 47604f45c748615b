//! `ask_user`. The open call is all that a blocked run has to remember.

use super::{Agent, Ending};
use crate::gate::Stop;
use crate::journal::{Exchange, Journal, Record, State};
use crate::prompts::{self, fill};
use crate::tools;
use crate::types::{Result, ToolCall, limits};

impl<M> Agent<'_, '_, M> {
    /// Gives the refusal, if the call is not fit to be put to anyone.
    pub(super) fn ask_user(&mut self, call: &ToolCall) -> Result<Option<Stop>, Ending> {
        let question = match tools::question(call).and_then(|question| self.fit_to_ask(call, question)) {
            Ok(question) => question,
            Err(stop) => return Ok(Some(stop)),
        };
        let given = self.answerer.and_then(|answerer| answerer.answer(question));
        let Some(text) = given.filter(|text| !text.trim().is_empty()) else {
            self.cancel.check()?;
            return Err(Ending::Blocked);
        };
        Ok(answer(self.journal, &text).map(|()| None)?)
    }

    fn fit_to_ask<'q>(&self, call: &ToolCall, question: &'q str) -> Result<&'q str, Stop> {
        if self.journal.state().is_cross_check {
            return Err(Stop::Refused("There is nobody to ask here.".into()));
        }
        if question.trim().is_empty() {
            return Err(Stop::Refused("The question is empty.".into()));
        }
        tools::require_no_block(self.hooks, call).map(|()| question)
    }
}

/// The question that the run waits on.
pub(crate) fn open_question(state: &State) -> Option<&str> {
    let call = state.conversation.open_calls().first().filter(|call| tools::is_for_the_user(&call.name))?;
    tools::question(call).ok().map(str::trim)
}

/// Answers the [`open_question`], if there is one.
pub(crate) fn answer(journal: &mut Journal, text: &str) -> Result<()> {
    limits::TASK.check("the answer", text.len() as u64)?;
    let state = journal.state();
    let (Some(question), Some(call)) = (open_question(state), state.conversation.open_calls().first()) else {
        return Ok(());
    };
    let result = Record::ToolResult {
        call_id: call.id.clone(),
        name: call.name.clone(),
        text: format!("The user answers: {}", text.trim()),
        images: Vec::new(),
        tree: state.candidate.tree.clone(),
        rejected: false,
    };
    journal.record(Record::Answered(Exchange { question: question.into(), answer: text.trim().into() }))?;
    journal.record(result)
}

/// For a context that has not seen them asked.
pub(super) fn answers_in_words(state: &State) -> String {
    let in_words = |Exchange { question, answer }: &Exchange| {
        fill(prompts::ANSWERS, &[("question", question), ("answer", answer)])
    };
    state.answers.iter().map(in_words).collect::<Vec<_>>().join("\n\n")
}
