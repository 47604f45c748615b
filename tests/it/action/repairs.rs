//! Failed CI on the agent's pull request.

use super::*;

#[test]
fn failed_ci_is_repaired_from_its_log_whose_host_gets_no_token() {
    let world = shop_with_the_agents_pull();
    let (first, noise) = (tip(&world), "2026-01-02T03:04:05.678Z दीप\n".repeat(20_000));
    let log = format!("{noise}\x1b[31mNOTES.md is missing\x1b[0m\n##[error]Exit code 1\nCLEANING UP\n");
    (0..100).for_each(|_| world.github.add_job(1, "green", "success", "ALL WELL"));
    world.github.add_job(1, "docs", "failure", &log);
    world.model.script([note("NOTES.md")]);
    handle(&world, &ci_failed(&world, 1)).run.ends("verified");

    let asked = world.model.steps().last().unwrap()["messages"].to_string();
    assert_mentions(&asked, &["Job docs", "NOTES.md is missing"]);
    assert_omits(&asked, &["ALL WELL", "CLEANING UP", "03:04:05", "[31m"]);
    assert_eq!(world.github.log_authorizations(), [""]);
    assert_eq!(world.github.repo.sha(&format!("{BRANCH}^")), first);
}

#[test]
fn repairs_are_bounded_and_a_strangers_marks_do_not_count() {
    let world = shop_with_the_agents_pull();
    (8..10)
        .for_each(|run| world.github.add_comment(PULL, "customer", &format!("<!-- agent:progress repair {run}-1 -->")));
    for run in 1..=2 {
        world.github.add_job(run, "docs", "failure", "A note is missing");
        world.model.script([note(&format!("NOTE{run}.md"))]);
        handle(&world, &ci_failed(&world, run)).run.ends("verified");
    }
    assert_skipped(&world, &ci_failed(&world, 3), "limit of 2 repairs");
}

#[test]
fn a_repair_that_cannot_be_counted_does_not_begin() {
    let world = shop_with_the_agents_pull();
    let asked = world.model.requests().len();
    world.github.fail_next("POST", "/comments", Fault::Refuse(403, "The conversation is locked"));
    let job = handle(&world, &ci_failed(&world, 1));
    assert_mentions(&job.run.exits(6).stderr, &["locked"]);
    assert_eq!(job.outputs["proceed"], "false");

    world.github.add_comment(PULL, "maintainer", "Posted with my token.\n\n<!-- agent:progress repair 9-1 -->");
    world.github.fail_next("GET", "/maintainer/permission", Fault::Refuse(403, "Forbidden"));
    handle(&world, &ci_failed(&world, 2)).run.exits(6);
    assert_eq!(world.model.requests().len(), asked);
}

#[test]
fn only_a_failure_on_the_tip_of_the_agents_own_branch_is_repaired() {
    let world = shop_with_the_agents_pull();
    let run_with = |field: &str, value: &str| ci_failed(&world, 1).with(&format!("/workflow_run/{field}"), value);
    assert_skipped(&world, &run_with("conclusion", "success"), "not one for the agent");
    assert_skipped(&world, &run_with("name", "Agent"), "not one for the agent");
    assert_skipped(&world, &run_with("head_sha", &world.repo.sha("trunk")), "moved on");
    assert_skipped(&world, &run_with("head_repository/full_name", "asha/shop"), "fork");

    // Anyone can open a pull request from one of the repository's branches, and copy the agent's text into it.
    world.github.repo.git(&["branch", "release", BRANCH]);
    world.github.add_pull("customer", "acme", "release", &body(&world));
    assert_skipped(&world, &run_with("head_branch", "release"), "not on an open pull request");
}
