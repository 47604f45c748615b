//! Where spans go, according to the variables, and how they get there.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use url::{Host, Url};

use super::wire::Encoding;
use crate::config::Env;
use crate::net;
use crate::types::secrets::comma_pairs;
use crate::types::{Cancel, Context, Error, Result};

const LANGSMITH: &str = "https://api.smith.langchain.com";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// Whoever pressed Ctrl-C does not want to wait.
const TIMEOUT_ONCE_INTERRUPTED: Duration = Duration::from_secs(1);
const PAUSE_BEFORE_RETRY: Duration = Duration::from_millis(500);

pub(super) struct Collector {
    url: Url,
    headers: HeaderMap,
    /// For the whole export.
    timeout: Duration,
    pub encoding: Encoding,
    pub takes_content: bool,
    pub is_langsmith: bool,
}

impl Collector {
    /// Those that are switched on.
    pub fn all(env: &Env) -> Vec<Result<Self>> {
        let exporters = env.get("OTEL_TRACES_EXPORTER").unwrap_or("otlp").to_ascii_lowercase();
        if is_true(env, "OTEL_SDK_DISABLED")
            || exporters == "none"
            || env.get("OTEL_TRACES_SAMPLER").is_some_and(|name| name.ends_with("always_off"))
        {
            return Vec::new();
        }
        let url = env.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").map(String::from);
        let url = url.or_else(|| env.get("OTEL_EXPORTER_OTLP_ENDPOINT").map(|root| below(root, "v1/traces")));
        let otlp = if exporters.split(',').any(|name| name.trim() == "otlp") { url } else { None };
        let langsmith = if is_true(env, "LANGSMITH_TRACING") { Some(Self::langsmith(env)) } else { None };
        otlp.map(|url| Self::otlp(env, &url)).into_iter().chain(langsmith).collect()
    }

    fn otlp(env: &Env, url: &str) -> Result<Self> {
        let encoding = match setting(env, "PROTOCOL").unwrap_or("http/protobuf") {
            "http/protobuf" => Encoding::Protobuf,
            "http/json" => Encoding::Json,
            other => {
                return Err(Error::usage(
                    format!("the OTLP protocol {other} is not supported"),
                    "set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf, and use the collector's HTTP port, usually 4318",
                ));
            }
        };
        Ok(Self {
            url: address(url, "OTEL_EXPORTER_OTLP_ENDPOINT")?,
            headers: headers(comma_pairs(setting(env, "HEADERS").unwrap_or_default()), "OTEL_EXPORTER_OTLP_HEADERS")?,
            timeout: timeout(env),
            encoding,
            takes_content: is_true(env, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"),
            is_langsmith: false,
        })
    }

    fn langsmith(env: &Env) -> Result<Self> {
        let key = env.get("LANGSMITH_API_KEY").ok_or_else(|| {
            Error::usage("LANGSMITH_TRACING is on, but there is no key", "run `agent config set LANGSMITH_API_KEY`")
        })?;
        let pairs = [("x-api-key", key), ("Langsmith-Project", env.get("LANGSMITH_PROJECT").unwrap_or("default"))];
        let url = below(env.get("LANGSMITH_ENDPOINT").unwrap_or(LANGSMITH), "otel/v1/traces");
        Ok(Self {
            url: address(&url, "LANGSMITH_ENDPOINT")?,
            headers: headers(pairs.map(|(name, value)| (name.into(), value.into())), "LANGSMITH_API_KEY")?,
            timeout: timeout(env),
            encoding: Encoding::Protobuf,
            takes_content: true,
            is_langsmith: true,
        })
    }

    /// Stops at the first request that fails.
    pub fn send(&self, bodies: Vec<Vec<u8>>, cancel: &Cancel) -> Result<()> {
        let (cancel, limit) = if cancel.is_cancelled() {
            (Cancel::default(), self.timeout.min(TIMEOUT_ONCE_INTERRUPTED))
        } else {
            (cancel.clone(), self.timeout)
        };
        let client = self.client()?;
        let all = async {
            for body in bodies {
                self.post(&client, body).await?;
            }
            Ok(())
        };
        net::wait(&cancel, async { tokio::time::timeout(limit, all).await })?
            .unwrap_or_else(|_| Err(format!("no answer within {limit:?}")))
            .map_err(|why| {
                // The rest of the URL may hold a key.
                Error::outside(format!("{}: {why}", self.url.origin().ascii_serialization())).with_hint(
                    "check the endpoint and its key; `agent runs show RUN --html FILE` shows the run without them",
                )
            })
    }

    fn client(&self) -> Result<reqwest::Client> {
        // A redirect would carry the key to a host that the user never named.
        let builder = net::client().redirect(reqwest::redirect::Policy::none()).default_headers(self.headers.clone());
        let is_local = match self.url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        let builder = match (is_local, self.url.scheme()) {
            (true, "http") => builder.no_proxy().tls_certs_only([]),
            (true, _) => builder.no_proxy(),
            (false, _) => builder,
        };
        builder.build().map_err(|error| net::root_cause(&error)).context("set up an HTTP client")
    }

    async fn post(&self, client: &reqwest::Client, body: Vec<u8>) -> Result<(), String> {
        let attempt = async || {
            let request = client.post(self.url.clone()).header(CONTENT_TYPE, self.encoding.media_type());
            let answer = request.body(body.clone()).send().await;
            answer.map(|answer| answer.status()).map_err(|error| net::root_cause(&error.without_url()))
        };
        let mut status = attempt().await?;
        if matches!(status.as_u16(), 429 | 502..=504) {
            tokio::time::sleep(PAUSE_BEFORE_RETRY).await;
            status = attempt().await?;
        }
        if status.is_success() { Ok(()) } else { Err(format!("it answered {status}")) }
    }
}

fn is_true(env: &Env, name: &str) -> bool {
    env.get(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

/// The variable for traces, or else the one for every signal.
fn setting<'a>(env: &'a Env, name: &str) -> Option<&'a str> {
    env.get(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}")).or_else(|| env.get(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

fn timeout(env: &Env) -> Duration {
    let milliseconds = setting(env, "TIMEOUT").and_then(|text| text.parse().ok());
    milliseconds.filter(|milliseconds| *milliseconds > 0).map_or(DEFAULT_TIMEOUT, Duration::from_millis)
}

fn below(root: &str, path: &str) -> String {
    format!("{}/{path}", root.trim_end_matches('/'))
}

fn address(url: &str, variable: &str) -> Result<Url> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::usage("the endpoint is not a URL", format!("begin {variable} with http:// or https://")))
}

fn headers(pairs: impl IntoIterator<Item = (String, String)>, variable: &str) -> Result<HeaderMap> {
    let header =
        |(name, value): (String, String)| HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
    let headers: Option<_> = pairs.into_iter().map(header).collect();
    headers.ok_or_else(|| Error::usage("a header has a character that HTTP forbids", format!("check {variable}")))
}
