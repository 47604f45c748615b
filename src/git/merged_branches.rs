//! The agent's branches whose work has landed.

use super::branches::NEW_BRANCH;
use super::{Change, Repo, Store};
use crate::types::{CommitId, Result, TreeId, is_by_a_run};

/// How many of the main line's latest commits may be the one that a branch was squashed into.
const MOST_SQUASHES: usize = 200;

impl Store {
    /// Those that the default branch holds, merged, rebased or squashed. A branch is the agent's if the agent made or named
    /// it, and it ends in the agent's commit. One that is checked out is in use.
    pub fn merged_agent_branches(&self) -> Result<Vec<(String, CommitId)>> {
        let repo = &self.repo;
        let Some(default) = repo.default_branch()? else { return Ok(Vec::new()) };
        // A branch that is being rebased does not show as checked out.
        if repo.is_in_the_middle_of_a_merge()? {
            return Ok(Vec::new());
        }
        let default_name = repo.branch_behind(&default);
        let mut main_lines = Vec::new();
        for revision in [default].into_iter().chain(default_name.iter().map(|name| format!("refs/heads/{name}"))) {
            main_lines.extend(repo.commit_of(&revision)?.filter(|tip| !main_lines.contains(tip)));
        }
        let mut merged = Vec::new();
        for (name, tip) in repo.branches()? {
            if Some(&name) == default_name.as_ref() || !repo.is_idle_and_the_agents(&name)? {
                continue;
            }
            for main in &main_lines {
                if self.has_merged(main, &tip)? {
                    merged.push((name, tip));
                    break;
                }
            }
        }
        Ok(merged)
    }

    /// Whether merging `tip` adds nothing to `main`, as that is or as it was when it last took one of the same files.
    fn has_merged(&self, main: &CommitId, tip: &CommitId) -> Result<bool> {
        if self.is_ancestor(tip, main)? {
            return Ok(true);
        }
        let Some(fork) = self.repo.merge_base(main, tip)? else { return Ok(false) };
        let changes = self.changes(&self.tree_of(&fork)?, &self.tree_of(tip)?)?;
        let Some(first) = changes.first() else { return Ok(false) };
        let since = format!("{fork}..{main}");
        let most = format!("--max-count={MOST_SQUASHES}");
        let path = format!(":(top,literal){}", first.path);
        let touching = self.repo.git.text(&["rev-list", "--first-parent", &most, &since, "--", &path])?;
        for commit in [main.clone()].into_iter().chain(touching.lines().map(CommitId::new)) {
            if self.has_all(&self.tree_of(&commit)?, &changes)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether merging `changes` leaves `tree` as it is.
    fn has_all(&self, tree: &TreeId, changes: &[Change]) -> Result<bool> {
        for change in changes {
            let merge = self.merge_file(tree, change)?;
            if merge.has_conflict || merge.change.before != merge.change.after {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Repo {
    fn is_idle_and_the_agents(&self, name: &str) -> Result<bool> {
        let branch = format!("refs/heads/{name}");
        let facts = self.git.text(&["for-each-ref", "--format=[%(worktreepath)]%(trailers)", &branch])?;
        if !facts.strip_prefix("[]").is_some_and(is_by_a_run) {
            return Ok(false);
        }
        let moves = self.git.text(&["log", "--walk-reflogs", "--no-show-signature", "--format=%gs", &branch, "--"])?;
        Ok(name.starts_with("agent/") || name.starts_with("agent-") || moves.lines().last() == Some(NEW_BRANCH))
    }
}
