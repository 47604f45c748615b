//! Makes the runs that [`decide`] asks for.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::baseline::{self, Baseline, FIRST_WAIT};
use super::candidate::Candidate;
use super::check::Check;
use super::compare::{is_worse, newly_failing};
use super::cross_check::{BlindTests, CrossCheckRuns};
use super::decide::{COMMIT_HOOK, decide};
use super::executor::{Job, TestExecutor};
use super::facts::{CheckKind, Reference, Request, Tree};
use super::finding::{Finding, Proof};
use super::finished_runs::FinishedRuns;
use super::fresh_executor::FreshExecutor;
use super::hook::CommitHook;
use super::merge_trial::MergeTrial;
use super::message_hooks::{MessageHooks, Wording};
use super::test_run::TestRun;
use super::try_out::{SpareExecutor, filters_in, try_out};
use super::unpinned::{Measurement, Proved};
use crate::config::Rules;
use crate::ecosystem::suite::Scope;
use crate::git::Store;
use crate::journal::Start;
use crate::types::secrets::redact;
use crate::types::text::list;
use crate::types::threads::lock;
use crate::types::{
    AltersTests, Cancel, CommitId, CrossCheck, Error, ErrorKind, Event, MergeResult, Notice, NoticeCode, Observer,
    Report, Result, TreeId,
};
use crate::workspace::{Role, StoredTree, Workspace, is_manifest};

/// What a prover is asked to hold a change to.
pub(crate) struct Terms<'a> {
    pub rules: &'a Rules,
    pub base_tree: &'a TreeId,
    pub allow_test_edits: bool,
    /// The branch of the commit that follows, in which the repository's pre-commit hook has a say.
    pub commit_to: Option<&'a str>,
    /// Where the base's passes are remembered, if they are.
    pub verdicts: Option<PathBuf>,
    pub finished_runs: &'a FinishedRuns,
}

pub(crate) struct Prover {
    store: Arc<Store>,
    executor: Arc<Mutex<TestExecutor>>,
    spare: Arc<SpareExecutor>,
    fresh: Arc<Mutex<FreshExecutor>>,
    rules: Rules,
    main_suite: Option<Check>,
    hook: Option<Arc<CommitHook>>,
    /// Until the gate refuses such an update.
    updates_lockfiles: AtomicBool,
    base_tree: TreeId,
    /// A second tree whose tests count: the one that `--tdd` froze, or a pull request that people have added to.
    frozen: Option<TreeId>,
    allow_test_edits: bool,
    accepted_edits: Option<Vec<String>>,
    /// What hooks find checked out.
    head: CommitId,
    baseline: Option<Baseline>,
    /// Whether the person and the model have had the baseline's result.
    pub has_told_of_the_base: bool,
    /// Holds the commands whose baseline last started in this checkout.
    started_mark: PathBuf,
    observer: Arc<dyn Observer>,
    cancel: Cancel,
}

impl Prover {
    pub fn new(workspace: &Workspace, terms: Terms<'_>, observer: Arc<dyn Observer>, cancel: &Cancel) -> Result<Self> {
        let store = &workspace.store;
        let cancel = cancel.child();
        let checkout = workspace.checkout(Role::Proof, &cancel)?;
        let spare = SpareExecutor::beside(&checkout, workspace, &cancel);
        let base_passes = terms.verdicts.map(|all| all.join(store.repo.key()));
        let fresh = FreshExecutor::new(workspace, base_passes.clone(), &cancel);
        let mut executor = TestExecutor::new(checkout, base_passes, &cancel);
        executor.done = terms.finished_runs.clone();
        executor.done.forget_those_without_a_result();
        let base = StoredTree::open(store, terms.base_tree)?;
        Ok(Self {
            store: Arc::clone(store),
            executor: Arc::new(Mutex::new(executor)),
            spare: Arc::new(spare),
            fresh: Arc::new(Mutex::new(fresh)),
            rules: terms.rules.clone(),
            main_suite: terms
                .rules
                .test
                .as_ref()
                .map(|command| Check::new(command, CheckKind::MainSuite, base.files())),
            hook: terms.commit_to.map_or(Ok(None), |branch| CommitHook::find(workspace, branch))?.map(Arc::new),
            updates_lockfiles: AtomicBool::new(workspace.has_lockfiles() && !terms.rules.installs_nothing),
            base_tree: terms.base_tree.clone(),
            frozen: None,
            allow_test_edits: terms.allow_test_edits,
            accepted_edits: None,
            head: workspace.base.clone(),
            baseline: None,
            has_told_of_the_base: false,
            started_mark: workspace.folder(Role::Proof).with_extension("baseline"),
            observer,
            cancel,
        })
    }

