//! Wrong input gets exit code 2 and a message that names the cause, before any token is spent.

use crate::kit::*;

#[track_caller]
fn check(world: &World, flags: &[&str], words: &[&str]) {
    world.task(flags).is_refused(words);
    assert!(world.model.requests().is_empty(), "the model was asked first");
}

#[test]
fn no_repository() {
    check(&World::shop(), &["-C", "../home"], &["repository"]);
    check(&World::shop(), &["-C", "absent"], &["absent"]);
}

#[test]
fn no_commit_yet() {
    check(&World::empty(), &[], &["commit"]);
}

#[test]
fn an_empty_task() {
    let world = World::shop();
    world.agent(&["task", " \n", "--test", TEST]).is_refused(&["task"]);
    world.agent(&["task", "-", "--test", TEST]).is_refused(&["task"]);
    assert!(world.model.requests().is_empty());
}

#[test]
fn no_model() {
    check(&World::shop().without_model(), &[], &["AGENT_MODEL"]);
}

#[test]
fn an_unknown_provider() {
    check(&World::shop(), &["--model", "oracle:delphi"], &["oracle", "compat"]);
}

#[test]
fn a_missing_or_malformed_endpoint() {
    let mut world = World::shop();
    world.set_env("AGENT_BASE_URL", "not a URL");
    check(&world, &[], &["AGENT_BASE_URL"]);
    world.unset_env("AGENT_BASE_URL");
    check(&world, &[], &["AGENT_BASE_URL"]);
}

#[test]
fn a_missing_or_refused_github_token() {
    let mut world = World::shop();
    world.unset_env("GITHUB_TOKEN");
    check(&world, &["--pr"], &["GITHUB_TOKEN"]);
    world.set_env("GITHUB_TOKEN", "ghp_Expired");
    check(&world, &["--pr"], &["token"]);
}

#[test]
fn no_remote_to_push_to() {
    let world = World::shop();
    world.repo.git(&["remote", "remove", "origin"]);
    check(&world, &["--pr"], &["remote"]);
    check(&world, &["--push"], &["remote"]);
}

#[test]
fn a_base_with_unpushed_commits() {
    let world = World::shop();
    world.put("draft.txt", "Not for others yet.\n");
    world.repo.commit_all("Keep a draft");
    check(&world, &["--pr"], &["trunk", "push"]);
}

#[test]
fn a_branch_base_or_issue_that_cannot_be_used() {
    let world = World::shop();
    world.repo.git(&["branch", "taken"]);
    check(&world, &["--branch", "taken"], &["taken", "exists"]);
    check(&world, &["--branch", "two..dots"], &["two..dots"]);
    check(&world, &["--base", "absent"], &["absent"]);
    world.agent(&["task", "--issue", "404", "--test", TEST]).is_refused(&["404"]);
}

#[test]
fn a_malformed_setting() {
    let world = World::shop();
    world.configure("[checks]\ntimeout = \"soon\"\n");
    check(&world, &[], &["config.toml", "timeout"]);
    check(&World::shop_with(&[("agent.toml", "[checks\n")]), &[], &["agent.toml"]);
}

#[test]
fn nothing_to_resume() {
    let world = World::shop();
    world.resume(&[]).is_refused(&["run"]);
    world.resume(&["no-such-run"]).is_refused(&["no-such-run"]);
}

#[test]
fn the_completions_work_in_bash() {
    let world = World::empty().without_model();
    let script = world.put_outside("agent.bash", world.agent(&["completions", "bash"]).exits(0).stdout);
    let ask = format!(
        "source {script}; COMP_WORDS=(agent task --max-); COMP_CWORD=2; _agent agent --max- task; echo ${{COMPREPLY[@]}}"
    );
    let answer = world.command("bash").args(["-c", &ask]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&answer.stdout).trim(), "--max-steps --max-cost --max-time");
}
