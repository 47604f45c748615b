//! Notices a model that goes round in circles. But for edits, only what it did since the tree last changed counts.

use crate::journal::{Nudge, State};
use crate::prompts::{self, fill};
use crate::types::{Message, ToolCall};

const WARN_AT: usize = 3;
const STOP_AT: usize = 6;
const MOST_FALSE_FINISHES: usize = 4;
/// How many messages back a repeat is looked for.
const WINDOW: usize = 100;

/// `result`, with a warning if this call has given it too often.
pub(super) fn with_warning(state: &State, call: &ToolCall, result: String) -> String {
    match times(state, call, &result) + 1 {
        ..WARN_AT => result,
        times => format!("{result}{SEPARATOR}{}", fill(prompts::REPEATED, &[("times", &times.to_string())])),
    }
}

pub(super) fn is_stuck(state: &State) -> bool {
    let on_this_tree = state.conversation.nudges.iter().rev().take_while(|nudged| nudged.tree == state.candidate.tree);
    on_this_tree.filter(|nudged| matches!(nudged.why, Nudge::ChecksFailed | Nudge::CutOff | Nudge::Refused)).count()
        >= MOST_FALSE_FINISHES
        || exchanges(state, state.conversation.changed_at.saturating_sub(2))
            .last()
            .is_some_and(|(call, result)| times(state, call, result) >= STOP_AT)
}

const SEPARATOR: &str = "\n\nHarness: ";

fn times(state: &State, call: &ToolCall, result: &str) -> usize {
    // Timings and counters differ from one run of a command to the next.
    let gist = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    let same_call = |other: &ToolCall| other.name == call.name && other.arguments == call.arguments;
    // The same edit can only be made again after it was undone.
    let since =
        if matches!(call.name.as_str(), "edit_file" | "write_file") { 0 } else { state.conversation.changed_at };
    exchanges(state, since).filter(|(other, earlier)| same_call(other) && gist(earlier) == gist(result)).count()
}

/// The recent calls, each with its result as it was before any warning.
fn exchanges(state: &State, since: usize) -> impl Iterator<Item = (&ToolCall, &str)> {
    let from = since.max(state.conversation.messages.len().saturating_sub(WINDOW));
    let recent = state.conversation.messages.get(from..).unwrap_or_default();
    recent.iter().enumerate().flat_map(move |(index, message)| {
        let calls = if let Message::Assistant(reply) = message { &reply.calls[..] } else { &[] };
        let results = recent[index + 1..].iter().map_while(|message| match message {
            Message::Tool { text, .. } => Some(text.rsplit_once(SEPARATOR).map_or(text.as_str(), |(result, _)| result)),
            _ => None,
        });
        calls.iter().zip(results)
    })
}
