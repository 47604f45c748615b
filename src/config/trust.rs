//! What the user has said about the MCP servers that repositories define.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Home, file};
use crate::types::{Context, Error, Result};

const VERSION: u32 = 1;

/// The answers for one repository.
pub(crate) struct Trust {
    file: PathBuf,
    repository: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: u32,
    answers: Vec<Answer>,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    repository: String,
    server: String,
    digest: String,
    trusted: bool,
}

impl Trust {
    pub fn of(home: &Home, root: &Path) -> Self {
        Self { file: home.trust_file(), repository: root.to_string_lossy().into_owned() }
    }

    /// Whether each digest that the user has been asked about is trusted.
    pub fn answers(&self) -> Result<BTreeMap<String, bool>> {
        let here = self.read()?.answers.into_iter().filter(|answer| answer.repository == self.repository);
        Ok(here.map(|answer| (answer.digest, answer.trusted)).collect())
    }

    /// A no also takes back each yes to another version of the server.
    pub fn record(&self, server: &str, digest: &str, trusted: bool) -> Result<()> {
        let mut answers = self.read()?.answers;
        answers.retain(|old| {
            old.repository != self.repository || old.server != server || (trusted && old.digest != digest)
        });
        answers.push(Answer {
            repository: self.repository.clone(),
            server: server.into(),
            digest: digest.into(),
            trusted,
        });
        let write = || -> std::io::Result<()> {
            let folder = self.file.parent().unwrap_or(&self.file);
            std::fs::create_dir_all(folder)?;
            let partial = tempfile::NamedTempFile::new_in(folder)?;
            std::fs::write(&partial, serde_json::to_string_pretty(&Stored { version: VERSION, answers })? + "\n")?;
            Ok(partial.persist(&self.file).map(drop)?)
        };
        write().context(format!("write {}", self.file.display()))
    }

    fn read(&self) -> Result<Stored> {
        let bytes = file::read(&self.file)?;
        let name = self.file.display();
        if bytes.is_empty() {
            return Ok(Stored::default());
        }
        let damaged =
            |error| Error::usage(format!("{name} is damaged: {error}"), "remove it, and trust the servers again");
        let document: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        match document["version"].as_u64() {
            Some(version) if version > VERSION.into() => Err(Error::newer_format(name, version, VERSION)),
            _ => serde_json::from_value(document).map_err(damaged),
        }
    }
}
