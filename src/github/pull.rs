//! A pull request that is open already: finding it, and keeping its text true.

use serde::Deserialize;
use serde_json::{Value, json};

use super::client::GitHub;
use super::comments::User;
use super::markdown::MARK;
use crate::types::text::shorten;
use crate::types::{Result, is_by_a_run};

pub(crate) const NEEDS_REVIEW: &str = "[needs review] ";

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Pull {
    pub number: u64,
    #[serde(default)]
    node_id: String,
    pub html_url: String,
    #[serde(default)]
    pub state: String,
    pub title: String,
    pub body: Option<String>,
    pub draft: Option<bool>,
    /// `None` for a deleted account.
    pub(super) user: Option<User>,
    merged_at: Option<String>,
    pub merge_commit_sha: Option<String>,
    pub head: Branch,
    pub base: Branch,
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: Option<String>,
    /// `None` once a fork is deleted.
    repo: Option<Repo>,
}

#[derive(Debug, Clone, Deserialize)]
struct Repo {
    full_name: String,
}

impl Branch {
    pub(super) fn owner(&self) -> Option<&str> {
        self.repo.as_ref()?.full_name.split('/').next()
    }
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn is_merged(&self) -> bool {
        self.merged_at.is_some()
    }

    pub fn is_from_a_fork(&self) -> bool {
        let repos = self.head.repo.as_ref().zip(self.base.repo.as_ref());
        repos.is_none_or(|(head, base)| head.full_name != base.full_name)
    }

    pub fn is_held_for_review(&self) -> bool {
        self.draft == Some(true) || self.title.starts_with(NEEDS_REVIEW)
    }

    /// The fork that has its branch, as `OWNER/NAME`.
    pub fn fork(&self) -> Option<&str> {
        if self.is_from_a_fork() { Some(&self.head.repo.as_ref()?.full_name) } else { None }
    }
}

impl GitHub {
    /// Whether it is open, and on a branch that the agent made in this repository.
    ///
    /// A branch's name shows nothing, since a colleague may choose the same. Anyone can open a pull request from any
    /// branch here and type the mark into it, so the author counts too.
    pub fn is_the_agents(&self, pull: &Pull) -> Result<bool> {
        if !pull.is_open() || pull.is_from_a_fork() || !self.was_opened_by_a_run(pull)? {
            return Ok(false);
        }
        match &pull.user {
            Some(user) => self.could_be_the_agent(user),
            None => Ok(pull.head.name.starts_with("agent/")),
        }
    }

    /// Where someone has rewritten its text, its first commit still tells.
    pub(super) fn was_opened_by_a_run(&self, pull: &Pull) -> Result<bool> {
        if pull.body.as_ref().is_some_and(|body| body.contains(MARK)) {
            return Ok(true);
        }
        if !pull.head.name.starts_with("agent/") {
            return Ok(false);
        }
        let answer = self.get(&format!("/pulls/{}/commits?per_page=1", pull.number))?;
        if answer.code() == Some(404) {
            return Ok(false);
        }
        let commits: Value = answer.parse(&format!("read the commits of #{}", pull.number))?;
        Ok(commits[0]["commit"]["message"].as_str().is_some_and(is_by_a_run))
    }

    pub fn pull(&self, number: u64) -> Result<Pull> {
        self.get(&format!("/pulls/{number}"))?.parse(&format!("read the pull request #{number}"))
    }

    /// `None` if that number is an issue's, or nothing's.
    pub fn pull_if_any(&self, number: u64) -> Result<Option<Pull>> {
        let answer = self.get(&format!("/pulls/{number}"))?;
        if answer.code() == Some(404) { Ok(None) } else { answer.parse(&format!("read the pull request #{number}")) }
    }

    /// The agent's open pull request whose branch `is_wanted`.
    pub fn agents_pull(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Option<Pull>> {
        for pull in self.pages::<Pull>("/pulls?state=open", "list the open pull requests")? {
            if is_wanted(&pull.head.name) && self.is_the_agents(&pull)? {
                return Ok(Some(pull));
            }
        }
        Ok(None)
    }

    /// The same for a user who may not push here: the open one whose branch is in their own fork.
    pub fn pull_from_own_fork(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Option<Pull>> {
        if self.repository()?.can_push {
            return Ok(None);
        }
        let login = self.login()?;
        let is_own = |pull: &Pull| pull.head.owner().is_some_and(|owner| owner.eq_ignore_ascii_case(&login));
        let open = self.pages::<Pull>("/pulls?state=open", "list the open pull requests")?;
        for pull in open.into_iter().filter(|pull| pull.fork().is_some() && is_own(pull)) {
            if is_wanted(&pull.head.name) && self.was_opened_by_a_run(&pull)? {
                return Ok(Some(pull));
            }
        }
        Ok(None)
    }

    pub fn edit_pull(&self, pull: &Pull, title: &str, body: &str) -> Result<()> {
        let change = json!({"body": body, "title": shorten(title, 256)});
        let answer = self.api.patch(&self.repo.route(&format!("/pulls/{}", pull.number)), &change)?;
        answer.require_success(&format!("refresh the proof in {}", pull.html_url))
    }

    /// Says whether it is a draft afterwards. Not every server or token can change that.
    pub fn set_draft(&self, pull: &Pull, is_wanted: bool) -> Result<bool> {
        let is_draft = pull.draft == Some(true);
        if is_draft == is_wanted {
            return Ok(is_draft);
        }
        let mutation = if is_wanted { "convertPullRequestToDraft" } else { "markPullRequestReadyForReview" };
        let query = format!(
            "mutation($id: ID!) {{ {mutation}(input: {{pullRequestId: $id}}) {{ pullRequest {{ isDraft }} }} }}"
        );
        let url = format!("{}/graphql", self.forge.api.as_str().trim_end_matches('/').trim_end_matches("/v3"));
        let answer = self.api.post(&url, &json!({"query": query, "variables": {"id": pull.node_id}}))?;
        let said = answer.parse::<Value>("change the draft state").unwrap_or_default();
        Ok(said["data"][mutation]["pullRequest"]["isDraft"].as_bool().unwrap_or(is_draft))
    }
}
