//! The result of a call, as the protocol spells it and as a model takes it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::types::Image;
use crate::types::limits::SHOWN_PICTURE_BYTES;

const MOST_PICTURES: usize = 4;

#[derive(Default)]
pub(crate) struct Content {
    pub text: String,
    pub images: Vec<Image>,
    pub is_error: bool,
    /// The result as a JSON object, of a tool that is served.
    pub structured: Option<Value>,
}

impl Content {
    pub fn error(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_error: true, ..Self::default() }
    }

    pub(super) fn of_result(result: &Value) -> Self {
        let mut lines = Vec::new();
        let mut images = Vec::new();
        for block in result["content"].as_array().into_iter().flatten() {
            let inner = block.get("resource").unwrap_or(block);
            let encoded = inner["data"].as_str().or(inner["blob"].as_str());
            let bytes = encoded.and_then(|encoded| BASE64_STANDARD.decode(encoded).ok()).unwrap_or_default();
            let fits = bytes.len() <= SHOWN_PICTURE_BYTES && images.len() < MOST_PICTURES;
            let kind = inner["mimeType"].as_str().or(inner["type"].as_str()).unwrap_or("content");
            match (inner["text"].as_str(), Image::of(&bytes), inner["uri"].as_str()) {
                (Some(text), ..) => lines.push(text.to_owned()),
                (None, Some(picture), _) if fits => images.push(picture),
                (None, _, Some(uri)) => lines.push(format!("[{kind} at {uri}]")),
                // A block of a kind that is not known here may still say something to a model.
                (None, _, None) if encoded.is_none() => lines.push(block.to_string()),
                (None, _, None) => lines.push(format!("[{kind} of {} bytes, not shown]", bytes.len())),
            }
        }
        if lines.is_empty() {
            lines.push(match &result["structuredContent"] {
                Value::Null if images.is_empty() => "Done, with no output.".into(),
                Value::Null => "The result is a picture.".into(),
                structured => structured.to_string(),
            });
        }
        Self { text: lines.join("\n"), images, is_error: result["isError"] == true, structured: None }
    }

    pub(super) fn into_result(self) -> Value {
        let picture = |image: Image| json!({"type": "image", "data": image.base64, "mimeType": image.media_type});
        let blocks =
            [json!({"type": "text", "text": self.text})].into_iter().chain(self.images.into_iter().map(picture));
        let mut result = json!({"content": blocks.collect::<Value>(), "isError": self.is_error});
        if let Some(structured) = self.structured {
            result["structuredContent"] = structured;
        }
        result
    }
}
