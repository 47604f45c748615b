//! The user's fork, for a repository that they may read but not push to.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::client::GitHub;
use super::remote::RepoName;
use crate::types::{Cancel, Error, Result};

/// Bounds the search for a fork under another name.
const MOST_PAGES: u32 = 20;
/// GitHub copies a fork in the background, and promises it within five minutes.
const READY_WITHIN: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
struct Repository {
    name: String,
    owner: User,
    parent: Option<Parent>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

#[derive(Deserialize)]
struct Parent {
    full_name: String,
}

impl GitHub {
    /// The fork that the token's user has under the repository's own name. Creates nothing.
    pub fn existing_fork(&self) -> Result<Option<RepoName>> {
        let answer = self.api.get(&RepoName { owner: self.login()?, ..self.repo.clone() }.route(""))?;
        if answer.code() == Some(404) {
            return Ok(None);
        }
        let found: Repository = answer.parse("look for your fork")?;
        let is_ours = |parent: &Parent| parent.full_name.eq_ignore_ascii_case(&self.repo.to_string());
        Ok(if found.parent.as_ref().is_some_and(is_ours) { Some(self.name_of(found)) } else { None })
    }

    /// Makes the fork. If the user already has one, under whatever name, that one is returned.
    pub fn create_fork(&self) -> Result<RepoName> {
        let answer = self.api.post(&self.repo.route("/forks"), &json!({}))?;
        if answer.succeeded() {
            return answer.parse("read the new fork").map(|fork| self.name_of(fork));
        }
        // For a second fork, GitHub returns the first and Gitea a conflict.
        if (answer.is_unclear() || answer.code() == Some(409))
            && let Some(fork) = self.listed_fork()?
        {
            return Ok(fork);
        }
        Err(Error::outside(format!("you may not push to {}, and forking it failed: {}", self.repo, answer.reason()))
            .with_hint("fork it yourself or get push access, then run `agent resume`"))
    }

    pub fn wait_for_fork(&self, fork: &RepoName, cancel: &Cancel) -> Result<()> {
        let mut waited = Duration::ZERO;
        let mut pause = Duration::from_millis(250);
        loop {
            let answer = self.api.get(&fork.route("/branches?per_page=1"))?;
            let is_copying = matches!(answer.code(), Some(404 | 409));
            if !is_copying {
                let branches: Option<Vec<serde_json::Value>> = answer.parse(&format!("read the fork {fork}"))?;
                if branches.is_some_and(|branches| !branches.is_empty()) {
                    return Ok(());
                }
            }
            if waited >= READY_WITHIN {
                return Err(Error::outside(format!("the fork {fork} is still empty"))
                    .with_hint("run `agent resume` once it has been copied"));
            }
            cancel.sleep(pause)?;
            waited += pause;
            pause = (pause * 2).min(Duration::from_secs(10));
        }
    }

    fn listed_fork(&self) -> Result<Option<RepoName>> {
        let login = self.login()?;
        for page in 1..=MOST_PAGES {
            let route = self.repo.route(&format!("/forks?per_page=100&limit=50&page={page}"));
            let forks: Vec<Repository> = self.api.get(&route)?.parse("look for your fork")?;
            if forks.is_empty() {
                break;
            }
            if let Some(fork) = forks.into_iter().find(|fork| fork.owner.login.eq_ignore_ascii_case(&login)) {
                return Ok(Some(self.name_of(fork)));
            }
        }
        Ok(None)
    }

    pub fn login(&self) -> Result<String> {
        let what = format!("your account, which needs a fork since it may not push to {}", self.repo);
        let user: User =
            self.api.get("/user")?.required(&what, "use a token that may push there, or a user's token")?;
        Ok(user.login)
    }

    fn name_of(&self, fork: Repository) -> RepoName {
        RepoName { host: self.repo.host.clone(), owner: fork.owner.login, name: fork.name }
    }
}
