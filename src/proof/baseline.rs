//! The main suite on the base, which runs while the model takes its first steps.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::compare::is_known;
use super::test_run::TestRun;
use crate::types::text::{clip, list};
use crate::types::{Cancel, Error, Event, Observer, Result};

pub(super) struct Baseline {
    result: Receiver<Result<TestRun>>,
    thread: JoinHandle<()>,
}

impl Baseline {
    pub fn start(run: impl FnOnce() -> Result<TestRun> + Send + 'static) -> Self {
        let (sender, result) = mpsc::channel();
        Self { result, thread: std::thread::spawn(move || drop(sender.send(run()))) }
    }

    /// `None` if it has not ended within `timeout`.
    pub fn wait(&self, timeout: Duration, cancel: &Cancel) -> Result<Option<TestRun>> {
        let began = Instant::now();
        loop {
            cancel.check()?;
            match self.result.recv_timeout(timeout.saturating_sub(began.elapsed()).min(Cancel::POLL)) {
                Ok(run) => return run.map(Some),
                Err(RecvTimeoutError::Timeout) if began.elapsed() < timeout => {}
                Err(_) => return Ok(None),
            }
        }
    }

    pub fn join(self) {
        let _ = self.thread.join();
    }
}

/// Tells the user how the base did, and returns what the model should hear. Tests that cannot even start are an
/// error, so that no budget is spent on them.
pub(super) fn news(
    run: &TestRun,
    command: &str,
    known_failures: &[String],
    observer: &dyn Observer,
) -> Result<Option<String>> {
    if run.cannot_start {
        return Err(Error::usage(
            format!("`{command}` cannot start on the base ({}):\n{}", run.ending, clip(run.output.trim(), 2000)),
            "it runs in a fresh checkout: correct --test, install the runner, or set `checks.setup` in agent.toml",
        ));
    }
    observer.see(Event::Note(&format!("On the base, `{command}`: {}", run.summary())));
    if !run.passed() && !run.found_nothing() && run.failing().is_empty() {
        return Ok(Some(format!("the command fails ({})", run.ending)));
    }
    let failing: Vec<_> = run.failing().into_iter().filter(|id| !is_known(known_failures, id)).collect();
    if failing.is_empty() {
        return Ok(None);
    }
    let names = list(&failing, 10);
    let advice = "Any that the task is not meant to fix can be listed in `checks.known_failures`.";
    observer.see(Event::Note(&format!("Failing already: {names}\n{advice}")));
    Ok(Some(format!("these fail: {names}")))
}
