//! Does a task until Enter is pressed. Given the id that it then prints, it goes on with that run.
//!
//! `cargo run --example resume -- REPOSITORY [RUN]`
#![allow(clippy::print_stdout)]

use std::process::ExitCode;

use agent::{Decision, Event, Task};

fn main() -> Result<ExitCode, agent::Error> {
    let mut arguments = std::env::args().skip(1);
    let repository = arguments.next().unwrap_or(".".into());
    let task = match arguments.next() {
        Some(run) => Task::resume(run),
        None => Task::new("Fix the Diwali promotion discount bug so that all unit tests pass."),
    };

    let handle = task.cancel_handle();
    std::thread::spawn(move || {
        if std::io::stdin().lines().next().is_some() {
            handle.cancel();
        }
    });

    let outcome = task
        .repository(repository)
        .approve_with(|_| Decision::Approve)
        .on_event(|event| {
            if let Event::ToolCall { tool, subject, .. } = event {
                println!("{} {subject:?}", tool.escape_debug());
            }
        })
        .run()?;
    println!("{}: {}", outcome.status, outcome.run);
    Ok(outcome.status.exit_code().into())
}
