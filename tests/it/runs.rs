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

#[test]
fn clean_keeps_the_only_copy_of_a_failed_runs_work_unless_told() {
    let world = World::shop();
    world.model.script([fix(), read(CALCULATOR)]);
    world.task(&["--max-steps", "1"]).ends("failed");
    let unchanged = world.task(&["--max-steps", "1"]).ends("failed");
    let cleaned = world.agent(&["runs", "clean", "--json"]).exits(0).json();
    assert_eq!(cleaned["removed"], json!([unchanged.field("run")]));
    world.resume(&["--max-steps", "3"]).ends("verified");

    world.model.script([fix()]);
    world.task(&["--max-steps", "1"]).ends("failed");
    world.agent(&["runs", "clean", "--all"]).exits(0);
    assert!(listed(&world).is_empty());
}

#[test]
fn outside_a_repository_clean_takes_no_run_unless_told() {
    let world = World::shop();
    waiting_run(&world);
    assert_mentions(&world.agent(&["-C", "../home", "runs", "clean", "--all"]).exits(0).stdout, &["--everywhere"]);
    assert_eq!(listed(&world).len(), 1);
    world.agent(&["-C", "../home", "runs", "clean", "--all", "--everywhere"]).exits(0);
    assert!(listed(&world).is_empty());
}

#[test]
fn clean_spares_an_agent_that_has_no_journal() {
    let world = World::shop();
    world.put(CALCULATOR, fixed_calculator());
    world.repo.commit_all("Fix the rate");
    let [begun, cleaned] = ["signals/begun", "signals/cleaned"].map(|name| world.path(name));
    world.put_outside("signals/none", "");
    world.configure(&format!("[sandbox]\nwrite = [{:?}]\n", world.path("signals")));
    let test = format!("touch {begun:?}; until [ -e {cleaned:?} ]; do sleep .01; done; {TEST}");
    let mut verifying = world.start(&["verify", "--base", "origin/trunk", "--test", &test, "--json"]);
    eventually(|| begun.exists().then_some(())).unwrap();
    assert_mentions(&world.agent(&["runs", "clean"]).exits(0).stdout, &["another agent is running"]);
    fs::write(cleaned, "").unwrap();
    verifying.finish().ends("verified");
}

#[test]
fn a_waiting_run_survives_the_loss_of_its_base_and_of_objects_that_the_repository_had() {
    let world = World::shop();
    let earlier = verified_run(&world);
    world.put("notes.txt", "A draft.\n");
    world.repo.commit_all("Take a note");
    world.model.script([fix(), write("NEWS.md", "Ten percent.\n")]);
    world.task_without_yes(&[]).ends("waiting");
    world.resume(&["--approve"]).ends("waiting");

    world.repo.git(&["branch", "-D", &earlier.field("branch")]);
    world.repo.git(&["reset", "--hard", "HEAD~"]);
    world.repo.git(&["reflog", "expire", "--expire=now", "--all"]);
    world.repo.git(&["gc", "--prune=now"]);
    let run = world.resume(&["--yes"]).ends("verified");
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
    assert_eq!(world.committed(&run, "notes.txt"), "A draft.\n");
    world.repo.git(&["fsck", "--full"]);
}

#[test]
fn a_waiting_run_outlives_the_only_commit_of_a_repository_without_a_remote() {
    let world = World::shop();
    world.repo.git(&["remote", "remove", "origin"]);
    world.model.script([fix()]);
    world.task_without_yes(&[]).ends("waiting");
    world.repo.git(&["commit", "--amend", "--message", "Start anew"]);
    world.repo.git(&["reflog", "expire", "--expire=now", "--all"]);
    world.repo.git(&["gc", "--prune=now"]);
    world.resume(&["--yes"]).ends("verified");
}

#[test]
fn a_page_is_written_through_a_link() {
    let world = World::shop();
    world.model.script([fix()]);
    let id = world.task(&[]).ends("verified").field("run");
    std::os::unix::fs::symlink(world.put_outside("site.html", ""), world.path("link.html")).unwrap();
    world.agent(&["runs", "show", &id, "--html", "../link.html"]).exits(0);
    assert_mentions(&fs::read_to_string(world.path("site.html")).unwrap(), &[&id]);
}

#[test]
fn a_waiting_run_follows_its_repository_to_a_new_folder() {
    let mut world = World::shop();
    world.model.script([fix(), write("NEWS.md", "Ten percent.\n"), write("OFFERS.md", "Diwali.\n")]);
    let id = world.task_without_yes(&[]).ends("waiting").field("run");
    world.resume(&["--approve"]).ends("waiting");
    fs::rename(&world.repo.path, world.path("store")).unwrap();
    world.repo.path = world.path("store");

    world.agent(&["-C", "../home", "resume", &id]).is_refused(&["no repository now"]);
    world.repo.git(&["clone", ".", "../clone"]);
    world.agent(&["-C", "../clone", "runs", "clean", "--all"]).exits(0);
    world.repo.git(&["init", "../shop"]);
    world.resume(&["--approve"]).ends("waiting");
    world.agent(&["runs", "clean"]).exits(0);
    let run = world.resume(&["--yes"]).ends("verified");
    assert_eq!(world.changed(&run), ["NEWS.md", "OFFERS.md", CALCULATOR]);
}

#[test]
fn a_read_only_journal_is_not_taken_for_a_running_one() {
    let world = World::shop();
    let journal = world.journal(&verified_run(&world));
    fs::set_permissions(journal, std::os::unix::fs::PermissionsExt::from_mode(0o400)).unwrap();
    world.agent(&["runs", "clean", "--all"]).exits(0);
    assert!(listed(&world).is_empty());
}
