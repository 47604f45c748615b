//! Which commit a run starts from.

use crate::git::{Remote, Repo, Store};
use crate::github::Pull;
use crate::journal::FollowUp;
use crate::publish::carryover;
use crate::types::threads::both;
use crate::types::{CommitId, Error, Merge, Reason, Result};

pub(super) struct Base {
    pub commit: CommitId,
    /// `None` on a detached `HEAD`, or for a base that is no branch.
    pub branch: Option<String>,
    pub follow_up: Option<FollowUp>,
    /// Of `commit` with the follow-up's branch, if that lacks it.
    pub merge: Option<Merge>,
}

/// Whether the work on a pull request starts from its merge with the base.
#[derive(PartialEq)]
pub(super) enum Merging {
    Never,
    /// If they conflict, or the last proof found the merge red.
    IfNeeded,
    WithTheTip,
    /// The base branch must have this commit.
    With(CommitId),
}

impl Base {
    /// Where an open pull request left its base branch, or that branch's tip if the work is to start from their merge.
    pub fn of_pull(store: &Store, remote: &Remote, pull: &Pull, merging: Merging) -> Result<Self> {
        let repo = &store.repo;
        let holder = pull.fork().map_or_else(|| Ok(remote.clone()), |fork| remote.sibling(repo, fork))?;
        let [tip, base_tip] = holder.fetch_pair(repo, &pull.head.name, (remote, &pull.base.name))?;
        let fork_point = repo.merge_base(&tip, &base_tip)?.ok_or_else(|| {
            Error::outside(format!("{} and {} share no history", pull.head.name, pull.base.name))
                .with_hint("rebase the pull request, or open a new one")
        })?;
        let mut carryover = carryover::read(pull)?;
        // A person who has made it ready has looked at those files.
        if !pull.is_held_for_review() {
            carryover.holes.retain(|hole| hole.reason != Reason::Conflicts);
        }
        let target = if let Merging::With(commit) = &merging { commit.clone() } else { base_tip.clone() };
        if !store.is_ancestor(&target, &base_tip)? {
            let cause = format!("{} does not have the commit {target:.12}", pull.base.name);
            return Err(Error::outside(cause).with_hint("it may have been rewritten meanwhile; ask again"));
        }
        let merge = if store.is_ancestor(&target, &tip)? || merging == Merging::Never {
            None
        } else if merging != Merging::IfNeeded || carryover.reasons.contains(&Reason::FailsMerged) {
            Some(store.merge(&target, &tip)?)
        } else {
            // Where git cannot tell, the proof will say so.
            store.merge(&target, &tip).ok().filter(|merge| !merge.conflicts.is_empty())
        };
        let has_conflicts = merge.as_ref().is_some_and(|merge| !merge.conflicts.is_empty());
        let fallback = if has_conflicts { Some((fork_point.clone(), store.tree_of(&fork_point)?)) } else { None };
        let Pull { number, title, head, base, .. } = pull.clone();
        Ok(Self {
            commit: if merge.is_some() { target } else { fork_point },
            branch: Some(base.name),
            follow_up: Some(FollowUp {
                number,
                title,
                branch: head.name,
                commit: tip,
                carryover,
                fork_point: fallback,
            }),
            merge,
        })
    }

    pub fn find(repo: &Repo, name: Option<&str>) -> Result<Self> {
        let Some(name) = name.filter(|name| *name != "HEAD") else {
            let no_commit =
                || Error::usage("the repository has no commit yet", "commit the files, then run this again");
            let (commit, branch) = both(|| repo.commit_of("HEAD"), || repo.current_branch());
            return Ok(Self { commit: commit?.ok_or_else(no_commit)?, branch: branch?, follow_up: None, merge: None });
        };
        let mut meanings = vec![(format!("refs/heads/{name}"), Some(name))];
        if let Ok(remote) = Remote::of(repo, Some(name)) {
            let there = name.strip_prefix(&format!("{}/", remote.name)).unwrap_or(name);
            meanings.push((format!("refs/remotes/{}/{there}", remote.name), Some(there)));
        }
        meanings.push((name.into(), None));
        // `HEAD^` is no branch, and is the user's own before it is the remote's.
        if !Repo::is_valid_branch_name(name) {
            meanings = meanings.into_iter().rev().map(|(revision, _)| (revision, None)).collect();
        }
        for (revision, branch) in meanings {
            if let Some(commit) = repo.commit_of(&revision)? {
                return Ok(Self { commit, branch: branch.map(Into::into), follow_up: None, merge: None });
            }
        }
        Err(Error::usage(format!("there is no branch or commit {name}"), "check --base, or run `git fetch` first"))
    }
}
