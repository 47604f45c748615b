//! Does a task, and takes the answers to the model's questions from standard input.
//!
//! `cargo run --example questions -- REPOSITORY`
#![allow(clippy::print_stdout)]

use agent::{Decision, Status, Task};

fn typed_answer(question: &str) -> Option<String> {
    println!("{question}");
    std::io::stdin().lines().next()?.ok()
}

fn main() -> Result<(), agent::Error> {
    let repository = std::env::args().nth(1).unwrap_or(".".into());
    let mut outcome = Task::new("Fix the Diwali promotion discount bug so that all unit tests pass.")
        .repository(&repository)
        .approve_with(|_| Decision::Approve)
        .answer_with(typed_answer)
        .run()?;
    // With nobody to answer, the run is kept. Another process could take it up days later.
    if outcome.status == Status::Blocked {
        outcome = Task::answer(&outcome.run, "Do what the tests expect.")
            .repository(&repository)
            .approve_with(|_| Decision::Approve)
            .run()?;
    }
    println!("{}: {}", outcome.status, outcome.summary);
    Ok(())
}
