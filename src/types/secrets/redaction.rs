//! Hides the credentials that are known, or can be told by their looks.

use std::borrow::Cow;
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::known;
use super::shapes::{self, Found};

/// What stands in for a secret. It is written in two halves so that the agent can edit this file.
pub(crate) const MARKER: &str = concat!("[redacted", "-by-agent]");

/// Every credential in `text`, in order. Two may overlap.
pub(crate) fn find(text: &str) -> Vec<Found> {
    let mut found = shapes::find(text);
    found.extend(known::find(text).into_iter().map(|at| Found { kind: "a secret of the user's", at }));
    found.sort_by_key(|one| one.at.start);
    found
}

/// `text` with [`MARKER`] in place of each credential. Lines keep their numbers.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    let found = find(text);
    if found.is_empty() { text.into() } else { hide(text, 0..text.len(), found).into() }
}

/// A part of `text`, without what was found in the whole.
pub(super) fn hide(text: &str, part: Range<usize>, found: Vec<Found>) -> String {
    let mut clean = String::with_capacity(part.len());
    let mut done = part.start;
    for Found { at, .. } in found {
        let start = at.start.max(done);
        let end = at.end.min(part.end);
        if start < end {
            clean += &text[done..start];
            clean += &vec![MARKER; text[start..end].split('\n').count()].join("\n");
            done = end;
        }
    }
    clean + &text[done..part.end]
}

/// `value` with every string in it redacted.
pub(crate) fn redacted<T: Serialize + DeserializeOwned>(value: T) -> serde_json::Result<T> {
    let mut json = serde_json::to_value(&value)?;
    if redact_json(&mut json) { serde_json::from_value(json) } else { Ok(value) }
}

/// Redacts every string in `value`, and says whether any changed.
pub(crate) fn redact_json(value: &mut Value) -> bool {
    redact_within(value, false)
}

/// `native` is the part of a reply that goes back to its provider, who checks what it signed or encrypted.
fn redact_within(value: &mut Value, native: bool) -> bool {
    const SEALED: [&str; 4] = ["signature", "thoughtSignature", "thought_signature", "encrypted_content"];
    const OBJECT_IDS: [&str; 6] = ["base", "commit", "tree", "base_tree", "start_tree", "proposed_tree"];
    let mut changed = false;
    match value {
        Value::String(text) => {
            if let Cow::Owned(clean) = redact(text) {
                (*text, changed) = (clean, true);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| changed |= redact_within(item, native)),
        // The signature of a thinking block covers its words too.
        Value::Object(fields)
            if native && fields.get("type").is_some_and(|kind| kind == "thinking" || kind == "redacted_thinking") => {}
        Value::Object(fields) => {
            let is_an_image = fields.contains_key("media_type");
            for (name, field) in fields {
                // A variable like CACHE_KEY may hold the commit that the run starts from.
                let is_id = OBJECT_IDS.contains(&name.as_str())
                    && field.as_str().is_some_and(|id| id.bytes().all(|digit| digit.is_ascii_hexdigit()));
                if !(is_id || (is_an_image && name == "base64") || (native && SEALED.contains(&name.as_str()))) {
                    changed |= redact_within(field, native || name == "native");
                }
            }
        }
        _ => {}
    }
    changed
}
