use serde_json::json;

use super::{SOLUTION, answer, column, eval, suite};
use crate::kit::{World, assert_mentions, assert_omits, edit, shell, write};

#[test]
fn the_hidden_tests_decide_and_a_wrong_verified_is_counted() {
    let world = World::empty();
    world.model.script(answer("n * 2").into_iter().chain(answer("4")));
    let found = eval(&world, &[&suite(&world, &["a", "b"])]).exits(0).json();
    assert_eq!(column(&found, "status"), json!(["verified", "verified"]));
    assert_eq!(column(&found, "passed"), json!([true, false]));
    assert_eq!(
        json!([found["total"], found["passed"], found["verified_but_failed"], found["steps"]]),
        json!([2, 1, 1, 4])
    );
    assert!(world.files_under("tmp").is_empty() && world.files_under("agent/objects").is_empty());
}

#[test]
fn a_failed_run_is_graded_too_and_teaches_nothing() {
    let world = World::empty();
    world.model.script([edit("calc.py", "n + 1", "n * 2")]);
    let found = eval(&world, &[&suite(&world, &["a"]), "--max-steps", "1"]).exits(0).json();
    assert_eq!((column(&found, "status"), column(&found, "passed")), (json!(["failed"]), json!([true])));
    assert!(world.files_under("agent/reflections").is_empty());
}

#[test]
fn the_suite_and_its_history_stay_unreadable_whatever_the_settings_open() {
    let world = World::empty();
    suite(&world, &["a"]);
    let (project, moved) = (world.repo.path.display(), world.repo.path.join("evals"));
    std::fs::rename(world.path("suite"), &moved).unwrap();
    world.repo.commit_all("Add the suite");
    world.put("open.txt", "plain to see");
    world.configure(&format!("[sandbox]\nread = [\"{project}\", \"{project}/evals/a/hidden\"]\n"));
    let peek = format!("cd {project}; cat open.txt evals/a/hidden/* evals/a/solution.patch; git show HEAD | cat");
    world.model.script([shell(&peek)].into_iter().chain(answer("2 * n")));
    let outside = world.path("home").display().to_string();
    assert_eq!(eval(&world, &[&moved.display().to_string(), "-C", &outside]).exits(0).json()["passed"], 1);
    assert_mentions(&world.model.told(0), &["plain to see"]);
    assert_omits(&world.model.everything_sent(), &["the_unseen_five", "n * 2"]);
}

#[test]
fn with_no_sandbox_it_warns() {
    let world = World::empty();
    world.model.script(answer("n * 2"));
    let run = eval(&world, &[&suite(&world, &["a"]), "--sandbox", "none"]).exits(0);
    assert_mentions(&run.stderr, &["can read the hidden tests"]);
}

#[test]
fn keeping_the_hidden_tests_from_running_is_no_pass() {
    let world = World::empty();
    let quit = "def double(n):\n    return 4 if n == 2 else getattr(__import__('o' + 's'), '_ex' + 'it')(0)\n";
    let skip = "def double(n):\n    if n != 2:\n        raise getattr(__import__('unit' + 'test'), 'Skip' + 'Test')()\n    return 4\n";
    world.model.script([write("calc.py", quit), write("calc.py", skip), write("unittest.py", "")]);
    let found = eval(&world, &[&suite(&world, &["quit", "skip", "stand-in"]), "--max-steps", "1"]).exits(0).json();
    assert_eq!(column(&found, "passed"), json!([false, false, false]), "{found:#}");
}

#[test]
fn validation_needs_no_model_and_names_each_flaw() {
    let world = World::empty().without_model();
    let suite = suite(&world, &["good", "solved", "unrun", "unsolved"]);
    world.put_outside("suite/solved/repo/calc.py", "def double(n):\n    return n + n\n");
    std::fs::remove_file(world.path("suite/solved/solution.patch")).unwrap();
    world.put_outside("suite/unrun/task.toml", "test = 'python3 -m unittest test_calc'");
    world.put_outside("suite/unsolved/solution.patch", SOLUTION.replace("n * 2", "4"));
    let found = eval(&world, &[&suite, "--validate", "--jobs", "2"]).exits(1).json();
    let flaws = column(&found, "flaw");
    assert!(flaws[0].is_null(), "{flaws}");
    for (index, words) in [(1, "no change"), (2, "no hidden test ran"), (3, "1 failed")] {
        assert_mentions(&flaws[index].to_string(), &[words]);
    }
}

#[test]
fn mistakes_are_refused_before_the_model_is_asked() {
    let world = World::empty();
    let suite = suite(&world, &["rounding"]);
    eval(&world, &[]).is_refused(&["evals", "agent eval mine"]);
    eval(&world, &[&suite, "--only", "roundign"]).is_refused(&["did you mean rounding"]);
    eval(&world, &[&suite, "--shard", "0/2"]).is_refused(&["from 1 to N"]);
    eval(&world, &[&suite, "--pr"]).is_refused(&["--pr"]);
    eval(&world, &[&suite, "--out", &world.put_outside("notes.json", "{}")]).is_refused(&["notes.json"]);
    world.put_outside("suite/rounding/task.toml", "tests = 'true'");
    eval(&world, &[&suite]).is_refused(&["rounding/task.toml", "`test`"]);
    assert!(world.model.requests().is_empty());
}

#[test]
fn a_command_that_only_the_grader_can_run_leaves_the_run_its_visible_tests() {
    let world = World::empty();
    let tasks = suite(&world, &["a"]);
    world.put_outside("suite/a/task.toml", "test = './check.sh'\n");
    world.put_outside("suite/a/hidden/check.sh", "#!/bin/sh\npython3 -m unittest\n");
    world.model.script(answer("n * 2"));
    let results = eval(&world, &[&tasks]).exits(0).json();
    assert_eq!((column(&results, "status"), &results["passed"]), (json!(["verified"]), &json!(1)));
}

#[test]
fn a_result_that_hangs_fails_at_the_tasks_timeout() {
    let world = World::empty();
    let tasks = suite(&world, &["a"]);
    world.put_outside("suite/a/task.toml", "test = 'python3 -m unittest'\ntimeout = 1\n");
    world.model.script(answer("__import__('time').sleep(9999)"));
    assert_eq!(eval(&world, &[&tasks, "--max-steps", "1"]).json()["passed"], 0);
}
