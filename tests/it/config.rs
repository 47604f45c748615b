//! `agent config`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::kit::*;

const FILE: &str = "agent/config.toml";

fn stored(world: &World) -> String {
    fs::read_to_string(world.path(FILE)).unwrap()
}

#[track_caller]
fn config(world: &World, words: &[&str]) -> Run {
    world.agent(&[&["config"], words].concat())
}

#[test]
fn edits_keep_comments_and_layout_and_close_the_file_to_others() {
    let world = World::empty();
    world.configure("# Mine\ncache_gb = 2\n\n[checks]\n# Slow\ntimeout   = 60  # seconds\n");
    config(&world, &["set", "checks.timeout", "90"]).exits(0);
    config(&world, &["set", "sandbox.ports", "5432", "6379"]).exits(0);
    config(&world, &["unset", "cache_gb"]).exits(0);
    let expected = "# Mine\n\n[checks]\n# Slow\ntimeout   = 90  # seconds\n\n[sandbox]\nports = [5432, 6379]\n";
    assert_eq!(stored(&world), expected);
    let mode = |name| fs::metadata(world.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(FILE), mode("agent")), (0o600, 0o700));
}

#[test]
fn a_value_gets_the_type_that_its_key_takes() {
    let world = World::empty();
    for (key, word, value) in [
        ("checks.test", "true", json!("true")),
        ("sandbox.network", "true", json!(true)),
        ("cache_gb", "2.5", json!(2.5)),
        ("fallback", "compat:a", json!(["compat:a"])),
        (r#"models."compat:a.1".context"#, "8000", json!(8000)),
        ("sandbox.ports", "80", json!([80])),
        ("checks.extra", "[ -f a ]", json!(["[ -f a ]"])),
        ("checks.extra", r#"["a", "b"]"#, json!(["a", "b"])),
        ("checks.extra", "[]", json!([])),
    ] {
        assert_eq!(config(&world, &["set", key, word, "--json"]).exits(0).json()["setting"]["value"], value);
    }
}

#[test]
fn a_wrong_key_or_value_changes_nothing() {
    let world = World::empty();
    world.configure("cache_gb = 2\n");
    config(&world, &["set", "checks.tset", "x"]).is_refused(&["`checks.test`"]);
    config(&world, &["get", "timeout"]).is_refused(&["`checks.timeout`"]);
    config(&world, &["unset", "cache_bg"]).is_refused(&["`cache_gb`"]);
    config(&world, &["set", "OPENAI_APIKEY", "x"]).is_refused(&["OPENAI_API_KEY"]);
    config(&world, &["set", "sandbox.ports", "70000"]).is_refused(&["65535"]);
    config(&world, &["set", "sandbox.mode", "off"]).is_refused(&["container"]);
    config(&world, &["set", "cache_gb", "-1"]).is_refused(&["gigabytes"]);
    config(&world, &["set", "checks.test", " "]).is_refused(&["empty"]);
    config(&world, &["set", "secrets.allow_files", "a["]).is_refused(&["a["]);
    assert_omits(&config(&world, &["set", "GH_TOKEN=hunter2"]).exits(2).output(), &["hunter2"]);
    assert_eq!(stored(&world), "cache_gb = 2\n");
}

#[test]
fn a_faulty_file_can_be_listed_and_mended() {
    let world = World::empty();
    world.configure("api_key = \"hunter2\"\n");
    let listed = config(&world, &["list"]).exits(0);
    assert_mentions(&listed.stderr, &["warning", "api_key"]);
    assert_omits(&listed.output(), &["hunter2"]);
    config(&world, &["set", "cache_gb", "3"]).exits(0);
    assert_eq!(config(&world, &["unset", "api_key"]).exits(0).stderr, "");
    assert_eq!(stored(&world), "cache_gb = 3\n");

    for (text, word) in [("cache_gb = \n", "line 1"), ("version = 2\n", "newer")] {
        world.configure(text);
        config(&world, &["set", "cache_gb", "3"]).is_refused(&[word]);
        assert_eq!(stored(&world), text);
    }
}

#[test]
fn each_value_is_shown_with_the_source_that_wins() {
    let shipped = "[checks]\ntest = 'theirs'\n[commands]\ndeny = ['b']\n[env]\nGH_TOKEN = 'x'\n";
    let world = World::shop_with(&[("agent.toml", shipped)]);
    world.configure("model = 'compat:mine'\n[checks]\ntest = 'mine'\nsetup = 'make'\n[commands]\ndeny = ['a']\n");
    for (key, value, source) in [
        ("model", json!("compat:scripted"), "the environment"),
        ("checks.test", json!("theirs"), "agent.toml"),
        ("checks.setup", json!("make"), "config.toml"),
        ("checks.timeout", json!(3600), "the default"),
        ("commands.deny", json!(["a", "b"]), "config.toml and agent.toml"),
    ] {
        let expected = json!({"key": key, "value": value, "hidden": false, "source": source});
        assert_eq!(config(&world, &["get", key, "--json"]).exits(0).json(), expected);
    }
    assert_eq!(config(&world, &["get", "checks.setup"]).exits(0).stdout, "make\n");
    assert_mentions(&config(&world, &["get", "GH_TOKEN"]).exits(1).stderr, &["`env` in agent.toml is passed over"]);
    assert_mentions(&config(&world, &["set", "checks.test", "new"]).exits(0).stderr, &["agent.toml", "stronger"]);
}

#[test]
fn a_stored_key_is_used_when_no_other_is_set_and_is_never_printed() {
    let mut world = World::shop();
    world.unset_env("AGENT_API_KEY");
    world.start(&["config", "set", "AGENT_API_KEY"]).send(&format!("{KEY}\n")).finish().exits(0);
    config(&world, &["set", "GITHUB_TOKEN", "short"]).exits(0);
    config(&world, &["set", "env.OTHER", "hunter2"]).exits(0);
    for words in [&["list"][..], &["list", "--json"], &["get", "AGENT_API_KEY"], &["get", "env.OTHER", "--json"]] {
        let shown = config(&world, words).exits(0).output();
        assert_mentions(&shown, &["hidden", "config.toml"]);
        assert_omits(&shown, &[KEY, TOKEN, "hunter2", "warning"]);
    }
    world.model.script([fix()]);
    assert_omits(&world.task(&["--pr"]).ends("verified").output(), &[KEY]);

    fs::set_permissions(world.path(FILE), fs::Permissions::from_mode(0o644)).unwrap();
    assert_mentions(&config(&world, &["list"]).exits(0).stderr, &["chmod 600"]);
}

#[test]
fn a_terminal_does_not_echo_the_value() {
    let world = World::empty();
    let mut terminal = world.start_at_terminal(&["config", "set", "GH_TOKEN"]);
    let run = terminal.wait_for("not shown").send("hunter2\n").wait_for("Set env.GH_TOKEN").finish().exits(0);
    assert_omits(&run.output(), &["hunter2"]);
    assert_eq!(stored(&world), "[env]\nGH_TOKEN = \"hunter2\"\n");
}

#[test]
fn edits_at_the_same_time_all_count_and_a_link_stays_a_link() {
    let world = World::empty();
    fs::create_dir(world.path("agent")).unwrap();
    std::os::unix::fs::symlink(world.put_outside("dotfiles/agent.toml", ""), world.path(FILE)).unwrap();
    let names = ["env.A", "env.B", "env.C", "env.D"];
    for mut edit in names.map(|name| world.start(&["config", "set", name, "1"])) {
        edit.finish().exits(0);
    }
    assert_mentions(&stored(&world), &["A =", "B =", "C =", "D ="]);
    assert!(world.path(FILE).is_symlink());
}

#[test]
fn a_repository_is_not_shown_to_switch_installs_back_on() {
    let world = World::shop_with(&[("agent.toml", "[checks]\ninstall = true\n")]);
    world.configure("[checks]\ninstall = false\n");
    assert_mentions(&config(&world, &["get", "checks.install"]).exits(0).stdout, &["false"]);
}
