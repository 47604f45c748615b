//! What is known of each model: the built-in data, under the user's own.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::config::ModelSettings;
use crate::types::{Effort, Error, Result, Usage};

/// More is seldom of use in one step, and what is reserved counts against the window and against rate limits.
const USUAL_OUTPUT: u64 = 32_000;
const UNKNOWN_OUTPUT: u64 = 16_000;

static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| toml::from_str(include_str!("catalogue.toml")).expect("the built-in catalogue is valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Catalogue {
    defaults: BTreeMap<String, String>,
    models: BTreeMap<String, ModelSettings>,
    long_prompts: BTreeMap<String, LongPrompt>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct LongPrompt {
    above: u64,
    price: Price,
}

/// In USD for a million tokens.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Price {
    input: f64,
    cached: Option<f64>,
    cache_write: Option<f64>,
    output: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    /// For the request and the reply together.
    pub context: Option<u64>,
    /// The user's limit on a reply, which no effort changes.
    own_output: Option<u64>,
    /// The model's.
    most_output: Option<u64>,
    /// In place of the usual limit, for a provider that punishes what is reserved.
    pub sparing_output: Option<u64>,
    pub price: Option<Price>,
    long_prompt: Option<LongPrompt>,
}

pub(super) fn default_model(provider: &str) -> Option<&'static str> {
    CATALOGUE.defaults.get(provider).map(String::as_str)
}

impl Facts {
    pub fn of(spec: &str, own: &ModelSettings) -> Result<Self> {
        let known = CATALOGUE.models.get(spec).copied().unwrap_or_default();
        let has_own_price = [own.input, own.cached, own.cache_write, own.output].iter().any(Option::is_some);
        let cached = own.cached.or(known.cached);
        let cache_write = own.cache_write.or(known.cache_write);
        let rates = own.input.or(known.input).zip(own.output.or(known.output));
        if has_own_price && rates.is_none() {
            let cause = format!("the price of {spec} in config.toml is incomplete");
            return Err(Error::usage(cause, "give both `input` and `output`"));
        }
        Ok(Self {
            context: own.context.or(known.context).map(NonZeroU64::get),
            own_output: own.max_output.map(NonZeroU64::get),
            most_output: known.max_output.map(NonZeroU64::get),
            sparing_output: None,
            price: rates.map(|(input, output)| Price { input, cached, cache_write, output }),
            long_prompt: if has_own_price { None } else { CATALOGUE.long_prompts.get(spec).copied() },
        })
    }

    /// The tokens that are kept for the reply. Reasoning counts against them.
    pub fn output(&self, effort: Option<&Effort>) -> u64 {
        let usual = self.sparing_output.unwrap_or(self.most_output.map_or(UNKNOWN_OUTPUT, |_| USUAL_OUTPUT));
        let raised = match effort {
            Some(effort) if effort.is_above_high() => usual * 2,
            Some(effort) if effort.is_high_or_more() => usual * 3 / 2,
            _ => usual,
        };
        let wanted = self.own_output.unwrap_or(raised.min(self.most_output.unwrap_or(u64::MAX)));
        wanted.min(self.context.map_or(u64::MAX, |context| context.div_ceil(4)))
    }

    pub fn window(&self, effort: Option<&Effort>) -> Option<u64> {
        Some(self.context? - self.output(effort))
    }

    /// `written` is the part of the input that went into the cache.
    pub fn cost(&self, usage: &Usage, written: u64) -> Option<f64> {
        let long = self.long_prompt.filter(|long| usage.input_tokens > long.above);
        let Price { input, cached, cache_write, output } = long.map(|long| long.price).or(self.price)?;
        // A server that counts no tokens still charges for them.
        if usage.input_tokens == 0 && input > 0.0 {
            return None;
        }
        let fresh = usage.input_tokens.saturating_sub(usage.cached_tokens).saturating_sub(written);
        let amounts = [
            (fresh, input),
            (usage.cached_tokens, cached.unwrap_or(input)),
            (written, cache_write.unwrap_or(input)),
            (usage.output_tokens, output),
        ];
        Some(amounts.iter().map(|(tokens, rate)| *tokens as f64 * rate).sum::<f64>() / 1e6)
    }
}
