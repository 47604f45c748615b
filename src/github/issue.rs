//! An issue as a task.

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::client::GitHub;
use super::remote::RepoName;
use super::visible;
use crate::types::text::printable;
use crate::types::{Error, Result};

pub(crate) struct Issue {
    /// The title and the body, as far as a person reading the page sees them.
    pub text: String,
    /// What a pull request in this repository calls it: `#7` or `owner/name#7`.
    pub closes: String,
}

#[derive(Deserialize)]
struct Found {
    title: String,
    body: Option<String>,
    pull_request: Option<Value>,
}

impl GitHub {
    /// `reference` is `7`, `#7` or the issue's URL.
    pub fn issue(&self, reference: &str) -> Result<Issue> {
        let (repo, number) = self.locate(reference.trim()).ok_or_else(|| {
            Error::usage(
                format!("`{}` is not an issue on {}", printable(reference), self.forge.authority()),
                "give an issue's number, or its URL",
            )
        })?;
        let answer = self.api.get(&repo.route(&format!("/issues/{number}")))?;
        let name = format!("{repo}#{number}");
        let hint = "check the number, and that the token may read the repository's issues";
        let found: Found = answer.required(&format!("the issue {name}"), hint)?;
        if found.pull_request.is_some() {
            return Err(Error::usage(format!("{name} is a pull request, not an issue"), "give an issue, or a task"));
        }
        if !repo.to_string().eq_ignore_ascii_case(&self.repo.to_string()) {
            return Ok(Issue { text: as_seen(&found.title, found.body.as_deref()), closes: name });
        }
        Ok(Issue { text: self.issue_text(number, &found.title, found.body.as_deref())?, closes: format!("#{number}") })
    }

    /// An issue of this repository, with what people with write access have said on it.
    pub fn issue_text(&self, number: u64, title: &str, body: Option<&str>) -> Result<String> {
        Ok(as_seen(title, body) + &self.maintainers_words(number)?)
    }

    fn locate(&self, reference: &str) -> Option<(RepoName, u64)> {
        if let Ok(number) = reference.strip_prefix('#').unwrap_or(reference).parse() {
            return Some((self.repo.clone(), number));
        }
        // The same number on another server is another issue.
        let url = Url::parse(reference).ok().filter(|url| {
            url.host_str().is_some_and(|host| host == self.repo.host || Some(host) == self.forge.web.host_str())
        })?;
        let (rest, number) = url.path().trim_end_matches('/').rsplit_once('/')?;
        let (repo, _) = rest.rsplit_once('/').filter(|(_, kind)| ["issues", "pull", "pulls"].contains(kind))?;
        Some((RepoName::from_remote(url.join(repo).ok()?.as_str())?, number.parse().ok()?))
    }
}

/// A title is shown as plain text, so markup hides nothing there.
fn as_seen(title: &str, body: Option<&str>) -> String {
    format!("{}\n\n{}", visible::characters(title), visible::markdown(body.unwrap_or_default())).trim().into()
}
