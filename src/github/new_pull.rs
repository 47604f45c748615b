//! Opening exactly one pull request, whatever the server does meanwhile.

use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

use super::api::{ATTEMPTS, Answer};
use super::client::GitHub;
use super::pull::Pull;
use crate::types::{Error, PullRequest, Result};

/// Bounds the search on a server that ignores the `head` filter.
const MOST_PAGES: u32 = 50;

pub(crate) struct NewPull<'a> {
    /// The owner of the fork that holds `head`, if it is not in this repository.
    pub head_owner: Option<&'a str>,
    pub head: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
    pub draft: bool,
    /// The title to use when a draft is wanted and cannot be had.
    pub title_if_no_draft: &'a str,
}

impl NewPull<'_> {
    fn qualified_head(&self) -> String {
        self.head_owner.map_or_else(|| self.head.to_owned(), |owner| format!("{owner}:{}", self.head))
    }
}

impl GitHub {
    /// Opens the pull request, or returns the one that is already open for this head and base.
    pub fn open_pull(&self, new: &NewPull) -> Result<PullRequest> {
        let pull = self.create_or_find(new)?;
        let draft = pull.draft == Some(true);
        // Gitea ignores `draft` without a word. A title that a person has changed since is theirs.
        if new.draft && !draft && pull.title == new.title && new.title != new.title_if_no_draft {
            let route = self.repo.route(&format!("/pulls/{}", pull.number));
            let answer = self.api.patch(&route, &json!({"title": new.title_if_no_draft}))?;
            answer.require_success(&format!("change the title of {}", pull.html_url))?;
        }
        Ok(PullRequest { number: pull.number, url: pull.html_url, draft })
    }

    fn create_or_find(&self, new: &NewPull) -> Result<Pull> {
        let mut title = new.title;
        let mut draft = new.draft;
        let mut attempt = 1;
        loop {
            let request = json!({"head": new.qualified_head(), "base": new.base, "title": title, "body": new.body, "draft": draft});
            let answer = self.api.post(&self.repo.route("/pulls"), &request)?;
            if answer.succeeded() {
                return answer.parse("read the new pull request").or_else(|error| self.find_again(new, &answer, error));
            }
            // A duplicate is ruled out first, because its message quotes the branch, which may be called anything.
            let exists = answer.code() == Some(409) || answer.says("already exists");
            if draft && !exists && answer.code() == Some(422) && answer.says("draft") {
                title = new.title_if_no_draft;
                draft = false;
                continue;
            }
            if !exists && !answer.is_unclear() {
                return Err(self.refusal(new, &answer));
            }
            if !exists || attempt > 1 {
                self.api.back_off(attempt)?;
            }
            match self.find_open(new)? {
                Some(pull) => return Ok(pull),
                None if attempt == ATTEMPTS => return Err(self.refusal(new, &answer)),
                None => attempt += 1,
            }
        }
    }

    /// The pull request is open, though `answer` says too little of it.
    fn find_again(&self, new: &NewPull, answer: &Answer, error: Error) -> Result<Pull> {
        let said: Value = answer.parse("read the new pull request").unwrap_or_default();
        let Some(number) = said["number"].as_u64() else { return self.find_open(new)?.ok_or(error) };
        self.pull(number).or_else(|_| {
            let url = format!("{}/pull/{number}", self.web_url());
            let least = json!({
                "number": number, "html_url": said["html_url"].as_str().unwrap_or(&url), "title": new.title,
                "draft": said["draft"], "head": {"ref": new.head}, "base": {"ref": new.base},
            });
            serde_json::from_value(least).map_err(|_| error)
        })
    }

    fn find_open(&self, new: &NewPull) -> Result<Option<Pull>> {
        let owner = new.head_owner.unwrap_or(&self.repo.owner);
        let head: String = byte_serialize(format!("{owner}:{}", new.head).as_bytes()).collect();
        let is_ours = |pull: &Pull| {
            let owner = new.head_owner.or(pull.base.owner()).unwrap_or(owner);
            let same_owner = pull.head.owner().is_some_and(|found| found.eq_ignore_ascii_case(owner));
            same_owner && pull.head.name == new.head && pull.base.name == new.base
        };
        for page in 1..=MOST_PAGES {
            // Gitea ignores `head`.
            let route = self.repo.route(&format!("/pulls?state=open&head={head}&per_page=100&page={page}"));
            let pulls: Vec<Pull> = self.api.get(&route)?.parse("find out whether the pull request is open")?;
            if pulls.is_empty() {
                break;
            }
            if let Some(pull) = pulls.into_iter().find(is_ours) {
                return Ok(Some(pull));
            }
        }
        Ok(None)
    }

    fn refusal(&self, new: &NewPull, answer: &Answer) -> Error {
        let remedy = match answer.code() {
            Some(403) if answer.says("github actions") => {
                "switch on \"Allow GitHub Actions to create and approve pull requests\" under Settings > Actions > General, or "
            }
            Some(401 | 403 | 404) if !answer.says("rate limit") => "use a token that may write pull requests, or ",
            _ => "",
        };
        let mut link = self.forge.web.clone();
        let range = format!("{}...{}", new.base, new.qualified_head());
        if let Ok(mut path) = link.path_segments_mut() {
            path.pop_if_empty().extend([&self.repo.owner, &self.repo.name, "compare"]).extend(range.split('/'));
        }
        Error::outside(format!("cannot open the pull request: {}", answer.reason()))
            .with_hint(format!("{remedy}open it yourself at {link}?expand=1"))
    }
}
