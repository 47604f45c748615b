use fastrand::Rng;

use super::*;
use crate::model::printed::recover;
use crate::model::remote::{Allowance, Wire};
use crate::model::sse::{Decoder, ServerEvent};
use crate::model::transport::Sink;
use crate::model::turn::ReplySink;
use crate::types::fuzz;

fn decode_in_pieces(rng: &mut Rng, mut bytes: &[u8]) -> Vec<ServerEvent> {
    let (mut decoder, mut events, longest) = (Decoder::default(), Vec::new(), rng.usize(1..40));
    while !bytes.is_empty() {
        let (piece, rest) = bytes.split_at(rng.usize(0..=longest.min(bytes.len())));
        events.extend(decoder.feed(piece));
        bytes = rest;
    }
    events.extend(decoder.finish());
    events
}

fn jumble(rng: &mut Rng, parts: &[&str]) -> String {
    (0..rng.usize(0..12)).map(|_| parts[rng.usize(..parts.len())]).collect()
}

#[test]
fn any_chunking_gives_the_events_that_were_sent() {
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let end = ["\n", "\r\n", "\r"][rng.usize(..3)];
        let mut wire = String::from(["", "\u{feff}"][rng.usize(..2)]);
        let mut sent = Vec::new();
        for _ in 0..rng.usize(0..6) {
            let (name, data) = (jumble(rng, &["a", "_"]), jumble(rng, &["é", "🦀", " ", ":", "data", "\n", "{"]));
            wire += &format!("event: {name}{end}: comment{end}id: 1{end}");
            wire.extend(data.split('\n').map(|line| format!("data: {line}{end}")));
            wire += end;
            sent.push(ServerEvent { name, data });
        }
        assert_eq!(decode_in_pieces(rng, wire.as_bytes()), sent, "seed {seed}");
    }
}

#[test]
fn garbage_bytes_give_the_same_events_in_any_chunking() {
    let parts: [&[u8]; 9] = [b"data:", b"event:", b"error", b"\n", b"\r", b" ", b"\xff", b"\xf0\x9f", b"\0"];
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let bytes: Vec<u8> = (0..60).flat_map(|_| parts[rng.usize(..parts.len())]).copied().collect();
        assert_eq!(decode_in_pieces(rng, &bytes), decode_in_pieces(rng, &bytes), "seed {seed}");
    }
}

/// `value`, with some of its parts swapped for ones of the wrong type.
fn mangled(rng: &mut Rng, value: &Value) -> Value {
    let wrong = [json!(null), json!(-1), json!(u64::MAX), json!("{"), json!([]), json!([0]), json!({})];
    match value {
        _ if rng.u8(..10) == 0 => wrong[rng.usize(..wrong.len())].clone(),
        Value::Array(items) => items.iter().map(|item| mangled(rng, item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), mangled(rng, field))).collect(),
        other => other.clone(),
    }
}

fn assert_calls_can_be_sent(chat: &Chat, reply: Reply, seed: u64) {
    let messages = [Message::Assistant(reply)];
    let body = chat.body(
        &Request { system: "", messages: &messages, tools: &[], step: None },
        &Allowance { output: 1, effort: None },
    );
    for call in body["messages"][0]["tool_calls"].as_array().into_iter().flatten() {
        let arguments: Value = serde_json::from_str(call["function"]["arguments"].as_str().unwrap()).unwrap();
        assert!(arguments.is_object() && call["function"]["name"] != "", "seed {seed}");
    }
}

#[test]
fn garbage_chunks_leave_a_history_that_can_be_sent() {
    let call = json!({"index": 0, "id": "a", "function": {"name": "read", "arguments": "{}"}, "extra": {"a": 1}});
    let delta = json!({"content": "é", "tool_calls": [call], "reasoning_details": [{"type": "t", "text": "x"}]});
    let chunk = json!({"choices": [{"delta": delta}], "usage": {"prompt_tokens": 2, "total_tokens": 1}});
    let chat = Chat::new("compat:m", "m");
    for seed in 0..500 {
        let (rng, mut reader) = (&mut Rng::with_seed(seed), chat.reader(&()));
        for _ in 0..5 {
            reader.event(&ServerEvent { name: String::new(), data: mangled(rng, &chunk).to_string() }).unwrap();
        }
        assert_calls_can_be_sent(&chat, reader.finish("compat:m"), seed);
    }
}

#[test]
fn garbage_text_is_kept_unless_it_gives_a_call() {
    let parts = ["<tool_call>", "<function=read>", "<parameter=é>", "</parameter>", "```", "\n", "{", "}", "[]", "é"];
    for seed in 0..2000 {
        let text = jumble(&mut Rng::with_seed(seed), &parts);
        let mut reply = Reply { text: text.clone(), ..Reply::default() };
        recover(&mut reply, &tools(), &[]);
        assert!(text.starts_with(&reply.text) && (reply.text == text) == reply.calls.is_empty(), "{text:?}");
    }
}

#[test]
fn property_a_mutated_stream_gives_the_same_events_in_any_chunking_and_calls_that_can_be_sent() {
    let piece = |index, name, json| {
        delta(&json!({"tool_calls": [{"index": index, "function": {"name": name, "arguments": json}}]}))
    };
    let corpus = [
        [piece(0, "read", r#"{"path":"#), piece(1, "list", "{}"), piece(0, "", r#""é"}"#), ending("tool_calls")].concat(),
        [delta(&json!({"content": "<think>a</think>Hé"})), ": ping\r\n\r\n".into(), ending("length")].concat(),
        "data: {\"usage\":{\"prompt_tokens\":9,\"total_tokens\":1}}\n\nevent: error\ndata: {\"error\":{\"code\":429}}\n\n".into(),
    ];
    let chat = Chat::new("compat:m", "m");
    for (seed, mut rng) in fuzz::rounds(500) {
        let (bytes, mut reader) = (fuzz::bytes(&mut rng, &corpus), chat.reader(&()));
        crate::model::fuzzing::check(&bytes);
        let events = decode_in_pieces(&mut rng, &bytes);
        assert_eq!(events, decode_in_pieces(&mut rng, &bytes), "seed {seed}");
        if events.iter().all(|event| reader.event(event).is_ok()) {
            assert_calls_can_be_sent(&chat, reader.finish("compat:m"), seed);
        }
    }
}

#[test]
fn property_a_mutated_printed_call_is_kept_unless_it_gives_a_call() {
    let corpus = [
        r#"I will look. <tool_call>{"name": "read", "arguments": {"path": "é"}}</tool_call>"#,
        r#"[TOOL_CALLS] [{"function": {"name": "list", "parameters": "{}"}}]"#,
        "So:\n```json\n{\"name\": \"read\", \"arguments\": {\"line\": 7}}\n```\n",
        "<function=read>\n<parameter=path>\na\n</parameter><parameter=line>7</parameter>\n</function>",
    ];
    for (seed, mut rng) in fuzz::rounds(500) {
        let text = fuzz::text(&mut rng, &corpus);
        let mut reply = Reply { text: text.clone(), ..Reply::default() };
        recover(&mut reply, &tools(), &[]);
        assert!(text.starts_with(&reply.text) && (reply.text == text) == reply.calls.is_empty(), "seed {seed}");
    }
}
