//! A user who may read the repository, but not push to it.

use super::*;

fn read_only_shop() -> World {
    let world = World::shop();
    world.github.deny_pushes();
    world
}

#[test]
fn the_pull_request_comes_from_a_fork_once_it_is_ready() {
    let world = read_only_shop();
    world.github.fail_next_pull(Fault::LoseAnswer);
    let run = fixed(&world, &["--pr"]);

    assert_eq!(world.github.fork().unwrap().sha(&run.field("branch")), run.field("commit"));
    assert_eq!(world.github.only_pull()["head"]["label"], format!("asha:{}", run.field("branch")));
    assert_eq!(world.github.repo.branches(), ["trunk"]);
}

#[test]
fn the_same_issue_twice_adds_to_the_pull_request_from_the_fork() {
    let world = read_only_shop();
    world.github.add_issue(7, "The discount is wrong", "I was promised a tenth off.");
    let first = fixed(&world, &["--issue", "7", "--pr"]);
    world.model.script([write("NOTES.md", "A tenth off.\n")]);
    let second = world.task(&["--issue", "7", "--pr"]).ends("verified");

    assert_eq!(second.json()["pr"]["number"], world.github.only_pull()["number"]);
    assert_eq!(world.github.fork().unwrap().sha(&format!("{}^", first.field("branch"))), first.field("commit"));
}

#[test]
fn no_fork_is_made_until_there_is_something_to_push() {
    let world = read_only_shop();
    world.model.script([set_rate("0.05", "0.07")]);
    world.task(&["--pr", "--max-steps", "1"]).ends("failed");
    assert!(world.github.fork().is_none());
}

#[test]
fn a_branch_of_the_fork_is_never_overwritten() {
    let world = read_only_shop();
    let first = fixed(&world, &["--pr"]);
    let (branch, fork) = (first.field("branch"), world.github.fork().unwrap());
    world.repo.git(&["branch", "--delete", "--force", &branch]);
    fork.git(&["branch", "--force", &branch, "trunk"]);

    assert_mentions(&world.task(&["--pr", "--branch", &branch]).exits(2).output(), &["exists on asha/shop"]);
    assert_ne!(fixed(&world, &["--pr"]).field("branch"), branch);
    assert_eq!(fork.sha(&branch), fork.sha("trunk"));
}

#[test]
fn a_resumed_run_still_opens_it_from_the_fork() {
    let world = read_only_shop();
    world.github.fail_next_pull(Fault::Refuse(403, "Forbidden"));
    world.model.script([fix()]);
    assert_mentions(&world.task(&["--pr"]).ends("error").output(), &["compare/trunk...asha:agent/"]);
    world.resume(&[]).ends("verified");
    assert_eq!(world.github.only_pull()["head"]["repo"]["full_name"], "asha/shop");
}

#[test]
fn a_repository_that_cannot_be_forked_is_refused_at_once() {
    let world = read_only_shop();
    world.github.deny_forks();
    assert_mentions(&world.task(&["--pr"]).exits(2).output(), &["acme/shop", "fork"]);
    assert!(world.model.requests().is_empty());
}
