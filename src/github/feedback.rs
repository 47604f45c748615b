//! What people with write access made of the agent's pull requests.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::client::{GitHub, MOST_PAGES};
use super::comments::{Comment, User, quotation_in};
use super::markdown::MARK;
use super::pull::Pull;
use super::visible;
use crate::types::text::{clip, fenced};
use crate::types::{ErrorKind, Result, is_by_a_run};

/// So much of the rate limit is left for publishing.
const REQUESTS_KEPT: u64 = 100;
const MOST_COMMITS: usize = 5;
const DIFF_BYTES: usize = 1500;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum FeedbackKind {
    Comment,
    Review,
    InlineComment,
    Answer,
    Commit,
    Closing,
}

pub(crate) struct Feedback {
    pub kind: FeedbackKind,
    /// Tells it from all others of its kind.
    pub key: String,
    /// The person's own words.
    pub words: String,
    /// With what they are about.
    pub text: String,
    pub url: String,
}

pub(crate) struct FeedbackReader<'a> {
    github: &'a GitHub,
    may_write: HashMap<String, bool>,
    /// The token's user, if their pull requests come from a fork.
    outsider: Option<String>,
}

#[derive(Deserialize)]
struct Review {
    #[serde(flatten)]
    comment: Comment,
    #[serde(default)]
    state: String,
}

impl<'a> FeedbackReader<'a> {
    pub fn new(github: &'a GitHub) -> Result<Self> {
        let outsider = if github.repository()?.can_push { None } else { github.login().ok() };
        Ok(Self { github, may_write: HashMap::new(), outsider })
    }

    pub fn is_near_the_rate_limit(&self) -> bool {
        self.github.api.requests_left() < REQUESTS_KEPT
    }

    /// Open or not, and the newest first.
    pub fn agents_pulls(&mut self) -> Result<Vec<Pull>> {
        let github = self.github;
        let mut ours = Vec::new();
        for page in 1..=MOST_PAGES {
            let answer = github.get(&format!("/pulls?state=all&per_page=100&page={page}"))?;
            for pull in answer.parse::<Vec<Pull>>("list the pull requests")? {
                if self.is_the_agents(&pull)? {
                    ours.push(pull);
                }
            }
            if !answer.has_next_page() {
                break;
            }
        }
        ours.sort_by_key(|pull| std::cmp::Reverse(pull.number));
        Ok(ours)
    }

    fn is_the_agents(&mut self, pull: &Pull) -> Result<bool> {
        let Some(user) = &pull.user else { return Ok(false) };
        let is_own_fork = self.outsider.as_ref().is_some_and(|login| login.eq_ignore_ascii_case(&user.login));
        if (pull.is_from_a_fork() && !is_own_fork) || !self.github.was_opened_by_a_run(pull)? {
            return Ok(false);
        }
        // Other bots quote strangers, as in release notes.
        let is_the_action = user.is_bot() && pull.head.name.starts_with("agent");
        Ok(is_own_fork || is_the_action || self.is_a_maintainer(Some(user))?)
    }

    fn is_a_maintainer(&mut self, user: Option<&User>) -> Result<bool> {
        let Some(user) = user.filter(|user| !user.is_bot()) else { return Ok(false) };
        if let Some(known) = self.may_write.get(&user.login) {
            return Ok(*known);
        }
        let may_write = self.github.may_write(&user.login)?;
        self.may_write.insert(user.login.clone(), may_write);
        Ok(may_write)
    }

    /// `issue` is the one that it is for, where the agent's questions are.
    pub fn of(&mut self, pull: &Pull, issue: Option<u64>) -> Result<Vec<Feedback>> {
        let mut all = self.reviews(pull)?;
        all.extend(self.comments(pull.number, pull)?);
        if let Some(issue) = issue {
            all.extend(self.comments(issue, pull)?.into_iter().filter(|said| said.kind == FeedbackKind::Answer));
        }
        if pull.is_merged() {
            all.extend(self.added_commits(pull)?);
        } else if !pull.is_open() && self.was_closed_by_a_maintainer(pull)? {
            let words = visible::characters(&pull.title);
            let (key, url) = (pull.number.to_string(), pull.html_url.clone());
            all.push(Feedback { kind: FeedbackKind::Closing, key, text: String::new(), words, url });
        }
        Ok(all)
    }

    /// A bot closes what nobody has looked at. Gitea does not say who it was, and lets only maintainers and the author.
    pub fn was_closed_by_a_maintainer(&mut self, pull: &Pull) -> Result<bool> {
        let answer = self.github.get(&format!("/issues/{}", pull.number))?;
        if answer.code() == Some(404) {
            return Ok(true);
        }
        let found: Value = answer.parse(&format!("find out who closed #{}", pull.number))?;
        let Ok(Some(user)) = Option::<User>::deserialize(&found["closed_by"]) else { return Ok(true) };
        Ok(self.outsider.as_ref() == Some(&user.login) || self.is_a_maintainer(Some(&user))?)
    }

