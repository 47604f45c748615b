//! A model's turn as an ordered list of parts, which the vendors' own formats want back in the same order.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::failure::{Failure, Kind};
use super::sse::ServerEvent;
use super::transport::Sink;
use crate::types::{Event, Native, Observer, Reply, ToolCall, Usage};

pub(super) type Fields = Map<String, Value>;

/// Several APIs refuse a message with nothing in it.
pub(super) const BLANK: &str = "…";

/// What [`Native`] holds. Text and calls are only referred to, so that the reply's own fields stay the truth.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Layout {
    slots: Vec<Slot>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Slot {
    Thought(Value),
    Text { bytes: usize, own: Fields },
    Call(Fields),
}

/// Each comes with the fields that are the provider's own.
pub(super) enum Part<'a> {
    Thought(Value),
    Text(&'a str, Fields),
    Call(&'a ToolCall, Fields),
}

/// The parts of `reply` that the model called `spec` may see. There is always text or a call, and no thought is last.
pub(super) fn parts<'a>(reply: &'a Reply, spec: &str) -> Vec<Part<'a>> {
    let own = reply.native.as_ref().filter(|native| native.provider == spec);
    let slots = own.and_then(|native| Layout::deserialize(&native.data).ok()).unwrap_or_default().slots;
    let last_text = slots.iter().rposition(|slot| matches!(slot, Slot::Text { .. }));
    let mut text = reply.text.as_str();
    let mut calls = reply.calls.iter();
    let mut parts = Vec::new();
    for (index, slot) in slots.into_iter().enumerate() {
        match slot {
            Slot::Thought(thought) => parts.push(Part::Thought(thought)),
            Slot::Call(own) => parts.extend(calls.next().map(|call| Part::Call(call, own))),
            Slot::Text { bytes, own } => {
                let end = if Some(index) == last_text { text.len() } else { text.floor_char_boundary(bytes) };
                parts.push(Part::Text(&text[..end], own));
                text = &text[end..];
            }
        }
    }
    parts.push(Part::Text(text, Fields::new()));
    parts.extend(calls.map(|call| Part::Call(call, Fields::new())));
    parts.retain(|part| !matches!(part, Part::Text(text, own) if text.trim().is_empty() && own.is_empty()));
    while parts.pop_if(|part| matches!(part, Part::Thought(_))).is_some() {}
    if reply.calls.is_empty() && reply.text.trim().is_empty() {
        return vec![Part::Text(BLANK, Fields::new())];
    }
    parts
}

/// Those of `keys` that `object` has.
pub(super) fn pick(object: &Value, keys: &[&str]) -> Fields {
    keys.iter().filter(|key| !object[key].is_null()).map(|key| ((*key).into(), object[key].clone())).collect()
}

pub(super) fn with(mut object: Value, more: Fields) -> Value {
    more.into_iter().for_each(|(key, value)| object[key] = value);
    object
}

/// Text from JSON, where anything else counts as none.
pub(super) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn count_of(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

pub(super) fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A turn that is arriving.
pub(super) struct Turn<'a> {
    observer: &'a dyn Observer,
    text: String,
    calls: Vec<ToolCall>,
    slots: Vec<Slot>,
    pub usage: Usage,
    pub cache_writes: u64,
    pub cut_off: bool,
    /// With it, the same request gives the rest of a turn that was cut off.
    pub continuation: Option<String>,
    pub whole: bool,
    pub closed: bool,
}

impl Turn<'_> {
    pub fn show(&self, text: &str) {
        if !text.is_empty() {
            self.observer.see(Event::Text(text));
        }
    }

    /// Continues the text before it, unless that has fields of its own.
    pub fn add_text(&mut self, text: &str, fields: Fields) {
        self.text.push_str(text);
        match self.slots.last_mut() {
            Some(Slot::Text { bytes, own }) if own.is_empty() => (*bytes, *own) = (*bytes + text.len(), fields),
            _ if text.is_empty() && fields.is_empty() => {}
            _ => self.slots.push(Slot::Text { bytes: text.len(), own: fields }),
        }
    }

    pub fn add_thought(&mut self, thought: Value) {
        self.slots.push(Slot::Thought(thought));
    }

    pub fn add_call(&mut self, call: ToolCall, own: Fields) {
        self.calls.push(call);
        self.slots.push(Slot::Call(own));
    }
}

