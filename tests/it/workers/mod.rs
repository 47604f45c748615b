//! Another agent does the work. Here it is a shell script; `real::workers` has the real ones.

mod endings;
mod presets;
mod trust;

use std::fs;

use serde_json::json;

use crate::kit::*;

pub(crate) const MEND: &str = "sed -i.old s/0.05/0.10/ discount_calculator.py && rm *.old";

/// Makes `script` the user's worker. It finds the number of its start in `$start`, and the world's folder in `$world`.
pub(crate) fn employ(world: &World, script: &str) {
    let root = world.path("");
    let start = format!("world={root:?}; start=$(($(ls \"$world\" | grep -c ^told) + 1)); cat > \"$world/told$start\"");
    let worker = world.put_outside("helper", format!("#!/bin/sh\n{start}\n{script}\n"));
    world.configure(&format!("worker = {worker:?}\n"));
}

fn shop(script: &str) -> World {
    let world = World::shop().without_model();
    employ(&world, script);
    world
}

fn told(world: &World, start: u32) -> String {
    fs::read_to_string(world.path(&format!("told{start}"))).unwrap()
}

/// The script for each start, in turn.
fn in_turn(scripts: &[&str]) -> String {
    let cases: String = scripts.iter().zip(1..).map(|(script, start)| format!("{start}) {script} ;;\n")).collect();
    format!("case $start in\n{cases}esac")
}

