//! Makes a server's tool into one that every provider takes, since one that is refused fails the whole request.

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::types::ToolSpec;
use crate::types::text::{headline, shorten};

/// Providers take 128, and the agent has tools of its own.
pub(super) const MOST_TOOLS: usize = 110;
const NAME_BYTES: usize = 64;
const DESCRIPTION_BYTES: usize = 2000;
const SCHEMA_BYTES: usize = 20_000;
const TYPES: [&str; 7] = ["object", "array", "string", "number", "integer", "boolean", "null"];
const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

pub(super) struct Adapted {
    /// What the server calls it.
    pub name: String,
    /// The tool as the model gets it.
    pub spec: ToolSpec,
}

pub(super) fn adapt(server: &str, tool: &Value, is_taken: impl Fn(&str) -> bool) -> Result<Adapted, String> {
    let own_name = tool["name"].as_str().filter(|name| !name.is_empty()).ok_or("it has no name")?;
    let parameters = parameters(&tool["inputSchema"]).map_err(|why| format!("{} {why}", headline(own_name, 80)))?;
    let whole = format!("{server}__{own_name}");
    let mut name = whole.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        name.insert(0, '_');
    }
    if name.len() > NAME_BYTES || is_taken(&name) {
        name.truncate(NAME_BYTES - 9);
        name += &format!("_{:.8x}", Sha256::digest(&whole));
    }
    let description = tool["description"].as_str().filter(|text| !text.trim().is_empty()).unwrap_or(own_name);
    let description = shorten(description.trim(), DESCRIPTION_BYTES).into();
    Ok(Adapted { name: own_name.into(), spec: ToolSpec { name, description, parameters } })
}

fn parameters(given: &Value) -> Result<Value, String> {
    let mut schema = if given.is_null() { json!({}) } else { given.clone() };
    mend(&mut schema, given);
    let top = schema.as_object_mut().ok_or("has a schema that is no object")?;
    if top.get("type").is_some_and(|kind| kind.is_string() && kind != "object") {
        return Err("takes arguments that are no object".into());
    }
    // At the top, providers take only properties. The server still checks the call against its own schema.
    let mut properties = Map::new();
    let branches: Vec<_> = COMBINATORS.iter().filter_map(|word| top.shift_remove(*word)).collect();
    let branches = branches.iter().filter_map(Value::as_array).flatten().map(|branch| &branch["properties"]);
    properties.extend(branches.chain(top.get("properties")).filter_map(Value::as_object).flat_map(Map::clone));
    top.retain(|word, _| !["not", "enum", "const"].contains(&word.as_str()));
    if let Some(Value::Array(required)) = top.get_mut("required") {
        required.retain(|name| name.as_str().is_some_and(|name| properties.contains_key(name)));
    }
    top.extend([("type".into(), "object".into()), ("properties".into(), properties.into())]);
    if schema.to_string().len() > SCHEMA_BYTES {
        return Err(format!("has a schema of more than {SCHEMA_BYTES} bytes"));
    }
    Ok(schema)
}

/// Drops what is no valid JSON Schema, which only makes the schema admit more.
fn mend(schema: &mut Value, root: &Value) {
    let Some(fields) = schema.as_object_mut() else { return };
    let is_type = |name: &Value| name.as_str().is_some_and(|name| TYPES.contains(&name));
    fields.retain(|word, value| match word.as_str() {
        "$schema" | "$id" => false,
        "$ref" => value.as_str().and_then(|target| root.pointer(target.strip_prefix('#')?)).is_some(),
        "type" => is_type(value) || value.as_array().is_some_and(|names| names.iter().all(is_type)),
        "required" | "enum" | "allOf" | "anyOf" | "oneOf" => value.as_array().is_some_and(|items| !items.is_empty()),
        "properties" | "items" => value.is_object(),
        "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
        "description" | "title" | "pattern" | "format" => value.is_string(),
        _ => true,
    });
    if fields.get("type").is_some_and(|kind| kind == "array") {
        fields.entry("items").or_insert(json!({}));
    }
    for (word, value) in fields {
        let inner: Vec<&mut Value> = match (word.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => named.values_mut().collect(),
            (word, Value::Array(branches)) if COMBINATORS.contains(&word) => branches.iter_mut().collect(),
            ("items" | "additionalProperties", one) if one.is_object() => vec![one],
            _ => Vec::new(),
        };
        for schema in inner {
            if !schema.is_object() {
                *schema = json!({});
            }
            mend(schema, root);
        }
    }
}
