//! What people say on an issue or a pull request, and whether they may give orders.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::json;
use url::form_urlencoded::byte_serialize;

use super::api::ATTEMPTS;
use super::attachments::{Asset, with_links};
use super::client::GitHub;
use super::markdown::{MARK, unescaped};
use super::visible;
use crate::types::Result;

/// Starts a comment in which the agent asks something. It is never written over.
pub(crate) const QUESTION: &str = "<!-- agent:question -->";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct User {
    pub login: String,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Comment {
    pub id: u64,
    pub body: Option<String>,
    /// `None` for a deleted account.
    pub user: Option<User>,
    pub(super) html_url: Option<String>,
    assets: Option<Vec<Asset>>,
}

impl User {
    pub fn is_bot(&self) -> bool {
        self.kind == "Bot" || self.login.ends_with("[bot]")
    }
}

impl Comment {
    pub fn has(&self, mark: &str) -> bool {
        self.body.as_ref().is_some_and(|body| body.contains(mark))
    }

    pub fn is_a_question(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.starts_with(QUESTION))
    }

    /// As far as a person reading the page sees it.
    pub fn words(&self) -> String {
        let seen = visible::markdown(self.body.as_deref().unwrap_or_default());
        with_links(seen.trim().into(), self.assets.as_deref())
    }
}

impl GitHub {
    /// An answer that is neither yes nor no is an error.
    pub fn may_write(&self, login: &str) -> Result<bool> {
        #[derive(Deserialize)]
        struct Found {
            permission: String,
        }
        let name: String = byte_serialize(login.as_bytes()).collect();
        let answer = self.get(&format!("/collaborators/{name}/permission"))?;
        if answer.code() == Some(404) {
            return Ok(false);
        }
        let found: Found = answer.parse(&format!("find out whether {login} has write access"))?;
        Ok(["admin", "maintain", "write", "owner"].contains(&found.permission.as_str()))
    }

    pub fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        self.pages(&format!("/issues/{number}/comments"), &format!("read the comments on #{number}"))
    }

    /// The comments of people with write access, and the agent's questions, up to the comment `before`. One whose
    /// author cannot be checked is left out.
    pub fn discussion(&self, number: u64, before: Option<u64>) -> Result<String> {
        let mut text = String::new();
        let mut may_write = HashMap::new();
        for comment in self.comments(number)?.iter().take_while(|comment| Some(comment.id) != before) {
            let Some(user) = &comment.user else { continue };
            let mut is_a_maintainers =
                || *may_write.entry(user.login.clone()).or_insert_with(|| self.may_write(&user.login).unwrap_or(false));
            if comment.is_a_question() && (user.is_bot() || is_a_maintainers()) {
                text += &format!("\n\nYou asked:\n{}", quotation_in(comment.body.as_deref().unwrap_or_default()));
            } else if !comment.has(MARK) && !user.is_bot() && is_a_maintainers() {
                text += &format!("\n\nA comment by {}:\n{}", user.login, comment.words());
            }
        }
        Ok(text)
    }

    /// The agent's own comments that have `mark`. Anyone can type a mark, so the author counts too.
    pub fn own_comments(&self, number: u64, mark: &str) -> Result<Vec<Comment>> {
        let mut own = Vec::new();
        for comment in self.comments(number)? {
            let last_line = comment.body.as_deref().and_then(|body| body.trim_end().lines().last());
            if last_line.is_some_and(|line| line.starts_with(mark))
                && let Some(user) = &comment.user
                && self.could_be_the_agent(user)?
            {
                own.push(comment);
            }
        }
        Ok(own)
    }

    /// The agent posts as a workflow, as an App, or with the token of a person who has write access.
    pub(super) fn could_be_the_agent(&self, user: &User) -> Result<bool> {
        Ok(user.is_bot() || self.may_write(&user.login)?)
    }

    /// Makes the comment that has `mark` say `text`. A question stays, and gets a new one below it.
    pub fn keep_comment(&self, number: u64, mark: &str, text: &str) -> Result<()> {
        let text = format!("{text}\n\n{mark}");
        let body = json!({"body": text});
        let is_to_be_kept = |comment: &&Comment| !comment.is_a_question() || comment.body.as_ref() == Some(&text);
        let doing = format!("comment on #{number}");
        let mut attempt = 1;
        loop {
            let answer = match self.own_comments(number, mark)?.iter().rfind(is_to_be_kept) {
                Some(comment) => {
                    self.api.patch(&self.repo.route(&format!("/issues/comments/{}", comment.id)), &body)?
                }
                None => self.api.post(&self.repo.route(&format!("/issues/{number}/comments")), &body)?,
            };
            if !answer.is_unclear() || attempt == ATTEMPTS {
                return answer.require_success(&doing);
            }
            self.api.back_off(attempt)?;
            attempt += 1;
        }
    }
}

/// The words around it are for people.
pub(super) fn quotation_in(text: &str) -> String {
    let lines: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("> ")).collect();
    unescaped(&lines.join("\n"))
}
