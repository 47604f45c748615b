//! Reads a Chat Completions reply, streamed or whole.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::fragments::Fragments;
use crate::model::failure::{Failure, Kind};
use crate::model::sse::ServerEvent;
use crate::model::transport::Sink;
use crate::model::turn::{Fields, ReplySink, items_of};
use crate::types::{Event, Native, Observer, Reply, Usage};

/// The fields of a message in which servers put reasoning and signatures that they want back.
const KEPT: [&str; 7] = [
    "reasoning_content",
    "reasoning",
    "reasoning_details",
    "reasoning_text",
    "reasoning_opaque",
    "thinking_blocks",
    "extra_content",
];

/// What a reply's `native` holds for this format.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Extras {
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub message: Fields,
    /// In the order of the reply's calls.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Fields>,
}

pub(in crate::model) struct Reader<'a> {
    observer: &'a dyn Observer,
    reply: Reply,
    calls: Fragments,
    kept: Fields,
    begun: bool,
    finished: bool,
    closed: bool,
}

impl<'a> ReplySink<'a> for Reader<'a> {
    fn new(observer: &'a dyn Observer) -> Self {
        Self {
            observer,
            reply: Reply::default(),
            calls: Fragments::default(),
            kept: Fields::new(),
            begun: false,
            finished: false,
            closed: false,
        }
    }

    fn finish(self, spec: &str) -> Reply {
        let (calls, mut own) = self.calls.finish();
        while own.pop_if(|fields| fields.is_empty()).is_some() {}
        let native = if self.kept.is_empty() && own.is_empty() {
            None
        } else {
            Some(Native { provider: spec.into(), data: json!(Extras { message: self.kept, calls: own }) })
        };
        Reply { calls, native, ..self.reply }
    }
}

impl Reader<'_> {
    fn chunk(&mut self, chunk: &Value) -> Result<(), Failure> {
        let choice = &chunk["choices"][0];
        let is_error = |part: &&Value| !part["error"].is_null() || part["object"] == "error";
        if let Some(error) = [chunk, choice, &chunk[0]].into_iter().find(is_error) {
            return Err(Failure::of_payload(error));
        }
        if let Some(usage) = [&chunk["usage"], &chunk["x_groq"]["usage"], &choice["usage"]].into_iter().find_map(usage)
        {
            self.reply.usage = usage;
        }
        if choice["delta"].is_object() {
            self.message(&choice["delta"], Fragments::add);
        } else if choice["message"].is_object() && !self.begun {
            self.message(&choice["message"], Fragments::add_whole);
        }
        let reason = choice["finish_reason"].as_str().unwrap_or_default().to_lowercase();
        match reason.as_str() {
            "" => return Ok(()),
            "length" | "max_tokens" | "model_length" => self.reply.cut_off = true,
            "tool_calls" if self.calls.is_empty() && self.reply.text.trim().is_empty() => {
                return Err(Failure::new(Kind::Transient, "the reply ended in a call that did not arrive"));
            }
            "content_filter" => {
                return Err(Failure::new(Kind::Declined, "the provider's content filter stopped the reply"));
            }
            _ if reason.contains("malformed") => {
                return Err(Failure::new(Kind::BadCall, format!("the reply ended with `{reason}`")));
            }
            _ if ["error", "abort", "insufficient"].iter().any(|word| reason.contains(word)) => {
                return Err(Failure::new(Kind::Transient, format!("the reply ended with `{reason}`")));
            }
            _ => {}
        }
        self.finished = true;
        Ok(())
    }

    fn message(&mut self, message: &Value, add_call: fn(&mut Fragments, &Value)) {
        self.begun = true;
        let parts = items_of(&message["content"]).iter().map(|part| &part["text"]);
        let texts = parts.chain([&message["content"], &message["refusal"]]).filter_map(Value::as_str);
        for text in texts.filter(|text| !text.is_empty()) {
            self.observer.see(Event::Text(text));
            self.reply.text.push_str(text);
        }
        for call in items_of(&message["tool_calls"]) {
            add_call(&mut self.calls, call);
        }
        if message["function_call"].is_object() && !message["tool_calls"].is_array() {
            add_call(&mut self.calls, &json!({"function": message["function_call"]}));
        }
        for key in KEPT.into_iter().filter(|key| !message[key].is_null()) {
            append(self.kept.entry(key).or_insert(Value::Null), &message[key]);
        }
    }
}

