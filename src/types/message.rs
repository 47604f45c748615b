//! The conversation, in a form that belongs to no provider. Journals store these types.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Image, Usage};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Message {
    User { text: String, images: Vec<Image> },
    Assistant(Reply),
    Tool { call_id: String, name: String, text: String, images: Vec<Image> },
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { text: text.into(), images: Vec::new() }
    }

    pub fn images(&self) -> &[Image] {
        match self {
            Self::User { images, .. } | Self::Tool { images, .. } => images,
            Self::Assistant(_) => &[],
        }
    }

    /// The size of its words.
    pub fn bytes(&self) -> usize {
        match self {
            Self::User { text, .. } | Self::Tool { text, .. } => text.len(),
            Self::Assistant(reply) => reply.text.len() + serde_json::json!(reply.calls).to_string().len(),
        }
    }
}

/// One turn of the model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Reply {
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    /// The output limit ended the reply, so it is not the model's last word.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cut_off: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub native: Option<Native>,
    /// `provider:name` of the model that answered.
    pub model: String,
    pub usage: Usage,
}

/// The parts of a turn that its provider wants back unchanged, and that no other provider may see.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Native {
    pub provider: String,
    pub data: Value,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ToolCall {
    pub id: String,
    pub name: String,
    /// Always an object, so that the history stays valid whatever the model sent.
    pub arguments: serde_json::Map<String, Value>,
    /// Why the arguments could not be read. Such a call is answered, never run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub malformed: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
}

impl ToolSpec {
    pub fn bytes(&self) -> usize {
        self.name.len() + self.description.len() + self.parameters.to_string().len()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlanStep {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(default)]
    pub done: bool,
}

/// How the name of a model starts whose replies come from a file.
pub(crate) const REPLAY: &str = "replay:";

impl Reply {
    /// A recorded one costs nothing.
    pub fn has_unknown_cost(&self) -> bool {
        self.usage.cost_usd.is_none() && !self.model.starts_with(REPLAY)
    }
}
