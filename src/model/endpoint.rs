//! Where a provider is, the key to it, and the variables that set them.

use http::HeaderMap;
use url::{Host, Url};

use super::failure::{Failure, Kind};
use super::headers;
use crate::config::Env;
use crate::types::{Error, Result, text};

pub(super) struct Endpoint {
    base: Url,
    pub key: Option<String>,
    /// The user's own, which replace any of the same name.
    pub headers: HeaderMap,
    pub url_variable: &'static str,
    pub key_variable: &'static str,
}

impl Endpoint {
    pub fn from_env(env: &Env, url_variable: &'static str, key_variable: &'static str) -> Result<Self> {
        Self::at(env.endpoint(url_variable, env.source(key_variable))?, env, url_variable, key_variable)
    }

    /// Neither value is quoted in an error: people paste a key into the wrong variable.
    pub fn at(url: Option<&str>, env: &Env, url_variable: &'static str, key_variable: &'static str) -> Result<Self> {
        let wrong_url = |fault: &str| {
            let example = if url_variable == "OLLAMA_HOST" { "localhost:11434" } else { "http://localhost:8080/v1" };
            let hint = format!("set {url_variable} to the root of the API, such as {example}");
            Error::usage(format!("{url_variable} {fault}"), hint)
        };
        let base = Url::parse(url.ok_or_else(|| wrong_url("is not set"))?).ok();
        let base = base.filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.ok_or_else(|| wrong_url("is not a valid URL that starts with http:// or https://"))?;
        let key = env.get(key_variable);
        if key.is_some_and(|key| !key.chars().all(|c| c.is_ascii_graphic() || c == ' ')) {
            return Err(Error::usage(
                format!("{key_variable} holds a line break or another character that no key has"),
                "copy the key again",
            ));
        }
        Ok(Self { base, key: key.map(Into::into), headers: HeaderMap::new(), url_variable, key_variable })
    }

    /// `route` under the base, which may already end with it, or with its part up to the version.
    pub fn url(&self, route: &str) -> Url {
        let (route, query) = route.split_once('?').unwrap_or((route, ""));
        let root = self.base.path().trim_end_matches('/');
        let version = ["/v1/", "/v1beta/"].iter().find_map(|part| Some(&route[..route.find(part)? + part.len() - 1]));
        let root = root.strip_suffix(route).or_else(|| root.strip_suffix(version?)).unwrap_or(root);
        let mut url = self.base.clone();
        url.set_path(&format!("{root}{route}"));
        if let Some((name, value)) = query.split_once('=') {
            url.query_pairs_mut().append_pair(name, value);
        }
        url
    }

    /// The base without the parts that may hold a credential.
    pub fn shown(&self) -> String {
        self.redact(&format!("{}{}", self.base.origin().ascii_serialization(), self.base.path().trim_end_matches('/')))
    }

    pub fn is_at(&self, host: &str) -> bool {
        self.base.host_str() == Some(host)
    }

    pub fn is_local(&self) -> bool {
        self.base.host().is_some_and(|host| match host {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback() || address.is_unspecified(),
            Host::Ipv6(address) => address.is_loopback(),
        })
    }

    /// One short line that is safe to show.
    pub fn describe(&self, failure: &Failure) -> String {
        let line = self.redact(&failure.message).split_whitespace().collect::<Vec<_>>().join(" ");
        text::printable(&text::shorten(&line, 400))
    }

    /// The next step, where it does not depend on what was asked.
    pub fn hint(&self, failure: &Failure) -> Option<String> {
        let Self { url_variable, key_variable, key, .. } = self;
        Some(match (failure.kind, failure.retry_after) {
            _ if failure.message.contains("anthropic-workspace-id") => {
                "set ANTHROPIC_CUSTOM_HEADERS to `anthropic-workspace-id: ID`, with your workspace's id".into()
            }
            (Kind::Auth, _) if headers::secrets_in(&self.headers).count() > 0 => {
                format!("check the credential in your custom headers, and {key_variable} if it is set")
            }
            (Kind::Auth, _) if key.is_none() => format!("set {key_variable}: this server wants a key"),
            (Kind::Auth, _) => format!("check that {key_variable} is a valid key that may use this model"),
            (Kind::Billing, _) => format!("add credit to the account behind {key_variable}, or use another key"),
            (Kind::Unreachable, _) => format!("check {url_variable}, and that the server is running"),
            (Kind::WrongPlace, _) if matches!(*url_variable, "AGENT_BASE_URL" | "OPENAI_BASE_URL") => {
                format!("check the model's name, and {url_variable}, which often ends in /v1")
            }
            (Kind::WrongPlace, _) => format!("check the model's name, and {url_variable}"),
            (Kind::Declined, _) => "reword the task, or have another model take over with --fallback".into(),
            (Kind::Busy | Kind::Transient, Some(pause)) => {
                format!("the server asks to try again in {} s", pause.as_secs_f64().ceil())
            }
            (Kind::Busy | Kind::Transient | Kind::Silent, _) => "try again later, or use another model".into(),
            (Kind::BadCall | Kind::Overflow | Kind::Invalid | Kind::NoPictures | Kind::Refused, _) => return None,
        })
    }

    /// `text` without the credentials, which some servers quote in their errors.
    pub fn redact(&self, text: &str) -> String {
        const HIDDEN: &str = "[hidden]";
        let secrets = self.key.as_deref().into_iter().chain(self.base.password()).chain(self.base.query());
        let secrets = secrets.chain(headers::secrets_in(&self.headers));
        secrets.filter(|secret| !secret.is_empty()).fold(text.to_owned(), |text, secret| {
            if secret.len() >= 6 {
                return text.replace(secret, HIDDEN);
            }
            // A stand-in key such as `x` is also part of ordinary words.
            let words = text.split_inclusive(|c: char| !c.is_alphanumeric() && !secret.contains(c));
            let hide = |word: &str| match word.strip_prefix(secret) {
                Some(rest) if !rest.starts_with(char::is_alphanumeric) => format!("{HIDDEN}{rest}"),
                _ => word.to_owned(),
            };
            words.map(hide).collect()
        })
    }
}
