//! The index as a cache: shared, incremental, and never in the way.

use std::path::PathBuf;

use rustix::process::Signal;

use super::{TAX, best, search};
use crate::kit::*;

#[track_caller]
fn files_read(world: &World, flags: &[&str]) -> u64 {
    world.agent(&[&["index", "--json"], flags].concat()).exits(0).json()["read"].as_u64().unwrap()
}

fn database(world: &World) -> PathBuf {
    world.files_under("agent/cache/index").into_keys().find(|path| path.ends_with("v2.sqlite")).unwrap()
}

#[test]
fn a_blob_is_read_once_whatever_its_path_branch_or_worktree() {
    let world = World::shop();
    assert_eq!((files_read(&world, &[]), files_read(&world, &[])), (4, 0));
    world.repo.git(&["switch", "-c", "tax"]);
    world.put("tax.py", TAX);
    assert_eq!(files_read(&world, &[]), 1);
    world.repo.git(&["mv", CALCULATOR, "moved.py"]);
    world.repo.commit_all("Add tax");
    assert_eq!(files_read(&world, &[]), 0);
    world.repo.git(&["switch", "trunk"]);
    assert_eq!(search(&world, "computeSalesTax").iter().find(|hit| hit.0 == "tax.py"), None);
    world.repo.git(&["worktree", "add", "../linked", "tax"]);
    assert_eq!(files_read(&world, &["-C", "../linked"]), 0);
}

#[test]
fn many_small_updates_are_merged_and_lose_nothing() {
    let world = World::shop();
    for number in 0..16 {
        world.put(&format!("note_{number}.txt"), format!("okapi {number}\n"));
        assert_eq!(files_read(&world, &[]), if number == 0 { 5 } else { 1 });
    }
    let found = world.agent(&["search", "okapi", "--limit", "99", "--json"]).json();
    assert_eq!(found["results"].as_array().unwrap().len(), 16);
}

#[test]
fn a_damaged_index_is_rebuilt() {
    let world = World::shop_with(&[("tax.py", TAX)]);
    files_read(&world, &[]);
    let sound = std::fs::read(database(&world)).unwrap();
    let overwritten = [&sound[..8192], &vec![0xff; sound.len() - 8192]].concat();
    for damaged in [&b"not a database"[..], b"", &sound[..sound.len() / 2], &overwritten] {
        std::fs::write(database(&world), damaged).unwrap();
        assert_eq!(best(&world, "sales tax"), "tax.py");
    }
}

#[test]
fn searches_agree_when_they_run_at_once_and_after_a_kill() {
    let world = World::shop_with(&[("tax.py", TAX)]);
    (0..300).for_each(|n| world.put(&format!("app/m{n}.py"), format!("def handle_{n}(amount):\n    return {n}\n")));
    let mut killed = world.start(&["index", "--watch"]);
    eventually(|| world.path("agent/cache/index").exists().then_some(())).unwrap();
    killed.signal(Signal::KILL);
    eventually(|| killed.has_ended().then_some(())).unwrap();
    let runs = [(); 4].map(|()| world.start(&["search", "sales tax amount", "--json"]));
    let answers = runs.map(|mut run| run.finish().exits(0).json());
    assert_eq!(answers[0]["results"][0]["path"], "tax.py");
    assert!(answers.iter().all(|answer| *answer == answers[0]));
}

#[test]
fn watching_indexes_a_file_in_a_new_folder() {
    let world = World::shop();
    let mut watcher = world.start(&["index", "--watch"]);
    watcher.wait_for("Watching");
    world.put("new/folder/tax.py", TAX);
    watcher.wait_for("1 changed file read").signal(Signal::INT);
    watcher.finish().exits(0);
    assert_eq!(files_read(&world, &[]), 0);
}
