//! A tool's parameters, from which come both its schema and the check of a call.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use crate::types::text::headline;

const MOST_FAULTS: usize = 5;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text,
    Number,
    Flag,
    /// A list whose items have this schema.
    List(fn() -> Value),
}

pub(super) struct Parameter {
    pub name: &'static str,
    kind: Kind,
    required: bool,
    /// One that is not is understood, since models know it from other agents, but costs no request any bytes.
    is_listed: bool,
    other_name: Option<&'static str>,
}

impl Parameter {
    pub const fn or_named(self, other_name: &'static str) -> Self {
        Self { other_name: Some(other_name), ..self }
    }

    /// What it was given, under either name. A null is as good as nothing.
    fn values<'a>(&self, given: &'a Map<String, Value>) -> Vec<&'a Value> {
        let names = [self.name].into_iter().chain(self.other_name);
        names.filter_map(|name| given.get(name)).filter(|value| !value.is_null()).collect()
    }

    fn fault(&self, given: &Map<String, Value>) -> Option<String> {
        let name = self.name;
        match self.values(given)[..] {
            [] if self.required => Some(format!("`{name}` is missing")),
            [one, other] if one != other => Some(format!("`{name}` and `{}` differ", self.other_name?)),
            [value, ..] if !self.kind.admits(value) => Some(format!("`{name}` is no valid {}", self.kind.json_type())),
            _ => None,
        }
    }
}

impl Kind {
    pub const fn required(self, name: &'static str) -> Parameter {
        Parameter { required: true, ..self.optional(name) }
    }

    pub const fn optional(self, name: &'static str) -> Parameter {
        Parameter { name, kind: self, required: false, is_listed: true, other_name: None }
    }

    pub const fn unlisted(self, name: &'static str) -> Parameter {
        Parameter { is_listed: false, ..self.optional(name) }
    }

    fn json_type(self) -> &'static str {
        match self {
            Self::Text => "string",
            Self::Number => "integer",
            Self::Flag => "boolean",
            Self::List(_) => "array",
        }
    }

    fn admits(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Number => as_number(value).is_some(),
            Self::Flag => unquoted(value).is_boolean(),
            Self::List(_) => unquoted(value).is_array(),
        }
    }
}

pub(super) fn schema(parameters: &[Parameter]) -> Value {
    let property = |parameter: &Parameter| {
        let mut schema = json!({"type": parameter.kind.json_type()});
        if let Kind::List(items) = parameter.kind {
            schema["items"] = items();
        }
        (parameter.name.to_owned(), schema)
    };
    let required: Vec<_> = parameters.iter().filter(|one| one.required).map(|one| one.name).collect();
    let properties: Map<_, _> = parameters.iter().filter(|one| one.is_listed).map(property).collect();
    json!({"type": "object", "properties": properties, "required": required})
}

/// Arguments that fit their tool: it knows each, the required ones are there, and each has its type.
pub(super) struct Arguments<'a>(HashMap<&'static str, &'a Value>);

impl<'a> Arguments<'a> {
    pub fn check(tool: &str, parameters: &[Parameter], given: &'a Map<String, Value>) -> Result<Self, String> {
        let is_known = |name: &str| parameters.iter().any(|one| one.name == name || one.other_name == Some(name));
        let unknown = given.iter().filter(|(name, value)| !is_known(name) && !value.is_null());
        let unknown =
            unknown.take(MOST_FAULTS).map(|(name, _)| format!("there is no argument `{}`", headline(name, 80)));
        let faults: Vec<_> = parameters.iter().filter_map(|one| one.fault(given)).chain(unknown).collect();
        if faults.is_empty() {
            return Ok(Self(
                parameters.iter().filter_map(|one| Some((one.name, *one.values(given).first()?))).collect(),
            ));
        }
        let listed = parameters.iter().filter(|one| one.is_listed);
        let names: Vec<_> = listed.map(|one| [one.name, if one.required { "" } else { "?" }].concat()).collect();
        Err(format!("Not done: {}. Call {tool}({}).", faults.join("; "), names.join(", ")))
    }

    /// Empty if it was left out.
    pub fn text(&self, name: &str) -> &'a str {
        self.0.get(name).and_then(|value| value.as_str()).unwrap_or_default()
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        as_number(self.0.get(name)?)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.value(name) == true
    }

    pub fn value(&self, name: &str) -> Value {
        self.0.get(name).map(|value| unquoted(value)).unwrap_or_default()
    }
}

/// Small models often send `"12"` for `12`.
fn unquoted(value: &Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone())
}

fn as_number(value: &Value) -> Option<usize> {
    unquoted(value).as_f64().filter(|number| *number >= 0.0).map(|number| number as usize)
}
