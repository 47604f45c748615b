//! A shell that stays in its sandbox, so that what one command starts with `&` is there for the next.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::Signal;

use super::capture::Capture;
use super::finished::Finished;
use super::guard::{Guard, OUTPUT_KEPT};
use super::spawn::{Process, Running, Watcher, clean_up};
use crate::sandbox::PortForwarding;
use crate::types::text::shell_word;
use crate::types::threads::lock;
use crate::types::{Cancel, Context, Result};

/// It reads commands on its standard input, and tells on its standard error how each ended.
pub(super) const LINE: &str = r#"exec "${BASH:-sh}" -s"#;
/// Each command has a shell of its own, so `%1` means nothing in the next.
const NAME_JOBS: &str =
    r#"trap 'for job in $(jobs -pr 2>/dev/null); do echo "[process $job goes on; kill $job ends it]"; done' EXIT;"#;
const LATEST_BYTES: usize = 64 << 10;
const STATUS: &str = "status=";
/// A container's engine passes the two streams on by ways of their own.
const ENGINE_DELAY: Duration = Duration::from_millis(100);

/// It ends, with all that was started in it, when this is dropped or the thread that started it ends.
pub(crate) struct LastingShell {
    child: Running,
    input: Arc<PipeWriter>,
    output: Arc<Output>,
    statuses: Mutex<Receiver<String>>,
    guard: Guard,
    _ports: PortForwarding,
}

/// What its commands and their background jobs have printed since the last command ended.
struct Output {
    pipe: PipeReader,
    capture: Mutex<Capture>,
    /// The end of that, until a watcher has seen it.
    latest: Mutex<Vec<u8>>,
}

impl LastingShell {
    pub(super) fn start(mut process: Process<'_>, guard: Guard) -> io::Result<Self> {
        let (input_end, input) = io::pipe()?;
        let (pipe, output_end) = io::pipe()?;
        let (told, told_end) = io::pipe()?;
        rustix::io::ioctl_fionbio(&pipe, true)?;
        process.command.stdin(input_end).stdout(Stdio::from(output_end)).stderr(told_end).process_group(0);
        let _ports = guard.sandbox.confine(&mut process.command)?;
        let child = Running(process.command.spawn()?);

        let output =
            Arc::new(Output { pipe, capture: Mutex::new(Capture::new(OUTPUT_KEPT)), latest: Mutex::default() });
        let drained = Arc::clone(&output);
        // A job whose pipe is full would stand still.
        std::thread::spawn(move || {
            while rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&drained.pipe, PollFlags::IN)], None)).is_ok()
                && drained.take_in()
            {}
        });
        let (sender, statuses) = mpsc::sync_channel(16);
        std::thread::spawn(move || {
            let lines = BufReader::new(told.take(OUTPUT_KEPT as u64)).lines().map_while(io::Result::ok);
            lines.filter_map(|line| Some(line.strip_prefix(STATUS)?.to_owned())).try_for_each(|code| sender.send(code))
        });
        Ok(Self { child, input: Arc::new(input), output, statuses: Mutex::new(statuses), guard, _ports })
    }

    /// Gives itself back unless the command has ended it, or has run out of time and can be ended in no other way.
    pub(super) fn run(
        mut self,
        line: &str,
        timeout: Duration,
        watcher: Watcher<'_>,
        cancel: &Cancel,
    ) -> Result<(Finished, Option<Self>)> {
        let line = format!("{NAME_JOBS} {line}");
        self.output.end_what_came_meanwhile();
        let script = format!("\"${{BASH:-sh}}\" -c {} </dev/null 2>&1; echo \"{STATUS}$?\" >&2\n", shell_word(&line));
        let input = Arc::clone(&self.input);
        // A shell that has ended shows that below, and one that was stopped would never take it all.
        std::thread::spawn(move || (&*input).write_all(script.as_bytes()));
        let began = Instant::now();
        let status = loop {
            cancel.check()?;
            watcher(&std::mem::take(&mut *lock(&self.output.latest)));
            match self.statuses.get_mut().unwrap_or_else(PoisonError::into_inner).recv_timeout(Cancel::POLL) {
                Ok(code) => {
                    break Some(ExitStatus::from_raw(i32::from(code.parse::<u8>().context("read a status")?) << 8));
                }
                Err(RecvTimeoutError::Timeout) if began.elapsed() < timeout => {}
                Err(RecvTimeoutError::Timeout) => break None,
                Err(RecvTimeoutError::Disconnected) => break Some(ExitStatus::from_raw(Signal::KILL.as_raw())),
            }
        };
        if self.guard.clean_up.is_some() {
            std::thread::sleep(ENGINE_DELAY);
        }
        self.output.take_in();
        let capture = std::mem::replace(&mut *lock(&self.output.capture), Capture::new(OUTPUT_KEPT));
        let dropped = capture.dropped();
        let mut finished =
            Finished { status, timeout, dropped, stdout: capture.into_bytes(), stderr: Vec::new(), blocked: None };
        self.guard.review(&mut finished);
        let shell = if finished.code().is_some() { Some(self) } else { None };
        Ok((finished, shell))
    }
}

impl Output {
    /// Sets what background jobs printed between two commands apart from what the next one prints.
    fn end_what_came_meanwhile(&self) {
        self.take_in();
        let mut capture = lock(&self.capture);
        if !capture.is_empty() {
            capture.push(b"\n[the above was printed in the background, before this command]\n");
        }
    }

    /// Reads all that the pipe held when this was called. Says whether it is still open.
    fn take_in(&self) -> bool {
        let mut capture = lock(&self.capture);
        let mut buffer = vec![0; rustix::io::ioctl_fionread(&self.pipe).map_or(0, |bytes| bytes as usize).max(1)];
        match (&self.pipe).read(&mut buffer) {
            Ok(length) => {
                capture.push(&buffer[..length]);
                let mut latest = lock(&self.latest);
                if latest.len() > LATEST_BYTES {
                    latest.clear();
                }
                latest.extend_from_slice(&buffer[..length]);
                length > 0
            }
            Err(error) => matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted),
        }
    }
}

impl Drop for LastingShell {
    fn drop(&mut self) {
        // If it cannot be asked, it is killed all the same.
        let _ = self.child.ask_to_end();
        self.guard.clean_up.iter().for_each(|words| clean_up(words));
    }
}
