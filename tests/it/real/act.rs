//! The generated workflow and the real `action.yml` under act. Remote actions cannot be fetched, so checkout, the
//! cache and the artifact actions are stand-ins. So is cargo, whose "build" is the program under test.

use std::fs;

use serde_json::{Value, json};

use super::program;
use super::workflows::copy_the_action;
use crate::kit::*;

/// Without these, act listens on an outward address and looks for Docker and for updates.
const CONTAINED: &str = "-P ubuntu-latest=-self-hosted --no-cache-server --artifact-server-addr 127.0.0.1 \
                         --cache-server-addr 127.0.0.1 --container-daemon-socket - --action-offline-mode";
const AGENT: &str = env!("CARGO_BIN_EXE_agent");

/// Each action, its folder within its repository, and what it does instead.
const STAND_INS: [(&str, &str, &str); 5] = [
    (
        "actions/checkout@v5",
        "",
        r#"git -c http.extraHeader="Authorization: Bearer $TOKEN" clone --quiet "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" ."#,
    ),
    ("actions/upload-artifact@v6", "", r#"rm -rf "$ARTIFACTS/$NAME"; cp -R "$FOLDER" "$ARTIFACTS/$NAME""#),
    ("actions/download-artifact@v7", "", r#"cp -R "$ARTIFACTS/$NAME" "$FOLDER""#),
    ("actions/cache@v5", "restore", r#"! cp "$ARTIFACTS/$KEY" "$FOLDER" || echo hit=true >>"$GITHUB_OUTPUT""#),
    ("actions/cache@v5", "save", r#"cp "$FOLDER" "$ARTIFACTS/$KEY""#),
];

/// GitHub's own example of a label that a maintainer adds, moved to the shop.
fn labelled(world: &World, name: &str, label: &str) -> Value {
    let all = Running::start(&mut world.command(program("webhooks-examples"))).finish().exits(0).json();
    let kind = all.as_array().unwrap().iter().find(|kind| kind["name"] == name).unwrap();
    let examples = kind["examples"].as_array().unwrap();
    let mut event = examples.iter().find(|example| example["action"] == "labeled").unwrap().clone();
    event["label"]["name"] = json!(label);
    event["sender"]["login"] = json!("maintainer");
    event["repository"]["full_name"] = json!("acme/shop");
    event["repository"]["default_branch"] = json!("trunk");
    event
}

fn labelled_issue(world: &World, label: &str) -> Value {
    let mut event = labelled(world, "issues", label);
    event["issue"]["body"] = json!(TASK);
    world.github.add_issue(event["issue"]["number"].as_u64().unwrap(), event["issue"]["title"].as_str().unwrap(), TASK);
    event
}

/// A `PATH` on which cargo notes each build in `builds`.
fn path_with_a_quick_cargo(world: &World) -> String {
    let program = world.put_outside("program", format!("#!/bin/sh\nexec '{AGENT}' \"$@\"\n"));
    let note = format!("echo built >>'{}'", world.put_outside("builds", ""));
    let build = format!("for last; do :; done\nmkdir \"$last/release\"\ncp '{program}' \"$last/release/agent\"");
    world.put_outside("bin/cargo", format!("#!/bin/sh\n{note}\n{build}\n"));
    world.put_outside("bin/rustup", "#!/bin/sh\n");
    let usual = Running::start(world.command("printenv").arg("PATH")).finish().stdout;
    format!("{}:{}", world.path("bin").display(), usual.trim_end())
}

fn builds(world: &World) -> usize {
    fs::read_to_string(world.path("builds")).unwrap().lines().count()
}

fn add_workflows(world: &World, binary: &str) {
    write_workflows(world, binary);
    world.commit_and_push("Add the workflows");
}

pub(super) fn write_workflows(world: &World, binary: &str) {
    world.agent(&["init", "--github", "--action", "acme/agent@v1"]).exits(0);
    let with_binary = format!("          binary: '{binary}'\n          stage:");
    for (path, workflow) in world.files_under("shop/.github/workflows") {
        fs::write(path, workflow.replace("          stage:", &with_binary)).unwrap();
    }
}

fn act_on_label(world: &World, label: &str, binary: &str) -> Run {
    add_workflows(world, binary);
    act(world, "issues", &labelled_issue(world, label))
}

/// The jobs talk to the server that `world` is set to use.
pub(super) fn act(world: &World, name: &str, event: &Value) -> Run {
    let mut act = world.command(program("act"));
    act.args([name, "-e", &world.put_outside("event.json", event.to_string())]);
    act.args(CONTAINED.split_whitespace()).env("ACT_DISABLE_VERSION_CHECK", "1");
    act.env("PATH", path_with_a_quick_cargo(world));
    copy_the_action(&world.path("actions/acme/agent@v1"));
    for name in ["Cargo.lock", "src/main.rs"] {
        world.put_outside(&format!("actions/acme/agent@v1/{name}"), "");
    }
    for (name, folder, script) in STAND_INS {
        let variables = json!({"NAME": "${{ inputs.name }}", "KEY": "${{ inputs.key }}", "FOLDER": "${{ inputs.path }}", "TOKEN": "${{ github.token }}"});
        let input = json!({"description": "As in the real action"});
        let action = json!({
            "name": name, "description": "A stand-in", "inputs": {"name": input, "key": input, "path": input},
            "outputs": {"cache-hit": {"description": "Of the cache alone", "value": "${{ steps.it.outputs.hit }}"}},
            "runs": {"using": "composite", "steps": [{"id": "it", "shell": "bash", "run": script, "env": variables}]},
        });
        world.put_outside(&format!("actions/{name}/{folder}/action.yml"), action.to_string());
    }
    for name in STAND_INS.map(|(name, ..)| name).into_iter().chain(["acme/agent@v1"]) {
        act.arg(format!("--local-repository={name}={}", world.path("actions").join(name).display()));
    }

    // act reads these three files. The jobs get the token and the model only by way of the workflow.
    let (api, token, artifacts) = (world.env("GITHUB_API_URL"), world.env("GITHUB_TOKEN"), world.path("artifacts"));
    fs::create_dir_all(&artifacts).unwrap();
    let server = api.split("/api/").next().unwrap();
    let place = format!("GITHUB_SERVER_URL={server}\nGITHUB_API_URL={api}\nGITHUB_REPOSITORY=acme/shop\n");
    world.put(".env", format!("{place}ARTIFACTS={}\n", artifacts.display()));
    world.put(".secrets", format!("GITHUB_TOKEN={token}\nAGENT_API_KEY={KEY}\n"));
    world.put(".vars", format!("AGENT_BASE_URL={}\n", world.model.url()));
    for name in ["GITHUB_TOKEN", "AGENT_MODEL", "AGENT_API_KEY", "AGENT_BASE_URL"] {
        act.env_remove(name);
    }
    Running::start(&mut act).finish()
}

#[test]
#[ignore = "needs act and webhooks-examples"]
fn a_labelled_issue_becomes_a_pull_request() {
    let world = World::shop();
    world.model.script([fix(), say("Raise the Diwali rate")]);
    add_workflows(&world, "");
    let push = json!({"ref": "refs/heads/trunk", "repository": {"full_name": "acme/shop", "default_branch": "trunk"}});
    act(&world, "push", &push).exits(0);
    assert_eq!((builds(&world), world.github.comments(1)), (1, vec![]));
    let run = act(&world, "issues", &labelled_issue(&world, "agent")).exits(0);

    let pull = world.github.only_pull();
    let url = pull["html_url"].as_str().unwrap();
    assert_mentions(pull["body"].as_str().unwrap(), &["verified", "Closes #1"]);
    assert_eq!(world.github.repo.file_at(pull["head"]["ref"].as_str().unwrap(), CALCULATOR), fixed_calculator());
    assert_mentions(&world.github.comments(1).concat(), &[url]);
    assert_mentions(&run.output(), &["status=verified", &format!("pr-url={url}"), "leaves its CI waiting"]);
    assert!(world.path("artifacts/agent-bundle/journal.jsonl").is_file());
    assert_eq!(builds(&world), 0, "every job takes the push's build from the cache");
}

#[test]
#[ignore = "needs act and webhooks-examples"]
fn failed_work_is_still_reported_on_the_issue() {
    let world = World::shop();
    world.model.script([http_error(401, "invalid_api_key")]);
    act_on_label(&world, "agent", AGENT).exits(1);
    assert_eq!(builds(&world), 0);

    world.github.assert_nothing_published();
    assert_mentions(&world.github.comments(1).concat(), &["could not be finished", "401"]);
}

#[test]
#[ignore = "needs act and webhooks-examples"]
fn another_label_starts_no_job() {
    let world = World::shop();
    assert_omits(&act_on_label(&world, "bug", AGENT).exits(0).output(), &["Set up job"]);
    assert_eq!(world.github.comments(1), [""; 0]);
}

#[test]
#[ignore = "needs act and webhooks-examples"]
fn a_persons_pull_request_is_proved_and_its_test_edit_waits_for_the_label() {
    let world = World::shop();
    add_workflows(&world, AGENT);
    let source = shop_file(CALCULATOR).replace("0.05", "0.20") + "\n\nLARGEST_DISCOUNT = 50_000\n";
    let tests = shop_file("test_suite.py").replace("90_000", "80_000");
    let theirs = crate::action::verify::opened(&world, &[(CALCULATOR, &source), ("test_suite.py", &tests)]).1;
    let event = |label| {
        let mut event = labelled(&world, "pull_request", label);
        for field in ["/number", "/head/sha", "/base/ref", "/base/sha"].map(|field| format!("/pull_request{field}")) {
            *event.pointer_mut(&field).unwrap() = theirs.pointer(&field).unwrap().clone();
        }
        event
    };

    let held = act(&world, "pull_request", &event("bug")).exits(1).output();
    assert_mentions(&held, &["::error file=test_suite.py,line=", "Needs review", "status=needs_review"]);
    let accepted = act(&world, "pull_request", &event("allow-test-edits")).exits(0).output();
    assert_mentions(&accepted, &["✅ Verified", "95000 != 80000", "title=unpinned", "status=verified"]);
    assert_eq!(world.model.requests().len(), 0);
}