    pub fn prove(&self, tree: &TreeId) -> Result<Finding> {
        let mut commit_hook = None;
        if let Some(hook) = &self.hook
            && *tree != self.base_tree
        {
            let result = self.executor()?.run_hook(hook, COMMIT_HOOK, &self.head, tree, &*self.observer)?;
            if result.tree != *tree {
                return Ok(Finding::Reformatted(result.tree));
            }
            commit_hook = Some(result.run);
        }
        let candidate = self.candidate(tree)?;
        let (base, from_base) = candidate.compare_with(&self.base_tree)?;
        let (frozen, from_frozen) = self.frozen.as_ref().map(|tree| candidate.compare_with(tree)).transpose()?.unzip();
        let mut facts = candidate.facts(from_base)?;
        facts.from_frozen = from_frozen;
        facts.commit_hook = commit_hook;
        facts.known_failures.clone_from(&self.rules.known_failures);
        facts.allow_test_edits = self.allow_test_edits;
        facts.accepted_edits.clone_from(&self.accepted_edits);

        loop {
            let request = match decide(&facts) {
                Ok(mut report) => {
                    let names = self.store.case_conflicts(&candidate.changes, tree)?;
                    if !names.is_empty() {
                        report.notices.push(Notice { code: NoticeCode::CaseConflict, names });
                    }
                    let files_of_tests = facts.files_of_tests(&report);
                    let proved =
                        Proved { took: facts.time(), checks: candidate.checks, product: facts.from_base.product };
                    return Ok(Finding::of(Report { tree: tree.clone(), files_of_tests, ..report }, proved));
                }
                Err(request) => request,
            };
            let check = &candidate.checks[request.check];
            let (tree, check) = candidate.make(&request.tree, check, &base, frozen.as_ref().unwrap_or(&base))?;
            let run = self.run(&request, &check, &tree)?;
            facts
                .unloaded_test_files
                .extend(run.results.unloaded.iter().filter(|path| candidate.declares_tests(path)).cloned());
            facts.runs.insert(request, run);
        }
    }

    fn run(&self, request: &Request, check: &Check, tree: &TreeId) -> Result<TestRun> {
        let tree_name = tree_in_words(&request.tree) + if request.is_repeat { " again" } else { "" };
        let job = Job {
            scope: if request.only.is_empty() { Scope::All } else { Scope::Only(&request.only) },
            is_repeat: request.is_repeat,
            ..Job::new(check, tree, &tree_name, &*self.observer)
        };
        let base = Tree::Before(Reference::Base);
        // Held for a fresh run too, since two runs at once could disturb each other.
        let mut executor = self.executor()?;
        match &request.tree {
            Tree::Fresh(inner) => lock(&self.fresh).run(Job { is_base: **inner == base, ..job }, &self.base_tree),
            other => executor.run(Job { is_base: *other == base, ..job }),
        }
    }

    /// Proves the merge of the change in `own` with a base that has moved on, and whose extra checks are `extra`.
    pub fn try_merge(&self, own: &Report, base_tree: &TreeId, extra: &[String], merged: &TreeId) -> Result<MergeTrial> {
        let mut prover = Self {
            store: Arc::clone(&self.store),
            executor: Arc::clone(&self.executor),
            spare: Arc::clone(&self.spare),
            fresh: Arc::clone(&self.fresh),
            // What fails on the new base is not held against the change.
            rules: Rules { known_failures: vec!["*".into()], extra: extra.into(), ..self.rules.clone() },
            main_suite: self.main_suite.clone(),
            hook: None,
            updates_lockfiles: AtomicBool::new(false),
            base_tree: base_tree.clone(),
            frozen: None,
            allow_test_edits: self.allow_test_edits,
            accepted_edits: self.accepted_edits.clone(),
            head: self.head.clone(),
            baseline: None,
            has_told_of_the_base: false,
            started_mark: self.started_mark.clone(),
            observer: Arc::clone(&self.observer),
            cancel: self.cancel.child(),
        };
        // A proof ends at its first failure, so a check that the base fails too must go before the rest are reached.
        loop {
            let report = prover.report_on(merged)?;
            let trial = MergeTrial::of(own, &report, || prover.report_on(base_tree))?;
            let last =
                report.checks.last().filter(|check| !check.passed && prover.rules.extra.contains(&check.command));
            match (trial, last) {
                (MergeTrial::Harmless(_), Some(excused)) => {
                    prover.rules.extra.retain(|other| *other != excused.command)
                }
                (MergeTrial::Harmless(_), None) if prover.rules.extra != extra => {
                    return Ok(MergeTrial::Harmless(MergeResult::FailsLikeTheBase));
                }
                (trial, _) => return Ok(trial),
            }
        }
    }

