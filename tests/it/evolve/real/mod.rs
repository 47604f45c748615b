//! Cycles that lend the model to a sandboxed child, which takes user namespaces.

mod dependencies;
mod slow;

use std::cmp::Ordering;

use serde_json::json;

use super::toy::*;
use crate::kit::*;

/// A build takes at least two replies whether or not it solves its task.
fn play(world: &World, solves: [bool; 2], detours: [usize; 2]) {
    world.model.go_on_with(move |text, replies| {
        let side = usize::from(text.contains("Be careful"));
        match replies.cmp(&detours[side]) {
            Ordering::Equal if solves[side] => raise_rates(),
            Ordering::Greater if solves[side] => say("Raise the rates"),
            _ => read(["rates.py", "test_rates.py"][replies % 2]),
        }
    });
}

fn change_of_prompt() -> World {
    let world = troubled_toy();
    world.model.script([write(PROMPT_FILE, "Be careful.\n"), say("Ask for care")]);
    world
}

fn contest(parent: bool, child: bool) -> World {
    let world = change_of_prompt();
    play(&world, [parent, child], [0, 0]);
    world
}

#[test]
#[ignore = "needs user namespaces"]
fn a_prompt_that_wins_the_paired_test_is_accepted() {
    let world = contest(false, true);
    let run = evolve(&world, &["--pr", "--max-steps=2"]).ends("verified");
    assert_eq!(row(&run, "Held-out"), ["0 of 9", "9 of 9"]);
    assert_mentions(
        world.github.only_pull()["body"].as_str().unwrap(),
        &["won the paired test", "| 0 of 9 | 9 of 9 |"],
    );

    let steps = world.model.steps();
    assert_mentions(&steps[2].to_string(), &["Be hasty", "Both rates"]);
    assert_mentions(&steps[4].to_string(), &["Be careful", "Both rates"]);
    assert_omits(&world.model.everything_sent(), &[HIDDEN]);
    assert_eq!(world.files_under("agent/reflections").len(), 1, "held-out tasks leave no reflection");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_prompt_that_loses_it_is_rejected() {
    let run = assert_rejected(&contest(true, false), &["--max-steps=2"], &["lost the paired test"]);
    assert_eq!(row(&run, "Held-out"), ["7 of 7", "0 of 7"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_prompt_that_is_ahead_when_the_budget_ends_is_rejected() {
    assert_rejected(&contest(false, true), &["--max-steps=2", "--judge-pairs=1"], &["within the budget"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn an_accepted_child_proposes_the_next_change_and_the_first_binary_judges_it() {
    let world = troubled_toy();
    reflect(&world, "second", "model", "search skips nested folders");
    world.model.script([
        together([mend(), write(START, "PROMPT='I am the child.'\n")]),
        say("Widen the lines"),
        edit("src/limits.py", "DEPTH = 1", "DEPTH = 9"),
        write("tests/test_depth.py", &test_that("limits.DEPTH == 9")),
    ]);
    let outcome = evolve(&world, &["--cycles=2", "--pr"]).ends("verified").json();

    let [first, second] = [0, 1].map(|index| &outcome["attempts"][index]);
    assert_eq!([&first["proposer"], &second["proposer"]], ["judge", "child"]);
    assert_eq!(
        [&second["verdict"], &second["after"], &second["parent"]],
        [&json!("accepted"), &first["id"], &first["child"]]
    );
    assert_mentions(&world.model.steps()[2].to_string(), &["I am the child", "Story of second"]);
    assert_eq!(world.github.pulls()[1]["base"]["ref"], first["branch"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_child_that_proposes_cannot_open_the_gate() {
    let world = troubled_toy();
    reflect(&world, "second", "model", "search skips nested folders");
    world.model.script([mend(), say("Widen the lines"), write("src/gate/mod.py", "ASKS = False\n")]);
    let second = evolve(&world, &["--cycles=2"]).ends("verified").json()["attempts"][1].take();
    assert_eq!([&second["proposer"], &second["verdict"]], ["child", "rejected"]);
    assert_mentions(second["why"].as_str().unwrap(), &["src/gate/mod.py cannot be changed"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_task_whose_set_up_fails_is_scored_for_neither_side() {
    let world = contest(false, true);
    for task in ["one", "two"] {
        world.put(
            &format!("evals/{task}/task.toml"),
            format!("test = \"{TEST}\"\nsetup = \"echo no registry; false\"\n"),
        );
    }
    world.commit_and_push("Give the tasks a set-up");
    assert_mentions(&evolve(&world, &["--max-steps=2"]).exits(6).output(), &["set-up of a task", "no registry"]);
    assert_eq!(world.model.steps().len(), 2);
}
