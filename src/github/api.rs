//! Requests, and the rules for repeating them.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use http::{HeaderMap, Method, StatusCode};
use octocrab::Octocrab;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::net;
use crate::types::text::{headline, printable};
use crate::types::{Cancel, Context, Error, Result, secrets};

pub(super) const ATTEMPTS: u32 = 4;
const TIMEOUT: Duration = Duration::from_secs(60);
/// A longer rate limit ends the run, which can be resumed, instead of leaving it silent.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub(super) struct Api {
    client: Octocrab,
    url: Url,
    cancel: Cancel,
    requests_left: AtomicU64,
}

pub(super) struct Answer {
    /// `None` when no whole answer came; `body` then says why.
    status: Option<StatusCode>,
    headers: HeaderMap,
    body: String,
}

impl Api {
    pub fn new(url: &Url, token: &str, cancel: &Cancel) -> Result<Self> {
        // octocrab panics on a token that cannot be a header.
        if !token.chars().all(|c| c.is_ascii_graphic()) {
            return Err(Error::usage(
                "the GitHub token holds a space, a line break or a character that is not ASCII",
                "copy it into GITHUB_TOKEN again",
            ));
        }
        let http = net::client().timeout(TIMEOUT).build().context("set up HTTPS")?;
        // Given a path, octocrab would put it before every request, also one for Enterprise's `/api/graphql`.
        let origin = url.origin().ascii_serialization();
        // It starts a task, so it must be built on the runtime.
        let build = async { Octocrab::builder().base_uri(origin)?.personal_token(token).build_with_reqwest(http) };
        let client = net::wait(cancel, build)?.map_err(|error| net::root_cause(&error));
        let client = client.context("set up the GitHub client")?;
        Ok(Self { client, url: url.clone(), cancel: cancel.clone(), requests_left: AtomicU64::new(u64::MAX) })
    }

    /// Of the rate limit, as the server last said.
    pub fn requests_left(&self) -> u64 {
        self.requests_left.load(Ordering::Relaxed)
    }

    pub fn get(&self, route: &str) -> Result<Answer> {
        self.repeatable(Method::GET, route, None)
    }

    pub fn patch(&self, route: &str, body: &Value) -> Result<Answer> {
        self.repeatable(Method::PATCH, route, Some(body))
    }

    /// An unclear answer is returned, not retried: only the caller can find out whether the request took effect.
    pub fn post(&self, route: &str, body: &Value) -> Result<Answer> {
        self.send(Method::POST, route, Some(body))
    }

    pub fn back_off(&self, attempt: u32) -> Result<()> {
        self.cancel.sleep(Duration::from_millis(250) * 2u32.pow(attempt))
    }

    fn repeatable(&self, method: Method, route: &str, body: Option<&Value>) -> Result<Answer> {
        for attempt in 1..ATTEMPTS {
            let answer = self.send(method.clone(), route, body)?;
            if !answer.is_unclear() {
                return Ok(answer);
            }
            self.back_off(attempt)?;
        }
        self.send(method, route, body)
    }

    /// Sends again only what the server certainly did not act on. `route` is a path below the API, or a whole URL.
    fn send(&self, method: Method, route: &str, body: Option<&Value>) -> Result<Answer> {
        let body = body.cloned().map(secrets::redacted).transpose().context("redact a request")?;
        let body = body.as_ref();
        let root = if route.starts_with('/') { self.url.as_str().trim_end_matches('/') } else { "" };
        let mut target = format!("{root}{route}");
        for _ in 1..ATTEMPTS {
            let answer = self.exchange(&method, &target, body)?;
            if let Some(left) = answer.header("x-ratelimit-remaining").and_then(|left| left.parse().ok()) {
                self.requests_left.store(left, Ordering::Relaxed);
            }
            if let Some(wait) = answer.rate_limit(chrono::Utc::now().timestamp()) {
                if wait > LONGEST_WAIT {
                    let error = Error::outside(format!("GitHub's rate limit is used up: {}", answer.reason()));
                    return Err(error.with_hint(format!("try again in {} minutes", wait.as_secs().div_ceil(60))));
                }
                self.cancel.sleep(wait)?;
            } else if let Some(moved) = answer.moved_within(&self.url) {
                target = moved.into();
            } else {
                return Ok(answer);
            }
        }
        self.exchange(&method, &target, body)
    }

    fn exchange(&self, method: &Method, target: &str, body: Option<&Value>) -> Result<Answer> {
        let exchange = async {
            let request = self.client.build_request(http::Request::builder().method(method).uri(target), body)?;
            let response = self.client.execute(request).await?;
            let status = Some(response.status());
            let headers = response.headers().clone();
            Ok(Answer { status, headers, body: self.client.body_to_string(response).await? })
        };
        Ok(net::wait(&self.cancel, exchange)?.unwrap_or_else(|error: octocrab::Error| {
            let body = format!("no answer from {}: {}", self.url.authority(), net::root_cause(&error));
            Answer { status: None, headers: HeaderMap::new(), body }
        }))
    }
}

impl Answer {
    pub fn code(&self) -> Option<u16> {
        self.status.map(|status| status.as_u16())
    }

    /// Whether the request may or may not have been acted on.
    pub fn is_unclear(&self) -> bool {
        matches!(self.code(), None | Some(408 | 500..))
    }

