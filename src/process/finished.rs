//! How a process ended, and what it printed.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use crate::types::secrets::redact;
use crate::types::text::{clip, strip_ansi};

pub(crate) struct Finished {
    /// `None` when the time limit ended it.
    pub(super) status: Option<ExitStatus>,
    pub(super) timeout: Duration,
    pub(super) dropped: usize,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// What the sandbox seems to have stopped, and the setting that allows it.
    pub blocked: Option<String>,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.code() == Some(0)
    }

    /// `None` when a signal or the time limit ended it.
    pub fn code(&self) -> Option<i32> {
        self.status?.code()
    }

    pub fn ran_out_of_time(&self) -> bool {
        self.status.is_none()
    }

    /// `exit 1`, `timed out after 5 s` or `killed by signal 9`.
    pub fn ending(&self) -> String {
        match self.status.map(|status| (status.code(), status.signal())) {
            None => format!("timed out after {} s", self.timeout.as_secs()),
            Some((Some(code), _)) => format!("exit {code}"),
            Some((None, signal)) => format!("killed by signal {}", signal.unwrap_or_default()),
        }
    }

    /// Standard output as plain text, without secrets.
    pub fn text(&self) -> String {
        redact(&strip_ansi(&String::from_utf8_lossy(&self.stdout))).into_owned()
    }

    /// [`Self::text`] within about `limit` bytes.
    pub fn excerpt(&self, limit: usize) -> String {
        let excerpt = clip(self.text().trim_end(), limit).into_owned() + &self.blocked_note();
        match self.dropped {
            0 => excerpt,
            dropped => format!("[{} bytes of output in all]\n{excerpt}", dropped + self.stdout.len()),
        }
    }

    /// A line to put after the output. Empty if nothing was blocked.
    pub fn blocked_note(&self) -> String {
        self.blocked.as_ref().map(|what| format!("\n[{what}]")).unwrap_or_default()
    }

    /// What a failed process said about it.
    pub fn complaint(&self) -> String {
        let said = String::from_utf8_lossy(&self.stderr);
        if said.trim().is_empty() { self.ending() } else { clip(&redact(&strip_ansi(said.trim())), 4000).into_owned() }
    }
}
