use super::*;
use crate::model::failure::Failure;
use crate::types::ErrorKind;

fn half() -> String {
    delta(&json!({"content": "Hal"}))
}

#[test]
fn passing_faults_are_retried_with_the_same_bytes() {
    let statuses = [408, 409, 429, 500, 503, 529].map(|status| error(status, "busy", "see /settings/billing"));
    let others = [
        Answer::Close(String::new()),
        http(200, ""),
        http(200, half()),
        http(200, "data: [DONE]\n\n"),
        http(200, r#"{"choices": [{"mess"#),
        http(200, half() + "data: {\"choi\n\n" + &ending("stop")),
        http(200, half() + "data: {\"error\": {\"message\": \"overloaded\"}}\n\ndata: [DONE]\n\n"),
        http(200, half() + "event: error\ndata: busy\n\n" + &ending("stop")),
        http(200, half() + &ending("error")),
        http(200, ending("tool_calls")),
        Answer::Close(response(200, "content-length: 9999\r\n", &half())),
    ];
    for (case, fault) in statuses.into_iter().chain(others).enumerate() {
        let (server, seen) = (Server::start([fault, say("Whole")]), Seen::default());
        assert_eq!(ask(&mut server.model(), &[], Some(0), &seen).unwrap().text, "Whole", "case {case}");
        assert_eq!(server.bodies()[0], server.bodies()[1]);
        assert_eq!(seen.warnings.lock().unwrap().len(), 1);
    }
}

#[test]
fn retries_are_bounded_and_fewer_for_a_side_request() {
    for (step, status, tries) in [(Some(0), 500, 7), (Some(0), 529, 11), (None, 503, 2)] {
        let server = Server::start(vec![http(status, "down"); tries]);
        let message = failed(ask(&mut server.model(), &[], step, &Seen::default()));
        assert!(message.contains(&format!("after {tries} tries: HTTP {status}: down")), "{message}");
    }
}

#[test]
fn silence_before_or_within_a_reply_is_given_up_on() {
    for sent in [String::new(), response(200, "", ": keep-alive\n\n"), response(200, "", &half())] {
        let server = Server::start(vec![Answer::Hang(sent); 3]);
        let message = failed(first_step(&mut server.model_bearing(Duration::from_millis(50))));
        assert!(message.contains("after 3 tries") && message.contains("AGENT_MODEL_TIMEOUT"), "{message}");
    }
}

#[test]
fn retry_after_sets_the_pause_unless_it_is_too_long() {
    let limited = |header: &str| Answer::Close(response(429, &format!("{header}\r\n"), ""));
    let (server, seen) =
        (Server::start([limited("retry-after-ms: 100"), limited("Retry-After: 3600")]), Seen::default());
    assert!(failed(ask(&mut server.model(), &[], Some(0), &seen)).contains("try again in 3600 s"));
    assert_eq!(*seen.warnings.lock().unwrap(), ["compat:m: HTTP 429; trying again in 0.1 s"]);

    let read = |value: &str| {
        let headers = http::HeaderMap::from_iter([(http::header::RETRY_AFTER, value.parse().unwrap())]);
        Failure::of_response(429, &headers, "").retry_after
    };
    assert!(read("Fri, 01 Jan 2500 00:00:00 GMT").is_some());
    assert_eq!(["-1", "NaN", "1e300", "soon", "Thu, 01 Jan 1970 00:00:00 GMT"].map(read), [None; 5]);
}

#[test]
fn lasting_faults_stop_at_once_and_name_the_next_step_but_never_the_key() {
    let quoted = format!("\x1b[2J{} {KEY}", "long ".repeat(76));
    for (answer, expected) in [
        (error(401, "invalid_api_key", &quoted), "AGENT_API_KEY"),
        (http(403, KEY), "AGENT_API_KEY"),
        (http(400, json!([{"error": {"message": "API key not valid."}}])), "AGENT_API_KEY"),
        (http(402, ""), "credit to the account behind AGENT_API_KEY"),
        (error(429, "insufficient_quota", ""), "credit to the account behind AGENT_API_KEY"),
        (http(200, json!({"error": {"code": 401, "message": KEY}})), "AGENT_API_KEY"),
        (http(404, "no such route"), "AGENT_BASE_URL"),
        (http(200, "<html>Welcome</html>"), "AGENT_BASE_URL"),
        (http(200, json!({"status": "ok"})), "AGENT_BASE_URL"),
        (Answer::Close(response(307, "location: /v2\r\n", "")), "moved to /v2"),
        (stream(&[], "content_filter"), "content filter"),
    ] {
        let message = failed(first_step(&mut Server::start([answer]).model()));
        assert!(message.contains(expected) && !message.contains("tries"), "{message}");
        assert!(!message.contains("sk-") && !message.contains('\x1b'), "{message}");
    }
}

#[test]
fn overflow_is_recognised() {
    for answer in [
        error(400, "context_length_exceeded", "Too much."),
        error(400, "", "prompt is too long: 210000 tokens > 200000 maximum"),
        error(400, "", "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        error(400, "", "Please reduce the length of the messages or max_tokens."),
        error(500, "", "the request exceeds the available context size"),
        http(413, "<html>Too large</html>"),
        http(200, "error: {\"code\": 400, \"type\": \"exceed_context_size_error\"}\n\n"),
    ] {
        let result = first_step(&mut Server::start([answer]).model());
        assert!(matches!(result, Err(ModelError::Overflow(_))), "{result:?}");
    }
}

#[test]
fn an_interrupt_ends_a_stream_and_a_pause() {
    struct Interrupt(Cancel);
    impl Observer for Interrupt {
        fn see(&self, _: Event<'_>) {
            self.0.cancel();
        }
    }
    for sent in [response(200, "", &half()), response(429, "retry-after: 100\r\ncontent-length: 0\r\n", "")] {
        let (server, user) = (Server::start([Answer::Hang(sent)]), Interrupt(Cancel::default()));
        let request = Request { system: "", messages: &[], tools: &[], step: Some(0) };
        let result = server.model().complete(&request, &user.0, &user);
        assert!(matches!(result, Err(ModelError::Failed(error)) if error.kind() == ErrorKind::Interrupted));
    }
}

#[test]
fn a_request_that_no_wait_would_let_through_is_an_overflow() {
    for (status, said) in
        [(429, "Request too large for it on tokens per min"), (400, "You exceeded model token limit: 8192")]
    {
        let server = Server::start([error(status, "refused", said)]);
        assert!(matches!(first_step(&mut server.model()), Err(ModelError::Overflow(_))), "{said}");
    }
}

#[test]
fn an_outside_tool_that_the_provider_refuses_is_left_out_alone() {
    let server = Server::start([error(400, "invalid", "Invalid schema for function 'docs__find'"), say("Whole")]);
    let mut offered = tools();
    offered[1].name = "docs__find".into();
    let request = Request { system: "", messages: &[], tools: &offered, step: Some(0) };
    server.model().complete(&request, &Cancel::default(), &()).unwrap();
    assert_eq!([0, 1].map(|index| server.body(index)["tools"].as_array().unwrap().len()), [2, 1]);
}

#[test]
fn the_older_form_of_a_call_is_read() {
    let call = json!({"function_call": {"name": "read", "arguments": "{}"}});
    assert_eq!(calls(&reply_to(stream(&[call], "function_call"))), "read{}");
}

#[test]
fn a_failed_side_request_keeps_the_first_model() {
    let (first, second) = (Server::start([http(503, "down"), http(503, "down"), say("First")]), Server::start([]));
    let waiting = [Box::new(second.model()) as Box<dyn Model>].into();
    let mut chain = crate::model::chain::Chain { current: Box::new(first.model()), waiting };
    failed(ask(&mut chain, &[], None, &Seen::default()));
    assert_eq!(first_step(&mut chain).unwrap().text, "First");
}

#[test]
fn an_overload_is_waited_out_for_minutes_unless_a_fallback_is_there() {
    let busy = Failure::of_response(529, &Default::default(), "");
    let wait =
        |policy: RetryPolicy| (0..).map_while(|retried| policy.pause(&busy, retried)).sum::<Duration>().as_secs();
    let policy = RetryPolicy::from_env(&env(&[])).unwrap();
    assert!((240..330).contains(&wait(policy)) && wait(policy.with_fallback()) < 3, "{}", wait(policy));
}

#[test]
fn a_call_that_the_server_cannot_read_goes_back_to_the_model() {
    let error = json!({"code": "tool_use_failed", "message": "path: expected a string", "failed_generation": "invalid api key"});
    let server = Server::start([http(400, json!({"error": error})), say("Whole")]);
    first_step(&mut server.model()).unwrap();
    let told = server.body(1)["messages"][1]["content"].to_string();
    assert!(told.contains("expected a string") && told.contains("invalid api key"), "{told}");
}
