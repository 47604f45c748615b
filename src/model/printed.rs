//! Tool calls that a model printed as text, as local models do when their server does not parse them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::calls;
use crate::types::text::pattern;
use crate::types::{Message, Reply, ToolCall, ToolSpec};

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>)\s*(?:<function=([^>\s]+)>)?|<function=([^>\s]+)>")
});
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\A\s*<parameter=([^>\s]+)>\n?(.*?)\n?</parameter>"));
static LEADING_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\A[\s\[{]*"name"\s*:\s*"([^"]+)""#));

struct Printed {
    /// Where the first call starts in the text.
    start: usize,
    calls: Vec<ToolCall>,
}

/// Moves printed calls from the text of `reply` to its calls. A marked call that cannot be read becomes a malformed
/// one, so that the model is told, and the reply does not pass for its last word.
pub(super) fn recover(reply: &mut Reply, tools: &[ToolSpec], history: &[Message]) {
    if !reply.calls.is_empty() || tools.is_empty() {
        return;
    }
    if let Some(Printed { start, calls }) = marked(&reply.text, tools).or_else(|| unmarked(&reply.text, tools)) {
        reply.text = reply.text[..start].trim_end().into();
        reply.calls = calls;
    }
    // A model that was told, and shows such a code block again, means it as an example.
    let was_told = matches!(history, [.., Message::Assistant(last), Message::Tool { .. }]
        if last.calls.iter().any(|call| call.malformed.is_some()));
    if let Some((start, name)) = hinted(&reply.text, tools)
        && !(was_told && ends_in_code_block(&reply.text[..start]))
    {
        reply.text.truncate(start);
        reply.calls = vec![unreadable(name)];
    }
}

/// Thinking that the server left in the text is no part of the answer, nor is a call that it muses about. Some chat
/// templates put the opening tag in the prompt.
pub(super) fn drop_thinking(reply: &mut Reply) {
    let Some((thought, answer)) = reply.text.split_once("</think>") else { return };
    let is_quoted = thought.contains("<think>") || ends_in_code_block(thought);
    let stands_alone = thought.ends_with('\n') || answer.starts_with('\n');
    if thought.trim_start().starts_with("<think>") || (stands_alone && !is_quoted) {
        reply.text = answer.trim_start().into();
    }
}

fn ends_in_code_block(text: &str) -> bool {
    text.lines().filter(|line| line.trim_start().starts_with("```")).count() % 2 == 1
}

/// A known tool that is named in the shape of a call, outside a code span, too unclearly to be run, and where.
fn hinted<'a>(text: &str, tools: &'a [ToolSpec]) -> Option<(usize, &'a str)> {
    static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#""(?:name|tool|tool_name|action)"\s*:\s*"([\w-]+)"\s*,\s*"(?:arguments|parameters|args|input|action_input)""#,
            r#"|(?:<invoke name="|<tool_call>\s*|<function=|to=functions\.)([\w-]+)|(?m:^\[)([\w-]+)\(\w+="#,
        ))
    });
    SHAPE.captures_iter(text).find_map(|found| {
        let start = found.get_match().start();
        let line = text[..start].rsplit('\n').next().unwrap_or_default();
        if line.matches('`').count() % 2 == 1 {
            return None;
        }
        let name = found.iter().skip(1).flatten().next()?;
        tools.iter().find(|tool| tool.name == name.as_str()).map(|tool| (start, tool.name.as_str()))
    })
}

