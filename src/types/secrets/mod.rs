//! Recognises credentials in text, and hides them.

mod files;
mod known;
mod logins;
mod redaction;
mod shapes;
mod stream;

pub(crate) use files::remember_file;
pub(crate) use known::{comma_pairs, header_lines, is_secret_header, is_secret_variable, remember, remember_variable};
pub(crate) use logins::{holds_credential, may_be_secret, toml_without_logins, without_login, without_logins};
pub(crate) use redaction::{MARKER, find, redact, redact_json, redacted};
pub(crate) use stream::Stream;
