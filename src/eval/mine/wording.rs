//! What a mined task asks for: the issue that its commits close, or else their messages.

use std::cell::OnceCell;

use crate::config::Env;
use crate::git::{Remote, Repo};
use crate::github::GitHub;
use crate::types::text::pattern;
use crate::types::{Cancel, ErrorKind, Event, Observer, Result};

const MOST_ISSUES: usize = 3;

/// The messages of a commit, or of a merge and what it brings, without the words that git and the forge add.
pub(super) fn of_messages(messages: &[String]) -> String {
    let added = pattern(concat!(
        r"(?im)\AMerge (pull request|branch|remote-tracking branch|tag|commit) .*|^See merge request .*",
        r"|^([\w-]+-(by|on)|Agent-Run|Change-Id): .*|^\(cherry picked from .*",
    ));
    let mut texts: Vec<String> = Vec::new();
    for message in messages {
        let text = added.replace_all(message, "").trim().to_owned();
        // A merge often repeats the subject of its first commit.
        texts.retain(|earlier| !text.contains(earlier));
        if !texts.iter().any(|earlier| earlier.contains(&text)) {
            texts.push(text);
        }
    }
    texts.join("\n\n").trim().into()
}

/// The issues and pull requests of this repository that `text` names.
pub(super) fn numbers_in(text: &str) -> Vec<u64> {
    numbers_after(r"(?:^|[^\w/])", text)
}

fn closed_by(text: &str) -> Vec<u64> {
    numbers_after(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:issue +)?", text)
}

fn numbers_after(start: &str, text: &str) -> Vec<u64> {
    let mut numbers = Vec::new();
    for found in pattern(&format!(r"(?im){start}(?:#|gh-)(\d+)\b")).captures_iter(text) {
        numbers.extend(found[1].parse().ok().filter(|number| !numbers.contains(number)));
    }
    numbers
}

/// The forge is asked only for a commit that makes a task, and no more once it has failed.
pub(super) struct Issues<'a> {
    repo: &'a Repo,
    env: &'a Env,
    observer: &'a dyn Observer,
    cancel: &'a Cancel,
    github: OnceCell<Option<GitHub>>,
}

impl<'a> Issues<'a> {
    pub fn new(repo: &'a Repo, env: &'a Env, observer: &'a dyn Observer, cancel: &'a Cancel) -> Self {
        Self { repo, env, observer, cancel, github: OnceCell::new() }
    }

    /// The number and the text of each issue that these messages close, or that the pull request of theirs does.
    pub fn closed_by(&mut self, messages: &str) -> Result<Vec<(u64, String)>> {
        if numbers_in(messages).is_empty() {
            return Ok(Vec::new());
        }
        let warn = |why: String| {
            self.observer
                .see(Event::Warning(&format!("Commit messages stand in for the issues that they name: {why}")));
        };
        let connect = || GitHub::connect(Remote::of(self.repo, None)?.repository_url(), self.env, self.cancel);
        let github = self.github.get_or_init(|| {
            let reached = connect().and_then(|github| github.repository().map(|_| github));
            reached.inspect_err(|error| warn(error.to_string())).ok()
        });
        let found = github.as_ref().map_or(Ok(Vec::new()), |github| read(github, messages));
        self.cancel.check()?;
        Ok(found.unwrap_or_else(|error| {
            warn(error.to_string());
            self.github = OnceCell::from(None);
            Vec::new()
        }))
    }
}

fn read(github: &GitHub, messages: &str) -> Result<Vec<(u64, String)>> {
    let mut numbers = closed_by(messages);
    let subject = messages.lines().next().unwrap_or_default();
    if numbers.is_empty()
        && let Some(number) = numbers_in(subject).last()
    {
        // A number in the subject is the pull request's, or in some projects the issue's own.
        numbers = github.pull_if_any(*number)?.map_or(vec![*number], |pull| closed_by(&pull.body.unwrap_or_default()));
    }
    let mut issues = Vec::new();
    for number in numbers.into_iter().take(MOST_ISSUES) {
        match github.issue(&number.to_string()) {
            Ok(issue) => issues.push((number, issue.text)),
            // It is gone, or is a pull request.
            Err(error) if error.kind() == ErrorKind::Usage => {}
            Err(error) => return Err(error),
        }
    }
    Ok(issues)
}
