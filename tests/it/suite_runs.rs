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
