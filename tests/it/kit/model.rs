//! A Chat Completions endpoint that follows a script, and is as strict about histories as hosted ones are.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::http::{Request, Response, Server};
use super::reply::{Reply, say};

pub(crate) const KEY: &str = "sk-not-a-real-key-4b7d19e2c6";

pub(crate) struct Model {
    server: Server,
    state: Arc<Mutex<State>>,
}

type Habit = Box<dyn Fn(&str, usize) -> Reply + Send>;

#[derive(Default)]
struct State {
    script: VecDeque<Reply>,
    /// It answers once the script is used up.
    habit: Option<Habit>,
    requests: Vec<Value>,
    refusals: Vec<&'static str>,
}

impl Model {
    /// The answer to every request that offers no tools, such as the one for a diagnosis.
    pub(crate) const STOCK_SENTENCE: &str = "The rate was never compared with the test.";

    pub(super) fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        Self { server: Server::start(move |request| answer(&shared, request)), state }
    }

    pub(crate) fn url(&self) -> String {
        format!("{}/v1", self.server.origin)
    }

    /// Adds replies to the script. Once they are used up, the model says that it is done.
    pub(crate) fn script(&self, replies: impl IntoIterator<Item = Reply>) {
        self.state.lock().unwrap().script.extend(replies);
    }

    /// After the script, each reply follows from the conversation's text and the number of its earlier replies.
    pub(crate) fn go_on_with(&self, habit: impl Fn(&str, usize) -> Reply + Send + 'static) {
        self.state.lock().unwrap().habit = Some(Box::new(habit));
    }

    pub(crate) fn requests(&self) -> Vec<Value> {
        self.state.lock().unwrap().requests.clone()
    }

    /// The requests that took a reply from the script.
    pub(crate) fn steps(&self) -> Vec<Value> {
        self.requests().into_iter().filter(offers_tools).collect()
    }

    /// What the agent said in answer to the script's reply of that index.
    #[track_caller]
    pub(crate) fn told(&self, reply: usize) -> String {
        let steps = self.steps();
        assert!(reply + 1 < steps.len(), "no request followed reply {reply}");
        let messages = steps[reply + 1]["messages"].as_array().unwrap();
        text_of(messages.rsplit(|message| message["role"] == "assistant").next().unwrap())
    }

    /// The text of the first request.
    pub(crate) fn briefing(&self) -> String {
        text_of(self.steps()[0]["messages"].as_array().unwrap())
    }

    pub(crate) fn everything_sent(&self) -> String {
        Value::from(self.requests()).to_string()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        let refusals = self.state.lock().unwrap().refusals.clone();
        assert!(refusals.is_empty() || std::thread::panicking(), "a hosted API would have refused: {refusals:?}");
    }
}

fn answer(state: &Mutex<State>, request: &Request) -> Response {
    let body = request.json();
    let mut state = state.lock().unwrap();
    state.requests.push(body.clone());
    if request.header("Authorization") != format!("Bearer {KEY}") {
        return error(401, "invalid_api_key");
    }
    if let Err(why) = validate(request, &body) {
        state.refusals.push(why);
        return error(400, why);
    }
    let reply = match offers_tools(&body) {
        true => state.script.pop_front().unwrap_or_else(|| {
            let messages = body["messages"].as_array().unwrap();
            let replies = messages.iter().filter(|message| message["role"] == "assistant").count();
            let usual = || say("Raise the Diwali discount to 10%");
            state.habit.as_ref().map_or_else(usual, |habit| habit(&text_of(messages), replies))
        }),
        false => say(Model::STOCK_SENTENCE),
    };
    let number = state.requests.len();
    drop(state);
    respond(reply, number)
}

fn offers_tools(body: &Value) -> bool {
    body["tools"][0].is_object() && body["tool_choice"] != "none"
}

fn validate(request: &Request, body: &Value) -> Result<(), &'static str> {
    let require = |holds: bool, why| if holds { Ok(()) } else { Err(why) };
    require(request.url.path() == "/v1/chat/completions", "an unknown path")?;
    require(body["stream"] == true, "a request that does not stream")?;
    let mut unanswered = Vec::new();
    for message in body["messages"].as_array().ok_or("a request without messages")? {
        if message["role"] == "tool" {
            let call = unanswered.iter().position(|id| *id == &message["tool_call_id"]);
            unanswered.remove(call.ok_or("a result that answers no call")?);
            continue;
        }
        require(unanswered.is_empty(), "a call that has no result")?;
        require(!message["content"].is_null() || message["tool_calls"].is_array(), "a message with nothing in it")?;
        require(message["tool_calls"] != json!([]), "an empty list of calls")?;
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            let arguments = call["function"]["arguments"].as_str().unwrap_or_default();
            require(serde_json::from_str::<Value>(arguments).is_ok(), "arguments that are not JSON in a string")?;
            require(call["id"].is_string() && !unanswered.contains(&&call["id"]), "a call without an id of its own")?;
            unanswered.push(&call["id"]);
        }
    }
    require(unanswered.is_empty(), "a call that has no result")
}

fn respond(reply: Reply, request_number: usize) -> Response {
    match reply {
        Reply::Later(reply) => respond(reply(), request_number),
        Reply::Error { status, code } => error(status, code),
        Reply::Deltas { deltas, finish } => stream(deltas, finish),
        Reply::Text(text) => stream(text.split_inclusive(' ').map(|word| json!({"content": word})), Some("stop")),
        Reply::Calls(calls) => {
            let pieces = calls.into_iter().enumerate().flat_map(|(index, (name, arguments))| {
                let (id, arguments) = (format!("call_{request_number}_{index}"), arguments.to_string());
                let (head, tail) = arguments.split_at(arguments.floor_char_boundary(arguments.len() / 2));
                [
                    json!({"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": head}}),
                    json!({"index": index, "function": {"arguments": tail}}),
                ]
            });
            stream(pieces.map(|piece| json!({"tool_calls": [piece]})), Some("tool_calls"))
        }
    }
}

/// Every reply costs 100 tokens in and 10 out.
fn stream(deltas: impl IntoIterator<Item = Value>, finish: Option<&str>) -> Response {
    let choice =
        |delta, finish: Option<&str>| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]});
    let mut events: Vec<_> = deltas.into_iter().map(|delta| choice(delta, None).to_string()).collect();
    if finish.is_some() {
        let usage = json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}});
        events.extend([choice(json!({}), finish).to_string(), usage.to_string(), "[DONE]".to_owned()]);
    }
    Response::new(200, "text/event-stream", events.iter().map(|event| format!("data: {event}\n\n")).collect())
}

/// `Retry-After: 0` keeps the tests of retries quick.
fn error(status: u16, code: &str) -> Response {
    Response::json(status, &json!({"error": {"code": code, "type": code, "message": code}}))
        .with_header("Retry-After", "0")
}

fn text_of(messages: &[Value]) -> String {
    let text =
        |message: &Value| message["content"].as_str().map_or_else(|| message["content"].to_string(), String::from);
    messages.iter().map(text).collect::<Vec<_>>().join("\n")
}
