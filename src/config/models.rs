//! What only the user may say about models.

use std::num::NonZeroU64;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::Env;
use crate::types::{self, Effort, Options};

/// A `[models."PROVIDER:NAME"]` table. Prices are in USD for a million tokens.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelSettings {
    #[serde(deserialize_with = "price")]
    pub input: Option<f64>,
    #[serde(deserialize_with = "price")]
    pub cached: Option<f64>,
    #[serde(deserialize_with = "price")]
    pub cache_write: Option<f64>,
    #[serde(deserialize_with = "price")]
    pub output: Option<f64>,
    pub context: Option<NonZeroU64>,
    pub max_output: Option<NonZeroU64>,
}

fn price<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(deserializer)? {
        price if price.is_finite() && price >= 0.0 => Ok(Some(price)),
        _ => Err(D::Error::custom("a price must be a number of 0 or more")),
    }
}

pub(super) fn fallbacks(given: &[String], env: &Env, configured: Vec<String>) -> Vec<String> {
    match env.get("AGENT_FALLBACK") {
        _ if !given.is_empty() => given.to_vec(),
        Some(list) => list.split(',').map(str::trim).filter(|spec| !spec.is_empty()).map(Into::into).collect(),
        None => configured,
    }
}

pub(super) fn effort(given: Option<&Effort>, env: &Env, configured: Option<Effort>) -> types::Result<Option<Effort>> {
    match (given, env.get("AGENT_EFFORT")) {
        (Some(given), _) => Ok(Some(given.clone())),
        (None, Some(level)) => {
            level.parse().map(Some).map_err(|why| types::Error::usage("AGENT_EFFORT is not valid", why))
        }
        (None, None) => Ok(configured),
    }
}

/// A worker from the settings gives way to a model that a flag names.
pub(super) fn worker(options: &Options, env: &Env, configured: Option<String>) -> Option<String> {
    let usual = env.get("AGENT_WORKER").map(Into::into).or(configured);
    let names_a_model = options.models.model.is_some() || options.escalate.is_some();
    let worker = options.worker.clone().or(if names_a_model { None } else { usual })?;
    Some(worker.trim().to_owned()).filter(|worker| !worker.is_empty() && worker != Options::NO_WORKER)
}
