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
        let description = value(&lines, "description")?.split_whitespace().collect::<Vec<_>>().join(" ");
        let is_for_people = value(&lines, "disable-model-invocation")
            .is_some_and(|flag| flag.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("true")));
        if description.is_empty() { None } else { Some(Self { description, is_for_people }) }
    }
}

/// Each key is read alone, and plain text as it is typed: people write `Use when: …` and `for #42`, which other agents take.
fn value(lines: &[&str], key: &str) -> Option<String> {
    let mut lines = lines.iter();
    let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    let typed = rest.fold(first.to_owned(), |text, line| text + "\n" + line);
    if !typed.trim_start().starts_with(['"', '\'', '>', '|']) {
        return Some(typed);
    }
    let parsed: Value = serde_saphyr::from_str(&format!("text:{typed}")).unwrap_or_default();
    Some(parsed["text"].as_str().map_or(typed, Into::into))
}
