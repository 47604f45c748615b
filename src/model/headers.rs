//! The headers that a user adds to a provider's requests, as its own client reads them.

use http::{HeaderMap, HeaderName, HeaderValue};

use crate::config::Env;
use crate::types::secrets::{header_lines, is_secret_header};
use crate::types::{Error, Result};

/// Those in `variable`, one `Name: value` a line. The credentials among them are marked as sensitive.
pub(super) fn from_env(env: &Env, variable: &str) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (index, (name, value)) in header_lines(env.get(variable).unwrap_or_default()).enumerate() {
        let parsed = HeaderName::try_from(name).ok().zip(value.and_then(|value| HeaderValue::try_from(value).ok()));
        // The line is not quoted, since it may hold a key.
        let (name, mut value) = parsed.ok_or_else(|| {
            Error::usage(format!("header {} in {variable} is not valid", index + 1), "write one `Name: value` a line")
        })?;
        value.set_sensitive(is_secret_header(name.as_str()));
        headers.insert(name, value);
    }
    Ok(headers)
}

/// In `Bearer TOKEN` the secret is the last word.
pub(super) fn secrets_in(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    headers.values().filter(|value| value.is_sensitive()).filter_map(|value| value.to_str().ok()?.rsplit(' ').next())
}
