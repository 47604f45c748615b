//! The user's branches: which there are, which is the main one, and making, moving and deleting one.

use super::Repo;
use crate::types::{CommitId, Result};

/// What the reflog says of a branch that the agent has made.
pub(super) const NEW_BRANCH: &str = "agent: new branch";

impl Repo {
    pub fn current_branch(&self) -> Result<Option<String>> {
        let head = self.git.text_if_any(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(head.and_then(|name| name.strip_prefix("refs/heads/").map(Into::into)))
    }

    /// A revision that names the main line of work, as far as can be told without the network.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let tracked = self.current_branch()?.and_then(|branch| self.setting(&format!("branch.{branch}.remote")));
        for remote in ["origin"].into_iter().chain(tracked).chain(self.remotes()) {
            let head = format!("refs/remotes/{remote}/HEAD");
            if self.head_names_default_branch(remote) && self.commit_of(&head)?.is_some() {
                return Ok(Some(head));
            }
        }
        // The remote's first, since a local branch may have commits that nobody has judged.
        for place in ["refs/remotes/origin", "refs/heads"] {
            for name in self.setting("init.defaultbranch").into_iter().chain(["main", "master", "trunk"]) {
                let revision = format!("{place}/{name}");
                if self.commit_of(&revision)?.is_some() {
                    return Ok(Some(revision));
                }
            }
        }
        Ok(None)
    }

    /// The name of the branch that a full ref stands for, here or on its remote.
    pub fn branch_behind(&self, reference: &str) -> Option<String> {
        let full = self.git.text_if_any(&["rev-parse", "--symbolic-full-name", reference]).ok()??;
        let on_a_remote = || Some(full.strip_prefix("refs/remotes/")?.split_once('/')?.1);
        full.strip_prefix("refs/heads/").or_else(on_a_remote).map(Into::into)
    }

    /// In a clone of one branch, or of someone's checkout, the remote's `HEAD` is whichever branch was at hand.
    fn head_names_default_branch(&self, remote: &str) -> bool {
        let fetch = format!("remote.{remote}.fetch");
        let has_all_branches = self.settings().any(|(name, refspec)| name == fetch && refspec.contains("/heads/*"));
        let url = self.setting(&format!("remote.{remote}.url")).unwrap_or_default();
        has_all_branches && !self.root.join(url.trim_start_matches("file://")).join(".git").exists()
    }

    /// The upstream of `branch`, if that is a branch of another name and so the one that it was started from.
    pub fn parent_branch(&self, branch: &str) -> Option<String> {
        let upstream = self.setting(&format!("branch.{branch}.merge"))?;
        if upstream.strip_prefix("refs/heads/")? == branch { None } else { Some(format!("{branch}@{{upstream}}")) }
    }

    pub fn is_valid_branch_name(name: &str) -> bool {
        git2::Branch::name_is_valid(name).unwrap_or(false)
    }

    /// Every local branch, with its commit.
    pub fn branches(&self) -> Result<Vec<(String, CommitId)>> {
        self.git.text(&["for-each-ref", "--format=%(objectname)\t%(refname)", "refs/heads"]).map(|text| heads(&text))
    }

    /// Moves a branch on from `from`, unless someone has moved it or has it checked out. Says whether it is at `to`.
    pub fn advance_branch(&self, name: &str, from: &CommitId, to: &CommitId) -> Result<bool> {
        let branch = format!("refs/heads/{name}");
        if self.git.text(&["for-each-ref", "--format=%(worktreepath)", &branch])?.is_empty() {
            self.git.attempt(&["update-ref", "-m", "agent: follow-up", &branch, to, from])?;
        }
        Ok(self.commit_of(&branch)?.as_deref() == Some(to))
    }

    /// Fails if the branch exists, however briefly it has: an existing branch is never moved.
    pub fn create_branch(&self, name: &str, commit: &CommitId) -> Result<()> {
        self.git.bytes(&["update-ref", "-m", NEW_BRANCH, &format!("refs/heads/{name}"), commit, ""]).map(drop)
    }

    /// Fails if it has moved from `tip`.
    pub fn delete_branch(&self, name: &str, tip: &CommitId) -> Result<()> {
        self.git.bytes(&["update-ref", "-d", &format!("refs/heads/{name}"), tip])?;
        // It has no settings unless someone has pushed or tracked it.
        self.git.attempt(&["config", "--remove-section", &format!("branch.{name}")]).map(drop)
    }
}

/// Branch names and commits, from lines of `COMMIT\trefs/heads/NAME`.
pub(super) fn heads(listing: &str) -> Vec<(String, CommitId)> {
    let pairs = listing.lines().filter_map(|line| line.split_once("\trefs/heads/"));
    pairs.map(|(commit, name)| (name.into(), CommitId::new(commit))).collect()
}
