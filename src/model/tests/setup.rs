use super::*;
use crate::types::{ErrorKind, Result};

fn usage_error(result: Result<Box<dyn Model>>) -> String {
    let error = result.err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Usage);
    error.to_string()
}

#[test]
fn wrong_setup_names_the_variable() {
    let server = Server::start([]);
    let url = ("AGENT_BASE_URL", server.url.as_str());
    for (spec, variables, expected) in [
        ("openai:m", vec![], "OPENAI_API_KEY is not set"),
        ("some-model", vec![], "PROVIDER:NAME"),
        ("compat:", vec![url], "PROVIDER:NAME"),
        ("compt:m", vec![], "did you mean `compat`"),
        ("replay:no-such-file.jsonl", vec![], "no-such-file.jsonl"),
        ("compat:m", vec![], "AGENT_BASE_URL is not set"),
        ("compat:m", vec![("AGENT_BASE_URL", "localhost:8080/v1")], "AGENT_BASE_URL is not a valid URL"),
        ("compat:m", vec![("AGENT_BASE_URL", KEY)], "AGENT_BASE_URL is not a valid URL"),
        ("compat:m", vec![url, ("AGENT_API_KEY", "sk-a\nb")], "AGENT_API_KEY"),
        ("compat:m", vec![url, ("AGENT_MODEL_TIMEOUT", "0")], "AGENT_MODEL_TIMEOUT"),
    ] {
        let message = usage_error(connect(spec, &env(&variables)));
        assert!(message.contains(expected) && !message.contains("sk-"), "{message}");
    }
}

#[test]
fn the_base_url_may_end_in_several_ways_and_needs_no_key() {
    for (end, query) in [("", ""), ("/", ""), ("/chat/completions", ""), ("/?version=1", "?version=1")] {
        let server = Server::start([say("Hi")]);
        let mut model = connect("compat:m:7b", &env(&[("AGENT_BASE_URL", &(server.url.clone() + end))])).unwrap();
        assert_eq!(first_step(&mut *model).unwrap().model, model.name());
        assert!(server.head(0).starts_with(&format!("POST /v1/chat/completions{query} ")));
        assert!(!server.head(0).contains("authorization"));
        assert_eq!(server.body(0)["model"], "m:7b");
    }
}

#[test]
fn a_short_key_is_hidden_without_garbling_words() {
    let env = env(&[("URL", "http://user:password@localhost/v1"), ("KEY", "x")]);
    let endpoint = Endpoint::from_env(&env, "URL", "KEY").unwrap();
    assert_eq!(endpoint.redact("xml context: 'x', password"), "xml context: '[hidden]', [hidden]");
    assert_eq!(endpoint.shown(), "http://localhost/v1");
}

#[test]
fn a_saved_replay_file_answers_by_step() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let first = r#"{"calls": [{"name": "read", "arguments": {"path": "a"}}, {"name": "list"}]}"#;
    std::fs::write(&file, format!("\u{feff}{first}\r\n \r\n{{\"text\": \"Done.\"}}")).unwrap();
    let mut model = connect(&format!("replay:{}", file.path().display()), &Env::default()).unwrap();
    let seen = Seen::default();
    assert_eq!(ask(&mut *model, &[], Some(1), &seen).unwrap().text, "Done.");
    assert_eq!(*seen.texts.lock().unwrap(), ["Done."]);
    let reply = first_step(&mut *model).unwrap();
    assert_eq!(calls(&reply), r#"read{"path":"a"} list{}"#);
    assert_ne!(reply.calls[0].id, reply.calls[1].id);
    assert!(failed(ask(&mut *model, &[], Some(2), &seen)).contains("ran out of replies after 2"));
    assert!(failed(ask(&mut *model, &[], None, &seen)).contains("only the steps"));
}

#[test]
fn a_journal_replays_its_replies_at_no_cost() {
    let journal = [
        r#"{"version": 1, "type": "started"}"#,
        r#"{"type": "briefed", "text": "The task"}"#,
        r#"{"type": "reply", "text": "Hi", "cut_off": true, "model": "compat:m", "usage": {"input_tokens": 9}}"#,
        r#"{"type": "reply", "te"#,
    ];
    let expected = Reply { text: "Hi".into(), cut_off: true, model: "replay:j".into(), ..Reply::default() };
    assert_eq!(first_step(&mut *recorded("replay:j", &journal.join("\n")).unwrap()).unwrap(), expected);
}

#[test]
fn a_damaged_recording_names_its_line() {
    for (lines, expected) in [
        ("{}\n\n{\"text\": ", "line 3 of replay:r"),
        ("{\"tool_calls\": []}", "unknown field `tool_calls`"),
        ("{\"calls\": [{}]}", "missing field `name`"),
        ("7", "expected an object"),
        ("\n", "holds no replies"),
    ] {
        let message = usage_error(recorded("replay:r", lines));
        assert!(message.contains(expected), "{message}");
    }
}
