//! The base's passes, kept from one run to the next. Nothing else is: a failure may have been an outage, and the change
//! is always tested. They are a cache, so any fault here is a miss.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::test_run::TestRun;
use crate::types::secrets::redacted;

/// Toolchains and system packages change without a trace in the key, so a pass does not last.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);

pub(super) struct BasePasses {
    folder: PathBuf,
    /// All but the tree and the command that a run depends on.
    surroundings: String,
}

impl BasePasses {
    /// `None` if this program cannot be told from another build, which may read reports differently.
    pub fn new(folder: PathBuf, surroundings: &str) -> Option<Self> {
        let program = std::env::current_exe().ok()?.metadata().ok()?;
        Some(Self { folder, surroundings: format!("{} {:?} {surroundings}", program.len(), program.modified().ok()?) })
    }

    pub fn recall(&self, key: &str) -> Option<TestRun> {
        let file = self.file(key);
        if !is_fresh(&file) {
            return None;
        }
        let run = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
        Some(TestRun { is_remembered: true, ..run })
    }

    pub fn keep(&self, key: &str, run: &TestRun) {
        if run.passed() {
            let _ = self.write(key, run);
        } else {
            let _ = fs::remove_file(self.file(key));
        }
    }

    fn file(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{:x}", Sha256::digest([&self.surroundings, key].join("\0"))))
    }

    fn write(&self, key: &str, run: &TestRun) -> std::io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        for old in fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()).filter(|file| !is_fresh(file)) {
            let _ = fs::remove_file(old);
        }
        let file = tempfile::NamedTempFile::new_in(&self.folder)?;
        fs::write(&file, serde_json::to_vec(&redacted(run.clone())?)?)?;
        Ok(file.persist(self.file(key)).map(drop)?)
    }
}

fn is_fresh(file: &Path) -> bool {
    file.metadata().and_then(|found| found.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age < LIFETIME))
}
