//! Repositories as people really keep them, with real git.

mod commits;
mod dirty;
mod forks;
mod hooks;
mod layouts;
mod left_out;
mod real;
mod remotes;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::kit::*;

/// Runs the usual fix, and checks that it commits only the edit and leaves the user's files alone.
#[track_caller]
fn fixed(world: &World, flags: &[&str]) -> Run {
    let before = users_files(world);
    world.model.script([fix(), say("Raise the rate")]);
    let run = world.task(flags).ends("verified");
    assert_eq!(users_files(world), before);
    assert_eq!(world.changed(&run), [CALCULATOR]);
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
    world.repo.git(&["rev-list", "--objects", "--missing=allow-promisor", &run.field("commit")]);
    run
}

/// [`fixed`], as far as the pull request.
#[track_caller]
fn published(world: &World, flags: &[&str]) -> Run {
    let run = fixed(world, &[&["--pr"], flags].concat());
    assert_eq!(world.github.repo.sha(&run.field("branch")), run.field("commit"));
    assert_eq!(world.github.only_pull()["head"]["ref"], run.field("branch"));
    run
}

/// Everything in the checkout and its `.git`, but for objects and the new branch.
fn users_files(world: &World) -> BTreeMap<PathBuf, String> {
    let ours = regex::Regex::new(r"^\.git/(objects|lfs|reftable|(logs/)?refs/(heads|remotes/origin)/agent)/").unwrap();
    let mut files = world.files_under("shop");
    files.retain(|path, _| !ours.is_match(&path.strip_prefix(&world.repo.path).unwrap().to_string_lossy()));
    files
}

fn set(world: &World, settings: &[(&str, &str)]) {
    for (key, value) in settings {
        world.repo.git(&["config", key, value]);
    }
}

/// Replaces the checkout with a new clone.
fn clone_again(world: &World, flags: &[&str]) {
    fs::remove_dir_all(&world.repo.path).unwrap();
    world.github.repo.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("{}.git", world.github.web_url());
    world.github.repo.git(&[&["clone"], flags, &[&url, world.repo.path.to_str().unwrap()]].concat());
}

/// The shop in a repository made with these flags, and not pushed.
fn shop_made_with(flags: &[&str]) -> World {
    let world = World::shop();
    fs::remove_dir_all(world.repo.path.join(".git")).unwrap();
    world.repo.git(&[&["init", "--initial-branch=trunk"], flags].concat());
    world.repo.commit_all("Open the shop");
    world
}
