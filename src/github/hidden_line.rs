//! Data that travels in a pull request or a comment: a line that readers do not see, with a version and packed JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use miniz_oxide::{deflate, inflate};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::markdown::MARK;
use crate::types::text::pattern;
use crate::types::{Context, Error, Result, limits};

pub(crate) struct HiddenLine {
    pub name: &'static str,
    pub version: u32,
    /// What is lost with it.
    pub holds: &'static str,
}

impl HiddenLine {
    pub fn with(&self, value: &impl Serialize) -> Result<String> {
        let json = serde_json::to_vec(value).context("encode what the next run is told")?;
        let packed = BASE64_STANDARD.encode(deflate::compress_to_vec(&json, 9));
        Ok(format!("{MARK}{} {} {packed} -->", self.name, self.version))
    }

    /// In `text`, which stands on the issue or pull request `number`. The agent's own line comes after all that it quotes.
    pub fn find<T: DeserializeOwned>(&self, text: &str, number: u64) -> Result<Option<T>> {
        let Self { name, version: ours, holds } = self;
        let line = pattern(&format!(r"(?mR)^{MARK}{name} ([0-9]+) (\S*) -->$"));
        let Some(found) = line.captures_iter(text).last() else { return Ok(None) };
        let (_, [version, packed]) = found.extract();
        if version.parse::<u32>().is_ok_and(|version| version > *ours) {
            let cause = format!("#{number} has a note of format version {version}, and this agent reads up to {ours}");
            return Err(Error::usage(cause, "install a newer agent"));
        }
        unpack(packed).map(Some).ok_or_else(|| {
            Error::usage(
                format!("the hidden line `agent:{name}` on #{number} is damaged"),
                format!("restore it from the text's history, or delete it; that forgets {holds}"),
            )
        })
    }
}

fn unpack<T: DeserializeOwned>(packed: &str) -> Option<T> {
    let bytes = BASE64_STANDARD.decode(packed).ok()?;
    serde_json::from_slice(&inflate::decompress_to_vec_with_limit(&bytes, limits::TASK.bytes as usize).ok()?).ok()
}
