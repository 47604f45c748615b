//! Answers the calls of a reply.

use super::{Agent, Ending, repetition};
use crate::gate::Stop;
use crate::journal::{Pending, Record};
use crate::tools::{self, Answer, CallEffects};
use crate::types::text::{clip, list, pattern};
use crate::types::{Event, Result, ToolCall};

const STOPPED: &str = "[The user stopped the turn here. What the command had changed in tracked files is undone.]";
const MOST_AT_ONCE: usize = 8;

impl Agent<'_, '_> {
    /// Answers the next open call, or all of the next ones that only read.
    pub(super) fn answer(&mut self) -> Result<(), Ending> {
        self.copy.load()?;
        let open = self.journal.state().conversation.open_calls();
        let context_budget = self.result_budget();
        let readers = open
            .iter()
            .take(MOST_AT_ONCE)
            .take_while(|call| tools::is_reader(&call.name) && self.hooks.is_none())
            .count();
        let calls: Vec<_> = open.iter().take(readers.max(1)).cloned().collect();
        for call in &calls {
            self.provide_named_skills(call)?;
            self.observer.see(Event::Call { tool: &call.name, subject: &tools::subject(call) });
        }
        if let ([call], 0) = (&calls[..], readers) {
            return self.act(call, context_budget);
        }
        let results = self.read(&calls, context_budget)?;
        for (call, result) in calls.iter().zip(results) {
            self.record(call, result, context_budget)?;
        }
        Ok(())
    }

    fn act(&mut self, call: &ToolCall, context_budget: usize) -> Result<(), Ending> {
        if tools::is_delegation(call) {
            let answer = self.delegate(call, context_budget);
            return Ok(self.record(call, answer, context_budget)?);
        }
        if tools::is_for_the_user(&call.name) {
            let Some(refusal) = self.ask_user(call)? else { return Ok(()) };
            return Ok(self.record(call, Err(refusal), context_budget)?);
        }
        let state = self.journal.state();
        self.gate.read_only = state.options.plan;
        let mut context = tools::Context {
            copy: self.copy,
            gate: self.gate,
            hooks: self.hooks,
            prover: self.prover,
            servers: self.servers,
            observer: self.observer,
            cancel: self.cancel,
            context_budget,
            tree_at_reply: &state.conversation.tree_at_reply,
            history: &state.conversation.messages,
            effects: CallEffects {
                held: state.candidate.pending.as_ref().and_then(|pending| pending.held.clone()),
                ..CallEffects::default()
            },
        };
        let result = tools::run(&mut context, call);
        let CallEffects { held, new_plan, moved_to_ignored, ignored, printed_until_stopped } = context.effects;
        // A task runs the command again when it is resumed, but a chat goes on from here.
        if state.options.chat
            && self.cancel.is_cancelled()
            && let Some(printed) = printed_until_stopped
        {
            self.record(call, Ok(format!("{printed}\n{STOPPED}").into()), context_budget)?;
        }
        self.note_ignored(call, ignored)?;
        if !moved_to_ignored.is_empty() {
            self.journal.record(Record::MovedToIgnored { paths: moved_to_ignored })?;
        }
        if let Err(Stop::Wait { approval, .. }) = result {
            // The call's own change has passed, and it is a hook's that waits.
            if *self.copy.tree() != self.journal.state().candidate.tree {
                self.journal.record(Record::Accepted { tree: self.copy.tree().clone() })?;
            }
            self.journal.record(Record::Waiting(Pending { approval, held }))?;
            return Err(Ending::Waiting);
        }
        if let Some(steps) = new_plan {
            self.observer.see(Event::Plan(&steps));
            self.journal.record(Record::Plan { steps })?;
        }
        Ok(self.record(call, result, context_budget)?)
    }

    /// Builds leave such paths too, so the reviewer hears only of the folders that the command set out to make.
    fn note_ignored(&mut self, call: &ToolCall, mut paths: Vec<String>) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        self.observer.see(Event::Note(&format!("New, and left out since git ignores it: {}", list(&paths, 10))));
        let line = call.arguments.get("command").and_then(|line| line.as_str()).unwrap_or_default();
        let is_named = |name: &str| {
            let making = r"\b(mkdir|cd|new|init|create\S*|start\S*) +(-\S+ +)*";
            pattern(&format!(r"{making}{0}\b|(^|[^\w.-]){0}/", regex::escape(name))).is_match(line)
        };
        paths.retain(|path| self.copy.checkout.worktree.dir.join(path).is_dir() && path.split('/').any(is_named));
        if paths.is_empty() { Ok(()) } else { self.journal.record(Record::LeftOut { paths }) }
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
            repetition::with_warning(self.journal.state(), call, tools::fitted(self.copy, &text, context_budget));
        let tree = self.copy.tree().to_owned();
        self.journal.record(Record::ToolResult {
            call_id: call.id.clone(),
            name: call.name.clone(),
            text,
            images,
            tree,
            rejected,
        })
    }
}