/// Takes in a model's reply, and shows its text as it arrives.
pub(super) trait ReplySink<'a>: Sink {
    fn new(observer: &'a dyn Observer) -> Self;
    /// `spec` is the model that has answered.
    fn finish(self, spec: &str) -> Reply;
    /// The part of the input that went into the provider's cache, which has a price of its own.
    fn cache_writes(&self) -> u64 {
        0
    }
    /// If the server has paused the turn: what makes it go on, and what this part of the turn used.
    fn pause(&self) -> Option<(&str, Usage)> {
        None
    }
    /// Readies a paused turn for its next part.
    fn reopen(&mut self) {}
}

/// How one format's JSON adds up to a turn.
pub(super) trait Dialect: Default {
    /// One JSON document a line, instead of server-sent events.
    const BY_LINE: bool = false;

    /// Takes an event of a stream, or a whole reply.
    fn chunk(&mut self, chunk: &Value, turn: &mut Turn<'_>) -> Result<(), Failure>;
}

pub(super) struct Reader<'a, D> {
    dialect: D,
    turn: Turn<'a>,
}

impl<'a, D: Dialect> ReplySink<'a> for Reader<'a, D> {
    fn new(observer: &'a dyn Observer) -> Self {
        let turn = Turn {
            observer,
            text: String::new(),
            calls: Vec::new(),
            slots: Vec::new(),
            usage: Usage::default(),
            cache_writes: 0,
            cut_off: false,
            continuation: None,
            whole: false,
            closed: false,
        };
        Self { dialect: D::default(), turn }
    }

    fn finish(self, spec: &str) -> Reply {
        let Turn { text, calls, slots, usage, cut_off, .. } = self.turn;
        let is_plain = |slot: &Slot| matches!(slot, Slot::Text { own, .. } | Slot::Call(own) if own.is_empty());
        let native = if slots.iter().all(is_plain) {
            None
        } else {
            Some(Native { provider: spec.into(), data: json!(Layout { slots }) })
        };
        Reply { text, calls, cut_off, native, usage, ..Reply::default() }
    }

    fn cache_writes(&self) -> u64 {
        self.turn.cache_writes
    }

    fn pause(&self) -> Option<(&str, Usage)> {
        Some((self.turn.continuation.as_deref()?, self.turn.usage))
    }

    fn reopen(&mut self) {
        self.turn.continuation = None;
        self.turn.usage = Usage::default();
        self.turn.cut_off = false;
        self.turn.whole = false;
    }
}

impl<D: Dialect> Reader<'_, D> {
    fn chunk(&mut self, chunk: &Value) -> Result<(), Failure> {
        if !chunk["error"].is_null() || chunk["type"] == "error" {
            return Err(Failure::of_payload(chunk));
        }
        self.dialect.chunk(chunk, &mut self.turn)
    }
}

impl<D: Dialect> Sink for Reader<'_, D> {
    const BY_LINE: bool = D::BY_LINE;

    fn event(&mut self, event: &ServerEvent) -> Result<(), Failure> {
        let data = event.data.trim();
        match serde_json::from_str::<Value>(data) {
            parsed if event.name == "error" => Err(Failure::of_payload(&parsed.unwrap_or_else(|_| data.into()))),
            Ok(chunk) => self.chunk(&chunk),
            // To go on would leave a silent gap in the text or in a call.
            Err(_) if data.starts_with('{') => Err(Failure::new(Kind::Transient, "the stream is damaged")),
            Err(_) if D::BY_LINE => Err(Failure::new(Kind::WrongPlace, format!("the answer is not JSON: {data}"))),
            Err(_) => Ok(()),
        }
    }

    fn document(&mut self, body: &Value) -> Result<(), Failure> {
        let chunks = body.as_array().map_or(std::slice::from_ref(body), Vec::as_slice);
        chunks.iter().try_for_each(|chunk| self.chunk(chunk))?;
        if self.turn.whole {
            return Ok(());
        }
        Err(Failure::new(Kind::WrongPlace, format!("the answer holds no reply: {body}")))
    }

    fn is_closed(&self) -> bool {
        self.turn.closed
    }

    fn is_whole(&self) -> bool {
        self.turn.whole
    }
}