    fn report_on(&self, tree: &TreeId) -> Result<Report> {
        match self.prove(tree)? {
            Finding::Proved(proof) => Ok(proof.report().clone()),
            Finding::Refuted(report) => Ok(report),
            Finding::Reformatted(_) => Err(Error::outside("a hook changed the merge")),
        }
    }

    /// Has the hooks see `message` with `tree` staged.
    pub fn word(&self, hooks: &MessageHooks, tree: &TreeId, message: &str) -> Result<Wording> {
        self.executor()?.run_message_hooks(hooks, &self.head, tree, message, &*self.observer)
    }

    pub fn cross_check(&self, blind: BlindTests<'_>, change: &TreeId) -> Result<CrossCheck> {
        let Self { store, rules, base_tree, observer, .. } = self;
        let suites = self.suites(blind.written)?;
        let executor = &mut *self.executor()?;
        CrossCheckRuns { store, rules, base_tree, executor, observer: &**observer }.weigh(blind, &suites, change)
    }

    /// `proof` with the hunks that no test notices. What cannot be measured is left so, and is no error.
    pub fn with_unpinned(&self, proof: Proof) -> Proof {
        let Self { store, rules, base_tree, observer, .. } = self;
        if rules.unpinned_seconds == Some(0) {
            return proof;
        }
        let budget = proof.proved.budget(rules.unpinned_seconds);
        let measure = || {
            let executor = &mut *self.executor()?;
            Measurement::new(store, executor, &**observer, base_tree, proof.report(), budget).of(&proof.proved)
        };
        match measure() {
            Ok(Some(measured)) => proof.with_measured(measured),
            Ok(None) => proof,
            Err(error) => {
                observer.see(Event::Warning(&format!("No hunk was taken back: {error}")));
                proof
            }
        }
    }

    /// A run for the model's own information. It decides nothing, though a whole run spares the proof one.
    pub fn try_out(&self, tree: &TreeId, filter: &str) -> Result<String> {
        let suites = self.suites(tree)?;
        if suites.is_empty() {
            return Ok("This run has no test command. Use run_command.".into());
        }
        let filters = match filters_in(filter, &self.store.listing(tree)?.paths) {
            Ok(filters) => filters,
            Err(why) => return Ok(why),
        };
        let mut answers = Vec::new();
        for filter in &filters {
            let run = |executor: &mut TestExecutor| try_out(executor, &suites, tree, filter, &*self.observer);
            let is_busy = self.executor.try_lock().is_err();
            let beside = if is_busy && !filter.is_empty() { self.spare.with(run)? } else { None };
            let answer = beside.map_or_else(|| run(&mut *self.executor()?), Ok)?;
            answers.push(if filters.len() > 1 { format!("{filter}:\n{answer}") } else { answer });
        }
        Ok(answers.join("\n"))
    }

    /// The whole output of a recent run, if `shown` quotes only a part of it.
    pub fn whole_output(&self, shown: &str) -> Option<String> {
        let of_the_proof = self.executor.try_lock().ok().and_then(|executor| executor.long_outputs.behind(shown));
        of_the_proof.or_else(|| self.spare.whole_output(shown))
    }

    /// `tree` with its stale lockfiles brought up to date, if it has any.
    pub fn with_updated_lockfiles(&self, tree: &TreeId) -> Result<Option<TreeId>> {
        if !self.updates_lockfiles.load(Ordering::Relaxed)
            || !self.store.changes(&self.base_tree, tree)?.iter().any(|change| is_manifest(&change.path))
        {
            return Ok(None);
        }
        Ok(Some(self.executor()?.with_updated_lockfiles(tree)?).filter(|updated| updated != tree))
    }

    pub fn leave_lockfiles_alone(&self) {
        self.updates_lockfiles.store(false, Ordering::Relaxed);
    }

    /// Whether set-up works on `tree`, and the hook and every check start there.
    pub fn can_start(&self, tree: &TreeId) -> Result<bool> {
        let Some(check) = &self.main_suite else { return Ok(false) };
        let mut executor = self.executor()?;
        match executor.readiness(self.hook.as_deref()).require(tree, *tree == self.base_tree) {
            Err(error) if error.kind() == ErrorKind::Usage => Ok(false),
            Err(error) => Err(error),
            Ok(()) => Ok(!executor.run(Job::new(check, tree, "the change", &*self.observer))?.cannot_start),
        }
    }

