//! Tries several tasks at once under Tokio. The first to be verified wins, and the others are cancelled.
//!
//! `cargo run --example async_tasks -- REPOSITORY TASK...`
#![allow(clippy::print_stdout)]

use agent::{CancelHandle, Decision, Status, Task};
use tokio::task::JoinSet;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let repository = arguments.next().ok_or("usage: async_tasks REPOSITORY TASK...")?;

    let mut handles = Vec::new();
    let mut running = JoinSet::new();
    for text in arguments {
        let task = Task::new(&text).repository(&repository).max_steps(20).approve_with(|_| Decision::Approve);
        handles.push(task.cancel_handle());
        running.spawn(async { (text, task.run_async().await) });
    }

    while let Some(ended) = running.join_next().await {
        match ended? {
            (text, Ok(outcome)) => {
                println!("{}: {text}", outcome.status);
                if outcome.status == Status::Verified {
                    handles.iter().for_each(CancelHandle::cancel);
                }
            }
            (text, Err(error)) => println!("{error}: {text}"),
        }
    }
    Ok(())
}
