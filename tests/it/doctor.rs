//! `agent doctor`.

use serde_json::json;

use crate::kit::*;

fn shop() -> World {
    let mut world = World::shop_with(&[(CALCULATOR, &fixed_calculator())]);
    // Every provider's address leads to this world's own server.
    let own = world.github.web_url();
    for name in ["OLLAMA_HOST", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GROQ_BASE_URL"] {
        world.set_env(name, &own);
    }
    world.model.script([call("ready", json!({"word": "yes"}))]);
    world
}

#[track_caller]
fn doctor(world: &World) -> Run {
    world.agent(&["doctor", "--json", "--wait", "100"])
}

#[track_caller]
fn assert_check(run: &Run, name: &str, statuses: &[&str], words: &[&str]) {
    let report = run.json();
    let check = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap();
    assert!(statuses.iter().any(|status| check["status"] == *status), "{check}");
    assert_mentions(&check.to_string(), words);
}

#[test]
fn a_sound_set_up_passes_with_one_small_request() {
    let world = shop();
    let run = doctor(&world).exits(0);
    assert_check(&run, "git", &["ok"], &["git version"]);
    assert_check(&run, "repository", &["ok"], &["trunk"]);
    assert_check(&run, "settings", &["ok"], &["config.toml"]);
    assert_check(&run, "model", &["ok"], &["compat:scripted"]);
    assert_check(&run, "github", &["ok"], &["asha", "may push to acme/shop"]);
    assert_check(&run, "sandbox", &["ok", "warning"], &["network is off"]);
    assert_check(&run, "tests", &["ok"], &["detected", "passed"]);
    assert_eq!(world.model.requests().len(), 1);
    assert!(world.model.everything_sent().len() < 1000);
    assert_eq!(world.repo.branches(), ["trunk"]);
}

#[test]
fn it_goes_on_after_each_failure() {
    let mut world = shop();
    world.set_env("AGENT_API_KEY", "sk-wrong-4b7d19e2c6");
    world.set_env("GITHUB_TOKEN", "expired-4b7d19e2c6");
    world.configure("[checks]\ntest = 'no-such-runner'\n");
    let run = doctor(&world).exits(1);
    assert_check(&run, "model", &["failure"], &["AGENT_API_KEY"]);
    assert_check(&run, "github", &["failure"], &["refused the token"]);
    assert_check(&run, "tests", &["failure"], &["no-such-runner", "cannot start", "checks.setup"]);
    assert_omits(&run.output(), &["4b7d19e2c6"]);
}

#[test]
fn what_a_run_can_do_without_is_only_a_warning() {
    let mut world = shop();
    world.configure("[checks]\ntest = 'false'\n[sandbox]\nmode = 'none'\n");
    world.github.deny_pushes();
    let run = doctor(&world).exits(0);
    assert_check(&run, "github", &["warning"], &["fork"]);
    assert_check(&run, "sandbox", &["warning"], &["all your rights"]);
    assert_check(&run, "tests", &["warning"], &["configured", "fails on HEAD"]);

    world.unset_env("GITHUB_TOKEN");
    let run = doctor(&world).exits(0);
    assert_check(&run, "github", &["warning"], &["no token", "GITHUB_TOKEN"]);
    assert_check(&run, "model", &["warning"], &["did not call"]);
}

#[test]
fn a_long_suite_is_not_waited_for() {
    let world = shop();
    world.configure("[checks]\ntest = 'sleep 1200'\n");
    assert_mentions(&world.agent(&["doctor", "--wait", "2"]).exits(0).stdout, &["sleep 1200", "after 2 s"]);
}

#[test]
fn outside_a_repository_the_model_and_the_sandbox_are_still_tried() {
    let world = shop();
    let run = world.agent(&["doctor", "--json", "-C", world.path("home").to_str().unwrap()]).exits(1);
    assert_check(&run, "repository", &["failure"], &["-C"]);
    assert_check(&run, "model", &["ok"], &[]);
    assert_check(&run, "sandbox", &["ok", "warning"], &["network is off"]);
    assert_check(&run, "tests", &["warning"], &["not checked"]);
}

#[test]
fn an_old_git_and_faulty_settings_are_failures() {
    let mut world = shop();
    world.put_outside("bin/git", "#!/bin/sh\necho git version 2.9.5\n");
    world.set_env("PATH", world.path("bin"));
    world.configure("modle = 'x'\n");
    let run = doctor(&world).exits(1);
    assert_check(&run, "git", &["failure"], &["2.9.5", "2.31"]);
    assert_check(&run, "settings", &["failure"], &["did you mean `model`"]);
    assert_check(&run, "model", &["warning"], &["not checked"]);
}

#[test]
fn a_set_up_that_fails_is_reported_once() {
    let world = shop();
    world.put("agent.toml", "[checks]\nsetup = 'echo No registry; false'\nextra = ['true', 'true; true']\n");
    world.commit_and_push("Add the checks");
    let run = doctor(&world);
    assert_check(&run, "tests", &["failure"], &["No registry"]);
    assert_check(&run, "check", &["warning"], &["not checked"]);
}
