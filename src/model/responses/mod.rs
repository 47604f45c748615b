//! OpenAI's Responses format. Nothing is stored on the server, so each request carries the encrypted reasoning.

mod events;

use serde_json::{Value, json};

use super::failure::Failure;
use super::history::{data_url, digest};
use super::interface::Request;
use super::remote::{Allowance, Wire};
use super::turn::{self, Part, Reader, with};
use crate::types::{Image, Message, ToolSpec};
use events::Events;

const OPTIONAL: [&str; 3] = ["prompt_cache_key", "max_output_tokens", "include"];

pub(super) struct Responses {
    spec: String,
    model: String,
    dropped: Vec<&'static str>,
}

impl Responses {
    pub fn new(spec: &str, model: &str) -> Self {
        Self { spec: spec.into(), model: model.into(), dropped: Vec::new() }
    }

    fn items(&self, message: &Message) -> Vec<Value> {
        match message {
            Message::User { text, images } => vec![json!({"role": "user", "content": content(text, images)})],
            Message::Tool { call_id, text, images, .. } => {
                vec![json!({"type": "function_call_output", "call_id": call_id, "output": content(text, images)})]
            }
            Message::Assistant(reply) => turn::parts(reply, &self.spec).into_iter().map(item).collect(),
        }
    }
}

impl Wire for Responses {
    type Reader<'a> = Reader<'a, Events>;
    const PICTURES_IN_RESULTS: bool = true;
    const THOUGHT_WORDS: &'static [&'static str] = &["invalid_encrypted_content", "reasoning"];

    fn route(&self) -> &str {
        "/responses"
    }

    fn body(&self, request: &Request<'_>, allowance: &Allowance) -> Value {
        let mut body = json!({"model": self.model, "stream": true, "store": false});
        if !request.system.is_empty() {
            body["instructions"] = request.system.into();
        }
        if !request.tools.is_empty() {
            body["tools"] = request.tools.iter().map(tool).collect();
        }
        // Requests with one key go to one cache, so it stands for the prefix that all steps share.
        let cache_key = digest(&body.to_string());
        let values = [json!(cache_key), json!(allowance.output), json!(["reasoning.encrypted_content"])];
        for (key, value) in OPTIONAL.into_iter().zip(values).filter(|(key, _)| !self.dropped.contains(key)) {
            body[key] = value;
        }
        if let Some(effort) = &allowance.effort {
            body["reasoning"] = json!({"effort": effort});
        }
        body["input"] = request.messages.iter().flat_map(|message| self.items(message)).collect();
        body
    }

    fn adapt(&mut self, failure: &Failure, _: &Request<'_>) -> Option<String> {
        let field = OPTIONAL.into_iter().find(|field| !self.dropped.contains(field) && failure.names(field))?;
        self.dropped.push(field);
        Some(format!("without `{field}`"))
    }
}

fn item(part: Part<'_>) -> Value {
    match part {
        Part::Thought(item) => item,
        Part::Text(text, own) if own.contains_key("id") => {
            let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
            with(json!({"type": "message", "role": "assistant", "status": "completed", "content": content}), own)
        }
        Part::Text(text, own) => with(json!({"type": "message", "role": "assistant", "content": text}), own),
        Part::Call(call, own) => {
            let arguments = json!(call.arguments).to_string();
            with(json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}), own)
        }
    }
}

fn content(text: &str, images: &[Image]) -> Value {
    if images.is_empty() {
        return text.into();
    }
    let picture = |image| json!({"type": "input_image", "image_url": data_url(image), "detail": "auto"});
    [json!({"type": "input_text", "text": text})].into_iter().chain(images.iter().map(picture)).collect()
}

/// Strict mode, the default, would make the model fill in every optional argument.
fn tool(spec: &ToolSpec) -> Value {
    let ToolSpec { name, description, parameters } = spec;
    json!({"type": "function", "name": name, "description": description, "parameters": parameters, "strict": false})
}
