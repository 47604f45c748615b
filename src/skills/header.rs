//! The YAML at the top of a `SKILL.md`.

use serde_json::Value;

pub(super) struct Header {
    /// On one line.
    pub description: String,
    /// Whether only a person may start the skill.
    pub is_for_people: bool,
}

impl Header {
    pub fn of(text: &str) -> Option<Self> {
        let mut lines = text.trim_start().lines();
        lines.next().filter(|line| line.trim_end() == "---")?;
        let lines: Vec<_> = lines.take_while(|line| line.trim_end() != "---").collect();
        let parsed: Value = serde_saphyr::from_str(&lines.join("\n")).unwrap_or_default();
        // People write `description: Use when: …`, which is no YAML, and which other agents take.
        let as_typed =
            |key: &str| lines.iter().find_map(|line| line.strip_prefix(key)?.strip_prefix(':')).map(str::trim);
        let description = parsed["description"].as_str().or_else(|| as_typed("description"))?;
        let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
        let is_for_people =
            parsed["disable-model-invocation"] == true || as_typed("disable-model-invocation") == Some("true");
        if description.is_empty() { None } else { Some(Self { description, is_for_people }) }
    }
}
