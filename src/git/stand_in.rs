//! A private repository for a folder that has none, or none with a commit. Nothing is written to the folder.

use std::path::Path;

use super::Repo;
use super::program::Git;
use super::staging::stage;
use crate::types::secret_files::is_secret_file;
use crate::types::{Cancel, CommitId, Context, Result};

/// Fixed, so that the same files give the same commit.
const AUTHORSHIP: [(&str, &str); 3] = [("NAME", "agent"), ("EMAIL", "agent@localhost"), ("DATE", "@0 +0000")];

impl Repo {
    /// Returns it with a commit of the files as they are now, but for the secret and the oversized ones.
    pub fn stand_in(folder: &Path, all_objects: &Path, cancel: &Cancel) -> Result<(Self, CommitId)> {
        let root = folder.canonicalize().context(format!("find {}", folder.display()))?;
        let git_dir = all_objects.join(format!("{}.git", Self::key_of(&root)));
        std::fs::create_dir_all(&git_dir).context(format!("create {}", git_dir.display()))?;
        let git = Git::new(&root, cancel).env("GIT_DIR", &git_dir).env("GIT_WORK_TREE", &root);
        if !git_dir.join("objects").is_dir() {
            git.bytes(&["init", "--quiet", "--template="])?;
        }
        let mut repo = Self::open(&root, git)?;
        repo.is_stand_in = true;

        let scratch = tempfile::tempdir_in(&git_dir).context("create a temporary index")?;
        let git = repo.git.clone().env("GIT_INDEX_FILE", scratch.path().join("index"));
        stage(&git, &root, &repo.unserved(|path| is_secret_file(path))?)?;
        let roles = ["AUTHOR", "COMMITTER"].into_iter();
        let variables = roles.flat_map(|role| AUTHORSHIP.map(|(part, value)| (format!("GIT_{role}_{part}"), value)));
        let git = variables.fold(git, |git, (name, value)| git.env(name, value));
        let commit = git.text(&["commit-tree", "--no-gpg-sign", "-m", "The folder", &git.text(&["write-tree"])?])?;
        Ok((repo, CommitId::new(commit)))
    }
}
