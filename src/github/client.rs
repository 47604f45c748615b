//! Connecting to a repository, and reading from it.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::api::{Answer, Api};
use super::forge::{Forge, token};
use super::remote::RepoName;
use crate::config::Env;
use crate::types::{Cancel, Error, Result};

pub(super) const MOST_PAGES: u32 = 100;

/// One repository on one server.
pub(crate) struct GitHub {
    pub repo: RepoName,
    pub(super) forge: Forge,
    pub(super) api: Api,
    pub(super) token: String,
    pub(super) cancel: Cancel,
}

pub(crate) struct Repository {
    pub default_branch: String,
    pub can_push: bool,
    pub can_fork: bool,
    has_pulls: bool,
    pub takes_outsiders_pulls: bool,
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
        let forge = Forge::of_remote(remote_url, &repo.host, env, cancel)?;
        let token = token(env, forge.authority(), cancel);
        cancel.check()?;
        let token = token.ok_or_else(|| {
            Error::usage(
                format!("there is no token for {}", forge.authority()),
                "set GITHUB_TOKEN, or sign in with `gh auth login`",
            )
        })?;
        let api = Api::new(&forge.api, &token, cancel)?;
        Ok(Self { repo, forge, api, token, cancel: cancel.clone() })
    }

    /// The address of the repository's page.
    pub(super) fn web_url(&self) -> String {
        format!("{}/{}", self.forge.web.as_str().trim_end_matches('/'), self.repo)
    }

    /// `route` is below the repository's own.
    pub(super) fn get(&self, route: &str) -> Result<Answer> {
        self.api.get(&self.repo.route(route))
    }

    pub(super) fn pages<T: DeserializeOwned>(&self, route: &str, doing: &str) -> Result<Vec<T>> {
        let mut all = Vec::new();
        let joint = if route.contains('?') { '&' } else { '?' };
        for page in 1..=MOST_PAGES {
            let answer = self.get(&format!("{route}{joint}per_page=100&page={page}"))?;
            if matches!(answer.code(), Some(404 | 410)) {
                return Err(Error::usage(
                    format!("cannot {doing}: {}", answer.reason()),
                    "check that the token may read them",
                ));
            }
            all.extend(answer.parse::<Vec<T>>(doing)?);
            if !answer.has_next_page() {
                return Ok(all);
            }
        }
        Err(Error::outside(format!("cannot {doing}: there are more than {MOST_PAGES} pages")))
    }

    /// [`Self::repository`], if it takes pull requests at all.
    pub fn require_pulls_on(&self) -> Result<Repository> {
        let repository = self.repository()?;
        if !repository.has_pulls {
            let hint = "switch them on in the repository's settings, or leave out --pr";
            return Err(Error::usage(format!("{} has pull requests switched off", self.repo), hint));
        }
        Ok(repository)
    }

    pub fn repository(&self) -> Result<Repository> {
        #[derive(Deserialize)]
        struct Found {
            default_branch: String,
            permissions: Option<Permissions>,
            allow_forking: Option<bool>,
            has_pull_requests: Option<bool>,
            pull_request_creation_policy: Option<String>,
        }
        #[derive(Deserialize)]
        struct Permissions {
            push: Option<bool>,
            pull: Option<bool>,
        }

        let answer = self.get("")?;
        let name = format!("the repository {}", self.repo);
        let found: Found = answer.required(&name, "check the remote's URL, and that the token may read it")?;
        // An App's or a workflow's token is shown with no rights at all, not even to read, which says nothing.
        let read_only = found.permissions.is_some_and(|may| may.push == Some(false) && may.pull != Some(false));
        Ok(Repository {
            has_pulls: found.has_pull_requests != Some(false),
            takes_outsiders_pulls: found.pull_request_creation_policy.as_deref() != Some("collaborators_only"),
            default_branch: found.default_branch,
            can_push: !read_only,
            can_fork: found.allow_forking != Some(false),
        })
    }
}
