use std::sync::mpsc;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{answer, column, eval, suite};
use crate::kit::{World, assert_mentions, eventually, http_error, later, say};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/eval-v1.json");

fn file(world: &World, name: &str) -> String {
    world.path(name).display().to_string()
}

/// Results of `total` tasks, of which the first `passed` pass.
fn made_up(world: &World, passed: usize, total: usize) -> String {
    let mut results: Value = serde_json::from_slice(&std::fs::read(FIXTURE).unwrap()).unwrap();
    let task = |n: usize| {
        let mut task = results["tasks"][0].clone();
        (task["id"], task["passed"], task["steps"]) = (json!(format!("t{n:04}")), json!(n < passed), json!(passed));
        task
    };
    (results["tasks"], results["planned"]) = ((0..total).map(task).collect(), json!([]));
    world.put_outside(&format!("{passed}-of-{total}.json"), results.to_string())
}

#[test]
fn an_outage_is_counted_apart_and_redone_under_the_same_flags_only() {
    let world = World::empty();
    let (suite, out) = (suite(&world, &["a", "b"]), file(&world, "new/out.json"));
    world.model.script(answer("n * 2").into_iter().chain([http_error(429, "insufficient_quota")]));
    let first = eval(&world, &[&suite, "--out", &out]).exits(6).json();
    assert_eq!(json!([first["passed"], first["failed"], first["errors"], first["rate"]]), json!([1, 0, 1, 1.0]));

    eval(&world, &[&suite, "--out", &out, "--max-steps", "9"]).is_refused(&["max_steps"]);
    world.model.script(answer("n * 2"));
    let second = eval(&world, &[&suite, "--out", &out]).exits(0).json();
    assert_eq!((&second["passed"], &second["tasks"][0]), (&json!(2), &first["tasks"][0]));
}

#[test]
fn ctrl_c_keeps_what_is_finished() {
    let world = World::empty();
    let (suite, out) = (suite(&world, &["a", "b"]), file(&world, "out.json"));
    let (_release, held) = mpsc::channel::<()>();
    let stall = later(move || {
        let _ = held.recv();
        say("Too late")
    });
    world.model.script(answer("n * 2").into_iter().chain([stall]));
    let mut running = world.start(&["eval", &suite, "--out", &out]);
    eventually(|| (world.model.steps().len() == 3).then_some(())).unwrap();
    running.signal(Signal::INT);
    assert_mentions(&running.finish().exits(130).stdout, &["Passed 1 of 1", "goes on"]);
    assert_eq!(eval(&world, &["merge", &out]).exits(6).json()["missing"], json!(["b"]));
    assert!(world.files_under("tmp").is_empty());
}

#[test]
fn shards_merge_into_the_whole_and_a_replay_is_no_solve_rate() {
    let world = World::empty().without_model();
    let edit =
        json!({"name": "edit_file", "arguments": {"path": "calc.py", "old_string": "n + 1", "new_string": "n * 2"}});
    let replies =
        world.put_outside("replies.jsonl", format!("{}\n{}\n", json!({"calls": [edit]}), json!({"text": "Done"})));
    let (suite, model) = (suite(&world, &["a", "b", "c"]), format!("replay:{replies}"));
    let [one, two] = ["1", "2"].map(|index| {
        let out = file(&world, &format!("{index}.json"));
        eval(&world, &[&suite, "--model", &model, "--jobs", "2", "--shard", &format!("{index}/2"), "--out", &out])
            .exits(0);
        out
    });
    assert_eq!(column(&eval(&world, &["merge", &two, &one]).exits(0).json(), "id"), json!(["a", "b", "c"]));
    assert_mentions(&world.agent(&["eval", "merge", &one, &two]).stdout, &["Passed 3 of 3", "no solve rate"]);
    eval(&world, &["merge", &one, FIXTURE]).is_refused(&["run differently", "model"]);
}

#[test]
fn results_of_version_1_open_and_newer_ones_are_refused() {
    let world = World::empty();
    let found = eval(&world, &["merge", FIXTURE]).exits(6).json();
    assert_eq!(json!([found["passed"], found["failed"], found["errors"]]), json!([1, 1, 1]));
    eval(&world, &["merge", &world.put_outside("next.json", r#"{"version": 2}"#)]).is_refused(&["newer"]);
}

#[test]
fn the_figures_are_those_of_the_textbook() {
    let world = World::empty();
    let shown = |args: &[&str]| world.agent(&[&["eval"], args].concat()).exits(0).stdout;
    let [two, seven, eight] = [2, 7, 8].map(|passed| made_up(&world, passed, 10));
    assert_mentions(&shown(&["merge", &eight]), &["80.0% (95% interval 49.0% to 94.3%)"]);
    // Six tosses of a coin all fall alike 2 times in 64, and five 2 times in 32.
    assert_mentions(&shown(&["compare", &two, &eight]), &["B passes more", "p = 0.031", "(+6.0): more than noise"]);
    assert_mentions(&shown(&["compare", &eight, &two]), &["A passes more"]);
    assert_mentions(&shown(&["compare", &two, &seven]), &["passes could be noise", "p = 0.06"]);
    let found = eval(&world, &["compare", &two, &made_up(&world, 2, 11)]).exits(0).json();
    assert_eq!(json!([found["p"], found["pairs"], found["unpaired"]]), json!([1.0, 10, ["t0010"]]));
}

#[test]
fn a_task_that_the_model_fails_with_bad_calls_counts_against_the_rate() {
    let world = World::shop();
    let suite = suite(&world, &["a", "b"]);
    let garbled = std::iter::repeat_with(|| crate::kit::http_error(400, "tool_use_failed")).take(7);
    world.model.script(answer("n * 2").into_iter().chain(garbled));
    let results = eval(&world, &[&suite]).exits(0).json();
    assert_eq!(column(&results, "status"), serde_json::json!(["verified", "failed"]));
    assert_eq!(results["rate"], 0.5);
}

#[test]
fn a_worker_is_measured_under_its_name() {
    let world = World::empty().without_model();
    crate::workers::employ(&world, "printf 'def double(n):\\n    return n * 2\\n' > calc.py");
    let run = eval(&world, &[&suite(&world, &["double"])]).exits(0);
    assert_eq!(json!([run.json()["passed"], run.json()["arm"]["model"]]), json!([1, "worker:helper"]));
    assert_mentions(&run.stderr, &["hidden tests"]);
}
