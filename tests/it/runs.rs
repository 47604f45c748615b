//! The journal, and `agent runs`.

use std::fs;

use serde_json::{Value, json};

use crate::kit::*;

fn listed(world: &World) -> Vec<Value> {
    world.agent(&["runs", "--json"]).exits(0).json()["runs"].as_array().unwrap().clone()
}

fn waiting_run(world: &World) -> Run {
    world.model.script([fix()]);
    world.task_without_yes(&[]).ends("waiting")
}

fn verified_run(world: &World) -> Run {
    world.model.script([fix()]);
    world.task(&[]).ends("verified")
}

#[test]
fn the_list_gives_each_runs_status_and_task() {
    let world = World::shop();
    assert!(listed(&world).is_empty());
    let runs = [verified_run(&world), waiting_run(&world)];

    let (entries, table) = (listed(&world), world.agent(&["runs"]).exits(0).stdout);
    assert_eq!(entries.len(), 2);
    for run in runs {
        let entry = entries.iter().find(|entry| entry["run"] == run.field("run")).unwrap();
        assert_eq!(json!([entry["status"], entry["task"]]), json!([run.field("status"), TASK]));
        assert_mentions(&table, &[&run.field("run"), &run.field("status")]);
    }
}

#[test]
fn show_tells_what_happened() {
    let world = World::shop();
    let run = verified_run(&world);
    let shown = world.agent(&["runs", "show", &run.field("run")]).exits(0);

    assert_mentions(&shown.stdout, &[TASK, "edit_file", CALCULATOR, "verified"]);
    world.agent(&["runs", "show", "no-such-run"]).is_refused(&["no-such-run"]);
}

#[test]
fn clean_removes_a_finished_run_and_keeps_its_branch() {
    let world = World::shop();
    let run = verified_run(&world);
    world.agent(&["runs", "clean"]).exits(0);

    assert!(listed(&world).is_empty());
    assert!(!world.journal(&run).parent().unwrap().exists());
    assert_eq!(world.repo.file_at(&run.field("branch"), CALCULATOR), fixed_calculator());
    world.repo.git(&["fsck", "--full"]);
}

#[test]
fn the_journal_is_versioned_json_lines_and_only_grows() {
    let world = World::shop();
    let journal = world.journal(&waiting_run(&world));
    let before = fs::read_to_string(&journal).unwrap();
    world.resume(&["--approve"]).ends("verified");

    let after = fs::read_to_string(&journal).unwrap();
    assert!(after.starts_with(&before) && after.len() > before.len());
    let lines: Vec<Value> = after.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines[0]["version"], 1);
}

#[test]
fn a_journal_of_a_newer_version_is_refused_by_name() {
    let world = World::shop();
    let run = waiting_run(&world);
    let journal = fs::read_to_string(world.journal(&run)).unwrap();
    fs::write(world.journal(&run), journal.replacen("\"version\":1", "\"version\":99", 1)).unwrap();

    world.resume(&[&run.field("run"), "--approve"]).is_refused(&["version", "99"]);
    world.agent(&["runs", "show", &run.field("run")]).is_refused(&["version", "99"]);
}

#[test]
fn a_last_line_torn_by_a_crash_does_not_lose_the_run() {
    let world = World::shop();
    let run = waiting_run(&world);
    fs::write(world.journal(&run), fs::read_to_string(world.journal(&run)).unwrap() + "{\"half").unwrap();

    world.resume(&["--approve"]).ends("verified");
    assert_eq!(listed(&world)[0]["status"], "verified");
}
