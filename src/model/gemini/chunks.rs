//! Reads a Gemini reply, streamed or whole.

use serde_json::Value;

use crate::model::calls;
use crate::model::failure::{Failure, Kind};
use crate::model::remote::CONTINUATION;
use crate::model::turn::{Dialect, Turn, count_of, items_of, pick, text_of};
use crate::types::Usage;

pub(super) const SIGNATURE: &str = "thoughtSignature";

#[derive(Default)]
pub(in crate::model) struct Chunks {
    /// It may come before the chunk that ends the reply.
    continuation: Option<String>,
}

impl Dialect for Chunks {
    fn chunk(&mut self, chunk: &Value, turn: &mut Turn<'_>) -> Result<(), Failure> {
        if let Some(reason) = chunk["promptFeedback"]["blockReason"].as_str() {
            return Err(Failure::new(Kind::Declined, format!("the provider blocked the prompt as `{reason}`")));
        }
        let count = |key| count_of(&chunk["usageMetadata"][key]);
        if count("promptTokenCount") > 0 {
            turn.usage = Usage {
                input_tokens: count("promptTokenCount"),
                cached_tokens: count("cachedContentTokenCount"),
                output_tokens: count("candidatesTokenCount").saturating_add(count("thoughtsTokenCount")),
                cost_usd: None,
            };
        }
        let candidate = &chunk["candidates"][0];
        items_of(&candidate["content"]["parts"]).iter().for_each(|part| add(part, turn));
        if let Some(token) = candidate[CONTINUATION].as_str() {
            self.continuation = Some(token.into());
        }
        let reason = text_of(&candidate["finishReason"]);
        let stopped = |kind| Err(Failure::new(kind, format!("the reply ended with `{reason}`")));
        match reason {
            "" | "FINISH_REASON_UNSPECIFIED" => {}
            "STOP" => turn.whole = true,
            "MAX_TOKENS" | "CONTINUATION" => {
                turn.whole = true;
                turn.cut_off = true;
                turn.continuation = if reason == "CONTINUATION" { self.continuation.take() } else { None };
            }
            "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" | "TOO_MANY_TOOL_CALLS" => {
                return stopped(Kind::BadCall);
            }
            // Another sample may be sound.
            "MALFORMED_RESPONSE" | "RECITATION" | "OTHER" => return stopped(Kind::Transient),
            _ => return stopped(Kind::Declined),
        }
        Ok(())
    }
}

fn add(part: &Value, turn: &mut Turn<'_>) {
    let call = &part["functionCall"];
    let mut own = pick(part, &[SIGNATURE]);
    if call.is_object() {
        own.extend(pick(call, &["id"]));
        turn.add_call(calls::read(text_of(&call["id"]), text_of(&call["name"]), &call["args"]), own);
    } else if part["thought"] != true {
        turn.show(text_of(&part["text"]));
        turn.add_text(text_of(&part["text"]), own);
    } else if !own.is_empty() {
        turn.add_thought(part.clone());
    }
}
