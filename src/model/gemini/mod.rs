//! Gemini's `generateContent` format.

mod chunks;

use std::collections::HashMap;

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::failure::Failure;
use super::interface::Request;
use super::remote::{Allowance, Wire};
use super::turn::{self, BLANK, Fields, Part, Reader, pick, with};
use crate::types::{Image, Message, Reply, ToolSpec};
use chunks::{Chunks, SIGNATURE};

/// `skip_thought_signature_validator` in base64, which stands in for the signature of a call made elsewhere.
const UNSIGNED: &str = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=";

pub(super) struct Gemini {
    spec: String,
    route: String,
    sends_limit: bool,
}

impl Gemini {
    pub fn new(spec: &str, model: &str) -> Self {
        // Aliases such as `gemini-flash-latest` are not on v1.
        let route = format!("/v1beta/models/{}:streamGenerateContent?alt=sse", model.trim_start_matches("models/"));
        Self { spec: spec.into(), route, sends_limit: true }
    }

    fn contents(&self, messages: &[Message]) -> Value {
        let mut contents: Vec<(&str, Vec<Value>)> = Vec::new();
        let mut ids = HashMap::new();
        let mut after_result = false;
        for message in messages {
            match message {
                Message::User { text, images } => {
                    let text = json!({"text": if text.is_empty() { BLANK } else { text }});
                    contents.push(("user", [text].into_iter().chain(images.iter().map(picture)).collect()));
                }
                Message::Assistant(reply) => contents.push(("model", self.parts(reply, &mut ids))),
                Message::Tool { call_id, name, text, .. } => {
                    let id = ids.remove(call_id.as_str()).unwrap_or_default();
                    let part =
                        json!({"functionResponse": with(json!({"name": name, "response": {"output": text}}), id)});
                    // The results of one reply must make up one turn, with nothing else in it.
                    match contents.last_mut() {
                        Some((_, parts)) if after_result => parts.push(part),
                        _ => contents.push(("user", vec![part])),
                    }
                }
            }
            after_result = matches!(message, Message::Tool { .. });
        }
        contents.into_iter().map(|(role, parts)| json!({"role": role, "parts": parts})).collect()
    }

    /// Notes in `ids` the id that Gemini gave each call, if it gave one, for the result to echo.
    fn parts<'a>(&self, reply: &'a Reply, ids: &mut HashMap<&'a str, Fields>) -> Vec<Value> {
        let render = |part: Part<'a>| match part {
            Part::Thought(part) => part,
            Part::Text(text, own) => with(json!({"text": text}), own),
            Part::Call(call, own) => {
                let own = Value::Object(own);
                ids.insert(&call.id, pick(&own, &["id"]));
                let function = with(json!({"name": call.name, "args": call.arguments}), pick(&own, &["id"]));
                with(json!({"functionCall": function}), pick(&own, &[SIGNATURE]))
            }
        };
        let mut parts: Vec<Value> = turn::parts(reply, &self.spec).into_iter().map(render).collect();
        if let Some(first) = parts.iter_mut().find(|part| part["functionCall"].is_object())
            && first[SIGNATURE].is_null()
        {
            first[SIGNATURE] = UNSIGNED.into();
        }
        parts
    }
}

impl Wire for Gemini {
    type Reader<'a> = Reader<'a, Chunks>;
    const THOUGHT_WORDS: &'static [&'static str] = &["signature", "thought_signature"];

    fn route(&self) -> &str {
        &self.route
    }

    fn authorize(&self, request: RequestBuilder, key: &str) -> RequestBuilder {
        request.header("x-goog-api-key", key)
    }

    fn body(&self, request: &Request<'_>, allowance: &Allowance) -> Value {
        let mut body = json!({});
        if !request.system.is_empty() {
            body["systemInstruction"] = json!({"parts": [{"text": request.system}]});
        }
        if !request.tools.is_empty() {
            body["tools"] = json!([{"functionDeclarations": request.tools.iter().map(tool).collect::<Value>()}]);
        }
        if self.sends_limit {
            body["generationConfig"]["maxOutputTokens"] = allowance.output.into();
        }
        if let Some(effort) = &allowance.effort {
            body["generationConfig"]["thinkingConfig"]["thinkingLevel"] = effort.as_str().to_uppercase().into();
        }
        body["contents"] = self.contents(request.messages);
        body
    }

    fn adapt(&mut self, failure: &Failure, _: &Request<'_>) -> Option<String> {
        if !self.sends_limit || !(failure.names("maxOutputTokens") || failure.names("max_output_tokens")) {
            return None;
        }
        self.sends_limit = false;
        Some("without `maxOutputTokens`".into())
    }
}

fn picture(image: &Image) -> Value {
    json!({"inlineData": {"mimeType": image.media_type, "data": image.base64}})
}

fn tool(spec: &ToolSpec) -> Value {
    json!({"name": spec.name, "description": spec.description, "parametersJsonSchema": spec.parameters})
}
