//! The checks, run by the harness on the exact tree that would be committed.

mod hook;
mod judges;
mod runners;

use std::sync::Arc;
use std::time::Duration;

use crate::config::Rules;
use crate::process::Finished;
use crate::types::text::{fenced, shell_word};
use crate::types::{Cancel, CheckResult, Event, Evidence, Hole, Observer, Reason, Report, Result, Tests};
use crate::workspace::{Role, Site, Workspace};

const FAILURE_BYTES: usize = 6000;

/// That a tree may be committed. Only [`Prover::prove`] makes one.
pub(crate) struct Proof(Report);

impl Proof {
    pub fn report(&self) -> &Report {
        &self.0
    }
}

pub(crate) struct Prover {
    site: Site,
    rules: Rules,
    base_tree: String,
    observer: Arc<dyn Observer>,
    cancel: Cancel,
}

impl Prover {
    pub fn new(
        workspace: &Workspace,
        rules: Rules,
        base_tree: &str,
        observer: Arc<dyn Observer>,
        cancel: &Cancel,
    ) -> Result<Self> {
        let site = workspace.site(Role::Proof, cancel)?;
        Ok(Self { site, rules, base_tree: base_tree.into(), observer, cancel: cancel.clone() })
    }

    /// A run for the model's own information. It decides nothing.
    pub fn try_out(&mut self, tree: &str, filter: &str) -> Result<String> {
        let Some(mut command) = self.rules.test.clone() else { return Ok("This run has no test command.".into()) };
        if !filter.is_empty() {
            command = format!("{command} {}", shell_word(filter));
        }
        let finished = self.run(tree, &command, "the change")?;
        Ok(format!("{}\n[{}]", finished.excerpt(FAILURE_BYTES), finished.ending()))
    }

    pub fn prove(&mut self, tree: &str) -> Result<(Report, Option<Proof>)> {
        let mut report = Report { tree: tree.into(), ..Report::default() };
        let Rules { test, extra, .. } = self.rules.clone();
        report.tests = test.clone().map(|command| Tests { command, ..Tests::default() });
        for command in test.iter().chain(&extra) {
            let finished = self.run(tree, command, "the change")?;
            let (passed, summary) = (finished.succeeded(), finished.ending());
            report.checks.push(CheckResult { command: command.clone(), passed, summary: summary.clone() });
            if !passed {
                let output = fenced("", &finished.excerpt(FAILURE_BYTES));
                report.failure = Some(format!("`{command}` failed ({summary}):\n{output}"));
                return Ok((report, None));
            }
        }
        match test {
            Some(command) if tree != self.base_tree => {
                let was_green = self.run(&self.base_tree.clone(), &command, "the base")?.succeeded();
                report.evidence = Some(if was_green { Evidence::NoRegression } else { Evidence::RedToGreen });
            }
            Some(_) => {}
            None => {
                report.holes.push(Hole { reason: Reason::NoTests, why: "No test was run".into(), names: Vec::new() })
            }
        }
        Ok((report.clone(), Some(Proof(report))))
    }

    fn run(&mut self, tree: &str, command: &str, on: &str) -> Result<Finished> {
        self.site.load(tree)?;
        self.observer.see(Event::CheckStarted { command, on });
        let progress = |bytes: &[u8]| {
            if let Some(line) = String::from_utf8_lossy(bytes).lines().rfind(|line| !line.trim().is_empty()) {
                self.observer.see(Event::CheckProgress(line));
            }
        };
        let limit = Duration::from_secs(self.rules.timeout_seconds);
        let finished = self.site.shell.command(command).timeout(limit).on_output(&progress).run(&self.cancel)?;
        self.observer.see(Event::CheckEnded { passed: finished.succeeded(), summary: &finished.ending() });
        Ok(finished)
    }
}
