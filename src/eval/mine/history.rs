//! The changes in a history that may each make a task: single commits, and merged branches as a whole.

use std::collections::HashSet;

use super::super::stage::git;
use crate::git::Repo;
use crate::types::{Cancel, CommitId, Error, Result};

/// A merge that brings more is no single piece of work.
const MOST_MERGED: usize = 10;

pub(crate) struct Commit {
    pub(super) id: CommitId,
    pub(super) parents: Vec<CommitId>,
}

pub(crate) struct History {
    /// The newest first, and a merge before what it brings.
    pub commits: Vec<Commit>,
    /// The first commit, its first parent, and so on.
    main_line: HashSet<CommitId>,
}

impl History {
    pub fn read(repo: &Repo, revisions: &[String], cancel: &Cancel) -> Result<Self> {
        let revisions: Vec<_> = revisions.iter().map(String::as_str).collect();
        let listed = list(repo, &revisions, cancel);
        cancel.check()?;
        let hint = "name commits as `git log` takes them, such as v1.0..main";
        let mut commits = listed.map_err(|error| Error::usage(error.to_string(), hint))?;
        let mut main_line: HashSet<_> = commits.iter().take(1).map(|tip| tip.id.clone()).collect();
        for commit in &commits {
            if main_line.contains(&commit.id) {
                main_line.extend(commit.parents.first().cloned());
            }
        }
        commits.retain(|commit| !commit.parents.is_empty());
        Ok(Self { commits, main_line })
    }

    /// The commits whose work `commit` holds, the oldest first. `None` for a merge that is no single piece of work.
    pub(super) fn work_in(&self, repo: &Repo, commit: &Commit, cancel: &Cancel) -> Result<Option<Vec<CommitId>>> {
        let range = match &commit.parents[..] {
            [into, branch] if !self.main_line.contains(branch) => format!("{into}..{branch}"),
            [_] => return Ok(Some(vec![commit.id.clone()])),
            _ => return Ok(None),
        };
        let brought = list(repo, &[&range], cancel)?;
        let is_brought = |id: &CommitId| brought.iter().any(|other| other.id == *id);
        if brought.len() > MOST_MERGED || brought.iter().any(|one| one.parents.iter().skip(1).any(is_brought)) {
            return Ok(None);
        }
        Ok(Some(brought.into_iter().rev().filter(|one| one.parents.len() == 1).map(|one| one.id).collect()))
    }
}

fn list(repo: &Repo, revisions: &[&str], cancel: &Cancel) -> Result<Vec<Commit>> {
    let args = [&["rev-list", "--parents", "--date-order", "--end-of-options"], revisions, &["--"]].concat();
    let commit = |line: &str| {
        let mut ids = line.split(' ').map(CommitId::new);
        Some(Commit { id: ids.next()?, parents: ids.collect() })
    };
    Ok(git(&repo.root, &args, cancel)?.lines().filter_map(commit).collect())
}

pub(super) fn message_of(repo: &Repo, commit: &CommitId, cancel: &Cancel) -> Result<String> {
    let show = ["show", "--no-patch", "--no-show-signature", "--encoding=UTF-8", "--format=%B", commit, "--"];
    git(&repo.root, &show, cancel)
}
