//! Keeps the conversation within the model's window. Compaction starts a new history of one message, so no call is
//! parted from its result, and no signed block is sent with a past that has changed.

use super::{Agent, questions, turns};
use crate::journal::{Conversation, Record, State};
use crate::model::{ModelError, Request};
use crate::prompts::{self, fill};
use crate::reflection;
use crate::tools;
use crate::types::text::{clip, fenced};
use crate::types::{ErrorKind, Event, Message, Result, Usage};

/// For a model whose window is unknown. An overflow corrects it.
const USUAL_WINDOW: u64 = 128_000;
/// Past this, a step costs more than the old steps are worth.
const LARGEST_WINDOW: u64 = 200_000;
/// What still fits is reckoned as code, which takes more tokens. What is there counts at least as prose.
const CODE_BYTES_PER_TOKEN: u64 = 3;
const PROSE_BYTES_PER_TOKEN: u64 = 4;
const PICTURE_TOKENS: u64 = 1600;
const SMALLEST_RECORD: usize = 1000;

impl Agent<'_, '_> {
    fn window(&self) -> u64 {
        let known = self.model.window().unwrap_or(USUAL_WINDOW).min(LARGEST_WINDOW);
        self.journal.state().conversation.window.map_or(known, |learnt| learnt.min(known))
    }

    /// The window, in bytes.
    pub(super) fn context_budget(&self) -> usize {
        (self.window() * CODE_BYTES_PER_TOKEN) as usize
    }

    /// The bytes that one tool result may take.
    pub(super) fn result_budget(&self) -> usize {
        self.context_budget() / 5
    }

    /// Every request carries the tools, and compaction cannot shrink them.
    pub(super) fn warn_if_crowded(&self) {
        let tokens = self.servers.specs().map(|tool| tool.bytes() as u64).sum::<u64>() / PROSE_BYTES_PER_TOKEN;
        if tokens > self.window() / 4 {
            self.observer.see(Event::Warning(&format!(
                "The MCP servers' tools take about {tokens} of the model's {} tokens in every request. \
                 `disabled = true` leaves a server out.",
                self.window()
            )));
        }
    }

    pub(super) fn compact_if_full(&mut self) -> Result<()> {
        let Conversation { compaction, messages, window, .. } = &self.journal.state().conversation;
        let is_fresh = compaction.as_ref().is_some_and(|compaction| compaction.covers == messages.len());
        if !is_fresh && self.tokens() > self.window() * 85 / 100 {
            self.compact(*window)?;
        }
        Ok(())
    }

    /// A compacted history may point to the whole task in the scratch folder, which a resumed run finds empty.
    pub(super) fn store_briefing_again(&mut self) -> Result<()> {
        if self.journal.state().conversation.compaction.is_some() {
            self.copy.load()?;
            tools::store(self.copy, briefing(self.journal.state()));
        }
        Ok(())
    }

    pub fn compact_now(&mut self) -> Result<bool> {
        self.compact(self.journal.state().conversation.window)
    }

    /// After an overflow. Says whether the next request is smaller.
    pub(super) fn shrink(&mut self) -> Result<bool> {
        self.compact(Some(self.tokens().min(self.window()) * 8 / 10))
    }

    /// The size of the next request, by the provider's count of the last one where there is one.
    fn tokens(&self) -> u64 {
        let context = self.journal.state().conversation.context();
        let fixed = self.journal.state().conversation.system.len()
            + self.tools().iter().map(|tool| tool.bytes()).sum::<usize>();
        let by_size = fixed as u64 / PROSE_BYTES_PER_TOKEN + tokens_of(&context, PROSE_BYTES_PER_TOKEN);
        let counted = context.iter().enumerate().rev().find_map(|(index, message)| match message {
            Message::Assistant(reply) => {
                Some(reply.usage.input_tokens.saturating_add(tokens_of(&context[index..], CODE_BYTES_PER_TOKEN)))
            }
            _ => None,
        });
        by_size.max(counted.unwrap_or(0))
    }

    fn compact(&mut self, window: Option<u64>) -> Result<bool> {
        let context_budget =
            (window.map_or(self.window(), |window| window.min(self.window())) * CODE_BYTES_PER_TOKEN) as usize;
        let (notes, usage) = self.take_notes(context_budget / 2)?;
        let text = self.digest(&notes, context_budget * 2 / 5)?;
        let before: usize = self.journal.state().conversation.context().iter().map(Message::bytes).sum();
        if text.len() >= before && usage.is_none() {
            return Ok(false);
        }
        self.observer.see(Event::Note("The earlier steps were summed up, to make room in the context"));
        self.journal.record(Record::Compacted { text, notes, usage, window }).map(|()| true)
    }

