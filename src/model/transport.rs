//! One HTTP exchange with a provider, bounded in time and size.

use std::time::Duration;

use reqwest::{Client, RequestBuilder, Response, header};
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

use super::failure::{Failure, Kind};
use super::sse::{Decoder, ServerEvent};
use crate::net;
use crate::types::{Context, Result};

const MAX_REPLY_BYTES: usize = 128 << 20;
const MAX_ERROR_BYTES: usize = 64 << 10;
/// A connection can serve the next request only if its body was read to the end.
const DRAIN: Duration = Duration::from_millis(50);

/// Takes in one reply.
pub(super) trait Sink {
    /// One JSON document a line, instead of server-sent events.
    const BY_LINE: bool = false;

    fn event(&mut self, event: &ServerEvent) -> Result<(), Failure>;
    /// The server answered with one JSON document instead of a stream.
    fn document(&mut self, body: &Value) -> Result<(), Failure>;
    /// Whether the stream has said that nothing follows.
    fn is_closed(&self) -> bool;
    /// Whether the model's turn is all there, even if the stream should now break.
    fn is_whole(&self) -> bool;
}

/// How long a server may say nothing. Keep-alive comments do not count as speech.
#[derive(Debug, Clone, Copy)]
pub(super) struct Silence {
    pub first: Duration,
    pub idle: Duration,
}

pub(super) struct Transport {
    client: Client,
    url: Url,
}

impl Transport {
    pub fn new(url: Url, is_local: bool) -> Result<Self> {
        // A redirect would carry the prompt, and some providers' key headers, to a host that the user never named.
        let builder = net::client().redirect(reqwest::redirect::Policy::none());
        let builder = match (is_local, url.scheme()) {
            // Loading the system's certificates takes time, and fails in an image that has none.
            (true, "http") => builder.no_proxy().tls_certs_only([]),
            (true, _) => builder.no_proxy(),
            (false, _) => builder,
        };
        let client = builder.build().map_err(|error| net::root_cause(&error)).context("set up an HTTP client")?;
        Ok(Self { client, url })
    }

    pub fn get(&self) -> RequestBuilder {
        self.client.get(self.url.clone())
    }

    pub fn post(&self, body: &Value) -> RequestBuilder {
        self.client.post(self.url.clone()).json(body)
    }
}

/// Sends `request`. On success `sink` holds a whole turn.
pub(super) async fn exchange(request: RequestBuilder, silence: Silence, sink: &mut impl Sink) -> Result<(), Failure> {
    let deadline = Instant::now() + silence.first;
    let mut response =
        timeout_at(deadline, request.send()).await.map_err(|_| silent(silence.first))?.map_err(broken)?;
    if !response.status().is_success() {
        return Err(refusal(response, silence.idle.min(Duration::from_secs(10))).await);
    }
    match read(&mut response, deadline, silence, sink).await {
        _ if sink.is_whole() => Ok(()),
        Ok(()) => Err(Failure::new(Kind::Transient, "the reply stopped before its end")),
        Err(failure) => Err(failure),
    }
}

async fn read<S: Sink>(response: &mut Response, first: Instant, silence: Silence, sink: &mut S) -> Result<(), Failure> {
    let mut deadline = first;
    let mut allowed = silence.first;
    let mut decoder = Decoder::new(S::BY_LINE);
    // Content types are often wrong, so the body is kept until an event shows that it is a stream.
    let mut document = Some(Vec::new());
    let mut size = 0;
    while let Some(bytes) =
        timeout_at(deadline, response.chunk()).await.map_err(|_| silent(allowed))?.map_err(broken)?
    {
        size += bytes.len();
        if size > MAX_REPLY_BYTES {
            return Err(Failure::new(Kind::Refused, format!("the reply is over {} MiB", MAX_REPLY_BYTES >> 20)));
        }
        if let Some(document) = &mut document {
            document.extend_from_slice(&bytes);
        }
        for event in decoder.feed(&bytes) {
            document = None;
            deadline = Instant::now() + silence.idle;
            allowed = silence.idle;
            sink.event(&event)?;
            if sink.is_closed() {
                let _ = timeout(DRAIN, response.chunk()).await;
                return Ok(());
            }
        }
    }
    match (decoder.finish(), document) {
        (Some(event), _) => sink.event(&event),
        (None, Some(document)) => read_document(&String::from_utf8_lossy(&document), sink),
        (None, None) => Ok(()),
    }
}

pub(super) fn read_document(body: &str, sink: &mut impl Sink) -> Result<(), Failure> {
    let body = body.trim_start_matches('\u{feff}').trim();
    match serde_json::from_str(body) {
        Ok(document) => sink.document(&document),
        Err(error) if error.is_eof() || body.starts_with(':') || body.starts_with("event:") => Ok(()),
        Err(_) => Err(Failure::new(Kind::WrongPlace, format!("the answer is neither JSON nor a stream: {body}"))),
    }
}

async fn refusal(mut response: Response, limit: Duration) -> Failure {
    let deadline = Instant::now() + limit;
    let mut body = Vec::new();
    while body.len() < MAX_ERROR_BYTES
        && let Ok(Ok(Some(bytes))) = timeout_at(deadline, response.chunk()).await
    {
        body.extend_from_slice(&bytes);
    }
    let said = match response.headers().get(header::LOCATION) {
        Some(place) if response.status().is_redirection() => {
            format!("moved to {}", String::from_utf8_lossy(place.as_bytes()))
        }
        _ => String::from_utf8_lossy(&body).into_owned(),
    };
    Failure::of_response(response.status().as_u16(), response.headers(), &said)
}

fn silent(limit: Duration) -> Failure {
    Failure::new(Kind::Silent, format!("the server said nothing for {limit:?}"))
}

fn broken(error: reqwest::Error) -> Failure {
    let (kind, what) = if error.is_connect() {
        (Kind::Unreachable, "cannot connect")
    } else {
        (Kind::Transient, "the connection broke")
    };
    Failure::new(kind, format!("{what}: {}", net::root_cause(&error.without_url())))
}