    /// Fails unless set-up works on the base, and the hook and the extra checks start there.
    pub fn require_readiness(&self) -> Result<()> {
        self.executor()?.readiness(self.hook.as_deref()).require(&self.base_tree, true)
    }

    /// Goes on in a checkout that has been removed. What was found out so far stands.
    pub fn reopen(&self, workspace: &Workspace) -> Result<()> {
        let mut executor = self.executor()?;
        lock(&self.fresh).close();
        let mut readiness = executor.readiness(self.hook.as_deref());
        *readiness.checkout = workspace.checkout(Role::Proof, &self.cancel)?;
        // Its environments may be made from the base alone.
        if readiness.pre_commit_framework().is_some() { readiness.require(&self.base_tree, true) } else { Ok(()) }
    }

    /// Runs one of the extra checks on the base, for the observer to see.
    pub fn try_extra_check(&self, command: &str) -> Result<()> {
        let check = Check::new(command, CheckKind::Other, StoredTree::open(&self.store, &self.base_tree)?.files());
        self.require_readiness()?;
        self.executor()?.run(Job::new(&check, &self.base_tree, "the base", &*self.observer)).map(drop)
    }

    /// It fails unless the `message_hooks` start too. In a large tree, nothing but an install delays the first request.
    pub fn start_baseline(&mut self, message_hooks: Option<Arc<MessageHooks>>) {
        let check = self.main_suite.clone();
        let hook = self.hook.clone();
        let store = Arc::clone(&self.store);
        let executor = Arc::clone(&self.executor);
        let tree = self.base_tree.clone();
        let head = self.head.clone();
        self.baseline = Some(Baseline::start(executor, move |executor, ready| {
            let mut readiness = executor.readiness(hook.as_deref());
            let lacks_install = readiness.checkout.lacks_install(StoredTree::open(&store, &tree)?.files())?;
            let needs_a_trial = lacks_install || readiness.is_untried();
            if !lacks_install && store.listing(&tree)?.is_large() {
                ready.has_nothing_to_install();
                ready.give_a_head_start();
            }
            if needs_a_trial || message_hooks.is_some() {
                readiness.require(&tree, true)?;
            }
            if let Some(hooks) = message_hooks {
                executor.run_message_hooks(&hooks, &head, &tree, "Try the hooks\n", &())?;
            }
            if !needs_a_trial {
                ready.has_nothing_to_install();
            }
            // Unwatched, since its progress would cut through the model's words.
            check.map(|check| executor.run(Job::on_the_base(&check, &tree, ready))).transpose()
        }));
    }

    /// Waits for what has to be installed. Then gives how long the first request should wait for the baseline: not at
    /// all for a command that has started here before, nor for a large tree to be checked out.
    pub fn baseline_wait(&self) -> Result<Duration> {
        let Some(baseline) = &self.baseline else { return Ok(Duration::ZERO) };
        let after_an_install = baseline.wait_until_ready(&self.cancel)?;
        let has_started = std::fs::read_to_string(&self.started_mark).is_ok_and(|known| known == self.commands());
        Ok(if has_started || self.store.listing(&self.base_tree)?.is_large() { after_an_install } else { FIRST_WAIT })
    }

    /// Waits at most `timeout` for the baseline. Once it has ended, returns what the model should hear of it.
    pub fn baseline_news(&mut self, timeout: Duration) -> Result<Option<String>> {
        let Some(baseline) = &self.baseline else { return Ok(None) };
        let (Some(run), Some(command)) = (baseline.wait(timeout, &self.cancel)?, &self.rules.test) else {
            return Ok(None);
        };
        self.baseline = None;
        // Without the mark, the next run only waits a little longer.
        let _ = std::fs::write(&self.started_mark, if run.cannot_start { String::new() } else { self.commands() });
        if std::mem::replace(&mut self.has_told_of_the_base, true) && !run.cannot_start {
            return Ok(None);
        }
        baseline::news(&run, command, &self.rules.known_failures, &*self.observer)
    }

    pub fn wait_until_idle(&self) -> Result<()> {
        self.executor().map(drop)
    }

