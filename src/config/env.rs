use std::collections::BTreeMap;

use crate::types::secrets::remember_variable;

/// Variables from every source that may set them. They are never written to the process's own environment.
#[derive(Debug, Clone, Default)]
pub(crate) struct Env {
    values: BTreeMap<String, (String, &'static str)>,
}

impl Env {
    /// Adds the variables that no stronger source has set. An empty value counts as unset.
    pub fn fill(&mut self, source: &'static str, variables: impl IntoIterator<Item = (String, String)>) {
        for (name, value) in variables {
            remember_variable(&name, value.trim());
            if !value.trim().is_empty() {
                self.values.entry(name).or_insert_with(|| (value.trim().to_owned(), source));
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(|(value, _)| value.as_str())
    }

    /// Where a variable came from, as in "from the environment".
    pub fn source(&self, name: &str) -> Option<&'static str> {
        self.values.get(name).map(|(_, source)| *source)
    }

    /// The process's environment, under `overrides`.
    pub fn of_process(overrides: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut env = Self::default();
        env.fill("the calling program", overrides);
        env.fill(
            "the environment",
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())),
        );
        env
    }
}
