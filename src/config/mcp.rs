//! How an MCP server is defined.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use crate::types::text::pattern;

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
