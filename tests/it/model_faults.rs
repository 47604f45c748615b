//! Model endpoints that fail, or stream in their own way.

use serde_json::{Value, json};

use crate::kit::*;

fn fix_arguments() -> Value {
    json!({"path": CALCULATOR, "old_string": "0.05", "new_string": "0.10"})
}

/// A delta that holds one whole call, with no index.
fn call_delta(id: &str, name: &str, arguments: impl Into<Value>) -> Value {
    json!({"tool_calls": [{"id": id, "type": "function", "function": {"name": name, "arguments": arguments.into()}}]})
}

/// Asserts that these replies lead to the fix and to no other change.
#[track_caller]
fn fixes_the_shop(replies: impl IntoIterator<Item = Reply>) -> World {
    let world = World::shop();
    world.model.script(replies);
    let run = world.task(&["--max-steps", "5"]).ends("verified");
    assert_eq!(world.changed(&run), [CALCULATOR]);
    world
}

#[test]
fn passing_faults_are_retried_with_the_same_request() {
    let world = fixes_the_shop([http_error(429, "rate_limit_exceeded"), http_error(503, "overloaded"), fix()]);
    let steps = world.model.steps();
    assert_eq!((steps.len(), &steps[0]), (4, &steps[2]));
}

#[test]
fn a_stream_that_breaks_off_is_retried_and_its_call_is_not_run() {
    let lost = call_delta("a", "write_file", json!({"path": "lost.txt", "content": "x\n"}).to_string());
    fixes_the_shop([deltas([lost], None), fix()]);
}

#[test]
fn a_refused_key_stops_at_once_and_resume_goes_on_with_a_good_one() {
    let mut world = World::shop();
    world.set_env("AGENT_API_KEY", "sk-expired");
    assert_mentions(&world.task(&[]).ends("error").stderr, &["AGENT_API_KEY", "agent resume"]);
    assert_eq!(world.model.requests().len(), 1);

    world.set_env("AGENT_API_KEY", KEY);
    world.model.script([fix()]);
    world.resume(&[]).ends("verified");
}

#[test]
fn an_empty_account_is_not_retried_and_the_work_is_kept() {
    let world = World::shop();
    world.model.script([fix(), http_error(429, "insufficient_quota")]);
    assert_mentions(&world.task(&[]).ends("error").stderr, &["quota"]);
    assert_eq!(world.model.requests().len(), 2);
    assert_eq!(world.committed(&world.resume(&[]).ends("verified"), CALCULATOR), fixed_calculator());
}

#[test]
fn calls_with_no_index_or_all_with_index_zero_are_told_apart_by_id() {
    for index in [None, Some(0)] {
        let mut calls =
            [call_delta("a", "list_files", "{}"), call_delta("b", "edit_file", fix_arguments().to_string())];
        if let Some(index) = index {
            calls.iter_mut().for_each(|delta| delta["tool_calls"][0]["index"] = index.into());
        }
        let world = fixes_the_shop([deltas(calls, Some("stop"))]);
        assert_mentions(&world.model.told(0), &["order_service.py"]);
    }
}

#[test]
fn arguments_may_be_an_object_null_or_empty() {
    let calls = [
        call_delta("a", "list_files", Value::Null),
        call_delta("b", "list_files", ""),
        call_delta("c", "edit_file", fix_arguments()),
    ];
    let world = fixes_the_shop([deltas(calls, Some("tool_calls"))]);
    assert_eq!(world.model.told(0).matches("order_service.py").count(), 2);
}

