//! `agent init`.

use std::fs;

use serde_json::json;

use crate::kit::*;

const WORKFLOW: &str = ".github/workflows/agent.yml";

fn text(world: &World, name: &str) -> String {
    fs::read_to_string(world.repo.path.join(name)).unwrap()
}

fn for_github(world: &World, flags: &[&str]) -> Run {
    world.agent(&[&["init", "--github", "--force", "--action", "acme/agent@v1"], flags].concat())
}

#[test]
fn the_settings_name_the_detected_tests_and_a_task_accepts_them() {
    let world = World::shop_with(&[("docs/index.md", "# Shop\n")]);
    let result = world.agent(&["-C", "docs", "init", "--json"]).exits(0).json();
    assert_eq!((&result["written"], &result["test"]), (&json!(["agent.toml"]), &json!("python3 -m unittest")));
    assert!(!world.repo.path.join(".github").exists());

    world.put("agent.toml", text(&world, "agent.toml").replace("# timeout", "timeout").replace("# known", "known"));
    world.commit_and_push("Add the settings");
    world.model.script([fix()]);
    let run = world.agent(&["task", TASK, "--yes", "--json"]).ends("verified");
    assert_omits(&run.stderr, &["Detected"]);
}

#[test]
fn with_no_tests_it_asks_for_the_command() {
    let world = World::empty();
    assert_mentions(&world.agent(&["init"]).exits(0).stdout, &["no test command", "agent.toml"]);
    assert!(text(&world, "agent.toml").parse::<toml::Table>().unwrap()["checks"].get("test").is_none());
}

#[test]
fn only_force_replaces_a_file() {
    let world = World::shop_with(&[("agent.toml", "# Mine\n"), (WORKFLOW, "# Mine\n")]);
    assert_mentions(&world.agent(&["init", "--github"]).exits(0).stdout, &["kept agent.toml", "--force"]);
    assert_eq!([text(&world, "agent.toml"), text(&world, WORKFLOW)], ["# Mine\n"; 2]);

    for_github(&world, &[]).exits(0);
    assert_omits(&(text(&world, "agent.toml") + &text(&world, WORKFLOW)), &["# Mine"]);
}

#[test]
fn the_models_one_secret_never_meets_a_token_that_writes() {
    let mut world = World::shop().without_model();
    world.set_env("GROQ_API_KEY", KEY);
    let cases: [(&[&str], _); 3] = [
        (&[], "GROQ_API_KEY"),
        (&["--model", "openai"], "OPENAI_API_KEY"),
        (&["--model", "compat:a"], "AGENT_API_KEY"),
    ];
    for (flags, secret) in cases {
        assert_mentions(&for_github(&world, flags).exits(0).stdout, &[&format!("gh secret set {secret}"), "Settings"]);
        let workflow = text(&world, WORKFLOW);
        assert_eq!(workflow.matches("secrets.").count(), 1);
        assert_omits(&workflow, &[KEY, "%"]);
        let work = workflow.split_once("\n  work:").unwrap().1.split_once("\n  publish:").unwrap().0;
        assert_mentions(work, &[&format!("secrets.{secret}"), "contents: read", "persist-credentials: false"]);
        assert_omits(work, &["write"]);
    }
}

