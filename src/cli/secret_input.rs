//! A value from standard input that must not appear on the screen.

use std::io::{self, IsTerminal, Read};
use std::sync::mpsc;

use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

use super::output::to_stderr;
use super::signals;
use crate::types::text::{from_saved, printable};
use crate::types::{Cancel, Context, Error, Result};

const MOST_BYTES: usize = 64 << 10;

pub(super) fn read(name: &str) -> Result<String> {
    let text = if io::stdin().is_terminal() { typed(name)? } else { piped()? };
    Ok(text.trim().into())
}

fn piped() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes).context("read standard input")?;
    if bytes.len() > MOST_BYTES {
        return Err(Error::usage("the value is larger than 64 KiB", "pipe in the value alone"));
    }
    Ok(from_saved(&bytes))
}

fn typed(name: &str) -> Result<String> {
    // Ctrl-C must not end the process while the echo is off.
    let cancel = Cancel::default();
    signals::forward_to(&cancel)?;
    let usual = tcgetattr(io::stdin()).context("read the terminal's settings")?;
    let mut silent = usual.clone();
    silent.local_modes.remove(LocalModes::ECHO);
    tcsetattr(io::stdin(), OptionalActions::Now, &silent).context("turn the echo off")?;
    to_stderr(&format!("Value of {} (not shown): ", printable(name)));
    let line = line(&cancel);
    to_stderr("\n");
    // The rest of a paste would otherwise go to the shell.
    tcsetattr(io::stdin(), OptionalActions::Flush, &usual).context("turn the echo on again")?;
    line
}

fn line(cancel: &Cancel) -> Result<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || sender.send(io::stdin().lines().next().transpose()));
    loop {
        cancel.check()?;
        if let Ok(line) = lines.recv_timeout(Cancel::POLL) {
            return line.map(Option::unwrap_or_default).context("read the value");
        }
    }
}
