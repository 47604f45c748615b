//! Which commit a run starts from.

use crate::git::{Remote, Repo};
use crate::github::Pull;
use crate::journal::FollowUp;
use crate::types::{CommitId, Error, Result};

pub(super) struct Base {
    pub commit: CommitId,
    /// `None` on a detached `HEAD`, or for a base that is no branch.
    pub branch: Option<String>,
    pub follow_up: Option<FollowUp>,
}

impl Base {
    /// Where an open pull request left its base branch.
    pub fn of_pull(repo: &Repo, remote: &Remote, pull: &Pull) -> Result<Self> {
        let holder = pull.fork().map_or_else(|| Ok(remote.clone()), |fork| remote.sibling(repo, fork))?;
        let (tip, commit) = holder.fetch_pair(repo, &pull.head.name, (remote, &pull.base.name))?;
        let follow_up =
            FollowUp { number: pull.number, title: pull.title.clone(), branch: pull.head.name.clone(), commit: tip };
        Ok(Self { commit, branch: Some(pull.base.name.clone()), follow_up: Some(follow_up) })
    }

    pub fn find(repo: &Repo, name: Option<&str>) -> Result<Self> {
        let Some(name) = name.filter(|name| *name != "HEAD") else {
            let no_commit =
                || Error::usage("the repository has no commit yet", "commit the files, then run this again");
            return Ok(Self {
                commit: repo.commit_of("HEAD")?.ok_or_else(no_commit)?,
                branch: repo.current_branch()?,
                follow_up: None,
            });
        };
        let mut meanings = vec![(format!("refs/heads/{name}"), Some(name))];
        if let Ok(remote) = Remote::of(repo, Some(name)) {
            let there = name.strip_prefix(&format!("{}/", remote.name)).unwrap_or(name);
            meanings.push((format!("refs/remotes/{}/{there}", remote.name), Some(there)));
        }
        meanings.push((name.into(), None));
        for (revision, branch) in meanings {
            if let Some(commit) = repo.commit_of(&revision)? {
                return Ok(Self { commit, branch: branch.map(Into::into), follow_up: None });
            }
        }
        Err(Error::usage(format!("there is no branch or commit {name}"), "check --base, or run `git fetch` first"))
    }
}