    /// For `--tdd`: how the tests that `tree` adds fail, or `None` if it has no such tests.
    pub fn new_failures(&self, tree: &TreeId) -> Result<Option<String>> {
        let (_, difference) = self.candidate(tree)?.compare_with(&self.base_tree)?;
        if !difference.has_reverse {
            return Ok(None);
        }
        for check in self.suites(tree)? {
            let base = self.executor()?.run(Job::on_the_base(&check, &self.base_tree, &*self.observer))?;
            let run = self.executor()?.run(Job::new(&check, tree, "the new tests", &*self.observer))?;
            if !run.cannot_start && is_worse(&run, &base) {
                let failure = format!("{}\n{}", list(&newly_failing(&run, &base), 10), run.complaint(&check.command));
                return Ok(Some(failure.trim_start().into()));
            }
        }
        Ok(None)
    }

    /// Holds the change to the tests of `tree` as well as to the base's.
    pub fn hold_to(&mut self, tree: &TreeId) {
        self.frozen = if *tree == self.base_tree { None } else { Some(tree.clone()) };
    }

    /// Takes over the base, the checks and the accepted test edits of a run whose base may have moved.
    pub fn follow(&mut self, start: &Start) {
        self.head = start.base.clone();
        self.base_tree = start.base_tree.clone();
        self.rules.extra.clone_from(&start.rules.extra);
        self.accepted_edits = start.follow_up.as_ref().and_then(|pull| pull.carryover.accepted_test_edits.clone());
    }

    /// Freezes the tests that `tree` added or changed. Returns whether a change to a file would alter them.
    pub fn freeze(&mut self, tree: &TreeId) -> Result<Box<AltersTests>> {
        self.hold_to(tree);
        let Candidate { changes, test_files, .. } = self.candidate(tree)?;
        let paths: BTreeSet<_> = changes.into_iter().map(|change| change.path).collect();
        Ok(Box::new(move |path: &str, before: Option<&[u8]>, after: Option<&[u8]>| {
            paths.contains(path) && test_files.alters_tests(path, before, after)
        }))
    }

    fn candidate<'a>(&'a self, tree: &'a TreeId) -> Result<Candidate<'a>> {
        Candidate::new(&self.store, &self.rules, &self.base_tree, tree)
    }

    /// The main suite, and those of the other code that `tree` changes.
    fn suites(&self, tree: &TreeId) -> Result<Vec<Check>> {
        if self.rules.detected_in.is_none() {
            return Ok(Vec::from_iter(self.main_suite.clone()));
        }
        let changed: Vec<_> =
            self.store.changes(&self.base_tree, tree)?.into_iter().map(|change| change.path).collect();
        let base = StoredTree::open(&self.store, &self.base_tree)?;
        let mut checks = Check::all(&self.rules, &base, &changed)?;
        checks.retain(|check| matches!(check.kind, CheckKind::MainSuite | CheckKind::ChangedSuite));
        checks.retain(|check| check.covered.is_none());
        Ok(checks)
    }

    fn commands(&self) -> String {
        redact(&format!("{:?}", (&self.rules.test, &self.rules.setup))).into_owned()
    }

    fn executor(&self) -> Result<MutexGuard<'_, TestExecutor>> {
        self.executor.try_lock().or_else(|_| {
            self.baseline.iter().for_each(Baseline::end_head_start);
            self.observer.see(Event::Note("Waiting for the tests on the base to end"));
            baseline::lock(&self.executor)
        })
    }
}

impl Drop for Prover {
    /// The checkout must be idle before its lease ends.
    fn drop(&mut self) {
        self.cancel.cancel();
        if let Some(baseline) = self.baseline.take() {
            baseline.join();
        }
    }
}

/// As in "running … on the base".
fn tree_in_words(tree: &Tree) -> String {
    match tree {
        Tree::Change => "the change".into(),
        Tree::Before(Reference::Base) => "the base".into(),
        Tree::Before(Reference::Frozen) => "the frozen tests, before the change".into(),
        Tree::Overlay(_) => "the change with the base's tests".into(),
        Tree::Unmarked => "the change with the base's tests, no longer skipped".into(),
        Tree::Reverse(_) => "the base with the change's tests".into(),
        Tree::CheckOverlay => "the change with the base's configuration".into(),
        Tree::CheckOverlayWith(_) => "the change with the base's tests and configuration".into(),
        Tree::Emptied(path) => format!("the change with {path} emptied"),
        Tree::Broken(paths) => format!("the change with {} broken", list(paths, 2)),
        Tree::Reverted(paths) => format!("the change with the base's {}", list(paths, 2)),
        Tree::Unfiltered(_) => "the change with no failure hidden by a pipe".into(),
        Tree::NarrowOverlay(_) => "the change with the base's test cases".into(),
        Tree::Fresh(tree) => tree_in_words(tree) + " in a fresh install",
    }
}
