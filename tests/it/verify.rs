//! `agent verify` judges a branch that anyone wrote.

use serde_json::json;

use crate::kit::*;

fn shop_with_a_branch(rate: &str) -> World {
    let world = World::shop().without_model();
    world.repo.git(&["switch", "--create", "theirs"]);
    world.put(CALCULATOR, shop_file(CALCULATOR).replace("0.05", rate));
    world.repo.commit_all("Change the rate");
    world
}

#[test]
fn by_default_head_is_compared_with_where_it_left_the_default_branch() {
    let world = shop_with_a_branch("0.10");
    let fork_point = world.repo.sha("trunk");
    world.repo.git(&["switch", "trunk"]);
    world.put("test_more.py", test_module(&[("later", "pass")]));
    world.commit_and_push("Go on without the branch");
    world.repo.git(&["switch", "theirs"]);
    let run = world.agent(&["verify", "--json"]).ends("verified").json();

    assert_eq!(
        json!([run["run"], run["base"], run["branch"], run["files"]]),
        json!([null, fork_point, "theirs", [CALCULATOR]])
    );
    assert_eq!(world.repo.branches(), ["theirs", "trunk"]);
    assert_eq!(world.agent(&["runs", "--json"]).json()["runs"], json!([]));
}

#[test]
fn a_branch_that_fixes_nothing_fails_and_shows_why() {
    let run = shop_with_a_branch("0.07").agent(&["verify", "theirs", "--base", "trunk"]).exits(1);
    assert_mentions(&run.stdout, &["test_diwali_total", "93000 != 90000"]);
}

#[test]
fn a_commit_on_the_default_branch_is_compared_with_its_parent() {
    let world = World::shop();
    world.agent(&["verify"]).is_refused(&["parent", "--base"]);
    world.put(CALCULATOR, fixed_calculator());
    world.commit_and_push("Fix the rate");
    assert_eq!(world.agent(&["verify", "--json"]).ends("verified").field("base"), world.repo.sha("trunk^"));
    world.agent(&["verify", "--base", "trunk", "--json"]).ends("no_change");
}

#[test]
fn wrong_names_and_a_missing_runner_are_wrong_usage() {
    let world = shop_with_a_branch("0.10");
    world.agent(&["verify", "absent"]).is_refused(&["absent"]);
    world.agent(&["verify", "--base", "absent"]).is_refused(&["absent"]);
    world.agent(&["verify", "--test", "no-such-runner"]).is_refused(&["no-such-runner"]);
}

/// A clone of a branch whose first commit drops the tests, and whose last one is harmless.
fn clone_of_a_weakened_branch(flags: &[&str]) -> (World, String) {
    let world = shop_with_a_branch("0.10");
    world.put("test_suite.py", test_module(&[("nothing", "pass")]));
    world.repo.commit_all("Drop the tests");
    world.put("NOTES.md", "All is well.\n");
    world.repo.commit_all("Take a note");
    let (url, clone) = (format!("file://{}", world.repo.path.display()), world.path("clone").display().to_string());
    world.repo.git(&[&["clone", &url, &clone], flags].concat());
    (world, clone)
}

#[test]
fn a_clone_that_does_not_show_where_the_branch_begins_is_refused() {
    for flags in [&["--depth=2"][..], &["--single-branch"]] {
        let (world, clone) = clone_of_a_weakened_branch(flags);
        world.agent(&["verify", "-C", &clone]).is_refused(&["no default branch", "--base"]);
        world.repo.git(&["-C", &clone, "fetch", "--depth=1", "origin", "trunk:trunk"]);
        assert_ne!(world.agent(&["verify", "-C", &clone, "--json"]).json()["status"], "verified");
    }
}

#[test]
fn the_target_of_a_pull_request_in_ci_is_the_base() {
    let (mut world, clone) = clone_of_a_weakened_branch(&["--single-branch"]);
    world.repo.git(&["-C", &clone, "fetch", "origin", "trunk:refs/remotes/origin/release"]);
    world.set_env("GITHUB_BASE_REF", "release");
    let run = world.agent(&["verify", "-C", &clone, "--json"]).ends("needs_review");
    assert_eq!(run.field("base"), world.repo.sha("trunk"));
}

