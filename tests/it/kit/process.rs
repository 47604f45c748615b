//! A program while it runs, and what it left when it ended.

use std::fmt::{self, Display};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tempfile::NamedTempFile;

/// Polls until there is a value. The limit only turns a hang into a failure; no test depends on speed.
/// `TEST_WAIT_SECONDS` shortens it, to see a hang sooner.
pub(crate) fn eventually<T>(mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let seconds = std::env::var("TEST_WAIT_SECONDS").map_or(600, |seconds| seconds.parse().unwrap());
    let deadline = Instant::now() + Duration::from_secs(seconds);
    while Instant::now() < deadline {
        if let Some(value) = probe() {
            return Some(value);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    None
}

/// Its whole process group is killed if it is dropped while it still runs.
pub(crate) struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    /// How much of standard output [`Self::wait_for`] has passed.
    seen: usize,
}

impl Running {
    pub(crate) fn start(command: &mut Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        command.stdin(Stdio::piped()).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let child = command.process_group(0).spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        Self { child, stdout, stderr, seen: 0 }
    }

    pub(crate) fn send(&mut self, input: &str) -> &mut Self {
        self.child.stdin.as_mut().unwrap().write_all(input.as_bytes()).unwrap();
        self
    }

    /// Waits for the text on standard output, after whatever was waited for last.
    #[track_caller]
    pub(crate) fn wait_for(&mut self, text: &str) -> &mut Self {
        let found = eventually(|| {
            let ended = self.has_ended();
            let found = contents(&self.stdout)[self.seen..].find(text);
            (ended || found.is_some()).then_some(found)
        });
        let Some(at) = found.flatten() else { panic!("{text:?} never appeared\n{}", self.so_far()) };
        self.seen += at + text.len();
        self
    }

    pub(crate) fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process_group(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Closes standard input and waits for the end.
    #[track_caller]
    pub(crate) fn finish(&mut self) -> Run {
        drop(self.child.stdin.take());
        let ended = eventually(|| self.has_ended().then_some(()));
        let run = self.so_far();
        assert!(ended.is_some(), "it hangs\n{run}");
        // The quoted output of a failing Rust test is indented.
        let is_own_panic = |line: &str| line.starts_with("thread '") && line.contains("panicked at");
        assert!(!run.output().lines().any(is_own_panic), "{run}");
        run
    }

    fn so_far(&mut self) -> Run {
        let code = self.child.try_wait().unwrap().and_then(|status| status.code());
        Run { code, stdout: contents(&self.stdout), stderr: contents(&self.stderr) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.has_ended() {
            self.signal(Signal::KILL);
            self.child.wait().unwrap();
        }
    }
}

fn contents(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned()
}

pub(crate) struct Run {
    code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        let parsed = serde_json::from_str(&self.stdout);
        assert!(parsed.is_ok(), "standard output is not one JSON value\n{self}");
        parsed.unwrap()
    }

    /// A string field of the `--json` object.
    #[track_caller]
    pub(crate) fn field(&self, name: &str) -> String {
        let Value::String(text) = self.json()[name].take() else { panic!("`{name}` is not a string\n{self}") };
        text
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Asserts the `--json` status, and the exit code that belongs to it.
    #[track_caller]
    pub(crate) fn ends(self, status: &str) -> Self {
        assert_eq!(self.field("status"), status, "{self}");
        self.exits(match status {
            "verified" | "planned" => 0,
            "failed" => 1,
            "needs_review" => 3,
            "waiting" => 4,
            "no_change" => 5,
            "error" => 6,
            "blocked" => 7,
            "interrupted" => 130,
            other => panic!("there is no status {other}"),
        })
    }

    /// Asserts the exit code of wrong usage or set-up, and key words of the message.
    #[track_caller]
    pub(crate) fn is_refused(&self, words: &[&str]) {
        assert_eq!(self.code, Some(2), "{self}");
        super::assert_mentions(&self.stderr, words);
    }
}

impl Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit code {:?}\n--- stdout\n{}\n--- stderr\n{}", self.code, self.stdout, self.stderr)
    }
}
