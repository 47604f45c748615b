//! Clones, formats and checkouts other than the plain one.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::*;

fn shop_with_history() -> World {
    let world = World::shop_with(&[("docs/guide.md", "Guide\n")]);
    world.put("docs/guide.md", "A better guide\n");
    world.commit_and_push("Improve the guide");
    world
}

#[test]
fn a_shallow_clone_with_a_detached_head() {
    let world = shop_with_history();
    clone_again(&world, &["--depth=1"]);
    world.repo.git(&["switch", "--detach"]);
    published(&world, &[]);
    assert_eq!(world.github.only_pull()["base"]["ref"], "trunk");
}

#[test]
fn partial_and_sparse_clones() {
    for flags in [&["--sparse"][..], &["--filter=blob:none", "--sparse"], &["--filter=tree:0"]] {
        let world = shop_with_history();
        clone_again(&world, flags);
        published(&world, &["--check", "grep better docs/guide.md"]);
    }
}

#[test]
fn a_sparse_index_keeps_what_it_leaves_out_even_with_include_dirty() {
    let world = shop_with_history();
    world.repo.git(&["sparse-checkout", "set", "--sparse-index", "elsewhere"]);
    published(&world, &["--include-dirty"]);
}

#[test]
fn a_split_index() {
    let world = World::shop();
    set(&world, &[("core.splitIndex", "true"), ("feature.manyFiles", "true")]);
    world.repo.git(&["update-index", "--split-index"]);
    published(&world, &["--include-dirty"]);
}

#[test]
fn sha_256() {
    let world = shop_made_with(&["--object-format=sha256"]);
    let run = fixed(&world, &["--check", "git cat-file -e HEAD:README.md"]);
    assert_eq!(run.field("commit").len(), 64);
}

#[test]
fn a_linked_worktree_starts_from_its_own_branch() {
    let world = shop_with_history();
    let linked = world.path("linked").display().to_string();
    world.repo.git(&["worktree", "add", "-b", "older", &linked, "HEAD~"]);
    let run = fixed(&world, &["-C", &linked]);
    assert_eq!(run.field("base"), world.repo.sha("older"));
}

#[test]
fn a_submodule_stays_as_it_is() {
    for initialised in [true, false] {
        let world = World::shop();
        set(&world, &[("submodule.recurse", "true")]);
        world.repo.git(&["submodule", "add", &format!("{}.git", world.github.web_url()), "vendor/old"]);
        world.commit_and_push("Vendor the old shop");
        if !initialised {
            clone_again(&world, &[]);
        }
        published(&world, &["--include-dirty"]);
    }
}

#[test]
fn odd_file_names_survive_and_can_be_changed() {
    let names = ["with space.txt", "two\nlines.txt", "-dash.txt", ":colon*.txt", "दिवाली.txt"];
    let world = World::shop_with(&names.map(|name| (name, "old\n")));
    fs::write(world.repo.path.join(OsStr::from_bytes(b"caf\xe9.txt")), "old\n").unwrap();
    world.commit_and_push("Add a Latin-1 name");
    fixed(&world, &[]);

    world.model.script([shell(r#"for file in ./*.txt; do echo new > "$file"; done"#), fix()]);
    let run = world.task(&[]).ends("verified");
    let holding_new = world.repo.git(&["grep", "--count", "^new$", &run.field("commit"), "--", "*.txt"]);
    assert_eq!(holding_new.lines().count(), names.len() + 1);
}

#[test]
fn a_repository_of_another_user_is_refused_with_the_remedy() {
    let mut world = World::shop();
    // Git's own switch for this, since only root could give the folder away.
    world.set_env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    assert_mentions(&world.task(&[]).exits(2).output(), &["another user", "safe.directory"]);
    assert!(world.model.requests().is_empty());

    world.put_outside("home/.gitconfig", format!("[safe]\ndirectory = {}\n", world.repo.path.display()));
    fixed(&world, &[]);
}

#[test]
fn gits_variables_from_a_calling_hook_are_ignored() {
    let mut world = World::shop();
    world.set_env("GIT_INDEX_FILE", ".git/index");
    world.set_env("GIT_DIR", ".git");
    published(&world, &[]);
}
