//! Set-up and the main suite on the base. The suite runs while the model takes its first steps.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::compare::is_known;
use super::executor::TestExecutor;
use super::test_run::TestRun;
use crate::types::text::{clip, fenced, list};
use crate::types::{Cancel, Error, Event, Observer, Result};

/// A runner that cannot start has failed by then.
pub(super) const FIRST_WAIT: Duration = Duration::from_secs(2);
/// How long the work on a large tree is put off for the first request, which it would slow down.
const LONGEST_HEAD_START: Duration = Duration::from_secs(1);

pub(super) struct Baseline {
    /// `None` for a run with no test command.
    result: Receiver<Result<Option<TestRun>>>,
    ready: Receiver<Duration>,
    /// Ends the head start.
    go: Sender<()>,
    thread: JoinHandle<()>,
}

/// Lets the first request go. It does so by itself once the suite starts after an install, and when it is dropped.
pub(super) struct Ready {
    signal: Sender<Duration>,
    go: Mutex<Receiver<()>>,
}

impl Ready {
    pub fn has_nothing_to_install(&self) {
        let _ = self.signal.send(Duration::ZERO);
    }

    /// Returns once the first request is about to go.
    pub fn give_a_head_start(&self) {
        let _ = self.go.lock().map(|go| go.recv_timeout(LONGEST_HEAD_START));
    }
}

impl Observer for Ready {
    fn see(&self, event: Event<'_>) {
        if matches!(event, Event::CheckStarted { .. }) {
            let _ = self.signal.send(FIRST_WAIT);
        }
    }
}

impl Baseline {
    /// Whoever has waited for the `executor` finds the result there.
    pub fn start(
        executor: Arc<Mutex<TestExecutor>>,
        run: impl FnOnce(&mut TestExecutor, &Ready) -> Result<Option<TestRun>> + Send + 'static,
    ) -> Self {
        let (sender, result) = mpsc::channel();
        let (signal, ready) = mpsc::channel();
        let (go, told_to_go) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            let signal = Ready { signal, go: Mutex::new(told_to_go) };
            match lock(&executor) {
                Ok(mut executor) => drop(sender.send(run(&mut executor, &signal))),
                Err(error) => drop(sender.send(Err(error))),
            }
        });
        Self { result, ready, go, thread }
    }

    /// Waits for what has to be installed. Gives how much longer a suite that cannot start would take to show it.
    pub fn wait_until_ready(&self, cancel: &Cancel) -> Result<Duration> {
        loop {
            cancel.check()?;
            match self.ready.recv_timeout(Cancel::POLL) {
                Err(RecvTimeoutError::Timeout) => {}
                ended => return Ok(ended.unwrap_or_default()),
            }
        }
    }

    /// `None` if it has not ended within `timeout`, or there is no suite.
    pub fn wait(&self, timeout: Duration, cancel: &Cancel) -> Result<Option<TestRun>> {
        self.end_head_start();
        let began = Instant::now();
        loop {
            cancel.check()?;
            match self.result.recv_timeout(timeout.saturating_sub(began.elapsed()).min(Cancel::POLL)) {
                Ok(run) => return run,
                Err(RecvTimeoutError::Timeout) if began.elapsed() < timeout => {}
                Err(_) => return Ok(None),
            }
        }
    }

    pub fn end_head_start(&self) {
        let _ = self.go.send(());
    }

    pub fn join(self) {
        self.end_head_start();
        let _ = self.thread.join();
    }
}

pub(super) fn lock(executor: &Mutex<TestExecutor>) -> Result<MutexGuard<'_, TestExecutor>> {
    executor.lock().map_err(|_| Error::outside("the run of the base's tests crashed"))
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
        return Ok(Some(format!("the command fails ({}):\n{}", run.ending, fenced("", &clip(run.output.trim(), 600)))));
    }
    let failing: Vec<_> = run.failing().into_iter().filter(|id| !is_known(known_failures, id)).collect();
    if failing.is_empty() {
        return Ok(None);
    }
    let mut names = list(&failing, 10);
    if let Some((unit, error)) = run.results.load_errors.iter().find(|(unit, _)| failing.contains(&unit.as_str())) {
        names += &format!("\n{unit} does not load: {error}");
    }
    let advice = "Any that the task is not meant to fix can be listed in `checks.known_failures`.";
    observer.see(Event::Note(&format!("Failing already: {names}\n{advice}")));
    Ok(Some(format!("these fail: {names}")))
}
