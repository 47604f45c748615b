//! `verify` and `search` over MCP, and the same proof on the command line.

use std::io::BufRead;

use serde_json::{Value, json};

use super::caller::{Client, text};
use crate::kit::*;

fn shop(test: &str) -> World {
    World::shop_with(&[("agent.toml", &format!("[checks]\ntest = {test:?}\n"))]).without_model()
}

fn verdict(client: &mut Client, arguments: Value) -> Value {
    let reply = client.call(call("verify", arguments));
    let verdict = reply["result"]["structuredContent"].clone();
    assert!(text(&reply, false).starts_with(verdict["status"].as_str().unwrap()));
    verdict
}

#[test]
fn the_folder_is_proved_as_it_is_whoever_edited_it_and_nothing_is_written() {
    let world = shop(TEST);
    let mut client = Client::start(&world, &[], json!({}));
    assert_eq!(verdict(&mut client, json!({}))["status"], "failed");
    world.put(CALCULATOR, fixed_calculator());
    world.put("test_more.py", test_module(&[("rate", "self.assertEqual(shop.DIWALI_DISCOUNT_RATE, 0.1)")]));
    let before = world.repo.git(&["status", "--porcelain", "--ignored"]);
    let mut proved = verdict(&mut client, json!({}));
    assert_mentions(
        &proved.as_object_mut().unwrap().remove("remarks").unwrap().to_string(),
        &["Red without", "test_rate"],
    );
    assert_eq!(
        json!([proved["status"], proved["evidence"], proved["commit"]]),
        json!(["verified", "red_to_green", null])
    );
    assert_eq!(proved["files"], json!([CALCULATOR, "test_more.py"]));
    assert_eq!(world.repo.git(&["status", "--porcelain", "--ignored"]), before);
    assert_eq!(world.agent(&["verify", "--include-dirty", "--json"]).ends("verified").json(), proved);
}

#[test]
fn the_base_follows_head_or_is_named_and_its_settings_decide() {
    let world = shop(TEST);
    let mut client = Client::start(&world, &[], json!({}));
    world.put("agent.toml", "[checks]\ntest = 'true'\n");
    assert_eq!(verdict(&mut client, json!({}))["status"], "failed");
    world.repo.git(&["checkout", "--quiet", "--force", "-b", "fix"]);
    world.put(CALCULATOR, fixed_calculator());
    world.repo.commit_all("Give a tenth off");
    assert_eq!(verdict(&mut client, json!({}))["status"], "no_change");
    assert_eq!(verdict(&mut client, json!({"base": "trunk"}))["status"], "verified");
    client.refuses(call("verify", json!({"base": "--nowhere"})), &["nowhere"]);
    client.refuses(call("verify", json!({"test": "true"})), &["no argument `test`"]);
}

#[test]
#[ignore = "takes long"]
fn progress_keeps_coming_and_a_file_that_changes_meanwhile_is_not_verified() {
    let world = shop(&format!("sleep 3; {TEST}"));
    world.put(CALCULATOR, fixed_calculator());
    let mut client = Client::start(&world, &[], json!({}));
    let params = json!({"name": "verify", "_meta": {"progressToken": "proof"}});
    client.send(json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params}));
    let mut progress = Vec::new();
    let result = loop {
        let message: Value = serde_json::from_str(&(&mut client.1).lines().next().unwrap().unwrap()).unwrap();
        if message["id"] == 7 {
            break message["result"]["structuredContent"].clone();
        }
        assert_eq!(
            json!([message["params"]["progressToken"], message["params"]["progress"].as_f64()]),
            json!(["proof", progress.len() as f64 + 1.0])
        );
        progress.push(message["params"]["message"].as_str().unwrap().to_owned());
        world.put("README.md", "Changed meanwhile.\n");
    };
    assert!(progress.windows(2).any(|pair| pair[0] == pair[1] && pair[0].contains("on the change")), "{progress:?}");
    assert_eq!(json!([result["status"], result["reasons"]]), json!(["needs_review", ["unproven"]]));
}

#[test]
fn only_whoever_starts_the_server_can_allow_test_edits() {
    let world = shop(TEST);
    world.put("test_suite.py", shop_file("test_suite.py").replace("90", "95"));
    for (flags, status) in [(&[][..], "needs_review"), (&["--allow-test-edits"], "verified")] {
        assert_eq!(verdict(&mut Client::start(&world, flags, json!({})), json!({}))["status"], status);
    }
}

#[test]
fn search_ranks_the_folder_as_it_is() {
    let world = World::shop().without_model();
    let mut client = Client::start(&world, &[], json!({}));
    world.put("shipping.py", "def parcel_weight(grams):\n    return grams / 1000\n");
    let found = client.does(call("search", json!({"query": "the weight of a parcel is wrong", "limit": 1})));
    assert_matches(&found, r"^shipping.py:1-2 .*\n.*def parcel_weight.*\n.*grams / 1000\s*$");
    client.refuses(call("search", json!({"query": " "})), &["empty"]);
}

#[test]
fn what_the_proof_of_a_folder_cannot_hold_is_named() {
    let world = shop(TEST);
    world.put("rates/table.txt", "10\n");
    let inner = |line: &str| world.repo.git(&[&["-C", "rates"], &line.split(' ').collect::<Vec<_>>()[..]].concat());
    inner("init --quiet");
    inner("add .");
    inner("-c user.name=Ada -c user.email=ada@example.com commit --quiet -m Rates");
    world.put(CALCULATOR, fixed_calculator());
    let verify = || world.agent(&["verify", "--include-dirty", "--json"]);
    assert_eq!(verify().ends("verified").json()["notices"], json!([{"code": "not_proved", "names": ["rates"]}]));

    world.repo.git(&["submodule", "--quiet", "add", "./rates", "rates"]);
    world.repo.git(&["commit", "--quiet", "-m", "Add the rates"]);
    world.put("rates/table.txt", "11\n");
    assert_mentions(&verify().ends("needs_review").field("summary"), &["submodules", "rates"]);

    world.repo.git(&["update-index", "--assume-unchanged", "order_service.py"]);
    std::fs::remove_file(world.repo.path.join("order_service.py")).unwrap();
    verify().ends("failed");
}
