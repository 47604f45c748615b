//! Puts a ready-made edit through the gate and the tests, and commits it on a new branch. It needs no model.
//!
//! Run it on a repository made from `tests/dummy_project`: `cargo run --example apply_edit -- FOLDER`

use std::io::{Write, stdout};

use agent::{Approval, Decision, Task};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let repository = std::env::args().nth(1).ok_or("usage: apply_edit FOLDER")?;
    let outcome = Task::edit("discount_calculator.py", "DIWALI_DISCOUNT_RATE = 0.05", "DIWALI_DISCOUNT_RATE = 0.10")
        .repository(repository)
        .test("python3 -m unittest -v")
        .title("Raise the Diwali discount to 10%")
        .approve_with(|_: &Approval| Decision::Approve)
        .run()?;

    let branch = outcome.branch.ok_or(outcome.summary)?;
    writeln!(stdout(), "{}: {branch}", outcome.status)?;
    Ok(())
}
