//! Anthropic's Messages format.

mod events;

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::failure::Failure;
use super::history::digest;
use super::interface::Request;
use super::remote::{Allowance, Wire};
use super::turn::{self, BLANK, Part, Reader};
use crate::types::text::pattern;
use crate::types::{Image, Message, Reply, ToolSpec};
use events::Events;

/// The key in a reply's native data for the digest of all that came before the reply.
const BOUND_TO: &str = "bound_to";

static OUTPUT_LIMIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"max_tokens: \d+ > (\d+)"));

pub(super) struct Messages {
    spec: String,
    model: String,
    /// What the server has said that it is.
    most_output: u64,
    caches: bool,
}

impl Messages {
    pub fn new(spec: &str, model: &str) -> Self {
        Self { spec: spec.into(), model: model.into(), most_output: u64::MAX, caches: true }
    }

    /// Each role's blocks, in turns that alternate, and the digest of the whole request.
    fn turns(&self, request: &Request<'_>) -> (Vec<(&'static str, Vec<Value>)>, String) {
        let tools: Value = request.tools.iter().map(tool).collect();
        let mut prefix = digest(&format!("{}{tools}", request.system));
        let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
        for message in request.messages {
            let (role, blocks) = match message {
                Message::User { text, images } => ("user", content(text, images)),
                Message::Tool { call_id, text, images, .. } => {
                    let content = content(text, images);
                    ("user", vec![json!({"type": "tool_result", "tool_use_id": call_id, "content": content})])
                }
                Message::Assistant(reply) => ("assistant", self.assistant(reply, &prefix)),
            };
            prefix = digest(&format!("{prefix}{}", json!(blocks)));
            match turns.last_mut() {
                Some((last, earlier)) if *last == role => earlier.extend(blocks),
                _ => turns.push((role, blocks)),
            }
        }
        (turns, prefix)
    }

    /// Thinking is refused once anything before it has changed, as it does in a compaction.
    fn assistant(&self, reply: &Reply, prefix: &str) -> Vec<Value> {
        let is_valid = reply.native.as_ref().is_some_and(|native| native.data[BOUND_TO] == prefix);
        let block = |part| match part {
            Part::Thought(block) if is_valid => Some(block),
            Part::Thought(_) => None,
            Part::Text(text, _) => Some(json!({"type": "text", "text": text})),
            Part::Call(call, _) => {
                Some(json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}))
            }
        };
        turn::parts(reply, &self.spec).into_iter().filter_map(block).collect()
    }

    /// Asks for all up to the end of `blocks` to be cached.
    fn mark(&self, blocks: &mut [Value]) {
        if self.caches
            && let Some(block) = blocks.last_mut()
        {
            block["cache_control"] = json!({"type": "ephemeral"});
        }
    }
}

impl Wire for Messages {
    type Reader<'a> = Reader<'a, Events>;
    const HEADERS: &'static [(&'static str, &'static str)] = &[("anthropic-version", "2026-10-21")];
    const PICTURES_IN_RESULTS: bool = true;
    const THOUGHT_WORDS: &'static [&'static str] = &["thinking", "redacted_thinking", "signature"];

    fn route(&self) -> &str {
        "/v1/messages"
    }

    fn body(&self, request: &Request<'_>, allowance: &Allowance) -> Value {
        let mut body =
            json!({"model": self.model, "max_tokens": allowance.output.min(self.most_output), "stream": true});
        if let Some(effort) = &allowance.effort {
            body["output_config"] = json!({"effort": effort});
        }
        if !request.tools.is_empty() {
            body["tools"] = request.tools.iter().map(tool).collect();
        }
        let mut system = content(request.system, &[]);
        let (mut turns, _) = self.turns(request);
        // A write to the cache costs extra, and nothing would read that of a side request.
        if request.step.is_some() {
            // The tools come before the system prompt, so its mark covers them.
            self.mark(&mut system);
            // The last mark writes. The one before it finds the previous step's entry, however much was added.
            turns
                .iter_mut()
                .rev()
                .filter(|(role, _)| *role == "user")
                .take(2)
                .for_each(|(_, blocks)| self.mark(blocks));
        }
        if !request.system.trim().is_empty() {
            body["system"] = system.into();
        }
        body["messages"] = turns.into_iter().map(|(role, blocks)| json!({"role": role, "content": blocks})).collect();
        body
    }

    fn bind(&self, reply: &mut Reply, request: &Request<'_>) {
        if let Some(native) = &mut reply.native {
            native.data[BOUND_TO] = self.turns(request).1.into();
        }
    }

    fn adapt(&mut self, failure: &Failure, _: &Request<'_>) -> Option<String> {
        if self.caches && failure.names("cache_control") {
            self.caches = false;
            return Some("without `cache_control`".into());
        }
        self.most_output = failure.number(&OUTPUT_LIMIT).filter(|limit| (1..self.most_output).contains(limit))?;
        Some(format!("with `max_tokens` set to {}", self.most_output))
    }
}

fn content(text: &str, images: &[Image]) -> Vec<Value> {
    let picture = |Image { media_type, base64 }: &Image| {
        let source = json!({"type": "base64", "media_type": media_type, "data": base64});
        json!({"type": "image", "source": source})
    };
    let text = if text.trim().is_empty() { BLANK } else { text };
    [json!({"type": "text", "text": text})].into_iter().chain(images.iter().map(picture)).collect()
}

fn tool(spec: &ToolSpec) -> Value {
    json!({"name": spec.name, "description": spec.description, "input_schema": spec.parameters})
}
