//! A command that a person runs in the model's checkout. The model hears of it at its next turn.

use super::Harness;
use super::parts::Filtered;
use crate::journal::Record;
use crate::prompts::{self, fill};
use crate::tools::{self, CallEffects};
use crate::types::text::fenced;
use crate::types::{Event, Result};

const OUTPUT_BYTES: usize = 40_000;

impl Harness<'_, '_> {
    /// To type it is to approve it. The sandbox, the policy and the gate hold as for any other. Gives its output.
    pub fn run_for_the_user(&mut self, line: &str) -> Result<String> {
        self.gate.read_only = false;
        let approves_all = std::mem::replace(&mut self.gate.approvals.all, true);
        let tree = self.copy.tree().clone();
        // The end of the output is left out, since the person gets all of it.
        let observer = Filtered(self.observer, |event| !matches!(event, Event::Printed(_) | Event::Exited { .. }));
        let mut context = tools::Context {
            copy: self.copy,
            gate: self.gate,
            hooks: self.hooks,
            prover: self.prover,
            servers: self.servers,
            observer: &observer,
            cancel: self.cancel,
            context_budget: OUTPUT_BYTES,
            tree_at_reply: &tree,
            history: &[],
            effects: CallEffects::default(),
        };
        let result = tools::run(&mut context, &tools::users_command(line));
        let paths = context.effects.moved_to_ignored;
        self.gate.approvals.all = approves_all;
        let output = result.map_or_else(|stop| stop.into_words(), |answer| Ok(answer.text))?;
        if !paths.is_empty() {
            self.journal.record(Record::MovedToIgnored { paths })?;
        }
        let text = fill(prompts::USER_RAN, &[("transcript", &fenced("", &format!("$ {line}\n{}", output.trim_end())))]);
        self.journal.record(Record::UserRan { text, tree: self.copy.tree().clone() })?;
        Ok(output)
    }
}
