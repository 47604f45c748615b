//! What a run is to do, and for which issue or pull request.

use super::Session;
use super::author::Author;
use super::base::Merging;
use super::thread::{Sources, read_thread};
use crate::config::Env;
use crate::git::{Remote, Repo};
use crate::github::{GitHub, Pull};
use crate::journal::Thread;
use crate::publish::is_branch_for;
use crate::types::{CommitId, IssueSnapshot, Options, Result, Work};

pub(crate) struct Assignment {
    pub work: Work,
    /// The issue that the pull request closes, as `#7`.
    pub closes: Option<String>,
    /// The agent's open pull request, to which the run adds a commit.
    pub pull: Option<Pull>,
    /// The commit to start from, or to merge into `pull`, in place of the base branch's tip. That branch must have it.
    pub base: Option<CommitId>,
    /// Whether the work on `pull` starts from its merge with the base, though the two do not conflict.
    pub merges_base: bool,
    pub thread: Thread,
    /// In place of the one that the work calls for.
    pub author: Option<Box<dyn Author>>,
}

impl From<Work> for Assignment {
    fn from(work: Work) -> Self {
        Self { work, closes: None, pull: None, base: None, merges_base: false, thread: Thread::default(), author: None }
    }
}

impl Assignment {
    pub(super) fn merging(&self) -> Merging {
        match &self.base {
            _ if self.work == Work::Proof => Merging::Never,
            Some(commit) => Merging::With(commit.clone()),
            None if self.merges_base => Merging::WithTheTip,
            None => Merging::IfNeeded,
        }
    }

    /// Adds the issue of `--issue`, and with `--pr` the pull request that is open for it already.
    pub(super) fn take_issue(
        &mut self,
        session: &Session,
        repo: &Repo,
        branch: Option<&str>,
        env: &Env,
        options: &Options,
    ) -> Result<()> {
        let (Work::Task { text }, Some(reference)) = (&mut self.work, &options.issue) else { return Ok(()) };
        let github = GitHub::connect(Remote::of(repo, branch)?.repository_url(), env, &session.cancel)?;
        let issue = github.issue(reference)?;
        let discussion = issue.number.map_or(Ok(String::new()), |number| github.discussion(number, None))?;
        *text = format!("{}{discussion}\n\n{text}", issue.text).trim().into();
        if options.publishing.pr
            && options.publishing.branch.is_none()
            && options.base.is_none()
            && !options.include_dirty
        {
            let is_wanted = |branch: &str| is_branch_for(branch, &issue.closes);
            self.pull = match github.agents_pull(is_wanted)? {
                None => github.pull_from_own_fork(is_wanted)?,
                found => found,
            };
        }
        let snapshot = issue.number.map(|number| IssueSnapshot::new(number, &issue.text));
        let sources = Sources { task: text, issue: snapshot, pull: self.pull.as_ref(), request: None };
        self.thread = read_thread(&github, sources)?;
        self.closes = Some(issue.closes);
        Ok(())
    }
}
