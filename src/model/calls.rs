//! Makes tool calls fit for the history, whatever the provider sent.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::interface::Request;
use crate::types::{Message, Reply, ToolCall};

/// JSON is read to a depth of 128, and the journal adds some levels of its own.
const DEEPEST: usize = 64;

/// A call with `arguments` as an object, as JSON text, or left out. Broken ones are never repaired.
pub(super) fn read(id: &str, name: &str, arguments: &Value) -> ToolCall {
    let (arguments, malformed) = match object(arguments) {
        Ok(arguments) => (arguments, None),
        Err(why) => (Map::new(), Some(why)),
    };
    // Hosted APIs refuse a history that holds any other name.
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let name = name.trim().trim_start_matches("functions.").split("<|").next().filter(|name| !name.is_empty());
    ToolCall {
        id: id.into(),
        name: name.unwrap_or("unnamed").chars().take(64).map(allowed).collect(),
        arguments,
        malformed,
    }
}

fn object(arguments: &Value) -> Result<Map<String, Value>, String> {
    match arguments {
        Value::Object(fields) => Ok(fields.clone()),
        Value::Null => Ok(Map::new()),
        Value::String(json) if json.trim().is_empty() => Ok(Map::new()),
        Value::String(json) => {
            object(&serde_json::from_str(json).map_err(|error| format!("the arguments are not valid JSON: {error}"))?)
        }
        _ => Err("the arguments are not a JSON object".into()),
    }
}

/// Some servers close the JSON of a call that the output limit cut, so even one that parses may be half a file.
pub(super) fn distrust_cut_call(reply: &mut Reply) {
    if reply.cut_off
        && let Some(call) = reply.calls.last_mut()
    {
        call.arguments.clear();
        call.malformed = Some("the output limit cut this call short".into());
    }
}

/// Or the journal could be written, and never be read again.
pub(super) fn drop_what_is_too_deep(reply: &mut Reply) {
    reply.native.take_if(|native| depth(&native.data) > DEEPEST);
    for call in reply.calls.iter_mut().filter(|call| call.arguments.values().any(|value| depth(value) > DEEPEST)) {
        call.arguments.clear();
        call.malformed = Some(format!("the arguments are nested more than {DEEPEST} deep"));
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Gives a new id to each call whose own is missing or already taken.
pub(super) fn settle_ids(calls: &mut [ToolCall], request: &Request<'_>) {
    let earlier = request.messages.iter().flat_map(|message| match message {
        Message::Assistant(reply) => reply.calls.as_slice(),
        _ => &[],
    });
    let mut taken: HashSet<String> = earlier.map(|call| call.id.clone()).collect();
    let mut number = u64::from(request.step.unwrap_or(0)) * 100;
    for call in calls {
        while call.id.is_empty() || !taken.insert(call.id.clone()) {
            // Nine letters and digits, the only form that Mistral takes.
            call.id = format!("call{number:05}");
            number += 1;
        }
    }
}
