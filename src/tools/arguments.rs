//! A tool's parameters, from which come both its schema and the check of a call.

use serde_json::{Map, Value, json};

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
}

impl Kind {
    pub const fn required(self, name: &'static str) -> Parameter {
        Parameter { name, kind: self, required: true }
    }

    pub const fn optional(self, name: &'static str) -> Parameter {
        Parameter { name, kind: self, required: false }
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
    json!({"type": "object", "properties": parameters.iter().map(property).collect::<Map<_, _>>(), "required": required})
}

/// Arguments that fit their tool: the required ones are there, and each has its type.
pub(super) struct Arguments<'a>(&'a Map<String, Value>);

impl<'a> Arguments<'a> {
    pub fn check(tool: &str, parameters: &[Parameter], given: &'a Map<String, Value>) -> Result<Self, String> {
        let fault =
            parameters.iter().find_map(|one| match argument(given, one.name).filter(|value| !value.is_null()) {
                None if one.required => Some(format!("`{}` is missing", one.name)),
                Some(value) if !one.kind.admits(value) => {
                    Some(format!("`{}` is no valid {}", one.name, one.kind.json_type()))
                }
                _ => None,
            });
        let Some(fault) = fault else { return Ok(Self(given)) };
        let names: Vec<_> =
            parameters.iter().map(|one| [one.name, if one.required { "" } else { "?" }].concat()).collect();
        Err(format!("{fault}. Call {tool}({}).", names.join(", ")))
    }

    /// Empty if it was left out.
    pub fn text(&self, name: &str) -> &'a str {
        argument(self.0, name).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.0.get(name).and_then(as_number)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.value(name) == true
    }

    pub fn value(&self, name: &str) -> Value {
        self.0.get(name).map(unquoted).unwrap_or_default()
    }
}

/// Small models give `find_symbol` its name as they give `search_code` its text.
fn argument<'a>(given: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    given.get(name).or_else(|| given.get("query").filter(|_| name == "name"))
}

/// Small models often send `"12"` for `12`.
fn unquoted(value: &Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone())
}

fn as_number(value: &Value) -> Option<usize> {
    unquoted(value).as_f64().filter(|number| *number >= 0.0).map(|number| number as usize)
}
