//! Whether an event may start work, and what that work is. Every stage decides this for itself.

use super::event::{CiRun, Event, Issue};
use crate::github::{GitHub, MARK, Pull};
use crate::prompts::{self, fill};
use crate::publish::is_branch_for;
use crate::task::Assignment;
use crate::types::{Result, Work};

pub(super) struct Job {
    /// The issue or pull request that gets the progress comment.
    pub thread: u64,
    /// What tells that comment from all others.
    pub mark: String,
    pub pull: Option<Pull>,
    request: Request,
}

enum Request {
    Issue { issue: Issue, words: String },
    Words(String),
    Review { id: u64, words: String },
    Repair { run: u64 },
}

/// Why an event starts nothing.
pub(super) struct Declined {
    pub why: String,
    /// The thread and mark of a progress comment that an earlier stage may have posted, before things changed.
    pub progress: Option<(u64, String)>,
}

impl From<String> for Declined {
    fn from(why: String) -> Self {
        Self { why, progress: None }
    }
}

impl From<&str> for Declined {
    fn from(why: &str) -> Self {
        why.to_owned().into()
    }
}

pub(super) type Admission = std::result::Result<Job, Declined>;

impl Job {
    pub fn admit(event: Event, github: &GitHub, most_repairs: u32) -> Result<Admission> {
        if let Some(user) = event.sender()
            && !github.may_write(&user.login)?
        {
            return Ok(Err(format!("{} has no write access to {}", user.login, github.repo).into()));
        }
        let (pull, key, request) = match event {
            Event::Labelled { issue, .. } => return Self::of_issue(issue, String::new(), github).map(Ok),
            Event::Command { issue, is_pull: false, words, .. } => return Self::of_issue(issue, words, github).map(Ok),
            Event::Command { words, .. } if words.is_empty() => {
                return Ok(Err("/agent is not followed by a request".into()));
            }
            Event::Command { issue, comment, words, .. } => {
                (github.pull(issue.number)?, format!("comment {comment}"), Request::Words(words))
            }
            Event::Review { pull, review, words, .. } => {
                (github.pull(pull)?, format!("review {review}"), Request::Review { id: review, words })
            }
            Event::CiFailed(run) => return Self::repair(&run, github, most_repairs),
        };
        Ok(match pull {
            pull if github.is_the_agents(&pull)? => {
                Ok(Self { thread: pull.number, mark: mark(&key), pull: Some(pull), request })
            }
            pull if pull.is_from_a_fork() => {
                Err(format!("#{} comes from a fork, whose code is never run", pull.number).into())
            }
            Pull { number, .. } => Err(Declined {
                why: format!("#{number} is not an open pull request of the agent's"),
                progress: Some((number, mark(&key))),
            }),
        })
    }

    fn of_issue(issue: Issue, words: String, github: &GitHub) -> Result<Self> {
        let pull = github.agents_pull(|branch| is_branch_for(branch, &format!("#{}", issue.number)))?;
        Ok(Self { thread: issue.number, mark: mark("issue"), pull, request: Request::Issue { issue, words } })
    }

    fn repair(run: &CiRun, github: &GitHub, most: u32) -> Result<Admission> {
        if !run
            .head_repository
            .as_ref()
            .is_some_and(|head| head.full_name.eq_ignore_ascii_case(&github.repo.to_string()))
        {
            return Ok(Err("the CI run comes from a fork, whose code is never run".into()));
        }
        let Some(pull) = github.agents_pull(|branch| Some(branch) == run.head_branch.as_deref())? else {
            return Ok(Err("the CI run is not on an open pull request of the agent's".into()));
        };
        let own = mark(&format!("repair {}-{}", run.id, run.run_attempt));
        if pull.head.sha.as_ref() != Some(&run.head_sha) {
            let why = format!("#{} has moved on since the CI run", pull.number);
            return Ok(Err(Declined { why, progress: Some((pull.number, own)) }));
        }
        let repairs = github.own_comments(pull.number, &format!("{MARK}progress repair "))?;
        if repairs.iter().filter(|comment| !comment.has(&own)).count() >= most as usize {
            return Ok(Err(format!("#{} has reached the limit of {most} repairs", pull.number).into()));
        }
        Ok(Ok(Self { thread: pull.number, mark: own, pull: Some(pull), request: Request::Repair { run: run.id } }))
    }

    pub fn is_repair(&self) -> bool {
        matches!(self.request, Request::Repair { .. })
    }

    pub fn task(&self, github: &GitHub) -> Result<String> {
        let request = match &self.request {
            Request::Issue { issue, words } => {
                let text = github.issue_text(issue.number, &issue.title, issue.body.as_deref())?;
                if text.contains(words) { text } else { format!("{text}\n\n{words}") }
            }
            Request::Words(words) => words.clone(),
            Request::Review { id, words } => {
                let points = [vec![words.clone()], github.inline_comments(self.thread, *id)?].concat();
                fill(prompts::REVIEW, &[("review", points.join("\n\n").trim())])
            }
            Request::Repair { run } => fill(prompts::REPAIR, &[("logs", &github.failure_logs(*run)?.join("\n\n"))]),
        };
        Ok(request)
    }

    pub fn assignment(&self, text: String) -> Assignment {
        let closes = if let Request::Issue { .. } = self.request { Some(format!("#{}", self.thread)) } else { None };
        Assignment { closes, pull: self.pull.clone(), ..Work::Task { text }.into() }
    }
}

fn mark(key: &str) -> String {
    format!("{MARK}progress {key} -->")
}
