//! A stand-in for GitHub Enterprise with `acme/shop` and the user's fork of it: its REST API, and real git over HTTP.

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
    may_push: bool,
    may_fork: bool,
    /// How many more times a new fork is reported as not yet copied.
    fork_delay: u32,
}

impl GitHub {
    pub(super) fn start(folder: &Path) -> Self {
        let repo = Repo::init(&folder.join("acme/shop.git"), &["--bare"]);
        let state = State {
            bare: repo.path.clone(),
            pulls: vec![],
            issues: BTreeMap::new(),
            faults: VecDeque::new(),
            may_push: true,
            may_fork: true,
            fork_delay: 0,
        };
        let state = Arc::new(Mutex::new(state));
        let (shared, folder) = (state.clone(), folder.to_owned());
        let server = Server::start(move |request| match request.url.path().strip_prefix("/api/v3") {
            Some(_) if !has_token(request) => refusal(401, "Bad credentials"),
            Some(path) => shared.lock().unwrap().rest(path, request),
            None if shared.lock().unwrap().refuses_push(request) => refusal(403, "Permission denied"),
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
        self.state.lock().unwrap().faults.push_back(fault);
    }
}

impl State {
    fn fork_path(&self) -> PathBuf {
        self.bare.ancestors().nth(2).unwrap().join("asha/shop.git")
    }

    fn fork(&self) -> Option<Repo> {
        Some(Repo { path: self.fork_path() }).filter(|fork| fork.path.exists())
    }

    fn refuses_push(&self, request: &Request) -> bool {
        let allowed = if request.url.path().starts_with("/asha/") { self.fork_delay == 0 } else { self.may_push };
        !allowed && request.url.as_str().ends_with("git-receive-pack")
    }

    fn about_the_fork(&mut self, method: &str, path: &str) -> Option<Response> {
        let fork = json!({"name": "shop", "owner": {"login": "asha"}, "parent": {"full_name": "acme/shop"}});
        Some(match (method, path, self.fork()) {
            ("GET", "/user", _) => Response::json(200, &json!({"login": "asha"})),
            ("POST", "/repos/acme/shop/forks", existing) => {
                if existing.is_none() {
                    Repo { path: self.bare.clone() }.git(&["clone", "--bare", ".", self.fork_path().to_str().unwrap()]);
                    self.fork_delay = 2;
                }
                Response::json(202, &fork)
            }
            ("GET", "/repos/asha/shop", Some(_)) => Response::json(200, &fork),
            ("GET", "/repos/asha/shop/branches", Some(_)) if self.fork_delay > 0 => {
                self.fork_delay -= 1;
                Response::json(200, &json!([]))
            }
            ("GET", "/repos/asha/shop/branches", Some(fork)) => {
                Response::json(200, &fork.branches().iter().map(|name| json!({"name": name})).collect())
            }
            _ => return None,
        })
    }

    fn rest(&mut self, path: &str, request: &Request) -> Response {
        if let Some(response) = self.about_the_fork(&request.method, path) {
            return response;
        }
        let Some(path) = path.strip_prefix("/repos/acme/shop") else { return refusal(404, "Not Found") };
        let query: BTreeMap<_, _> = request.url.query_pairs().collect();
        let found = match (request.method.as_str(), path.split('/').skip(1).collect::<Vec<_>>().as_slice()) {
            ("POST", ["pulls"]) => return self.open_pull(request),
            ("GET", []) => json!({
                "name": "shop", "full_name": "acme/shop", "owner": {"login": "acme"}, "default_branch": "trunk",
                "html_url": request.url.join("/acme/shop").unwrap().as_str(),
                "permissions": {"push": self.may_push, "pull": true}, "allow_forking": self.may_fork,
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
        let ((owner, head), base) = (field("head").split_once(':').unwrap_or(("acme", field("head"))), field("base"));
        let has = |path: PathBuf, name: &str| Repo { path }.branches().iter().any(|branch| branch == name);
        let holder = if owner == "asha" { self.fork_path() } else { self.bare.clone() };
        if !has(holder, head) || !has(self.bare.clone(), base) {
            return refusal(422, "head or base is not a branch");
        }
        if !(1..=256).contains(&field("title").chars().count()) || field("body").chars().count() > 65_536 {
            return refusal(422, "the title or the body has a wrong length");
        }
        if self.pulls.iter().any(|pull| pull["head"]["ref"] == head) {
            return refusal(422, &format!("A pull request already exists for {owner}:{head}."));
        }
        let number = 41 + self.pulls.len();
        let pull = json!({
            "number": number, "state": "open", "title": field("title"), "body": field("body"),
            "html_url": request.url.join(&format!("/acme/shop/pull/{number}")).unwrap().as_str(),
            "draft": asked["draft"] == true, "base": {"ref": base},
            "head": {"ref": head, "label": format!("{owner}:{head}"), "repo": {"full_name": format!("{owner}/shop")}},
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
