//! Verdicts by tree, so that no tree is tested twice. On disk they are a cache, and any fault there is a miss.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::trial::Trial;

/// Toolchains and system packages change without a trace in the key, so a verdict does not last.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// Which verdicts of earlier runs will do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Recall {
    Any,
    /// A failure is looked at afresh, since the user may have mended its cause outside the tree.
    Passing,
    None,
}

pub(super) struct Memory {
    folder: PathBuf,
    /// All but the tree and the command that a verdict depends on.
    surroundings: String,
    of_this_run: HashMap<String, Trial>,
}

impl Memory {
    pub fn new(folder: PathBuf, surroundings: String) -> Self {
        Self { folder, surroundings, of_this_run: HashMap::new() }
    }

    pub fn key(&self, tree: &str, command: &str) -> String {
        format!("{:x}", Sha256::digest([env!("CARGO_PKG_VERSION"), &self.surroundings, tree, command].join("\0")))
    }

    pub fn recall(&self, key: &str, recall: Recall) -> Option<Trial> {
        let from_disk = || {
            let file = Some(self.folder.join(key)).filter(|file| recall != Recall::None && is_fresh(file))?;
            serde_json::from_slice(&fs::read(file).ok()?)
                .ok()
                .filter(|trial: &Trial| recall == Recall::Any || trial.passed())
        };
        self.of_this_run.get(key).cloned().or_else(from_disk)
    }

    pub fn keep(&mut self, key: String, trial: &Trial) {
        if trial.code.is_some() && !trial.cannot_start {
            let _ = self.write(&key, trial);
        }
        self.of_this_run.insert(key, trial.clone());
    }

    fn write(&self, key: &str, trial: &Trial) -> std::io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        for old in fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()).filter(|file| !is_fresh(file)) {
            let _ = fs::remove_file(old);
        }
        let file = tempfile::NamedTempFile::new_in(&self.folder)?;
        let trial = crate::types::secrets::redacted(trial.clone()).map_err(std::io::Error::other)?;
        fs::write(&file, serde_json::to_vec(&trial)?)?;
        Ok(file.persist(self.folder.join(key)).map(drop)?)
    }
}

fn is_fresh(file: &Path) -> bool {
    file.metadata().and_then(|found| found.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age < LIFETIME))
}
