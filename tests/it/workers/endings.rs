//! A worker that is missing, logged out, hangs or floods.

use std::fs::{self, File};

use rustix::process::Signal;

use super::{MEND, in_turn, shop, told};
use crate::kit::*;

/// Leaves a process in a session of its own, which holds the file `lock` for as long as it lives.
const LINGER: &str = r#"python3 -c "import fcntl, os, time
lock = open('$world/lock', 'w'); fcntl.flock(lock, fcntl.LOCK_EX)
if os.fork() == 0: os.setsid(); time.sleep(600)""#;

#[track_caller]
fn assert_nothing_runs(world: &World) {
    if cfg!(target_os = "linux") {
        File::open(world.path("lock")).unwrap().try_lock().expect("a process is left");
    }
}

/// The first start mends the shop and then does this; the second does nothing.
fn shop_whose_worker_then(fault: &str) -> World {
    shop(&in_turn(&[&format!("{MEND}; {LINGER}; {fault}")]))
}

#[track_caller]
fn assert_work_is_kept(world: &World) {
    assert_nothing_runs(world);
    assert_eq!(world.committed(&world.resume(&[]).ends("verified"), CALCULATOR), fixed_calculator());
    assert_mentions(&told(world, 2), &[TASK, "cut short"]);
}

#[test]
fn a_missing_one_is_refused_before_the_run() {
    let world = shop("");
    world.task(&["--worker", "no-such-agent --auto"]).is_refused(&["no-such-agent", "not found"]);
    world.task(&["--worker", "./missing.sh"]).is_refused(&["missing.sh", "not found"]);
    assert_mentions(&world.task(&["--worker", "X=1 no-such-agent"]).ends("error").field("summary"), &["not found"]);
}

#[test]
fn one_that_is_logged_out_is_quoted_from_either_stream() {
    let world = shop_whose_worker_then("echo 'Please log in'; echo 'Status 401' >&2; exit 1");
    assert_mentions(&world.task(&[]).ends("error").field("summary"), &["exit 1", "Please log in", "Status 401"]);
    assert_work_is_kept(&world);
}

#[test]
fn one_that_hangs_is_ended() {
    let mut world = shop_whose_worker_then("trap '' TERM; sleep 600");
    world.set_env("AGENT_WORKER_TIMEOUT", "10");
    assert_mentions(&world.task(&[]).ends("error").field("summary"), &["timed out", "AGENT_WORKER_TIMEOUT"]);
    assert_work_is_kept(&world);
}

#[test]
fn one_that_floods_is_ended() {
    for flood in ["yes", "yes >&2"] {
        let world = shop_whose_worker_then(flood);
        let run = world.task(&[]).ends("error");
        assert_mentions(&run.field("summary"), &["32 MiB"]);
        assert!(run.output().len() < 10_000 && fs::metadata(world.journal(&run)).unwrap().len() < 20_000);
        assert_work_is_kept(&world);
    }
}

#[test]
fn an_interrupt_ends_it() {
    let world = shop_whose_worker_then(r#"touch "$world/ready"; sleep 600"#);
    let mut running = world.start(&["task", TASK, "--test", TEST, "--yes", "--json"]);
    eventually(|| (world.path("ready").exists() || running.has_ended()).then_some(()));
    running.signal(Signal::INT);
    running.finish().ends("interrupted");
    assert_work_is_kept(&world);
}

#[test]
fn the_time_limit_leaves_its_unfinished_work_as_a_patch() {
    let world = shop_whose_worker_then("sleep 600");
    let run = world.task(&["--max-time", "20"]).ends("failed");
    assert_eq!(run.json()["reasons"][0], "time_limit");
    assert_mentions(&fs::read_to_string(run.field("patch")).unwrap(), &["+DIWALI_DISCOUNT_RATE = 0.10"]);
    assert_nothing_runs(&world);
}

#[test]
fn one_that_keeps_leaving_the_same_fault_is_stuck() {
    let world = shop("echo 'def broken(:' > extra.py");
    let run = world.task(&[]).ends("failed");
    assert_eq!((&run.json()["reasons"][0], &run.json()["steps"]), (&"stuck".into(), &4.into()));
}
