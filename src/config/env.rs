use std::collections::BTreeMap;

use crate::types::secrets::remember_variable;
use crate::types::{Error, Result};

/// The one source that lies in the repository's folder.
pub(super) const DOTENV: &str = ".env";
pub(super) const ENVIRONMENT: &str = "the environment";

/// Those that are text.
pub(crate) fn process_variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
}

/// Variables from every source that may set them. They are never written to the process's own environment.
#[derive(Debug, Clone, Default)]
pub(crate) struct Env {
    /// For each name, the strongest first.
    values: BTreeMap<String, Vec<Value>>,
}

#[derive(Debug, Clone)]
struct Value {
    text: String,
    source: &'static str,
}

impl Env {
    /// Adds a source that is weaker than those so far. An empty value counts as unset.
    pub fn fill(&mut self, source: &'static str, variables: impl IntoIterator<Item = (String, String)>) {
        for (name, value) in variables {
            let text = value.trim();
            remember_variable(&name, text);
            if !text.is_empty() {
                self.values.entry(name).or_default().push(Value { text: text.into(), source });
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        Some(&self.values.get(name)?.first()?.text)
    }

    /// Where a variable came from, as in "from the environment".
    pub fn source(&self, name: &str) -> Option<&'static str> {
        Some(self.values.get(name)?.first()?.source)
    }

    pub fn is_from_dotenv(&self, name: &str) -> bool {
        self.source(name) == Some(DOTENV)
    }

    /// The address in `name`, for a key from `key_source`. One in `.env` may be meant for the project's own program,
    /// so it gets only a key from `.env`.
    pub fn endpoint(&self, name: &str, key_source: Option<&str>) -> Result<Option<&str>> {
        let source = match key_source {
            Some(source) if source != DOTENV && self.is_from_dotenv(name) => source,
            _ => return Ok(self.get(name)),
        };
        let own = self.values.get(name).into_iter().flatten().find(|value| value.source != DOTENV);
        own.map(|value| Some(value.text.as_str())).ok_or_else(|| {
            Error::usage(
                format!("{name} is from .env, and a key from {source} is not sent there"),
                format!("put the key in .env too, or name your own address with `agent config set {name}`"),
            )
        })
    }

    /// The process's environment, under `overrides`.
    pub fn of_process(overrides: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut env = Self::default();
        env.fill("the calling program", overrides);
        env.fill(ENVIRONMENT, process_variables());
        env
    }
}