#[test]
fn its_change_becomes_a_proven_pull_request_in_its_own_words() {
    let reply = "<commit>Give a tenth off</commit>\n<pull_request>The rate was a twentieth.</pull_request>";
    let world = World::shop_with(&[("CLAUDE.md", "Be brief.\n")]).without_model();
    employ(&world, &format!("{MEND}; echo thinking >&2; echo '{reply}'"));
    let run = world.task(&["--pr"]).ends("verified");

    assert_eq!(json!([run.json()["evidence"], run.json()["steps"]]), json!(["red_to_green", 1]));
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
    assert_mentions(&told(&world, 1), &[TASK, TEST, "test_diwali_total", "Follow CLAUDE.md"]);
    let pull = &world.github.pulls()[0];
    assert_eq!(pull["title"], "Give a tenth off");
    let body = pull["body"].as_str().unwrap();
    assert_mentions(body, &["The rate was a twentieth.", "worker:helper"]);
    assert_omits(body, &["0 tokens", world.path("").to_str().unwrap()]);
    assert_eq!(world.repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_failure_starts_it_again_with_the_task_the_reason_and_its_files() {
    let world =
        shop(&in_turn(&[&format!("{}; echo Seven", MEND.replace("0.10", "0.07")), &MEND.replace("0.05", "0.07")]));
    assert_eq!(world.task(&[]).ends("verified").json()["steps"], 2);
    assert_mentions(&told(&world, 2), &[TASK, "93000 != 90000", "Seven"]);
}

#[test]
fn a_refused_change_is_undone_and_can_be_brought_back() {
    let back = r#"test ! -e extra.py && git apply "$(grep -o '/.*undone.patch' "$world/told2")" && rm extra.py"#;
    let world = shop(&in_turn(&[&format!("{MEND}; echo 'def broken(:' > extra.py"), back]));
    let run = world.task(&[]).ends("verified");
    assert_mentions(&told(&world, 2), &["extra.py", "syntax error"]);
    assert_eq!(world.changed(&run), [CALCULATOR]);
}

#[test]
fn a_refused_change_is_in_the_last_patch_even_beside_what_git_cannot_store() {
    for spoil in ["echo 'def broken(:' > extra.py", "head -c 110000000 /dev/zero > dump.bin"] {
        let world = shop(&format!("{MEND}; {spoil}"));
        let run = world.task(&["--max-steps", "1"]).ends("failed");
        assert_mentions(&fs::read_to_string(run.field("patch")).unwrap(), &["0.10"]);
    }
}

#[test]
fn a_rejection_holds_for_every_later_start() {
    let world =
        shop(&in_turn(&["echo note > notes.txt", &MEND.replace("0.10", "0.07"), &MEND.replace("0.05", "0.07")]));
    world.task_without_yes(&[]).ends("waiting");
    world.resume(&["--reject", "No notes, please"]).ends("waiting");
    world.resume(&["--approve"]).ends("waiting");
    assert_mentions(&told(&world, 3), &["No notes, please", "93000"]);
    assert_omits(&told(&world, 3), &["undone.patch"]);
}

#[test]
fn a_rewind_drops_the_files_of_the_next_start() {
    let wrong = MEND.replace("0.10", "0.07");
    let world = shop(&in_turn(&[&wrong, "touch dropped.txt", &MEND.replace("0.05", "0.07")]));
    world.task(&["--max-steps", "2"]).ends("failed");
    assert_eq!(world.changed(&world.resume(&["--from", "1"]).ends("verified")), [CALCULATOR]);
}

#[test]
fn its_diff_waits_for_approval_and_a_rejection_goes_back_to_it() {
    let world = shop(&in_turn(&[&format!("{MEND}; echo note > notes.txt"), MEND]));
    assert_mentions(&world.task_without_yes(&[]).ends("waiting").output(), &["notes.txt"]);
    // The run keeps its worker, whatever the settings now say.
    world.configure("");
    world.resume(&["--reject", "No notes, please"]).ends("waiting");
    assert_mentions(&told(&world, 2), &["No notes, please"]);
    let run = world.resume(&["--approve"]).ends("verified");
    assert_eq!((world.changed(&run), world.path("told3").exists()), (vec![CALCULATOR.into()], false));
}

#[test]
fn it_can_ask_a_question() {
    let world = shop(&in_turn(&["echo 'One thing: <question>A tenth, or a fifth?</question>'", MEND]));
    assert_eq!(world.task(&[]).ends("blocked").field("question"), "A tenth, or a fifth?");
    world.resume(&["--answer", "A tenth it is"]).ends("verified");
    assert_mentions(&told(&world, 2), &[TASK, "or a fifth", "A tenth it is"]);
}

#[test]
fn a_plan_keeps_no_change_and_is_then_carried_out() {
    let world = shop(&in_turn(&["echo stray > stray.txt; echo Raise the rate", MEND]));
    assert_eq!(world.task(&["--plan"]).ends("planned").field("summary"), "Raise the rate");
    assert_eq!(world.changed(&world.resume(&[]).ends("verified")), [CALCULATOR]);
    assert_mentions(&told(&world, 2), &["Raise the rate", "Carry it out"]);
    assert_omits(&told(&world, 2), &["Plan only"]);
}

#[test]
fn with_tdd_its_tests_are_frozen() {
    let world = World::shop().without_model();
    let tests =
        world.put_outside("more.py", test_module(&[("rate", "self.assertEqual(shop.DIWALI_DISCOUNT_RATE, 0.10)")]));
    employ(&world, &in_turn(&[&format!("cp {tests} test_more.py"), &format!("{MEND}; rm test_more.py"), MEND]));
    assert_eq!(world.changed(&world.task(&["--tdd"]).ends("verified")), [CALCULATOR, "test_more.py"]);
    assert_mentions(&told(&world, 3), &["frozen"]);
}

#[test]
fn attempts_rise_in_effort_and_a_limit_leaves_a_reflection() {
    let world = shop(r#"echo "$AGENT_EFFORT" >> "$world/efforts"; echo "start = $start" >> discount_calculator.py"#);
    let run = world.task(&["--effort", "high", "--attempts", "3", "--max-steps", "1"]).ends("failed");
    assert_eq!(fs::read_to_string(world.path("efforts")).unwrap(), "low\nmedium\nhigh\n");
    assert_mentions(&told(&world, 2), &["An earlier attempt"]);
    assert_mentions(&fs::read_to_string(run.field("reflection")).unwrap(), &["step_limit"]);
}

#[test]
fn a_model_writes_the_cross_check_of_its_change() {
    let world = World::shop();
    employ(&world, MEND);
    world
        .model
        .script([write("test_more.py", &test_module(&[("rate", "self.assertEqual(shop.DIWALI_DISCOUNT_RATE, 0.2)")]))]);
    assert_eq!(world.task(&["--cross-check"]).ends("needs_review").json()["reasons"], json!(["disputed"]));
    assert_mentions(&told(&world, 2), &["test_rate"]);
}

#[test]
fn it_resolves_a_conflict_with_a_base_that_has_moved() {
    let world = World::shop().without_model();
    let theirs = shop_file(CALCULATOR).replace("0.05", "0.06");
    world.colleague("trunk", &[(CALCULATOR, &theirs)])();
    let resolved = world.put_outside("resolved.py", fixed_calculator());
    employ(&world, &in_turn(&[MEND, &format!("grep -q '<<<<' {CALCULATOR} && cp {resolved} {CALCULATOR}")]));
    world.task(&["--pr"]).ends("verified");
    assert_mentions(&told(&world, 2), &["conflict", CALCULATOR]);
}

#[test]
fn it_finds_the_pictures_and_the_projects_dependencies() {
    let world = World::shop_with(&[(".gitignore", "node_modules/\n")]).without_model();
    world.put("node_modules/lamps/wick.txt", "seven\n");
    let picture = world.put_outside("design.gif", "GIF89a lamp");
    let look = r#"cat "$(grep -o '/.*picture-1.gif' "$world/told1")" node_modules/lamps/wick.txt > "$world/seen""#;
    employ(
        &world,
        &format!(r#"{look}; . "$(grep -o '/.*project-env.sh' "$world/told1")"; echo "$CI" >> "$world/seen"; {MEND}"#),
    );
    world.task(&["--image", &picture]).ends("verified");
    assert_eq!(fs::read_to_string(world.path("seen")).unwrap(), "GIF89a lampseven\ntrue\n");
}

#[test]
fn a_flag_that_names_a_model_or_none_sets_the_usual_worker_aside() {
    for flags in [["--model", "compat:scripted"], ["--worker", "none"]] {
        let world = World::shop();
        employ(&world, "exit 1");
        world.model.script([fix()]);
        world.task(&flags).ends("verified");
    }
}

#[test]
fn what_cannot_be_kept_with_a_worker_is_refused() {
    let world = shop(MEND);
    world.task(&["--max-cost", "1"]).is_refused(&["--max-cost", "--max-steps"]);
    world.task(&["--worker", "true", "--model", "openai"]).is_refused(&["codex:NAME", "--cross-check"]);
    world.task_without_yes(&[]).ends("waiting");
    world.resume(&["--worker", "none"]).is_refused(&["new run"]);
}
