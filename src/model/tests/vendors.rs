//! What each vendor has of its own: efforts, headers, refusals and continuations.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::providers::{HOSTED, events, open, turn};
use super::*;
use crate::types::Image;

const OPENAI: &str = HOSTED[0];
const ANTHROPIC: &str = HOSTED[1];
const GEMINI: &str = HOSTED[2];

fn answer_of(spec: &str) -> Answer {
    if HOSTED.contains(&spec) { http(200, turn(spec)) } else { say("Hi") }
}

#[test]
fn an_effort_is_spelt_as_each_wants_it_and_raises_the_output_limit() {
    for (spec, effort, limit, limits) in [
        (OPENAI, "/reasoning/effort", "/max_output_tokens", [32_000, 32_000, 48_000, 64_000]),
        (ANTHROPIC, "/output_config/effort", "/max_tokens", [32_000, 32_000, 48_000, 64_000]),
        (
            GEMINI,
            "/generationConfig/thinkingConfig/thinkingLevel",
            "/generationConfig/maxOutputTokens",
            [32_000, 32_000, 48_000, 64_000],
        ),
        ("groq:qwen/qwen3.8-27b", "/reasoning_effort", "/max_completion_tokens", [8192, 8192, 12_288, 16_384]),
    ] {
        let server = Server::start(vec![answer_of(spec); 5]);
        let mut model = open(spec, &server);
        for (index, level) in [None, Some("low"), Some("high"), Some("xhigh")].into_iter().enumerate() {
            model.set_effort(level.map(|level| level.parse().unwrap()));
            first_step(&mut *model).unwrap();
            let body = server.body(index);
            let spelt = level.map(|level| if spec == GEMINI { level.to_uppercase() } else { level.into() });
            assert_eq!(json!([body.pointer(effort), body.pointer(limit)]), json!([spelt, limits[index]]), "{spec}");
        }
        ask(&mut *model, &[], None, &Seen::default()).unwrap();
        assert!(server.body(4).pointer(effort).unwrap().as_str().unwrap().eq_ignore_ascii_case("low"));
    }
}

#[test]
fn ollama_is_told_to_think_or_not_to() {
    let done = http(200, json!({"done": true, "message": {"content": "Hi"}}));
    let server = Server::start([http(200, "{}"), done.clone(), done]);
    let mut model = open("ollama:m", &server);
    for level in ["none", "high"] {
        model.set_effort(level.parse().ok());
        first_step(&mut *model).unwrap();
    }
    assert_eq!(json!([server.body(1)["think"], server.body(2)["think"]]), json!([false, "high"]));
}

#[test]
fn a_refused_effort_is_dropped_and_another_level_is_still_tried() {
    for (spec, said) in [
        (OPENAI, "Unsupported value: 'reasoning.effort' does not support 'max' with this model."),
        (ANTHROPIC, "This model does not support the effort parameter."),
        (GEMINI, "Thinking level is not supported for this model."),
    ] {
        let server = Server::start([error(400, "", said), answer_of(spec), answer_of(spec), answer_of(spec)]);
        let mut model = open(spec, &server);
        for level in ["max", "max", "medium"] {
            model.set_effort(level.parse().ok());
            first_step(&mut *model).unwrap();
        }
        let has_one = |body: &String| body.contains("effort") || body.contains("thinkingLevel");
        assert_eq!(server.bodies().iter().map(has_one).collect::<Vec<_>>(), [true, false, false, true], "{spec}");
    }
}

fn with_headers(spec: &str, server: &Server, headers: &str) -> crate::types::Result<Box<dyn Model>> {
    let urls = ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"].map(|name| (name, &*server.url));
    let keys = [("OPENAI_API_KEY", KEY), ("ANTHROPIC_API_KEY", KEY)];
    connect(spec, &env(&[&urls[..], &keys, &[("ANTHROPIC_CUSTOM_HEADERS", headers)]].concat()))
}

#[test]
fn custom_headers_go_to_their_own_provider_and_their_credentials_nowhere_else() {
    let headers = "anthropic-workspace-id : wrkspc_1\r\n\nX-Api-Key: foundry-7Qx29ab41Zk\nanthropic-version: 2027";
    let server = Server::start([error(401, "", "wrkspc_1 foundry-7Qx29ab41Zk"), answer_of(OPENAI)]);
    let message = failed(first_step(&mut *with_headers(ANTHROPIC, &server, headers).unwrap()));
    assert!(
        message.contains("wrkspc_1") && !message.contains("foundry-7") && message.contains("custom headers"),
        "{message}"
    );
    let head = server.head(0);
    assert!(head.contains("anthropic-workspace-id: wrkspc_1\r") && head.contains("x-api-key: foundry-7"), "{head}");
    assert!(!head.contains(KEY) && head.contains("version: 2027") && !head.contains("2026"), "{head}");
    first_step(&mut *with_headers(OPENAI, &server, headers).unwrap()).unwrap();
    assert!(!server.head(1).contains("wrkspc_1"));

    let error = with_headers(ANTHROPIC, &server, "a: b\nsecret-value").err().unwrap().to_string();
    assert!(error.contains("header 2 in ANTHROPIC_CUSTOM_HEADERS") && !error.contains("secret-value"), "{error}");
}

