//! Whether an event may start work, and what that work is. Every stage decides this for itself.

use super::event::{CiRun, Event};
use super::issue_text;
use crate::github::{GitHub, MARK, Pull};
use crate::journal::Thread;
use crate::prompts::{self, fill};
use crate::publish::is_branch_for;
use crate::task::{Assignment, Sources, read_thread};
use crate::types::text::pattern;
use crate::types::{IssueSnapshot, Result, Work};

pub(super) struct Job {
    /// The issue or pull request that gets the progress comment.
    pub thread: u64,
    /// What tells that comment from all others.
    mark: String,
    pub pull: Option<Pull>,
    /// Whether the maintainer's words begin by saying so.
    pub allows_test_edits: bool,
    /// The rest of them.
    words: String,
    uses_an_earlier_text: bool,
    request: Request,
}

enum Request {
    /// With its text.
    Issue(String),
    Comment(u64),
    Review(u64),
    Repair {
        run: u64,
    },
}

/// Why an event starts nothing.
pub(super) struct Declined {
    pub why: String,
    /// The pull request, where the event does not name it.
    pub thread: Option<u64>,
}

pub(super) type Admission = std::result::Result<Job, Declined>;

fn declined(why: impl Into<String>) -> Result<Admission> {
    Ok(Err(Declined { why: why.into(), thread: None }))
}

impl Job {
    pub fn admit(event: &Event, github: &GitHub, most_repairs: u32) -> Result<Admission> {
        if let Some(user) = event.sender()
            && !github.may_write(&user.login)?
        {
            return declined(format!("{} has no write access to {}", user.login, github.repo));
        }
        let (thread, words, mut request) = match event {
            Event::Labelled { issue, .. } => (issue.number, "", Request::Issue(issue.text.as_seen())),
            Event::Command { issue, is_pull: false, words, .. } => {
                (issue.number, &**words, Request::Issue(issue.text.as_seen()))
            }
            Event::Command { words, .. } if words.is_empty() => return declined("/agent is not followed by a request"),
            Event::Command { issue, comment, words, .. } => (issue.number, &**words, Request::Comment(*comment)),
            Event::Review { pull, review, words, .. } => (*pull, &**words, Request::Review(*review)),
            Event::CiFailed(run) => return Self::repair(run, event.mark(), github, most_repairs),
        };
        let pull = if let Request::Issue(_) = request {
            github.agents_pull(|branch| is_branch_for(branch, &format!("#{thread}")))?
        } else {
            match github.pull(thread)? {
                pull if github.is_the_agents(&pull)? => Some(pull),
                pull if pull.is_from_a_fork() => {
                    return declined(format!("#{thread} comes from a fork, whose code is never run"));
                }
                _ => return declined(format!("#{thread} is not an open pull request of the agent's")),
            }
        };
        let mut uses_an_earlier_text = false;
        if let Event::Command { issue, is_pull: false, .. } = event {
            let Some(text) = issue_text::for_a_command(issue, pull.as_ref(), &event.mark(), github)? else {
                return declined(format!(
                    "#{thread} was edited after the work was asked for; put the label on it again"
                ));
            };
            uses_an_earlier_text = text != issue.text.as_seen();
            request = Request::Issue(text);
        }
        // With a space for the hyphens, only as the whole comment: "allow test edits only in…" accepts nothing yet.
        let leave =
            pattern!(r"(?i)\A((--)?(allow|accept)-test-edits([.!,:]|\s|\z)|(allow|accept) (the )?test edits[.!]?\z)");
        let rest = leave.replace(words, "");
        let allows_test_edits = rest != words;
        Ok(Ok(Self {
            thread,
            mark: event.mark(),
            pull,
            allows_test_edits,
            words: rest.trim().into(),
            uses_an_earlier_text,
            request,
        }))
    }

    fn repair(run: &CiRun, mark: String, github: &GitHub, most: u32) -> Result<Admission> {
        if !run
            .head_repository
            .as_ref()
            .is_some_and(|head| head.full_name.eq_ignore_ascii_case(&github.repo.to_string()))
        {
            return declined("the CI run comes from a fork, whose code is never run");
        }
        let Some(pull) = github.agents_pull(|branch| Some(branch) == run.head_branch.as_deref())? else {
            return declined("the CI run is not on an open pull request of the agent's");
        };
        let thread = pull.number;
        if pull.head.sha.as_ref() != Some(&run.head_sha) {
            return Ok(Err(Declined { why: format!("#{thread} has moved on since the CI run"), thread: Some(thread) }));
        }
        let repairs = github.own_comments(thread, &format!("{MARK}progress repair "))?;
        if repairs.iter().filter(|comment| !comment.has(&mark)).count() >= most as usize {
            return declined(format!("#{thread} has reached the limit of {most} repairs"));
        }
        let request = Request::Repair { run: run.id };
        Ok(Ok(Self {
            thread,
            mark,
            pull: Some(pull),
            allows_test_edits: false,
            words: String::new(),
            uses_an_earlier_text: false,
            request,
        }))
    }

