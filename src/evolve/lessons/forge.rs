//! What the agent's pull requests in a repository have to teach, and what those with lessons have settled.

use super::precedent::Precedent;
use super::proposal::Proposal;
use super::records::{self, Record, Subject};
use crate::config::Env;
use crate::git::{Remote, Repo};
use crate::github::{FeedbackReader, GitHub, Pull};
use crate::publish::{carryover, issue_of_branch, remote_with_token};
use crate::task::{Project, Session};
use crate::types::text::count;
use crate::types::{CommitId, Error, Event, Result};

pub(super) struct Forge {
    github: GitHub,
    /// The newest first, each with what it proposes if that is lessons.
    pulls: Vec<(Pull, Option<Proposal>)>,
}

/// The pull request with lessons that is still open.
pub(super) struct OpenPull {
    pub pull: Pull,
    pub proposal: Proposal,
    pub tip: CommitId,
}

impl Forge {
    pub fn read(session: &Session, repo: &Repo, env: &Env) -> Result<Self> {
        let remote = Remote::of(repo, repo.current_branch()?.as_deref())?;
        let github = GitHub::connect(remote.repository_url(), env, &session.cancel)?;
        session.observer.see(Event::Note(&format!("Reading the pull requests of {}", github.repo)));
        let pulls = FeedbackReader::new(&github)?.agents_pulls()?.into_iter();
        let pulls = pulls.map(|pull| Proposal::of(&pull).map(|proposal| (pull, proposal))).collect::<Result<_>>()?;
        Ok(Self { github, pulls })
    }

    fn newest_open(&self) -> Option<&(Pull, Option<Proposal>)> {
        self.pulls.iter().find(|(pull, proposal)| pull.is_open() && proposal.is_some())
    }

    /// That of the branch which the lessons go into, if the remote has it. `given` is `--base`.
    pub fn base_tip(&self, session: &Session, project: &Project, given: Option<&str>) -> Result<Option<CommitId>> {
        let repo = &project.store.repo;
        let current = repo.current_branch()?;
        let remote = remote_with_token(repo, current.as_deref(), &project.settings.env, &session.cancel)?;
        let given = given.map(|name| name.strip_prefix(&format!("{}/", remote.name)).unwrap_or(name));
        let branch = match (self.newest_open(), given) {
            (Some((pull, _)), Some(given)) if given != pull.base.name => {
                let cause = format!("{} has lessons for {}, and is still open", pull.html_url, pull.base.name);
                return Err(Error::usage(cause, "leave out --base to add to it, or merge or close it first"));
            }
            (Some((pull, _)), _) => pull.base.name.clone(),
            (None, _) => match given.map(String::from).or(current) {
                Some(branch) => branch,
                None => self.github.repository()?.default_branch,
            },
        };
        let is_there = remote.branches(repo)?.iter().any(|(name, _)| *name == branch);
        if is_there { remote.fetch_branch(repo, &branch).map(Some) } else { Ok(None) }
    }

    pub fn open_pull(&self, session: &Session, repo: &Repo, env: &Env) -> Result<Option<OpenPull>> {
        let Some((pull, Some(proposal))) = self.newest_open().cloned() else { return Ok(None) };
        let remote = remote_with_token(repo, repo.current_branch()?.as_deref(), env, &session.cancel)?;
        let holder = pull.fork().map_or_else(|| Ok(remote.clone()), |fork| remote.sibling(repo, fork))?;
        Ok(Some(OpenPull { tip: holder.fetch_branch(repo, &pull.head.name)?, pull, proposal }))
    }

    /// `merged` is the file with the lessons as the base has it, and `proposed` as the open pull request does.
    pub fn precedent(&self, merged: &str, proposed: &str, base_has: impl Fn(&str) -> bool) -> Result<Precedent> {
        let mut reader = FeedbackReader::new(&self.github)?;
        let mut precedent = Precedent::default();
        for (pull, proposal) in &self.pulls {
            match proposal {
                Some(proposal) if pull.is_open() => precedent.add_standing(proposal, proposed),
                // A checkout that is behind lacks them too.
                Some(proposal) if pull.is_merged() && !pull.merge_commit_sha.as_deref().is_none_or(&base_has) => {
                    precedent.add_considered(proposal);
                }
                Some(proposal) if pull.is_merged() => precedent.add_standing(proposal, merged),
                Some(proposal) if reader.was_closed_by_a_maintainer(pull)? => precedent.add_closed(proposal),
                _ => {}
            }
        }
        Ok(precedent)
    }

    pub fn records(&self, session: &Session) -> Result<Vec<Record>> {
        let mut reader = FeedbackReader::new(&self.github)?;
        let mut all = Vec::new();
        let pulls: Vec<_> = self.pulls.iter().filter(|(pull, proposal)| proposal.is_none() || pull.is_open()).collect();
        for (done, (pull, _)) in pulls.iter().enumerate() {
            if reader.is_near_the_rate_limit() {
                let rest = count(pulls.len() - done, "older pull request");
                session.observer.see(Event::Warning(&format!("GitHub's rate limit leaves {rest} unread.")));
                break;
            }
            if done > 0 && done.is_multiple_of(25) {
                session.observer.see(Event::Note(&format!("Read {done} of {}", pulls.len())));
            }
            let snapshot = carryover::read(pull).ok().and_then(|carryover| carryover.issue);
            let issue = snapshot.map(|issue| issue.number).or(issue_of_branch(&pull.head.name));
            let about = Subject::of_pull(pull, issue);
            all.extend(reader.of(pull, issue)?.into_iter().filter_map(|said| records::of_feedback(said, pull, &about)));
        }
        Ok(all)
    }

    /// Has the pull request say what it now proposes, whatever people have made of the rest of its text.
    pub fn update(&mut self, number: u64, proposal: &Proposal) -> Result<()> {
        let mut pull = self.github.pull(number)?;
        let old = pull.body.take().unwrap_or_default();
        let new = proposal.put_into(&old)?;
        if new != old {
            self.github.edit_pull(&pull, &pull.title, &new)?;
        }
        pull.body = Some(new);
        self.pulls.retain(|(other, _)| other.number != number);
        self.pulls.insert(0, (pull, Some(proposal.clone())));
        Ok(())
    }
}