    fn comments(&mut self, number: u64, pull: &Pull) -> Result<Vec<Feedback>> {
        let mut all = Vec::new();
        let mut question = None;
        for comment in unless_missing(self.github.comments(number))? {
            if comment.is_a_question() {
                if comment.user.as_ref().is_some_and(User::is_bot) || self.is_a_maintainer(comment.user.as_ref())? {
                    question = Some(quotation_in(comment.body.as_deref().unwrap_or_default()));
                }
            } else if let Some(mut said) = self.said(FeedbackKind::Comment, &comment, pull)? {
                if let Some(question) = question.take() {
                    said.kind = FeedbackKind::Answer;
                    said.text = format!("The question: {question}\nThe answer: {}", said.words);
                }
                all.push(said);
            }
        }
        Ok(all)
    }

    fn reviews(&mut self, pull: &Pull) -> Result<Vec<Feedback>> {
        let route = format!("/pulls/{}/reviews", pull.number);
        let mut reviews: Vec<Review> = unless_missing(self.github.pages(&route, "read the reviews"))?;
        reviews.retain(|review| !review.state.eq_ignore_ascii_case("pending"));
        let mut all = Vec::new();
        for review in &reviews {
            all.extend(self.said(FeedbackKind::Review, &review.comment, pull)?);
        }
        let ids: Vec<_> = reviews.iter().map(|review| review.comment.id).collect();
        for inline in unless_missing(self.github.inline_comments_with(pull.number, &ids))? {
            let said = self.said(FeedbackKind::InlineComment, &inline.comment, pull)?;
            all.extend(said.map(|said| Feedback { text: format!("{}\n{}", inline.place(), said.words), ..said }));
        }
        Ok(all)
    }

    /// `None` for the agent's own words, and for those of people who have no say.
    fn said(&mut self, kind: FeedbackKind, comment: &Comment, pull: &Pull) -> Result<Option<Feedback>> {
        // What is quoted may be a stranger's.
        let words = comment.words().lines().filter(|line| !line.starts_with('>')).collect::<Vec<_>>().join("\n");
        let words = words.strip_prefix("/agent").unwrap_or(&words).trim();
        if words.is_empty() || comment.has(MARK) || !self.is_a_maintainer(comment.user.as_ref())? {
            return Ok(None);
        }
        let url = comment.html_url.clone().filter(|url| !url.is_empty()).unwrap_or(pull.html_url.clone());
        Ok(Some(Feedback { kind, key: comment.id.to_string(), words: words.into(), text: words.into(), url }))
    }

    fn added_commits(&mut self, pull: &Pull) -> Result<Vec<Feedback>> {
        let route = format!("/pulls/{}/commits", pull.number);
        let mut all = Vec::new();
        for commit in unless_missing(self.github.pages::<Value>(&route, "read the commits"))? {
            let message = commit["commit"]["message"].as_str().unwrap_or_default();
            let sha = commit["sha"].as_str().filter(|sha| sha.chars().all(|c| c.is_ascii_hexdigit()));
            let Some(sha) = sha else { continue };
            let is_a_merge = commit["parents"][1].is_object();
            if is_a_merge || is_by_a_run(message) {
                continue;
            }
            // An address that no account has tells nothing, but only a maintainer can have pushed it.
            let author = Option::<User>::deserialize(&commit["author"]).ok().flatten();
            if all.len() >= MOST_COMMITS || (author.is_some() && !self.is_a_maintainer(author.as_ref())?) {
                continue;
            }
            let words = visible::characters(message.trim());
            let text = format!("{words}\n{}", fenced("diff", &clip(&self.diff_of(sha)?, DIFF_BYTES)));
            let url = commit["html_url"].as_str().unwrap_or(&pull.html_url).into();
            all.push(Feedback { kind: FeedbackKind::Commit, key: sha.into(), words, text, url });
        }
        Ok(all)
    }

    fn diff_of(&self, sha: &str) -> Result<String> {
        let answer = self.github.get(&format!("/commits/{sha}"))?;
        if answer.code() == Some(404) {
            // Gitea's.
            return Ok(self.github.get(&format!("/git/commits/{sha}.diff"))?.text().unwrap_or_default().into());
        }
        let commit: Value = answer.parse(&format!("read the commit {sha:.12}"))?;
        let of_file = |file: &Value| {
            let [name, patch] = ["filename", "patch"].map(|field| file[field].as_str().unwrap_or_default());
            format!("+++ {name}\n{patch}\n")
        };
        Ok(commit["files"].as_array().into_iter().flatten().map(of_file).collect())
    }
}

/// An issue may have been deleted, and a server may lack a list.
fn unless_missing<T>(list: Result<Vec<T>>) -> Result<Vec<T>> {
    list.or_else(|error| if error.kind() == ErrorKind::Usage { Ok(Vec::new()) } else { Err(error) })
}
