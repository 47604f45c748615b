//! The tests on the base, which run while the model takes its first steps.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::bench::Subject;
use super::compare::is_known;
use super::memory::Recall;
use super::runners::Scope;
use super::trial::Trial;
use super::{Prover, lock};
use crate::types::secrets::redact;
use crate::types::text::{clip, list};
use crate::types::{Cancel, Error, Event, Result};

/// A runner that cannot start has failed by then.
const FIRST_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Baseline {
    result: Receiver<Result<Trial>>,
    thread: JoinHandle<()>,
}

impl Prover {
    pub fn start_baseline(&mut self) {
        let Some(tests) = self.tests.clone() else { return };
        let (bench, tree, (sender, result)) = (Arc::clone(&self.bench), self.base_tree.clone(), mpsc::channel());
        let thread = std::thread::spawn(move || {
            // Unwatched, since its progress would cut through the model's words.
            let on = Subject { tree: &tree, name: "the base", recall: Recall::Any, observer: &() };
            let _ = sender.send(lock(&bench).and_then(|mut bench| bench.test(&tests, Scope::All, on)));
        });
        self.baseline = Some(Baseline { result, thread });
    }

    /// How long the first request should wait for the baseline: not at all for a command that has started here before.
    pub fn baseline_wait(&self) -> Duration {
        let has_started = std::fs::read_to_string(&self.started_mark).is_ok_and(|known| known == self.commands());
        if has_started { Duration::ZERO } else { FIRST_TIMEOUT }
    }

    fn commands(&self) -> String {
        redact(&format!("{:?}", (&self.rules.test, &self.rules.setup))).into_owned()
    }

    pub fn can_start(&self, tree: &str) -> Result<bool> {
        let Some(tests) = &self.tests else { return Ok(false) };
        Ok(!self.bench()?.test(tests, Scope::All, self.candidate(tree))?.cannot_start)
    }

    /// Waits at most `timeout` for the baseline. Once it has ended, tells the user, and returns what the model should
    /// hear. Tests that cannot even start are an error, so that no budget is spent on them.
    pub fn baseline_news(&mut self, timeout: Duration) -> Result<Option<String>> {
        let (Some(baseline), Some(tests)) = (&self.baseline, &self.tests) else { return Ok(None) };
        let began = Instant::now();
        let trial = loop {
            self.cancel.check()?;
            match baseline.result.recv_timeout(timeout.saturating_sub(began.elapsed()).min(Cancel::POLL)) {
                Ok(trial) => break trial?,
                Err(RecvTimeoutError::Timeout) if began.elapsed() < timeout => {}
                Err(_) => return Ok(None),
            }
        };
        self.baseline = None;
        // Without the mark, the next run only waits a little longer.
        let _ = std::fs::write(&self.started_mark, if trial.cannot_start { String::new() } else { self.commands() });
        if trial.cannot_start {
            return Err(Error::usage(
                format!(
                    "`{}` cannot start on the base ({}):\n{}",
                    tests.command,
                    trial.ending,
                    clip(trial.output.trim(), 2000)
                ),
                "it runs in a fresh checkout: correct --test, install the runner, or set `checks.setup` in agent.toml",
            ));
        }
        self.observer.see(Event::Note(&format!("On the base, `{}`: {}", tests.command, trial.summary())));
        let failing: Vec<_> =
            trial.failing().into_iter().filter(|id| !is_known(&self.rules.known_failures, id)).collect();
        if failing.is_empty() {
            let fails = !trial.passed() && !trial.found_nothing() && trial.failing().is_empty();
            return Ok(fails.then(|| format!("the command fails ({})", trial.ending)));
        }
        let names = list(&failing, 10);
        let advice = "Any that the task is not meant to fix can be listed in `checks.known_failures`.";
        self.observer.see(Event::Note(&format!("Failing already: {names}\n{advice}")));
        Ok(Some(format!("these fail: {names}")))
    }
}

impl Drop for Prover {
    /// The checkout must be idle before its lease ends.
    fn drop(&mut self) {
        self.cancel.cancel();
        if let Some(baseline) = self.baseline.take() {
            let _ = baseline.thread.join();
        }
    }
}
