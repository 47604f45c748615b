//! The Chat Completions wire format: the request, and what a server may dislike about it.

mod fragments;
mod reader;

use serde::Deserialize;
use serde_json::{Value, json};

use super::failure::Failure;
use super::history::data_url;
use super::interface::Request;
use super::remote::{Allowance, Wire};
use super::turn::{BLANK, Fields};
use crate::types::{Message, Reply, ToolSpec};
use reader::{Extras, Reader};

/// The limit on a reply, for a server that requires one.
const REQUIRED_LIMIT: u64 = 8192;

pub(super) struct Chat {
    /// Includes the model's name: one gateway serves many vendors, and none reads another's signatures.
    provider: String,
    model: String,
    route: &'static str,
    /// The parameter that limits a reply, if one is sent.
    limit: Option<&'static str>,
    /// Whether the server has asked for one.
    requires_limit: bool,
    /// Fields that this server has refused.
    dropped: Vec<String>,
    /// Some models take tools only with reasoning off.
    must_not_reason: bool,
}

impl Chat {
    pub fn new(provider: &str, model: &str) -> Self {
        let provider = provider.into();
        let model = model.into();
        let route = "/chat/completions";
        Self { provider, model, route, limit: None, requires_limit: false, dropped: Vec::new(), must_not_reason: false }
    }

    /// Groq sends the usage unasked.
    pub fn groq(provider: &str, model: &str) -> Self {
        Self {
            route: "/openai/v1/chat/completions",
            limit: Some("max_completion_tokens"),
            dropped: vec!["stream_options".into()],
            ..Self::new(provider, model)
        }
    }

    pub fn limited_if(self, is_limited: bool) -> Self {
        Self { limit: if is_limited { Some("max_tokens") } else { None }, ..self }
    }

    /// Gateways such as OpenRouter name Claude so, and cache for it only when they are asked to.
    fn must_ask_for_caching(&self) -> bool {
        self.model.starts_with("anthropic/")
    }

    fn sends(&self, field: &str) -> bool {
        !self.dropped.iter().any(|dropped| dropped == field)
    }

    fn extras(&self, reply: &Reply) -> Extras {
        let own = reply.native.as_ref().filter(|native| native.provider == self.provider);
        own.and_then(|native| Extras::deserialize(&native.data).ok()).unwrap_or_default()
    }

    fn extended(&self, mut object: Value, extras: Option<&Fields>) -> Value {
        for (key, value) in extras.into_iter().flatten().filter(|(key, _)| self.sends(key)) {
            object[key] = value.clone();
        }
        object
    }

    fn message(&self, message: &Message) -> Value {
        match message {
            Message::User { text, images } if images.is_empty() => json!({"role": "user", "content": text}),
            Message::User { text, images } => {
                let pictures =
                    images.iter().map(|one| json!({"type": "image_url", "image_url": {"url": data_url(one)}}));
                let content: Value = [json!({"type": "text", "text": text})].into_iter().chain(pictures).collect();
                json!({"role": "user", "content": content})
            }
            Message::Tool { call_id, text, .. } => json!({"role": "tool", "tool_call_id": call_id, "content": text}),
            Message::Assistant(reply) => self.assistant(reply),
        }
    }

    fn assistant(&self, reply: &Reply) -> Value {
        let extras = self.extras(reply);
        // Several servers refuse blank content, and a turn with neither content nor calls.
        let content = match reply.text.trim() {
            "" if reply.calls.is_empty() => Some(BLANK),
            "" => None,
            _ => Some(reply.text.as_str()),
        };
        let mut message = json!({"role": "assistant", "content": content});
        if !reply.calls.is_empty() {
            let calls = reply.calls.iter().enumerate().map(|(index, call)| {
                let function = json!({"name": call.name, "arguments": json!(call.arguments).to_string()});
                self.extended(json!({"id": call.id, "type": "function", "function": function}), extras.calls.get(index))
            });
            message["tool_calls"] = calls.collect();
        }
        self.extended(message, Some(&extras.message))
    }

    /// The fields of `request` that a server can do without, those that are least missed first.
    fn optional_fields(&self, request: &Request<'_>) -> Vec<String> {
        let mut fields = vec!["stream_options".to_owned()];
        fields.extend(self.limit.map(str::to_owned));
        if self.must_ask_for_caching() {
            fields.push("cache_control".into());
        }
        for message in request.messages {
            if let Message::Assistant(reply) = message {
                let Extras { message, calls } = self.extras(reply);
                fields.extend(calls.into_iter().flatten().chain(message).map(|(key, _)| key));
            }
        }
        fields.push("stream".into());
        fields
    }
}

impl Wire for Chat {
    type Reader<'a> = Reader<'a>;

    fn route(&self) -> &str {
        self.route
    }

    fn body(&self, request: &Request<'_>, allowance: &Allowance) -> Value {
        let mut body = json!({"model": self.model});
        body["messages"] =
            system_message(request).into_iter().chain(request.messages.iter().map(|one| self.message(one))).collect();
        if !request.tools.is_empty() {
            body["tools"] = request.tools.iter().map(tool).collect();
        }
        if self.sends("stream") {
            body["stream"] = true.into();
            if self.sends("stream_options") {
                body["stream_options"] = json!({"include_usage": true});
            }
        }
        if let Some(key) = self.limit.filter(|key| self.sends(key)) {
            body[key] = allowance.output.into();
        }
        if self.requires_limit {
            body["max_tokens"] = allowance.output.min(REQUIRED_LIMIT).into();
        }
        if self.must_not_reason {
            body["reasoning_effort"] = "none".into();
        } else if let Some(effort) = &allowance.effort {
            body["reasoning_effort"] = effort.as_str().into();
        }
        // A write to the cache costs extra, and nothing would read that of a side request.
        if self.must_ask_for_caching() && self.sends("cache_control") && request.step.is_some() {
            body["cache_control"] = json!({"type": "ephemeral"});
        }
        body
    }

    fn adapt(&mut self, failure: &Failure, request: &Request<'_>) -> Option<String> {
        let named = |field: &str| failure.names(field) || (field == "stream_options" && failure.names("include_usage"));
        if let Some(field) = self.optional_fields(request).into_iter().find(|field| self.sends(field) && named(field)) {
            let change = format!("without `{field}`");
            self.dropped.push(field);
            return Some(change);
        }
        if !self.requires_limit && named("max_tokens") {
            self.requires_limit = true;
            return Some(format!("with `max_tokens` set to {REQUIRED_LIMIT}"));
        }
        if !self.must_not_reason && named("reasoning_effort") {
            self.must_not_reason = true;
            return Some(r#"with `reasoning_effort` set to "none""#.into());
        }
        None
    }
}

pub(super) fn system_message(request: &Request<'_>) -> Option<Value> {
    if request.system.is_empty() { None } else { Some(json!({"role": "system", "content": request.system})) }
}

pub(super) fn tool(spec: &ToolSpec) -> Value {
    let function = json!({"name": spec.name, "description": spec.description, "parameters": spec.parameters});
    json!({"type": "function", "function": function})
}
