//! The test runs that a model asks for. They decide nothing.

use std::sync::{Mutex, PoisonError};

use super::check::Check;
use super::executor::{Job, TestExecutor};
use super::test_run::own_name;
use crate::ecosystem::suite::Scope;
use crate::types::text::list;
use crate::types::{Cancel, Event, Observer, Result, TreeId};
use crate::workspace::{CheckoutOpener, PrivateCheckout, Workspace};

/// Runs a few tests while the proof's checkout is busy with all of the base's.
pub(super) struct SpareExecutor {
    /// `None` where two runs at once could disturb each other.
    opener: Option<CheckoutOpener>,
    opened: Mutex<Option<TestExecutor>>,
    cancel: Cancel,
}

impl SpareExecutor {
    pub fn beside(checkout: &PrivateCheckout, workspace: &Workspace, cancel: &Cancel) -> Self {
        let opener = if checkout.shell.shares_services() { None } else { Some(workspace.spare_proof_checkout()) };
        Self { opener, opened: Mutex::default(), cancel: cancel.clone() }
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut TestExecutor) -> Result<T>) -> Result<Option<T>> {
        let Some(opener) = &self.opener else { return Ok(None) };
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let executor = match &mut *opened {
            Some(executor) => executor,
            None => opened.insert(TestExecutor::new(opener.open(&self.cancel)?, None, &self.cancel)),
        };
        work(executor).map(Some)
    }

    pub fn whole_output(&self, shown: &str) -> Option<String> {
        self.opened.try_lock().ok()?.as_ref()?.long_outputs.behind(shown)
    }
}

/// Gives what the model is told.
pub(super) fn try_out(
    executor: &mut TestExecutor,
    suites: &[Check],
    tree: &TreeId,
    filter: &str,
    observer: &dyn Observer,
) -> Result<String> {
    let scope = if filter.is_empty() { Scope::All } else { Scope::Filter(filter) };
    let mut answers = Vec::new();
    for check in suites {
        let job = Job { scope, ..Job::new(check, tree, "the change", observer) };
        let is_known = executor.finished(job)?.is_some();
        let run = executor.run(job)?;
        if is_known {
            observer.see(Event::CheckEnded { passed: run.passed(), has_unloaded: false, summary: &run.summary() });
        }
        let mut answer = if suites.len() > 1 { format!("`{}`: ", check.command) } else { String::new() };
        if run.passed() && run.ran_any() {
            answer += &run.summary();
        } else {
            observer.see(Event::Printed(&run.output));
            answer += &format!("{}\n[{}]", run.output.trim_end(), run.summary());
        }
        let cut_out: Vec<_> = run.failing().into_iter().filter(|id| !run.output.contains(own_name(id))).collect();
        if !cut_out.is_empty() {
            answer += &format!(" Also failing: {}.", list(&cut_out, 10));
        }
        if !filter.is_empty() && (!run.has_report() || executor.ignores_scope(job)?) {
            answer += " This runner takes no filter, so everything ran.";
        }
        answers.push(answer);
    }
    Ok(answers.join("\n"))
}
