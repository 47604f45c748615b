//! Settings and variables as commands may have them.

use std::sync::LazyLock;

use regex::Regex;
use toml::{Table, Value};

use super::known::{is_only_about, is_secret_variable, password_in, passwords_in};
use super::redaction::find;
use super::shapes::{random_words, tokens_in_address};
use crate::types::text::pattern;

static EXPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[ \t]*(export|declare -x|typeset -x|set -gx|setenv) +"));

/// Whether a variable or a setting could be a credential, by its name or by its looks.
pub(crate) fn may_be_secret(name: &str, value: &str) -> bool {
    let is_random = if value.contains("://") {
        tokens_in_address(value).next().is_some()
    } else {
        !value.starts_with(['/', '~', '.']) && !is_only_about(name) && random_words(value).next().is_some()
    };
    let has_login =
        passwords_in(value).next().is_some() || (value.starts_with("http") && without_login(value) != value);
    is_secret_variable(name, value) || is_random || has_login || !find(value).is_empty()
}

/// Whether a script or a list of rules holds one. A line that only speaks of credentials does not count.
pub(crate) fn holds_credential(text: &str) -> bool {
    let sets_one = |line: &str| {
        setting_in(line).is_some_and(|(name, value)| {
            is_secret_variable(name, value) && (EXPORT.is_match(line) || random_words(value).next().is_some())
        })
    };
    !find(text).is_empty() || text.lines().any(sets_one)
}

/// `text` without the user names and passwords of its URLs.
pub(crate) fn without_login(text: &str) -> String {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"://(?:[^/\s:]*:[^\s]*|[^/\s]*)@"));
    let shorten = |found: &regex::Captures<'_>| {
        // As in `http://mirror:4873/@scope`.
        let is_path = found[0].contains("/@") && password_in(&found[0]).is_none();
        if is_path { found[0].to_owned() } else { "://".into() }
    };
    LOGIN.replace_all(text, shorten).into_owned()
}

/// A file of `name = value` lines, such as an `.npmrc` or a script that sets variables, without its credentials.
pub(crate) fn without_logins(text: &str) -> String {
    let holds_login = |line: &str| {
        let is_login = |(name, value)| may_be_secret(name, value) || ["extraheader", "npmAuthIdent"].contains(&name);
        setting_in(line).is_some_and(is_login) || !find(line).is_empty()
    };
    let cleaned = |line: String| match (holds_login(&line), EXPORT.is_match(&line)) {
        (false, _) => line,
        // A block of a script may not be empty.
        (true, true) => "true\n".into(),
        (true, false) => String::new(),
    };
    text.split_inclusive('\n').map(without_login).map(cleaned).collect()
}

/// The name and the value that `line` sets, unless the value is another variable's.
fn setting_in(line: &str) -> Option<(&str, &str)> {
    let line = line[EXPORT.find(line).map_or(0, |found| found.end())..].trim();
    let (name, value) = line.split_once('=').or_else(|| line.split_once(' '))?;
    // What stands before a colon is a registry's address.
    let name = name.trim_matches([' ', '"']).trim_end_matches(':').rsplit(':').next()?;
    let value = value.trim_matches([' ', '"', '\'']);
    let default = value.strip_prefix("${").and_then(|inner| inner.strip_suffix('}')?.split_once(":-"));
    let value = default.map_or(value, |(_, default)| default);
    let is_setting = !name.contains([' ', '[', '(', '$']) && !value.is_empty() && !value.starts_with('$');
    is_setting.then_some((name, value))
}

/// The same for TOML, in which a line may hold several settings, or a part of one.
pub(crate) fn toml_without_logins(table: Table) -> Table {
    table.into_iter().filter_map(|(name, value)| Some((name.clone(), value_without_logins(&name, value)?))).collect()
}

fn value_without_logins(name: &str, value: Value) -> Option<Value> {
    match value {
        Value::Table(table) => Some(toml_without_logins(table).into()),
        Value::Array(items) => {
            Some(Vec::from_iter(items.into_iter().filter_map(|item| value_without_logins(name, item))).into())
        }
        Value::String(text) => Some(without_login(&text)).filter(|text| !may_be_secret(name, text)).map(Into::into),
        other => Some(other),
    }
}
