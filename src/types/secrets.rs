//! Recognises credentials in text, and hides them.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::sync::{LazyLock, PoisonError, RwLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::Regex;
use serde_json::Value;

/// What stands in for a secret. It is written in two halves so that the agent can edit this file.
pub(crate) const MARKER: &str = concat!("[redacted", "-by-agent]");

/// The kinds of token that give themselves away. The first group of a pattern is the secret.
const SHAPES: [(&str, &str); 13] = [
    ("a GitHub token", r"\b(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})"),
    ("an Anthropic key", r"\b(sk-ant-[\w-]{24,})"),
    ("an OpenAI key", r"\b(sk-(?:proj|svcacct|admin|or-v1)-[\w-]{24,}|sk-[A-Za-z0-9]{32,})"),
    ("a Google key", r"\b(AIza[\w-]{35})"),
    ("a Groq key", r"\b(gsk_[A-Za-z0-9]{40,})"),
    ("an AWS key", r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    ("an AWS key", r#"(?i:aws_?secret_?access_?key)["']?[ \t]*[=:][ \t]*["']?([A-Za-z0-9/+]{40})"#),
    ("a Slack token", r"\b(xox[abeprs]-[0-9]+-[A-Za-z0-9-]{16,})"),
    ("a Stripe key", r"\b([sr]k_live_[A-Za-z0-9]{20,})"),
    ("a registry token", r"\b(npm_[A-Za-z0-9]{36,}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{34,})"),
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

static PATTERNS: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    // ASCII classes keep the patterns quick to build and to run.
    let ascii = |pattern: &str| pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[0-9A-Za-z_]");
    SHAPES.iter().map(|(kind, pattern)| (*kind, Regex::new(&ascii(pattern)).expect("a fixed pattern"))).collect()
});

/// The values that this process knows to be secret, in each spelling.
static KNOWN: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// From now on `value` is hidden, unless it is so plain that hiding it would garble ordinary text.
pub(crate) fn remember(value: &str) {
    let value = value.trim();
    if is_plain(value) {
        return;
    }
    let encoded: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
    let mut forms = vec![value.to_owned(), encoded.replace('+', "%20"), encoded];
    // Inside a longer text, such as `user:token`, base64 spells a value in one of three ways.
    for skipped in 0..3 {
        let bytes = &value.as_bytes()[skipped..];
        forms.push(STANDARD_NO_PAD.encode(&bytes[..bytes.len() / 3 * 3]));
    }
    let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
    for form in forms {
        if !known.contains(&form) {
            known.push(form);
        }
    }
}

/// Remembers what is secret about a variable: its value if its name says so, or the password in its URL.
pub(crate) fn remember_variable(name: &str, value: &str) {
    const SECRET: [&str; 9] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASS", "PAT", "CREDENTIALS", "AUTH"];
    const ABOUT: [&str; 12] =
        ["FILE", "PATH", "DIR", "SOCK", "URL", "URI", "ID", "NAME", "USER", "HOST", "TYPE", "HEADER"];
    if let Some(password) = url::Url::parse(value).ok().as_ref().and_then(url::Url::password) {
        if !is_placeholder(password) {
            remember(password);
        }
        return;
    }
    let name = name.to_ascii_uppercase();
    let words: Vec<&str> = name.split('_').collect();
    let named =
        words.iter().any(|word| SECRET.contains(word) || ["PASSWORD", "APIKEY"].iter().any(|end| word.ends_with(end)));
    let only_about = words.last().is_some_and(|last| ABOUT.contains(last)) || words.contains(&"PUBLIC");
    let is_place =
        value.starts_with("./") || (value.starts_with('/') && value.matches('/').count() > 1 && value.contains('.'));
    let ours = name.ends_with("_API_KEY") || ["GITHUB_TOKEN", "GH_TOKEN"].contains(&name.as_str());
    if ours || (named && !only_about && !is_place && !name.starts_with("GIT_CONFIG_") && !is_placeholder(value)) {
        remember(value);
    }
}

/// Whether `value` could be a word or a number in ordinary text, like `postgres` or `test-key`.
fn is_plain(value: &str) -> bool {
    let wordy = value.chars().all(|letter| letter.is_ascii_alphabetic() || "-_ ".contains(letter));
    let numeric = value.chars().all(|digit| digit.is_ascii_digit());
    let capitals = value.chars().skip(1).filter(char::is_ascii_uppercase).count();
    let one_case = capitals == 0 || !value.chars().any(|letter| letter.is_ascii_lowercase());
    value.len() < 8 || (value.len() < 16 && (numeric || (wordy && one_case)))
}

fn is_placeholder(value: &str) -> bool {
    const WORDS: [&str; 12] = [
        "example",
        "xxxxx",
        "000000",
        "your",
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
    WORDS.iter().any(|word| lower.contains(word))
        || ["password", "passw0rd", "secret", "pass", "test", "postgres", "admin"].contains(&stem)
}

/// A credential in a text.
pub(crate) struct Found {
    pub kind: &'static str,
    pub at: Range<usize>,
}

/// Every credential in `text`, in order. Two may overlap.
pub(crate) fn find(text: &str) -> Vec<Found> {
    let mut found = Vec::new();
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
    for value in KNOWN.read().unwrap_or_else(PoisonError::into_inner).iter() {
        let kind = "a secret from the user's environment";
        found.extend(
            text.match_indices(value.as_str()).map(|(start, _)| Found { kind, at: start..start + value.len() }),
        );
    }
    found.sort_by_key(|one| one.at.start);
    found
}

/// Whether the `@host` that starts `rest` is one that only tests and manuals use.
fn is_local(rest: &str) -> bool {
    let host = rest[1..].split(|letter: char| !letter.is_ascii_alphanumeric() && !".-_".contains(letter)).next();
    host.is_some_and(|host| {
        !host.contains('.') || host == "127.0.0.1" || host.split('.').any(|label| label == "example")
    })
}

/// `text` with [`MARKER`] in place of each credential. Lines keep their numbers.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    let found = find(text);
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
    for Found { at, .. } in found {
        if at.start >= done {
            clean.push_str(&text[done..at.start]);
            clean.push_str(&vec![MARKER; text[at.clone()].split('\n').count()].join("\n"));
        }
        done = done.max(at.end);
    }
    clean.push_str(&text[done..]);
    Cow::Owned(clean)
}

/// Redacts every string in `value`, except the signed and encrypted fields that a provider wants back unchanged.
pub(crate) fn redact_json(value: &mut Value) {
    const SEALED: [&str; 4] = ["signature", "thoughtSignature", "thought_signature", "encrypted_content"];
    match value {
        Value::String(text) => {
            if let Cow::Owned(clean) = redact(text) {
                *text = clean;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(redact_json),
        Value::Object(fields) => {
            let opaque = fields.get("type").is_some_and(|kind| kind == "redacted_thinking");
            let open = fields.iter_mut().filter(|(name, _)| !opaque && !SEALED.contains(&name.as_str()));
            open.for_each(|(_, field)| redact_json(field));
        }
        _ => {}
    }
}

/// Whether a file of this name usually holds credentials.
pub(crate) fn is_secret_file(path: impl AsRef<Path>) -> bool {
    const NAMES: [&str; 9] = [
        ".env",
        ".netrc",
        "_netrc",
        ".pypirc",
        ".git-credentials",
        ".pgpass",
        ".htpasswd",
        ".dockercfg",
        "credentials",
    ];
    const MODELS: [&str; 8] = ["example", "sample", "template", "dist", "tpl", "defaults", "schema", "pub"];
    let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    if name.split(['.', '-', '_']).any(|part| MODELS.contains(&part)) {
        return false;
    }
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_data = ["json", "yaml", "yml", "toml", "ini", "txt"].contains(&extension);
    let is_code = ["js", "ts", "mjs", "cjs", "py", "md"].contains(&extension);
    NAMES.contains(&name.as_str())
        || (name.starts_with(".env.") && !is_code)
        || ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].contains(&name.as_str())
        || ["key", "p12", "pfx", "jks", "keystore", "ppk"].contains(&extension)
        || (extension == "pem" && (stem.contains("key") || stem.contains("priv")))
        || (is_data && ["credentials", ".credentials", "secrets", ".secrets", "service-account"].contains(&stem))
}

/// The settings of a package manager, such as an `.npmrc`, without their tokens and passwords.
pub(crate) fn without_logins(text: &str) -> String {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"://[^/\s"']*@"#).expect("a fixed pattern"));
    let holds_login = |line: &str| {
        let name = line.split_once('=').map_or(line, |(name, _)| name).to_ascii_lowercase();
        let named = ["token", "password", "_auth", "authident", "secret"].iter().any(|word| name.contains(word));
        named && !line.trim_start().starts_with('[')
    };
    let lines = text.split_inclusive('\n').map(|line| LOGIN.replace_all(line, "://"));
    lines.filter(|line| !holds_login(line) && find(line).is_empty()).collect()
}
