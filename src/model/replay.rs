//! A model that answers from a recording.

use serde::Deserialize;
use serde_json::Value;

use super::calls;
use super::interface::{Model, ModelError, Request};
use crate::types::{Cancel, Error, Event, Observer, Reply, Result, text};

const FORMAT: &str = r#"each line is {"text": "…", "calls": [{"name": "…", "arguments": {…}}]}, with either part optional; a run's journal.jsonl works too"#;

struct Replay {
    name: String,
    replies: Vec<Reply>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Line {
    text: Option<String>,
    calls: Option<Vec<Call>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Call {
    #[serde(default)]
    id: String,
    name: String,
    #[serde(default)]
    arguments: Value,
}

/// A model called `name` that answers each step from `json_lines`: one reply a line, or a run's journal.
pub(super) fn recorded(name: &str, json_lines: &str) -> Result<Box<dyn Model>> {
    let mut replies = Vec::new();
    let mut is_journal = false;
    // Where each step starts, since the replies to a delegate or a cross-check lie between.
    let mut steps = Vec::new();
    for (index, line) in json_lines.trim_start_matches('\u{feff}').split_inclusive('\n').enumerate() {
        let damaged = |error: serde_json::Error| {
            // serde counts lines within the one line that it was given.
            let cause = error.to_string().replace(" at line 1 column", " at column");
            Error::usage(format!("line {} of {name} is not a reply: {cause}", index + 1), FORMAT)
        };
        let mut value: Value = match serde_json::from_str(line.trim_end()) {
            Ok(value) => value,
            Err(_) if line.trim().is_empty() => continue,
            // A crash tore the journal's last line.
            Err(_) if is_journal && !line.ends_with('\n') => break,
            Err(error) => return Err(damaged(error)),
        };
        is_journal |= value["type"] == "started";
        if value["type"] == "reply" {
            steps.push(replies.len());
        } else if is_journal && value["type"] == "cross_check" {
            value = value["record"].take();
        }
        if value["type"] == "reply" || value["type"] == "aside" {
            let Reply { text, calls, cut_off, .. } = Reply::deserialize(value).map_err(damaged)?;
            replies.push(Reply { text, calls, cut_off, ..Reply::default() });
        } else if is_journal && value["type"] == "rewound" {
            let kept = usize::deserialize(&value["steps"]).map_err(damaged)?;
            replies.truncate(steps.get(kept).copied().unwrap_or(usize::MAX));
            steps.truncate(kept);
        } else if !is_journal {
            let Line { text, calls } = Line::deserialize(value).map_err(damaged)?;
            let calls = calls.iter().flatten().map(|call| calls::read(&call.id, &call.name, &call.arguments));
            replies.push(Reply { text: text.unwrap_or_default(), calls: calls.collect(), ..Reply::default() });
        }
    }
    if replies.is_empty() {
        return Err(Error::usage(format!("{name} holds no replies"), FORMAT));
    }
    Ok(Box::new(Replay { name: name.into(), replies }))
}

impl Model for Replay {
    fn name(&self) -> &str {
        &self.name
    }

    fn complete(
        &mut self,
        request: &Request<'_>,
        cancel: &Cancel,
        observer: &dyn Observer,
    ) -> Result<Reply, ModelError> {
        cancel.check()?;
        let name = &self.name;
        let step =
            request.step.ok_or_else(|| Error::outside(format!("{name} answers only the steps that it recorded")))?;
        let mut reply = self.replies.get(step as usize).cloned().ok_or_else(|| {
            let recorded = text::count(self.replies.len(), "recorded step");
            Error::outside(format!("{name} ran out of replies after {recorded}"))
                .with_hint("add replies to the recording (one with no calls finishes the task), or use a live model")
        })?;
        calls::settle_ids(&mut reply.calls, request);
        if !reply.text.is_empty() {
            observer.see(Event::Text(&reply.text));
        }
        Ok(Reply { model: name.clone(), ..reply })
    }
}
