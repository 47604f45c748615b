//! Runs checks in the proof's own checkout, which is made ready afresh for each run.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::base_passes::BasePasses;
use super::check::Check;
use super::finished_runs::FinishedRuns;
use super::hook::{CommitHook, HookRun};
use super::long_outputs::LongOutputs;
use super::message_hooks::{MessageHooks, Wording};
use super::readiness::Readiness;
use super::test_files::prepare_patterns;
use super::test_run::TestRun;
use crate::ecosystem::suite::{self, Invocation, Scope};
use crate::git::remove;
use crate::process::Finished;
use crate::sandbox::prepare_explanations;
use crate::types::{Cancel, CommitId, Context, Event, Observer, Result, TreeId};
use crate::workspace::{GitView, PrivateCheckout, is_lockfile};

const DIGEST_BYTES: usize = 6000;
/// Enough for a line on each test of a very large suite.
const OUTPUT_KEPT: usize = 64 << 20;

pub(super) struct TestExecutor {
    checkout: PrivateCheckout,
    pub done: FinishedRuns,
    base_passes: Option<BasePasses>,
    pub long_outputs: LongOutputs,
    limit: Duration,
    cancel: Cancel,
}

#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub check: &'a Check,
    pub tree: &'a TreeId,
    /// As in "running … on the base".
    pub tree_name: &'a str,
    pub scope: Scope<'a>,
    /// Only then may a pass of an earlier run stand in.
    pub is_base: bool,
    pub is_repeat: bool,
    /// A shorter time limit than that of the checks.
    pub limit: Option<Duration>,
    pub observer: &'a dyn Observer,
}

/// What the pre-commit hook made of a tree.
pub(super) struct HookResult {
    pub run: TestRun,
    pub tree: TreeId,
}

impl<'a> Job<'a> {
    pub fn new(check: &'a Check, tree: &'a TreeId, tree_name: &'a str, observer: &'a dyn Observer) -> Self {
        Self { check, tree, tree_name, scope: Scope::All, is_base: false, is_repeat: false, limit: None, observer }
    }

    pub fn on_the_base(check: &'a Check, tree: &'a TreeId, observer: &'a dyn Observer) -> Self {
        Self { is_base: true, ..Self::new(check, tree, "the base", observer) }
    }
}

impl TestExecutor {
    /// `base_passes` is the folder where those are kept.
    pub fn new(checkout: PrivateCheckout, base_passes: Option<PathBuf>, cancel: &Cancel) -> Self {
        Self {
            base_passes: base_passes.and_then(|folder| BasePasses::new(folder, &checkout.fingerprint())),
            limit: Duration::from_secs(checkout.rules.timeout_seconds),
            checkout,
            done: FinishedRuns::default(),
            long_outputs: LongOutputs::default(),
            cancel: cancel.clone(),
        }
    }

    pub fn run(&mut self, job: Job<'_>) -> Result<TestRun> {
        let key = self.key(job)?;
        if let Some(run) = self.done_under(&key, job) {
            return Ok(run);
        }
        let remembered = match &self.base_passes {
            Some(passes) if job.is_base && !job.is_repeat => passes.recall(&key),
            _ => None,
        };
        let run = match remembered {
            Some(run) => run,
            None => self.run_afresh(job)?,
        };
        if let Some(passes) = &self.base_passes
            && job.is_base
            && !run.is_remembered
        {
            passes.keep(&key, &run);
        }
        // With the whole time it might have ended otherwise.
        if job.limit.is_none() || run.code.is_some() {
            self.done.add(key, job.is_repeat, &run);
        }
        Ok(run)
    }

    /// The job's result, if it takes no run to get it.
    pub fn finished(&self, job: Job<'_>) -> Result<Option<TestRun>> {
        Ok(self.done_under(&self.key(job)?, job))
    }

    /// One that was made earlier, whatever its scope.
    pub fn earlier_run(&self, check: &Check, tree: &TreeId, is_wanted: impl Fn(&TestRun) -> bool) -> Option<TestRun> {
        self.done.find(&key_of(check, tree), is_wanted)
    }

