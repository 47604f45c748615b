//! The values that this process knows to be secret.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::{Regex, RegexBuilder};

use super::shapes::{is_placeholder, is_plain};

struct Known {
    /// Each value in each spelling.
    forms: Vec<String>,
    /// Matches them all. It is built on first use.
    matcher: Option<Regex>,
}

fn known() -> MutexGuard<'static, Known> {
    static KNOWN: Mutex<Known> = Mutex::new(Known { forms: Vec::new(), matcher: None });
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut known = known();
    if known.matcher.is_none() && !known.forms.is_empty() {
        known.forms.sort_by_key(|form| std::cmp::Reverse(form.len()));
        let any = known.forms.iter().map(|form| regex::escape(form)).collect::<Vec<_>>().join("|");
        known.matcher =
            Some(RegexBuilder::new(&any).size_limit(usize::MAX).build().expect("escaped text is a pattern"));
    }
    let matcher = known.matcher.clone();
    drop(known);
    matcher.iter().flat_map(|matcher| matcher.find_iter(text)).map(|found| found.range()).collect()
}

/// Whether `text` is the start of a known value.
pub(super) fn begins_one(text: &str) -> bool {
    known().forms.iter().any(|form| form.starts_with(text))
}

/// From now on `value` is hidden, unless it is so plain that hiding it would garble ordinary text.
pub(crate) fn remember(value: &str) {
    let value = value.trim();
    if is_plain(value) {
        return;
    }
    let encoded: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
    let mut forms = vec![value.to_owned(), encoded.replace('+', "%20"), encoded];
    forms.push(serde_json::Value::from(value).to_string().trim_matches('"').into());
    // Inside a longer text, such as `user:token`, base64 spells a value in one of three ways.
    for skipped in 0..3 {
        let bytes = &value.as_bytes()[skipped..];
        forms.push(STANDARD_NO_PAD.encode(&bytes[..bytes.len() / 3 * 3]));
    }
    let mut known = known();
    for form in forms {
        if !known.forms.contains(&form) {
            known.forms.push(form);
            known.matcher = None;
        }
    }
}

/// OpenTelemetry's way to write headers and attributes: `a=1,b=2`, percent-encoded.
pub(crate) fn comma_pairs(text: &str) -> Vec<(String, String)> {
    let query = text.replace('+', "%2B").replace('&', "%26").replace(',', "&");
    let pairs = url::form_urlencoded::parse(query.as_bytes()).filter(|(_, value)| !value.trim().is_empty());
    pairs.map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned())).collect()
}

/// Remembers what is secret about a variable: its value if its name says so, or the password in its URL.
pub(crate) fn remember_variable(name: &str, value: &str) {
    const SECRET: [&str; 7] = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIALS", "APIKEY"];
    const DOUBTFUL: [&str; 5] = ["KEY", "PASS", "PWD", "PAT", "AUTH"];
    const ABOUT: [&str; 12] =
        ["FILE", "PATH", "DIR", "SOCK", "URL", "URI", "ID", "NAME", "USER", "HOST", "TYPE", "HEADER"];
    const SETTINGS: &str = "MODEL PREFIX SUFFIX BACKEND BACKENDS CLASS CLASSES FUNCTION FUNC FIELD PROVIDER METHOD SCHEME \
                            MODULE HANDLER TABLE COLUMN STRATEGY MODE DOMAIN";
    if name.starts_with("OTEL_") && name.ends_with("_HEADERS") {
        // In `Bearer TOKEN` the secret is the last word.
        return comma_pairs(value).iter().filter_map(|(_, value)| value.rsplit(' ').next()).for_each(remember);
    }
    if let Some(password) = url::Url::parse(value).ok().as_ref().and_then(url::Url::password) {
        if !is_placeholder(password) {
            remember(password);
            comma_pairs(&format!("password={password}")).iter().for_each(|(_, decoded)| remember(decoded));
        }
        return;
    }
    let name = name.to_ascii_uppercase();
    let words: Vec<&str> = name.split('_').map(|word| word.trim_end_matches(char::is_numeric)).collect();
    // As in `AUTH_USER_MODEL=accounts.User` and `CACHE_KEY_PREFIX=shop_cart`.
    let is_code = value.contains(['.', '_']) && value.chars().all(|c| c.is_ascii_alphabetic() || "._:-".contains(c));
    let is_setting = words.last().is_some_and(|last| SETTINGS.split(' ').any(|word| word == *last));
    let is_doubted = name == "PWD" || (is_code && is_setting);
    let named = words
        .iter()
        .any(|word| SECRET.iter().any(|end| word.ends_with(end)) || (DOUBTFUL.contains(word) && !is_doubted));
    let only_about = words.last().is_some_and(|last| ABOUT.contains(last)) || words.contains(&"PUBLIC");
    let is_place =
        value.starts_with("./") || (value.starts_with('/') && value.matches('/').count() > 1 && value.contains('.'));
    let ours = name.ends_with("_API_KEY") || ["GITHUB_TOKEN", "GH_TOKEN"].contains(&name.as_str());
    if ours || (named && !only_about && !is_place && !name.starts_with("GIT_CONFIG_") && !is_placeholder(value)) {
        remember(value);
    }
}