    /// Makes the progress comment say `text`.
    pub fn comment(&self, github: &GitHub, text: &str) -> Result<()> {
        let mut text = text.to_owned();
        if self.uses_an_earlier_text {
            text += "\n\nThe issue was edited after the work was asked for, and that edit is left out. To have it read, put \
                     the label on again.";
        }
        if let Some(issue) = self.snapshot() {
            text += &format!("\n\n{}", issue_text::line(issue)?);
        }
        github.keep_comment(self.thread, &self.mark, &text)
    }

    pub fn is_repair(&self) -> bool {
        matches!(self.request, Request::Repair { .. })
    }

    /// Whether all that is asked is to accept the pull request's test edits, which takes no model.
    pub fn only_proves(&self) -> bool {
        let can_ask_for_more = matches!(self.request, Request::Review(_));
        self.allows_test_edits && self.words.is_empty() && self.pull.is_some() && !can_ask_for_more
    }

    /// As `#7`.
    pub fn closes(&self) -> Option<String> {
        if let Request::Issue(_) = self.request { Some(format!("#{}", self.thread)) } else { None }
    }

    /// With all that the model is to know.
    pub fn briefed_assignment(&self, github: &GitHub) -> Result<Assignment> {
        if self.only_proves() {
            return Ok(self.assignment(""));
        }
        let task = self.task(github)?;
        let request = if let Request::Comment(id) = self.request { Some(id) } else { None };
        let sources = Sources { task: &task, issue: self.snapshot(), pull: self.pull.as_ref(), request };
        let mut thread = read_thread(github, sources)?;
        if request.is_some()
            && let Some(unfinished) = self.request_behind_questions(github)?
        {
            thread.background +=
                &format!("\n\nYou asked while you worked on this, which is still to do:\n\n{unfinished}");
        }
        Ok(Assignment { thread, ..self.assignment(&task) })
    }

    pub fn assignment(&self, task: &str) -> Assignment {
        let work = if self.only_proves() { Work::Proof } else { Work::Task { text: task.into() } };
        Assignment {
            closes: self.closes(),
            pull: self.pull.clone(),
            merges_base: self.asks_for_a_merge(),
            thread: Thread { issue: self.snapshot(), ..Thread::default() },
            ..work.into()
        }
    }

    fn snapshot(&self) -> Option<IssueSnapshot> {
        if let Request::Issue(text) = &self.request { Some(IssueSnapshot::new(self.thread, text)) } else { None }
    }

    /// A wrong guess costs a merge commit that nobody asked for, or a reply that there was nothing to do.
    fn asks_for_a_merge(&self) -> bool {
        let Some(pull) = &self.pull else { return false };
        let base = regex::escape(&pull.base.name);
        let wish = format!(
            r"(?i)\brebase\b|\b(merge|update|sync)( (in|with|from|the|it|this|latest))* `?({base}|(base )?branch)\b"
        );
        pattern(&wish).is_match(&self.words)
    }

    fn task(&self, github: &GitHub) -> Result<String> {
        Ok(match &self.request {
            Request::Issue(text) => {
                let text = format!("{text}{}", github.discussion(self.thread, None)?);
                if text.contains(&self.words) { text } else { format!("{text}\n\n{}", self.words) }
            }
            Request::Comment(_) => self.words.clone(),
            Request::Review(id) => self.review(github, *id, &self.words)?,
            Request::Repair { run } => repair(github, *run)?,
        })
    }

    fn review(&self, github: &GitHub, id: u64, words: &str) -> Result<String> {
        let points = [vec![words.to_owned()], github.inline_comments(self.thread, id)?].concat();
        Ok(fill(prompts::REVIEW, &[("review", points.join("\n\n").trim())]))
    }

    /// The review or the failed CI that led to the questions which this job's comment answers. No comment has those.
    fn request_behind_questions(&self, github: &GitHub) -> Result<Option<String>> {
        let comments = github.own_comments(self.thread, &format!("{MARK}progress "))?;
        let earlier = comments.iter().rev().filter(|comment| !comment.has(&self.mark));
        let first = earlier.take_while(|comment| comment.is_a_question()).last();
        let key = pattern(&format!(r"{MARK}progress (review|repair) ([0-9]{{1,19}})\S* -->\s*\z"));
        let Some(found) = first.and_then(|comment| key.captures(comment.body.as_deref()?)) else { return Ok(None) };
        let id = found[2].parse().unwrap_or_default();
        if &found[1] == "review" {
            self.review(github, id, &github.review(self.thread, id)?).map(Some)
        } else {
            repair(github, id).map(Some)
        }
    }
}

fn repair(github: &GitHub, run: u64) -> Result<String> {
    Ok(fill(prompts::REPAIR, &[("logs", &github.failure_logs(run)?.join("\n\n"))]))
}
