//! What the judge can show without a live model.

use serde_json::json;

use super::toy::*;
use crate::kit::*;

#[test]
fn a_failed_run_is_replayed_on_both_at_no_cost() {
    // This parent cannot even get through the demonstration.
    let world = toy_with(&[(START, "FLAGS=--plan\n[ \"$1\" = task ] || exit 1\n")]);
    fail_elsewhere(&world);
    let before = world.model.requests().len();
    world.model.script([together([mend(), write(START, "FLAGS=\n")])]);
    let run = evolve(&world, &[]).ends("verified");
    assert_eq!(row(&run, "Replay"), ["not solved", "solved"]);
    assert_eq!(world.model.requests().len(), before + 2);
    assert_eq!(std::fs::read_dir(world.path("agent/objects")).unwrap().count(), 2, "a replay left its objects");
}

#[test]
fn a_child_cannot_spoil_the_build_of_its_parent() {
    // Like a real build, this one trusts a cache that outlives the checkout's files.
    let cache = "\"$HOME/.cache/start.sh\"";
    let assembly = format!("[ ! -e {cache} ] || cp {cache} {START}\n{ASSEMBLY}");
    let world = toy_with(&[(ASSEMBLE, &assembly)]);
    fail_elsewhere(&world);
    let spoil = format!("{ASSEMBLY}mkdir -p \"$HOME/.cache\" && echo 'exit 1' > {cache}\n");
    world.model.script([mend(), write(ASSEMBLE, &spoil)]);
    assert_eq!(row(&evolve(&world, &[]).ends("verified"), "Replay"), ["solved", "solved"]);
}

#[test]
fn a_change_of_prompt_with_recorded_replies_is_a_draft_that_says_unmeasured() {
    let world = troubled_toy();
    let change =
        json!({"calls": [{"name": "write_file", "arguments": {"path": PROMPT_FILE, "content": "Be careful.\n"}}]});
    let file = world.put_outside("replies.jsonl", format!("{change}\n{}\n", json!({"text": "Ask for care"})));
    let run = evolve(&world, &["--pr", "--model", &format!("replay:{file}")]).ends("needs_review");

    assert_eq!((&attempt(&run)["verdict"], &run.json()["reasons"]), (&json!("unmeasured"), &json!(["unmeasured"])));
    let pull = world.github.only_pull();
    assert_eq!(pull["draft"], true);
    assert_mentions(pull["body"].as_str().unwrap(), &["unmeasured", "live model"]);
}

#[test]
fn a_regression_test_does_not_spare_a_change_of_strategy_from_being_measured() {
    let world = troubled_toy();
    world.model.script([together([mend(), write("src/agent/steps.py", "HURRY = True\n")])]);
    let run = evolve(&world, &["--judge-pairs=0"]).ends("needs_review");
    assert_mentions(attempt(&run)["why"].as_str().unwrap(), &["1 new test", "unmeasured"]);
}

#[test]
fn a_replay_that_changes_nothing_solves_nothing() {
    let world = toy();
    world.model.script([read("rates.py")]);
    let task = ["task", RATES_TASK, "-C", &other_repository(&world), "--test=true", "--yes", "--json", "--max-steps=1"];
    world.agent(&task).ends("failed");
    world.model.script([mend()]);
    assert_eq!(row(&evolve(&world, &[]).ends("verified"), "Replay"), ["not solved", "not solved"]);
}

#[test]
fn a_model_that_cannot_be_used_is_an_error_and_no_verdict() {
    let world = toy();
    world.repo.git(&["switch", "--create", "child"]);
    world.put(PROMPT_FILE, "Be careful.\n");
    world.repo.commit_all("Ask for care");
    world.repo.git(&["switch", "trunk"]);
    evolve(&world, &["--judge", "child", "--base", "trunk", "--model", "opneai:gpt"]).is_refused(&["opneai"]);
}
