//! `--cross-check`: a fresh context writes tests for the task, in checkouts that show nothing of the change.

use super::project::{Project, Purpose};
use crate::agent::{Agent, Ending};
use crate::gate::{Approvals, Gate, Hooks, WorkingCopy};
use crate::git::Store;
use crate::journal::{Journal, Nudge, Record, Written};
use crate::mcp::Servers;
use crate::model::Model;
use crate::proof::{BlindTests, Proof, Prover};
use crate::types::{Cancel, CrossCheck, Dispute, ErrorKind, Event, Reason, Result, TreeId};
use crate::workspace::Workspace;

pub(super) struct CrossChecker<'a> {
    pub project: &'a Project,
    /// Those in which the change was proved.
    pub workspace: &'a Workspace,
    pub prover: &'a Prover,
    pub model: &'a mut dyn Model,
    pub cancel: &'a Cancel,
}

impl CrossChecker<'_> {
    /// The tests are written once for a run, and then held against each change that it proves.
    pub fn examine(mut self, journal: &mut Journal, proof: Proof) -> Result<Proof> {
        let nothing = |why: &str| CrossCheck { why_none: Some(why.into()), ..CrossCheck::default() };
        if proof.report().tests.is_none() {
            return Ok(proof.with_cross_check(nothing("there is no test command")));
        }
        // A dispute is not dropped for want of time to look at it again.
        let may_lapse =
            journal.state().conversation.tree_when(Nudge::Disputed).is_none() && journal.state().attempt() == 1;
        match self.write_and_run(journal, &proof.report().tree) {
            Err(error) if error.kind() == ErrorKind::Interrupted && self.cancel.is_out_of_time() && may_lapse => {
                Ok(proof.with_cross_check(nothing("the time limit was reached")))
            }
            found => Ok(proof.with_cross_check(found?)),
        }
    }

    fn write_and_run(&mut self, journal: &mut Journal, change: &TreeId) -> Result<CrossCheck> {
        let written = match journal.state().written.clone() {
            Some(written) => written,
            None => {
                let written = journal.in_cross_check(|journal| self.write_tests(journal))?;
                journal.record(Record::CrossCheckEnded(written.clone()))?;
                written
            }
        };
        let blind = BlindTests { start: journal.state().blind_tree(), written: &written.tree };
        let mut found = self.prover.cross_check(blind, change)?;
        if let (Some(why), Some(stopped)) = (&mut found.why_none, &written.stopped) {
            *why = format!("{stopped}, and {why}");
        }
        Ok(found)
    }

    fn write_tests(&mut self, journal: &mut Journal) -> Result<Written> {
        let Self { project, cancel, .. } = *self;
        let observer = self.workspace.observer();
        let state = journal.state();
        if state.is_over_cost() {
            return Ok(Written {
                tree: state.candidate.tree.clone(),
                stopped: Some(in_words(Some(Reason::CostLimit))),
            });
        }
        observer.see(Event::Note("Cross-check: a fresh context writes tests from the task alone"));
        let mut rules = self.workspace.rules.clone();
        // Nobody is asked anything here.
        if !state.options.yes {
            rules.commands.deny.append(&mut rules.commands.ask);
        }
        let workspace = self.workspace.blind(&state.start.start_tree, rules)?;
        let purpose = Purpose { base_tree: &state.start.base_tree, allow_test_edits: false, commit_to: None };
        let hooks = Hooks::open(&workspace, cancel)?;
        let mut agent: Agent<'_, '_> = Agent {
            prover: &mut project.prover(&workspace, purpose, observer, cancel)?,
            copy: &mut WorkingCopy::open(&workspace, &state.candidate.tree, cancel)?,
            gate: &mut Gate::new(&workspace, Approvals::of_all(&**observer, cancel))?,
            hooks: hooks.as_ref(),
            // They are told where the change is.
            servers: &Servers::default(),
            settings: &project.settings,
            answerer: None,
            observer: &**observer,
            model: &mut *self.model,
            journal,
            cancel,
        };
        agent.begin()?;
        let stopped = match agent.work(0) {
            Err(Ending::Error(error)) => return Err(error),
            Err(Ending::Failed { reason, .. }) => Some(in_words(reason)),
            _ => None,
        };
        Ok(Written { tree: agent.journal.state().candidate.tree.clone(), stopped })
    }
}

fn in_words(reason: Option<Reason>) -> String {
    match reason {
        Some(Reason::CostLimit) => "the cost limit was reached",
        Some(Reason::StepLimit) => "its steps ran out",
        _ => "it got stuck",
    }
    .into()
}

/// Runs the tests of an earlier run's dispute again. Gives what is left of it: each test that is not seen to pass.
pub(super) fn retry(mut dispute: Dispute, change: &TreeId, store: &Store, prover: &Prover) -> Result<Option<Dispute>> {
    let trees = store.tree_of(&dispute.written_on).and_then(|start| {
        let written = store.apply(&start, dispute.patch.as_bytes())?.tree;
        Ok((start, written))
    });
    // A patch that was cut, or a commit that is gone, leaves nothing to run.
    let Ok((start, written)) = &trees else { return Ok(Some(dispute)) };
    let found = prover.cross_check(BlindTests { start, written }, change)?;
    dispute.failures.retain(|id, _| !found.tests.contains(id));
    dispute.failures.extend(found.disputed);
    Ok(if dispute.failures.is_empty() { None } else { Some(dispute) })
}
