//! Runs checks in a checkout that has only what the tree's manifests call for.

use std::path::PathBuf;

use super::executor::{Job, TestExecutor};
use super::finished_runs::FinishedRuns;
use super::test_run::TestRun;
use crate::types::{Cancel, Event, Result, TreeId};
use crate::workspace::{CheckoutOpener, Workspace};

/// It costs nothing until a verdict asks for such a run.
pub(super) struct FreshExecutor {
    opener: CheckoutOpener,
    base_passes: Option<PathBuf>,
    done: FinishedRuns,
    /// From the first run until [`Self::close`].
    opened: Option<TestExecutor>,
    /// What stands for every run, once the base has failed to install.
    failed_install: Option<TestRun>,
    cancel: Cancel,
}

impl FreshExecutor {
    pub fn new(workspace: &Workspace, base_passes: Option<PathBuf>, cancel: &Cancel) -> Self {
        Self {
            opener: workspace.opener_for_a_fresh_install(),
            base_passes,
            done: FinishedRuns::default(),
            opened: None,
            failed_install: None,
            cancel: cancel.clone(),
        }
    }

    pub fn run(&mut self, job: Job<'_>, base: &TreeId) -> Result<TestRun> {
        if let Some(run) = &self.failed_install {
            return Ok(run.clone());
        }
        if let Some(executor) = &mut self.opened {
            return executor.run(job);
        }
        job.observer.see(Event::Note("Trying the change in a fresh install, without your own packages"));
        let mut executor = TestExecutor::new(self.opener.open(&self.cancel)?, self.base_passes.clone(), &self.cancel);
        executor.done = self.done.clone();
        // The base's install shows which hosts a change's may reach, and it alone lasts for later runs.
        self.failed_install = executor.install(base, job.observer)?;
        self.opened = Some(executor);
        self.run(job, base)
    }

    /// The next run opens the checkout again.
    pub fn close(&mut self) {
        self.opened = None;
    }
}
