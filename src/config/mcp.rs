//! How an MCP server is defined.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use super::Env;
use crate::types::text::pattern;

const VARIABLE: &str = r"\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}";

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
    /// A variable from `.env` that would decide where a header from elsewhere is sent.
    pub fn address_from_dotenv(&self, env: &Env) -> Option<String> {
        let variable = pattern(VARIABLE);
        let names = |text: &str| Vec::from_iter(variable.captures_iter(text).map(|found| found[1].to_owned()));
        let is_from_dotenv = |text: &String| {
            let names = names(text);
            !names.is_empty() && names.iter().all(|name| env.is_from_dotenv(name))
        };
        if self.headers.values().chain(&self.url).all(is_from_dotenv) {
            return None;
        }
        names(self.url.as_ref()?.split('?').next()?).into_iter().find(|name| env.is_from_dotenv(name))
    }

    /// With `${NAME}`, `${env:NAME}` and `${NAME:-default}` filled in. The error is a name that has no value.
    pub fn expanded(&self, value_of: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let variable = pattern(VARIABLE);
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
