//! Where the work will go. All of it is checked before a token is spent.

use super::is_branch_for;
use crate::config::Env;
use crate::git::{Remote, Repo, Store};
use crate::github::{self, GitHub, RepoName};
use crate::types::text::count;
use crate::types::{Cancel, CommitId, Error, Event, Observer, Publishing, Result};

pub(crate) struct Destination {
    remote: Remote,
    /// With `--pr`: the repository, and the branch that the pull request goes into.
    pub pull_into: Option<(GitHub, String)>,
    holder: Holder,
    cancel: Cancel,
}

/// Which repository gets the new branch.
enum Holder {
    Remote,
    Fork(RepoName),
    /// It is made only once there is something to push.
    FutureFork,
}

pub(crate) fn remote_with_token(repo: &Repo, branch: Option<&str>, env: &Env, cancel: &Cancel) -> Result<Remote> {
    let mut remote = Remote::of(repo, branch)?;
    if github::token_may_go_to(&remote.url, env) {
        remote.token = RepoName::from_remote(&remote.url).and_then(|name| github::token(env, &name.host, cancel));
    }
    Ok(remote)
}

impl Destination {
    /// `None` when nothing is to be published.
    pub fn find(
        store: &Store,
        base_branch: Option<&str>,
        wanted: &Publishing,
        env: &Env,
        attended: bool,
        cancel: &Cancel,
    ) -> Result<Option<Self>> {
        if !wanted.pr && !wanted.push {
            return Ok(None);
        }
        let mut remote = remote_with_token(&store.repo, base_branch, env, cancel)?;
        remote.attended = attended;
        let mut pull_into = None;
        let mut holder = Holder::Remote;
        if wanted.pr {
            let github = GitHub::connect(remote.repository_url(), env, cancel)?;
            let repository = github.require_pulls_on()?;
            if !repository.can_push && !repository.takes_outsiders_pulls {
                return Err(Error::usage(
                    format!("{} takes pull requests only from people with write access", github.repo),
                    "ask for push access, or leave out --pr",
                ));
            }
            if !repository.can_push {
                holder = github.existing_fork()?.map_or(Holder::FutureFork, Holder::Fork);
            }
            if matches!(holder, Holder::FutureFork) && !repository.can_fork {
                return Err(Error::usage(
                    format!("you may neither push to {} nor fork it", github.repo),
                    "ask for push access, or leave out --pr",
                ));
            }
            let into = base_branch.map(|branch| remote.name_for(&store.repo, branch)).transpose()?;
            pull_into = Some((github, into.unwrap_or(repository.default_branch)));
        }
        Ok(Some(Self { remote, pull_into, holder, cancel: cancel.clone() }))
    }

    /// The branches that the new one will stand beside. A new fork starts with those of its parent.
    pub(super) fn branches(&self, repo: &Repo) -> Result<Vec<(String, CommitId)>> {
        match &self.holder {
            Holder::Fork(fork) => self.remote.sibling(repo, &fork.to_string())?.branches(repo),
            Holder::Remote | Holder::FutureFork => self.remote.branches(repo),
        }
    }

    /// Fetches the branches there that the agent may have made for `issue`, and gives their tips.
    pub fn tips_for(&self, repo: &Repo, issue: &str) -> Result<Vec<CommitId>> {
        let named = self.remote.branches(repo)?.into_iter().filter(|(name, _)| is_branch_for(name, issue));
        named.map(|(name, _)| self.remote.fetch_branch(repo, &name)).collect()
    }

    /// The fork that the branch goes to, made if need be and ready for a push. `None` with push access.
    pub(super) fn fork(&self, observer: &dyn Observer) -> Result<Option<RepoName>> {
        let Some((github, _)) = &self.pull_into else { return Ok(None) };
        let fork = match &self.holder {
            Holder::Remote => return Ok(None),
            Holder::Fork(fork) => fork.clone(),
            Holder::FutureFork => {
                observer.see(Event::Note(&format!("Forking {}, since you may not push to it", github.repo)));
                github.create_fork()?
            }
        };
        github.wait_for_fork(&fork, &self.cancel)?;
        Ok(Some(fork))
    }

    pub(super) fn push_remote(&self, repo: &Repo, fork: Option<&RepoName>) -> Result<Remote> {
        fork.map_or_else(|| Ok(self.remote.clone()), |fork| self.remote.sibling(repo, &fork.to_string()))
    }

    /// Refuses a run whose push would publish more than its own commit, or could not succeed.
    pub fn check(
        &self,
        store: &Store,
        base: &CommitId,
        base_branch: Option<&str>,
        new_branch: Option<&str>,
    ) -> Result<()> {
        let remote = &self.remote.name;
        let there = self.remote.branches(&store.repo)?;
        if let Some(name) = new_branch {
            let (holder, taken) = match &self.holder {
                Holder::Fork(fork) => (fork.to_string(), self.branches(&store.repo)?),
                Holder::Remote | Holder::FutureFork => (remote.clone(), there.clone()),
            };
            if taken.iter().any(|(other, _)| collide(name, other)) {
                return Err(Error::usage(format!("the branch {name} exists on {holder}"), "give --branch a new name"));
            }
        }
        if self.pull_into.is_none() && there.iter().any(|(_, tip)| tip == base) {
            return Ok(());
        }
        let seen_in = self.remote.last_seen_with(&store.repo, base)?;
        for (name, tip) in there.iter().filter(|(name, _)| self.pull_into.is_none() && seen_in.contains(name)) {
            if self.remote.lacks(store, name, tip, base)? == 0 {
                return Ok(());
            }
        }
        let branch = self.pull_into.as_ref().map(|(_, branch)| branch.as_str()).or(base_branch).unwrap_or("HEAD");
        let tip = there.iter().find(|(name, _)| name == branch).map(|(_, tip)| tip);
        let lacking = tip.map(|tip| self.remote.lacks(store, branch, tip, base)).transpose()?;
        let hint = "push it first, or start from another branch with --base";
        let was_purged = || -> Result<bool> {
            match (tip, self.remote.fork_point(&store.repo, branch, base)?) {
                (Some(tip), Some(once_there)) => Ok(self.remote.lacks(store, branch, tip, &once_there)? > 0),
                _ => Ok(false),
            }
        };
        match lacking {
            Some(0) => Ok(()),
            _ if seen_in.iter().any(|name| name == branch) || was_purged()? => Err(Error::usage(
                format!(
                    "the base has commits that were removed from {remote}/{branch}, and a push would bring them back"
                ),
                format!("run `git fetch {remote}`, and start a new run from what is there now"),
            )),
            None => Err(Error::usage(format!("the base, {branch}, is unpushed: {remote} has no such branch"), hint)),
            Some(lacking) => Err(Error::usage(
                format!(
                    "the base has {} that {remote}/{branch} lacks, and a push would publish that too",
                    count(lacking, "unpushed commit")
                ),
                hint,
            )),
        }
    }
}

/// Git keeps branches as files, so `a` and `a/b` cannot both exist.
pub(crate) fn collide(one: &str, other: &str) -> bool {
    let one = std::path::Path::new(one);
    let other = std::path::Path::new(other);
    one.starts_with(other) || other.starts_with(one)
}