#[test]
fn a_call_cut_by_the_output_limit_is_not_run() {
    let half = call_delta("a", "write_file", r#"{"path": "offers.md", "content": "Ten perc"#);
    let world = fixes_the_shop([deltas([half], Some("length")), fix()]);
    assert_mentions(&world.model.told(0), &["smaller"]);
}

#[test]
fn an_empty_reply_keeps_the_history_valid() {
    fixes_the_shop([deltas([], Some("stop")), fix()]);
}

#[test]
fn a_fallback_takes_over_early_and_for_good_with_the_history() {
    let mut world = World::shop();
    world.set_env("AGENT_FALLBACK", "compat:second, compat:third");
    let down = || http_error(503, "overloaded");
    world.model.script([call("list_files", json!({})), down(), down(), down(), fix()]);
    assert_mentions(&world.task(&[]).ends("verified").stderr, &["Going on with compat:second"]);
    let steps = world.model.steps();
    let models: Vec<_> = steps.iter().map(|step| step["model"].as_str().unwrap()).collect();
    assert_eq!(models, ["scripted", "scripted", "scripted", "scripted", "second", "second"]);
    assert_eq!(steps[3]["messages"], steps[4]["messages"]);
}

#[test]
fn a_fallback_that_is_not_set_up_is_found_before_the_first_request() {
    let world = World::shop();
    world.task(&["--fallback", "anthropic"]).is_refused(&["ANTHROPIC_API_KEY"]);
    assert!(world.model.requests().is_empty());
}

#[test]
fn the_user_alone_sets_prices_and_fallbacks() {
    let price = |input| format!("[models.\"compat:scripted\"]\ninput = {input}\noutput = 1000\n");
    let world = World::shop_with(&[("agent.toml", &format!("fallback = [\"oracle:delphi\"]\n{}", price(0)))]);
    world.put_outside("agent/config.toml", price(-1));
    world.task(&[]).is_refused(&["config.toml", "price"]);

    world.put_outside("agent/config.toml", price(150));
    world.model.script([fix()]);
    let run = world.task(&[]).ends("verified");
    assert_mentions(&run.stderr, &["`models` in agent.toml", "`fallback` in agent.toml"]);
    assert_eq!(run.json()["usage"]["cost_usd"], 0.05);
}

#[test]
fn an_empty_reply_is_not_the_last_word() {
    fixes_the_shop([say(""), fix()]);
    let world = World::shop();
    world.model.script([fix(), say(""), write("NOTES.md", "A tenth.\n")]);
    assert_eq!(world.changed(&world.task(&[]).ends("verified")), ["NOTES.md", CALCULATOR]);
}

#[test]
fn an_edit_that_is_made_and_undone_again_and_again_is_a_loop() {
    let world = World::shop();
    world.model.script((0..10).flat_map(|_| [set_rate("0.05", "0.07"), set_rate("0.07", "0.05")]));
    let result = world.task(&[]).ends("failed").json();
    assert_eq!((&result["reasons"], &result["steps"]), (&json!(["stuck"]), &json!(11)));
}

#[test]
fn a_fallback_takes_over_from_an_ollama_that_does_not_answer() {
    let mut world = World::shop();
    // This server knows none of Ollama's routes.
    world.set_env("OLLAMA_HOST", world.github.web_url());
    world.model.script([fix()]);
    world.task(&["--model", "ollama:small", "--fallback", "compat:scripted"]).ends("verified");
}

#[test]
fn a_model_that_ollama_lacks_is_a_mistake_and_no_case_for_the_fallback() {
    let (mut world, ollama) =
        (World::shop(), Server::start(|_| Response::json(404, &json!({"error": "model not found"}))));
    world.set_env("OLLAMA_HOST", &ollama.origin);
    world.task(&["--model", "ollama:smal", "--fallback", "compat:scripted"]).is_refused(&["ollama pull smal"]);
}

#[test]
fn a_request_beyond_the_tokens_per_minute_goes_to_the_fallback() {
    let world = World::shop();
    let refusal = "Request too large on tokens per min (TPM): Limit 1000, Requested 3000.";
    world.model.script([http_error(429, refusal), http_error(429, refusal), fix()]);
    world.task(&["--fallback", "compat:second"]).ends("verified");
    assert_eq!(world.model.steps()[2]["model"], "second");
}

#[test]
fn an_example_of_a_call_in_the_last_word_is_objected_to_once() {
    let example =
        || say("Clients send:\n```json\n{\"name\": \"read_file\", \"arguments\": {\"path\": ...}}\n```\nThat is all.");
    let world = fixes_the_shop([fix(), example(), example()]);
    assert_eq!(world.model.steps().len(), 3);
}

#[test]
fn replies_that_are_cut_off_between_calls_are_no_loop() {
    let world = World::shop();
    let cut_off = || deltas([json!({"content": "Let me think"})], Some("length"));
    let searches = ["rate", "total", "cart", "price", "tax"].map(|word| shell(&format!("grep -c {word} {CALCULATOR}")));
    world.model.script(searches.into_iter().flat_map(|search| [cut_off(), search]).chain([fix()]));
    world.task(&[]).ends("verified");
}

#[test]
fn a_cost_limit_that_cannot_hold_stops_a_chat_too() {
    let world = World::shop();
    let run = world.start(&["chat", "--max-cost", "1"]).send("What is the rate?\nAnd now?\n").finish();
    assert_mentions(&run.stdout, &["--max-cost cannot be kept"]);
    assert_eq!(world.model.requests().len(), 1);
}
