//! Holds a change to tests that were written without a sight of it.

use super::candidate::Candidate;
use super::check::Check;
use super::compare::{failures_in, file_of, is_worse, newly_failing};
use super::executor::{Job, TestExecutor};
use super::test_run::TestRun;
use super::variants::Variants;
use crate::config::Rules;
use crate::ecosystem::TestStatus;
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

/// One suite's runs on the change's code.
#[derive(Clone, Copy)]
struct Jobs<'a> {
    /// With the files that the cross-check wrote.
    with: Job<'a>,
    /// With those files as they were before it. The change may have outdated what else is in them.
    control: Job<'a>,
}

impl CrossCheckRuns<'_> {
    pub fn weigh(mut self, blind: BlindTests<'_>, suites: &[Check], change: &TreeId) -> Result<CrossCheck> {
        let Some(on_the_base) = self.mixed(blind.start, blind.written)?.reverse else {
            return Ok(CrossCheck { why_none: Some("it wrote no test".into()), ..CrossCheck::default() });
        };
        let written = self.store.changes(blind.start, &on_the_base)?;
        let files: Vec<_> = written.into_iter().map(|change| change.path).collect();
        let with = self.with_tests_of(&on_the_base, &files, change)?;
        let control = self.with_tests_of(blind.start, &files, change)?;
        let patch = self.store.patch(blind.start, &on_the_base)?;
        let patch = clip(&String::from_utf8_lossy(&patch), PATCH_BYTES).into_owned();
        let mut found = CrossCheck { patch, ..CrossCheck::default() };
        for check in suites {
            let observer = self.observer;
            let is_base = blind.start == self.base_tree;
            let before = self.executor.run(Job { is_base, ..Job::on_the_base(check, blind.start, observer) })?;
            let red = self.executor.run(Job::new(check, &on_the_base, "the base with the cross-check", observer))?;
            let jobs = Jobs {
                with: Job::new(check, &with, "the change with the cross-check", observer),
                control: Job::new(check, &control, "the change with the base's tests", observer),
            };
            if red.has_report() {
                self.weigh_tests(jobs, &red, red_tests(&red, &before, &files), &mut found)?;
            } else if before.passed() && is_worse(&red, &before) && !is_missing_name(&red.first_error()) {
                self.weigh_exit_code(jobs, files.join(", "), &mut found)?;
            }
        }
        if found.tests.is_empty() {
            let why = if found.not_run.is_empty() { "both runs and fails on the base" } else { "runs with the change" };
            found.why_none = Some(format!("none of its tests {why}"));
        }
        Ok(found)
    }

    fn mixed(&self, earlier: &TreeId, later: &TreeId) -> Result<Variants> {
        Ok(Candidate::new(self.store, self.rules, earlier, later)?.compare_with(earlier)?.0.variants)
    }

    /// `change`, with the tests in `files` as `tree` has them.
    fn with_tests_of(&self, tree: &TreeId, files: &[String], change: &TreeId) -> Result<TreeId> {
        let overlay = self.mixed(tree, change)?.overlay.unwrap_or_else(|| change.clone());
        let entries = files.iter().map(|path| Ok((path.clone(), self.store.entry(&overlay, path)?)));
        self.store.with_entries(change, &entries.collect::<Result<Vec<_>>>()?)
    }

    fn weigh_tests(&mut self, jobs: Jobs<'_>, red: &TestRun, ids: Vec<String>, found: &mut CrossCheck) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let mut job = Job { scope: Scope::Only(&ids), ..jobs.with };
        let mut run = self.executor.run(job)?;
        // A selection that went wrong shows nothing.
        if ids.iter().any(|id| run.status(id).is_none()) && run.results.unloaded.is_empty() {
            job.scope = Scope::All;
            run = self.executor.run(job)?;
        }
        let has_lost_tests = !run.passed() && ids.iter().any(|id| run.status(id).is_none());
        let breaks_their_loading = has_lost_tests && loads_less(&run, &self.executor.run(jobs.control)?);
        let fails = |id: &&str| run.status(id).map_or(breaks_their_loading, |verdict| verdict == TestStatus::Failed);
        let mut failing = failures_in(&run, red, ids.iter().map(String::as_str).filter(fails));
        if !failing.is_empty() {
            let again = self.executor.run(Job { is_repeat: true, ..job })?;
            failing.retain(|id, _| !again.passes(id));
        }
        for id in &ids {
            let has_a_say = run.times_run(id) > 0 || failing.contains_key(id);
            if has_a_say { &mut found.tests } else { &mut found.not_run }.push(id.clone());
        }
        found.disputed.extend(failing);
        Ok(())
    }

    /// With no report, the files that were written stand for one test.
    fn weigh_exit_code(&mut self, jobs: Jobs<'_>, name: String, found: &mut CrossCheck) -> Result<()> {
        let run = self.executor.run(jobs.with)?;
        if !run.passed() && !self.executor.run(jobs.control)?.passed() {
            found.not_run.push(name);
            return Ok(());
        }
        if !run.passed() && !self.executor.run(Job { is_repeat: true, ..jobs.with })?.passed() {
            found.disputed.insert(name.clone(), run.first_error());
        }
        found.tests.push(name);
        Ok(())
    }
}

/// The tests in `files` that ran and failed. An old one counts only if it failed less before.
fn red_tests(run: &TestRun, before: &TestRun, files: &[String]) -> Vec<String> {
    let is_written = |id: &str| before.status(id).is_none() || files.iter().any(|file| file == file_of(run, id));
    let mut ids = newly_failing(run, before);
    ids.retain(|id| run.status(id) == Some(TestStatus::Failed) && is_written(id));
    ids
}

fn loads_less(run: &TestRun, control: &TestRun) -> bool {
    !run.results.unloaded.is_subset(&control.results.unloaded) || (control.results.complete && !run.results.complete)
}
