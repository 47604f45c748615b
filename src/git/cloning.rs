//! A clone that belongs to the agent, and not to the user.

use std::path::Path;

use super::Repo;
use super::program::Git;
use crate::types::{Cancel, Context, Error, Result};

impl Repo {
    /// Clones `url` to `folder`, unless that was done before.
    pub fn own_clone(url: &str, folder: &Path, cancel: &Cancel) -> Result<Self> {
        if !folder.exists() {
            let parent = folder.parent().unwrap_or(folder);
            // One that is cut short is never taken for a whole one.
            let draft = std::fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent));
            let draft = draft.context(format!("write to {}", parent.display()))?;
            Git::new(draft.path(), cancel).bytes(&["clone", "--quiet", "--", url, "."])?;
            std::fs::rename(draft.path(), folder).context(format!("create {}", folder.display()))?;
        }
        Self::discover(folder, cancel)
    }

    /// Puts the current branch of such a clone at `revision`, or with none at the remote's default branch as it is now.
    pub fn move_own_clone_to(&self, revision: Option<&str>) -> Result<()> {
        if revision.map_or(Ok(None), |revision| self.commit_of(revision))?.is_none() {
            self.git.bytes(&["fetch", "--quiet", "--tags", "--force", "origin"])?;
        }
        let revision = revision.unwrap_or("origin/HEAD");
        let commit = match self.commit_of(revision)? {
            Some(commit) => commit,
            // It may be on no branch any more.
            None => {
                self.git.bytes(&["fetch", "--quiet", "--", "origin", revision])?;
                self.commit_of("FETCH_HEAD")?.ok_or_else(|| Error::outside(format!("it has no commit {revision}")))?
            }
        };
        if self.commit_of("HEAD")?.as_ref() != Some(&commit) {
            self.git.bytes(&["reset", "--quiet", "--keep", &commit])?;
        }
        Ok(())
    }
}
