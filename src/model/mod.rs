//! The models. A provider is a [`remote::Wire`] format on the shared [`transport::Transport`], named in [`providers`].

mod anthropic;
mod calls;
mod catalogue;
mod chain;
mod chat;
mod embeddings;
mod endpoint;
mod failure;
mod gemini;
mod history;
mod ollama;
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
use crate::types::{Cancel, Error, Event, Message, Observer, Reply, Result, ToolSpec};
use chain::Chain;
pub(crate) use embeddings::Embedder;
use providers::Providers;
pub(crate) use providers::hosted_keys;
use replay::Replay;

pub(crate) struct Request<'a> {
    pub system: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    /// The index, from 0, of the main loop's step. `None` for a side request, which is not retried for long.
    pub step: Option<u32>,
}

#[derive(Debug)]
pub(crate) enum ModelError {
    /// The request is too large for the model. A smaller one may work.
    Overflow(Error),
    Failed(Error),
}

impl From<Error> for ModelError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(crate) trait Model: Send {
    /// `provider:name`.
    fn name(&self) -> &str;

    /// How many tokens a request may have, with room for the reply already taken off. `None` if that is unknown.
    fn window(&self) -> Option<u64> {
        None
    }

    /// Whether its replies will say what they cost.
    fn has_price(&self) -> bool {
        false
    }

    /// The model's next turn. Its text is shown to `observer` as it arrives, and retries are told as warnings.
    fn complete(
        &mut self,
        request: &Request<'_>,
        cancel: &Cancel,
        observer: &dyn Observer,
    ) -> Result<Reply, ModelError>;
}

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
    let (specs, mut waiting) = ([vec![first], fallbacks].concat(), VecDeque::new());
    for (index, spec) in specs.iter().enumerate() {
        let has_fallback = index + 1 < specs.len();
        match providers.open(spec, has_fallback) {
            // Only Ollama is asked something here, and so can be found to be down.
            Err(error) if has_fallback && error.to_string().starts_with(ollama::server::DOWN) => {
                observer.see(Event::Warning(&format!("{error}\nGoing on without {spec}.")));
            }
            opened => waiting.push_back(opened?),
        }
    }
    let current = waiting.pop_front().ok_or_else(|| Error::outside("no model is left"))?;
    Ok(Box::new(Chain { current, waiting }))
}

/// A model called `name` that answers each step from `json_lines`: one reply a line, or a run's journal.
pub(crate) fn recorded(name: &str, json_lines: &str) -> Result<Box<dyn Model>> {
    Ok(Box::new(Replay::parse(name, json_lines)?))
}