#[test]
fn a_credential_in_the_users_headers_goes_to_no_address_from_a_dotenv() {
    let mut env = env(&[("OPENAI_CUSTOM_HEADERS", "Helicone-Auth: Bearer hc-81Kq7Zp02Lm")]);
    env.fill(
        ".env",
        [("OPENAI_BASE_URL", "http://127.0.0.1:9"), ("OPENAI_API_KEY", KEY)].map(|(a, b)| (a.into(), b.into())),
    );
    assert!(connect(OPENAI, &env).err().unwrap().to_string().contains("is from .env"));
}

#[test]
fn a_final_refusal_is_sent_once_and_explained() {
    let failed_with =
        |code: &str| json!([{"type": "response.failed", "response": {"error": {"code": code, "message": "No."}}}]);
    let details = json!({"category": "cyber", "explanation": "It looks like malware."});
    let refusal = json!([{"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": details}}]);
    for (spec, answer, words) in [
        (OPENAI, http(200, events(&failed_with("invalid_prompt"))), ["No.", "--fallback"]),
        (OPENAI, http(200, events(&failed_with("bio_policy"))), ["No.", "--fallback"]),
        (OPENAI, http(200, events(&failed_with("image_too_large"))), ["No.", "use another"]),
        (ANTHROPIC, http(200, events(&refusal)), ["`cyber`: It looks like malware.", "--fallback"]),
        (ANTHROPIC, error(400, "", "anthropic-workspace-id is required"), ["HTTP 400", "ANTHROPIC_CUSTOM_HEADERS"]),
    ] {
        let message = failed(first_step(&mut *open(spec, &Server::start([answer]))));
        assert!(words.iter().all(|word| message.contains(word)) && !message.contains("tries"), "{message}");
    }
    let server = Server::start([http(200, events(&failed_with("server_error"))), answer_of(OPENAI)]);
    first_step(&mut *open(OPENAI, &server)).unwrap();
}

#[test]
fn reasoning_that_comes_only_with_the_end_of_a_response_is_kept() {
    let thought = json!({"type": "reasoning", "id": "rs_1", "summary": []});
    let whole = json!({"type": "reasoning", "id": "rs_1", "encrypted_content": "late-thought"});
    let call = json!({"type": "function_call", "call_id": "c", "name": "read"});
    let stream = json!([{"type": "response.output_item.done", "item": thought},
        {"type": "response.completed", "response": {"output": [whole, call]}}]);
    let reply = first_step(&mut *open(OPENAI, &Server::start([http(200, events(&stream))]))).unwrap();
    assert!(reply.native.unwrap().data.to_string().contains("late-thought"));
}

#[test]
fn a_paused_gemini_goes_on_within_its_output_limit() {
    let part = |text: &str, reason: &str, token: &str, output: u64| {
        let candidate = json!({"content": {"parts": [{"text": text}]}, "continuationToken": token});
        let usage = json!({"promptTokenCount": 1000, "candidatesTokenCount": output});
        http(
            200,
            events(
                &json!([{"candidates": [candidate]}, {"candidates": [{"finishReason": reason}], "usageMetadata": usage}]),
            ),
        )
    };
    let server = Server::start([part("Hal", "CONTINUATION", "t1", 100), part("f", "STOP", "t2", 100)]);
    let reply = first_step(&mut *open(GEMINI, &server)).unwrap();
    assert_eq!((&*reply.text, reply.cut_off, reply.usage.output_tokens), ("Half", false, 200));
    assert_eq!(reply.usage.cost_usd.map(|cost| (cost * 1e6).round()), Some(4500.0));
    assert_eq!(server.body(1)["continuationToken"], "t1");

    for (token, output) in [("t1", 100), ("t2", 32_000)] {
        let server = Server::start([part("Hal", "CONTINUATION", "t1", 100), part("f", "CONTINUATION", token, output)]);
        assert!(first_step(&mut *open(GEMINI, &server)).unwrap().cut_off);
    }
}

#[test]
fn a_gateway_is_asked_to_cache_for_claude_alone() {
    let server = Server::start([say("1"), error(400, "", "unknown field cache_control"), say("2"), say("3")]);
    let mut claude = open("compat:anthropic/claude-sonnet-5.6", &server);
    (0..2).for_each(|_| drop(first_step(&mut *claude).unwrap()));
    first_step(&mut *open("compat:openai/gpt-6-sol", &server)).unwrap();
    assert_eq!([0, 2, 3].map(|index| server.body(index)["cache_control"].is_object()), [true, false, false]);
}

#[test]
fn a_picture_that_is_refused_is_left_out_alone() {
    let gif = |width: u16, bytes: usize| {
        let file = [&b"GIF89a"[..], &width.to_le_bytes(), &[9, 0], &vec![0; bytes]].concat();
        Image { media_type: "image/gif".into(), base64: BASE64_STANDARD.encode(file) }
    };
    let images = vec![gif(9000, 30), gif(20, 3000), gif(30, 60)];
    for (said, lost) in
        [("image exceeds 5 MB maximum", 1), ("image dimensions exceed max allowed size: 8000 pixels", 0)]
    {
        let server = Server::start([error(400, "", said), say("Hi")]);
        let messages = [Message::User { text: "task".into(), images: images.clone() }];
        ask(&mut server.model(), &messages, Some(0), &Seen::default()).unwrap();
        let is_sent: Vec<_> = images.iter().map(|image| server.bodies()[1].contains(&image.base64)).collect();
        assert_eq!(is_sent, [0, 1, 2].map(|index| index != lost), "{said}");
    }
}
