//! Takes a task through to a pull request. It needs a model and a GitHub token; see `.env.example`.
//!
//! Run it on a repository made from `tests/dummy_project`: `cargo run --example pull_request -- FOLDER`

use std::io::{Write, stdout};

use agent::{Approval, Decision, Task};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let repository = std::env::args().nth(1).ok_or("usage: pull_request FOLDER")?;
    let outcome = Task::new("Fix the Diwali promotion discount bug so that all unit tests pass.")
        .repository(repository)
        .test("python3 -m unittest -v")
        .branch("fix/diwali-discount")
        .title("Raise the Diwali discount to 10%")
        .body("Customers got half of the discount that we promised.")
        .pull_request()
        .approve_with(|approval: &Approval| match approval {
            Approval::Diff(diff) if diff.lines().count() <= 40 => Decision::Approve,
            _ => Decision::Reject("Make a small edit, and run nothing but the tests.".into()),
        })
        .run()?;

    let pull_request = outcome.pr.ok_or(outcome.summary)?;
    writeln!(stdout(), "{}: {}", outcome.status, pull_request.url)?;
    Ok(())
}