    fn done_under(&self, key: &str, job: Job<'_>) -> Option<TestRun> {
        // The base may be the very tree that is being proved, and that is always tested.
        self.done.get(key, job.is_repeat).filter(|run| job.is_base || !run.is_remembered)
    }

    pub fn readiness<'a>(&'a mut self, hook: Option<&'a CommitHook>) -> Readiness<'a> {
        Readiness { checkout: &mut self.checkout, hook, cancel: &self.cancel }
    }

    /// Installs what the checks of `tree` need. `Some` stands for the runs that a failure keeps from starting.
    pub fn install(&mut self, tree: &TreeId, observer: &dyn Observer) -> Result<Option<TestRun>> {
        Ok(self.checkout.install(tree)?.map(|output| failed_set_up(output, observer)))
    }

    pub fn with_updated_lockfiles(&mut self, tree: &TreeId) -> Result<TreeId> {
        self.checkout.with_updated_lockfiles(tree)
    }

    pub fn run_hook(
        &mut self,
        hook: &CommitHook,
        name: &str,
        head: &CommitId,
        tree: &TreeId,
        observer: &dyn Observer,
    ) -> Result<HookResult> {
        let rules = self.checkout.rules.clone();
        let set_up = self.checkout.prepare_test_run(tree, &rules.checks())?;
        observer.see(Event::CheckStarted { command: name, on: "the change" });
        let result = match set_up.failure {
            Some(output) => HookResult { run: failed_set_up(output, observer), tree: tree.clone() },
            None => {
                let HookRun { finished, tree } = hook.run(&self.checkout, head, tree, self.limit, &self.cancel)?;
                HookResult { run: self.by_exit_code(&finished), tree }
            }
        };
        tell_ending(&result.run, observer);
        Ok(result)
    }

    pub fn run_message_hooks(
        &mut self,
        hooks: &MessageHooks,
        head: &CommitId,
        tree: &TreeId,
        message: &str,
        observer: &dyn Observer,
    ) -> Result<Wording> {
        hooks.run(&mut self.checkout, head, tree, message, observer, &self.cancel)
    }

    /// Whether the job's runner cannot make its selection, and so runs everything.
    pub fn ignores_scope(&self, job: Job<'_>) -> Result<bool> {
        if matches!(job.scope, Scope::All) {
            return Ok(true);
        }
        Ok(self.invocation(job)? == self.invocation(Job { scope: Scope::All, ..job })?)
    }

    fn key(&self, job: Job<'_>) -> Result<String> {
        let scope = if self.ignores_scope(job)? { Scope::All } else { job.scope };
        Ok(format!("{} {scope:?}", key_of(job.check, job.tree)))
    }

    fn reports(&self) -> PathBuf {
        self.checkout.scratch.join("reports")
    }

    fn invocation(&self, job: Job<'_>) -> Result<Invocation> {
        let Some(suite) = &job.check.suite else {
            return Ok(Invocation { command: job.check.line.clone(), env: Vec::new(), unseen_scope: String::new() });
        };
        let reports = self.reports();
        let prepare = || {
            remove(&reports)?;
            std::fs::create_dir_all(&reports)?;
            suite.invocation(job.scope, &reports)
        };
        prepare().context("prepare the test run")
    }

    fn run_afresh(&mut self, job: Job<'_>) -> Result<TestRun> {
        if !job.check.steps.reads_the_index() {
            return self.run_once(job, GitView::Committed);
        }
        // Its text does not say which of its branches it takes.
        let staged = self.run_once(job, GitView::Base)?;
        if !staged.passed() {
            return Ok(staged);
        }
        let committed = self.run_once(job, GitView::Committed)?;
        Ok(if committed.passed() { staged } else { committed })
    }

