//! A stand-in for GitHub Enterprise with one repository, `acme/shop`: its REST API, and real git over HTTP.

use std::collections::{BTreeMap, VecDeque};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::git::{self, Repo};
use super::http::{Request, Response, Server};

pub(crate) const TOKEN: &str = "ghp_NotARealToken000000000000000000000000";

/// What goes wrong with one attempt to open a pull request.
pub(crate) enum Fault {
    Refuse(u16, &'static str),
    /// The pull request is opened, and the answer is a 502 all the same.
    LoseAnswer,
}

pub(crate) struct GitHub {
    /// The bare repository behind the server.
    pub(crate) repo: Repo,
    server: Server,
    state: Arc<Mutex<State>>,
}

struct State {
    bare: PathBuf,
    pulls: Vec<Value>,
    issues: BTreeMap<String, Value>,
    faults: VecDeque<Fault>,
}

impl GitHub {
    pub(super) fn start(folder: &Path) -> Self {
        let repo = Repo::init(&folder.join("acme/shop.git"), &["--bare"]);
        let state = State { bare: repo.path.clone(), pulls: vec![], issues: BTreeMap::new(), faults: VecDeque::new() };
        let state = Arc::new(Mutex::new(state));
        let (shared, folder) = (state.clone(), folder.to_owned());
        let server = Server::start(move |request| match request.url.path().strip_prefix("/api/v3") {
            Some(_) if !has_token(request) => refusal(401, "Bad credentials"),
            Some(path) => shared.lock().unwrap().rest(path, request),
            None => serve_git(&folder, request),
        });
        Self { repo, server, state }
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

    pub(crate) fn fail_next_pull(&self, fault: Fault) {
        self.state.lock().unwrap().faults.push_back(fault);
    }
}

impl State {
    fn rest(&mut self, path: &str, request: &Request) -> Response {
        let Some(path) = path.strip_prefix("/repos/acme/shop") else { return refusal(404, "Not Found") };
        let query: BTreeMap<_, _> = request.url.query_pairs().collect();
        let found = match (request.method.as_str(), path.split('/').skip(1).collect::<Vec<_>>().as_slice()) {
            ("POST", ["pulls"]) => return self.open_pull(request),
            ("GET", []) => json!({
                "name": "shop", "full_name": "acme/shop", "owner": {"login": "acme"}, "default_branch": "trunk",
                "html_url": request.url.join("/acme/shop").unwrap().as_str(), "permissions": {"push": true},
            }),
            ("GET", ["pulls"]) if query.get("page").is_some_and(|page| page != "1") => json!([]),
            ("GET", ["pulls"]) => {
                let wanted = |pull: &&Value| query.get("head").is_none_or(|head| pull["head"]["label"] == **head);
                self.pulls.iter().filter(wanted).cloned().collect()
            }
            ("GET", ["issues", number]) if self.issues.contains_key(*number) => self.issues[*number].clone(),
            ("GET", ["issues", _, "comments"]) => json!([]),
            _ => return refusal(404, "Not Found"),
        };
        Response::json(200, &found)
    }

    fn open_pull(&mut self, request: &Request) -> Response {
        let fault = self.faults.pop_front();
        if let Some(Fault::Refuse(status, message)) = fault {
            return refusal(status, message);
        }
        let asked = request.json();
        let field = |name: &str| asked[name].as_str().unwrap_or_default();
        let (head, base) = (field("head").trim_start_matches("acme:"), field("base"));
        let branches = Repo { path: self.bare.clone() }.branches();
        if ![head, base].iter().all(|name| branches.iter().any(|branch| branch == name)) {
            return refusal(422, "head or base is not a branch");
        }
        if !(1..=256).contains(&field("title").chars().count()) || field("body").chars().count() > 65_536 {
            return refusal(422, "the title or the body has a wrong length");
        }
        if self.pulls.iter().any(|pull| pull["head"]["ref"] == head) {
            return refusal(422, &format!("A pull request already exists for acme:{head}."));
        }
        let number = 41 + self.pulls.len();
        let pull = json!({
            "number": number, "state": "open", "title": field("title"), "body": field("body"),
            "html_url": request.url.join(&format!("/acme/shop/pull/{number}")).unwrap().as_str(),
            "draft": asked["draft"] == true, "base": {"ref": base},
            "head": {"ref": head, "label": format!("acme:{head}"), "repo": {"full_name": "acme/shop"}},
        });
        self.pulls.push(pull.clone());
        if fault.is_some() { refusal(502, "Bad Gateway") } else { Response::json(201, &pull) }
    }
}

fn refusal(status: u16, message: &str) -> Response {
    let body = match status {
        422 => json!({"message": "Validation Failed", "errors": [{"code": "custom", "message": message}]}),
        _ => json!({"message": message}),
    };
    Response::json(status, &body)
}

fn has_token(request: &Request) -> bool {
    match request.header("Authorization").split_once(' ') {
        Some((scheme, secret)) if scheme.eq_ignore_ascii_case("basic") => {
            BASE64_STANDARD.decode(secret).is_ok_and(|pair| pair.ends_with(format!(":{TOKEN}").as_bytes()))
        }
        other => other.is_some_and(|(_, secret)| secret == TOKEN),
    }
}

/// Anyone may fetch. A push needs the token.
fn serve_git(folder: &Path, request: &Request) -> Response {
    if request.url.as_str().ends_with("git-receive-pack") && !has_token(request) {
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
