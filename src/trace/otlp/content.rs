//! Messages in the JSON shapes of the GenAI conventions.

use serde_json::{Value, json};

use super::span;
use crate::journal::Record;
use crate::types::Reply;
use crate::types::secrets::{redact, redact_json};
use crate::types::text::clip;

const MOST_BYTES: usize = 16_000;

/// The journal is redacted already, but this process may know secrets that an earlier one did not.
pub(super) fn text(text: &str) -> String {
    clip(&redact(text), MOST_BYTES).into_owned()
}

/// JSON as an attribute. Its strings are cut one by one, so that it stays JSON.
pub(super) fn attribute(mut value: Value) -> span::Value {
    redact_json(&mut value);
    clip_strings(&mut value);
    span::Value::Text(value.to_string())
}

fn clip_strings(value: &mut Value) {
    match value {
        Value::String(text) => *text = clip(text, MOST_BYTES).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(clip_strings),
        Value::Object(fields) => fields.values_mut().for_each(clip_strings),
        _ => {}
    }
}

pub(super) fn parts(text: &str) -> Value {
    json!([{"type": "text", "content": text}])
}

pub(super) fn from_user(text: &str) -> Value {
    json!({"role": "user", "parts": parts(text)})
}

/// The message that a record adds to what the model is sent.
pub(super) fn input(record: &Record) -> Option<Value> {
    match record {
        Record::Briefed { text, .. }
        | Record::Nudged { text, .. }
        | Record::Compacted { text, .. }
        | Record::Said { text, .. }
        | Record::Interjected { text }
        | Record::Joined { text }
        | Record::UserRan { text, .. }
        | Record::HandEdited { text, .. }
        | Record::Undone { text, .. } => Some(from_user(text)),
        Record::ToolResult { call_id, text, .. } | Record::AsideResult { call_id, text, .. } => {
            Some(json!({"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": text}]}))
        }
        _ => None,
    }
}

pub(super) fn last_word(text: &str) -> Value {
    json!([{"role": "assistant", "parts": parts(text), "finish_reason": "stop"}])
}

pub(super) fn output(reply: &Reply) -> Value {
    let said = if reply.text.is_empty() { None } else { Some(json!({"type": "text", "content": reply.text})) };
    let calls = reply
        .calls
        .iter()
        .map(|call| json!({"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments}));
    let parts: Vec<_> = said.into_iter().chain(calls).collect();
    json!([{"role": "assistant", "parts": parts, "finish_reason": finish_reason(reply)}])
}

pub(super) fn finish_reason(reply: &Reply) -> &'static str {
    match (reply.cut_off, reply.calls.is_empty()) {
        (true, _) => "length",
        (false, true) => "stop",
        (false, false) => "tool_call",
    }
}
