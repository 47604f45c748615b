//! A value from standard input that must not appear on the screen.

use std::io::{self, IsTerminal, Read};

use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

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
    // At Ctrl-C rpassword raises the signal, which must not end the process while the echo is off.
    let cancel = Cancel::default();
    signal_hook::flag::register(signal_hook::consts::SIGINT, cancel.flag()).context("listen for Ctrl-C")?;
    // rpassword asks first and turns the echo off after, which would show what is typed at once.
    let usual = tcgetattr(io::stdin()).context("read the terminal's settings")?;
    let mut silent = usual.clone();
    silent.local_modes.remove(LocalModes::ECHO | LocalModes::ISIG);
    tcsetattr(io::stdin(), OptionalActions::Now, &silent).context("turn the echo off")?;
    let typed = rpassword::prompt_password(format!("Value of {} (not shown): ", printable(name)));
    // The rest of a paste would otherwise go to the shell.
    tcsetattr(io::stdin(), OptionalActions::Flush, &usual).context("turn the echo on again")?;
    cancel.check()?;
    match typed {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(String::new()),
        typed => typed.context("read the value"),
    }
}