    fn run_once(&mut self, job: Job<'_>, git_view: GitView) -> Result<TestRun> {
        let began = Instant::now();
        let set_up = self.checkout.prepare_check(job.tree, &job.check.command, git_view)?;
        job.observer.see(Event::CheckStarted { command: &job.check.command, on: job.tree_name });
        let mut run = match set_up.failure {
            Some(output) => failed_set_up(output, job.observer),
            None => self.execute(job)?,
        };
        if !run.passed() {
            run.output = set_up.warnings.iter().chain([&run.output]).map(String::as_str).collect::<Vec<_>>().join("\n");
        }
        run.stale_lockfiles = set_up.stale_lockfiles;
        run.doubts = set_up.doubts;
        run.own_packages = set_up.own_packages;
        run.took = began.elapsed();
        tell_ending(&run, job.observer);
        Ok(run)
    }

    fn execute(&mut self, job: Job<'_>) -> Result<TestRun> {
        let invocation = self.invocation(job)?;
        let progress = |bytes: &[u8]| job.observer.see(Event::Output(bytes));
        let process = self.checkout.shell.command_with(&self.checkout.aimed_here(&invocation.command), &invocation.env);
        let limit = job.limit.map_or(self.limit, |limit| limit.min(self.limit));
        let finished = std::thread::scope(|scope| {
            scope.spawn(compile_patterns);
            process.merged(OUTPUT_KEPT).timeout(limit).on_output(&progress).run(&self.cancel)
        })?;
        let written = self.checkout.written_files()?;
        let mut run = match &job.check.suite {
            Some(suite) => self.by_report(suite, &job.check.command, &finished)?,
            None => self.by_exit_code(&finished),
        };
        for file in written {
            if file.is_modified {
                let rewritten = if is_lockfile(&file.path) { &mut run.rewritten_lockfiles } else { &mut run.rewritten };
                rewritten.insert(file.path.clone());
            }
            run.written.insert(file.path);
        }
        Ok(run)
    }

    fn by_report(&mut self, suite: &suite::Suite, command: &str, finished: &Finished) -> Result<TestRun> {
        let output = finished.text();
        let worktree = &self.checkout.worktree;
        let results =
            suite.read(&output, &self.reports(), &worktree.dir, worktree.others_at_the_last_look()?.as_deref());
        let whole = self.checkout.relative(&output);
        let run = TestRun {
            code: finished.code(),
            ending: finished.ending(),
            output: suite::digest(&whole, DIGEST_BYTES) + &finished.blocked_note(),
            cannot_start: results.tests.is_empty() && suite::cannot_start(command, finished.code(), &output),
            results,
            ..TestRun::default()
        };
        self.keep_if_long(&run, &whole);
        Ok(run)
    }

    fn by_exit_code(&mut self, finished: &Finished) -> TestRun {
        let output = self.checkout.relative(&finished.excerpt(DIGEST_BYTES));
        let run = TestRun { code: finished.code(), ending: finished.ending(), output, ..TestRun::default() };
        if !run.passed() {
            self.keep_if_long(&run, &self.checkout.relative(&finished.text()));
        }
        run
    }

    fn keep_if_long(&mut self, run: &TestRun, whole: &str) {
        if whole.len() > DIGEST_BYTES {
            self.long_outputs.keep(run, whole);
        }
    }
}

fn key_of(check: &Check, tree: &TreeId) -> String {
    format!("{tree} {} {:?}", check.suite.is_some(), check.line)
}

/// While the tests run, so that the verdict need not wait for it.
fn compile_patterns() {
    prepare_explanations();
    suite::prepare_digest();
    suite::prepare_reasons();
    prepare_patterns();
}

fn tell_ending(run: &TestRun, observer: &dyn Observer) {
    let has_unloaded = !run.results.unloaded.is_empty();
    observer.see(Event::CheckEnded { passed: run.passed(), has_unloaded, summary: &run.summary() });
}

fn failed_set_up(output: String, observer: &dyn Observer) -> TestRun {
    observer.see(Event::Warning(&output));
    TestRun { ending: "the set-up failed".into(), output, cannot_start: true, ..TestRun::default() }
}
