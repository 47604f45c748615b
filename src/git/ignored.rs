//! What lies in a folder beside the files that git tracks.

use std::path::Path;

use super::Repo;
use super::program::Git;
use super::scope::Scope;
use super::stray_files::{left_out, untracked};
use crate::types::{Context, Result};

impl Repo {
    /// The ignored paths in the user's checkout. A folder stands for all that it holds.
    pub fn ignored(&self) -> Result<Vec<String>> {
        ignored(&self.git, &Scope::Everything)
    }

    /// Whether or not there is such a file or folder.
    pub fn ignores(&self, path: &str) -> Result<bool> {
        Ok(self.git.attempt(&["check-ignore", "--no-index", "--", path, &format!("{path}/")])?.succeeded())
    }

    /// Of what git neither tracks nor ignores in the user's checkout: the Python environments, which before 3.13 do
    /// not ignore themselves, and then the files outside them.
    pub fn untracked(&self) -> Result<(Vec<String>, Vec<String>)> {
        self.untracked_in(&Scope::Everything)
    }

    pub(super) fn untracked_in(&self, scope: &Scope) -> Result<(Vec<String>, Vec<String>)> {
        let mut files = untracked(&self.git, left_out(&[]), scope)?;
        let environments: Vec<String> =
            files.iter().filter_map(|path| path.strip_suffix("/pyvenv.cfg")).map(Into::into).collect();
        files.retain(|path| !environments.iter().any(|folder| Path::new(path).starts_with(folder)));
        Ok((environments, files))
    }

    /// The untracked files in the user's checkout that match `patterns`, which are in gitignore syntax.
    pub fn untracked_matching(&self, patterns: &[u8]) -> Result<Vec<String>> {
        let file = tempfile::NamedTempFile::new().context("create a temporary file")?;
        std::fs::write(&file, patterns).context("write a temporary file")?;
        untracked(
            &self.git,
            ["--ignored".into(), format!("--exclude-from={}", file.path().display())],
            &Scope::Everything,
        )
    }
}

pub(super) fn ignored(git: &Git, scope: &Scope) -> Result<Vec<String>> {
    untracked(git, ["--ignored", "--directory"].map(String::from).into_iter().chain(left_out(&[])), scope)
}