#[test]
fn the_branch_that_a_cloned_checkout_was_on_is_not_taken_for_the_default() {
    let (world, clone) = clone_of_a_weakened_branch(&[]);
    let run = world.agent(&["verify", "-C", &clone, "--json"]).ends("needs_review");
    assert_eq!(run.field("base"), world.repo.sha("trunk"));
}

#[test]
fn commits_that_the_remotes_default_branch_lacks_are_all_judged() {
    let world = World::shop().without_model();
    let pushed = world.repo.sha("trunk");
    for name in ["ONE.md", "TWO.md"] {
        world.put(name, "A note\n");
        world.repo.commit_all("Add a note");
    }
    assert_eq!(world.agent(&["verify", "--json"]).field("base"), pushed);
    world.repo.git(&["update-ref", "-d", "refs/remotes/origin/trunk"]);
    world.agent(&["verify"]).is_refused(&["default branch", "--base"]);
}

#[test]
fn in_actions_what_a_branch_prints_is_no_workflow_command() {
    let mut world = World::shop();
    world.put(
        CALCULATOR,
        format!("print('\\n::error::forged\\n##[error]forged')\n{}", shop_file(CALCULATOR)).replace("0.05", "0.07"),
    );
    world.repo.commit_all("Print commands");
    world.set_env("GITHUB_ACTIONS", "true");
    for form in [&["--json"][..], &[]] {
        let run = world.agent(&[&["verify", "--base", "origin/trunk", "--test", TEST], form].concat()).exits(1);
        assert_mentions(&run.stdout, &["forged"]);
        assert!(!run.stdout.contains("##[") && !run.stdout.lines().any(|line| line.trim().starts_with("::")), "{run}");
        let token = run.stderr.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
        assert!(run.stderr.ends_with(&format!("\n::{token}::\n")));
    }
}

#[test]
fn a_tree_with_a_path_that_leads_outside_is_refused_and_removes_nothing() {
    let world = shop_with_a_branch("0.10");
    let kept = world.put_outside("mine/notes.txt", "mine");
    let make_trees = "t=$(git ls-tree HEAD README.md | sed s/README.md/mine/ | git mktree)
        for level in 1 2 3 4 5; do t=$(printf '040000 tree %s\\t..\\n' $t | git mktree); done
        t=$( (git ls-tree HEAD; printf '040000 tree %s\\t..\\n' $t) | git mktree)
        git branch odd $(git commit-tree -p HEAD -m Odd $t)";
    assert!(world.command("sh").args(["-ec", make_trees]).status().unwrap().success());
    assert!(world.path("agent/cache/checkouts/key/0/proof").ancestors().nth(6) == world.path("mine").parent());
    assert_mentions(&world.agent(&["verify", "odd", "--base", "trunk"]).output(), &["invalid path"]);
    assert_eq!(std::fs::read_to_string(kept).unwrap(), "mine");
}

#[test]
fn a_base_that_is_counted_from_head_is_not_the_remotes() {
    let world = World::shop().without_model();
    world.put("pushed.txt", "");
    world.commit_and_push("Add a file");
    world.repo.git(&["remote", "set-head", "origin", "trunk"]);
    world.put(CALCULATOR, fixed_calculator());
    world.repo.commit_all("Fix the rate");
    let run = world.agent(&["verify", "--base", "HEAD^", "--json"]).ends("verified");
    assert_eq!(run.json()["files"], json!([CALCULATOR]));
}

#[test]
fn a_change_to_the_declared_test_command_is_unproven() {
    let world = World::empty().without_model();
    let test = "import unittest\nclass Case(unittest.TestCase):\n    def test_it(self): pass\n";
    world.put("test_shop.py", test);
    world.put("test_till.py", test.replace("pass", "self.fail()"));
    world.put("Makefile", "test:\n\tpython3 -m unittest test_shop\n");
    world.repo.commit_all("Open the shop");
    let verify = || world.agent(&["verify", "--base", "HEAD^", "--json"]);

    world.put("Makefile", "test:\n\tpython3 -m unittest test_shop\nlint:\n\truff check\n");
    world.repo.commit_all("Lint");
    assert_eq!(verify().json()["status"], "verified");

    world.put("Makefile", "test:\n\tpython3 -m unittest test_shop test_till\n");
    world.repo.commit_all("Test the till too");
    let run = verify();
    assert_eq!(run.json()["reasons"], json!(["unproven"]));
    assert_mentions(&run.output(), &["python3 -m unittest test_shop test_till"]);
}
