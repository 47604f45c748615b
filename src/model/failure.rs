//! Why a request failed, from the many ways in which servers say it.

use std::sync::LazyLock;
use std::time::Duration;

use chrono::{DateTime, Utc};
use http::HeaderMap;
use regex::Regex;
use serde_json::Value;

use crate::types::text::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// An overload or a rate limit, which may last for minutes.
    Busy,
    /// A cut stream or a fault of the server's: the same request may work later.
    Transient,
    /// The model garbled a call. Another sample may be sound.
    BadCall,
    Silent,
    Unreachable,
    Auth,
    Billing,
    Overflow,
    /// The server dislikes something in the request.
    Invalid,
    /// The model is known to take no pictures, so it was not asked.
    NoPictures,
    /// No such route or model, or not a model's API at all.
    WrongPlace,
    /// The provider's rules forbid the request or its reply.
    Declined,
    Refused,
}

/// It may quote the key, so it is redacted before anyone sees it.
#[derive(Debug)]
pub(super) struct Failure {
    pub kind: Kind,
    pub message: String,
    pub retry_after: Option<Duration>,
    /// All that the server said, in which to look for the name of a parameter.
    said: String,
}

static OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)context_length_exceeded|exceed_context_size|request_too_large|(prompt|input) is too long",
        r"|input token count.*exceeds|input tokens exceed|reduce the length|maximum (context|prompt) length|maximum model length",
        r"|(exceed|greater than|longer than).{0,60}context (window|length|size|limit)",
        r"|exceeded model token limit|range of input length|`max_new_tokens` must be|token count of \d+ exceeds",
        r"|context (window|length|size).{0,30}(exceeded|is only|of only)",
    ))
});
// A rate limit's message often links to the billing page, so that word alone says nothing.
static BILLING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)insufficient[_ ](quota|balance|credits|funds)|billing_(error|hard_limit|not_active)|credit balance")
});
static BAD_CALL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)tool_use_failed|(error parsing|failed to parse) tool call"));
static AUTH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(invalid|incorrect)[_ ]api[_ ]key|api[_ ]key[_ ](not valid|invalid|expired)|authentication_error")
});
static CONTEXT_SIZE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?i)(?:n_ctx\\?"\s*:|(?:context|model|prompt) (?:length|size|window) (?:is only|is|of only|of|\()"#,
        r"|tokens allowed \(?|configured limit of|\(TPM\): Limit|(?:tokens|\+ \d+) (?:>|\\u003e))\s*(\d+)",
    ))
});
static NO_PICTURES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)image input|support.{0,30}(image|picture|vision|multi-?modal)|not a multi-?modal"));
static ABOUT_PICTURES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)image|\bvision|multi-?modal|content.{0,30}(must|should) be a (valid )?string"));
static ONE_PICTURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)exceed|too[_ ](large|big|small)|dimension|pixel|process|invalid_(base64_)?image|pars|corrupt|empty_image",
    )
});
static EFFORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)effort|output_config|thinking.?(level|config)|support thinking|\bthink\b"));
static RETRY_DELAY: LazyLock<Regex> = LazyLock::new(|| pattern(r#""retryDelay"\s*:\s*"(\d+)"#));

impl Failure {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after: None, said: String::new() }
    }

    pub fn of_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let parsed = serde_json::from_str::<Value>(body).ok();
        let detail = parsed.as_ref().and_then(message_in).unwrap_or(body).trim();
        let separator = if detail.is_empty() { "" } else { ": " };
        Self {
            kind: classify(status, body),
            message: format!("HTTP {status}{separator}{detail}"),
            // Gemini says it in the body.
            retry_after: retry_after(headers).or_else(|| number(&RETRY_DELAY, body).map(Duration::from_secs)),
            said: body.into(),
        }
    }

    /// An error that came with status 200, in a stream or as the whole body.
    pub fn of_payload(error: &Value) -> Self {
        let said = error.to_string();
        let inner = error.get("error").unwrap_or(error);
        let number = |key: &&str| inner[key].as_u64().or_else(|| inner[key].as_str()?.parse().ok());
        let status = ["code", "status", "status_code"].iter().filter_map(number).find(|code| (400..600).contains(code));
        let otherwise = if inner["type"] == "invalid_request_error" { 400 } else { 500 };
        // Responses has words for codes. One that is not known may be an overload.
        let kind = match inner["code"].as_str().unwrap_or_default() {
            code if code.contains("image") => Kind::Invalid,
            "invalid_prompt" | "data_residency_mismatch" => Kind::Declined,
            code if code.contains("_policy") => Kind::Declined,
            _ => classify(status.and_then(|code| code.try_into().ok()).unwrap_or(otherwise), &said),
        };
        Self { kind, message: message_in(error).unwrap_or(&said).into(), retry_after: None, said }
    }

    pub fn names(&self, parameter: &str) -> bool {
        self.said.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == parameter)
    }

    /// The number in the first group of `pattern`.
    pub fn number(&self, pattern: &Regex) -> Option<u64> {
        number(pattern, &self.said)
    }

    /// The size of the context, where an overflow states one that can be believed.
    pub fn context_size(&self) -> Option<u64> {
        self.number(&CONTEXT_SIZE).filter(|tokens| *tokens >= 256)
    }

    pub fn blames_reserved_output(&self) -> bool {
        ["max_tokens", "max_completion_tokens", "TPM"].iter().any(|word| self.names(word))
    }

    pub fn blames_effort(&self) -> bool {
        // Some servers quote the whole request beside the message.
        let parameter = self.field("param").unwrap_or_default();
        self.kind == Kind::Invalid && (EFFORT.is_match(&self.message) || EFFORT.is_match(&parameter))
    }

    /// Whether the model takes pictures, but not one of these.
    pub fn blames_one_picture(&self) -> bool {
        self.blames_pictures() && ONE_PICTURE.is_match(&self.said)
    }

    /// The call that the server could not read, where it quotes that.
    pub fn bad_call(&self) -> Option<String> {
        self.field("failed_generation")
    }

    fn field(&self, name: &str) -> Option<String> {
        let said: Value = serde_json::from_str(&self.said).ok()?;
        Some(said.get("error").unwrap_or(&said)[name].as_str()?.into())
    }

    /// Local servers refuse a picture with status 500, and OpenRouter with 404.
    pub fn blames_pictures(&self) -> bool {
        let quotes_the_model = self.kind == Kind::BadCall;
        let is_about_them = self.kind == Kind::Invalid && ABOUT_PICTURES.is_match(&self.said);
        self.kind == Kind::NoPictures || (!quotes_the_model && (is_about_them || NO_PICTURES.is_match(&self.message)))
    }
}

