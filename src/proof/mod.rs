//! The checks, run by the harness on the exact tree that would be committed. `docs/proof.md` gives the rule.

mod baseline;
mod bench;
mod compare;
mod grader;
mod hook;
mod long_outputs;
mod memory;
mod test_files;
mod tests_first;
mod trial;
mod variants;
mod verdict;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use crate::config::Rules;
use crate::ecosystem::suite::{self as runners, Scope, Suite};
use crate::git::Store;
use crate::types::text::from_saved;
use crate::types::{Cancel, Error, Event, Hole, Observer, Reason, Report, Result};
use crate::workspace::{Role, Workspace};
use baseline::Baseline;
use bench::{Bench, Deciding};
pub(crate) use grader::{Grader, changed_test_files};
use hook::CommitHook;
use memory::{Memory, Recall};
use test_files::TestFiles;
use variants::Variants;

const HOOK: &str = "the pre-commit hook";

/// That a tree may be committed. Only [`Prover::prove`] makes one, here or in the work stage of an Action.
pub(crate) struct Proof(Report);

impl Proof {
    pub fn with_hole(mut self, hole: Hole) -> Self {
        self.0.holes.push(hole);
        self
    }

    pub fn with_notice(mut self, notice: crate::types::Notice) -> Self {
        self.0.notices.push(notice);
        self
    }

    /// The proof that another machine reports, if it is one, and is for `tree`.
    pub fn attested(report: Report, tree: &str) -> Option<Self> {
        (report.tree == tree && report.failure.is_none()).then_some(Self(report))
    }

    pub fn report(&self) -> &Report {
        &self.0
    }
}

pub(crate) enum Finding {
    Proved(Proof),
    /// The report has a failure.
    Refuted(Report),
    /// The pre-commit hook made this tree of it, which has yet to pass the gate.
    Reformatted(String),
}

/// What a prover is asked to hold a change to.
pub(crate) struct Terms<'a> {
    pub rules: &'a Rules,
    pub base_tree: &'a str,
    pub allow_test_edits: bool,
    /// Whether a commit follows, so that the repository's pre-commit hook has a say.
    pub will_commit: bool,
    /// Whether the change must be run again even if an earlier run saw it pass.
    pub afresh: bool,
    /// Where verdicts are remembered.
    pub verdicts: PathBuf,
}

pub(crate) struct Prover {
    store: Arc<Store>,
    bench: Arc<Mutex<Bench>>,
    rules: Rules,
    tests: Option<Deciding>,
    test_files: TestFiles,
    hook: Option<CommitHook>,
    base_tree: String,
    /// A second tree whose tests judge: the one that `--tdd` froze, or a pull request that people have added to.
    frozen: Option<String>,
    allow_test_edits: bool,
    recall: Recall,
    baseline: Option<Baseline>,
    /// Holds the commands whose baseline last started in this checkout.
    started_mark: PathBuf,
    observer: Arc<dyn Observer>,
    cancel: Cancel,
}

/// The repository's own test command, judging by the files of `tree`.
pub(crate) fn detect_tests(store: &Store, tree: &str) -> Result<Option<String>> {
    Ok(runners::detect(&paths(store, tree)?, &reader(store, tree), &store.repo.root))
}

/// The main test command of the project around `folder`, judging by the files of `tree`.
pub(crate) fn detect_tests_in(store: &Store, tree: &str, folder: &str) -> Result<Option<String>> {
    let files = crate::ecosystem::tree::TreeFiles { paths: &paths(store, tree)?, read: &reader(store, tree) };
    Ok(crate::ecosystem::detect_suites(files, folder, &store.repo.root).into_iter().next().map(|suite| suite.command))
}

impl Prover {
    pub fn new(workspace: &Workspace, terms: Terms<'_>, observer: Arc<dyn Observer>, cancel: &Cancel) -> Result<Self> {
        let (rules, cancel, store) = (terms.rules.clone(), cancel.child(), &workspace.store);
        let checkout = workspace.checkout(Role::Proof, &cancel)?;
        let started_mark = checkout.worktree.dir.with_extension("started");
        let memory = Memory::new(terms.verdicts.join(store.repo.key()), checkout.fingerprint());
        let limit = Duration::from_secs(rules.timeout_seconds);
        let bench = Bench { checkout, memory, long_outputs: Default::default(), limit, cancel: cancel.clone() };
        let read = reader(store, terms.base_tree);
        Ok(Self {
            store: Arc::clone(store),
            bench: Arc::new(Mutex::new(bench)),
            tests: rules
                .test
                .as_ref()
                .map(|command| Deciding { command: command.clone(), suite: Suite::new(command, &read) }),
            test_files: TestFiles::new(rules.test.as_deref(), &rules.extra, &paths(store, terms.base_tree)?, &read),
            hook: if terms.will_commit { CommitHook::find(workspace)? } else { None },
            base_tree: terms.base_tree.into(),
            frozen: None,
            allow_test_edits: terms.allow_test_edits,
            recall: if terms.afresh { Recall::None } else { Recall::Passing },
            baseline: None,
            started_mark,
            rules,
            observer,
            cancel,
        })
    }

