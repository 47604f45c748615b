//! A scripted loopback server, which writes raw bytes so that it can also cut a reply or fall silent.

mod chat;
mod faults;
mod printed;
mod properties;
mod providers;
mod setup;
mod vendors;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::catalogue::Facts;
use super::chat::Chat;
use super::endpoint::Endpoint;
use super::providers::Providers;
use super::remote::Remote;
use super::replay::recorded;
use super::retry::RetryPolicy;
use super::transport::Silence;
use super::{Model, ModelError, Request};
use crate::config::Env;
use crate::types::{Cancel, Event, Message, Observer, Reply, ToolSpec};

const KEY: &str = "sk-test-0123456789";

#[derive(Clone)]
enum Answer {
    Close(String),
    /// Sends this much, and then nothing until the client leaves.
    Hang(String),
}

struct Server {
    url: String,
    /// The head and the body of each request.
    requests: Arc<Mutex<Vec<(String, String)>>>,
}

impl Server {
    fn start(script: impl IntoIterator<Item = Answer>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}/v1", listener.local_addr().unwrap()), requests: Arc::default() };
        let (script, requests) = (Vec::from_iter(script), Arc::clone(&server.requests));
        std::thread::spawn(move || {
            for answer in script {
                let (mut stream, _) = listener.accept().unwrap();
                let request = read_request(&stream);
                requests.lock().unwrap().push(request);
                let (Answer::Close(bytes) | Answer::Hang(bytes)) = &answer;
                let _ = stream.write_all(bytes.as_bytes());
                if matches!(answer, Answer::Hang(_)) {
                    let _ = stream.read(&mut [0]);
                }
            }
        });
        server
    }

    fn env(&self) -> Env {
        env(&[("AGENT_BASE_URL", &self.url), ("AGENT_API_KEY", KEY)])
    }

    /// A model that hardly pauses between tries.
    fn model(&self) -> Remote<Chat> {
        self.model_bearing(Duration::from_secs(60))
    }

    fn model_bearing(&self, silence: Duration) -> Remote<Chat> {
        let retry_policy = RetryPolicy {
            first_pause: Duration::from_micros(100),
            silence: Silence { first: silence, idle: silence },
            ..RetryPolicy::from_env(&self.env()).unwrap()
        };
        let endpoint = Endpoint::from_env(&self.env(), "AGENT_BASE_URL", "AGENT_API_KEY").unwrap();
        Remote::new("compat:m", Chat::new("compat:m", "m"), endpoint, retry_policy, Facts::default()).unwrap()
    }

    fn head(&self, index: usize) -> String {
        self.requests.lock().unwrap()[index].0.clone()
    }

    fn bodies(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().map(|(_, body)| body.clone()).collect()
    }

    fn body(&self, index: usize) -> Value {
        serde_json::from_str(&self.bodies()[index]).unwrap()
    }
}

fn read_request(stream: &TcpStream) -> (String, String) {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).is_ok_and(|length| length > 2) {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap_or(0);
    let mut body = String::new();
    reader.take(length).read_to_string(&mut body).unwrap();
    (head, body)
}

fn response(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}\r\n{body}")
}

fn http(status: u16, body: impl ToString) -> Answer {
    Answer::Close(response(status, "", &body.to_string()))
}

fn error(status: u16, code: &str, message: &str) -> Answer {
    http(status, json!({"error": {"code": code, "message": message}}))
}

fn delta(delta: &Value) -> String {
    format!("data: {}\n\n", json!({"choices": [{"delta": delta, "finish_reason": null}]}))
}

fn ending(reason: &str) -> String {
    format!("data: {}\n\ndata: [DONE]\n\n", json!({"choices": [{"delta": {}, "finish_reason": reason}]}))
}

fn stream(deltas: &[Value], reason: &str) -> Answer {
    http(200, deltas.iter().map(delta).collect::<String>() + &ending(reason))
}

fn say(text: &str) -> Answer {
    stream(&[json!({"content": text})], "stop")
}

fn env(variables: &[(&str, &str)]) -> Env {
    let mut env = Env::default();
    env.fill("the test", variables.iter().map(|&(name, value)| (name.into(), value.into())));
    env
}

fn connect(spec: &str, env: &Env) -> crate::types::Result<Box<dyn Model>> {
    let providers = Providers { env, models: &Default::default(), observer: &(), cancel: &Cancel::default() };
    Ok(providers.open(&providers.in_full(spec)?, false)?)
}

fn tools() -> Vec<ToolSpec> {
    let parameters = json!({"properties": {"path": {"type": "string"}, "line": {"type": "integer"}}});
    let spec = |name: &str| ToolSpec { name: name.into(), description: "d".into(), parameters: parameters.clone() };
    vec![spec("read"), spec("list")]
}

#[derive(Default)]
struct Seen {
    texts: Mutex<Vec<String>>,
    warnings: Mutex<Vec<String>>,
}

impl Observer for Seen {
    fn see(&self, event: Event<'_>) {
        match event {
            Event::Text(text) => self.texts.lock().unwrap().push(text.into()),
            Event::Warning(text) => self.warnings.lock().unwrap().push(text.into()),
            other => panic!("a model has no business sending {other:?}"),
        }
    }
}

fn ask(model: &mut dyn Model, messages: &[Message], step: Option<u32>, seen: &Seen) -> Result<Reply, ModelError> {
    model.complete(&Request { system: "s", messages, tools: &tools(), step }, &Cancel::default(), seen)
}

fn first_step(model: &mut dyn Model) -> Result<Reply, ModelError> {
    ask(model, &[], Some(0), &Seen::default())
}

fn reply_to(answer: Answer) -> Reply {
    first_step(&mut Server::start([answer]).model()).unwrap()
}

fn failed(result: Result<Reply, ModelError>) -> String {
    match result {
        Err(ModelError::Failed(error)) => error.to_string(),
        other => panic!("expected a failure, got {other:?}"),
    }
}

/// Each call as `name{arguments}`, or `name!` if it is malformed.
fn calls(reply: &Reply) -> String {
    let shown = reply.calls.iter().map(|call| match call.malformed {
        Some(_) => format!("{}!", call.name),
        None => format!("{}{}", call.name, json!(call.arguments)),
    });
    shown.collect::<Vec<_>>().join(" ")
}
