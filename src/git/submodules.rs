//! Submodules as plain files, read from the user's own clones of them.

use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::program::{Git, fields};
use super::removal::{clean, remove};
use super::scope::Scope;
use crate::types::{Context, ErrorKind, Result};

pub(super) struct Submodules<'a> {
    /// The user's checkout.
    pub theirs: &'a Path,
    /// The private checkout.
    pub ours: &'a Path,
    pub keep: &'a [String],
}

impl Submodules<'_> {
    /// Fills the submodules in the index of `git`, whose paths start with `prefix`. Returns those that stay empty.
    pub fn fill(&self, git: &Git, prefix: &str) -> Result<Vec<String>> {
        let mut absent = Vec::new();
        if !self.ours.join(prefix).join(".gitmodules").exists() {
            return Ok(absent);
        }
        for line in fields(&git.bytes(&["ls-files", "-z", "--stage"])?).map(String::from_utf8_lossy) {
            let link = line.strip_prefix("160000 ").and_then(|rest| rest.split_once(" 0\t"));
            let Some((commit, name)) = link else { continue };
            let path = format!("{prefix}{name}");
            let folder = self.ours.join(&path);
            let empty = || remove(&folder).and_then(|()| fs::create_dir_all(&folder)).context(format!("clear {path}"));
            if !folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                empty()?;
            }
            match self.check_out(git, &path, commit) {
                Ok(Some(inner)) => absent.extend(self.fill(&inner, &format!("{path}/"))?),
                Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
                // The user's clone is missing, or lacks the commit.
                Ok(None) | Err(_) => {
                    if !self.keep.contains(&path) {
                        empty()?;
                    }
                    absent.push(path);
                }
            }
        }
        Ok(absent)
    }

    fn check_out(&self, outer: &Git, path: &str, commit: &str) -> Result<Option<Git>> {
        let clone = self.theirs.join(path);
        let folder = self.ours.join(path);
        if !clone.join(".git").exists() {
            return Ok(None);
        }
        let asks = ["rev-parse", "--path-format=absolute", "--git-dir", "--git-path", "objects"];
        let places = Git::new(&clone, &outer.cancel).text(&asks)?;
        let Some((git_dir, objects)) = places.split_once('\n') else { return Ok(None) };
        let index = self.ours.with_extension(format!("{:.16x}.index", Sha256::digest(path)));
        let _ = fs::remove_file(index.with_extension("index.lock"));
        let git = outer.clone().dir(&folder).env("GIT_WORK_TREE", &folder).env("GIT_INDEX_FILE", index);
        let git = git.env("GIT_DIR", git_dir).env("GIT_OBJECT_DIRECTORY", objects);
        remove(&folder.join(".git")).context(format!("clear {path}"))?;
        git.bytes(&["read-tree", "--reset", "-u", commit])?;
        clean(
            &git,
            self.keep.iter().filter_map(|kept| kept.strip_prefix(path)?.strip_prefix('/')),
            &Scope::Everything,
        )?;
        Ok(Some(git))
    }
}
