//! The client against a loopback server that gives scripted answers.

use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use super::*;
use crate::config::Env;
use crate::types::{Cancel, ErrorKind, Result};

const NEW: NewPull = NewPull {
    head_owner: None,
    head: "agent/a#b",
    base: "trunk",
    title: "Fix",
    body: "Why",
    draft: true,
    title_if_no_draft: "Needs review: Fix",
};

pub(super) fn env(variables: &[(&str, &str)]) -> Env {
    let mut env = Env::default();
    env.fill("the test", variables.iter().map(|(name, value)| (name.to_string(), value.to_string())));
    env
}

/// An answer's `headers` field is sent as its headers. Each request is reported as `METHOD URL BODY`.
fn serve(answers: impl Into<Vec<(u16, Value)>>) -> (GitHub, Receiver<String>) {
    let (server, answers, (report, requests)) = (Server::http("127.0.0.1:0").unwrap(), answers.into(), channel());
    let api = format!("http://{}/api/v3", server.server_addr());
    std::thread::spawn(move || {
        for ((status, body), mut request) in answers.into_iter().zip(server.incoming_requests()) {
            assert!(request.headers().iter().any(|header| header.value == "Bearer secret"));
            let sent = std::io::read_to_string(request.as_reader()).unwrap();
            let _ = report.send(format!("{} {} {sent}", request.method(), request.url()));
            let mut response = Response::from_string(body.to_string()).with_status_code(status);
            for (name, value) in body["headers"].as_object().into_iter().flatten() {
                response.add_header(Header::from_bytes(name.as_str(), value.as_str().unwrap()).unwrap());
            }
            request.respond(response).unwrap();
        }
    });
    let env = env(&[("GITHUB_API_URL", &api), ("GITHUB_TOKEN", "secret")]);
    (GitHub::connect("git@127.0.0.1:acme/shop.git", &env, &Cancel::default()).unwrap(), requests)
}

fn pull(number: u64, from: &str, draft: bool) -> Value {
    json!({
        "number": number, "html_url": "page", "title": NEW.title, "draft": draft,
        "head": {"ref": NEW.head, "repo": {"full_name": from}}, "base": {"ref": NEW.base},
    })
}

fn said(message: &str) -> Value {
    json!({"message": message})
}

#[track_caller]
fn assert_sent(requests: &Receiver<String>, expected: &[&str]) {
    let sent: Vec<_> = requests.try_iter().collect();
    assert!(sent.len() == expected.len() && sent.iter().zip(expected).all(|(a, b)| a.contains(b)), "{sent:#?}");
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.err().expect("it should fail");
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[test]
fn a_wrong_set_up_is_named_without_a_request() {
    for (remote, variable, words) in [
        ("/srv/shop", ("GH_TOKEN", "secret"), "remote"),
        ("https://git.example/a/b", ("GH_TOKEN", "secret"), "GITHUB_API_URL"),
        ("https://github.com/a/b", ("GITHUB_API_URL", "git.example"), "GITHUB_API_URL"),
        ("https://github.com/a/b", ("GH_TOKEN", "two\nlines"), "line break"),
    ] {
        assert_fails(GitHub::connect(remote, &env(&[variable]), &Cancel::default()), ErrorKind::Usage, words);
    }
}

#[test]
fn only_a_reader_is_known_to_be_unable_to_push() {
    let may = |push, pull| (200, json!({"default_branch": "trunk", "permissions": {"push": push, "pull": pull}}));
    let (github, _) = serve([(503, said("Later")), may(true, true), may(false, true), may(false, false)]);
    assert_eq!([(); 3].map(|()| github.repository().unwrap().can_push), [true, false, true]);
}

#[test]
fn a_bad_token_or_an_unknown_repository_is_the_users_to_mend() {
    let (github, _) = serve([(401, said("Bad credentials")), (404, said("Not Found"))]);
    assert_fails(github.repository(), ErrorKind::Usage, "GITHUB_TOKEN");
    assert_fails(github.repository(), ErrorKind::Usage, "acme/shop");
}

#[test]
fn an_issue_is_read_by_number_or_url() {
    let issue = (200, json!({"title": "Too\u{200b} dear", "body": "By half.<!-- hidden -->", "pull_request": null}));
    let (github, requests) = serve([issue.clone(), issue, (200, json!({"title": "", "pull_request": {}}))]);
    let own = github.issue("#7").unwrap();
    assert_eq!([own.text, own.closes], ["Too dear\n\nBy half.", "#7"]);
    assert_eq!(github.issue("http://127.0.0.1/acme/plans/issues/8#top").unwrap().closes, "acme/plans#8");
    assert_fails(github.issue("9"), ErrorKind::Usage, "pull request");
    assert_fails(github.issue("https://other.example/acme/shop/issues/7"), ErrorKind::Usage, "not an issue on");
    assert_sent(&requests, &["/api/v3/repos/acme/shop/issues/7", "/acme/plans/issues/8", "/issues/9"]);
}

#[test]
fn an_unclear_answer_is_looked_into_before_posting_again() {
    let lost = (502, said("Bad Gateway"));
    let (github, requests) = serve([lost.clone(), (200, json!([])), lost, (200, json!([pull(5, "acme/shop", true)]))]);
    assert_eq!(github.open_pull(&NEW).unwrap().number, 5);
    assert_sent(&requests, &["POST", "head=acme%3Aagent%2Fa%23b", "POST", "GET"]);
}

#[test]
fn a_duplicate_is_found_behind_a_strangers_branch_of_the_same_name() {
    let page = |number, from| (200, json!([pull(number, from, true)]));
    let (github, requests) = serve([(409, said("Taken")), page(4, "stranger/shop"), page(5, "Acme/shop")]);
    assert_eq!(github.open_pull(&NEW).unwrap().number, 5);
    assert_sent(&requests, &["POST", "&page=1", "&page=2"]);
}

#[test]
fn a_refused_or_ignored_draft_changes_the_title() {
    let mut retitled = pull(5, "acme/shop", false);
    retitled["title"] = NEW.title_if_no_draft.into();
    for first in [(422, said("Draft pull requests are not supported")), (201, pull(5, "acme/shop", false))] {
        let (github, requests) = serve([first, (201, retitled.clone())]);
        assert!(!github.open_pull(&NEW).unwrap().draft);
        assert_sent(&requests, &[r#""draft":true"#, NEW.title_if_no_draft]);
    }
}

#[test]
fn a_short_rate_limit_and_a_renamed_repository_are_got_past() {
    let (github, requests) = serve([
        (403, json!({"headers": {"retry-after": "0"}})),
        (307, json!({"headers": {"location": "/api/v3/repositories/1/pulls"}})),
        (201, pull(5, "me/shop", true)),
    ]);
    assert_eq!(github.open_pull(&NewPull { head_owner: Some("me"), ..NEW }).unwrap().number, 5);
    assert_sent(&requests, &["POST", "POST", r#"POST /api/v3/repositories/1/pulls {"head":"me:agent/a#b""#]);
}

#[test]
fn a_refusal_says_what_to_do() {
    let actions = (403, said("GitHub Actions is not permitted to create or approve pull requests."));
    let (github, _) = serve([actions.clone(), actions, (429, json!({"headers": {"retry-after": "1800"}}))]);
    for words in ["Settings > Actions", "/acme/shop/compare/trunk...agent/a%23b?expand=1", "30 minutes"] {
        assert_fails(github.open_pull(&NEW), ErrorKind::Outside, words);
    }
}
