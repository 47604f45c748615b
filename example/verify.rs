//! Runs the proof for a branch, with no model, and exits as `agent verify` does.
//!
//! `cargo run --example verify -- REPOSITORY BRANCH BASE`
#![allow(clippy::print_stdout)]

use std::process::ExitCode;

use agent::Task;

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [repository, branch, base] = &arguments[..] else { return Err("usage: verify REPOSITORY BRANCH BASE".into()) };

    let outcome = Task::verify(branch).repository(repository).base(base).run()?;
    println!("{}", outcome.status);
    for reason in &outcome.reasons {
        println!("  {reason}");
    }
    Ok(outcome.status.exit_code().into())
}
