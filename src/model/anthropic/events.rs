//! Reads a reply in the Messages format, streamed or whole.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::model::calls;
use crate::model::failure::{Failure, Kind};
use crate::model::turn::{Dialect, Fields, Turn, count_of, items_of, pick, text_of};
use crate::types::Usage;

const COUNTS: [&str; 4] = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"];

#[derive(Default)]
pub(in crate::model) struct Events {
    blocks: BTreeMap<u64, Fields>,
    /// The latest of each count, since they are running totals.
    usage: Fields,
}

impl Dialect for Events {
    fn chunk(&mut self, chunk: &Value, turn: &mut Turn<'_>) -> Result<(), Failure> {
        let index = count_of(&chunk["index"]);
        match text_of(&chunk["type"]) {
            "message_start" => self.count(&chunk["message"]["usage"], turn),
            "content_block_start" => self.start(index, &chunk["content_block"], turn),
            "content_block_delta" => self.extend(index, &chunk["delta"], turn),
            "message_delta" => {
                self.count(&chunk["usage"], turn);
                if chunk["delta"]["stop_reason"].is_string() {
                    return self.end(&chunk["delta"], turn);
                }
            }
            "message_stop" => turn.closed = true,
            "message" => {
                (0..).zip(items_of(&chunk["content"])).for_each(|(index, block)| self.start(index, block, turn));
                self.count(&chunk["usage"], turn);
                return self.end(chunk, turn);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Events {
    fn start(&mut self, index: u64, block: &Value, turn: &Turn<'_>) {
        turn.show(text_of(&block["text"]));
        self.blocks.insert(index, block.as_object().cloned().unwrap_or_default());
    }

    fn extend(&mut self, index: u64, delta: &Value, turn: &Turn<'_>) {
        turn.show(text_of(&delta["text"]));
        let block = self.blocks.entry(index).or_default();
        for (key, piece) in pick(delta, &["text", "thinking", "signature", "partial_json"]) {
            match block.entry(key).or_insert(Value::Null) {
                Value::String(so_far) => so_far.push_str(text_of(&piece)),
                other => *other = piece,
            }
        }
    }

    fn count(&mut self, usage: &Value, turn: &mut Turn<'_>) {
        self.usage.extend(pick(usage, &COUNTS));
        let [fresh, cached_tokens, written, output_tokens] = COUNTS.map(|key| self.usage.get(key).map_or(0, count_of));
        let input_tokens = fresh.saturating_add(cached_tokens).saturating_add(written);
        turn.usage = Usage { input_tokens, cached_tokens, output_tokens, cost_usd: None };
        turn.cache_writes = written;
    }

    fn end(&mut self, message: &Value, turn: &mut Turn<'_>) -> Result<(), Failure> {
        let reason = text_of(&message["stop_reason"]);
        let stopped = |kind| Err(Failure::new(kind, format!("the reply ended with `{reason}`")));
        match reason {
            "refusal" => return Err(refusal(&message["stop_details"])),
            "model_context_window_exceeded" => return stopped(Kind::Overflow),
            "schema_enforcement_failed" => return stopped(Kind::BadCall),
            _ => {
                turn.cut_off = matches!(reason, "max_tokens" | "pause_turn");
                turn.whole = true;
            }
        }
        for block in std::mem::take(&mut self.blocks).into_values().map(Value::Object) {
            match text_of(&block["type"]) {
                "tool_use" => {
                    let input = if text_of(&block["partial_json"]).is_empty() { "input" } else { "partial_json" };
                    let call = calls::read(text_of(&block["id"]), text_of(&block["name"]), &block[input]);
                    turn.add_call(call, Fields::new());
                }
                "thinking" if !block["signature"].is_string() => {}
                "thinking" | "redacted_thinking" => turn.add_thought(block),
                _ => turn.add_text(text_of(&block["text"]), Fields::new()),
            }
        }
        Ok(())
    }
}

fn refusal(details: &Value) -> Failure {
    let category = details["category"].as_str().map(|category| format!(" as `{category}`")).unwrap_or_default();
    let explanation = details["explanation"].as_str().map(|why| format!(": {why}")).unwrap_or_default();
    Failure::new(Kind::Declined, format!("the model refused the request{category}{explanation}"))
}
