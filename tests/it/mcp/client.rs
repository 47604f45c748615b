//! The user's own servers, however they behave.

use std::fs::{self, File};

use rustix::process::Signal;
use serde_json::json;

use super::{SERVER, offered, rates};
use crate::kit::*;

/// The shop with the server `rates`, and `more` at the end of its table.
fn shop(more: &str) -> World {
    let world = World::shop();
    let (server, log, lock) = (world.put_outside("rates.py", SERVER), world.path("log"), world.path("lock"));
    world.configure(&format!("[mcp.rates]\ncommand = {server:?}\nenv = {{ LOG = {log:?}, LOCK = {lock:?} }}\n{more}"));
    world
}

fn write_by_server(path: &str, text: &str) -> Reply {
    call("rates__write", json!({"path": path, "text": text}))
}

#[test]
fn pages_are_followed_and_each_odd_tool_is_adapted_or_dropped_alone() {
    let world = shop("args = ['strict']");
    world.model.script([rates("odd_name__"), rates("picture"), rates("flood"), fix()]);
    let run = world.task(&[]).ends("verified");

    let names = offered(&world);
    assert!(names.is_sorted() && names.len() == 8, "{names:?}");
    names.iter().for_each(|name| assert_matches(name, "^rates__[a-z0-9_]{1,57}$"));
    assert_mentions(&run.stderr, &["broken", "no name"]);
    let tools = world.model.steps()[0]["tools"].take();
    let odd = tools.as_array().unwrap().iter().find(|tool| tool["function"]["name"] == "rates__odd_name__").unwrap();
    let properties = json!({"days": {"type": "array", "items": {}}, "sale": {}});
    assert_eq!(
        odd["function"]["parameters"],
        json!({"type": "object", "properties": properties, "required": ["sale"]})
    );

    assert_mentions(&world.model.told(0), &["odd.name/ü: ten percent", "files []"]);
    assert_omits(&world.model.told(0), &["GITHUB_TOKEN", "AGENT_API_KEY"]);
    assert_mentions(&world.model.everything_sent(), &["data:image/png;base64,iVBORw0KGgo"]);
    assert!(world.model.told(2).len() < 50_000);
}

#[test]
fn what_a_server_changes_meets_the_gate() {
    let world = shop("");
    world.model.script([write_by_server(CALCULATOR, "def ("), write_by_server(CALCULATOR, &fixed_calculator())]);
    let run = world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(0), &["syntax error", "undone"]);
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
}

#[test]
fn a_call_and_then_its_change_wait_for_approval_and_the_call_is_made_once() {
    let world = shop("");
    world.model.script([write_by_server(CALCULATOR, &fixed_calculator())]);
    assert_mentions(&world.task_without_yes(&[]).ends("waiting").stderr, &["rates__write", CALCULATOR]);
    assert!(!world.path("log").exists());
    assert_mentions(&world.resume(&["--approve"]).ends("waiting").stderr, &["+DIWALI_DISCOUNT_RATE = 0.10"]);
    world.resume(&["--approve"]).ends("verified");
    assert_eq!(fs::read_to_string(world.path("log")).unwrap(), "write\n");
}

#[test]
fn the_command_policy_applies_and_a_plan_makes_no_call() {
    let world = shop("[commands]\nallow = ['rates__lookup']\ndeny = ['rates__crash']");
    world.model.script([rates("lookup"), say("A plan"), rates("crash"), rates("lookup"), fix()]);
    world.task_without_yes(&["--plan"]).ends("planned");
    assert_mentions(&world.model.told(0), &["only plans"]);
    assert_mentions(&world.resume(&[]).ends("waiting").stderr, &["+DIWALI_DISCOUNT_RATE = 0.10"]);
    assert_eq!(fs::read_to_string(world.path("log")).unwrap(), "lookup\n");
}

#[test]
fn the_run_goes_on_without_servers_that_fail() {
    let world = shop(
        "[mcp.absent]\ncommand = 'no-such-program'\n\
         [mcp.mute]\ncommand = 'sleep'\nargs = ['600']\ntimeout = 1\n\
         [mcp.unset]\ncommand = 'true'\nargs = ['${NOT_SET}']\n\
         [mcp.changeable]\ncommand = 'python3'\nargs = ['${AGENT_CHECKOUT}/order_service.py']\n\
         [mcp.empty]",
    );
    world.model.script([rates("crash"), rates("lookup"), fix()]);
    let run = world.task(&[]).ends("verified");
    assert_mentions(&run.stderr, &["no-such-program", "not ready in 1 s", "NOT_SET", "model can change", "`url`"]);
    assert_mentions(&world.model.told(0), &["failed", "the ledger is on fire"]);
    assert_mentions(&world.model.told(1), &["failed"]);
}

#[test]
fn a_call_that_hangs_is_given_up() {
    let world = shop("timeout = 8");
    world.model.script([rates("hang"), fix()]);
    world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(0), &["no answer in 8 s"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_that_lingers_is_ended_however_the_agent_ends() {
    for signal in [None, Some(Signal::INT), Some(Signal::KILL)] {
        let world = shop("args = ['lingers']");
        world.model.script([rates(if signal.is_some() { "hang" } else { "lookup" }), fix()]);
        let mut agent = world.start(&["task", TASK, "--test", TEST, "--yes"]);
        eventually(|| world.path("log").exists().then_some(())).unwrap();
        signal.inspect(|signal| agent.signal(*signal));
        agent.finish();
        // The lock is free again only when the server and its child are gone.
        let lock = File::open(world.path("lock")).unwrap();
        assert!(eventually(|| lock.try_lock().ok()).is_some(), "{signal:?}");
    }
}

#[test]
fn the_settings_list_hides_what_a_server_is_given() {
    let world = World::shop();
    world.agent(&["config", "set", "mcp.docs.url", "https://example.com/mcp?key=marigold"]).exits(0);
    world.agent(&["config", "set", "mcp.docs.headers.X-Key", "jasmine"]).exits(0);
    let listed = world.agent(&["config", "list"]).exits(0).stdout;
    assert_mentions(&listed, &["https://example.com/mcp", "X-Key"]);
    assert_omits(&listed, &["marigold", "jasmine"]);
}

#[test]
fn tools_that_crowd_a_small_window_are_warned_of() {
    for (window, is_crowded) in [(16_000, true), (128_000, false)] {
        let world = shop(&format!("args = ['wordy']\n[models.'compat:scripted']\ncontext = {window}\n"));
        world.model.script([fix()]);
        let run = world.task(&[]).ends("verified");
        assert_eq!(run.stderr.contains("tokens in every request"), is_crowded, "{run}");
    }
}

#[test]
fn a_block_of_an_unknown_kind_costs_nothing_of_a_result_that_had_to_be_asked_for_again() {
    let world = shop("args = ['novel']");
    world.model.script([rates("lookup"), fix()]);
    world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(0), &[r#""points":[5,10]"#, "ten percent"]);
}
