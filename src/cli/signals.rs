use std::io::IsTerminal;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::types::{Cancel, Context, Result};

/// Turns the signals that ask a program to end into a request to stop, so that the run is left ready to resume.
pub(super) fn forward_to(cancel: &Cancel) -> Result<()> {
    let hangup = if under_nohup() { None } else { Some(SIGHUP) };
    for signal in [SIGINT, SIGTERM].into_iter().chain(hangup) {
        signal_hook::flag::register(signal, cancel.flag()).context("listen for signals")?;
    }
    Ok(())
}

/// A handler would undo `nohup`. Where `/proc` cannot tell, the sign of it is that it takes the terminal away.
fn under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.map_or_else(|| !std::io::stderr().is_terminal(), |mask| mask & (1 << (SIGHUP - 1)) != 0)
}
