//! What a person says to a run that has begun.

use super::{Agent, questions};
use crate::journal::{Journal, Nudge, Record, State};
use crate::prompts::{self, fill};
use crate::tools;
use crate::types::text::mentioned_paths;
use crate::types::{Event, Result};

const MOST_MENTIONED: usize = 5;

impl Agent<'_, '_> {
    /// Takes in what was typed since the last step.
    pub(super) fn listen(&mut self) -> Result<()> {
        for text in self.answerer.map(|person| person.interjections()).unwrap_or_default() {
            self.observer.see(Event::Heard(&text));
            self.journal.record(Record::Interjected { text })?;
        }
        Ok(())
    }

    /// Spares the model the step in which it would read the files that `text` names as `@path`.
    pub fn show_mentioned_files(&mut self, text: &str) -> Result<()> {
        let mut paths = mentioned_paths(text);
        paths.retain(|path| self.copy.store.read(self.copy.tree(), path).is_ok_and(|found| found.is_some()));
        paths.dedup();
        paths.truncate(MOST_MENTIONED);
        if paths.is_empty() {
            return Ok(());
        }
        self.copy.load()?;
        // A hook that watches over the model's reads would not see these.
        if self.hooks.is_some() {
            return Ok(());
        }
        let calls: Vec<_> = paths.iter().map(|path| tools::reading_of(path)).collect();
        let answers = self.read(&calls, self.result_budget() / calls.len())?;
        let shown = paths
            .iter()
            .zip(answers)
            .filter_map(|(path, answer)| Some(format!("The user's message names {path}:\n{}", answer.ok()?.text)));
        let text = shown.collect::<Vec<_>>().join("\n");
        if text.is_empty() { Ok(()) } else { self.journal.record(Record::Nudged { why: Nudge::Mentioned, text }) }
    }
}

/// Answers the calls that a stopped turn left open, so that the conversation can go on.
pub(crate) fn break_off(journal: &mut Journal) -> Result<()> {
    while let Some(call) = journal.state().conversation.open_calls().first().cloned() {
        journal.record(Record::ToolResult {
            call_id: call.id,
            name: call.name,
            text: "Not done: the user stopped the turn.".into(),
            images: Vec::new(),
            tree: journal.state().candidate.tree.clone(),
            rejected: false,
        })?;
    }
    Ok(())
}

/// Begins a turn with the user's words. With `plan`, the turn only reads.
pub(crate) fn say(journal: &mut Journal, text: &str, plan: bool) -> Result<()> {
    let note = note(journal.state(), plan);
    journal.record(Record::Said { text: text.trim().into(), plan, note })
}

/// [`say`], in place of whatever the run was about to do. It answers a question that is open.
pub(crate) fn cut_in(journal: &mut Journal, text: &str, plan: bool) -> Result<()> {
    if is_an_answer(journal.state(), plan) {
        return questions::answer(journal, text);
    }
    break_off(journal)?;
    say(journal, text, plan)
}

/// A message that switches to or from planning answers nothing.
pub(crate) fn is_an_answer(state: &State, plan: bool) -> bool {
    questions::open_question(state).is_some() && plan == state.options.plan
}

fn note(state: &State, plan: bool) -> String {
    let prompts: &[&str] = match (state.options.plan, plan) {
        (true, true) => &[prompts::REVISE_PLAN],
        (false, true) => &[prompts::PLAN_ONLY],
        (true, false) => &[prompts::MAY_CHANGE],
        _ if !state.publication.is_final() => &[],
        _ if state.publication.pull_number.is_some() => &[prompts::ONE_MORE_COMMIT, prompts::DESCRIBE_AGAIN],
        _ => &[prompts::ONE_MORE_COMMIT],
    };
    prompts.iter().map(|prompt| fill(prompt, &[])).collect::<Vec<_>>().join(" ")
}

/// For a context that has not heard them said.
pub(super) fn wishes_in_words(state: &State) -> String {
    state.wishes.iter().map(|wish| fill(prompts::WISH, &[("wish", wish)])).collect::<Vec<_>>().join("\n\n")
}
