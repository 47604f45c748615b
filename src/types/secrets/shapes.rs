//! Credentials that can be told by their looks.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::types::text::pattern;

/// A credential in a text.
pub(crate) struct Found {
    pub kind: &'static str,
    pub at: Range<usize>,
}

/// The kinds of token that give themselves away. The first group of a pattern is the secret.
const SHAPES: [(&str, &str); 16] = [
    ("a GitHub token", r"\b(ghs_[0-9]+_[\w-]{16,}(?:\.[\w-]+){0,2}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})"),
    ("an Anthropic key", r"\b(sk-ant-[\w-]{24,})"),
    ("an OpenAI key", r"\b(sk-(?:proj|svcacct|admin|or-v1)-[\w-]{24,}|sk-[A-Za-z0-9]{32,})"),
    ("a Google key", r"\b(AIza[\w-]{35}|AQ\.[\w-]{40,})"),
    ("a Groq key", r"\b(gsk_[A-Za-z0-9]{40,})"),
    ("an AWS key", r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    ("an AWS key", r#"(?i:aws_?secret_?access_?key)["']?[ \t]*[=:][ \t]*["']?([A-Za-z0-9/+]{40})"#),
    ("a Slack token", r"\b(xox[abeprs]-[0-9]+-[A-Za-z0-9-]{16,})"),
    ("a Stripe key", r"\b([sr]k_live_[A-Za-z0-9]{20,})"),
    ("a registry token", r"\b(npm_[A-Za-z0-9]{36,}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{34,})"),
    ("a registry token", r"_authToken=([\w.=-]{20,})"),
    (
        "a service's token",
        r"\b((?:glpat-|lsv2_(?:pt|sk)_)[\w-]{20,}|ya29\.[\w-]{40,}|xai-[A-Za-z0-9]{40,}|SG\.[\w-]{22}\.[\w-]{43})",
    ),
    ("an Azure key", r"AccountKey=([A-Za-z0-9+/]{86}==)"),
    (PASSWORD, r#"://[\w.%+-]*:([\w.%+~!*=-]+)@[\w\[]"#),
    // The body is taken without its last line, which a clipped text may lack.
    (
        PRIVATE_KEY,
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[^A-Za-z\n]|\n|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment):.*){0,40}?([A-Za-z0-9+/]{40,}(?:[^A-Za-z]{0,16}?(?:\\[rn])*[A-Za-z0-9+/=]{16,})*(?:(?:\s|\\[rn])+[A-Za-z0-9+/]{1,15}=+)?)",
    ),
    ("a Slack token", r"hooks\.slack\.com/services/(T\w+/B\w+/\w{20,})"),
];
const PASSWORD: &str = "a password in a URL";
const PRIVATE_KEY: &str = "a private key";

/// Every match of a shape holds one of these. Most texts hold none, and are spared the patterns.
pub(super) static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)\b(gh[pousr]_|github_pat_|sk-|AIza|AQ\.|gsk_|AKIA|ASIA|xox|[sr]k_live_|npm_|pypi-|hf_|glpat-|lsv2_|ya29|xai-|SG\.)|_authToken|AccountKey|(?i:aws_?secret)|PRIVATE KEY|hooks\.slack|://[\w.%+-]*:",
    )
});

static PATTERNS: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    // ASCII classes keep the patterns quick to build and to run.
    let ascii = |pattern: &str| pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[0-9A-Za-z_]");
    SHAPES.iter().map(|(kind, pattern)| (*kind, Regex::new(&ascii(pattern)).expect("a fixed pattern"))).collect()
});

pub(super) fn find(text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    if !SIGNS.is_match(text) {
        return found;
    }
    for (kind, pattern) in PATTERNS.iter() {
        for secret in pattern.captures_iter(text).filter_map(|groups| groups.get(1)) {
            let value = secret.as_str();
            let harmless = match *kind {
                PRIVATE_KEY => false,
                PASSWORD => is_plain(value) || is_placeholder(value) || is_local(&text[secret.end()..]),
                _ => is_placeholder(value),
            };
            if !harmless {
                found.push(Found { kind, at: secret.range() });
            }
        }
    }
    found
}

/// Whether `value` could be a word or a number in ordinary text, like `postgres` or `test-key`.
pub(super) fn is_plain(value: &str) -> bool {
    let wordy = value.chars().all(|letter| letter.is_ascii_alphabetic() || "-_/: ".contains(letter));
    let numeric = value.chars().all(|digit| digit.is_ascii_digit());
    let is_upper_case = !value.chars().any(|letter| letter.is_ascii_lowercase());
    // As in `accessToken`.
    let capitals_start_words =
        value.split(|letter: char| letter.is_ascii_uppercase()).skip(1).all(|rest| rest.len() > 2);
    value.len() < 8 || (value.len() < 16 && (numeric || (wordy && (is_upper_case || capitals_start_words))))
}

/// Whether `word` goes between letters and digits more often than a name or a version does.
pub(super) fn looks_random(word: &str) -> bool {
    let turns = word.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    word.len() >= 8 && turns.count() >= 3
}

/// The parts of `value` that [`looks_random`].
pub(super) fn random_words(value: &str) -> impl Iterator<Item = &str> {
    value.split(|letter: char| !letter.is_alphanumeric()).filter(|word| looks_random(word))
}

/// The parts of an address that are long and random enough to be a token.
pub(super) fn tokens_in_address(url: &str) -> impl Iterator<Item = &str> {
    random_words(url).filter(|word| word.len() >= 16)
}

pub(super) fn is_placeholder(value: &str) -> bool {
    const WORDS: [&str; 11] = [
        "example",
        "xxxxx",
        "000000",
        "placeholder",
        "changeme",
        "change-me",
        "change_me",
        "dummy",
        "redacted",
        "*****",
        "insecure",
    ];
    let lower = value.to_ascii_lowercase();
    let stem = lower.trim_end_matches(|letter: char| !letter.is_ascii_alphabetic());
    let has_digit = lower.contains(|letter: char| letter.is_ascii_digit());
    WORDS.iter().any(|word| lower.contains(word))
        || lower.find("your").is_some_and(|at| at <= 1 || !has_digit)
        || ["password", "passw0rd", "secret", "pass", "test", "postgres", "admin"].contains(&stem)
}

/// Whether the `@host` that starts `rest` is one that only tests and manuals use.
fn is_local(rest: &str) -> bool {
    let host = rest[1..].split(|letter: char| !letter.is_ascii_alphanumeric() && !".-_".contains(letter)).next();
    host.is_some_and(|host| {
        !host.contains('.') || host == "127.0.0.1" || host.split('.').any(|label| label == "example")
    })
}
