//! The stand-in's REST and GraphQL APIs for `acme/shop`.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::git::Repo;
use super::http::{Request, Response};

/// The author of all that is posted with the token.
pub(crate) const BOT: &str = "github-actions[bot]";

/// What goes wrong with one request.
#[derive(Clone, Copy)]
pub(crate) enum Fault {
    Refuse(u16, &'static str),
    /// The request takes effect, and the answer is a 502 all the same.
    LoseAnswer,
    /// The request takes effect, and this is all that the answer says.
    Terse(&'static str),
    /// A rate limit that ends after so many seconds.
    Limit(u32),
}

#[derive(Default)]
pub(super) struct State {
    pub(super) bare: PathBuf,
    pub(super) pulls: Vec<Value>,
    pub(super) issues: BTreeMap<String, Value>,
    /// Each with the number of its issue or pull request. Its id is its place, from 1.
    pub(super) comments: Vec<(u64, Value)>,
    pub(super) review_comments: Vec<Value>,
    /// Each with its run. Its id is its place, from 0.
    pub(super) jobs: Vec<(u64, Value)>,
    pub(super) logs_origin: String,
    /// Each with the method and the end of the path that it waits for.
    pub(super) faults: VecDeque<(&'static str, &'static str, Fault)>,
    pub(super) requests: Vec<Value>,
    /// By their paths, which lie outside the API.
    pub(super) uploads: BTreeMap<String, Response>,
    /// The path and the `Authorization` header of each request that is neither git's nor the API's.
    pub(super) page_requests: Vec<(String, String)>,
    pub(super) reviews: BTreeMap<String, Value>,
    /// More fields of the repository.
    pub(super) features: Value,
    pub(super) may_push: bool,
    pub(super) may_fork: bool,
    /// How many more times a new fork is reported as not yet copied.
    pub(super) fork_delay: u32,
}

impl State {
    pub(super) fn answer(&mut self, path: &str, request: &Request) -> Response {
        let waiting = self.faults.iter().position(|(method, end, _)| *method == request.method && path.ends_with(end));
        match waiting.and_then(|at| self.faults.remove(at)).map(|(.., fault)| fault) {
            None => self.rest(path, request),
            Some(Fault::Refuse(status, message)) => refusal(status, message),
            Some(Fault::Limit(seconds)) => refusal(403, "You have exceeded a secondary rate limit")
                .with_header("Retry-After", &seconds.to_string()),
            Some(Fault::Terse(body)) => {
                self.rest(path, request);
                Response::new(201, "application/json", body.into())
            }
            Some(Fault::LoseAnswer) => {
                self.rest(path, request);
                refusal(502, "Bad Gateway")
            }
        }
    }

    fn fork_path(&self) -> PathBuf {
        self.bare.ancestors().nth(2).unwrap().join("asha/shop.git")
    }

    pub(super) fn fork(&self) -> Option<Repo> {
        Some(Repo { path: self.fork_path() }).filter(|fork| fork.path.exists())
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
        if path == "/graphql" {
            return self.set_draft(&request.json());
        }
        let Some(path) = path.strip_prefix("/repos/acme/shop") else { return refusal(404, "Not Found") };
        let parts: Vec<_> = path.split('/').skip(1).collect();
        let number = parts.iter().find_map(|part| part.parse::<u64>().ok()).unwrap_or_default();
        let (asked, pull) = (request.json(), self.pulls.iter().position(|pull| pull["number"] == number));
        let found = match (request.method.as_str(), parts.as_slice(), pull) {
            ("GET", [], _) => json!({
                "name": "shop", "full_name": "acme/shop", "owner": {"login": "acme"}, "default_branch": "trunk",
                "html_url": request.url.join("/acme/shop").unwrap().as_str(),
                "permissions": {"push": self.may_push, "pull": true}, "allow_forking": self.may_fork,
                "has_pull_requests": self.features["has_pull_requests"],
                "pull_request_creation_policy": self.features["pull_request_creation_policy"],
            }),
            ("GET", ["collaborators", "maintainer", "permission"], _) => json!({"permission": "write"}),
            ("GET", ["collaborators", "customer", "permission"], _) => json!({"permission": "read"}),
            ("POST", ["pulls"], _) => return self.open_pull(request),
            ("GET", ["pulls"], _) => {
                let head = parameter(request, "head");
                let wanted = |pull: &&Value| {
                    (pull["state"] == "open" || parameter(request, "state").as_deref() == Some("all"))
                        && head.as_ref().is_none_or(|it| pull["head"]["label"] == *it)
                };
                return page(request, self.pulls.iter().filter(wanted).map(|pull| self.shown(pull)), Value::Array);
            }
            ("GET", ["pulls", _], Some(at)) => self.shown(&self.pulls[at]),
            ("PATCH", ["pulls", _], Some(at)) => {
                self.pulls[at].as_object_mut().unwrap().extend(asked.as_object().unwrap().clone());
                self.shown(&self.pulls[at])
            }
            ("GET", ["pulls", _, "comments"], Some(_)) => {
                let is_its = |comment: &&Value| comment["pull"].as_u64().is_none_or(|pull| pull == number);
                return page(request, self.review_comments.iter().filter(is_its).cloned(), Value::Array);
            }
            ("GET", ["pulls", _, "reviews"], Some(_)) => {
                let reviews = self.reviews.values().filter(|review| review["pull"] == number);
                return page(request, reviews.cloned(), Value::Array);
            }
            ("GET", ["pulls", _, "commits"], Some(at)) => return page(request, self.commits(at), Value::Array),
            ("GET", ["commits", sha], _) => {
                let patch = Repo { path: self.bare.clone() }.git(&["show", "--format=", sha]);
                json!({"files": [{"filename": "all", "patch": patch}]})
            }
            ("GET", ["issues", _], Some(at)) if self.pulls[at]["state"] == "closed" => {
                json!({"closed_by": self.pulls[at]["closed_by"], "pull_request": {}})
            }
            ("GET", ["pulls", _, "reviews", id], Some(_)) if self.reviews.contains_key(*id) => {
                self.reviews[*id].clone()
            }
            ("GET", ["issues", number], _) if self.issues.contains_key(*number) => self.issues[*number].clone(),
            ("GET", ["issues", _, "comments"], _) => return page(request, of(&self.comments, number), Value::Array),
            ("POST", ["issues", _, "comments"], _) => {
                return Response::json(201, &self.add_comment(number, BOT, asked["body"].as_str().unwrap()));
            }
            ("PATCH", ["issues", "comments", _], _) => {
                let (_, comment) = &mut self.comments[number as usize - 1];
                comment["body"] = asked["body"].clone();
                comment.clone()
            }
            ("GET", ["actions", "runs", _, "jobs"], _) => {
                return page(request, of(&self.jobs, number), |jobs| json!({"jobs": jobs}));
            }
            ("GET", ["actions", "jobs", _, "logs"], _) => {
                let location = format!("{}/{number}", self.logs_origin);
                return Response::redirect(&location);
            }
            _ => return refusal(404, "Not Found"),
        };
        Response::json(200, &found)
    }

    pub(super) fn add_comment(&mut self, number: u64, author: &str, body: &str) -> Value {
        let comment = json!({"id": self.comments.len() + 1, "body": body, "user": user(author)});
        self.comments.push((number, comment.clone()));
        comment
    }

    /// Those that `trunk` lacks. The author's name is their login.
    fn commits(&self, pull: usize) -> impl Iterator<Item = Value> + use<> {
        let range = format!("trunk..{}", self.pulls[pull]["head"]["ref"].as_str().unwrap());
        let log = Repo { path: self.bare.clone() }.git(&["log", "--reverse", "-z", "--format=%H%x01%an%x01%B", &range]);
        let commit = |entry: &str| {
            let [sha, name, message] = entry.splitn(3, '\x01').collect::<Vec<_>>()[..] else { return None };
            Some(json!({"sha": sha, "author": user(name), "commit": {"message": message}}))
        };
        log.split('\0').filter_map(commit).collect::<Vec<_>>().into_iter()
    }

    /// With the commit that its branch has now.
    fn shown(&self, pull: &Value) -> Value {
        let (mut pull, repo) = (pull.clone(), Repo { path: self.bare.clone() });
        let branch = format!("refs/heads/{}", pull["head"]["ref"].as_str().unwrap());
        pull["head"]["sha"] = repo.git(&["for-each-ref", "--format=%(objectname)", &branch]).trim().into();
        pull
    }

    fn set_draft(&mut self, asked: &Value) -> Response {
        let query = asked["query"].as_str().unwrap();
        let mutations = [("convertPullRequestToDraft", true), ("markPullRequestReadyForReview", false)];
        let mutation = mutations.into_iter().find(|(name, _)| query.contains(name));
        match self.pulls.iter_mut().find(|pull| pull["node_id"] == asked["variables"]["id"]).zip(mutation) {
            Some((pull, (name, is_draft))) => {
                pull["draft"] = is_draft.into();
                Response::json(200, &json!({"data": {name: {"pullRequest": {"isDraft": is_draft}}}}))
            }
            None => Response::json(200, &json!({"errors": [{"message": "Could not resolve to a node"}]})),
        }
    }

    fn open_pull(&mut self, request: &Request) -> Response {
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
        if self.pulls.iter().any(|pull| pull["head"]["ref"] == head && pull["state"] == "open") {
            return refusal(422, &format!("A pull request already exists for {owner}:{head}."));
        }
        Response::json(201, &self.add_pull(request.url.join("/acme/shop").unwrap().as_str(), owner, head, BOT, &asked))
    }

    pub(super) fn add_pull(&mut self, web_url: &str, owner: &str, head: &str, author: &str, asked: &Value) -> Value {
        let number = 41 + self.pulls.len();
        let pull = json!({
            "number": number, "node_id": format!("PR_{number}"), "state": "open", "title": asked["title"],
            "body": asked["body"], "html_url": format!("{web_url}/pull/{number}"), "draft": asked["draft"] == true,
            "user": user(author),
            "base": {"ref": asked["base"], "repo": {"full_name": "acme/shop"}},
            "head": {"ref": head, "label": format!("{owner}:{head}"), "repo": {"full_name": format!("{owner}/shop")}},
        });
        self.pulls.push(pull.clone());
        pull
    }
}

/// An account as the API and the events show it.
pub(crate) fn user(login: &str) -> Value {
    json!({"login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" }})
}

pub(super) fn of(all: &[(u64, Value)], number: u64) -> impl Iterator<Item = Value> {
    all.iter().filter(move |(owner, _)| *owner == number).map(|(_, item)| item.clone())
}

fn parameter(request: &Request, name: &str) -> Option<String> {
    request.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into())
}

fn page(request: &Request, all: impl Iterator<Item = Value>, wrap: fn(Vec<Value>) -> Value) -> Response {
    let number = |name, default| parameter(request, name).map_or(default, |value| value.parse::<usize>().unwrap());
    let (size, page) = (number("per_page", 30).min(100), number("page", 1));
    let mut rest = all.skip(size * (page - 1));
    let response = Response::json(200, &wrap(rest.by_ref().take(size).collect()));
    let next = request.url.join(&format!("?per_page={size}&page={}", page + 1)).unwrap();
    if rest.next().is_some() { response.with_header("Link", &format!("<{next}>; rel=\"next\"")) } else { response }
}

pub(super) fn refusal(status: u16, message: &str) -> Response {
    let body = match status {
        422 => json!({"message": "Validation Failed", "errors": [{"code": "custom", "message": message}]}),
        _ => json!({"message": message}),
    };
    Response::json(status, &body)
}
