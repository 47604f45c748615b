//! The values in a secret file. Each program reads such a file in its own way, so every reading is remembered.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::known::{ends_as_secret, is_only_about, is_secret_variable, password_in, remember, remember_variable};
use super::shapes::{is_placeholder, is_plain, random_words, tokens_in_address};
use crate::types::text::pattern;

static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:export +|- +)?["']?([0-9A-Za-z_.-]+)["']?[ \t]*(?:=|:[ \t])[ \t]*(.*)$"#));

/// A variable, a command's output or a template's field.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\$\{.*\}.*|\$\(.*\)|\$[A-Z_]+|\{\{.*\}\}|<%.*%>)$"));

pub(crate) fn remember_file(name: &str, text: &str) {
    if let Ok(document @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
        return remember_json("", &document);
    }
    // This reading has the escapes, the references and the values of several lines.
    for (name, value) in dotenvy::from_read_iter(text.as_bytes()).flatten() {
        remember_pair(&name, &value);
    }
    let mut block = None;
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with("-----")) {
        // An old value that was commented out may still work. Prose has spaces.
        let setting = line.trim_start_matches(['#', ';', ' ']);
        let is_comment = setting != line;
        match ASSIGNMENT.captures(setting).map(|found| found.extract().1) {
            // YAML has the value on the lines that follow.
            Some([name, ">" | ">-" | "|" | "|-"]) => block = Some(name),
            Some([_, value]) if is_comment && value.contains(' ') && !value.starts_with(['"', '\'']) => {}
            Some([name, value]) if !value.trim_matches('=').is_empty() => {
                block = None;
                remember_assignment(setting, name, value);
            }
            _ if is_comment => {}
            _ => {
                if let Some(name) = block
                    && !line.ends_with(':')
                {
                    remember_variable(name, line);
                }
                remember_bare_line(name, line);
            }
        }
    }
}

fn remember_json(name: &str, value: &Value) {
    match value {
        Value::String(text) => remember_pair(name, text),
        Value::Array(items) => items.iter().for_each(|item| remember_json(name, item)),
        Value::Object(fields) => fields.iter().for_each(|(name, field)| remember_json(name, field)),
        _ => {}
    }
}

fn remember_assignment(line: &str, name: &str, written: &str) {
    let quoted = |quote: char| Some(written.strip_prefix(quote)?.rsplit_once(quote)?.0);
    let uncommented = written.split(" #").next().unwrap_or(written).trim();
    let value = quoted('"').or_else(|| quoted('\'')).unwrap_or(uncommented);
    if REFERENCE.is_match(value) {
        return;
    }
    remember_pair(name, value);
    remember_pair(name, written);
    // A value that is too plain to be hidden everywhere is hidden beside its name.
    if is_plain(value) && value.len() > "false".len() && ends_as_secret(name) && is_secret_variable(name, value) {
        remember(line);
    }
}

fn remember_pair(name: &str, value: &str) {
    remember_variable(name, value);
    if value.contains('\n') {
        return value.lines().for_each(|line| remember_bare_line("", line));
    }
    if value.contains("://") {
        tokens_in_address(value).for_each(remember);
    } else if random_words(value).next().is_some() && !is_only_about(name) && !is_placeholder(value) {
        remember(value);
    }
}

/// A line of a key, or of a file with fields in a fixed order.
fn remember_bare_line(file: &str, line: &str) {
    let words: Vec<&str> = line.split_whitespace().collect();
    for pair in words.windows(2).filter(|pair| pair[0] == "password") {
        remember_variable("PASSWORD", pair[1].trim_matches('"'));
    }
    if file.ends_with(".pgpass")
        && let Some(password) = line.splitn(5, ':').nth(4)
    {
        remember_variable("PASSWORD", password);
    } else if password_in(line).is_some() || words.len() == 1 {
        remember_pair("", line);
    }
}
