//! The vendors' own formats, each through a reply and back.

use super::*;
use crate::model::ollama::server::address;
use crate::types::{Image, ToolCall};

pub(super) const HOSTED: [&str; 3] = ["openai:gpt-6.2-sol", "anthropic:claude-sonnet-5-5", "gemini:gemini-4-hydrogen"];

pub(super) fn open(spec: &str, server: &Server) -> Box<dyn Model> {
    let root = server.url.trim_end_matches("/v1");
    let urls = [("OPENAI_BASE_URL", &*server.url), ("ANTHROPIC_BASE_URL", &server.url), ("GROQ_BASE_URL", root)];
    let keys = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GROQ_API_KEY"].map(|name| (name, KEY));
    let more = [("GOOGLE_GEMINI_BASE_URL", root), ("OLLAMA_HOST", root), ("AGENT_BASE_URL", &server.url)];
    connect(spec, &env(&[&urls[..], &keys, &more].concat())).unwrap()
}

pub(super) fn events(events: &Value) -> String {
    events.as_array().unwrap().iter().map(|event| format!("data: {event}\n\n")).collect()
}

/// Thinks `secret-thought`, says `Hi` and calls `read`. Of 1000 tokens in, 600 are cached; 50 go out.
pub(super) fn turn(spec: &str) -> String {
    let usage = json!({"input_tokens": 1000, "output_tokens": 50,
        "input_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300}});
    let done = |item| json!({"type": "response.output_item.done", "item": item});
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let more = |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    events(&match spec.split(':').next().unwrap() {
        "openai" => json!([
            done(json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "secret-thought"})),
            {"type": "response.output_text.delta", "delta": "Hi"},
            done(json!({"type": "message", "id": "msg_1", "phase": "commentary", "content": [{"text": "Hi"}]})),
            done(json!({"type": "function_call", "call_id": "c1", "name": "read", "arguments": "{\"path\":\"a\"}"})),
            {"type": "response.completed", "response": {"status": "completed", "usage": usage}},
        ]),
        "anthropic" => json!([
            {"type": "message_start", "message": {"usage":
                {"input_tokens": 100, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 300}}},
            start(0, json!({"type": "thinking", "thinking": "", "signature": ""})),
            more(0, json!({"signature": "secret-thought"})),
            start(1, json!({"type": "text", "text": ""})),
            more(1, json!({"text": "Hi"})),
            start(2, json!({"type": "tool_use", "id": "c1", "name": "read", "input": {}})),
            more(2, json!({"partial_json": "{\"path\":"})),
            more(2, json!({"partial_json": "\"a\"}"})),
            {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 50}},
        ]),
        _ => json!([
            {"candidates": [{"content": {"parts": [{"text": "Hi"}]}}]},
            {"candidates": [{"finishReason": "STOP", "content": {"parts": [{"thoughtSignature": "secret-thought",
                "functionCall": {"id": "c1", "name": "read", "args": {"path": "a"}}}]}}],
             "usageMetadata": {"promptTokenCount": 1000, "cachedContentTokenCount": 600,
                "candidatesTokenCount": 20, "thoughtsTokenCount": 30}},
        ]),
    })
}

fn result(call_id: &str, images: Vec<Image>) -> Message {
    Message::Tool { call_id: call_id.into(), name: "read".into(), text: "text".into(), images }
}

fn picture() -> Vec<Image> {
    vec![Image { media_type: "image/png".into(), base64: "UElYRUxT".into() }]
}

/// A task, the reply of `spec` to it, and the result of its call.
fn history_by(spec: &str) -> Vec<Message> {
    let task = Message::user("task");
    let mut model = open(spec, &Server::start([http(200, turn(spec))]));
    let reply = ask(&mut *model, std::slice::from_ref(&task), Some(0), &Seen::default()).unwrap();
    vec![task, Message::Assistant(reply), result("c1", Vec::new())]
}

fn sent_to(spec: &str, history: &[Message]) -> Server {
    let server = Server::start([http(200, turn(spec))]);
    ask(&mut *open(spec, &server), history, Some(1), &Seen::default()).unwrap();
    server
}

