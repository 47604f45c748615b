//! Holds a change to tests that were written without a sight of it.

use super::candidate::Candidate;
use super::check::Check;
use super::compare::{Failures, failures_in, file_of, is_worse, newly_failing};
use super::executor::{Job, TestExecutor};
use super::test_run::TestRun;
use super::variants::Variants;
use crate::config::Rules;
use crate::ecosystem::Verdict;
use crate::ecosystem::suite::{Scope, is_missing_name};
use crate::git::Store;
use crate::types::text::clip;
use crate::types::{CrossCheck, Observer, Result, TreeId};

const PATCH_BYTES: usize = 12_000;

/// The trees around a cross-check.
#[derive(Clone, Copy)]
pub(crate) struct BlindTests<'a> {
    /// What its writer started from.
    pub start: &'a TreeId,
    /// What it left. Only the tests are taken from this.
    pub written: &'a TreeId,
}

pub(super) struct CrossCheckRuns<'a> {
    pub store: &'a Store,
    pub rules: &'a Rules,
    pub base_tree: &'a TreeId,
    pub executor: &'a mut TestExecutor,
    pub observer: &'a dyn Observer,
}

impl CrossCheckRuns<'_> {
    pub fn weigh(mut self, blind: BlindTests<'_>, suites: &[Check], change: &TreeId) -> Result<CrossCheck> {
        let Some(without) = self.mixed(blind.start, blind.written)?.reverse else {
            return Ok(CrossCheck { why_none: Some("it wrote no test".into()), ..CrossCheck::default() });
        };
        let with = self.mixed(&without, change)?.overlay.unwrap_or_else(|| change.clone());
        let files: Vec<_> = self.store.changes(blind.start, &without)?.into_iter().map(|change| change.path).collect();
        let patch = self.store.patch(blind.start, &without)?;
        let patch = clip(&String::from_utf8_lossy(&patch), PATCH_BYTES).into_owned();
        let mut found = CrossCheck { patch, ..CrossCheck::default() };
        for check in suites {
            let is_base = blind.start == self.base_tree;
            let before = self.executor.run(Job { is_base, ..Job::on_the_base(check, blind.start, self.observer) })?;
            let red = self.executor.run(Job::new(check, &without, "the base with the cross-check", self.observer))?;
            let job = Job::new(check, &with, "the change with the cross-check", self.observer);
            if red.has_report() {
                self.weigh_tests(job, &red, red_tests(&red, &before, &files), &mut found)?;
            } else if before.passed() && is_worse(&red, &before) && !is_missing_name(&red.first_error()) {
                self.weigh_exit_code(job, files.join(", "), &mut found)?;
            }
        }
        if found.tests.is_empty() {
            found.why_none = Some("none of its tests both runs and fails on the base".into());
        }
        Ok(found)
    }

    fn mixed(&self, earlier: &TreeId, later: &TreeId) -> Result<Variants> {
        Ok(Candidate::new(self.store, self.rules, earlier, later)?.compare_with(earlier)?.0.variants)
    }

    fn weigh_tests(&mut self, job: Job<'_>, red: &TestRun, ids: Vec<String>, found: &mut CrossCheck) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let mut job = Job { scope: Scope::Only(&ids), ..job };
        let mut run = self.executor.run(job)?;
        // A selection that went wrong shows nothing.
        if ids.iter().any(|id| run.verdict(id).is_none()) && run.results.unloaded.is_empty() {
            job.scope = Scope::All;
            run = self.executor.run(job)?;
        }
        let mut failing = failing_of(&run, red, &ids);
        if !failing.is_empty() {
            let again = self.executor.run(Job { is_repeat: true, ..job })?;
            failing.retain(|id, _| !again.passes(id));
        }
        // A test has no say if the change took away the file that held it, or has it skipped.
        let has_a_say = |id: &&String| run.times_run(id) > 0 || failing.contains_key(*id);
        found.tests.extend(ids.iter().filter(has_a_say).cloned());
        found.disputed.extend(failing);
        Ok(())
    }

    /// With no report, the files that were written stand for one test.
    fn weigh_exit_code(&mut self, job: Job<'_>, name: String, found: &mut CrossCheck) -> Result<()> {
        let run = self.executor.run(job)?;
        if !run.passed() && !self.executor.run(Job { is_repeat: true, ..job })?.passed() {
            found.disputed.insert(name.clone(), run.first_error());
        }
        found.tests.push(name);
        Ok(())
    }
}

/// The tests in `files` that ran and failed. An old one counts only if it failed less before.
fn red_tests(run: &TestRun, before: &TestRun, files: &[String]) -> Vec<String> {
    let is_written = |id: &str| before.verdict(id).is_none() || files.iter().any(|file| file == file_of(run, id));
    let mut ids = newly_failing(run, before);
    ids.retain(|id| run.verdict(id) == Some(Verdict::Failed) && is_written(id));
    ids
}

fn failing_of(run: &TestRun, red: &TestRun, ids: &[String]) -> Failures {
    let did_not_load = !run.passed() && (!run.results.unloaded.is_empty() || !run.results.complete);
    let fails = |id: &&str| run.verdict(id).map_or(did_not_load, |verdict| verdict == Verdict::Failed);
    failures_in(run, red, ids.iter().map(String::as_str).filter(fails))
}
