//! Runs commands in the proof's own checkout, which is loaded afresh for each.

use std::time::Duration;

use super::hook::CommitHook;
use super::long_outputs::LongOutputs;
use super::memory::{Memory, Recall};
use super::runners::{self, Scope, Suite, Verdict};
use super::trial::Trial;
use crate::git::remove;
use crate::process::Finished;
use crate::types::{Cancel, Context, Event, Observer, Result};
use crate::workspace::PrivateCheckout;

const DIGEST_BYTES: usize = 6000;
/// Enough for a line on each test of a very large suite.
const OUTPUT_KEPT: usize = 64 << 20;

pub(super) struct Bench {
    pub checkout: PrivateCheckout,
    pub memory: Memory,
    pub long_outputs: LongOutputs,
    pub limit: Duration,
    pub cancel: Cancel,
}

/// The deciding command.
#[derive(Clone)]
pub(super) struct Deciding {
    pub command: String,
    pub suite: Suite,
}

/// A tree to run on, and who is told about it.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub tree: &'a str,
    /// As in "running … on the base".
    pub name: &'a str,
    pub recall: Recall,
    pub observer: &'a dyn Observer,
}

impl Bench {
    pub fn test(&mut self, tests: &Deciding, scope: Scope<'_>, on: Subject<'_>) -> Result<Trial> {
        let key = self.key(tests, scope, on)?;
        if let Some(trial) = self.memory.recall(&key, on.recall) {
            return Ok(trial);
        }
        self.checkout.load(on.tree)?;
        let trial = self.run_suite(tests, scope, on)?;
        self.memory.keep(key, &trial);
        Ok(trial)
    }

    /// The whole suite, with a second chance for what fails here and did not fail on `base`.
    pub fn test_steadily(&mut self, tests: &Deciding, on: Subject<'_>, base: &Trial) -> Result<Trial> {
        let first = self.test(tests, Scope::All, on)?;
        let old = base.failing();
        let newly: Vec<String> = first.failing().difference(&old).map(|id| (*id).into()).collect();
        let is_new = if first.results.runner.is_some() { !newly.is_empty() } else { base.passed() && !first.passed() };
        let could_be_chance =
            first.code.is_some() && !first.cannot_start && newly.iter().all(|id| first.verdict(id).is_some());
        if first.flaky.is_some() || !is_new || !could_be_chance {
            return Ok(first);
        }
        let recovered = |trial: &Trial| match newly.is_empty() {
            true => trial.passed(),
            false => newly.iter().all(|id| trial.verdict(id) == Some(Verdict::Passed)),
        };
        let scope = if newly.is_empty() { Scope::All } else { Scope::Only(&newly) };
        let again = Subject { name: "the same tree again", ..on };
        self.checkout.reload(on.tree)?;
        let mut second = self.run_suite(tests, scope, again)?;
        let key = self.key(tests, Scope::All, on)?;
        // A test that passes alone may still be broken by those that run before it.
        if recovered(&second) && self.key(tests, scope, on)? != key {
            self.checkout.reload(on.tree)?;
            second = self.run_suite(tests, Scope::All, again)?;
        }
        let trial = match recovered(&second) {
            true if newly.is_empty() => Trial { flaky: Some(vec![tests.command.clone()]), ..second },
            true => Trial { flaky: Some(newly), ..second },
            false => Trial { flaky: Some(Vec::new()), ..first },
        };
        self.memory.keep(key, &trial);
        Ok(trial)
    }

    /// A check that is judged by its exit code alone.
    pub fn check(&mut self, command: &str, on: Subject<'_>) -> Result<Trial> {
        let key = self.memory.key(on.tree, &format!("check {command}"));
        if let Some(trial) = self.memory.recall(&key, on.recall) {
            return Ok(trial);
        }
        self.checkout.load(on.tree)?;
        let trial = self.announced(command, on, |bench| {
            let finished = bench.execute(command, &[], on.observer)?;
            Ok(bench.by_exit_code(&finished))
        })?;
        self.memory.keep(key, &trial);
        Ok(trial)
    }

