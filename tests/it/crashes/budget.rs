//! Idle checkouts keep within `cache_gb`.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use crate::kit::*;

const MEGABYTE: usize = 1_000_000;

/// A checkout of another repository that takes a megabyte. Returns its lock.
fn checkout(world: &World, name: &str, days_idle: u64) -> File {
    // Random, so that no file system can store it in less.
    let mut bytes = vec![0; MEGABYTE];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    File::open(world.put_outside(&format!("agent/cache/checkouts/{name}/0/work/build"), bytes))
        .unwrap()
        .sync_all()
        .unwrap();
    let lock = File::create(world.path(&format!("agent/cache/checkouts/{name}/0.lock"))).unwrap();
    lock.set_modified(SystemTime::now() - Duration::from_secs(days_idle * 24 * 3600)).unwrap();
    lock
}

/// Makes a run, and says which of the checkouts outlive it.
fn survivors<const N: usize>(world: &World, names: [&str; N]) -> [bool; N] {
    world.model.script([fix()]);
    world.task(&[]).ends("verified");
    names.map(|name| world.path(&format!("agent/cache/checkouts/{name}/0")).exists())
}

#[test]
fn the_least_recently_used_go_first_and_never_one_in_use() {
    let world = World::shop();
    let in_use = checkout(&world, "busy", 99);
    in_use.lock().unwrap();
    for (name, days_idle) in [("a", 2), ("b", 3), ("c", 1)] {
        checkout(&world, name, days_idle);
    }
    world.configure("cache_gb = 0.0029\n");
    assert_eq!(survivors(&world, ["busy", "a", "b", "c"]), [true, true, false, true]);
    world.configure("cache_gb = 0.0019\n");
    assert_eq!(survivors(&world, ["busy", "a", "c"]), [true, false, true], "measuring counted as a use");
}

#[test]
fn a_checkout_unused_for_thirty_days_goes_whatever_the_budget() {
    let world = World::shop();
    checkout(&world, "old", 31);
    checkout(&world, "recent", 29);
    assert_eq!(survivors(&world, ["old", "recent"]), [false, true]);
}

#[test]
fn a_size_is_remembered_until_the_checkout_is_used_again() {
    let world = World::shop();
    world.configure("cache_gb = 0.003\n");
    assert_eq!(survivors(&world, []), [true; 0]);
    let ours = fs::read_dir(world.path("agent/cache/checkouts")).unwrap().next().unwrap().unwrap().path().join("0");
    checkout(&world, "other", 1);
    assert_eq!(survivors(&world, ["other"]), [true]);

    let build = world.path("agent/cache/checkouts/other/0/work/build");
    let larger = fs::read(&build).unwrap().repeat(4);
    fs::write(build, &larger).unwrap();
    assert_eq!(survivors(&world, ["other"]), [true], "an idle checkout was measured twice");

    fs::write(ours.join("build"), larger).unwrap();
    assert_eq!((survivors(&world, ["other"]), ours.exists()), ([false], false));
}
