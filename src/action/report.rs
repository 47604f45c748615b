//! What the Action says: the progress comment, the step's summary and its outputs.

use std::fs::OpenOptions;
use std::io::Write;

use url::Url;

use super::bundle::Finished;
use super::repository::file_links;
use crate::config::Env;
use crate::github::markdown::{inline, prose};
use crate::github::{GitHub, Pull, QUESTION};
use crate::journal::State;
use crate::publish::{ProofText, last_words};
use crate::reflection;
use crate::types::secrets::redact;
use crate::types::text::{clip, fenced, headline, list};
use crate::types::{Attachment, CommitId, Context, Error, Outcome, Result, Status};

const WORKING: &str = "Working on it.";
const CI_WAITS: &str = "A pull request that the workflow's own token opens or updates leaves its CI waiting for a \
    maintainer to approve the run. To avoid that, give the publishing step the token of a GitHub App as `github-token`.";

pub(super) fn started(env: &Env) -> String {
    format!("{WORKING}{}", log_link(env))
}

/// For work that may no longer be published.
pub(super) fn overtaken(why: &str, env: &Env) -> String {
    format!("Nothing was published: {why}.{}", log_link(env))
}

pub(super) fn unreported(env: &Env) -> String {
    format!("The run has ended with no report: a job failed or was cancelled.{}", log_link(env))
}

/// Makes the progress comment say `text`, if it still says that work goes on.
pub(super) fn end_progress(github: &GitHub, thread: u64, mark: &str, text: &str) -> Result<()> {
    let is_open = github.own_comments(thread, mark)?.iter().any(|comment| comment.words().starts_with(WORKING));
    if is_open { github.keep_comment(thread, mark, text) } else { Ok(()) }
}

/// The progress comment's last form.
pub(super) fn ended(result: &Result<Finished>, pull: Option<&Pull>, env: &Env) -> String {
    let mut text = match result {
        Ok(run) => ending(run, pull) + &compare_link(&run.outcome, env) + &unread_attachments(run),
        Err(error) => could_not(&error.to_string()),
    };
    // This may replace the comment that had the link.
    if let Some(pull) = pull
        && !result.as_ref().is_ok_and(|run| run.outcome.pr.is_some())
    {
        text += &format!("\n\nThe pull request is {}.", pull.html_url);
    }
    text + &log_link(env)
}

fn ending(run: &Finished, pull: Option<&Pull>) -> String {
    let outcome = &run.outcome;
    let state = State::of(&run.entries).ok();
    let said = quoted(&outcome.summary);
    match (outcome.status, &outcome.pr, &outcome.commit) {
        (Status::Verified | Status::NeedsReview, pr, commit) => {
            let is_unchanged = state.as_ref().is_some_and(State::is_unchanged);
            let done = match (pr, commit) {
                (Some(pr), _) if is_unchanged => {
                    format!("Proved #{} again, with no new commit.", pr.number)
                }
                (Some(pr), Some(commit)) if pull.is_some() => {
                    format!("Added {commit} to #{}, and refreshed its proof.", pr.number)
                }
                (Some(pr), _) => format!("Opened {}{}.", pr.url, if pr.draft { " as a draft" } else { "" }),
                (None, _) => "The change is ready to be published.".into(),
            };
            let subject = if is_unchanged { String::new() } else { headline(&outcome.summary, 200) };
            let reply = state.as_ref().and_then(last_words::reply).unwrap_or(subject);
            format!("{done} {}\n\n{}", verdict(outcome), as_a_quotation(&reply)).trim_end().into()
        }
        (Status::Blocked, ..) => format!(
            "{QUESTION}\n\n**A question, before the work can go on.**\n\n{}\n\nTo answer, someone with write access \
             comments `/agent` and the answer.",
            as_a_quotation(outcome.question.as_deref().unwrap_or_default())
        ),
        (Status::NoChange, ..) => {
            let words = state.map(|state| last_words::reply(&state).unwrap_or_else(|| last_words::plain(&state)));
            format!("{}\n\nThe checks pass, and nothing was changed.", as_a_quotation(&words.unwrap_or_default()))
        }
        (Status::Failed, ..) => {
            let tests = outcome.tests.clone().unwrap_or_default();
            let failing: Vec<_> =
                tests.broken.iter().chain(&tests.still_failing).map(|id| inline(&headline(id, 150))).collect();
            let mut text = format!("**No change passed the checks**, so nothing was committed.\n\n{said}");
            if !failing.is_empty() {
                text += &format!("\n\nStill failing: {}", list(&failing, 15));
            }
            let details = state.iter().flat_map(|state| {
                [
                    ("What was tried", Some(reflection::actions(state))),
                    ("The last failure", reflection::last_failure(state)),
                    ("The model's diagnosis", state.conversation.diagnosis.clone()),
                ]
            });
            for (title, detail) in details.filter_map(|(title, detail)| Some((title, detail?))) {
                text += &format!("\n\n<details><summary>{title}</summary>\n\n{}\n\n</details>", quoted(&detail));
            }
            text
        }
        _ => could_not(&outcome.summary),
    }
}

