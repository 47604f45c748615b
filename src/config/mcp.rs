//! How an MCP server is defined: in an `[mcp.NAME]` table, or in the JSON files that editors read.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file::SettingsFile;
use crate::types::text::{from_saved, headline, pattern};

/// The files in which a repository may define servers, strongest first.
pub(crate) const SERVER_FILES: [&str; 3] = ["agent.toml", ".mcp.json", ".vscode/settings.json"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServerSettings {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// Seconds for the start, and for each call.
    pub timeout: Option<NonZeroU64>,
    pub disabled: bool,
}

impl ServerSettings {
    /// The servers in one of the [`SERVER_FILES`]. Each fault is a warning, and costs only what it touches.
    pub fn all_in(file: &str, bytes: &[u8], warnings: &mut Vec<String>) -> Vec<(String, Self)> {
        if file.ends_with(".toml") {
            // Its faults are reported with the other settings.
            return SettingsFile::parse(file, bytes).map(|parsed| Vec::from_iter(parsed.mcp)).unwrap_or_default();
        }
        let text = from_saved(bytes);
        if !text.contains("mcpServers") {
            return Vec::new();
        }
        let parsed = jsonc_parser::parse_to_value(&text, &Default::default())
            .inspect_err(|error| warnings.push(format!("The MCP servers in {file} are passed over: {error}")));
        let document = parsed.ok().flatten().map(plain_json).unwrap_or_default();
        let servers = document["mcpServers"].as_object().into_iter().flatten().filter_map(|(name, definition)| {
            let warn = |why: &String| {
                warnings.push(format!("The MCP server {} in {file} is passed over: {why}", headline(name, 80)));
            };
            Some((name.clone(), Self::of_json(definition.clone()).inspect_err(warn).ok()?))
        });
        servers.collect()
    }

    /// Editors add fields of their own, and count `timeout` in different units.
    fn of_json(mut definition: Value) -> Result<Self, String> {
        if definition["type"] == "sse" {
            return Err("it uses the SSE transport, and only stdio and streamable HTTP are spoken".into());
        }
        let fields = definition.as_object_mut().ok_or("it is no object")?;
        fields.retain(|name, _| ["command", "args", "env", "url", "headers", "disabled"].contains(&name.as_str()));
        serde_json::from_value(definition).map_err(|error| error.to_string())
    }

    /// With `${NAME}`, `${env:NAME}` and `${NAME:-default}` filled in. The error is a name that has no value.
    pub fn expanded(&self, value_of: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let variable = pattern(r"\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}");
        let mut expanded = self.clone();
        let Self { command, args, env, url, headers, .. } = &mut expanded;
        let mut missing = None;
        for text in command.iter_mut().chain(args).chain(env.values_mut()).chain(url).chain(headers.values_mut()) {
            let filled = variable.replace_all(text, |found: &regex::Captures<'_>| {
                value_of(&found[1]).or_else(|| Some(found.get(2)?.as_str().into())).unwrap_or_else(|| {
                    missing = Some(found[1].to_owned());
                    String::new()
                })
            });
            *text = filled.into_owned();
        }
        missing.map_or(Ok(expanded), Err)
    }
}

/// Numbers become text, which is how an argument or a variable takes them.
fn plain_json(value: jsonc_parser::JsonValue<'_>) -> Value {
    use jsonc_parser::JsonValue as Json;
    match value {
        Json::String(text) => text.into(),
        Json::Number(digits) => digits.into(),
        Json::Boolean(flag) => flag.into(),
        Json::Array(items) => items.into_iter().map(plain_json).collect(),
        Json::Object(fields) => fields.into_iter().map(|(name, value)| (name, plain_json(value))).collect(),
        Json::Null => Value::Null,
    }
}
