//! What earlier releases stored and printed. Each has a folder of fixtures, named by its version.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub(crate) const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

pub(crate) struct Release {
    pub(crate) folder: PathBuf,
}

impl Release {
    pub(crate) fn all() -> Vec<Self> {
        ["0.1.0"].into_iter().map(|version| Self { folder: Path::new(FIXTURES).join(version) }).collect()
    }

    pub(crate) fn path(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }

    #[track_caller]
    pub(crate) fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }
}

/// Asserts that `now` has every value of `before`, in the same place. It may have more fields.
#[track_caller]
pub(crate) fn assert_keeps_values(now: &Value, before: &Value, name: &str) {
    let lost = losses(now, before, name, |now, before| now == before);
    assert!(lost.is_empty(), "{}", lost.join("\n"));
}

/// Asserts that `now` has every field of `before`, with a value of the same type.
#[track_caller]
pub(crate) fn assert_keeps_fields(now: &Value, before: &Value, name: &str) {
    let same_type = |now: &Value, before: &Value| std::mem::discriminant(now) == std::mem::discriminant(before);
    let lost = losses(now, before, name, same_type);
    assert!(lost.is_empty(), "{}", lost.join("\n"));
}

fn losses(now: &Value, before: &Value, place: &str, agree: fn(&Value, &Value) -> bool) -> Vec<String> {
    let compare = |now: Option<&Value>, before: &Value, place: String| match now {
        Some(now) => losses(now, before, &place, agree),
        None => vec![format!("{place} is gone; it was {before}")],
    };
    match (now, before) {
        (Value::Object(now), Value::Object(before)) => {
            before.iter().flat_map(|(key, value)| compare(now.get(key), value, format!("{place}.{key}"))).collect()
        }
        (Value::Array(now), Value::Array(before)) => {
            let items = before.iter().enumerate();
            items.flat_map(|(index, value)| compare(now.get(index), value, format!("{place}[{index}]"))).collect()
        }
        _ if agree(now, before) => Vec::new(),
        _ => vec![format!("{place} is {now}; it was {before}")],
    }
}
