//! A process that stays, to be spoken with over its standard input and output.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::spawn::{Process, Running};
use crate::sandbox::{Backend, Policy, Sandbox};
use crate::types::secrets::redact;
use crate::types::text::strip_ansi;

/// How long it gets to end by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(1);
const TAIL_BYTES: usize = 2000;

/// It ends, with all that it started, when this is dropped or the thread that started it ends.
pub(crate) struct Resident {
    child: Running,
    /// The end of its standard error.
    tail: Arc<Mutex<Vec<u8>>>,
    listener: JoinHandle<()>,
}

impl Process<'_> {
    /// Starts it outside the sandbox, but under the supervisor, with `env` as its whole environment.
    pub fn stay(mut self, env: BTreeMap<String, OsString>) -> io::Result<(Resident, ChildStdout, ChildStdin)> {
        let command = &mut self.command;
        command.env_clear().envs(env).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Sandbox { backend: Backend::None, policy: Policy::default() }.confine(command)?;
        let mut child = Running(command.spawn()?);
        let (Some(input), Some(output), Some(mut errors)) =
            (child.0.stdin.take(), child.0.stdout.take(), child.0.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let tail = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&tail);
        let listener = std::thread::spawn(move || {
            let mut buffer = [0; 65536];
            while let (Ok(length @ 1..), Ok(mut kept)) = (errors.read(&mut buffer), kept.lock()) {
                kept.extend(&buffer[..length]);
                let excess = kept.len().saturating_sub(TAIL_BYTES);
                kept.drain(..excess);
            }
        });
        Ok((Resident { child, tail, listener }, output, input))
    }
}

impl Resident {
    /// The last that it wrote to standard error, after a moment for it to finish.
    pub fn last_words(&self) -> String {
        wait_briefly(|| self.listener.is_finished());
        let tail = self.tail.lock().map(|tail| String::from_utf8_lossy(&tail).into_owned()).unwrap_or_default();
        redact(&strip_ansi(tail.trim())).into_owned()
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        wait_briefly(|| self.child.has_ended().unwrap_or(true));
        // If it cannot be asked, it is killed all the same.
        let _ = self.child.ask_to_end();
    }
}

fn wait_briefly(is_done: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_done() && began.elapsed() < GRACE {
        std::thread::sleep(Duration::from_millis(2));
    }
}
