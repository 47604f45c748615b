//! The event that started the workflow. Its own copy of each text is used, since the text may have been edited since.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::config::Env;
use crate::files::read_within;
use crate::github::{Comment, IssueText, MARK, User};
use crate::types::text::from_saved;
use crate::types::{Error, Result, limits};

const COMMAND: &str = "/agent";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    action: String,
    label: Option<Label>,
    issue: Option<Issue>,
    comment: Option<Comment>,
    review: Option<Review>,
    pull_request: Option<Issue>,
    workflow_run: Option<CiRun>,
    sender: User,
}

#[derive(Deserialize)]
pub(super) struct Label {
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Issue {
    pub number: u64,
    #[serde(flatten)]
    pub text: IssueText,
    pub user: Option<User>,
    state: String,
    pull_request: Option<serde_json::Value>,
}

#[derive(Deserialize)]
struct Review {
    #[serde(flatten)]
    comment: Comment,
    state: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CiRun {
    pub id: u64,
    pub run_attempt: u32,
    name: Option<String>,
    conclusion: Option<String>,
    pub head_branch: Option<String>,
    pub head_sha: String,
    pub head_repository: Option<Repository>,
    pull_requests: Vec<Option<Issue>>,
}

#[derive(Deserialize)]
pub(super) struct Repository {
    pub full_name: String,
}

pub(super) enum Event {
    Labelled {
        issue: Issue,
        by: User,
    },
    /// `/agent` on an issue or, with `is_pull`, a pull request.
    Command {
        issue: Issue,
        is_pull: bool,
        comment: u64,
        words: String,
        by: User,
    },
    Review {
        pull: u64,
        review: u64,
        words: String,
        by: User,
    },
    CiFailed(CiRun),
}

impl Event {
    /// `None` for one that is not for the agent.
    pub fn read(env: &Env, label: &str) -> Result<Option<Self>> {
        let name = name(env)?;
        if !["issues", "issue_comment", "pull_request_review", "workflow_run"].contains(&name) {
            return Ok(None);
        }
        Ok(Self::of(name, payload(env)?, label, env.get("GITHUB_WORKFLOW")))
    }

    fn of(name: &str, payload: Payload, label: &str, own_workflow: Option<&str>) -> Option<Self> {
        let by = payload.sender;
        let is_a_persons = |comment: &Comment| !by.is_bot() && !comment.user.as_ref().is_some_and(User::is_bot);
        match (name, payload.action.as_str()) {
            ("issues", "labeled") if payload.label?.name.eq_ignore_ascii_case(label) => {
                Some(Self::Labelled { issue: payload.issue.filter(|issue| issue.state != "closed")?, by })
            }
            ("issue_comment", "created") => {
                let comment = payload.comment.filter(is_a_persons)?;
                let issue = payload.issue.filter(|issue| issue.state != "closed")?;
                let is_pull = issue.pull_request.is_some();
                let words = after_the_command(&comment)?;
                Some(Self::Command { issue, is_pull, comment: comment.id, words, by })
            }
            ("pull_request_review", "submitted") => {
                let Review { comment, state } = payload.review.filter(|review| is_a_persons(&review.comment))?;
                let asks = if state.eq_ignore_ascii_case("changes_requested") { Some(comment.words()) } else { None };
                let words = after_the_command(&comment).or(asks)?;
                Some(Self::Review { pull: payload.pull_request?.number, review: comment.id, words, by })
            }
            ("workflow_run", "completed") => {
                let is_another = |run: &CiRun| own_workflow.is_none() || run.name.as_deref() != own_workflow;
                let has_failed = |run: &CiRun| matches!(run.conclusion.as_deref(), Some("failure" | "timed_out"));
                payload.workflow_run.filter(is_another).filter(has_failed).map(Self::CiFailed)
            }
            _ => None,
        }
    }

    /// The issue or pull request that gets the progress comment, as far as the event alone tells.
    pub fn thread(&self) -> Option<u64> {
        match self {
            Self::Labelled { issue, .. } | Self::Command { issue, .. } => Some(issue.number),
            Self::Review { pull, .. } => Some(*pull),
            Self::CiFailed(run) => run.pull_requests.iter().flatten().next().map(|pull| pull.number),
        }
    }

    /// What tells that comment from all others.
    pub fn mark(&self) -> String {
        let key = match self {
            Self::Labelled { .. } | Self::Command { is_pull: false, .. } => "issue".into(),
            Self::Command { comment, .. } => format!("comment {comment}"),
            Self::Review { review, .. } => format!("review {review}"),
            Self::CiFailed(run) => format!("repair {}-{}", run.id, run.run_attempt),
        };
        format!("{MARK}progress {key} -->")
    }

    /// Who must have write access. CI runs on a branch of this repository, which only such a person can push.
    pub fn sender(&self) -> Option<&User> {
        match self {
            Self::Labelled { by, .. } | Self::Command { by, .. } | Self::Review { by, .. } => Some(by),
            Self::CiFailed(_) => None,
        }
    }
}

pub(super) fn name(env: &Env) -> Result<&str> {
    env.get("GITHUB_EVENT_PATH").and(env.get("GITHUB_EVENT_NAME")).ok_or_else(|| {
        Error::usage(
            "GITHUB_EVENT_NAME or GITHUB_EVENT_PATH is not set",
            "`agent action` runs inside GitHub Actions; elsewhere, use `agent task --issue N --pr` or `agent verify`",
        )
    })
}

pub(super) fn payload<T: DeserializeOwned>(env: &Env) -> Result<T> {
    let path = env.get("GITHUB_EVENT_PATH").unwrap_or_default();
    let unreadable =
        |cause: String| Error::usage(format!("cannot read the event in {path}: {cause}"), "check GITHUB_EVENT_PATH");
    let bytes = read_within(path.as_ref(), limits::EVENT)?.map_err(|error| unreadable(error.to_string()))?;
    serde_json::from_str(&from_saved(&bytes)).map_err(|error| unreadable(error.to_string()))
}

fn after_the_command(comment: &Comment) -> Option<String> {
    let words = comment.words();
    let rest = words.strip_prefix(COMMAND).filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))?;
    Some(rest.trim().into())
}
