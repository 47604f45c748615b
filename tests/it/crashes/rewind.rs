//! `agent resume --from`.

use std::fs;

use serde_json::json;

use crate::kit::*;

#[test]
fn later_steps_are_dropped_everywhere_but_from_the_file_and_the_bill() {
    let world = World::shop();
    world.model.script([set_rate("0.05", "0.07"), write("wrong_turn.py", "x = 1\n")]);
    let failed = world.task(&["--max-steps", "2"]).ends("failed");
    let before = fs::read_to_string(world.journal(&failed)).unwrap();

    world.model.script([set_rate("0.07", "0.10")]);
    let run = world.resume(&["--from", "1", "--max-steps", "9"]).ends("verified");
    assert_eq!(world.changed(&run), [CALCULATOR]);
    assert_eq!(world.model.steps()[2]["messages"], world.model.steps()[1]["messages"]);
    // Four steps and a diagnosis were paid for.
    assert_eq!(json!([run.json()["steps"], run.json()["usage"]["input_tokens"]]), json!([3, 500]));
    assert!(fs::read_to_string(world.journal(&run)).unwrap().starts_with(&before));

    let story = world.agent(&["runs", "show", &run.field("run")]).exits(0).stdout;
    assert_mentions(&story, &["rewound to step 1", "Step 3"]);
    assert_omits(&story, &["wrong_turn", "Step 4"]);
    let replayed = world.task(&["--model", &format!("replay:{}", world.journal(&run).display())]).ends("verified");
    assert_eq!(world.changed(&replayed), [CALCULATOR]);
}

#[test]
fn a_published_run_gets_a_new_branch_and_the_old_one_stays() {
    let world = World::shop();
    world.model.script([write("notes.txt", "Ten percent.\n"), fix()]);
    let first = world.task(&["--pr"]).ends("verified");
    world.model.script([fix()]);
    let second = world.resume(&["--from", "0"]).ends("verified");
    assert_eq!(world.changed(&second), [CALCULATOR]);
    let third = world.resume(&["--from", "2"]).ends("verified");

    for run in [first, second, third] {
        assert_eq!(world.repo.sha(&run.field("branch")), run.field("commit"));
        assert_eq!(world.github.repo.sha(&run.field("branch")), run.field("commit"));
    }
    assert_eq!((world.repo.branches().len(), world.github.pulls().len(), world.model.requests().len()), (4, 3, 5));
}

#[test]
fn a_rewind_that_cannot_work_is_refused_and_changes_nothing() {
    let world = World::shop();
    world.model.script([fix()]);
    let run = world.task(&["--branch", "rate", "--push"]).ends("verified");
    let before = fs::read(world.journal(&run)).unwrap();

    world.resume(&["--from", "3"]).is_refused(&["--from 3", "2 steps"]);
    world.resume(&["--from", "1", "--approve"]).is_refused(&["--from", "--approve"]);
    world.resume(&["--from", "1"]).is_refused(&["rate exists", "--branch"]);
    world.repo.git(&["branch", "-D", "rate"]);
    world.resume(&["--from", "1"]).is_refused(&["rate exists on origin"]);
    assert_eq!((fs::read(world.journal(&run)).unwrap(), world.model.requests().len()), (before, 2));

    assert_eq!(world.resume(&["--from", "1", "--branch", "again"]).ends("verified").field("branch"), "again");
}

#[test]
fn a_rewind_into_the_planning_plans_again() {
    let world = World::shop();
    world.model.script([read(CALCULATOR), say("Change the constant."), fix()]);
    world.task(&["--plan"]).ends("planned");
    world.resume(&[]).ends("verified");

    world.model.script([say("Change the test.")]);
    assert_mentions(&world.resume(&["--from", "1"]).ends("planned").field("summary"), &["Change the test"]);
}
