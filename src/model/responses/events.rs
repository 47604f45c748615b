//! Reads a reply in the Responses format, streamed or whole.

use serde_json::Value;

use crate::model::calls;
use crate::model::failure::{Failure, Kind};
use crate::model::turn::{Dialect, Fields, Turn, count_of, items_of, pick, text_of};
use crate::types::Usage;

const ENCRYPTED: &str = "encrypted_content";

#[derive(Default)]
pub(in crate::model) struct Events {
    shown: String,
    items: Vec<Value>,
}

impl Dialect for Events {
    fn chunk(&mut self, chunk: &Value, turn: &mut Turn<'_>) -> Result<(), Failure> {
        match text_of(&chunk["type"]) {
            "response.output_text.delta" | "response.refusal.delta" => {
                turn.show(text_of(&chunk["delta"]));
                self.shown.push_str(text_of(&chunk["delta"]));
            }
            "response.output_item.done" => self.items.push(chunk["item"].clone()),
            "response.failed" => return Err(Failure::of_payload(&chunk["response"]["error"])),
            "response.completed" | "response.incomplete" => return self.end(&chunk["response"], turn),
            "" if chunk["output"].is_array() => return self.end(chunk, turn),
            _ => {}
        }
        Ok(())
    }
}

impl Events {
    fn end(&mut self, response: &Value, turn: &mut Turn<'_>) -> Result<(), Failure> {
        if response["incomplete_details"]["reason"] == "content_filter" {
            return Err(Failure::new(Kind::Declined, "the provider's content filter stopped the reply"));
        }
        // An item that the limit cut was never announced as done.
        self.items.extend(items_of(&response["output"]).iter().skip(self.items.len()).cloned());
        // Azure may give the encrypted reasoning only here.
        for item in self.items.iter_mut().filter(|item| item["type"] == "reasoning" && item[ENCRYPTED].is_null()) {
            if let Some(whole) = items_of(&response["output"]).iter().find(|whole| whole["id"] == item["id"]) {
                item[ENCRYPTED] = whole[ENCRYPTED].clone();
            }
        }
        if !self.items.iter().any(|item| item["type"] == "message") {
            turn.add_text(&self.shown, Fields::new());
        }
        self.items.iter().for_each(|item| self.add(item, turn));
        let usage = &response["usage"];
        turn.usage = Usage {
            input_tokens: count_of(&usage["input_tokens"]),
            cached_tokens: count_of(&usage["input_tokens_details"]["cached_tokens"]),
            output_tokens: count_of(&usage["output_tokens"]),
            cost_usd: usage["cost"].as_f64().filter(|cost| *cost >= 0.0),
        };
        turn.cache_writes = count_of(&usage["input_tokens_details"]["cache_write_tokens"]);
        turn.cut_off = response["status"] == "incomplete";
        turn.whole = true;
        turn.closed = true;
        Ok(())
    }

    fn add(&self, item: &Value, turn: &mut Turn<'_>) {
        match text_of(&item["type"]) {
            "message" => {
                let parts = items_of(&item["content"]).iter();
                let text: String = parts.flat_map(|part| [&part["text"], &part["refusal"]]).map(text_of).collect();
                if self.shown.is_empty() {
                    turn.show(&text);
                }
                turn.add_text(&text, pick(item, &["id", "phase"]));
            }
            "function_call" => {
                let call = calls::read(text_of(&item["call_id"]), text_of(&item["name"]), &item["arguments"]);
                turn.add_call(call, pick(item, &["id"]));
            }
            // With only an id, it would refer to something that was not stored.
            "reasoning" if item[ENCRYPTED].is_string() || !items_of(&item["content"]).is_empty() => {
                turn.add_thought(pick(item, &["type", "id", "summary", "content", ENCRYPTED]).into());
            }
            _ => {}
        }
    }
}
