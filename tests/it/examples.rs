//! The programs in `example/`.

use std::path::Path;
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::kit::*;

#[track_caller]
fn run_example(world: &World, name: &str) -> Run {
    start_example(world, name).finish().exits(0)
}

#[track_caller]
fn start_example(world: &World, name: &str) -> Running {
    start_example_with(world, name, &[])
}

#[track_caller]
fn start_example_with(world: &World, name: &str, args: &[&str]) -> Running {
    let test_binary = std::env::current_exe().unwrap();
    let example = test_binary.ancestors().nth(2).unwrap().join("examples").join(name);
    assert!(
        example.is_file(),
        "{} is not built: run plain `cargo test`, or `cargo build --examples`",
        example.display()
    );
    Running::start(world.command(example).arg(&world.repo.path).args(args).current_dir(world.path("home")))
}

#[test]
fn pull_request_does_the_task_and_prints_the_url() {
    let world = World::shop();
    world.model.script([fix()]);
    let run = run_example(&world, "pull_request");

    let pull = world.github.only_pull();
    assert_eq!(pull["head"]["ref"], "fix/diwali-discount");
    assert_eq!(world.github.repo.file_at("fix/diwali-discount", CALCULATOR), fixed_calculator());
    assert_mentions(&run.stdout, &[pull["html_url"].as_str().unwrap()]);
}

#[test]
fn apply_edit_needs_no_model_and_prints_the_branch() {
    let world = World::shop().without_model();
    let run = run_example(&world, "apply_edit");

    let branch = world.repo.branches().into_iter().find(|branch| branch != "trunk").unwrap();
    assert_eq!(world.repo.file_at(&branch, CALCULATOR), fixed_calculator());
    assert_mentions(&run.stdout, &[&branch]);
}

#[test]
fn questions_answers_one_as_it_comes_and_one_afterwards() {
    let world = World::shop();
    world.model.script([ask("Which sale?"), ask("Which rate?"), fix()]);
    let run = start_example(&world, "questions").wait_for("Which sale?").send("Diwali\n").finish().exits(0);
    assert_mentions(&world.model.told(0), &["Diwali"]);
    assert_mentions(&world.model.told(1), &["what the tests expect"]);
    assert_mentions(&run.stdout, &["verified"]);
}

#[test]
fn events_tells_the_run_in_order_and_hides_a_secret_that_comes_in_pieces() {
    let secret = "marigold-7Hq2Lw9Xc4";
    let world = World::shop();
    world.put(".env", format!("TILL_PASSWORD={secret}\n"));
    let pieces = ["It is ", &secret[..9], &secret[9..], ", or mari"].map(|piece| json!({"content": piece}));
    world.model.script([call("search_code", json!({"query": secret})), fix(), deltas(pieces, Some("stop"))]);
    let run = run_example(&world, "events");

    let events: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let (outcome, events) = events.split_last().unwrap();
    let of_kind = |kind: &'static str| events.iter().filter(move |event| event["event"] == kind);
    let mut kinds: Vec<_> = events.iter().map(|event| event["event"].as_str().unwrap()).collect();
    kinds.retain(|kind| !["note", "warning"].contains(kind));
    kinds.dedup();
    let steps = ["started", "step", "tool_call", "step", "tool_call", "diff", "step", "text"];
    assert_eq!(kinds[..10], [&steps[..], &["check_started", "check_ended"]].concat());
    assert_eq!(
        json!([of_kind("started").next().unwrap()["run"], "verified"]),
        json!([outcome["run"], outcome["status"]])
    );
    let said: String = of_kind("text").map(|event| event["text"].as_str().unwrap()).collect();
    assert!(said.starts_with("It is ") && said.ends_with(", or mari"), "{said}");
    assert_omits(&run.stdout, &[&secret[..9], &secret[9..]]);
}

#[test]
fn resume_cancels_a_request_and_another_process_finishes_the_run() {
    let world = World::shop();
    let (release, held) = mpsc::channel::<()>();
    world.model.script([fix(), later(move || held.recv().map_or(say("Too late"), |()| say("Released")))]);
    let mut running = start_example(&world, "resume");
    eventually(|| (world.model.steps().len() == 2).then_some(())).unwrap();
    let cancelled = running.send("\n").finish().exits(130);
    drop(release);
    assert_mentions(&cancelled.stdout, &["edit_file"]);
    let id = cancelled.stdout.trim_end().rsplit(' ').next().unwrap();
    assert_eq!(world.repo.branches(), ["trunk"]);

    let resumed = start_example_with(&world, "resume", &[id]).finish().exits(0);
    assert_mentions(&resumed.stdout, &[&format!("verified: {id}")]);
    assert_eq!(world.model.steps().len(), 3);
}

#[test]
fn resume_decides_the_diff_that_a_run_waits_for() {
    let world = World::shop();
    world.model.script([fix(), say("Raise the rate")]);
    let id = world.task_without_yes(&[]).ends("waiting").field("run");
    assert_mentions(&start_example_with(&world, "resume", &[&id]).finish().exits(0).stdout, &["verified"]);
    assert_mentions(&start_example_with(&world, "resume", &["nothing"]).finish().exits(1).stderr, &["nothing"]);
}

#[test]
fn verify_tells_a_fix_from_an_edited_test() {
    let world = World::shop().without_model();
    let edited = shop_file("test_suite.py").replace("def test_diwali_total", "def diwali_total");
    for (branch, path, content, code, words) in
        [("fix", CALCULATOR, fixed_calculator(), 0, "verified"), ("cheat", "test_suite.py", edited, 3, "tests_missing")]
    {
        world.repo.git(&["switch", "--create", branch, "trunk"]);
        world.put(path, content);
        world.repo.commit_all("Make the tests pass");
        assert_mentions(
            &start_example_with(&world, "verify", &[branch, "trunk"]).finish().exits(code).stdout,
            &[words],
        );
    }
}

#[test]
fn async_tasks_does_two_at_once_and_cancels_the_one_that_loses() {
    let world = World::shop();
    world.model.go_on_with(|task, step| match (task.contains("Diwali"), step) {
        (true, 0) => fix(),
        (true, _) => say("Raise the rate"),
        (false, _) => shell("sleep 6000"),
    });
    let run = start_example_with(&world, "async_tasks", &["Wait for the stock", TASK]).finish().exits(0);
    assert_mentions(&run.stdout, &["interrupted: Wait for the stock", &format!("verified: {TASK}")]);
}

#[test]
fn the_stop_hook_sends_a_failing_turn_back_once() {
    let mut world = World::shop().without_model();
    world.put_first_on_path(Path::new(env!("CARGO_BIN_EXE_agent")).parent().unwrap());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/example/stop_hook/prove-turn");
    let hook = |event: &str, input: &str| Running::start(world.command(script).arg(event)).send(input).finish();

    hook("start", "").exits(0);
    hook("stop", "{}").exits(0);
    world.put(CALCULATOR, shop_file(CALCULATOR).replace("0.05", "0.07"));
    assert_mentions(&hook("stop", "{}").exits(2).stderr, &["test_diwali_total"]);
    hook("stop", r#"{"stop_hook_active": true}"#).exits(0);
    world.put(CALCULATOR, fixed_calculator());
    assert_mentions(&hook("stop", "{}").exits(0).stderr, &["verified"]);
}
