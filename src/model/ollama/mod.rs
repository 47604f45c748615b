//! Ollama's own chat format. Its Chat Completions route cannot set the context size, and silently cuts a long prompt.

pub(super) mod server;

use serde_json::{Value, json};

use super::failure::{Failure, Kind};
use super::interface::Request;
use super::remote::{Allowance, Wire};
use super::turn::{self, Dialect, Fields, Part, Reader, Turn, count_of, items_of, text_of};
use super::{calls, chat};
use crate::types::{Message, Usage};

/// Code has fewer, so a prompt that is too long by this measure is surely too long.
const BYTES_PER_TOKEN: u64 = 4;

pub(super) struct Ollama {
    spec: String,
    model: String,
    context: u64,
}

impl Ollama {
    pub fn new(spec: &str, model: &str, context: u64) -> Self {
        Self { spec: spec.into(), model: model.into(), context }
    }

    fn message(&self, message: &Message) -> Value {
        match message {
            Message::User { text, images } if images.is_empty() => json!({"role": "user", "content": text}),
            Message::User { text, images } => {
                let images: Value = images.iter().map(|image| image.base64.as_str()).collect();
                json!({"role": "user", "content": text, "images": images})
            }
            Message::Tool { name, text, .. } => json!({"role": "tool", "tool_name": name, "content": text}),
            Message::Assistant(reply) => {
                let mut message = json!({"role": "assistant", "content": reply.text});
                if let Some(Part::Thought(thinking)) = turn::parts(reply, &self.spec).into_iter().next() {
                    message["thinking"] = thinking;
                }
                if !reply.calls.is_empty() {
                    let calls = reply.calls.iter().map(|call| json!({"name": call.name, "arguments": call.arguments}));
                    message["tool_calls"] = calls.map(|function| json!({"function": function})).collect();
                }
                message
            }
        }
    }
}

impl Wire for Ollama {
    type Reader<'a> = Reader<'a, Lines>;

    fn route(&self) -> &str {
        "/api/chat"
    }

    fn body(&self, request: &Request<'_>, allowance: &Allowance) -> Value {
        let options = json!({"num_ctx": self.context, "num_predict": allowance.output});
        let mut body =
            json!({"model": self.model, "stream": true, "truncate": false, "shift": false, "options": options});
        if let Some(effort) = &allowance.effort {
            body["think"] = if effort.as_str() == "none" { false.into() } else { effort.as_str().into() };
        }
        if !request.tools.is_empty() {
            body["tools"] = request.tools.iter().map(chat::tool).collect();
        }
        let system = chat::system_message(request);
        body["messages"] = system.into_iter().chain(request.messages.iter().map(|one| self.message(one))).collect();
        body
    }

    /// A server that is too old to know `truncate` would drop the start of the history and say nothing.
    fn check_size(&self, request: &Request<'_>, counted: u64) -> Result<(), Failure> {
        let size = |message: &Message| match message {
            Message::User { text, .. } | Message::Tool { text, .. } => text.len(),
            Message::Assistant(_) => self.message(message).to_string().len(),
        };
        let bytes = request.system.len() + request.messages.iter().map(size).sum::<usize>();
        if counted.max(bytes as u64 / BYTES_PER_TOKEN) < self.context {
            return Ok(());
        }
        Err(Failure::new(Kind::Overflow, format!("the prompt does not fit a context of {} tokens", self.context)))
    }
}

#[derive(Default)]
pub(super) struct Lines {
    thinking: String,
}

impl Dialect for Lines {
    const BY_LINE: bool = true;

    fn chunk(&mut self, chunk: &Value, turn: &mut Turn<'_>) -> Result<(), Failure> {
        let message = &chunk["message"];
        let text = text_of(&message["content"]);
        let new_calls = items_of(&message["tool_calls"]);
        self.thinking.push_str(text_of(&message["thinking"]));
        if !self.thinking.is_empty() && (!text.is_empty() || !new_calls.is_empty()) {
            turn.add_thought(std::mem::take(&mut self.thinking).into());
        }
        turn.show(text);
        turn.add_text(text, Fields::new());
        for call in new_calls {
            let function = &call["function"];
            let call = calls::read(text_of(&call["id"]), text_of(&function["name"]), &function["arguments"]);
            turn.add_call(call, Fields::new());
        }
        if chunk["done"] == true {
            let input_tokens = count_of(&chunk["prompt_eval_count"]);
            let output_tokens = count_of(&chunk["eval_count"]);
            turn.usage = Usage { input_tokens, output_tokens, ..Usage::default() };
            turn.cut_off = chunk["done_reason"] == "length";
            turn.whole = true;
            turn.closed = true;
        }
        Ok(())
    }
}
