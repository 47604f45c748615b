//! What people have said and attached, on the issue and on its pull request.

use crate::github::{GitHub, Pull};
use crate::journal::Thread;
use crate::publish::{carryover, description_of, issue_of_branch};
use crate::types::text::{clip, fenced};
use crate::types::{Error, ErrorKind, IssueSnapshot, Result, digest};

const DESCRIPTION_BYTES: usize = 3000;

pub(crate) struct Sources<'a> {
    pub task: &'a str,
    /// That from which the task was taken. It then has the issue's text and comments already.
    pub issue: Option<IssueSnapshot>,
    pub pull: Option<&'a Pull>,
    /// The comment on `pull` that is the task.
    pub request: Option<u64>,
}

pub(crate) fn read_thread(github: &GitHub, Sources { task, issue, pull, request }: Sources<'_>) -> Result<Thread> {
    let mut background = String::new();
    if let Some(pull) = pull {
        if issue.is_none() {
            background += &issue_behind(github, pull)?;
        }
        let description = fenced("", &clip(&description_of(pull), DESCRIPTION_BYTES));
        background += &format!("\n\nThe pull request's description:\n{description}");
        background += &github.discussion(pull.number, request)?;
    }
    let attachments = github.attachments(&format!("{task}\n{background}"))?;
    Ok(Thread { issue, background: background.trim().into(), attachments })
}

/// As it stood when a maintainer asked for the work, since its author can edit it and needs no access for that.
fn issue_behind(github: &GitHub, pull: &Pull) -> Result<String> {
    let snapshot = carryover::read(pull)?.issue;
    let Some(number) = snapshot.as_ref().map(|issue| issue.number).or(issue_of_branch(&pull.head.name)) else {
        return Ok(String::new());
    };
    let text = match snapshot {
        Some(IssueSnapshot { text: Some(text), .. }) => Some(text),
        Some(snapshot) => {
            let now = unless_gone(github.issue(&number.to_string()))?;
            now.map(|issue| issue.text).filter(|text| digest(text) == snapshot.digest)
        }
        None => None,
    };
    let text =
        text.unwrap_or("[Its text is left out, since no maintainer is known to have read it as it is now.]".into());
    let discussion = unless_gone(github.discussion(number, None))?.unwrap_or_default();
    Ok(format!("It is for issue #{number}: {text}{discussion}"))
}

/// An issue may be deleted while its pull request is open.
fn unless_gone<T>(read: Result<T>) -> Result<Option<T>> {
    read.map(Some).or_else(|error: Error| if error.kind() == ErrorKind::Usage { Ok(None) } else { Err(error) })
}
