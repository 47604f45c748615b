use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};

use super::capture::Capture;
use super::finished::Finished;
use super::guard::Guard;
use crate::sandbox::Sandbox;
use crate::types::{Cancel, Context, Result};

/// How long output is still read after the process has ended, in case an escaped grandchild holds the pipe.
const DRAIN: Duration = Duration::from_millis(300);

/// How long a supervisor gets to end all that it has adopted.
const SWEEP: Duration = Duration::from_secs(5);

pub(super) type Watcher<'a> = &'a dyn Fn(&[u8]);

pub(crate) struct Process<'a> {
    pub(super) command: Command,
    pub(super) guard: Option<Guard>,
    input: Option<Vec<u8>>,
    timeout: Duration,
    keep: usize,
    merged: bool,
    attended: bool,
    on_output: Option<Watcher<'a>>,
}

impl<'a> Process<'a> {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        #[expect(clippy::disallowed_methods, reason = "this is the one spawner")]
        let command = Command::new(program);
        let timeout = Duration::from_secs(3600);
        Self {
            command,
            guard: None,
            input: None,
            timeout,
            keep: usize::MAX,
            merged: false,
            attended: false,
            on_output: None,
        }
    }

    pub(super) fn of_words(words: &[OsString]) -> Self {
        let mut words = words.iter();
        Self::new(words.next().cloned().unwrap_or_default()).args(words)
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn dir(mut self, dir: &Path) -> Self {
        self.command.current_dir(dir);
        self
    }

    pub fn envs(mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        self.command.envs(variables);
        self
    }

    pub fn without_envs(mut self, names: &[&str]) -> Self {
        for name in names {
            self.command.env_remove(name);
        }
        self
    }

    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(bytes.into()), ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Reads both streams as one, in order, and keeps at most `keep` bytes of it.
    pub fn merged(self, keep: usize) -> Self {
        Self { merged: true, keep, ..self }
    }

    /// Keeps at most `keep` bytes of each stream.
    pub fn keeping(self, keep: usize) -> Self {
        Self { merged: false, keep, ..self }
    }

    /// Stays in the terminal's foreground group, so that it can ask for a passphrase.
    pub fn attended(self, attended: bool) -> Self {
        Self { attended, ..self }
    }

    pub fn on_output(self, watcher: Watcher<'a>) -> Self {
        Self { on_output: Some(watcher), ..self }
    }

    pub fn run(mut self, cancel: &Cancel) -> Result<Finished> {
        cancel.check()?;
        let program = self.command.get_program().to_string_lossy().into_owned();
        let guard = self.guard.take();
        let confined = guard.as_ref().map(|guard| guard.sandbox.confine(&mut self.command));
        let _ports = confined.transpose().context("set up the sandbox")?;
        let is_supervised = guard.is_some() && Sandbox::IS_SUPERVISED;
        let mut finished = self.supervise(is_supervised, cancel).context(format!("run {program}"))?;
        if let Some(guard) = guard {
            if let (Some(words), None) = (&guard.clean_up, finished.code()) {
                clean_up(words);
            }
            guard.review(&mut finished);
        }
        cancel.check()?;
        Ok(finished)
    }

    fn supervise(self, is_supervised: bool, cancel: &Cancel) -> io::Result<Finished> {
        let Self { mut command, input, timeout, keep, merged, attended, on_output, .. } = self;
        let (out, out_end) = io::pipe()?;
        let (err, err_end) = io::pipe()?;
        command.stderr(if merged { out_end.try_clone()? } else { err_end }).stdout(out_end);
        command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
        if !attended {
            command.process_group(0);
        }
        let mut child = Running(command.spawn()?);
        // It holds our copies of the pipes' write ends, which would hide the end of the output.
        drop(command);
        if let Some((mut stdin, bytes)) = child.0.stdin.take().zip(input) {
            // A process may end without reading its input; its exit code tells the rest.
            std::thread::spawn(move || stdin.write_all(&bytes));
        }

        let err = if merged { None } else { Some(err) };
        let mut streams = [Some(out), err].map(|pipe| Stream { pipe, capture: Capture::new(keep) });
        let began = Instant::now();
        let mut last_open = began;
        let mut ended = child.has_ended()?;
        while !ended && began.elapsed() < timeout && !cancel.is_cancelled() {
            if read_ready(&mut streams, on_output)? {
                last_open = Instant::now();
            } else {
                // A process that has closed its output is mostly about to end.
                std::thread::sleep((last_open.elapsed() / 10).clamp(Duration::from_micros(100), Cancel::POLL));
            }
            ended = child.has_ended()?;
        }
        if is_supervised && !ended {
            child.ask_to_end()?;
        }
        child.kill();
        let status = child.0.wait()?;
        let killed = Instant::now();
        while killed.elapsed() < DRAIN && read_ready(&mut streams, on_output)? {}
        let [stdout, stderr] = streams.map(|stream| stream.capture);
        Ok(Finished {
            status: if ended { Some(status) } else { None },
            timeout,
            dropped: stdout.dropped(),
            stdout: stdout.into_bytes(),
            stderr: stderr.into_bytes(),
            blocked: None,
        })
    }
}

/// It must run after an interrupt too, and fails if the container is gone already.
pub(super) fn clean_up(words: &[OsString]) {
    let _ = Process::of_words(words).timeout(Duration::from_secs(30)).run(&Cancel::default());
}

struct Stream {
    /// `None` once it has closed.
    pipe: Option<PipeReader>,
    capture: Capture,
}

/// Waits briefly for output and takes what there is. Returns whether any pipe was still open.
fn read_ready(streams: &mut [Stream; 2], watcher: Option<Watcher<'_>>) -> io::Result<bool> {
    let mut open: Vec<_> =
        streams.iter().flat_map(|stream| &stream.pipe).map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    if open.is_empty() {
        return Ok(false);
    }
    match poll(&mut open, Timespec::try_from(Cancel::POLL).ok().as_ref()) {
        Err(rustix::io::Errno::INTR) => return Ok(true),
        other => other?,
    };
    let ready: Vec<bool> = open.iter().map(|pipe| !pipe.revents().is_empty()).collect();
    let mut buffer = [0; 65536];
    for (stream, is_ready) in streams.iter_mut().filter(|stream| stream.pipe.is_some()).zip(ready) {
        let (Some(pipe), true) = (&mut stream.pipe, is_ready) else { continue };
        match pipe.read(&mut buffer)? {
            0 => stream.pipe = None,
            length => {
                stream.capture.push(&buffer[..length]);
                if let Some(watch) = watcher {
                    watch(&buffer[..length]);
                }
            }
        }
    }
    Ok(true)
}

/// A child that is ended, with its whole group, on every way out.
pub(super) struct Running(pub Child);

impl Running {
    /// Does not reap the child: while it is a zombie, its id cannot pass to another process group.
    pub fn has_ended(&self) -> io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(Pid::from_child(&self.0)), options)?.is_some())
    }

    pub fn ask_to_end(&self) -> io::Result<()> {
        kill_process(Pid::from_child(&self.0), Signal::TERM)?;
        let asked = Instant::now();
        while !self.has_ended()? && asked.elapsed() < SWEEP {
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    fn kill(&mut self) {
        // Either fails only when there is nothing left to end.
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.kill();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.has_ended().is_ok() {
            self.kill();
            let _ = self.0.wait();
        }
    }
}
