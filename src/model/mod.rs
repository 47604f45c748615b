//! The models. A provider is a [`remote::Wire`] format on the shared [`transport::Transport`], named in [`connect`].

mod calls;
mod chat;
mod endpoint;
mod failure;
mod printed;
mod remote;
mod replay;
mod sse;
#[cfg(test)]
mod tests;
mod transport;

use crate::config::{Env, Settings};
use crate::types::{Cancel, Error, Event, Message, Observer, Reply, Result, ToolSpec, text};
use endpoint::Endpoint;
use remote::{Patience, Remote};
use replay::Replay;

const PROVIDERS: [&str; 2] = ["compat", "replay"];
const HOW_TO_NAME: &str = "set AGENT_MODEL or --model to compat:NAME (the Chat Completions server at AGENT_BASE_URL) \
                           or replay:FILE (recorded replies)";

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

/// The model that `spec` names as `provider:name`. Checks the set-up, and asks no model.
pub(crate) fn connect(
    spec: Option<&str>,
    settings: &Settings,
    observer: &dyn Observer,
    cancel: &Cancel,
) -> Result<Box<dyn Model>> {
    cancel.check()?;
    let model = open(spec, &settings.env)?;
    for fallback in &settings.fallbacks {
        open(Some(fallback), &settings.env)?;
    }
    if let Some(source) = settings.env.source("AGENT_API_KEY") {
        observer.see(Event::Note(&format!("The model's key comes from {source}")));
    }
    Ok(model)
}

fn open(spec: Option<&str>, env: &Env) -> Result<Box<dyn Model>> {
    let spec = spec.map(str::trim).filter(|spec| !spec.is_empty());
    let spec = spec.ok_or_else(|| Error::usage("no model is named", HOW_TO_NAME))?;
    let (provider, name) = spec.split_once(':').unwrap_or((spec, ""));
    match (provider, name.trim()) {
        (_, "") => Err(Error::usage(format!("the model `{spec}` is not of the form PROVIDER:NAME"), HOW_TO_NAME)),
        ("compat", name) => {
            let endpoint = Endpoint::from_env(env, "AGENT_BASE_URL", "AGENT_API_KEY")?;
            Ok(Box::new(Remote::new(spec, chat::Chat::new(spec, name), endpoint, Patience::from_env(env)?)?))
        }
        ("replay", file) => {
            let bytes = std::fs::read(file).map_err(|error| {
                Error::usage(
                    format!("cannot read the recorded replies in {file}: {error}"),
                    "in AGENT_MODEL or --model, follow replay: with a JSON Lines file or a run's journal.jsonl",
                )
            })?;
            recorded(spec, &text::from_saved(&bytes))
        }
        _ => {
            let guess = text::closest(&provider.to_lowercase(), PROVIDERS);
            let guess = guess.map(|known| format!(" (did you mean `{known}`?)")).unwrap_or_default();
            Err(Error::usage(format!("the model provider `{provider}` is unknown{guess}"), HOW_TO_NAME))
        }
    }
}

/// A model called `name` that answers each step from `json_lines`: one reply a line, or a run's journal.
pub(crate) fn recorded(name: &str, json_lines: &str) -> Result<Box<dyn Model>> {
    Ok(Box::new(Replay::parse(name, json_lines)?))
}
