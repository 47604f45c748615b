//! Where the work will go. All of it is checked before a token is spent.

use super::collide;
use crate::config::Env;
use crate::git::{Remote, Store};
use crate::github::{self, GitHub};
use crate::types::text::count;
use crate::types::{Cancel, Error, Options, Result};

pub(crate) struct Destination {
    pub remote: Remote,
    /// With `--pr`: the repository, and the branch that the pull request goes into.
    pub pull_into: Option<(GitHub, String)>,
}

impl Destination {
    /// `None` when nothing is to be published.
    pub fn find(
        store: &Store,
        base_branch: Option<&str>,
        options: &Options,
        env: &Env,
        attended: bool,
        cancel: &Cancel,
    ) -> Result<Option<Self>> {
        if !options.publishes() {
            return Ok(None);
        }
        let mut remote = Remote::of(&store.repo, base_branch)?;
        remote.attended = attended;
        if github::token_may_go_to(&remote.url, env) {
            remote.token =
                github::RepoName::from_remote(&remote.url).and_then(|name| github::token(env, &name.host, cancel));
        }
        let mut pull_into = None;
        if options.pr {
            let github = GitHub::connect(remote.repository_url(), env, cancel)?;
            let repository = github.repository()?;
            pull_into = Some((github, base_branch.map_or(repository.default_branch, Into::into)));
        }
        Ok(Some(Self { remote, pull_into }))
    }

    /// Refuses a run whose push would publish more than its own commit, or could not succeed.
    pub fn check(&self, store: &Store, base: &str, base_branch: Option<&str>, new_branch: Option<&str>) -> Result<()> {
        let (remote, there) = (&self.remote.name, self.remote.branches(&store.repo)?);
        if let Some(taken) = new_branch.filter(|name| there.iter().any(|(other, _)| collide(name, other))) {
            return Err(Error::usage(format!("the branch {taken} exists on {remote}"), "give --branch a new name"));
        }
        let is_on_a_branch = there.iter().any(|(_, tip)| tip == base);
        if self.pull_into.is_none() && (is_on_a_branch || self.remote.was_seen_with(&store.repo, base)?) {
            return Ok(());
        }
        let branch = self.pull_into.as_ref().map(|(_, branch)| branch.as_str()).or(base_branch).unwrap_or("HEAD");
        let hint = "push it first, or start from another branch with --base";
        let Some((_, tip)) = there.iter().find(|(name, _)| name == branch) else {
            return Err(Error::usage(format!("the base, {branch}, is unpushed: {remote} has no such branch"), hint));
        };
        match self.remote.lacks(store, branch, tip, base)? {
            0 => Ok(()),
            lacking => Err(Error::usage(
                format!(
                    "the base has {} that {remote}/{branch} lacks, and a push would publish that too",
                    count(lacking, "unpushed commit")
                ),
                hint,
            )),
        }
    }
}
