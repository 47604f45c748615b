//! What must hold for any bytes that a model's server sends.

use serde_json::{Value, json};

use super::Request;
use super::anthropic::Messages;
use super::chat::Chat;
use super::gemini::Gemini;
use super::ollama::Ollama;
use super::remote::{Allowance, Wire, settle};
use super::responses::Responses;
use super::sse::{Decoder, ServerEvent};
use super::transport::{Sink, read_document};
use super::turn::ReplySink;
use crate::types::{Message, ToolSpec};

const SPEC: &str = "any:m";

/// Every wire format reads them.
pub(crate) fn check(bytes: &[u8]) {
    read(&Chat::new(SPEC, "m"), bytes);
    read(&Messages::new(SPEC, "m"), bytes);
    read(&Responses::new(SPEC, "m"), bytes);
    read(&Gemini::new(SPEC, "m"), bytes);
    read(&Ollama::new(SPEC, "m", 8192), bytes);
}

fn read<W: Wire>(wire: &W, bytes: &[u8]) {
    let events = decode::<W::Reader<'_>>(bytes, usize::MAX);
    assert_eq!(events, decode::<W::Reader<'_>>(bytes, 7), "the events depend on where the stream was cut");
    let mut reader = wire.reader(&());
    let mut is_read = !events.is_empty() || read_document(&String::from_utf8_lossy(bytes), &mut reader).is_ok();
    for event in &events {
        is_read = is_read && (reader.is_closed() || reader.event(event).is_ok());
    }
    if !is_read {
        return;
    }
    reader.pause();
    reader.cache_writes();
    let mut reply = reader.finish(SPEC);
    let parameters = json!({"properties": {"path": {"type": "string"}, "line": {"type": "integer"}}});
    let tools = [ToolSpec { name: "read".into(), description: "Reads.".into(), parameters }];
    let said = reply.text.clone();
    settle(&mut reply, &Request { system: "", messages: &[], tools: &tools, step: None });
    assert!(said.contains(&reply.text), "text was made up");

    // It goes into the journal, and back to the server.
    let stored = serde_json::to_string(&reply).expect("a reply can be stored");
    serde_json::from_str::<Value>(&format!("{{\"record\":{stored}}}")).expect("the journal can be read again");
    let request = Request { system: "", messages: &[Message::Assistant(reply)], tools: &tools, step: None };
    wire.body(&request, &Allowance { output: 1, effort: None });
}

fn decode<S: Sink>(bytes: &[u8], piece_bytes: usize) -> Vec<ServerEvent> {
    let mut decoder = Decoder::new(S::BY_LINE);
    let mut events: Vec<_> = bytes.chunks(piece_bytes).flat_map(|piece| decoder.feed(piece)).collect();
    events.extend(decoder.finish());
    events
}
