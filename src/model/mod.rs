//! The models. A provider is a [`remote::Wire`] format on the shared [`transport::Transport`], named in [`providers`].

mod anthropic;
mod calls;
mod catalogue;
mod chain;
mod chat;
mod embeddings;
mod endpoint;
mod failure;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
mod gemini;
mod headers;
mod history;
mod interface;
mod ollama;
mod pictures;
mod printed;
mod providers;
mod remote;
mod replay;
mod responses;
mod retry;
mod sse;
#[cfg(test)]
mod tests;
mod transport;
mod turn;

use std::collections::VecDeque;

use crate::config::Settings;
use crate::types::{Cancel, Error, Event, Observer, Result};
use chain::Chain;
pub(crate) use embeddings::Embedder;
pub(crate) use interface::{Model, ModelError, Request};
use ollama::server::OpenError;
use providers::Providers;
pub(crate) use providers::hosted_keys;

/// The model that `spec` names as `provider:name`, or else one that is at hand, with the fallbacks behind it.
/// Checks the set-up of them all, and asks none of them anything.
pub(crate) fn connect(
    spec: Option<&str>,
    settings: &Settings,
    observer: &dyn Observer,
    cancel: &Cancel,
) -> Result<Box<dyn Model>> {
    let providers = Providers { env: &settings.env, models: &settings.models, observer, cancel };
    let first = match spec.filter(|spec| !spec.trim().is_empty()) {
        Some(spec) => providers.in_full(spec)?,
        None => providers.choose()?,
    };
    let mut fallbacks = settings.fallbacks.iter().map(|spec| providers.in_full(spec)).collect::<Result<Vec<_>>>()?;
    fallbacks.retain(|spec| *spec != first);
    let specs = [vec![first], fallbacks].concat();
    let mut waiting = VecDeque::new();
    for (index, spec) in specs.iter().enumerate() {
        let has_fallback = index + 1 < specs.len();
        match providers.open(spec, has_fallback) {
            Err(OpenError::Down(error)) if has_fallback => {
                observer.see(Event::Warning(&format!("{error}\nGoing on without {spec}.")));
            }
            opened => waiting.push_back(opened?),
        }
    }
    let current = waiting.pop_front().ok_or_else(|| Error::outside("no model is left"))?;
    let mut chain = Chain { current, waiting };
    chain.set_effort(settings.effort.clone());
    Ok(Box::new(chain))
}
