//! A run adds one branch to the user's repository and touches nothing else.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::kit::*;

/// A checkout with a stash and staged, unstaged and untracked work.
fn busy_shop() -> World {
    let world = World::shop();
    world.put("README.md", "Stashed.\n");
    world.repo.git(&["stash"]);
    world.put("staged.txt", "Staged.\n");
    world.repo.git(&["add", "staged.txt"]);
    world.put(CALCULATOR, shop_file(CALCULATOR) + "# unstaged\n");
    world.put("untracked.txt", "Untracked.\n");
    world
}

/// The working tree, and git's own files for all that is the user's.
fn users_files(world: &World) -> BTreeMap<PathBuf, String> {
    let kept = ["HEAD", "index", "config", "refs/stash", "refs/heads/trunk"].map(std::path::Path::new);
    let mut files = world.files_under("shop");
    files.retain(|path, _| path.strip_prefix(world.path("shop/.git")).ok().is_none_or(|name| kept.contains(&name)));
    files
}

#[test]
fn uncommitted_work_is_left_alone_and_left_out() {
    let world = busy_shop();
    let before = users_files(&world);
    world.model.script([fix()]);
    let run = world.task(&["--pr"]).ends("verified");

    assert_eq!(users_files(&world), before);
    assert_eq!(world.repo.branches(), [run.field("branch").as_str(), "trunk"]);
    assert_eq!(world.changed(&run), [CALCULATOR]);
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
    assert_mentions(&run.stderr, &["--include-dirty"]);
}

#[test]
fn a_run_that_fails_or_waits_leaves_no_trace() {
    let world = busy_shop();
    let before = users_files(&world);
    world.model.script([set_rate("0.05", "0.07"), fix()]);
    world.task(&["--max-steps", "1"]).ends("failed");
    world.task_without_yes(&[]).ends("waiting");

    assert_eq!(users_files(&world), before);
    assert_eq!(world.repo.branches(), ["trunk"]);
}

#[test]
fn the_models_git_commands_do_not_reach_the_users_repository() {
    let world = busy_shop();
    let before = users_files(&world);
    world.model.script([shell("git config user.name Model; git branch stray; git stash clear"), fix()]);
    let run = world.task(&[]).ends("verified");

    assert_eq!(users_files(&world), before);
    assert_eq!(world.repo.branches(), [run.field("branch").as_str(), "trunk"]);
}

#[test]
fn a_subfolder_names_its_repository() {
    let world = World::shop_with(&[("docs/prices.md", "# Prices\n")]);
    world.model.script([fix()]);
    let run = world.task(&["-C", "docs"]).ends("verified");
    assert_eq!(world.changed(&run), [CALCULATOR]);
}

#[test]
fn test_caches_are_not_committed() {
    let world = World::shop();
    world.model.script([shell("python3 -m compileall -q ."), shell(TEST), fix()]);
    let run = world.task(&[]).ends("verified");
    assert_eq!(world.changed(&run), [CALCULATOR]);
}
