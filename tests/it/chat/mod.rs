//! Conversations, typed at a terminal and piped in.

mod approvals;
mod commands;
mod hand_edits;
mod other_runs;
mod terminal;

use rustix::process::Signal;

use crate::kit::*;

fn chat(world: &World, lines: &[&str], flags: &[&str]) -> Run {
    let mut running = world.start(&[&["chat", "--test", TEST], flags].concat());
    running.send(&(lines.join("\n") + "\n")).finish().exits(0)
}

fn users_file(world: &World, name: &str) -> String {
    std::fs::read_to_string(world.repo.path.join(name)).unwrap()
}

#[test]
fn a_question_gets_an_answer_and_no_check_or_commit() {
    let world = World::shop();
    world.model.script([read(CALCULATOR), say("It is five percent."), say("Yes, of the subtotal.")]);
    let run = chat(&world, &["What is the rate?", "Of the subtotal?", "/diff", "/cost", "/cots"], &[]);
    assert_mentions(
        &run.stdout,
        &["five percent", "Nothing has been changed", "3 steps, 300 tokens in", "Did you mean /cost"],
    );
    let steps = world.model.steps();
    let earlier = steps[1]["messages"].as_array().unwrap();
    assert_eq!(steps[2]["messages"].as_array().unwrap()[..earlier.len()], earlier[..]);
    assert_eq!(world.repo.git(&["branch", "--list", "agent/*"]), "");
}

#[test]
fn a_failing_change_is_not_committed_and_can_be_undone() {
    let world = World::shop();
    world.model.script([set_rate("0.05", "0.07"), say("Try seven"), fix(), say("Raise the rate to ten")]);
    let run = chat(
        &world,
        &["Fix it", "/commit", "/undo", "/undo", "Again", "/diff", "/test", "/commit"],
        &["--yes", "--json"],
    );
    assert_mentions(&run.stderr, &["Nothing was committed", "are undone", "nothing to undo", "Every check passes"]);
    assert_mentions(&world.model.told(1), &["AssertionError", "undid", "Again"]);
    assert_eq!((run.field("status"), world.committed(&run, CALCULATOR)), ("verified".into(), fixed_calculator()));
    assert_eq!(run.field("branch"), "agent/raise-rate-ten");
    assert_eq!(world.repo.git(&["log", "-1", "--format=%s", &run.field("branch")]).trim(), "Raise the rate to ten");
}

#[test]
fn later_commits_go_to_the_same_branch_and_pull_request() {
    let world = World::shop();
    world.model.script([fix(), say("Raise the rate"), set_rate("0.10", "0.10  # Diwali"), say("Name the sale")]);
    let run = chat(&world, &["Fix it", "/pr", "Add a comment", "/pr Say which sale"], &["--yes", "--json"]);
    let subjects = world.github.repo.git(&["log", "--format=%s", &run.field("branch")]);
    assert_eq!(subjects.lines().collect::<Vec<_>>(), ["Say which sale", "Raise the rate", "Open the shop"]);
    let [pull] = &world.github.pulls()[..] else { panic!("not one pull request") };
    assert_mentions(pull["body"].as_str().unwrap(), &[&run.field("commit")[..12]]);
    assert_eq!(world.repo.sha(&run.field("branch")), run.field("commit"));
}

#[test]
fn a_closed_chat_goes_on_unless_a_new_one_is_asked_for() {
    let world = World::shop();
    world.model.script([fix(), say("Raise the rate"), say("You asked for a fix."), say("Hello.")]);
    chat(&world, &["Fix the rate"], &["--yes"]);
    let run = chat(&world, &["/compact", "What did I ask?", "/diff"], &[]);
    assert_mentions(&run.stdout, &["Going on", "Compacted", "+DIWALI_DISCOUNT_RATE = 0.10"]);
    assert_mentions(&world.model.steps()[2].to_string(), &["Fix the rate", "What did I ask?"]);
    assert_mentions(&world.start(&["resume"]).send("/cost\n").finish().exits(0).stdout, &["3 steps"]);
    chat(&world, &["Hi"], &["--new"]);
    assert_omits(&world.model.steps()[3].to_string(), &["Fix the rate"]);
}

#[test]
fn a_plan_changes_nothing_and_neither_does_an_unapproved_edit() {
    let world = World::shop();
    let plan = call("update_plan", serde_json::json!({"steps": [{"text": "Double the rate"}]}));
    world.model.script([plan, fix(), say("That is the plan."), fix(), say("Very well.")]);
    let run = chat(&world, &["/plan the fix", "/plan", "Do it", "Leave it", "/diff"], &[]);
    assert_mentions(&world.model.told(1), &["only plans"]);
    assert_mentions(&run.stdout, &["Double the rate", "not approved", "Nothing has been changed"]);
}

#[test]
fn sigterm_ends_a_chat_that_waits_for_input() {
    let world = World::shop();
    world.model.script([say("Ready.")]);
    let mut running = world.start(&["chat"]);
    running.send("Hello\n").wait_for("Ready.").signal(Signal::TERM);
    assert!(eventually(|| running.has_ended().then_some(())).is_some());
}

#[test]
fn a_question_that_is_open_does_not_keep_a_plan_from_being_carried_out() {
    let world = World::shop();
    world.model.script([ask("Which rate?"), fix(), say("Raise the rate")]);
    assert_mentions(&chat(&world, &["/plan the fix", "/go", "/diff"], &["--yes"]).stdout, &["= 0.10"]);
}
