//! The real binary is stopped at each write to its journal in turn, by `shim.c`, and then resumed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::kit::*;

#[derive(Debug, Clone, Copy)]
enum Crash {
    KillAfter,
    /// What the record tells of has happened, and the journal does not know.
    KillBefore,
    KillHalfway,
    DiskFull,
    DiskBrieflyFull,
}

struct Scenario {
    script: fn() -> Vec<Reply>,
    flags: &'static [&'static str],
    status: &'static str,
}

const SHORT: Scenario =
    Scenario { script: || vec![fix(), say("Raise the rate")], flags: &["--pr"], status: "verified" };

#[test]
fn a_kill_after_every_event() {
    sweep(&SHORT, Crash::KillAfter);
}

#[test]
#[ignore = "takes long"]
fn a_kill_before_every_record() {
    sweep(&SHORT, Crash::KillBefore);
}

#[test]
#[ignore = "takes long"]
fn a_full_disk_at_every_event() {
    sweep(&SHORT, Crash::DiskFull);
}

mod real {
    use super::*;

    #[test]
    #[ignore = "a longer sweep"]
    fn a_kill_halfway_through_every_record_with_a_named_branch() {
        sweep(&Scenario { flags: &["--pr", "--branch", "rate"], ..SHORT }, Crash::KillHalfway);
    }

    #[test]
    #[ignore = "a longer sweep"]
    fn a_disk_that_has_room_again_for_the_next_record() {
        sweep(&SHORT, Crash::DiskBrieflyFull);
    }

    #[test]
    #[ignore = "a longer sweep"]
    fn a_run_that_fails() {
        let script = || vec![set_rate("0.05", "0.07")];
        for crash in [Crash::KillAfter, Crash::KillBefore, Crash::DiskFull] {
            sweep(&Scenario { script, flags: &["--pr", "--max-steps", "1"], status: "failed" }, crash);
        }
    }

    mod slow {
        use super::*;

        #[test]
        #[ignore = "a longer sweep"]
        fn a_run_with_a_plan_a_command_and_a_false_claim() {
            let script = || {
                let plan = call("update_plan", serde_json::json!({"steps": [{"text": "Correct the constant"}]}));
                let guess = together([plan, shell("echo once >> notes.txt"), set_rate("0.05", "0.07")]);
                vec![guess, say("All tests pass."), set_rate("0.07", "0.10"), say("Raise the rate")]
            };
            for crash in [Crash::KillAfter, Crash::KillBefore, Crash::DiskFull] {
                sweep(&Scenario { script, ..SHORT }, crash);
            }
        }
    }
}

fn sweep(scenario: &Scenario, crash: Crash) {
    let folder = tempfile::tempdir().unwrap();
    let (shim, source) =
        (folder.path().join("shim.so"), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/crashes/shim.c"));
    assert!(Command::new("cc").args(["-shared", "-fPIC", source, "-o"]).arg(&shim).status().unwrap().success());

    let undisturbed = world_for(scenario);
    let expected = work_of(&undisturbed, &undisturbed.task(scenario.flags).ends(scenario.status));
    // A slow baseline adds a record, so the sweep goes on until a run gets through.
    let survived = (1..).find(|at| !crash_and_resume(scenario, &shim, crash, *at, &expected)).unwrap();
    assert!(survived > 2 * (scenario.script)().len() + 2, "the shim missed writes: it saw {}", survived - 1);
}

/// Returns false if the run had fewer than `at` records to write.
#[expect(clippy::print_stderr, reason = "a failure shows which write it was")]
fn crash_and_resume(scenario: &Scenario, shim: &Path, crash: Crash, at: usize, expected: &str) -> bool {
    eprintln!("{crash:?} at write {at}");
    let mut world = world_for(scenario);
    world.set_env("LD_PRELOAD", shim);
    world.set_env("CRASH_HOW", format!("{crash:?}"));
    world.set_env("CRASH_AT", at.to_string());
    let stopped = world.task(scenario.flags);
    world.unset_env("LD_PRELOAD");
    let before = records(&world.path("agent/runs"));
    if !stopped.stdout.is_empty() && !stopped.stderr.contains("No space left on device") {
        assert_eq!(stopped.ends(scenario.status).json()["run"], before[0]["run"]);
        assert!(before.len() < at, "the crash went unnoticed");
        return false;
    }
    if matches!(crash, Crash::DiskFull | Crash::DiskBrieflyFull) {
        match stopped.json()["status"].as_str() {
            None => drop(stopped.exits(6)),
            Some("error") => assert_mentions(&stopped.exits(6).stderr, &["agent resume"]),
            // Only the closing record was lost.
            Some(_) => drop(stopped.ends(scenario.status)),
        }
    }

    let asked = world.model.requests().len();
    let run = if before.is_empty() {
        world.resume(&[]).is_refused(&["no run"]);
        world.agent(&["runs", "clean"]).exits(0);
        assert!(world.files_under("agent/runs").is_empty());
        world.task(scenario.flags)
    } else {
        world.resume(&[])
    };
    let run = run.ends(scenario.status);
    assert_eq!(work_of(&world, &run), expected);

    let after = records(&world.path("agent/runs"));
    assert!(after.starts_with(&before));
    assert_eq!(count(&after, "reply"), (scenario.script)().len());
    let paid = |records: &[Value]| count(records, "reply") + count(records, "diagnosis");
    assert!(asked <= paid(&before) + 1, "more than the reply in flight was lost");
    assert_eq!(world.model.requests().len() - asked, paid(&after) - paid(&before), "a reply was asked for again");
    true
}

/// The tree or the patch that a run left, once it is known to have left only one.
fn work_of(world: &World, run: &Run) -> String {
    if run.json()["commit"].is_null() {
        assert_eq!(world.repo.branches(), ["trunk"]);
        world.github.assert_nothing_published();
        let reflections: Vec<_> = world.files_under("agent/reflections").into_values().collect();
        assert!(matches!(&reflections[..], [one] if one.contains(Model::STOCK_SENTENCE)), "{reflections:?}");
        return fs::read_to_string(run.field("patch")).unwrap();
    }
    let branch = run.field("branch");
    for repo in [&world.repo, &world.github.repo] {
        assert_eq!(repo.branches(), [&branch, "trunk"]);
        assert_eq!(repo.git(&["rev-list", "--all", "^trunk"]).trim(), run.field("commit"));
    }
    assert_eq!(world.github.only_pull()["html_url"], run.json()["pr"]["url"]);
    world.repo.sha(&format!("{branch}^{{tree}}"))
}

/// Its model gives the first reply that the journal lacks, as a real one would answer the same request again.
fn world_for(scenario: &Scenario) -> World {
    let (world, script) = (World::shop(), scenario.script);
    world.model.script((0..=script().len()).map(|_| {
        let runs = world.path("agent/runs");
        later(move || script().into_iter().nth(count(&records(&runs), "reply")).unwrap_or(say("One too many")))
    }));
    world
}

/// The whole lines of the one journal.
fn records(runs: &Path) -> Vec<Value> {
    let folders: Vec<PathBuf> = fs::read_dir(runs).unwrap().map(|folder| folder.unwrap().path()).collect();
    let bytes: Vec<u8> =
        folders.iter().flat_map(|run| fs::read(run.join("journal.jsonl")).unwrap_or_default()).collect();
    let whole = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
    whole.map(|line| serde_json::from_slice(line).unwrap()).collect()
}

fn count(records: &[Value], kind: &str) -> usize {
    records.iter().filter(|record| record["type"] == kind).count()
}
