//! Another agent as the author. It has a checkout of its own, and nothing else that it could have touched is used again.

use super::author::Author;
use super::workplace::Workplace;
use crate::agent::{Ending, Next};
use crate::gate::moved_to_ignored;
use crate::journal::Record;
use crate::model::Model;
use crate::types::{Event, Result, TreeId};
use crate::workers::{Ended, Left, WorkerCommand, WorkerInput};
use crate::workspace::{PrivateCheckout, Role};

pub(super) struct Worker {
    command: WorkerCommand,
    /// For the cross-check.
    model: Option<Box<dyn Model>>,
    /// The steps that the run had taken when this process began the attempt.
    steps_before: u32,
}

impl Worker {
    pub fn new(command: WorkerCommand, model: Option<Box<dyn Model>>) -> Self {
        Self { command, model, steps_before: 0 }
    }

    fn start(&self, place: &mut Workplace<'_>) -> Result<()> {
        let state = place.journal.state();
        let tree = state.candidate.latest_tree().clone();
        let mut checkout = place.workspace.checkout(Role::Worker, place.cancel)?;
        checkout.load(&tree)?;
        if let Some(why) = checkout.provision()? {
            place.observer.see(Event::Warning(&format!("The worker may lack dependencies: {why}")));
        }
        let number = state.conversation.steps + 1;
        place.observer.see(Event::Step { number, limit: state.options.limits.steps(), spent: &state.spent.usage });
        let prompt = place.harness().prompt_for_worker(&checkout.shell.as_script())?;
        let folders: Vec<_> = checkout.shell.own_folders().chain([place.copy.checkout.scratch.clone()]).collect();
        let Ended { reply, left } = self.command.start(&WorkerInput {
            prompt: &prompt,
            effort: place.effort().as_ref(),
            checkout: &checkout,
            tree: &tree,
            folders: &folders,
            observer: place.observer,
            cancel: place.cancel,
        })?;

        let left = if place.journal.state().options.plan { None } else { Some(left) };
        // Before the reply, or a crash between the two would leave a finished start without its files.
        if let Some(Left::Whole(left)) = &left
            && *left != tree
        {
            keep(place, &checkout, left.clone())?;
        }
        if let Ok(text) = &reply {
            place.observer.see(Event::Text(text));
            place.harness().record_worker_reply(&self.command.name, text.clone())?;
        }
        if let Some(Left::Unfit { why, part }) = &left {
            place.harness().undo_start(part, &format!("Git cannot store the result: {why}"), false)?;
        }
        place.cancel.check()?;
        place.reopen_checkouts()?;
        reply.map(drop)
    }
}

fn keep(place: &mut Workplace<'_>, checkout: &PrivateCheckout, tree: TreeId) -> Result<()> {
    place.journal.record(Record::WorkerLeft { tree: tree.clone() })?;
    let store = &place.project.store;
    let changes = store.changes(place.copy.tree(), &tree)?;
    let paths = moved_to_ignored(store, &changes, &checkout.worktree.dir, || checkout.worktree.ignored())?;
    if paths.is_empty() { Ok(()) } else { place.journal.record(Record::MovedToIgnored { paths }) }
}

impl Author for Worker {
    fn name(&self) -> Option<&str> {
        Some(&self.command.name)
    }

    fn begin(&mut self, place: &mut Workplace<'_>) -> Result<()> {
        self.steps_before = place.journal.state().spent.steps;
        let rules = &place.workspace.rules;
        let rule_lists = [&rules.hooks.before_tool, &rules.hooks.after_tool, &rules.commands.ask, &rules.commands.deny];
        if rule_lists.iter().any(|list| !list.is_empty()) {
            let warning = "[hooks] and [commands] do not apply to a worker, whose tools are its own. Its change still meets \
                           the gate and the approval hook.";
            place.observer.see(Event::Warning(warning));
        }
        Ok(())
    }

    fn work(&mut self, place: &mut Workplace<'_>) -> Result<(), Ending> {
        place.harness().brief_worker()?;
        while let Next::Start = place.harness().next_for_worker(self.steps_before)? {
            self.start(place)?;
        }
        Ok(())
    }

    fn unintended(&self, _: &Workplace<'_>, paths: &[String]) -> Vec<String> {
        paths.into()
    }

    fn model(&mut self) -> Option<&mut dyn Model> {
        Some(&mut **self.model.as_mut()?)
    }
}
