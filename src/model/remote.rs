//! A model behind an HTTP API: what every provider shares, which is when to try again and what to tell the user.

use std::time::Duration;

use reqwest::RequestBuilder;
use serde_json::Value;

use super::endpoint::Endpoint;
use super::failure::{Failure, Kind};
use super::transport::{self, Silence, Sink, Transport};
use super::{Model, ModelError, Request, calls, printed};
use crate::config::Env;
use crate::net;
use crate::types::{Cancel, Error, Event, Observer, Reply, Result, text};

const TIMEOUT_VARIABLE: &str = "AGENT_MODEL_TIMEOUT";

/// One wire format.
pub(super) trait Wire: Send {
    type Reader<'a>: Sink;

    /// The path under the base URL.
    fn route(&self) -> &str;
    fn authorize(&self, request: RequestBuilder, key: &str) -> RequestBuilder;
    /// The same request must give the same bytes, or the provider's cache misses.
    fn body(&self, request: &Request<'_>) -> Value;
    fn reader<'a>(&self, observer: &'a dyn Observer) -> Self::Reader<'a>;
    fn reply(&self, reader: Self::Reader<'_>) -> Reply;
    /// Changes, for good, something that `failure` names, and says what. Each change is made at most once.
    fn adapt(&mut self, failure: &Failure, request: &Request<'_>) -> Option<String>;
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Patience {
    pub retries: u32,
    /// Doubles with each retry.
    pub first_pause: Duration,
    /// A server that asks for a longer pause is given up on.
    pub longest_pause: Duration,
    pub silence: Silence,
}

impl Patience {
    pub fn from_env(env: &Env) -> Result<Self> {
        // Local servers are silent while they read a long prompt, and some while they write a whole call.
        let mut silence = Silence { first: Duration::from_secs(300), idle: Duration::from_secs(180) };
        if let Some(value) = env.get(TIMEOUT_VARIABLE) {
            let seconds = value.parse::<u32>().ok().filter(|seconds| *seconds > 0).ok_or_else(|| {
                let hint = "set it to the whole seconds for which the model may stay silent, such as 600";
                Error::usage(format!("{TIMEOUT_VARIABLE} is not a positive whole number"), hint)
            })?;
            let limit = Duration::from_secs(seconds.into());
            silence = Silence { first: limit, idle: limit };
        }
        Ok(Self {
            retries: 6,
            first_pause: Duration::from_millis(500),
            longest_pause: Duration::from_secs(120),
            silence,
        })
    }

    fn for_side_request(self) -> Self {
        let minute = Duration::from_secs(60);
        let silence = Silence { first: self.silence.first.min(minute), idle: self.silence.idle.min(minute) };
        Self { retries: 1, longest_pause: Duration::from_secs(5), silence, ..self }
    }

    /// The pause before the next try, or `None` to give up.
    fn pause(&self, failure: &Failure, retried: u32) -> Option<Duration> {
        let retries = match failure.kind {
            Kind::Passing => self.retries,
            // Most often a wrong address, which the user should hear of soon.
            Kind::Unreachable => self.retries / 2,
            // Each of these has already cost minutes.
            Kind::Silent => self.retries / 3,
            _ => 0,
        };
        let backoff = (self.first_pause * 2u32.pow(retried)).mul_f64(1.0 + fastrand::f64() / 4.0);
        let pause = failure.retry_after.map_or(backoff, |asked| asked.max(self.first_pause));
        (retried < retries && pause <= self.longest_pause).then_some(pause)
    }
}

pub(super) struct Remote<W> {
    name: String,
    wire: W,
    endpoint: Endpoint,
    transport: Transport,
    patience: Patience,
}

impl<W: Wire> Remote<W> {
    pub fn new(name: &str, wire: W, endpoint: Endpoint, patience: Patience) -> Result<Self> {
        let transport = Transport::new(endpoint.url(wire.route()), endpoint.is_local())?;
        Ok(Self { name: name.into(), wire, endpoint, transport, patience })
    }

    async fn attempt(
        &self,
        request: &Request<'_>,
        silence: Silence,
        observer: &dyn Observer,
    ) -> Result<Reply, Failure> {
        let mut post = self.transport.post(&self.wire.body(request));
        if let Some(key) = &self.endpoint.key {
            post = self.wire.authorize(post, key);
        }
        let mut reader = self.wire.reader(observer);
        transport::exchange(post, silence, &mut reader).await?;
        let mut reply = self.wire.reply(reader);
        printed::recover(&mut reply, request.tools);
        calls::distrust_cut_call(&mut reply);
        calls::settle_ids(&mut reply.calls, request);
        Ok(Reply { model: self.name.clone(), ..reply })
    }

    /// One short line that is safe to show.
    fn describe(&self, failure: &Failure) -> String {
        let line = self.endpoint.redact(&failure.message).split_whitespace().collect::<Vec<_>>().join(" ");
        text::printable(&text::shorten(&line, 400))
    }

    fn give_up(&self, failure: &Failure, retried: u32) -> ModelError {
        let Endpoint { url_variable, key_variable, key, .. } = &self.endpoint;
        let tries = if retried > 0 { format!(" after {} tries", retried + 1) } else { String::new() };
        let place = self.endpoint.redact(&self.endpoint.shown());
        let error = Error::outside(format!("{} at {place} failed{tries}: {}", self.name, self.describe(failure)));
        let hint = match (failure.kind, failure.retry_after) {
            (Kind::Overflow, _) => return ModelError::Overflow(error.with_hint("use a model with a larger context")),
            (Kind::Auth, _) if key.is_none() => format!("set {key_variable}: this server wants a key"),
            (Kind::Auth, _) => format!("check that {key_variable} is a valid key that may use this model"),
            (Kind::Billing, _) => format!("add credit to the account behind {key_variable}, or use another key"),
            (Kind::Unreachable, _) => format!("check {url_variable}, and that the server is running"),
            (Kind::WrongPlace, _) => format!("check the model's name, and {url_variable}, which often ends in /v1"),
            (Kind::Silent, _) => format!("if the model is only slow, set {TIMEOUT_VARIABLE} to more seconds"),
            (Kind::Passing, Some(pause)) => format!("the server asks to try again in {} s", pause.as_secs_f64().ceil()),
            (Kind::Passing, None) => "try again later, or use another model".into(),
            (Kind::Invalid | Kind::Refused, _) => "check that the model supports tool calls, or use another".into(),
        };
        ModelError::Failed(error.with_hint(hint))
    }
}

impl<W: Wire> Model for Remote<W> {
    fn name(&self) -> &str {
        &self.name
    }

    fn complete(
        &mut self,
        request: &Request<'_>,
        cancel: &Cancel,
        observer: &dyn Observer,
    ) -> Result<Reply, ModelError> {
        let patience = if request.step.is_some() { self.patience } else { self.patience.for_side_request() };
        let mut retried = 0;
        loop {
            let failure = match net::wait(cancel, self.attempt(request, patience.silence, observer))? {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let warn = |next: &str| {
                observer.see(Event::Warning(&format!("{}: {next}", self.name)));
            };
            let cause = self.describe(&failure);
            if failure.kind == Kind::Invalid
                && let Some(change) = self.wire.adapt(&failure, request)
            {
                warn(&format!("{cause}; trying again {change}"));
                continue;
            }
            let pause = patience.pause(&failure, retried).ok_or_else(|| self.give_up(&failure, retried))?;
            warn(&format!("{cause}; trying again in {:.1} s", pause.as_secs_f64()));
            cancel.sleep(pause)?;
            retried += 1;
        }
    }
}