#[test]
fn repairs_follow_the_repositorys_own_ci() {
    let world = World::shop_with(&[
        (
            ".github/workflows/a.yml",
            "on:\n  pull_request:\n    paths: [a]\nname: 'C++ \"tests\"'\njobs:\n  a:\n    name: No\n",
        ),
        (".github/workflows/b.yaml", "on: [push]\n"),
        (".github/workflows/c.yml", "name: Nightly\non:\n  schedule: []\njobs:\n  push: {}\n"),
        (".github/workflows/d.yml", "name: [Broken\non: push\n"),
    ]);
    for_github(&world, &[]).exits(0);
    assert_mentions(&text(&world, WORKFLOW), &[r#"workflows: [".github/workflows/b.yaml", "C\\+\\+ \"tests\""]"#]);
}

#[test]
fn the_check_for_pull_requests_needs_no_model_and_starts_no_repair() {
    let world = World::shop().without_model();
    let run = for_github(&world, &["--proof-only", "--json"]).exits(0);
    assert_eq!(run.json()["written"], serde_json::json!(["agent.toml", ".github/workflows/proof.yml"]));
    assert_omits(&run.stdout, &["gh secret", "Settings"]);
    assert_omits(&text(&world, ".github/workflows/proof.yml"), &["secrets.", ": write", "%"]);

    for_github(&world, &[]).exits(0);
    assert_omits(&text(&world, WORKFLOW), &["\"Proof\""]);
}

#[test]
fn an_unknown_address_is_not_made_up() {
    let world = World::shop();
    let run = world.agent(&["init", "--github"]).exits(0);
    let is_known = option_env!("AGENT_ACTION").is_some() || !env!("CARGO_PKG_REPOSITORY").is_empty();
    assert_eq!(text(&world, WORKFLOW).contains("uses: OWNER/REPO@REF # REPLACE"), !is_known);
    assert_eq!(run.stderr.contains("--action"), !is_known);
}

#[test]
fn wrong_usage_writes_nothing() {
    let world = World::shop();
    world.agent(&["init", "--github", "--action", "acme/agent"]).is_refused(&["OWNER/REPO@REF"]);
    world.agent(&["init", "--model", "openai"]).is_refused(&["--github"]);
    for model in ["replay:a.jsonl", "compat", "openai:${{ github.token }}"] {
        for_github(&world, &["--model", model]).is_refused(&["--model"]);
    }
    world.agent(&["-C", "../home", "init"]).is_refused(&["repository"]);
    assert_eq!(world.repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_address_is_taken_from_where_cargo_installed_the_program() {
    let mut world = World::shop_with(&[("action.yml", "name: agent\n")]);
    world.program = world.path("cargo/bin/agent");
    std::fs::create_dir_all(world.path("cargo/bin")).unwrap();
    std::fs::hard_link(env!("CARGO_BIN_EXE_agent"), &world.program)
        .or_else(|_| std::fs::copy(env!("CARGO_BIN_EXE_agent"), &world.program).map(drop))
        .unwrap();
    let address_from = |source: &str| {
        let note = format!("[v1]\n\"agent {} ({source})\" = [\"agent\"]\n", env!("CARGO_PKG_VERSION"));
        world.put_outside("cargo/.crates.toml", note);
        world.agent(&["init", "--github", "--force"]).exits(0);
        text(&world, WORKFLOW)
    };
    assert_mentions(
        &address_from("git+https://github.com/asha/agent?branch=main#0a1b2c"),
        &["uses: asha/agent@0a1b2c\n"],
    );
    assert_omits(&text(&world, WORKFLOW), &["queue:"]);

    world.repo.git(&["remote", "set-url", "origin", "git@github.com:acme/shop.git"]);
    let checkout = format!("path+file://{}", world.repo.path.display());
    let pushed = format!("uses: acme/shop@{}\n", world.repo.sha("HEAD"));
    assert_mentions(&address_from(&checkout), &[&pushed, "  queue: max\n", "branches: [\"trunk\"]"]);

    // A commit that is not pushed is no address, so the one that the workflow has stays.
    world.repo.commit_all("Add the workflows");
    assert_mentions(&address_from(&checkout), &[&pushed]);
}

#[test]
fn weekly_lessons_are_offered_and_sleep_until_they_are_asked_for() {
    let world = World::shop();
    assert_mentions(&for_github(&world, &["--model", "openai"]).exits(0).stdout, &["gh variable set AGENT_LESSONS"]);
    let workflow = text(&world, ".github/workflows/agent-lessons.yml");
    assert_mentions(
        &workflow,
        &["schedule:", "vars.AGENT_LESSONS == 'on'", "stage: lessons", "secrets.OPENAI_API_KEY"],
    );
    assert_omits(&workflow, &["%"]);
}

#[test]
fn an_address_that_comes_later_replaces_the_placeholder_and_nothing_else() {
    let world = World::shop_with(&[("agent.toml", "# Mine\n")]);
    world.agent(&["init", "--github"]).exits(0);
    world.put(WORKFLOW, text(&world, WORKFLOW) + "# Mine\n");
    world.agent(&["init", "--github", "--action", "acme/agent@v1"]).exits(0);
    assert_mentions(&text(&world, WORKFLOW), &["uses: acme/agent@v1\n", "# Mine"]);
    assert_omits(&text(&world, WORKFLOW), &["OWNER/REPO"]);
    assert_eq!(text(&world, "agent.toml"), "# Mine\n");
}

#[test]
fn settings_that_are_not_committed_get_a_warning_of_their_own() {
    let world = World::shop();
    world.agent(&["init"]).exits(0);
    assert_mentions(&world.task(&["--include-dirty", "--plan"]).stderr, &["only once they are committed"]);
    world.commit_and_push("Add the settings");
    assert_omits(&world.task(&["--plan"]).stderr, &["only once they are committed"]);
}

#[test]
fn a_project_with_a_further_suite_is_not_tied_to_its_main_one() {
    let world = World::shop_with(&[(
        "tox.ini",
        "[tox]\nenvlist = py, strict\n[testenv]\ncommands = python -m unittest\n\
         [testenv:strict]\ncommands = python -Werror -m unittest\n",
    )]);
    assert_mentions(&world.agent(&["init", "--force"]).output(), &["`python3 -Werror -m unittest`"]);
    let settings = std::fs::read_to_string(world.repo.path.join("agent.toml")).unwrap();
    assert!(!settings.contains("\ntest ="), "{settings}");
}
