//! The values that this process knows to be secret.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::shapes::{is_placeholder, is_plain};
use crate::types::text::is_listed;
use crate::types::threads::lock;

struct Known {
    /// Each value in each spelling.
    forms: BTreeSet<String>,
    /// Matches them all. It is built on first use.
    matcher: Option<AhoCorasick>,
}

fn known() -> MutexGuard<'static, Known> {
    static KNOWN: Mutex<Known> = Mutex::new(Known { forms: BTreeSet::new(), matcher: None });
    lock(&KNOWN)
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut known = known();
    if known.matcher.is_none() && !known.forms.is_empty() {
        let matcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&known.forms);
        known.matcher = Some(matcher.expect("it has room for gigabytes of secrets"));
    }
    let matcher = known.matcher.clone();
    drop(known);
    matcher.iter().flat_map(|matcher| matcher.find_iter(text)).map(|found| found.range()).collect()
}

/// Whether `text` is the start of a known value.
pub(super) fn begins_one(text: &str) -> bool {
    known().forms.range(text.to_owned()..).next().is_some_and(|form| form.starts_with(text))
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
        if known.forms.insert(form) {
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

/// The model clients' way: one `Name: value` a line. A line with no colon has no value.
pub(crate) fn header_lines(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map(|line| line.split_once(':').map_or((line, None), |(name, value)| (name.trim(), Some(value.trim()))))
}

pub(crate) fn is_secret_header(name: &str) -> bool {
    let is_login = words_of(name).iter().any(|word| is_listed("AUTHORIZATION COOKIE SIGNATURE JWT", word));
    is_login || is_secret_variable(name, "")
}

/// Remembers what is secret about a variable: its value if its name says so, or the passwords in it.
pub(crate) fn remember_variable(name: &str, value: &str) {
    if name.starts_with("OTEL_") && name.ends_with("_HEADERS") {
        // In `Bearer TOKEN` the secret is the last word.
        return comma_pairs(value).iter().filter_map(|(_, value)| value.rsplit(' ').next()).for_each(remember);
    }
    if name.ends_with("_CUSTOM_HEADERS") {
        let secret = header_lines(value).filter(|(name, _)| is_secret_header(name));
        return secret.filter_map(|(_, value)| value?.rsplit(' ').next()).for_each(remember);
    }
    let passwords: Vec<_> = passwords_in(value).collect();
    if password_in(value).is_none() && is_secret_variable(name, value) {
        remember(value);
    }
    for password in passwords.into_iter().filter(|password| !is_placeholder(password)) {
        remember(password);
        comma_pairs(&format!("password={password}")).iter().for_each(|(_, decoded)| remember(decoded));
    }
}

/// Those of a URL or of a database's connection string.
pub(super) fn passwords_in(value: &str) -> impl Iterator<Item = &str> {
    let pairs = value.split([';', '&', '?', ' ']).filter_map(|pair| pair.split_once('='));
    let named = pairs.filter(|(name, _)| is_listed("password pwd", &name.to_ascii_lowercase()));
    // As in `user:password@tcp(host)/name`.
    let login = ["@tcp(", "@unix("].into_iter().find_map(|sign| Some(value.split_once(sign)?.0.split_once(':')?.1));
    login.or_else(|| password_in(value)).into_iter().chain(named.map(|(_, password)| password))
}

/// People do not encode the `/`, `#` or `@` in a password, so no URL parser finds it.
pub(super) fn password_in(url: &str) -> Option<&str> {
    let (login, _) = url.split_once("://")?.1.rsplit_once('@')?;
    let (user, password) = login.split_once(':')?;
    let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    if user.contains(['/', ' ']) || is_port { None } else { Some(password) }
}

/// The words of a name in any style, in capitals and without the numbers at their ends.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && spaced.ends_with(|last: char| last.is_ascii_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words.map(|word| word.trim_end_matches(char::is_numeric).to_ascii_uppercase()).collect()
}

/// Whether a name says that its value is not the secret itself, as `KEY_ID` and `PUBLIC_KEY` do.
pub(super) fn is_only_about(name: &str) -> bool {
    const ABOUT: &str = "FILE PATH DIR SOCK URL URI ID NAME USER HOST HOSTNAME TYPE HEADER SHA COMMIT VERSION";
    let words = words_of(name);
    words.last().is_some_and(|last| is_listed(ABOUT, last)) || words.iter().any(|word| word == "PUBLIC")
}

/// Whether a name is that of the secret itself, as `DB_PASSWORD_PROD` is and `TOKEN_TTL` is not.
pub(super) fn ends_as_secret(name: &str) -> bool {
    let last = words_of(name).into_iter().rfind(|word| !is_listed("PROD PRODUCTION STAGING DEV TEST OLD NEW", word));
    last.is_some_and(|last| last == "PWD" || is_secret_variable(&last, ""))
}

/// Whether its name says so.
pub(crate) fn is_secret_variable(name: &str, value: &str) -> bool {
    const SECRET: [&str; 7] = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIALS", "APIKEY"];
    const DOUBTFUL: &str = "KEY PASS PWD PAT AUTH";
    const SETTINGS: &str = "MODEL PREFIX SUFFIX BACKEND BACKENDS CLASS CLASSES FUNCTION FUNC FIELD PROVIDER METHOD SCHEME \
                            MODULE HANDLER TABLE COLUMN STRATEGY MODE DOMAIN";
    let words = words_of(name);
    // As in `AUTH_USER_MODEL=accounts.User` and `CACHE_KEY_PREFIX=shop_cart`.
    let is_code = value.contains(['.', '_']) && value.chars().all(|c| c.is_ascii_alphabetic() || "._:-".contains(c));
    let is_setting = words.last().is_some_and(|last| is_listed(SETTINGS, last));
    let is_doubted = name == "PWD" || (is_code && is_setting);
    let named = words
        .iter()
        .any(|word| SECRET.iter().any(|end| word.ends_with(end)) || (is_listed(DOUBTFUL, word) && !is_doubted));
    let is_place =
        value.starts_with("./") || (value.starts_with('/') && value.matches('/').count() > 1 && value.contains('.'));
    let ours = name.ends_with("_API_KEY") || ["GITHUB_TOKEN", "GH_TOKEN"].contains(&name);
    ours || (named && !is_only_about(name) && !is_place && !name.starts_with("GIT_CONFIG_") && !is_placeholder(value))
}
