//! The MCP servers in a repository's files: `agent.toml`, and the JSON that editors read.

use serde_json::Value;

use super::ServerSettings;
use super::file::SettingsFile;
use crate::types::text::{from_saved, headline};

/// The files in which a repository may define servers, strongest first.
pub(crate) const SERVER_FILES: [&str; 3] = ["agent.toml", ".mcp.json", ".vscode/settings.json"];

/// The servers in one of the [`SERVER_FILES`]. Each fault is a warning, and costs only what it touches.
pub(crate) fn servers_in(file: &str, bytes: &[u8], warnings: &mut Vec<String>) -> Vec<(String, ServerSettings)> {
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
        Some((name.clone(), of_json(definition.clone()).inspect_err(warn).ok()?))
    });
    servers.collect()
}

/// Editors add fields of their own, and count `timeout` in different units.
fn of_json(mut definition: Value) -> Result<ServerSettings, String> {
    if definition["type"] == "sse" {
        return Err("it uses the SSE transport, and only stdio and streamable HTTP are spoken".into());
    }
    let fields = definition.as_object_mut().ok_or("it is no object")?;
    fields.retain(|name, _| ["command", "args", "env", "url", "headers", "disabled"].contains(&name.as_str()));
    serde_json::from_value(definition).map_err(|error| error.to_string())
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