    pub fn succeeded(&self) -> bool {
        matches!(self.code(), Some(200..300))
    }

    /// Whether the server itself said `words`, which are in lower case.
    pub fn says(&self, words: &str) -> bool {
        self.status.is_some() && self.reason().to_lowercase().contains(words)
    }

    /// The status, and the server's own words.
    pub fn reason(&self) -> String {
        let Some(status) = self.status else { return self.body.clone() };
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let details = body["errors"].as_array().into_iter().flatten().map(|error| {
            let words = error["message"].as_str().or(error.as_str()).map(String::from);
            words.or_else(|| Some(format!("{} is {}", error["field"].as_str()?, error["code"].as_str()?)))
        });
        let said: Vec<_> = [body["message"].as_str().map(String::from)].into_iter().chain(details).flatten().collect();
        match printable(&headline(&said.join(": "), 500)).as_str() {
            "" => format!("HTTP {status}"),
            said => format!("{said} (HTTP {})", status.as_u16()),
        }
    }

    /// For a request whose answer is not needed, however short that is. `doing` completes "cannot …".
    pub fn require_success(&self, doing: &str) -> Result<()> {
        if self.succeeded() { Ok(()) } else { Err(self.reason()).context(doing) }
    }

    pub fn parse<T: DeserializeOwned>(&self, doing: &str) -> Result<T> {
        self.require_success(doing)?;
        serde_json::from_str(&self.body)
            .context(format!("{doing}: the answer is not one of GitHub's API"))
            .map_err(|error| error.with_hint("check GITHUB_API_URL"))
    }

    /// Like [`Self::parse`], for something that the user named: if it is missing or forbidden, the set-up is wrong.
    pub fn required<T: DeserializeOwned>(&self, what: &str, hint_if_missing: &str) -> Result<T> {
        match self.code() {
            Some(401) => Err(Error::usage(
                format!("GitHub refused the token: {}", self.reason()),
                "set GITHUB_TOKEN to a token that has not expired, or sign in again with `gh auth login`",
            )),
            Some(403 | 404 | 410) if self.rate_limit(0).is_none() => {
                Err(Error::usage(format!("cannot read {what}: {}", self.reason()), hint_if_missing))
            }
            _ => self.parse(&format!("read {what}")),
        }
    }

    pub fn text(&self) -> Option<&str> {
        if self.succeeded() { Some(&self.body) } else { None }
    }

    pub fn has_next_page(&self) -> bool {
        self.header("link").is_some_and(|links| links.contains("rel=\"next\""))
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// How long to wait, if this is a rate limit. `now` is in seconds since 1970.
    fn rate_limit(&self, now: i64) -> Option<Duration> {
        let number = |name| self.header(name)?.parse::<i64>().ok();
        // Every answer has a reset time, but it applies only once the quota is gone.
        let reset = if number("x-ratelimit-remaining") == Some(0) { number("x-ratelimit-reset") } else { None };
        let seconds = number("retry-after").or(reset.map(|reset| reset.saturating_sub(now).max(1)));
        let limited = match self.code()? {
            403 => seconds.is_some() || self.says("rate limit"),
            code => code == 429,
        };
        if limited { Some(Duration::from_secs(seconds.unwrap_or(60).max(0).unsigned_abs())) } else { None }
    }

    /// A renamed repository redirects, and the client follows by itself only when there is no body to send again.
    fn moved_within(&self, api: &Url) -> Option<Url> {
        let moved = api.join(self.header("location")?).ok()?;
        if matches!(self.code(), Some(307 | 308)) && moved.origin() == api.origin() { Some(moved) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(status: u16, headers: &[(&'static str, &str)], body: &str) -> Answer {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        Answer { status: StatusCode::from_u16(status).ok(), headers, body: body.into() }
    }

    #[test]
    fn a_rate_limit_says_how_long_to_wait() {
        let wait = |status, headers, body| answer(status, headers, body).rate_limit(1000).map(|wait| wait.as_secs());
        let quota = |left| [("x-ratelimit-remaining", left), ("x-ratelimit-reset", "1030")];
        let gone = quota("0");
        let left = quota("9");
        assert_eq!(wait(403, &[("retry-after", "7")], ""), Some(7));
        assert_eq!(wait(403, &gone, ""), Some(30));
        assert_eq!(wait(403, &left, r#"{"message": "You have exceeded a secondary rate limit"}"#), Some(60));
        assert_eq!(wait(429, &[], ""), Some(60));
        assert_eq!(wait(403, &left, r#"{"message": "Forbidden"}"#), None);
        assert_eq!(wait(201, &gone, ""), None);
    }

    #[test]
    fn a_refusal_is_given_in_the_servers_words() {
        let body = r#"{"message": "Validation Failed", "errors": [{"field": "base", "code": "invalid"}, "\u001b"]}"#;
        assert_eq!(answer(422, &[], body).reason(), r"Validation Failed: base is invalid: \u{1b} (HTTP 422)");
        assert_eq!(answer(502, &[], "<html>").reason(), "HTTP 502 Bad Gateway");
    }

    #[test]
    fn a_redirect_to_another_server_is_not_followed() {
        let api = Url::parse("https://git.example/api/v3").unwrap();
        assert_eq!(answer(307, &[("location", "https://other.example/pulls")], "").moved_within(&api), None);
    }
}