/// Calls behind a chat template's marker.
fn marked(text: &str, tools: &[ToolSpec]) -> Option<Printed> {
    let mut start = None;
    let mut calls = Vec::new();
    let mut position = 0;
    let mut prose = String::new();
    while let Some(found) = MARKER.captures_at(text, position) {
        let marker = found.get(0)?;
        prose.push_str(&text[position..marker.start()]);
        position = marker.end();
        let body = &text[position..];
        let name = found.get(1).or(found.get(2));
        let line = prose.rsplit('\n').next().unwrap_or_default();
        let quoted = ends_in_code_block(&prose) || line.matches('`').count() % 2 == 1;
        let mentioned = name.is_none() && !body.starts_with(['{', '[']) && !line.trim().is_empty();
        if quoted || mentioned {
            continue;
        }
        start.get_or_insert(marker.start());
        let read = match name {
            Some(name) => function(name.as_str(), body, tools),
            None => leading_json(body).and_then(|(value, length)| Some((from_json(&value)?, length))),
        };
        let Some((found, length)) = read else {
            // Where it ends is unknown, so a later marker may be part of its arguments.
            calls.push(unreadable(name.map(|name| name.as_str()).or_else(|| leading_name(body)).unwrap_or_default()));
            break;
        };
        calls.extend(found);
        position += length;
    }
    Some(Printed { start: start?, calls })
}

/// A reply that ends with nothing but JSON calls to known tools, bare or in a code block.
fn unmarked(text: &str, tools: &[ToolSpec]) -> Option<Printed> {
    let known = |name: &str| tools.iter().any(|tool| tool.name == name);
    let (start, body) = match text.trim_end().strip_suffix("```") {
        Some(open) => {
            let start = match open.rfind("\n```") {
                Some(end) => end + 1,
                None if open.starts_with("```") => 0,
                None => return None,
            };
            (start, open[start..].split_once('\n')?.1)
        }
        None if text.trim_start().starts_with(['{', '[']) => (0, text),
        None => text.find("\n{").map(|end| (end, &text[end..]))?,
    };
    let values: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(body).into_iter().collect();
    let calls = match values {
        Ok(values) => from_json(&Value::Array(values))?,
        Err(_) if start == 0 => vec![unreadable(leading_name(body)?)],
        Err(_) => return None,
    };
    if calls.iter().all(|call| known(&call.name)) { Some(Printed { start, calls }) } else { None }
}

/// The body of `<function=NAME>`, which is JSON or `<parameter=KEY>` elements, and its length.
fn function(name: &str, body: &str, tools: &[ToolSpec]) -> Option<(Vec<ToolCall>, usize)> {
    if let Some((arguments, length)) = leading_json(body) {
        return Some((vec![calls::read("", name, &arguments)], length));
    }
    let schema = tools.iter().find(|tool| tool.name == name).map_or(&Value::Null, |tool| &tool.parameters);
    let mut arguments = Map::new();
    let mut length = 0;
    while let Some(found) = PARAMETER.captures(&body[length..]) {
        let (whole, [key, value]) = found.extract();
        let is_text = schema["properties"][key]["type"].as_str().is_none_or(|kind| kind == "string");
        let typed = if is_text { None } else { serde_json::from_str(value).ok() };
        arguments.insert(key.into(), typed.unwrap_or_else(|| value.into()));
        length += whole.len();
    }
    let closed = body[length..].trim_start().starts_with("</function>");
    if closed { Some((vec![calls::read("", name, &arguments.into())], length)) } else { None }
}

fn from_json(value: &Value) -> Option<Vec<ToolCall>> {
    if let Some(list) = value.as_array().filter(|list| !list.is_empty()) {
        return list.iter().map(from_json).collect::<Option<Vec<_>>>().map(|calls| calls.concat());
    }
    let call = value.get("function").unwrap_or(value).as_object()?;
    let arguments = ["arguments", "parameters"].iter().find_map(|key| call.get(*key));
    // With a description it is a tool's definition.
    if call.contains_key("description") || (arguments.is_none() && call.len() > 1) {
        return None;
    }
    Some(vec![calls::read("", call.get("name")?.as_str()?, arguments.unwrap_or(&Value::Null))])
}

fn leading_json(text: &str) -> Option<(Value, usize)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    Some((values.next()?.ok()?, values.byte_offset()))
}

fn leading_name(json: &str) -> Option<&str> {
    Some(LEADING_NAME.captures(json)?.get(1)?.as_str())
}

fn unreadable(name: &str) -> ToolCall {
    let why = "the call was printed as text that cannot be read; make it a real tool call with JSON arguments";
    ToolCall { malformed: Some(why.into()), ..calls::read("", name, &Value::Null) }
}
