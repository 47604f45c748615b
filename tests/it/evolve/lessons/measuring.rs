//! The paired test of lessons, with a model whose success depends on one.

use serde_json::{Value, json};

use super::super::toy::{RATES_TASK, evolve, put_task, raise_rates, reflect};
use crate::kit::*;

const LESSON: &str = "Both rates live in one file.";

/// `solves` says how the model does without the lesson, and with it.
fn proposing(solves: [bool; 2]) -> World {
    let world = World::shop();
    put_task(&world, "evals/held-out", "Double what is charged at home and abroad.");
    put_task(&world, "evals/taught", RATES_TASK);
    world.commit_and_push("Add a suite");
    reflect(&world, "ours", "model", "it guessed");
    world.model.script([
        together([
            shell("cat evals/*/hidden/*; git show HEAD"),
            write("AGENTS.md", &format!("## Lessons\n- {LESSON}\n")),
        ]),
        say("Record a lesson"),
    ]);
    world.model.go_on_with(
        move |text, _| {
            if solves[usize::from(text.contains(LESSON))] { raise_rates() } else { read("rates.py") }
        },
    );
    world
}

fn measure(world: &World, flags: &[&str]) -> Run {
    evolve(world, &[&["--lessons", "--pr", "--suite", "evals", "--max-steps=2"], flags].concat())
}

fn solved(run: &Run) -> Value {
    let row = run.json()["table"][0].take();
    json!([row["parent"], row["child"]])
}

#[test]
#[ignore = "takes long"]
fn a_helpful_lesson_is_accepted_on_tasks_that_did_not_teach_it() {
    let world = proposing([false, true]);
    put_task(&world, "evals/broken", "Lower the fees.");
    world.put("evals/broken/task.toml", "test = 'no-such-runner'");
    assert_eq!(solved(&measure(&world, &[]).ends("verified")), json!(["0 of 9", "9 of 9"]));
    let pull = world.github.only_pull();
    assert_eq!(pull["draft"], false);
    let figures = [
        "solves more",
        "9 pairs of runs, on 1 task",
        "| Without | With |",
        "| 0 of 9 | 9 of 9 |",
        "`Steps` | 18 | 18 |",
        "`Tokens` |",
    ];
    assert_mentions(pull["body"].as_str().unwrap(), &figures);
    assert_omits(&Value::from(&world.model.steps()[2..]).to_string(), &["Initech"]);
    assert_omits(&world.model.everything_sent(), &["held-out-marker"]);
}

#[test]
#[ignore = "takes long"]
fn a_harmful_lesson_and_a_useless_one_are_not_and_neither_is_measured_twice() {
    for (solves, flags, why) in
        [([true, false], "--judge-pairs=9", "fewer"), ([true, true], "--judge-pairs=2", "not win")]
    {
        let world = proposing(solves);
        assert_mentions(&measure(&world, &[flags]).ends("failed").field("summary"), &[why]);
        measure(&world, &[flags]).ends("no_change");
        assert_eq!(world.repo.branches(), ["trunk"]);
        world.github.assert_nothing_published();
    }
}

#[test]
fn one_that_a_maintainer_asked_for_and_that_does_no_harm_is_a_draft() {
    let world = proposing([true, true]);
    world.github.add_pull(BOT, "acme", "agent/fix", "<!-- agent:end of proof -->");
    world.github.review_pull(41, "maintainer", "", "Keep both rates in one file.");
    assert_eq!(measure(&world, &["--judge-pairs=1"]).ends("needs_review").json()["reasons"], json!(["unmeasured"]));
    assert_mentions(world.github.pulls()[1]["body"].as_str().unwrap(), &["| 1 of 1 | 1 of 1 |", "no gain"]);
}

#[test]
fn neither_resume_nor_an_outage_gets_a_lesson_past_the_test() {
    let world = proposing([true, false]);
    world.model.script([http_error(401, "invalid_api_key")]);
    let stopped = measure(&world, &["--judge-pairs=1"]).exits(6);
    assert_mentions(&stopped.stderr, &["paired test stopped"]);
    assert_mentions(&world.resume(&["--yes"]).field("summary"), &["once `agent evolve --lessons` has measured"]);
    assert_mentions(
        &evolve(&world, &["--lessons", "--pr", "--judge-pairs=1", "--max-steps=2"]).ends("failed").stderr,
        &["1 of 1"],
    );
    world.github.assert_nothing_published();
}

#[test]
fn the_tasks_can_come_from_the_history() {
    let world = World::shop();
    world.put(CALCULATOR, fixed_calculator());
    world.put("test_suite.py", shop_file("test_suite.py") + "# Passes now.\n");
    world.commit_and_push("Give ten percent off");
    reflect(&world, "ours", "model", "it guessed");
    world.model.script([write("AGENTS.md", &format!("## Lessons\n- {LESSON}\n")), say("Record a lesson")]);
    world.model.go_on_with(|text, _| if text.contains(LESSON) { fix() } else { read(CALCULATOR) });
    let run = evolve(&world, &["--lessons", "--mine", "--judge-pairs=1", "--max-steps=2"]).ends("failed");
    assert_eq!(solved(&run), json!(["0 of 1", "1 of 1"]));
}
