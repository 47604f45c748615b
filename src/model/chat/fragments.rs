//! Joins the pieces of streamed tool calls, whose indexes and ids cannot be relied on.

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::model::calls;
use crate::model::turn::Fields;
use crate::types::ToolCall;

#[derive(Default)]
pub(super) struct Fragments {
    drafts: Vec<Draft>,
}

#[derive(Default)]
struct Draft {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extras: Fields,
}

impl Fragments {
    pub fn add(&mut self, fragment: &Value) {
        let piece = Draft::read(fragment);
        if piece.id.is_empty() && piece.name.is_empty() && piece.arguments.is_empty() && piece.extras.is_empty() {
            return;
        }
        let latest = |test: &dyn Fn(&Draft) -> bool| self.drafts.iter().rposition(test);
        let in_slot = |draft: &Draft| piece.index.is_none() || draft.index == piece.index;
        let open = latest(&|draft| in_slot(draft) && !piece.id.is_empty() && draft.id == piece.id);
        match open.or_else(|| latest(&in_slot)).filter(|at| !self.drafts[*at].is_ended_by(&piece)) {
            Some(at) => self.drafts[at].extend(piece),
            None => self.drafts.push(piece),
        }
    }

    pub fn add_whole(&mut self, call: &Value) {
        self.drafts.push(Draft::read(call));
    }

    pub fn is_empty(&self) -> bool {
        self.drafts.is_empty()
    }

    /// The calls, and the fields of each that are the provider's own.
    pub fn finish(self) -> (Vec<ToolCall>, Vec<Fields>) {
        let finish = |draft: Draft| (calls::read(&draft.id, &draft.name, &draft.arguments.into()), draft.extras);
        self.drafts.into_iter().map(finish).unzip()
    }
}

impl Draft {
    fn read(fragment: &Value) -> Self {
        let text = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let extras = fragment.as_object().into_iter().flatten();
        let extras = extras
            .filter(|(key, value)| !value.is_null() && !matches!(key.as_str(), "index" | "id" | "type" | "function"));
        Self {
            index: fragment["index"].as_u64(),
            id: text(&fragment["id"]),
            name: text(&fragment["function"]["name"]),
            arguments: text(&fragment["function"]["arguments"]),
            extras: extras.map(|(key, value)| (key.clone(), value.clone())).collect(),
        }
    }

    /// Whether `piece` starts another call. Some servers repeat the name in every piece, and some make up a new id.
    fn is_ended_by(&self, piece: &Self) -> bool {
        if piece.name.is_empty() || self.name.is_empty() {
            return false;
        }
        let new_id = !piece.id.is_empty() && !self.id.is_empty() && piece.id != self.id;
        let new_arguments = || {
            piece.arguments.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok()
        };
        new_id || piece.name != self.name || new_arguments()
    }

    fn extend(&mut self, piece: Self) {
        if self.id.is_empty() {
            self.id = piece.id;
        }
        if self.name.is_empty() {
            self.name = piece.name;
        }
        // Some servers open a call with empty arguments, and then stream the real ones.
        if self.arguments == "{}" && piece.arguments.starts_with('{') {
            self.arguments.clear();
        }
        self.arguments.push_str(&piece.arguments);
        self.extras.extend(piece.extras);
    }
}
