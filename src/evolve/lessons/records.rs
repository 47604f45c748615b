//! What there is to learn from: what people said and changed, failed runs, and runs that wasted steps.

use serde::{Deserialize, Serialize};

use super::super::causes::cause_of;
use super::proposal::Source;
use crate::github::{Feedback, FeedbackKind, Pull};
use crate::journal::{Entry, Nudge, Record as Step, State};
use crate::publish::description_of;
use crate::reflection::{self, Reflection};
use crate::tools::edited_path;
use crate::types::text::{clip, headline, pattern};
use crate::types::{Status, ToolCall, digest};

/// Fewer are part of any work, such as seeing a test fail.
const FEWEST_WASTED: usize = 3;
const TEXT_BYTES: usize = 3000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub source: Source,
    /// What it is grouped by.
    pub gist: String,
    pub text: String,
    pub is_a_persons: bool,
    pub about: Subject,
}

/// The work that a record is about, by which a task that taught a lesson is told from the others.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Subject {
    pub task: String,
    /// Its pull request and its issue.
    pub numbers: Vec<u64>,
    pub commits: Vec<String>,
}

impl Subject {
    pub fn of_pull(pull: &Pull, issue: Option<u64>) -> Self {
        Self {
            task: pull.title.clone(),
            numbers: [pull.number].into_iter().chain(issue).collect(),
            commits: pull.head.sha.iter().chain(&pull.merge_commit_sha).cloned().collect(),
        }
    }
}

fn source(key: &str, name: String, url: Option<String>) -> Source {
    Source { id: digest(key)[..8].into(), name, url }
}

/// `None` for a mere thank-you or command.
pub(super) fn of_feedback(feedback: Feedback, pull: &Pull, about: &Subject) -> Option<Record> {
    let Feedback { kind, key, words, mut text, url } = feedback;
    let is_mere_talk =
        pattern!(r"(?i)\A(\W|lgtm|looks good( to me)?|thanks|thank you|nice|great|ok|allow-test-edits)*\z");
    if kind != FeedbackKind::Answer && is_mere_talk.is_match(&words) {
        return None;
    }
    let what = match kind {
        FeedbackKind::Comment => "a comment on",
        FeedbackKind::Review => "a review of",
        FeedbackKind::InlineComment => "a review comment on",
        FeedbackKind::Answer => "an answer for",
        FeedbackKind::Commit => "a commit added to",
        FeedbackKind::Closing => {
            text = format!("It was closed without a merge. It said:\n{}", clip(&description_of(pull), 600));
            "the closing of"
        }
    };
    let gist = if kind == FeedbackKind::Answer { &text } else { &words };
    Some(Record {
        source: source(&format!("{what} {key}"), format!("{what} #{}", pull.number), Some(url)),
        gist: headline(&gist.replace('\n', " "), 400),
        text: format!("The pull request: {}\n{}", headline(&pull.title, 120), clip(&text, TEXT_BYTES * 2 / 3)),
        is_a_persons: true,
        about: about.clone(),
    })
}

pub(super) fn of_reflection(reflection: &Reflection) -> Record {
    let task = reflection.section("Task").lines().filter(|line| !line.starts_with("```"));
    Record {
        source: source(&reflection.id, format!("the failed run {}", reflection.about.run), None),
        gist: cause_of(reflection),
        text: clip(reflection.story(), TEXT_BYTES).into_owned(),
        is_a_persons: false,
        about: Subject {
            task: clip(&task.collect::<Vec<_>>().join("\n"), TEXT_BYTES).into_owned(),
            ..Subject::default()
        },
    }
}

/// What its user answered and asked for, and where it wasted steps on its way to success.
pub(super) fn of_run(state: &State, entries: &[Entry]) -> Vec<Record> {
    let run = &state.start.run;
    let pull = state.publication.pr.as_ref();
    let about = Subject {
        task: clip(state.task(), TEXT_BYTES).into_owned(),
        numbers: pull
            .iter()
            .map(|pull| pull.number)
            .chain(state.start.thread.issue.iter().map(|it| it.number))
            .collect(),
        commits: state.publication.commit.iter().map(ToString::to_string).collect(),
    };
    let record = |what: &str, gist: &str, text: &str, is_a_persons| Record {
        source: source(&format!("{run} {text}"), format!("{what} run {run}"), pull.map(|pull| pull.url.clone())),
        gist: headline(&gist.replace('\n', " "), 400),
        text: format!("The task: {}\n{}", headline(state.task(), 200), clip(text, TEXT_BYTES)),
        is_a_persons,
        about: about.clone(),
    };
    let mut records = Vec::new();
    for exchange in &state.answers {
        let text = format!("The question: {}\nThe answer: {}", exchange.question, exchange.answer);
        records.push(record("an answer in", &text, &text, true));
    }
    // In a chat, each message is a task of its own.
    if !state.options.chat {
        records.extend(state.wishes.iter().map(|wish| record("a follow-up in", wish, wish, true)));
    }
    let wasted = wasted_steps(state, entries);
    let has_succeeded =
        state.outcome.as_ref().is_some_and(|it| matches!(it.status, Status::Verified | Status::NeedsReview));
    if has_succeeded && wasted.len() >= FEWEST_WASTED {
        let text = format!("It succeeded after {} wasted steps.\n{}", wasted.len(), reflection::actions(state));
        records.push(record("the wasted steps of", &wasted.join(" "), &text, false));
    }
    records
}

/// Commands that failed, edits that changed nothing, and work that the checks sent back.
fn wasted_steps(state: &State, entries: &[Entry]) -> Vec<String> {
    let failure = pattern!(r"(?m)^\[(exit [1-9]|timed out |killed )");
    let mut tree = state.start.first_tree();
    let mut calls: &[ToolCall] = &[];
    let mut wasted = Vec::new();
    for entry in entries {
        match &entry.record {
            Step::Reply(reply) => calls = &reply.calls,
            Step::ToolResult { call_id, text, tree: after, .. } => {
                let Some(call) = calls.iter().find(|call| call.id == *call_id) else { continue };
                if let Some(line) = call.arguments.get("command").and_then(|line| line.as_str()) {
                    wasted.extend(failure.find(text).map(|_| headline(line, 100)));
                } else if edited_path(call).is_some() && after == tree {
                    wasted.push(headline(text, 100));
                }
                tree = after;
            }
            Step::Nudged { why: Nudge::ChecksFailed | Nudge::Holes | Nudge::MessageRefused, text } => {
                wasted.push(headline(text, 100));
            }
            Step::GaveUp { lesson, .. } => wasted.push(headline(lesson, 100)),
            _ => {}
        }
    }
    wasted
}
