//! An issue as a task.

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::attachments::{Asset, with_links};
use super::client::GitHub;
use super::remote::RepoName;
use super::visible;
use crate::types::text::printable;
use crate::types::{Error, Result};

pub(crate) struct Issue {
    /// The title and the body, as far as a person reading the page sees them.
    pub text: String,
    /// `None` for an issue of another repository.
    pub number: Option<u64>,
    /// What a pull request in this repository calls it: `#7` or `owner/name#7`.
    pub closes: String,
}

/// An issue's words, as the API and events give them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct IssueText {
    title: String,
    body: Option<String>,
    assets: Option<Vec<Asset>>,
}

#[derive(Deserialize)]
struct Found {
    #[serde(flatten)]
    text: IssueText,
    pull_request: Option<Value>,
}

impl IssueText {
    /// A title is shown as plain text, so markup hides nothing there.
    pub fn as_seen(&self) -> String {
        let body = visible::markdown(self.body.as_deref().unwrap_or_default());
        with_links(format!("{}\n\n{body}", visible::characters(&self.title)).trim().into(), self.assets.as_deref())
    }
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
        let text = found.text.as_seen();
        Ok(if repo.to_string().eq_ignore_ascii_case(&self.repo.to_string()) {
            Issue { text, number: Some(number), closes: format!("#{number}") }
        } else {
            Issue { text, number: None, closes: name }
        })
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
