//! Lends the model to a sandboxed agent, which gets neither the key nor the network, and cannot misreport what it spent.

use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::model::{Model, ModelError, Request};
use crate::net::{self, Response};
use crate::types::threads::lock;
use crate::types::{Cancel, Context, Error, Message, Reply, Result, ToolCall, ToolSpec, Usage};

const LARGEST_REQUEST: usize = 16 << 20;

pub(super) struct Proxy {
    pub port: u16,
    pub key: String,
    meter: Arc<Mutex<Meter>>,
    cancel: Cancel,
}

struct Meter {
    model: Box<dyn Model>,
    /// By their first call's id, since a provider wants its own form of a turn back.
    replies: HashMap<String, Reply>,
    /// Those of the run under way.
    steps: u32,
    usage: Usage,
    requests_left: u32,
    cost: f64,
    budget: f64,
    /// Whether the user set the budget, and so counts on it.
    is_budget_given: bool,
    outage: Option<Error>,
}

impl Proxy {
    /// `usual_budget` holds where none is given and the price is known.
    pub fn start(model: Box<dyn Model>, given_budget: Option<f64>, usual_budget: f64, cancel: &Cancel) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").context("listen on loopback")?;
        let port = listener.local_addr().context("listen on loopback")?.port();
        let meter = Meter {
            model,
            replies: HashMap::new(),
            steps: 0,
            usage: Usage::default(),
            requests_left: 0,
            cost: 0.0,
            budget: given_budget.unwrap_or(usual_budget),
            is_budget_given: given_budget.is_some(),
            outage: None,
        };
        let proxy = Self {
            port,
            key: format!("{:032x}", fastrand::u128(..)),
            meter: Arc::new(Mutex::new(meter)),
            cancel: cancel.child(),
        };
        let key = proxy.key.clone();
        let is_known = move |token: &str| token == key;
        let meter = Arc::clone(&proxy.meter);
        let stop = proxy.cancel.clone();
        let cancel = proxy.cancel.clone();
        let answer = move |request: net::Request| match serde_json::from_slice(&request.body.unwrap_or_default()) {
            _ if !request.is_authorized => refusal(401, "invalid_api_key"),
            Ok(body) => lock(&meter).answer(&body, &cancel),
            Err(_) => refusal(400, "the request is not JSON"),
        };
        std::thread::spawn(move || net::serve(listener, LARGEST_REQUEST, is_known, &stop, answer));
        Ok(proxy)
    }

    /// Begins a run that may take `steps` steps, and as many requests again for compaction and the like.
    pub fn begin_run(&self, steps: u32) {
        let mut meter = lock(&self.meter);
        meter.steps = 0;
        meter.usage = Usage::default();
        meter.requests_left = steps.saturating_mul(2).saturating_add(2);
        meter.replies.clear();
    }

    /// The steps and the tokens since [`Self::begin_run`].
    pub fn spent_by_the_run(&self) -> (u32, Usage) {
        let meter = lock(&self.meter);
        (meter.steps, meter.usage)
    }

    /// An outage of the model says nothing about whoever asked it.
    pub fn check(&self) -> Result<()> {
        lock(&self.meter).outage.take().map_or(Ok(()), Err)
    }

    pub fn is_spent(&self) -> bool {
        lock(&self.meter).is_spent()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl Meter {
    fn is_spent(&self) -> bool {
        self.cost >= self.budget
    }

    fn answer(&mut self, body: &Value, cancel: &Cancel) -> Response {
        if self.requests_left == 0 || self.is_spent() {
            return refusal(402, "insufficient_quota");
        }
        self.requests_left -= 1;
        let (system, messages) = self.conversation(body);
        let tool = |tool: &Value| ToolSpec {
            name: text_of(&tool["function"]["name"]),
            description: text_of(&tool["function"]["description"]),
            parameters: tool["function"]["parameters"].clone(),
        };
        let tools: Vec<_> = items(&body["tools"]).map(tool).collect();
        let step = if tools.is_empty() { None } else { Some(self.steps) };
        let reply = match self.model.complete(
            &Request { system: &system, messages: &messages, tools: &tools, step },
            cancel,
            &(),
        ) {
            Ok(reply) => reply,
            Err(ModelError::Overflow(_)) => return refusal(400, "context_length_exceeded"),
            Err(ModelError::BadCalls(_)) => return refusal(400, "tool_use_failed"),
            Err(ModelError::Failed(error)) => {
                if step.is_some() {
                    self.outage = Some(error);
                }
                return refusal(403, "the model failed");
            }
        };
        self.steps += u32::from(step.is_some());
        self.usage.add(&reply.usage);
        self.cost += reply.usage.cost_usd.unwrap_or(0.0);
        if self.is_budget_given && reply.has_unknown_cost() {
            let cause = format!("the cost limit cannot be kept, since the price of {} is unknown", reply.model);
            self.outage = Some(Error::usage(cause, "give it under [models] in config.toml, or leave the limit out"));
            self.requests_left = 0;
        }
        let call = |call: &ToolCall| {
            let arguments = if call.malformed.is_some() { "{".into() } else { json!(call.arguments).to_string() };
            json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}})
        };
        let message = json!({"role": "assistant", "content": reply.text, "tool_calls": reply.calls.iter().map(call).collect::<Value>()});
        let choice =
            json!({"index": 0, "message": message, "finish_reason": if reply.cut_off { "length" } else { "stop" }});
        let usage = json!({"prompt_tokens": reply.usage.input_tokens, "completion_tokens": reply.usage.output_tokens});
        self.replies.extend(reply.calls.first().map(|call| (call.id.clone(), reply.clone())));
        Response::json(200, &json!({"choices": [choice], "usage": usage}))
    }

    fn conversation(&self, body: &Value) -> (String, Vec<Message>) {
        let mut system = String::new();
        let mut messages = Vec::new();
        let mut names = HashMap::new();
        for message in items(&body["messages"]) {
            let text = text_of(&message["content"]);
            match message["role"].as_str() {
                Some("system") => system += &text,
                Some("assistant") => {
                    let call = |call: &Value| ToolCall {
                        id: text_of(&call["id"]),
                        name: text_of(&call["function"]["name"]),
                        arguments: serde_json::from_str(&text_of(&call["function"]["arguments"])).unwrap_or_default(),
                        malformed: None,
                    };
                    let calls: Vec<_> = items(&message["tool_calls"]).map(call).collect();
                    names.extend(calls.iter().map(|call| (call.id.clone(), call.name.clone())));
                    let known = calls.first().and_then(|call| self.replies.get(&call.id)).cloned();
                    messages.push(Message::Assistant(known.unwrap_or(Reply { text, calls, ..Reply::default() })));
                }
                Some("tool") => {
                    let call_id = text_of(&message["tool_call_id"]);
                    let name = names.get(&call_id).cloned().unwrap_or_default();
                    messages.push(Message::Tool { call_id, name, text, images: Vec::new() });
                }
                _ => messages.push(Message::user(text)),
            }
        }
        (system, messages)
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A string, or the text among a list of parts.
fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| items(value).filter_map(|part| part["text"].as_str()).collect(), Into::into)
}

fn refusal(status: u16, code: &str) -> Response {
    Response::json(status, &json!({"error": {"code": code, "message": code}}))
}
