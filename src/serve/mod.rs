//! The self-learning API. It only stores what it is sent; `evolve` takes that from the inbox.

use std::net::TcpListener;
use std::sync::Mutex;

use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::config::{Home, Settings};
use crate::evolve::{Archive, Attempt, is_passed_over};
use crate::net::{self, Request, Response};
use crate::reflection::{LARGEST_BYTES, Reflection, gather, in_inbox};
use crate::types::{Cancel, Error, Result};

const MOST_QUEUED: usize = 10_000;

pub(crate) struct Server {
    pub listener: TcpListener,
    /// Digests are compared, so that the time that takes says nothing about the token.
    token: Vec<u8>,
    api: Api,
}

struct Api {
    home: Home,
    writing: Mutex<()>,
}

#[derive(Deserialize)]
struct Submission {
    reflection: String,
    diff: Option<String>,
}

impl Server {
    pub fn bind(address: &str, settings: &Settings) -> Result<Self> {
        let token = settings.env.get("AGENT_SERVE_TOKEN").ok_or_else(|| {
            Error::usage(
                "AGENT_SERVE_TOKEN is not set",
                "set it to a long random secret, as from `openssl rand -hex 32`",
            )
        })?;
        let listener = match address.trim_start_matches(':').parse::<u16>() {
            Ok(port) => TcpListener::bind(("127.0.0.1", port)),
            Err(_) => TcpListener::bind(address),
        };
        let listener = listener.map_err(|error| {
            Error::usage(
                format!("cannot listen on {address}: {error}"),
                "give --listen a free HOST:PORT, such as 127.0.0.1:8787",
            )
        })?;
        Ok(Self {
            listener,
            token: Sha256::digest(token).to_vec(),
            api: Api { home: settings.home.clone(), writing: Mutex::default() },
        })
    }

    /// Goes on until it is interrupted.
    pub fn run(self, cancel: &Cancel) -> Result<()> {
        let Self { listener, token, api } = self;
        let is_known = move |given: &str| Sha256::digest(given)[..] == token;
        let answer = move |request| api.answer(&request).unwrap_or_else(|error| refusal(500, &error.to_string()));
        net::serve(listener, LARGEST_BYTES, is_known, cancel, answer)
    }
}

impl Api {
    fn answer(&self, request: &Request) -> Result<Response> {
        let parts: Vec<_> = request.path.trim_matches('/').split('/').collect();
        Ok(match (request.method.as_str(), &parts[..]) {
            ("GET" | "HEAD", ["health"]) => Response::json(200, &json!({"status": "ok"})),
            _ if !request.is_authorized => refusal(401, "send the server's token as `Authorization: Bearer TOKEN`"),
            ("POST", ["self-learning"]) => self.store(request.body.as_deref())?,
            ("GET", ["self-learning", id]) => self.state(id)?,
            (_, ["health" | "self-learning"] | ["self-learning", _]) => refusal(405, "that method is not allowed here"),
            _ => refusal(404, "there is no such route"),
        })
    }

    fn store(&self, body: Option<&[u8]>) -> Result<Response> {
        let Some(body) = body else { return Ok(refusal(413, "the body is larger than 4 MiB")) };
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        let is_object = body.trim_ascii_start().starts_with(b"{");
        let submission = if is_object { serde_json::from_slice::<Submission>(body).ok() } else { None };
        let Some(Submission { reflection, diff }) = submission.filter(|given| !given.reflection.trim().is_empty())
        else {
            return Ok(refusal(400, r#"the body must be {"reflection": TEXT, "diff"?: TEXT}"#));
        };
        let reflection = Reflection::new(&reflection, diff.filter(|diff| !diff.trim().is_empty()));
        let inbox = self.home.inbox();
        let _alone = self.writing.lock();
        if !in_inbox(&inbox, &reflection.id).exists() {
            if self.is_full()? {
                return Ok(refusal(503, "the inbox is full"));
            }
            reflection.post_to(&inbox)?;
        }
        Ok(Response::json(202, &json!({"id": reflection.id})))
    }

    fn is_full(&self) -> Result<bool> {
        let inbox = [self.home.inbox()];
        if inbox.iter().flat_map(std::fs::read_dir).flatten().count() < MOST_QUEUED {
            return Ok(false);
        }
        let attempts = Archive(self.home.archive()).attempts()?;
        Ok(gather(&inbox, &()).iter().filter(|posted| is_queued(posted, &attempts)).count() >= MOST_QUEUED)
    }

    fn state(&self, id: &str) -> Result<Response> {
        let file = in_inbox(&self.home.inbox(), id);
        if !id.bytes().all(|digit| digit.is_ascii_hexdigit()) || !file.exists() {
            return Ok(refusal(404, "there is no such reflection"));
        }
        let attempts = Archive(self.home.archive()).attempts()?;
        let state = match attempts.iter().rfind(|attempt| attempt.answers(id)) {
            Some(attempt) => json!({"id": id, "state": attempt.verdict, "branch": attempt.branch, "pr": attempt.pr}),
            None => {
                let will_wait = |posted| is_queued(&posted, &attempts);
                let state = if Reflection::read(&file).is_ok_and(will_wait) { "queued" } else { "passed_over" };
                json!({"id": id, "state": state, "branch": null, "pr": null})
            }
        };
        Ok(Response::json(200, &state))
    }
}

fn is_queued(posted: &Reflection, attempts: &[Attempt]) -> bool {
    let is_taken = attempts.iter().any(|attempt| attempt.answers(&posted.id));
    !is_taken && (posted.diff.is_some() || !is_passed_over(posted, attempts))
}

fn refusal(status: u16, why: &str) -> Response {
    Response::json(status, &json!({"error": why}))
}
