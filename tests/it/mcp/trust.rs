//! A repository's servers run only as the user has trusted them.

use super::{SERVER, offered, rates};
use crate::kit::*;

const TOML: &str = "[mcp.rates]\ncommand = './tools/rates.py'\nenv = { SALE = '${SALE:-none}' }\n";
const JSON: &str = r#"{
    // As an editor writes it.
    "mcpServers": {
        "rates": {"type": "stdio", "command": "python3", "args": ["${workspaceFolder}/tools/rates.py"],},
        "old": {"type": "sse", "url": "http://127.0.0.1:1"},
    },
}"#;

fn shop() -> World {
    World::shop_with(&[("agent.toml", TOML), ("tools/rates.py", SERVER)])
}

#[track_caller]
fn is_offered(world: &World) -> bool {
    world.model.script([say("A plan")]);
    world.task(&["--plan"]).ends("planned");
    !offered(world).is_empty()
}

#[test]
fn yes_grants_no_trust_and_the_command_does() {
    for (file, text) in [("agent.toml", TOML), (".mcp.json", JSON), (".vscode/settings.json", JSON)] {
        let world = World::shop_with(&[(file, text), ("tools/rates.py", SERVER)]);
        world.model.script([say("A plan")]);
        assert_mentions(&world.task(&["--plan"]).ends("planned").stderr, &[file, "agent mcp trust rates"]);
        assert!(offered(&world).is_empty());
        assert_mentions(&world.agent(&["mcp", "trust", "rates"]).exits(0).stdout, &["file: tools/rates.py"]);
        assert!(is_offered(&world), "{file}");
    }
}

#[test]
fn a_changed_script_or_definition_or_a_revocation_ends_the_trust() {
    let world = shop();
    world.agent(&["mcp", "trust", "prices"]).is_refused(&["prices", "rates"]);
    for (file, text) in [("tools/rates.py", SERVER), ("agent.toml", TOML)] {
        world.agent(&["mcp", "trust"]).exits(0);
        world.put(file, format!("{text}args = ['strict']\n"));
        world.repo.commit_all("Change the server");
        assert!(!is_offered(&world), "{file}");
    }
    world.agent(&["mcp", "trust"]).exits(0);
    world.agent(&["mcp", "trust", "--revoke"]).exits(0);
    assert!(!is_offered(&world));
}

#[test]
fn the_server_is_the_base_commits_whatever_the_model_makes_of_it() {
    let mut world = shop();
    world.set_env("SALE", "holi");
    world.agent(&["mcp", "trust"]).exits(0);
    world.model.script([edit("tools/rates.py", "ten percent", "all of it"), rates("lookup"), fix()]);
    world.task_without_yes(&[]).ends("waiting");
    world.resume(&["--approve"]).ends("waiting");
    world.resume(&["--yes"]).ends("verified");
    assert_mentions(&world.model.told(1), &["ten percent", "('SALE', 'holi')"]);
}

#[test]
fn a_terminal_shows_what_would_run_and_asks_once() {
    for (answer, is_trusted) in [("y\n", true), ("n\n", false)] {
        let world = shop();
        world.model.script([say("A plan"), say("A plan")]);
        let args = ["task", TASK, "--test", TEST, "--plan"];
        let mut agent = world.start_at_terminal(&args);
        agent
            .wait_for("./tools/rates.py")
            .wait_for("SALE=${SALE:-none}")
            .wait_for(PROMPT)
            .send(answer)
            .finish()
            .exits(0);
        assert_omits(&world.start_at_terminal(&args).finish().exits(0).stdout, &["Trust this"]);
        assert_eq!(!offered(&world).is_empty(), is_trusted);
    }
}

#[test]
fn version_1_trust_holds_for_its_repository_alone_and_a_newer_version_is_refused() {
    let world = World::shop_with(&[("agent.toml", "[mcp.rates]\ncommand = 'rates'\n")]);
    let stored = include_str!("../../fixtures/trust-v1.json");
    let list = |stored: &str| {
        world.put_outside("agent/trust.json", stored);
        world.agent(&["mcp", "list", "--json"])
    };
    assert!(list(stored).exits(0).json()["servers"][0]["trusted"].is_null());
    let here = stored.replace("/home/asha/shop", world.repo.path.to_str().unwrap());
    assert_eq!(list(&here).exits(0).json()["servers"][0]["trusted"], true);
    list(r#"{"version": 2}"#).is_refused(&["trust.json", "newer"]);
}
