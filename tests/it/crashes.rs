//! A run survives whatever stops it, and `agent resume` neither pays nor publishes twice.

mod budget;
mod rewind;
#[cfg(target_os = "linux")]
mod sweeps;

use std::fs;

use rustix::process::Signal;

use crate::kit::*;

/// Takes the records from the first of this type onwards out of the journal, as if the process had died before it.
fn cut_before(world: &World, run: &Run, kind: &str) {
    let journal = fs::read_to_string(world.journal(run)).unwrap();
    let kept = journal.split_inclusive('\n').take_while(|line| !line.contains(&format!(r#""type":"{kind}""#)));
    fs::write(world.journal(run), kept.collect::<String>()).unwrap();
}

/// Shell that marks its checkout and then hangs, until `release` exists.
fn stall(world: &World) -> String {
    format!("[ -e {} ] || {{ touch stalled.pyc; sleep 600; }}", world.path("release").display())
}

fn wait_until_stalled(world: &World, agent: &mut Running) {
    let is_stalled = || {
        let files = ignore::WalkBuilder::new(world.path("agent/cache")).standard_filters(false).build();
        files.flatten().any(|file| file.file_name() == "stalled.pyc")
    };
    eventually(|| (is_stalled() || agent.has_ended()).then_some(())).unwrap();
}

#[test]
fn a_signal_during_a_command_or_a_check_loses_nothing() {
    for (signal, in_check) in [(Signal::INT, false), (Signal::TERM, false), (Signal::INT, true), (Signal::TERM, true)] {
        let world = World::shop();
        let stall = format!("if grep -q 0.10 {CALCULATOR} && ! grep -q 0.05 {CALCULATOR}; then {}; fi", stall(&world));
        let (command, check) = if in_check { ("true", stall.as_str()) } else { (stall.as_str(), "true") };
        world.model.script([fix(), shell(command)]);
        let mut agent =
            world.start(&["task", TASK, "--test", TEST, "--check", check, "--yes", "--json", "--sandbox", "none"]);
        wait_until_stalled(&world, &mut agent);
        agent.signal(signal);
        assert_mentions(&agent.finish().ends("interrupted").stderr, &["agent resume"]);
        assert_eq!(world.repo.branches(), ["trunk"]);

        world.put_outside("release", "");
        let run = world.resume(&[]).ends("verified");
        assert_eq!(world.changed(&run), [CALCULATOR]);
        assert_eq!(world.model.requests().len(), 3);
    }
}

#[test]
fn resuming_a_finished_run_makes_nothing_new_even_if_the_checks_now_fail() {
    let world = World::shop();
    world.model.script([fix()]);
    let check = format!("test ! -e {}", world.path("outage").display());
    let first = world.task(&["--pr", "--branch", "rate", "--check", &check, "--sandbox", "none"]).ends("verified");
    assert_eq!(world.resume(&[]).ends("verified").json(), first.json());

    world.put_outside("outage", "");
    assert_mentions(&world.resume(&[]).ends("error").stderr, &["now they fail", "--message"]);
    assert_eq!((world.model.requests().len(), world.github.pulls().len()), (2, 1));
    assert_eq!(world.repo.branches(), ["rate", "trunk"]);
}

#[test]
fn a_plan_that_a_crash_hid_is_shown_before_it_is_carried_out() {
    let world = World::shop();
    world.model.script([say("Change the constant."), fix()]);
    cut_before(&world, &world.task(&["--plan"]).ends("planned"), "finished");

    assert_mentions(&world.resume(&[]).ends("planned").field("summary"), &["Change the constant"]);
    world.resume(&[]).ends("verified");
}

#[test]
fn locks_that_a_killed_git_left_do_not_stop_a_resume() {
    let world = World::shop();
    world.model.script([fix()]);
    let run = world.task(&["--branch", "rate"]).ends("verified");
    cut_before(&world, &run, "branched");
    let branch = world.repo.path.join(".git/refs/heads/rate");
    fs::rename(&branch, branch.with_extension("lock")).unwrap();
    let indexes =
        world.files_under("agent/cache").into_keys().filter(|file| file.extension() == Some("index".as_ref()));
    assert_ne!(indexes.map(|index| fs::write(index.with_extension("index.lock"), "").unwrap()).count(), 0);

    world.resume(&[]).ends("verified");
    assert_eq!(world.repo.sha("rate"), run.field("commit"));
}

#[test]
fn somebody_elses_lock_on_a_branch_is_left_alone() {
    let world = World::shop();
    world.model.script([fix()]);
    let first = world.task(&[]).ends("verified");
    cut_before(&world, &first, "branched");
    world.repo.git(&["branch", "-D", &first.field("branch")]);
    let lock = format!(".git/refs/heads/{}.lock", first.field("branch"));
    world.put(&lock, "");

    assert_eq!(world.resume(&[]).ends("verified").field("branch"), first.field("branch") + "-2");
    assert!(world.repo.path.join(lock).exists());
}

#[test]
fn a_damaged_line_is_named_and_the_journal_is_left_as_it_is() {
    let world = World::shop();
    world.model.script([fix()]);
    let run = world.task_without_yes(&[]).ends("waiting");
    let whole = fs::read_to_string(world.journal(&run)).unwrap();
    for number in [1, 3] {
        let mut lines: Vec<_> = whole.split_inclusive('\n').collect();
        lines[number - 1] = "\0\0\0\n";
        fs::write(world.journal(&run), lines.concat()).unwrap();
        world.resume(&["--yes"]).is_refused(&[&format!("line {number} of"), "journal.jsonl", "damaged"]);
        assert_eq!(fs::read_to_string(world.journal(&run)).unwrap(), lines.concat());
    }
}

#[test]
fn many_runs_share_a_repository() {
    let world = World::shop().without_model();
    let edit = serde_json::json!({"path": CALCULATOR, "old_string": "0.05", "new_string": "0.10"});
    let replies =
        format!("{{\"calls\": [{{\"name\": \"edit_file\", \"arguments\": {edit}}}]}}\n{{\"text\": \"Raise it\"}}\n");
    let model = format!("replay:{}", world.put_outside("replies.jsonl", replies));
    // Each run that ends removes whatever checkout it can, while the others work.
    world.configure("cache_gb = 0\n");
    let start = |_| world.start(&["task", TASK, "--test", TEST, "--model", &model, "--yes", "--json", "--pr"]);
    for mut agent in (0..6).map(start).collect::<Vec<_>>() {
        let run = agent.finish().ends("verified");
        assert_eq!(world.github.repo.sha(&run.field("branch")), run.field("commit"));
    }
    assert_eq!((world.repo.branches().len(), world.github.pulls().len()), (7, 6));
    world.repo.git(&["fsck", "--strict"]);
}
