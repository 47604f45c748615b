use super::*;
use crate::types::Usage;

fn piece(index: Option<u32>, id: &str, name: &str, arguments: impl Into<Value>) -> Value {
    json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments.into()}}]})
}

#[test]
fn the_request_is_lean_and_grows_only_at_its_end() {
    let server =
        Server::start([stream(&[piece(Some(0), "a", "read", r#"{"z": 1, "a": 2}"#)], "tool_calls"), say("ok")]);
    let (mut model, mut messages) = (server.model(), vec![Message::user("hi")]);
    let request = |messages| Request { system: "s", messages, tools: &[], step: Some(0) };
    let first = messages.clone();
    messages.push(Message::Assistant(model.complete(&request(&first), &Cancel::default(), &()).unwrap()));
    messages.push(Message::Tool { call_id: "a".into(), name: "read".into(), text: "t".into(), images: Vec::new() });
    model.complete(&request(&messages), &Cancel::default(), &()).unwrap();

    let start = r#"{"model":"m","messages":[{"role":"system","content":"s"},{"role":"user","content":"hi"}"#;
    let added = concat!(
        r#",{"role":"assistant","content":null,"tool_calls":[{"id":"a","type":"function","function":"#,
        r#"{"name":"read","arguments":"{\"z\":1,\"a\":2}"}}]},{"role":"tool","tool_call_id":"a","content":"t"}"#,
    );
    let end = r#"],"stream":true,"stream_options":{"include_usage":true}}"#;
    assert_eq!(server.bodies(), [format!("{start}{end}"), format!("{start}{added}{end}")]);
    assert!(server.head(0).contains(&format!("authorization: Bearer {KEY}")));
}

#[test]
fn text_streams_out_and_usage_counts_the_cache() {
    let usage = json!({"choices": [], "usage": {
        "prompt_tokens": 90, "completion_tokens": 4, "total_tokens": 97, "prompt_tokens_details": {"cached_tokens": 64}}});
    let body =
        [delta(&json!({"content": "Hé"})), delta(&json!({"content": "llo"})), format!(": ping\n\ndata: {usage}\n\n")];
    // The connection stays open after the stream's end.
    let server = Server::start([Answer::Hang(response(200, "", &(body.concat() + &ending("stop"))))]);
    let seen = Seen::default();
    let usage = Usage { input_tokens: 90, cached_tokens: 64, output_tokens: 7, cost_usd: None };
    assert_eq!(
        ask(&mut server.model(), &[], Some(0), &seen).unwrap(),
        Reply { text: "Héllo".into(), model: "compat:m".into(), usage, ..Reply::default() }
    );
    assert_eq!(*seen.texts.lock().unwrap(), ["Hé", "llo"]);
    assert_eq!(server.body(0)["tools"][1]["function"]["name"], "list");
}

#[test]
fn calls_are_told_apart_however_they_are_numbered() {
    let (none, zero, one) = (None, Some(0), Some(1));
    let (head, tail, other) = (r#"{"path":"#, r#""a"}"#, r#"{"path":"b"}"#);
    let interleaved = [(zero, "x", "read", head), (one, "y", "read", other), (zero, "", "", tail)];
    let by_id = [(none, "x", "read", head), (none, "y", "read", other), (none, "x", "", tail)];
    let no_index = [(none, "x", "read", head), (none, "", "", tail), (none, "y", "read", other)];
    let all_zero = [(zero, "x", "read", head), (zero, "", "", tail), (zero, "y", "read", other)];
    let no_ids = [(zero, "", "read", head), (zero, "", "", tail), (zero, "", "read", other)];
    let all_repeated = [(zero, "x", "read", head), (zero, "x", "read", tail), (zero, "x", "read", other)];
    let fresh_ids = [(zero, "x", "read", head), (zero, "y", "", tail), (one, "z", "read", other)];
    let opened_empty = [(zero, "x", "read", "{}"), (zero, "", "", r#"{"path":"a"}"#), (one, "x", "read", other)];
    for pieces in [interleaved, by_id, no_index, all_zero, no_ids, all_repeated, fresh_ids, opened_empty] {
        let reply = reply_to(stream(&pieces.map(|(index, id, name, json)| piece(index, id, name, json)), "stop"));
        assert_eq!(calls(&reply), r#"read{"path":"a"} read{"path":"b"}"#, "{pieces:?}");
        assert!(!reply.calls[0].id.is_empty() && reply.calls[0].id != reply.calls[1].id, "{pieces:?}");
    }
}

#[test]
fn an_id_from_an_earlier_turn_is_replaced() {
    let server = Server::start(vec![stream(&[piece(None, "call_0", "list", "")], "stop"); 2]);
    let history = [Message::Assistant(first_step(&mut server.model()).unwrap())];
    assert_eq!(ask(&mut server.model(), &history, Some(1), &Seen::default()).unwrap().calls[0].id, "call00100");
}

#[test]
fn arguments_are_read_in_any_form_and_never_repaired() {
    for (arguments, expected) in [
        (json!({"line": 1}), r#"read{"line":1}"#),
        (json!(r#""{\"line\":1}""#), r#"read{"line":1}"#),
        (json!(null), "read{}"),
        (json!(""), "read{}"),
        (json!("null"), "read{}"),
        (json!("[1]"), "read!"),
        (json!(r#"{"line": 1"#), "read!"),
    ] {
        assert_eq!(calls(&reply_to(stream(&[piece(None, "a", "functions.read", arguments)], "stop"))), expected);
    }
}

#[test]
fn the_call_that_the_output_limit_cut_is_malformed_even_if_it_parses() {
    for cut in [r#"{"path": "Half of a"#, r#"{"path": "Half of a"}"#, ""] {
        let reply = reply_to(stream(&[piece(Some(0), "a", "list", "{}"), piece(Some(1), "b", "read", cut)], "length"));
        assert_eq!((calls(&reply).as_str(), reply.cut_off), ("list{} read!", true));
        assert!(reply.calls[1].arguments.is_empty());
    }
}

#[test]
fn plain_json_is_taken_for_a_stream() {
    let call = json!({"function": {"name": "list", "arguments": ""}});
    let message = json!({"content": [{"type": "text", "text": "Hi"}], "tool_calls": [call, call]});
    let reply = reply_to(http(200, format!("{:#}", json!({"choices": [{"message": message}], "error": null}))));
    assert_eq!((reply.text.as_str(), calls(&reply).as_str()), ("Hi", "list{} list{}"));
}

#[test]
fn loosely_framed_streams_are_read() {
    let (text, end) = (delta(&json!({"content": "Hi"})), ending("stop"));
    let whole = format!("{text}{end}");
    let without_done = whole.replace("\n\ndata: [DONE]\n\n", "");
    for body in [whole.replace("\n\n", "\n"), without_done, format!("data: ping\n\n{text}data:[DONE]")] {
        assert_eq!(reply_to(http(200, body)).text, "Hi");
    }
}

#[test]
fn thinking_in_the_text_is_neither_the_answer_nor_a_call() {
    let reply = reply_to(say("<think>\n<tool_call>{\"name\": \"list\"}</tool_call></think>\n\nDone."));
    assert_eq!((reply.text.as_str(), reply.calls.len()), ("Done.", 0));
}

fn signed_turn() -> Answer {
    let block = |text: &str, signature: Value| json!([{"type": "t", "index": 0, "text": text, "signature": signature}]);
    let deltas = [
        json!({"reasoning_content": "Let me ", "reasoning_details": block("Let me ", Value::Null)}),
        json!({"reasoning_content": "look.", "reasoning_details": block("look.", json!("sig"))}),
        json!({"tool_calls": [{"function": {"name": "list"}, "extra_content": {"signature": "opaque"}}]}),
    ];
    stream(&deltas, "tool_calls")
}

#[test]
fn reasoning_goes_back_through_a_journal_to_its_maker_alone() {
    let server = Server::start([signed_turn(), say("a"), say("b")]);
    let saved = serde_json::to_string(&first_step(&mut server.model()).unwrap()).unwrap();
    let history = [Message::Assistant(serde_json::from_str(&saved).unwrap())];
    for spec in ["compat:m", "compat:other"] {
        ask(&mut *connect(spec, &server.env()).unwrap(), &history, Some(1), &Seen::default()).unwrap();
    }
    let sent = &server.body(1)["messages"][1];
    assert_eq!(sent["reasoning_content"], "Let me look.");
    assert_eq!(
        sent["reasoning_details"],
        json!([{"type": "t", "index": 0, "text": "Let me look.", "signature": "sig"}])
    );
    assert_eq!(sent["tool_calls"][0]["extra_content"], json!({"signature": "opaque"}));
    assert!(!["opaque", "reasoning"].iter().any(|word| server.bodies()[2].contains(word)));
}

#[test]
fn a_parameter_that_a_400_names_is_adapted_once_and_remembered() {
    let refuse = |message| error(400, "invalid_request_error", message);
    let server = Server::start([
        signed_turn(),
        refuse("Unknown field: stream_options"),
        refuse("messages[1].reasoning_content is not allowed"),
        refuse("max_tokens is required"),
        say("a"),
        refuse("upstream still dislikes stream_options"),
    ]);
    let mut model = server.model();
    let history = [Message::Assistant(first_step(&mut model).unwrap())];
    ask(&mut model, &history, Some(1), &Seen::default()).unwrap();
    assert!(failed(ask(&mut model, &history, Some(1), &Seen::default())).contains("still dislikes"));
    let bodies = server.bodies();
    assert_eq!((bodies.len(), &bodies[4]), (6, &bodies[5]));
    assert!(!bodies[5].contains("stream_options") && !bodies[5].contains("reasoning_content"));
    assert!(bodies[5].contains("opaque") && bodies[5].ends_with(r#""stream":true,"max_tokens":8192}"#));
}