impl Sink for Reader<'_> {
    fn event(&mut self, event: &ServerEvent) -> Result<(), Failure> {
        let parsed = serde_json::from_str::<Value>(&event.data);
        if event.name == "error" {
            return Err(Failure::of_payload(&parsed.unwrap_or_else(|_| event.data.as_str().into())));
        }
        if let Ok(chunk) = parsed {
            return self.chunk(&chunk);
        }
        // Without blank lines between them, several chunks arrive as one event.
        for line in event.data.lines().map(str::trim) {
            match serde_json::from_str(line) {
                Ok(chunk) => self.chunk(&chunk)?,
                // To go on would leave a silent gap in the text or in a call.
                Err(_) if line.starts_with('{') => return Err(Failure::new(Kind::Transient, "the stream is damaged")),
                Err(_) => self.closed |= line == "[DONE]",
            }
        }
        Ok(())
    }

    fn document(&mut self, body: &Value) -> Result<(), Failure> {
        self.chunk(body)?;
        self.closed = true;
        if self.begun {
            Ok(())
        } else {
            Err(Failure::new(Kind::WrongPlace, format!("the answer holds no reply: {body}")))
        }
    }

    fn is_closed(&self) -> bool {
        self.closed
    }

    fn is_whole(&self) -> bool {
        self.finished || (self.begun && self.closed)
    }
}

/// Adds a streamed piece to what came before it.
fn append(so_far: &mut Value, piece: &Value) {
    match (so_far, piece) {
        (Value::String(text), Value::String(more)) => text.push_str(more),
        (Value::Object(fields), Value::Object(more)) => fields.extend(more.clone()),
        (Value::Array(blocks), Value::Array(more)) => {
            for block in more {
                if !blocks.last_mut().is_some_and(|last| continue_block(last, block)) {
                    blocks.push(block.clone());
                }
            }
        }
        (so_far, piece) => *so_far = piece.clone(),
    }
}

/// A block of reasoning streams as many small ones, and its signature holds only for the whole.
fn continue_block(block: &mut Value, piece: &Value) -> bool {
    const PROSE: [&str; 3] = ["text", "summary", "thinking"];
    let is_open =
        PROSE.iter().any(|key| block[key].is_string()) && block["signature"].as_str().is_none_or(str::is_empty);
    let same = is_open && block["type"] == piece["type"] && block["index"] == piece["index"];
    if !same || !piece.is_object() {
        return false;
    }
    for (key, value) in piece.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        if PROSE.contains(&key.as_str()) { append(&mut block[key], value) } else { block[key] = value.clone() }
    }
    true
}

fn usage(usage: &Value) -> Option<Usage> {
    let input_tokens = usage["prompt_tokens"].as_u64()?;
    let cached =
        [&usage["prompt_tokens_details"]["cached_tokens"], &usage["prompt_cache_hit_tokens"], &usage["cached_tokens"]];
    // Some servers count reasoning in the total alone.
    let beyond_input = usage["total_tokens"].as_u64().unwrap_or(0).saturating_sub(input_tokens);
    Some(Usage {
        input_tokens,
        cached_tokens: cached.into_iter().find_map(Value::as_u64).unwrap_or(0).min(input_tokens),
        output_tokens: usage["completion_tokens"].as_u64().unwrap_or(0).max(beyond_input),
        cost_usd: usage["cost"].as_f64().filter(|cost| *cost >= 0.0),
    })
}
