//! Cycles that lend the model to a sandboxed child, which takes user namespaces.

mod slow;

use serde_json::json;

use super::toy::*;
use crate::kit::*;

/// With `--max-steps=2`, a contestant takes two replies whether or not it solves its task.
fn turn(solves: bool) -> [Reply; 2] {
    if solves { [raise_rates(), say("Raise the rates")] } else { [read("rates.py"), read("test_rates.py")] }
}

/// A change of prompt, and then pairs in which the parent and the child fare as given.
fn contest(pairs: usize, parent: bool, child: bool) -> World {
    let world = troubled_toy();
    world.model.script([write(PROMPT_FILE, "Be careful.\n"), say("Ask for care")]);
    world.model.script((0..pairs).flat_map(|_| [turn(parent), turn(child)]).flatten());
    world
}

#[test]
#[ignore = "needs user namespaces"]
fn a_prompt_that_wins_the_paired_test_is_accepted() {
    let world = contest(9, false, true);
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
    let run = assert_rejected(&contest(5, true, false), &["--max-steps=2"], &["lost the paired test"]);
    assert_eq!(row(&run, "Held-out"), ["5 of 5", "0 of 5"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_prompt_that_is_ahead_when_the_budget_ends_is_rejected() {
    assert_rejected(&contest(1, false, true), &["--max-steps=2", "--judge-pairs=1"], &["within the budget"]);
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