fn verdict(outcome: &Outcome) -> String {
    let reasons: Vec<_> = outcome.reasons.iter().map(|reason| format!("`{reason}`")).collect();
    if outcome.status == Status::Verified {
        "**Verified.**".into()
    } else {
        format!("**It needs review:** {}.", reasons.join(", "))
    }
}

/// So that the model's words cannot pass for the verdict.
fn as_a_quotation(text: &str) -> String {
    let safe = prose(&clip(&redact(text), 6000));
    safe.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}

fn unread_attachments(run: &Finished) -> String {
    let attachments = State::of(&run.entries).map(|state| state.start.thread.attachments).unwrap_or_default();
    let faults: Vec<_> =
        attachments.iter().filter_map(Attachment::fault).map(|fault| inline(&headline(&fault, 190))).collect();
    if faults.is_empty() {
        String::new()
    } else {
        format!("\n\nThe model has not seen these attachments: {}", list(&faults, 11))
    }
}

pub(super) fn could_not(why: &str) -> String {
    format!("**The run could not be finished.**\n\n{}", quoted(why))
}

/// Inside the quotation it could not be clicked. An error may quote a worker, so it must lead to this repository.
fn compare_link(outcome: &Outcome, env: &Env) -> String {
    let own = env.get("GITHUB_SERVER_URL").zip(env.get("GITHUB_REPOSITORY"));
    let is_own =
        |link: &Url| own.is_some_and(|(server, name)| link.as_str().starts_with(&format!("{server}/{name}/compare/")));
    let link = outcome.summary.rsplit_once("open it yourself at ").and_then(|(_, link)| Url::parse(link.trim()).ok());
    match link.filter(is_own) {
        Some(link) if outcome.status == Status::Error => {
            format!("\n\nThe branch is pushed. Open the pull request at <{link}>.")
        }
        _ => String::new(),
    }
}

fn quoted(text: &str) -> String {
    fenced("text", &clip(&redact(text), 6000))
}

fn log_link(env: &Env) -> String {
    match ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"].map(|name| env.get(name)) {
        [Some(server), Some(repository), Some(run)] => {
            format!("\n\n[Log and artifacts]({server}/{repository}/actions/runs/{run})")
        }
        _ => String::new(),
    }
}

pub(super) fn summarise(result: &Result<Finished>, pull: Option<&Pull>, env: &Env) -> Result<()> {
    let mut text = ended(result, pull, env);
    if let Ok(Finished { outcome, entries, .. }) = result {
        if outcome.commit.is_some()
            && let Some(report) = State::of(entries).ok().and_then(|state| state.candidate.report)
        {
            // Until it is pushed, the commit has no page.
            let pushed = outcome.pr.as_ref().and(outcome.commit.as_ref());
            let links = pushed.and_then(|commit| file_links(env, &CommitId::new(commit)));
            let proof = ProofText { report: &report, files: &[], links, command: None, subject: "this commit" };
            text += &format!("\n\n{}", proof.markdown());
        }
        if outcome.pr.is_some() && env.get("AGENT_TOKEN_STARTS_CI") != Some("true") {
            text += &format!("\n\n> [!NOTE]\n> {CI_WAITS}");
        }
    }
    append(env, "GITHUB_STEP_SUMMARY", &format!("{text}\n"))
}

pub(super) fn outcome_outputs(result: Result<&Outcome, &Error>, pull: Option<&Pull>, env: &Env) -> Result<()> {
    let Ok(outcome) = result else { return outputs(&[("status", "error")], env) };
    let values = [
        ("status", &*outcome.status.to_string()),
        ("branch", outcome.branch.as_deref().unwrap_or_default()),
        ("commit", outcome.commit.as_deref().unwrap_or_default()),
        ("pr-url", outcome.pr.as_ref().map(|pr| &*pr.url).or(pull.map(|pull| &*pull.html_url)).unwrap_or_default()),
    ];
    outputs(&values, env)
}

pub(super) fn outputs(values: &[(&str, &str)], env: &Env) -> Result<()> {
    let lines: String = values.iter().map(|(name, value)| format!("{name}={}\n", headline(value, 1000))).collect();
    append(env, "GITHUB_OUTPUT", &lines)
}

pub(super) fn append(env: &Env, variable: &str, text: &str) -> Result<()> {
    let Some(path) = env.get(variable) else { return Ok(()) };
    let file = OpenOptions::new().append(true).create(true).open(path);
    file.and_then(|mut file| file.write_all(redact(text).as_bytes())).context(format!("write to {variable}"))
}
