//! Recognises credentials in text, and hides them.

mod known;
mod redaction;
mod shapes;
mod stream;

pub(crate) use known::{comma_pairs, remember, remember_variable};
pub(crate) use redaction::{MARKER, find, redact, redact_json, redacted};
pub(crate) use stream::Stream;
