//! A coding agent whose pull requests carry their own proof.
//!
//! ```no_run
//! use agent::{Decision, Task};
//!
//! let outcome = Task::new("Fix the Diwali discount so that all unit tests pass.")
//!     .test("python3 -m unittest -v")
//!     .pull_request()
//!     .approve_with(|_| Decision::Approve)
//!     .run()?;
//! println!("{}: {}", outcome.status, outcome.summary);
//! # Ok::<(), agent::Error>(())
//! ```
//!
//! Start at [`Task`]. It also [verifies](Task::verify) any branch, [reports progress](Task::on_event), can be
//! [cancelled](Task::cancel_handle) and [resumed](Task::resume), and [runs in async code](Task::run_async).

mod action;
mod agent;
mod cli;
mod config;
mod ecosystem;
mod edit;
mod eval;
mod evolve;
mod facade;
mod files;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz_targets;
mod gate;
mod git;
mod github;
mod index;
mod journal;
mod mcp;
mod model;
mod net;
mod process;
mod prompts;
mod proof;
mod publish;
mod reflection;
mod sandbox;
mod serve;
mod shell;
mod skills;
mod syntax;
mod task;
mod tools;
mod trace;
mod types;
mod workers;
mod workspace;

pub use facade::{CancelHandle, Event, Task};
pub use types::{
    Approval, CrossCheck, Decision, Error, ErrorKind, Evidence, Lines, Notice, NoticeCode, Outcome, PullRequest,
    Reason, Status, Tests, Usage,
};

/// The `agent` binary's entry point. It is not part of the library's API.
#[doc(hidden)]
pub fn run_command_line() -> std::process::ExitCode {
    cli::main()
}