    /// Also gives the tree as the hook left it.
    pub fn hook(&mut self, hook: &CommitHook, name: &str, on: Subject<'_>) -> Result<(Trial, String)> {
        self.checkout.load(on.tree)?;
        let mut tree = on.tree.to_owned();
        let trial = self.announced(name, on, |bench| {
            let ran = hook.run(&bench.checkout, on.tree, bench.limit, &bench.cancel)?;
            tree = ran.tree;
            Ok(bench.by_exit_code(&ran.finished))
        })?;
        Ok((trial, tree))
    }

    /// A selection that the runner cannot make has the key of the whole suite.
    pub fn key(&self, tests: &Deciding, scope: Scope<'_>, on: Subject<'_>) -> Result<String> {
        let invocation = self.invocation(tests, scope)?;
        let spelt = format!("{} {:?} {}", invocation.command, invocation.env, invocation.unseen_scope);
        Ok(self.memory.key(on.tree, &spelt.replace(&*self.checkout.scratch.to_string_lossy(), "")))
    }

    fn invocation(&self, tests: &Deciding, scope: Scope<'_>) -> Result<runners::Invocation> {
        let reports = self.checkout.scratch.join("reports");
        let prepare = || {
            remove(&reports)?;
            std::fs::create_dir_all(&reports)?;
            tests.suite.invocation(scope, &reports)
        };
        prepare().context("prepare the test run")
    }

    fn run_suite(&mut self, tests: &Deciding, scope: Scope<'_>, on: Subject<'_>) -> Result<Trial> {
        self.announced(&tests.command, on, |bench| {
            let invocation = bench.invocation(tests, scope)?;
            let finished = bench.execute(&invocation.command, &invocation.env, on.observer)?;
            let (checkout, output) = (&bench.checkout, finished.text());
            let results = tests.suite.read(&output, &checkout.scratch.join("reports"), &checkout.worktree.dir);
            let whole = checkout.relative(&output);
            let trial = Trial {
                code: finished.code(),
                ending: finished.ending(),
                output: runners::digest(&whole, DIGEST_BYTES) + &finished.blocked_note(),
                cannot_start: results.tests.is_empty()
                    && runners::cannot_start(&tests.command, finished.code(), &output),
                results,
                flaky: None,
            };
            Ok(bench.made_from(trial, &whole))
        })
    }

    /// Sets the checkout up, and tells the observer how `run` went.
    fn announced(
        &mut self,
        command: &str,
        on: Subject<'_>,
        run: impl FnOnce(&mut Self) -> Result<Trial>,
    ) -> Result<Trial> {
        let set_up = self.checkout.provision()?;
        on.observer.see(Event::CheckStarted { command, on: on.name });
        let trial = match set_up {
            Some(output) => {
                on.observer.see(Event::Warning(&output));
                Trial { ending: "the set-up failed".into(), output, cannot_start: true, ..Trial::default() }
            }
            None => run(self)?,
        };
        on.observer.see(Event::CheckEnded { passed: trial.passed(), summary: &trial.summary() });
        Ok(trial)
    }

    fn execute(&self, command: &str, env: &[(String, String)], observer: &dyn Observer) -> Result<Finished> {
        let progress = |bytes: &[u8]| {
            if let Some(line) = String::from_utf8_lossy(bytes).lines().rfind(|line| !line.trim().is_empty()) {
                observer.see(Event::CheckProgress(line));
            }
        };
        let process = self.checkout.shell.command_with(&self.checkout.aimed_here(command), env).merged(OUTPUT_KEPT);
        process.timeout(self.limit).on_output(&progress).run(&self.cancel)
    }

    fn by_exit_code(&mut self, finished: &Finished) -> Trial {
        let output = self.checkout.relative(&finished.excerpt(DIGEST_BYTES));
        let trial = Trial { code: finished.code(), ending: finished.ending(), output, ..Trial::default() };
        if trial.passed() {
            return trial;
        }
        self.made_from(trial, &self.checkout.relative(&finished.text()))
    }

    fn made_from(&mut self, trial: Trial, whole: &str) -> Trial {
        if whole.len() > DIGEST_BYTES {
            self.long_outputs.keep(&trial, whole);
        }
        trial
    }
}
