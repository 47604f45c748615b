//! Does a task, and prints its progress and then its outcome as JSON Lines.
//!
//! `cargo run --example events -- REPOSITORY`
#![allow(clippy::print_stdout)]

use agent::{Decision, Task};
use serde_json::json;

fn main() -> Result<(), agent::Error> {
    let outcome = Task::new("Fix the Diwali promotion discount bug so that all unit tests pass.")
        .repository(std::env::args().nth(1).unwrap_or(".".into()))
        .approve_with(|_| Decision::Approve)
        .on_event(|event| println!("{}", json!(event)))
        .run()?;
    println!("{}", json!(outcome));
    Ok(())
}
