//! Finds Ollama, and asks it about its models.

use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use crate::config::Env;
use crate::model::endpoint::Endpoint;
use crate::model::transport::Transport;
use crate::model::turn::{items_of, text_of};
use crate::net;
use crate::types::{Cancel, Error, Result};

const TIMEOUT: Duration = Duration::from_secs(10);

pub(in crate::model) struct Server<'a> {
    endpoint: Endpoint,
    cancel: &'a Cancel,
}

/// Why a model cannot be opened. Only Ollama is asked anything then, and so can be found to be down.
pub(in crate::model) enum OpenError {
    Down(Error),
    Other(Error),
}

impl From<Error> for OpenError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<OpenError> for Error {
    fn from((OpenError::Down(error) | OpenError::Other(error)): OpenError) -> Self {
        error
    }
}

struct Answer {
    status: u16,
    /// Null unless it is JSON.
    body: Value,
}

/// What the server says of a model.
pub(in crate::model) struct Abilities {
    /// The context that it was trained for, beyond which Ollama will not go.
    pub context: Option<u64>,
    pub refuses_pictures: bool,
    /// Ollama only passes its requests on to a hosted service.
    pub is_hosted: bool,
}

impl<'a> Server<'a> {
    pub fn locate(env: &Env, cancel: &'a Cancel) -> Result<Self> {
        Ok(Self { endpoint: endpoint(env)?, cancel })
    }

    /// The most recently installed model that runs here and can call tools.
    pub fn model_with_tools(&self) -> Result<Option<String>> {
        let tags = self.ask("/api/tags", None)?.body;
        for model in items_of(&tags["models"]).iter().filter(|model| model["remote_host"].is_null()) {
            let name = text_of(&model["name"]);
            if can(&self.show(name)?.body, "tools") == Some(true) {
                return Ok(Some(name.into()));
            }
        }
        Ok(None)
    }

    pub fn abilities(&self, name: &str) -> Result<Abilities, OpenError> {
        let Answer { status, body: shown } = self.show(name)?;
        if status == 404 && text_of(&shown["error"]).contains("model") {
            return Err(
                Error::usage(format!("Ollama has no model `{name}`"), format!("run: ollama pull {name}")).into()
            );
        }
        if can(&shown, "tools") == Some(false) {
            let hint = "use one for which `ollama show` lists the capability `tools`";
            return Err(Error::usage(format!("Ollama's model `{name}` cannot call tools"), hint).into());
        }
        let info = &shown["model_info"];
        let context = info[format!("{}.context_length", text_of(&info["general.architecture"]))].as_u64();
        Ok(Abilities {
            context: context.filter(|tokens| *tokens > 0),
            refuses_pictures: can(&shown, "vision") == Some(false),
            is_hosted: !shown["remote_host"].is_null() || name.ends_with("cloud") || self.endpoint.is_at("ollama.com"),
        })
    }

    fn show(&self, name: &str) -> Result<Answer, OpenError> {
        self.ask("/api/show", Some(json!({"model": name})))
    }

    fn ask(&self, route: &str, body: Option<Value>) -> Result<Answer, OpenError> {
        let transport = Transport::new(self.endpoint.url(route), self.endpoint.is_local())?;
        let mut request = body.map_or_else(|| transport.get(), |body| transport.post(&body)).timeout(TIMEOUT);
        if let Some(key) = &self.endpoint.key {
            request = request.bearer_auth(key);
        }
        let exchange = async {
            let response = request.send().await?;
            Ok(Answer { status: response.status().as_u16(), body: response.json().await.unwrap_or_default() })
        };
        net::wait(self.cancel, exchange)?.map_err(|error: reqwest::Error| {
            let place = self.endpoint.shown();
            let why = net::root_cause(&error.without_url());
            let hint = "start it with `ollama serve`, or set OLLAMA_HOST to where it runs";
            OpenError::Down(Error::usage(format!("Ollama does not answer at {place}: {why}"), hint))
        })
    }
}

pub(in crate::model) fn endpoint(env: &Env) -> Result<Endpoint> {
    let url = address(env.endpoint("OLLAMA_HOST", env.source("OLLAMA_API_KEY"))?.unwrap_or_default());
    Endpoint::at(Some(&url), env, "OLLAMA_HOST", "OLLAMA_API_KEY")
}

/// `None` from a server that is too old to say.
fn can(shown: &Value, capability: &str) -> Option<bool> {
    Some(shown["capabilities"].as_array()?.iter().any(|listed| listed == capability))
}

/// The URL that Ollama's own client makes of `OLLAMA_HOST`, where the scheme, the host and the port are all optional.
pub(in crate::model) fn address(host: &str) -> String {
    let (scheme, rest) = host.split_once("://").map_or((None, host), |(scheme, rest)| (Some(scheme), rest));
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let host = if authority.is_empty() || authority.starts_with(':') { "127.0.0.1" } else { "" };
    let has_port = authority.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
    let port = if scheme.is_some() || has_port { "" } else { ":11434" };
    let url = format!("{}://{host}{authority}{port}{path}", scheme.unwrap_or("http"));
    Url::parse(&url).map_or(url, Into::into)
}
