//! How often a task runs the tests, as `docs/performance.md` gives it.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use crate::kit::*;

/// The status, and a checksum of the Python files for each run of the suite.
fn trees_tested(script: impl IntoIterator<Item = Reply>, flags: &[&str]) -> (String, Vec<String>) {
    let world = World::shop();
    let log = world.put_outside("log/trees", "");
    world.configure(&format!("[sandbox]\nwrite = [{:?}]\n", world.path("log")));
    world.model.script(script);
    let test = format!("cat *.py | cksum >> '{log}'; python3 -m unittest");
    let run = world.agent(&[&["task", TASK, "--yes", "--json", "--test", &test], flags].concat());
    (run.field("status"), fs::read_to_string(log).unwrap().lines().map(Into::into).collect())
}

#[track_caller]
fn assert_costs(script: impl IntoIterator<Item = Reply>, flags: &[&str], runs: usize) {
    let (status, trees) = trees_tested(script, flags);
    assert_eq!(
        (status.as_str(), trees.len(), BTreeSet::from_iter(&trees).len()),
        ("verified", runs, runs),
        "{trees:?}"
    );
}

fn run_tests() -> Reply {
    call("run_tests", json!({}))
}

#[test]
fn a_fix_costs_two_runs_however_often_the_model_asks() {
    assert_costs([fix()], &[], 2);
    assert_costs([run_tests(), fix(), run_tests(), run_tests()], &[], 2);
}

#[test]
fn a_fix_with_a_new_test_costs_four() {
    let body = "import discount_calculator as d; self.assertEqual(d.DIWALI_DISCOUNT_RATE, 0.1)";
    assert_costs([together([fix(), write("test_rate.py", &test_module(&[("rate", body)]))]), run_tests()], &[], 4);
}

#[test]
fn a_later_attempt_does_not_test_the_base_again() {
    let script = [run_tests(), read(CALCULATOR), fix(), say("Fix the rate")];
    assert_costs(script, &["--attempts", "2", "--max-steps", "2"], 2);
}

#[test]
fn a_later_attempt_tests_the_base_again_if_that_ran_out_of_time() {
    let world = World::shop();
    let mark = world.put_outside("log/outage", "");
    world.configure(&format!("[checks]\ntimeout = 10\n[sandbox]\nwrite = [{:?}]\n", world.path("log")));
    let test = format!("if test -e '{mark}'; then sleep 600; fi; python3 -m unittest");
    let recover = later(move || fs::remove_file(&mark).map(|()| read(CALCULATOR)).unwrap());
    world.model.script([run_tests(), recover, run_tests(), fix()]);
    let run = world.agent(&["task", TASK, "--yes", "--json", "--test", &test, "--attempts", "2", "--max-steps", "2"]);
    assert_mentions(&run.stderr, &["timed out", "Failing already"]);
}

#[test]
fn a_run_without_the_history_stands_for_none_with_it() {
    let world = World::shop();
    world.put("NOTICE", "Licensed\n");
    world.commit_and_push("Add the licence");
    let log = world.put_outside("log/trees", "");
    world.configure(&format!("[sandbox]\nwrite = [{:?}]\n", world.path("log")));
    let body = "import discount_calculator as d; self.assertEqual(d.DIWALI_DISCOUNT_RATE, 0.1)";
    let blind_test = write("test_rate.py", &test_module(&[("rate", body)]));
    world.model.script([fix(), say("Fix the rate"), blind_test, run_tests(), say("I added a test.")]);
    let test = format!("echo $(cat *.py | cksum), $(git log --format=%s) >> '{log}'; python3 -m unittest");
    world.agent(&["task", TASK, "--yes", "--json", "--test", &test, "--cross-check"]).ends("verified");

    let log = fs::read_to_string(log).unwrap();
    let runs: Vec<_> = log.lines().filter_map(|line| line.split_once(',')).collect();
    let (blind_tree, _) = runs.iter().find(|(_, history)| !history.contains("Open the shop")).unwrap();
    assert!(runs.iter().any(|(tree, history)| tree == blind_tree && history.contains("Open the shop")), "{log}");
}