    /// A run for the model's own information. It decides nothing, though a whole run spares the proof one.
    pub fn try_out(&self, tree: &str, filter: &str) -> Result<String> {
        let Some(tests) = &self.tests else { return Ok("This run has no test command. Use run_command.".into()) };
        let scope = if filter.is_empty() { Scope::All } else { Scope::Filter(filter) };
        let (mut bench, on) = (self.bench()?, self.candidate(tree));
        let is_unfiltered = !filter.is_empty() && bench.key(tests, scope, on)? == bench.key(tests, Scope::All, on)?;
        let trial = bench.test(tests, scope, on)?;
        let is_unfiltered = is_unfiltered || (!filter.is_empty() && trial.results.runner.is_none());
        let note = if is_unfiltered { " This runner takes no filter, so everything ran." } else { "" };
        Ok(match trial.passed() && trial.ran().next().is_some() {
            true => trial.summary() + note,
            false => format!("{}\n[{}]{note}", trial.output.trim_end(), trial.summary()),
        })
    }

    /// The whole output of a recent run, if `shown` quotes only a part of it.
    pub fn whole_output(&self, shown: &str) -> Option<String> {
        self.bench.try_lock().ok()?.long_outputs.behind(shown)
    }

    pub fn prove(&self, tree: &str) -> Result<Finding> {
        let mut report = Report { tree: tree.into(), ..Report::default() };
        if let Some(hook) = self.hook.as_ref().filter(|_| tree != self.base_tree) {
            let (trial, left) = self.bench()?.hook(hook, HOOK, self.candidate(tree))?;
            if left != tree {
                return Ok(Finding::Reformatted(left));
            }
            report.checks.push(trial.as_check(HOOK));
            report.failure = (!trial.passed()).then(|| trial.complaint(HOOK));
        }
        let variants = Variants::of(&self.store, &self.test_files, &self.base_tree, tree)?;
        report.code_changed = variants.code_changed;
        match &self.tests {
            _ if report.failure.is_some() => {}
            Some(tests) => {
                self.weigh_tests(tests, &self.base_tree, &variants, &mut report)?;
                self.hold_to_frozen_tests(tests, &mut report)?;
            }
            None => report.holes.push(Hole::new(Reason::NoTests, "No test command was given or detected", Vec::new())),
        }
        self.weigh_other_checks(&variants, &mut report)?;
        if !variants.reaches.is_empty() {
            report.holes.push(Hole::new(
                Reason::TestsEdited,
                "Source code newly reaches into the test framework",
                variants.reaches,
            ));
        }
        Ok(if report.failure.is_some() { Finding::Refuted(report) } else { Finding::Proved(Proof(report)) })
    }

    fn weigh_other_checks(&self, variants: &Variants, report: &mut Report) -> Result<()> {
        for command in &self.rules.extra {
            if report.failure.is_some() {
                break;
            }
            let trial = self.bench()?.check(command, self.candidate(&report.tree))?;
            report.checks.push(trial.as_check(command));
            report.failure = (!trial.passed()).then(|| trial.complaint(command));
            if let Some(tree) = variants.check_overlay.as_ref().filter(|_| trial.passed() && !self.allow_test_edits) {
                let on = self.subject(tree, "the change with the base's configuration", self.recall);
                if !self.bench()?.check(command, on)?.passed() {
                    let why = "A check passes only with its changed script or configuration";
                    report.holes.push(Hole::new(Reason::TestsEdited, why, vec![command.clone()]));
                }
            }
        }
        Ok(())
    }

    fn bench(&self) -> Result<MutexGuard<'_, Bench>> {
        self.bench.try_lock().or_else(|_| {
            self.observer.see(Event::Note("Waiting for the tests on the base to end"));
            lock(&self.bench)
        })
    }
}

fn lock(bench: &Mutex<Bench>) -> Result<MutexGuard<'_, Bench>> {
    bench.lock().map_err(|_| Error::outside("the run of the base's tests crashed"))
}

fn paths(store: &Store, tree: &str) -> Result<Vec<String>> {
    Ok(store.entries(tree)?.into_iter().map(|(path, _)| path).collect())
}

fn reader(store: &Store, tree: &str) -> impl Fn(&str) -> Option<String> {
    move |path| store.read(tree, path).ok().flatten().map(|bytes| from_saved(&bytes))
}
