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
