//! From a name such as `openai:NAME`, or from none, to a model that is ready to be asked.

use std::collections::BTreeMap;

use super::anthropic::Messages;
use super::catalogue::{self, Facts};
use super::chat::Chat;
use super::endpoint::Endpoint;
use super::gemini::Gemini;
use super::headers;
use super::interface::Model;
use super::ollama::Ollama;
use super::ollama::server::{self, OpenError, Server};
use super::remote::Remote;
use super::replay::recorded;
use super::responses::Responses;
use super::retry::RetryPolicy;
use crate::config::{Env, ModelSettings};
use crate::files::read_within;
use crate::types::{Cancel, Error, Event, Observer, Result, limits, text};

const PROVIDERS: [&str; 7] = ["openai", "anthropic", "gemini", "groq", "ollama", "compat", "replay"];
const HOW_TO_NAME: &str = "set AGENT_MODEL or --model to openai:NAME, anthropic:NAME, gemini:NAME, groq:NAME, \
                           ollama:NAME, compat:NAME (the Chat Completions server at AGENT_BASE_URL) or replay:FILE";
const HOW_TO_GET_ONE: &str = "set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or GROQ_API_KEY; or start Ollama \
                              with a model that can call tools; or set AGENT_MODEL=compat:NAME and AGENT_BASE_URL. \
                              `agent demo` needs no model";
/// Ollama sets memory aside for the whole context, so by default it gets less than most models could use.
const OLLAMA_CONTEXT: u64 = 32_768;
/// Groq counts the output that is reserved against a cap for each minute.
const GROQ_OUTPUT: u64 = 8192;

struct Hosted {
    name: &'static str,
    key_variable: &'static str,
    url_variable: &'static str,
    headers_variable: Option<&'static str>,
    url: &'static str,
}

/// In the order in which their keys are looked for.
const HOSTED: [Hosted; 4] = [
    Hosted {
        name: "anthropic",
        key_variable: "ANTHROPIC_API_KEY",
        url_variable: "ANTHROPIC_BASE_URL",
        headers_variable: Some("ANTHROPIC_CUSTOM_HEADERS"),
        url: "https://api.anthropic.com",
    },
    Hosted {
        name: "openai",
        key_variable: "OPENAI_API_KEY",
        url_variable: "OPENAI_BASE_URL",
        headers_variable: Some("OPENAI_CUSTOM_HEADERS"),
        url: "https://api.openai.com/v1",
    },
    Hosted {
        name: "gemini",
        key_variable: "GEMINI_API_KEY",
        url_variable: "GOOGLE_GEMINI_BASE_URL",
        headers_variable: None,
        url: "https://generativelanguage.googleapis.com",
    },
    Hosted {
        name: "groq",
        key_variable: "GROQ_API_KEY",
        url_variable: "GROQ_BASE_URL",
        headers_variable: Some("GROQ_CUSTOM_HEADERS"),
        url: "https://api.groq.com",
    },
];

/// Each hosted provider, with the variable that holds its key.
pub(crate) fn hosted_keys() -> impl Iterator<Item = (&'static str, &'static str)> {
    HOSTED.iter().map(|hosted| (hosted.name, hosted.key_variable))
}

pub(super) struct Providers<'a> {
    pub env: &'a Env,
    pub models: &'a BTreeMap<String, ModelSettings>,
    pub observer: &'a dyn Observer,
    pub cancel: &'a Cancel,
}

