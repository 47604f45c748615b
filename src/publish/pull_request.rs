//! Opens a commit's pull request, or brings the one that it has up to date.

use super::body::{self, Body};
use super::{Description, carryover, last_words};
use crate::git::Store;
use crate::github::{GitHub, NEEDS_REVIEW, NewPull, Pull, RepoName, markdown};
use crate::journal::State;
use crate::types::secrets::redact;
use crate::types::{Carryover, CommitId, Error, PullRequest, Report, Result, Status, digest};

pub(super) struct PullWriter<'a> {
    pub state: &'a State,
    pub store: &'a Store,
    pub github: &'a GitHub,
    pub commit: &'a CommitId,
    pub report: &'a Report,
}

impl PullWriter<'_> {
    /// `None` if it has this proof already.
    pub fn write(&self, fork: Option<&RepoName>, branch: &str, base: &str) -> Result<Option<PullRequest>> {
        let State { start, publication, .. } = self.state;
        let is_published = publication.pr.is_some();
        if is_published && publication.published_holes == self.report.holes {
            return Ok(None);
        }
        let Some(number) = start.follow_up.as_ref().map(|pull| pull.number).or(publication.pull_number) else {
            return self.open(fork, branch, base).map(Some);
        };
        let pull = self.github.pull(number)?;
        if is_published && !pull.is_open() {
            return Ok(None);
        }
        // Just after a push the server may still name the commit before it, so only then is it not asked.
        if is_published && pull.head.sha.as_deref().is_some_and(|head| head != &**self.commit) {
            let cause = format!("#{number} has gained commits since this run, so its proof is left as it is");
            return Err(Error::outside(cause).with_hint("comment on it, or prove all of it with `agent verify`"));
        }
        self.refresh(&pull).map(Some)
    }

    fn open(&self, fork: Option<&RepoName>, branch: &str, base: &str) -> Result<PullRequest> {
        let Self { state, store, .. } = *self;
        let description = Description::of_all_commits(state, store, self.commit)?;
        let title = description.pull_title(state, "");
        let body = Body::new(state, body::describe(state, store, &description)?);
        let wants_a_draft = state.options.publishing.draft;
        let carryover = Carryover {
            is_draft_for_holes: self.needs_review() && !wants_a_draft,
            title: digest(&title),
            description: digest(&redact(&body.description)),
            ..Carryover::default()
        };
        self.github.open_pull(&NewPull {
            head_owner: fork.map(|fork| fork.owner.as_str()),
            head: branch,
            base,
            title: &title,
            body: &self.text(body, carryover)?,
            draft: self.needs_review() || wants_a_draft,
            title_if_no_draft: &description.pull_title(state, if self.needs_review() { NEEDS_REVIEW } else { "" }),
        })
    }

    fn refresh(&self, pull: &Pull) -> Result<PullRequest> {
        let Self { state, store, github, .. } = *self;
        let mut carryover = carryover::read(pull)?;
        // Only a person makes ready what a person made a draft.
        let is_a_persons_draft =
            pull.draft == Some(true) && (!carryover.is_draft_for_holes || state.options.publishing.draft);
        let draft = github.set_draft(pull, self.needs_review() || is_a_persons_draft)?;
        carryover.is_draft_for_holes = draft && !is_a_persons_draft;

        let mut title = pull.title.trim_start_matches(NEEDS_REVIEW).to_owned();
        if let Some(new) = last_words::title(state)
            && digest(&title) == carryover.title
        {
            title = markdown::title(&new);
            carryover.title = digest(&title);
        }
        let mut body = Body::of(pull);
        let description = Description::of(state, store)?;
        if description.for_the_pull.is_some() && digest(&body.description) == carryover.description {
            body.description = body::describe(state, store, &description)?;
            carryover.description = digest(&redact(&body.description));
        }
        let prefix = if self.needs_review() && !draft { NEEDS_REVIEW } else { "" };
        github.edit_pull(pull, &format!("{prefix}{title}"), &self.text(body, carryover)?)?;
        Ok(PullRequest { number: pull.number, url: pull.html_url.clone(), draft })
    }

    fn text(&self, body: Body, earlier: Carryover) -> Result<String> {
        let Self { state, store, github, commit, report } = *self;
        let carryover = carryover::line(carryover::after(earlier, state, store, commit, report)?)?;
        Ok(body.with(body::proof_of(state, store, github, report, commit)?, carryover))
    }

    fn needs_review(&self) -> bool {
        self.report.status() != Status::Verified
    }
}
