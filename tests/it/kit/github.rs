//! A stand-in for GitHub Enterprise with `acme/shop` and the user's fork of it: its REST API, and real git over HTTP.

use std::io::{Seek, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::git::{self, Repo};
use super::github_rest::{Fault, State, of, refusal, user};
use super::http::{Request, Response, Server};

pub(crate) const TOKEN: &str = "ghp_NotARealToken000000000000000000000000";
/// It may read, and nothing else.
pub(crate) const READ_TOKEN: &str = "ghs_NotARealReadToken00000000000000000000";

/// `maintainer` has write access, `customer` may read, and everyone else is unknown.
pub(crate) struct GitHub {
    /// The bare repository behind the server.
    pub(crate) repo: Repo,
    server: Server,
    state: Arc<Mutex<State>>,
    /// As on GitHub, another host holds the logs of CI jobs.
    _log_server: Server,
    logs: Arc<Mutex<Logs>>,
}

#[derive(Default)]
struct Logs {
    texts: Vec<String>,
    authorizations: Vec<String>,
}

impl GitHub {
    pub(super) fn start(folder: &Path) -> Self {
        let (repo, logs) = (Repo::init(&folder.join("acme/shop.git"), &["--bare"]), Arc::<Mutex<Logs>>::default());
        let shared = logs.clone();
        let log_server = Server::start(move |request| {
            let mut logs = shared.lock().unwrap();
            logs.authorizations.push(request.header("Authorization").into());
            Response::new(200, "text/plain", logs.texts[request.url.path()[1..].parse::<usize>().unwrap()].clone())
        });
        let (bare, logs_origin) = (repo.path.clone(), log_server.origin.clone());
        let state = State { bare, logs_origin, may_push: true, may_fork: true, ..State::default() };
        let state = Arc::new(Mutex::new(state));
        let (shared, folder) = (state.clone(), folder.to_owned());
        let server = Server::start(move |request| route(&shared, &folder, request));
        Self { repo, server, state, _log_server: log_server, logs }
    }

    pub(crate) fn api_url(&self) -> String {
        format!("{}/api/v3", self.server.origin)
    }

    pub(crate) fn web_url(&self) -> String {
        format!("{}/acme/shop", self.server.origin)
    }

    pub(crate) fn pulls(&self) -> Vec<Value> {
        self.state.lock().unwrap().pulls.clone()
    }

    #[track_caller]
    pub(crate) fn only_pull(&self) -> Value {
        let mut pulls = self.pulls();
        assert_eq!(pulls.len(), 1, "expected one pull request: {pulls:#?}");
        pulls.remove(0)
    }

    #[track_caller]
    pub(crate) fn assert_nothing_published(&self) {
        assert_eq!((self.repo.branches(), self.pulls()), (vec!["trunk".to_owned()], vec![]));
    }

    pub(crate) fn add_issue(&self, number: u64, title: &str, body: &str) {
        let issue = json!({
            "number": number, "title": title, "body": body, "state": "open", "user": {"login": "customer"},
            "html_url": format!("{}/issues/{number}", self.web_url()),
        });
        self.state.lock().unwrap().issues.insert(number.to_string(), issue);
    }

    /// Serves `response` at `path`, and gives its address.
    pub(crate) fn upload(&self, path: &str, response: Response) -> String {
        self.state.lock().unwrap().uploads.insert(path.into(), response);
        format!("{}{path}", self.server.origin)
    }

    /// The path and the `Authorization` header of each request that is neither git's nor the API's.
    pub(crate) fn page_requests(&self) -> Vec<(String, String)> {
        self.state.lock().unwrap().page_requests.clone()
    }

    pub(crate) fn set_features(&self, features: Value) {
        self.state.lock().unwrap().features = features;
    }

    pub(crate) fn add_review(&self, id: u64, body: &str) {
        self.state.lock().unwrap().reviews.insert(id.to_string(), json!({"id": id, "body": body}));
    }

    /// From now on the user, `asha`, may only read `acme/shop`.
    pub(crate) fn deny_pushes(&self) {
        self.state.lock().unwrap().may_push = false;
    }

    pub(crate) fn deny_forks(&self) {
        self.state.lock().unwrap().may_fork = false;
    }

    /// `asha/shop`, once it has been made.
    pub(crate) fn fork(&self) -> Option<Repo> {
        self.state.lock().unwrap().fork()
    }

    pub(crate) fn fail_next_pull(&self, fault: Fault) {
        self.fail_next("POST", "/pulls", fault);
    }

    pub(crate) fn fail_next(&self, method: &'static str, end_of_path: &'static str, fault: Fault) {
        self.state.lock().unwrap().faults.push_back((method, end_of_path, fault));
    }

    pub(crate) fn add_comment(&self, number: u64, author: &str, body: &str) {
        self.state.lock().unwrap().add_comment(number, author, body);
    }

    /// The texts of the comments on an issue or a pull request.
    pub(crate) fn comments(&self, number: u64) -> Vec<String> {
        of(&self.state.lock().unwrap().comments, number).map(|found| found["body"].as_str().unwrap().into()).collect()
    }

    /// A person's pull request into `trunk`, from `OWNER/shop`. Returns its number.
    pub(crate) fn add_pull(&self, author: &str, owner: &str, branch: &str, body: &str) -> u64 {
        let asked = json!({"title": "A person's work", "body": body, "base": "trunk"});
        self.state.lock().unwrap().add_pull(&self.web_url(), owner, branch, author, &asked)["number"].as_u64().unwrap()
    }

    /// Changes the first pull request, as a person would.
    pub(crate) fn edit_pull(&self, field: &str, value: impl Into<Value>) {
        self.edit_pull_number(41, field, value);
    }

    pub(crate) fn edit_pull_number(&self, number: u64, field: &str, value: impl Into<Value>) {
        self.state.lock().unwrap().pulls[number as usize - 41][field] = value.into();
    }

    /// No branch moves.
    pub(crate) fn close_pull(&self, number: u64, by: &str, is_merged: bool) {
        self.edit_pull_number(number, "state", "closed");
        self.edit_pull_number(number, "closed_by", user(by));
        self.edit_pull_number(number, "merged_at", is_merged.then_some("2026-12-01T00:00:00Z"));
    }

    /// One with words of its own, and one inline comment. Returns the address of that.
    pub(crate) fn review_pull(&self, number: u64, author: &str, body: &str, inline: &str) -> String {
        let mut state = self.state.lock().unwrap();
        let (id, user) = (900 + state.reviews.len(), user(author));
        let url = format!("{}/pull/{number}#discussion_r{id}", self.web_url());
        let review = json!({"id": id, "pull": number, "user": user, "body": body, "state": "COMMENTED"});
        state.reviews.insert(id.to_string(), review);
        state.review_comments.push(json!({
            "id": id, "pull": number, "pull_request_review_id": id, "user": user, "body": inline, "html_url": url,
            "path": "order_service.py", "line": 3, "diff_hunk": "+total = 0.1",
        }));
        url
    }

    pub(crate) fn add_review_comment(&self, comment: Value) {
        self.state.lock().unwrap().review_comments.push(comment);
    }

    pub(crate) fn add_job(&self, run: u64, name: &str, conclusion: &str, log: &str) {
        let jobs = &mut self.state.lock().unwrap().jobs;
        jobs.push((run, json!({"id": jobs.len(), "name": name, "conclusion": conclusion})));
        self.logs.lock().unwrap().texts.push(log.into());
    }

    /// The `Authorization` header of each request for a log.
    pub(crate) fn log_authorizations(&self) -> Vec<String> {
        self.logs.lock().unwrap().authorizations.clone()
    }

    /// Each request to the API, and each push: `{"method", "path", "query", "body"}`.
    pub(crate) fn requests(&self) -> Vec<Value> {
        self.state.lock().unwrap().requests.clone()
    }
}

fn route(state: &Mutex<State>, folder: &Path, request: &Request) -> Response {
    let path = request.url.path();
    let api_path = path.strip_prefix("/api/v3").or(path.strip_prefix("/api").filter(|path| *path == "/graphql"));
    let is_push = request.url.as_str().ends_with("git-receive-pack");
    let mut state = state.lock().unwrap();
    if api_path.is_some() || is_push {
        let query: Value = request.url.query_pairs().collect();
        let (method, path) = (if is_push { "PUSH" } else { &request.method }, api_path.unwrap_or(path));
        state.requests.push(json!({"method": method, "path": path, "query": query, "body": request.json()}));
    }
    let only_reads = has(request, READ_TOKEN);
    let may_push = if path.starts_with("/asha/") { state.fork_delay == 0 } else { state.may_push };
    match api_path {
        Some(_) if only_reads && request.method != "GET" => refusal(403, "Resource not accessible by integration"),
        Some(_) if !only_reads && !has(request, TOKEN) => refusal(401, "Bad credentials"),
        Some(path) => state.answer(path, request),
        None if is_push && (only_reads || !may_push) => refusal(403, "Permission denied"),
        None if !["/info/refs", "-pack"].iter().any(|end| path.ends_with(end)) && !path.contains(".git/") => {
            state.page_requests.push((path.into(), request.header("Authorization").into()));
            state.uploads.get(path).cloned().unwrap_or_else(|| refusal(404, "Not Found"))
        }
        None => {
            drop(state);
            serve_git(folder, request)
        }
    }
}

fn has(request: &Request, token: &str) -> bool {
    match request.header("Authorization").split_once(' ') {
        Some((scheme, secret)) if scheme.eq_ignore_ascii_case("basic") => {
            BASE64_STANDARD.decode(secret).is_ok_and(|pair| pair.ends_with(format!(":{token}").as_bytes()))
        }
        other => other.is_some_and(|(_, secret)| secret == token),
    }
}

/// Anyone may fetch. A push needs the token.
fn serve_git(folder: &Path, request: &Request) -> Response {
    if request.url.as_str().ends_with("git-receive-pack") && !has(request, TOKEN) {
        return refusal(401, "Bad credentials").with_header("WWW-Authenticate", "Basic realm=\"GitHub\"");
    }
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(&request.body).unwrap();
    input.rewind().unwrap();
    let variables = [
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REMOTE_USER", "agent"),
        ("REQUEST_METHOD", &request.method),
        ("PATH_INFO", request.url.path()),
        ("QUERY_STRING", request.url.query().unwrap_or_default()),
        ("CONTENT_TYPE", request.header("Content-Type")),
        ("HTTP_CONTENT_ENCODING", request.header("Content-Encoding")),
        ("HTTP_GIT_PROTOCOL", request.header("Git-Protocol")),
    ];
    let mut backend = git::command();
    backend.arg("http-backend").env("GIT_PROJECT_ROOT", folder).envs(variables).stdin(input);
    let output = backend.output().unwrap().stdout;

    let end_of_head = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let mut response = Response { status: 200, headers: Vec::new(), body: output[end_of_head + 4..].to_vec() };
    for line in String::from_utf8_lossy(&output[..end_of_head]).lines() {
        match line.split_once(": ").unwrap() {
            ("Status", status) => response.status = status[..3].parse().unwrap(),
            (name, value) => response = response.with_header(name, value),
        }
    }
    response
}