impl Providers<'_> {
    /// The model to use when none is named.
    pub fn choose(&self) -> Result<String> {
        // Whoever set up a server of their own would not expect their code to go to another.
        if self.env.get("AGENT_BASE_URL").is_some() {
            let hint = "set AGENT_MODEL or --model to compat:NAME, with the name that this server knows";
            return Err(Error::usage("AGENT_BASE_URL is set, but no model is named", hint));
        }
        let spec = match HOSTED.iter().find(|hosted| self.env.get(hosted.key_variable).is_some()) {
            Some(hosted) => self.in_full(hosted.name)?,
            None => {
                let found = Server::locate(self.env, self.cancel)?.model_with_tools();
                self.cancel.check()?;
                let cause = "no model is named, no key is set, and no Ollama with a model that can call tools answers";
                format!("ollama:{}", found.ok().flatten().ok_or_else(|| Error::usage(cause, HOW_TO_GET_ONE))?)
            }
        };
        self.observer.see(Event::Note(&format!("No model is named, so {spec} is used. --model names another.")));
        Ok(spec)
    }

    /// `spec` as `provider:name`, with the provider's default where it has no name.
    pub fn in_full(&self, spec: &str) -> Result<String> {
        let (provider, name) = spec.split_once(':').unwrap_or((spec, ""));
        let name = match (provider.trim(), name.trim()) {
            ("ollama", "") => Server::locate(self.env, self.cancel)?
                .model_with_tools()?
                .ok_or_else(|| Error::usage("Ollama has no model that can call tools", "get one with `ollama pull`"))?,
            (provider, "") => catalogue::default_model(provider).map(Into::into).ok_or_else(|| {
                Error::usage(format!("the model `{spec}` is not of the form PROVIDER:NAME"), HOW_TO_NAME)
            })?,
            (_, name) => name.into(),
        };
        Ok(format!("{}:{name}", provider.trim()))
    }

    /// `spec` is in full. A model that `has_fallback` gives up sooner.
    pub fn open(&self, spec: &str, has_fallback: bool) -> Result<Box<dyn Model>, OpenError> {
        let (provider, name) = spec.split_once(':').unwrap_or((spec, ""));
        if provider == "replay" {
            return Ok(replay(spec, name)?);
        }
        let own = self.models.get(spec).copied().unwrap_or_default();
        let mut facts = Facts::of(spec, &own)?;
        let retry_policy = RetryPolicy::from_env(self.env)?;
        let retry_policy = if has_fallback { retry_policy.with_fallback() } else { retry_policy };
        let endpoint = endpoint(provider, self.env)?;
        if let Some(source) = self.env.source(endpoint.key_variable) {
            self.observer.see(Event::Note(&format!("The key for {spec} is {}, from {source}", endpoint.key_variable)));
        }
        Ok(match provider {
            "openai" => Box::new(Remote::new(spec, Responses::new(spec, name), endpoint, retry_policy, facts)?),
            "anthropic" => Box::new(Remote::new(spec, Messages::new(spec, name), endpoint, retry_policy, facts)?),
            "gemini" => Box::new(Remote::new(spec, Gemini::new(spec, name), endpoint, retry_policy, facts)?),
            "groq" => {
                facts.sparing_output = Some(GROQ_OUTPUT);
                Box::new(Remote::new(spec, Chat::groq(spec, name), endpoint, retry_policy, facts)?)
            }
            "ollama" => {
                let abilities = Server::locate(self.env, self.cancel)?.abilities(name)?;
                let context = facts.context.unwrap_or(OLLAMA_CONTEXT).min(abilities.context.unwrap_or(u64::MAX));
                facts.context = Some(context);
                if !abilities.is_hosted {
                    facts.price.get_or_insert_default();
                }
                let wire = Ollama::new(spec, name, context);
                Box::new(Remote::new(spec, wire, endpoint, retry_policy, facts)?.blind_if(abilities.refuses_pictures))
            }
            _ => {
                let wire = Chat::new(spec, name).limited_if(own.max_output.is_some());
                Box::new(Remote::new(spec, wire, endpoint, retry_policy, facts)?)
            }
        })
    }
}

pub(super) fn endpoint(provider: &str, env: &Env) -> Result<Endpoint> {
    match (provider, HOSTED.iter().find(|hosted| hosted.name == provider)) {
        (_, Some(hosted)) => hosted.endpoint(env),
        ("compat", _) => Endpoint::from_env(env, "AGENT_BASE_URL", "AGENT_API_KEY"),
        ("ollama", _) => server::endpoint(env),
        _ => {
            let guess = text::closest(&provider.to_lowercase(), PROVIDERS);
            let guess = guess.map(|known| format!(" (did you mean `{known}`?)")).unwrap_or_default();
            Err(Error::usage(format!("the model provider `{provider}` is unknown{guess}"), HOW_TO_NAME))
        }
    }
}

impl Hosted {
    fn endpoint(&self, env: &Env) -> Result<Endpoint> {
        let Self { name, mut key_variable, url_variable, headers_variable, url } = *self;
        // Google's client reads this one too. It serves other products as well, so it never chooses the model.
        if name == "gemini" && env.get(key_variable).is_none() && env.get("GOOGLE_API_KEY").is_some() {
            key_variable = "GOOGLE_API_KEY";
        }
        // A server that the user names may need no key.
        if env.get(key_variable).is_none() && env.get(url_variable).is_none() {
            let hint = if env.get("GITHUB_ACTIONS").is_some() {
                format!("add it as a repository secret: `gh secret set {key_variable}`")
            } else {
                format!("set it in the environment, or run `agent config set {key_variable}`")
            };
            return Err(Error::usage(format!("models of `{name}:` need a key, and {key_variable} is not set"), hint));
        }
        let headers = headers_variable.map_or(Ok(Default::default()), |variable| headers::from_env(env, variable))?;
        // A credential among the headers goes only where a key from their source would.
        let strictest = match headers_variable {
            Some(variable) if headers::secrets_in(&headers).count() > 0 && !env.is_from_dotenv(variable) => variable,
            _ => key_variable,
        };
        let named = env.endpoint(url_variable, env.source(strictest))?;
        let mut endpoint = Endpoint::at(named.or(Some(url)), env, url_variable, key_variable)?;
        endpoint.headers = headers;
        // Foundry takes its key there, and would read a bearer token as one of Entra's.
        if name == "anthropic" && endpoint.headers.contains_key("x-api-key") {
            endpoint.key = None;
        }
        Ok(endpoint)
    }
}

fn replay(spec: &str, file: &str) -> Result<Box<dyn Model>> {
    let bytes = read_within(file.as_ref(), limits::JOURNAL)?.map_err(|error| {
        Error::usage(
            format!("cannot read the recorded replies in {file}: {error}"),
            "in AGENT_MODEL or --model, follow replay: with a JSON Lines file or a run's journal.jsonl",
        )
    })?;
    recorded(spec, &text::from_saved(&bytes))
}
