//! GitHub's REST API, as github.com, Enterprise and Gitea serve it, and text that is safe to send there.

mod api;
mod code;
mod comments;
mod fork;
mod issue;
mod jobs;
pub(crate) mod markdown;
mod open_pull;
#[cfg(test)]
mod properties;
mod pull;
mod remote;
mod site;
#[cfg(test)]
mod tests;
mod visible;

use serde::Deserialize;

pub(crate) use comments::{Comment, MARK, User};
pub(crate) use open_pull::{NEEDS_REVIEW, Pull};
pub(crate) use pull::NewPull;
pub(crate) use remote::RepoName;
pub(crate) use site::{token, token_may_go_to};

use crate::config::Env;
use crate::types::{Cancel, Error, Result};
use api::Api;
use site::Site;

/// One repository on one server.
pub(crate) struct GitHub {
    pub repo: RepoName,
    site: Site,
    api: Api,
}

pub(crate) struct Repository {
    pub default_branch: String,
    pub can_push: bool,
    pub can_fork: bool,
}

impl GitHub {
    /// Makes no request.
    pub fn connect(remote_url: &str, env: &Env, cancel: &Cancel) -> Result<Self> {
        // The URL is not quoted, because it may hold a password.
        let repo = RepoName::from_remote(remote_url).ok_or_else(|| {
            Error::usage(
                "the remote's URL does not name a GitHub repository",
                "see `git remote -v`; it should look like https://github.com/OWNER/NAME or git@github.com:OWNER/NAME",
            )
        })?;
        let site = Site::of_remote(remote_url, &repo.host, env, cancel)?;
        let token = token(env, site.authority(), cancel);
        cancel.check()?;
        let token = token.ok_or_else(|| {
            Error::usage(
                format!("there is no token for {}", site.authority()),
                "set GITHUB_TOKEN, or sign in with `gh auth login`",
            )
        })?;
        let api = Api::new(&site.api, &token, cancel)?;
        Ok(Self { repo, site, api })
    }

    pub fn repository(&self) -> Result<Repository> {
        #[derive(Deserialize)]
        struct Found {
            default_branch: String,
            permissions: Option<Permissions>,
            allow_forking: Option<bool>,
        }
        #[derive(Deserialize)]
        struct Permissions {
            push: Option<bool>,
            pull: Option<bool>,
        }

        let answer = self.api.get(&self.repo.route(""))?;
        let name = format!("the repository {}", self.repo);
        let found: Found = answer.required(&name, "check the remote's URL, and that the token may read it")?;
        // An App's or a workflow's token is shown with no rights at all, not even to read, which says nothing.
        let read_only = found.permissions.is_some_and(|may| may.push == Some(false) && may.pull != Some(false));
        Ok(Repository {
            default_branch: found.default_branch,
            can_push: !read_only,
            can_fork: found.allow_forking != Some(false),
        })
    }
}