fn number(pattern: &Regex, text: &str) -> Option<u64> {
    pattern.captures(text)?.get(1)?.as_str().parse().ok()
}

fn classify(status: u16, said: &str) -> Kind {
    match status {
        // The server quotes the call, which may say anything.
        400 | 500 if BAD_CALL.is_match(said) => Kind::BadCall,
        _ if status == 402 || BILLING.is_match(said) => Kind::Billing,
        _ if matches!(status, 401 | 403) || AUTH.is_match(said) => Kind::Auth,
        // No wait helps a request that is larger than a whole minute's allowance.
        429 if said.contains("Request too large") => Kind::Overflow,
        429 => Kind::Busy,
        _ if status == 413 || OVERFLOW.is_match(said) => Kind::Overflow,
        400 | 422 => Kind::Invalid,
        300..400 | 404 | 405 | 501 => Kind::WrongPlace,
        503 | 529 => Kind::Busy,
        500.. if said.contains("overloaded") || said.contains("rate_limit") => Kind::Busy,
        408 | 409 | 500.. => Kind::Transient,
        _ => Kind::Refused,
    }
}

fn message_in(error: &Value) -> Option<&str> {
    match error {
        Value::String(message) => Some(message),
        Value::Array(errors) => message_in(errors.first()?),
        _ => ["error", "message", "detail"].iter().find_map(|key| message_in(error.get(key)?)),
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
    let span =
        |name, per_second: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / per_second).ok();
    span("retry-after-ms", 1000.0)
        .or_else(|| span("retry-after", 1.0))
        .or_else(|| (DateTime::parse_from_rfc2822(header("retry-after")?).ok()?.to_utc() - Utc::now()).to_std().ok())
}
