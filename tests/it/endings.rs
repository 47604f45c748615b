//! The ways a run ends other than by going well at once.

use std::sync::mpsc;

use rustix::process::Signal;
use serde_json::json;

use crate::kit::*;

fn wrong_guesses() -> [Reply; 3] {
    [set_rate("0.05", "0.07"), say("All tests pass now."), set_rate("0.07", "0.08")]
}

#[test]
fn a_false_claim_of_success_gets_the_failure_back() {
    let world = World::shop();
    world.model.script([set_rate("0.05", "0.07"), say("All tests pass now."), set_rate("0.07", "0.10")]);
    let run = world.task(&[]).ends("verified");

    assert_mentions(&world.model.told(1), &["test_diwali_total", "93000 != 90000"]);
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
}

#[test]
fn the_step_limit_leaves_a_patch_and_no_commit() {
    let world = World::shop();
    world.model.script(wrong_guesses());
    let run = world.task(&["--pr", "--max-steps", "3"]).ends("failed");

    assert_eq!(json!([run.json()["reasons"], run.json()["commit"]]), json!([["step_limit"], null]));
    assert_eq!(world.model.steps().len(), 3);
    assert_eq!(world.repo.branches(), ["trunk"]);
    world.github.assert_nothing_published();
    world.repo.git(&["apply", &run.field("patch")]);
    assert_mentions(&world.repo.git(&["diff"]), &["+DIWALI_DISCOUNT_RATE = 0.08"]);
}

#[test]
fn a_reflection_holds_a_header_the_story_and_the_diagnosis() {
    let world = World::shop();
    world.model.script(wrong_guesses());
    let run = world.task(&["--max-steps", "3"]).ends("failed");

    let reflection = &world.files_under("agent/reflections")[std::path::Path::new(&run.field("reflection"))];
    let (header, story) = reflection.strip_prefix("+++\n").unwrap().split_once("\n+++\n").unwrap();
    let header: serde_json::Value = toml::from_str(header).unwrap();
    assert_eq!(
        json!([header["version"], header["run"], header["reasons"]]),
        json!([1, run.field("run"), ["step_limit"]])
    );
    assert_mentions(
        story,
        &[TASK, "edit_file", "test_diwali_total", "+DIWALI_DISCOUNT_RATE = 0.08", Model::STOCK_SENTENCE],
    );
}

#[test]
fn the_reflections_setting_chooses_the_folder() {
    let world = World::shop();
    world.configure(&format!("reflections = {:?}\n", world.path("lessons")));
    world.model.script(wrong_guesses());
    let run = world.task(&["--max-steps", "1"]).ends("failed");
    assert!(world.files_under("lessons").contains_key(std::path::Path::new(&run.field("reflection"))), "{run}");
}

#[test]
fn changing_nothing_is_no_success() {
    let world = World::shop_with(&[(CALCULATOR, &fixed_calculator())]);
    world.model.script([say("The rate is already right.")]);
    let run = world.task(&["--pr"]).ends("no_change");

    assert!(run.json()["commit"].is_null());
    assert_eq!(world.repo.branches(), ["trunk"]);
    world.github.assert_nothing_published();
}

#[test]
fn changing_nothing_while_tests_fail_is_a_failure() {
    World::shop().task(&["--max-steps", "2"]).ends("failed");
}

#[test]
fn plan_changes_nothing_and_resume_carries_it_out() {
    let world = World::shop();
    world.model.script([
        write("early.txt", "Too soon.\n"),
        shell("touch early.log"),
        call("update_plan", json!({"steps": [{"text": "Correct the constant", "files": [CALCULATOR]}]})),
        say("One line must change."),
    ]);
    let planned = world.agent(&["task", TASK, "--test", TEST, "--plan", "--yes"]).exits(0);
    assert_mentions(&planned.stdout, &["Correct the constant"]);
    assert_mentions(&planned.output(), &["agent resume"]);
    assert_eq!(world.repo.branches(), ["trunk"]);

    world.model.script([fix()]);
    let run = world.resume(&[]).ends("verified");
    assert_eq!(world.changed(&run), [CALCULATOR]);
    assert_mentions(&world.model.steps()[4].to_string(), &["Correct the constant"]);
}

#[test]
fn a_signal_interrupts_a_request_and_resume_keeps_the_work() {
    for signal in [Signal::INT, Signal::TERM] {
        let world = World::shop();
        let (release, held) = mpsc::channel::<()>();
        let stall = later(move || {
            held.recv().unwrap_err();
            say("Too late.")
        });
        world.model.script([fix(), stall]);
        let mut agent = world.start(&["task", TASK, "--test", TEST, "--yes", "--json"]);
        eventually(|| (world.model.steps().len() == 2 || agent.has_ended()).then_some(())).unwrap();
        agent.signal(signal);
        let interrupted = agent.finish().ends("interrupted");
        drop(release);
        assert_mentions(&interrupted.stderr, &["agent resume"]);
        assert_eq!(world.repo.branches(), ["trunk"]);

        let run = world.resume(&[]).ends("verified");
        assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
    }
}

#[test]
fn a_linter_that_no_change_could_pass_is_named_in_the_result() {
    let world = World::shop();
    world.model.script([fix()]);
    let run = world.task(&["--check", "echo No stubs; false", "--max-steps", "2"]).ends("failed");
    assert_mentions(&run.field("summary"), &["No stubs", "fails on the base too"]);
}