    /// What the model wants to remember. If it cannot say, the list of steps has to do.
    fn take_notes(&mut self, mut context_budget: usize) -> Result<(String, Option<Usage>)> {
        let state = self.journal.state();
        let Conversation { compaction, messages, .. } = &state.conversation;
        let notes = compaction.as_ref().map_or("", |compaction| &compaction.notes);
        let recent = &messages[compaction.as_ref().map_or(1, |compaction| compaction.covers)..];
        while context_budget >= SMALLEST_RECORD && !recent.is_empty() {
            let each = (context_budget / recent.len()).max(300);
            let steps: Vec<_> = recent.iter().map(|message| clip(&in_words(message), each).into_owned()).collect();
            let record =
                format!("Task: {}\n\n{}\n\n{}", clip(state.task(), context_budget / 8), notes, steps.join("\n\n"));
            let messages = [Message::user(clip(&record, context_budget))];
            let request = Request { system: prompts::SUMMARISE.trim(), messages: &messages, tools: &[], step: None };
            match self.model.complete(&request, self.cancel, &()) {
                Ok(reply) => return Ok((reply.text, Some(reply.usage))),
                Err(ModelError::Overflow(_)) => context_budget = context_budget.min(record.len()) / 2,
                Err(ModelError::Failed(error)) if error.kind() == ErrorKind::Interrupted => return Err(error),
                Err(ModelError::Failed(_) | ModelError::BadCalls(_)) => break,
            }
        }
        Ok((notes.into(), None))
    }

    /// The first message of the new history, in about `context_budget` bytes. What a part does not need goes to the others.
    fn digest(&mut self, notes: &str, context_budget: usize) -> Result<String> {
        self.copy.load()?;
        let state = self.journal.state();
        let start = &state.start;
        let diff_start = if start.makes_a_merge_commit() { &start.base_tree } else { &start.start_tree };
        let diff = String::from_utf8_lossy(&self.copy.store.patch(diff_start, &state.candidate.tree)?).into_owned();
        let plan = state
            .conversation
            .plan
            .iter()
            .map(|step| format!("[{}] {}\n", if step.done { 'x' } else { ' ' }, step.text));
        let parts = [
            ("", briefing(state).to_owned()),
            ("Your questions", questions::answers_in_words(state)),
            ("What the user has said", turns::wishes_in_words(state)),
            ("Your notes", notes.to_owned()),
            ("Your steps", reflection::actions(state)),
            ("Your plan", plan.collect()),
            ("The diff so far", diff),
            ("The latest test result", state.conversation.last_tests.clone()),
            ("The latest request", state.conversation.last_nudge.clone()),
            ("Your last step", unseen(state)),
        ];
        let share = fair_share(parts.iter().map(|(_, text)| text.len()).collect(), context_budget);
        let mut text = clip(&parts[0].1, share).into_owned();
        if parts[0].1.len() > share
            && let Some(path) = tools::store(self.copy, &parts[0].1)
        {
            text += &format!("\n\n{}", fill(prompts::LONG_TASK, &[("path", &path)]));
        }
        if state.conversation.steps > 0 {
            text += &format!("\n\n{}", fill(prompts::COMPACTED, &[]));
        }
        for (title, part) in parts[1..].iter().filter(|(_, part)| !part.trim().is_empty()) {
            text += &format!("\n\n{title}:\n{}", fenced("", &clip(part, share)));
        }
        Ok(text)
    }
}

fn tokens_of(messages: &[Message], bytes_per_token: u64) -> u64 {
    let of =
        |message: &Message| message.bytes() as u64 / bytes_per_token + message.images().len() as u64 * PICTURE_TOKENS;
    messages.iter().map(of).sum()
}

/// The largest size that every part may have, if all are to fit.
pub(super) fn fair_share(mut sizes: Vec<usize>, mut context_budget: usize) -> usize {
    sizes.sort_unstable();
    for (index, size) in sizes.iter().enumerate() {
        let share = context_budget / (sizes.len() - index);
        if *size > share {
            return share;
        }
        context_budget -= size;
    }
    usize::MAX
}

fn briefing(state: &State) -> &str {
    match state.conversation.messages.first() {
        Some(Message::User { text, .. }) => text,
        _ => state.task(),
    }
}

/// The last reply, and the results that the model has yet to read.
fn unseen(state: &State) -> String {
    let last = state.conversation.messages.iter().rposition(|message| matches!(message, Message::Assistant(_)));
    let step = state.conversation.messages[last.unwrap_or(state.conversation.messages.len())..].iter();
    step.filter(|message| !matches!(message, Message::User { .. })).map(in_words).collect::<Vec<_>>().join("\n")
}

fn in_words(message: &Message) -> String {
    match message {
        Message::User { text, .. } => format!("Harness: {text}"),
        Message::Tool { name, text, .. } => format!("Result of {name}:\n{text}"),
        Message::Assistant(reply) => {
            let calls = reply.calls.iter().map(|call| format!("\n{} {}", call.name, serde_json::json!(call.arguments)));
            format!("Agent: {}{}", reply.text, calls.collect::<String>())
        }
    }
}