#[test]
fn a_turn_is_read_and_priced() {
    let routes = ["/v1/responses", "/v1/messages", "/v1beta/models/gemini-4-hydrogen:streamGenerateContent?alt=sse"];
    for ((spec, route), microdollars) in HOSTED.into_iter().zip(routes).zip([1510.0, 1510.0, 1020.0]) {
        let (server, seen) = (Server::start([http(200, turn(spec))]), Seen::default());
        let reply = ask(&mut *open(spec, &server), &[Message::user("task")], Some(0), &seen).unwrap();
        assert!(server.head(0).starts_with(&format!("POST {route} ")) && server.head(0).contains(KEY), "{spec}");
        assert_eq!((reply.text.as_str(), calls(&reply).as_str()), ("Hi", r#"read{"path":"a"}"#));
        assert_eq!(*seen.texts.lock().unwrap(), ["Hi"]);
        let usage = reply.usage;
        assert_eq!((usage.input_tokens, usage.cached_tokens, usage.output_tokens), (1000, 600, 50));
        assert_eq!(usage.cost_usd.map(|cost| (cost * 1e6).round()), Some(microdollars), "{spec}");
    }
}

#[test]
fn a_stream_without_its_last_event_is_retried() {
    for spec in HOSTED {
        let whole = turn(spec);
        let server = Server::start([http(200, &whole[..whole.rfind("data:").unwrap()]), http(200, &whole)]);
        assert_eq!(first_step(&mut *open(spec, &server)).unwrap().calls.len(), 1);
        assert_eq!(server.bodies().len(), 2, "{spec}");
    }
}

#[test]
fn reasoning_goes_back_to_its_maker_alone() {
    for maker in HOSTED {
        for taker in HOSTED.into_iter().chain(["openai:another"]) {
            let body = sent_to(taker, &history_by(maker)).bodies().remove(0);
            assert_eq!(body.contains("secret-thought"), maker == taker, "{maker} to {taker}");
            assert!(body.contains("Hi") && body.contains("path"), "{body}");
        }
    }
    assert_eq!(sent_to(HOSTED[0], &history_by(HOSTED[0])).body(0)["input"][2]["phase"], "commentary");
    let contents = |maker| sent_to(HOSTED[2], &history_by(maker)).body(0)["contents"].take();
    assert_eq!(contents(HOSTED[2])[2]["parts"][0]["functionResponse"]["id"], "c1");
    assert!(contents(HOSTED[0])[1]["parts"][1]["thoughtSignature"].is_string());
}

#[test]
fn anthropic_gets_cache_marks_and_no_thinking_under_a_changed_history() {
    let mut history = history_by(HOSTED[1]);
    history[0] = Message::user("a summary");
    history.push(Message::user("a nudge"));
    let body = sent_to(HOSTED[1], &history).body(0);
    assert!(!body.to_string().contains("secret-thought"));
    let messages = &body["messages"];
    for block in [&body["system"][0], &messages[0]["content"][0], &messages[2]["content"][1]] {
        assert_eq!(block["cache_control"]["type"], "ephemeral");
    }
}

#[test]
fn reasoning_that_is_refused_is_left_out() {
    for (spec, word) in HOSTED.into_iter().zip(["invalid_encrypted_content", "thinking", "signature"]) {
        let server = Server::start([error(400, "", word), error(400, "", word)]);
        failed(ask(&mut *open(spec, &server), &history_by(spec), Some(1), &Seen::default()));
        let sent: Vec<_> = server.bodies().iter().map(|body| body.contains("secret-thought")).collect();
        assert_eq!(sent, [true, false], "{spec}");
    }
}

#[test]
fn a_foreign_id_is_made_acceptable_in_the_call_and_its_result() {
    let call = ToolCall { id: "functions.read:0".into(), name: "read".into(), ..ToolCall::default() };
    let history =
        [Message::Assistant(Reply { calls: vec![call.clone()], ..Reply::default() }), result(&call.id, vec![])];
    let messages = sent_to(HOSTED[1], &history).body(0)["messages"].take();
    let id = messages[0]["content"][0]["id"].as_str().unwrap();
    assert!(id.chars().all(char::is_alphanumeric) && messages[1]["content"][0]["tool_use_id"] == id);
}

#[test]
fn pictures_are_sent_until_they_are_refused() {
    let user = Message::User { text: "task".into(), images: picture() };
    let history = [user, result("a", picture()), result("b", Vec::new())];
    for spec in HOSTED {
        assert_eq!(sent_to(spec, &history).bodies()[0].matches("UElYRUxT").count(), 2, "{spec}");
    }
    let server = Server::start([error(500, "", "image input is not supported"), say("1"), say("2")]);
    let (mut model, seen) = (server.model(), Seen::default());
    (0..2).for_each(|step| drop(ask(&mut model, &history, Some(step), &seen).unwrap()));
    assert_eq!(server.body(0)["messages"][4]["content"][1]["image_url"]["url"], "data:image/png;base64,UElYRUxT");
    assert_eq!(server.bodies()[2].matches("picture is left out").count(), 2);
    assert_eq!(seen.warnings.lock().unwrap().len(), 1);
}

#[test]
fn the_window_is_learnt_from_an_overflow() {
    for answer in [
        http(400, json!({"error": {"type": "exceed_context_size_error", "n_prompt_tokens": 20000, "n_ctx": 16000}})),
        error(400, "", "prompt is too long: 20000 tokens > 16000 maximum"),
        error(400, "", "This model's maximum context length is 16000 tokens. You requested 20000."),
        error(400, "", "The input token count (20000) exceeds the maximum number of tokens allowed (16000)."),
    ] {
        let mut model = Server::start([answer]).model();
        assert!(model.window().is_none() && matches!(first_step(&mut model), Err(ModelError::Overflow(_))));
        assert_eq!(model.window(), Some(12_000));
    }
}

#[test]
fn groq_reserves_less_output_under_a_small_cap() {
    let server = Server::start([error(413, "", "tokens per minute (TPM): Limit 8000, Requested 10100"), say("Hi")]);
    first_step(&mut *open("groq", &server)).unwrap();
    assert!(server.head(0).starts_with("POST /openai/v1/chat/completions "));
    assert_eq!([0, 1].map(|index| server.body(index)["max_completion_tokens"].take()), [8192, 2000]);
}

#[test]
fn ollama_is_given_its_context_and_never_a_prompt_to_cut() {
    let info = json!({"general.architecture": "llama", "llama.context_length": 16000});
    let call = json!({"function": {"name": "read", "arguments": {"path": "a"}}});
    let end = json!({"done": true, "prompt_eval_count": 9, "eval_count": 2});
    let lines = format!("{}\n{end}", json!({"message": {"content": "Hi", "tool_calls": [call]}}));
    let server = Server::start([http(200, json!({"capabilities": ["tools"], "model_info": info})), http(200, lines)]);
    let mut model = open("ollama:m:7b", &server);
    let history = [Message::User { text: "task".into(), images: picture() }];
    let reply = ask(&mut *model, &history, Some(0), &Seen::default()).unwrap();
    assert_eq!((calls(&reply).as_str(), reply.usage.cost_usd), (r#"read{"path":"a"}"#, Some(0.0)));
    assert!(server.body(1)["options"]["num_ctx"] == 16000 && server.body(1)["truncate"] == false);
    assert!(server.bodies()[1].contains("picture is left out"));
    let long = ask(&mut *model, &[Message::user("word ".repeat(16_000))], Some(1), &Seen::default());
    assert!(matches!(long, Err(ModelError::Overflow(_))));
}

#[test]
fn ollama_host_is_read_as_its_own_client_reads_it() {
    for (host, url) in [
        ("", "http://127.0.0.1:11434/"),
        (":56789", "http://127.0.0.1:56789/"),
        ("example.com/path", "http://example.com:11434/path"),
        ("https://example.com", "https://example.com/"),
        ("[::1]", "http://[::1]:11434/"),
        ("[::1]:5", "http://[::1]:5/"),
    ] {
        assert_eq!(address(host), url);
    }
}

#[test]
fn with_no_name_a_key_chooses_and_then_ollama() {
    let can = |capability: &str| http(200, json!({"capabilities": [capability]}));
    let tags = http(200, json!({"models": [{"name": "embedder"}, {"name": "coder:7b"}]}));
    let server = Server::start([tags, can("embedding"), can("tools"), http(200, "{}")]);
    let choose = |more: &[(&str, &str)]| {
        let env = env(&[&[("OLLAMA_HOST", server.url.as_str())], more].concat());
        let chosen =
            Providers { env: &env, models: &Default::default(), observer: &(), cancel: &Cancel::default() }.choose();
        chosen.unwrap_or_else(|error| error.to_string())
    };
    assert_eq!(choose(&[("GROQ_API_KEY", KEY), ("OPENAI_API_KEY", KEY)]), HOSTED[0]);
    assert!(choose(&[("OPENAI_API_KEY", KEY), ("AGENT_BASE_URL", &server.url)]).contains("compat:NAME"));
    assert_eq!(choose(&[]), "ollama:coder:7b");
    assert!(choose(&[]).contains("set ANTHROPIC_API_KEY"));
}
