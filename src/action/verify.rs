//! The stage that proves anyone's pull request. It is safe on forks: it has no key, and writes nothing to GitHub.

use serde::Deserialize;

use super::event::{self, Label};
use super::handled::Handled;
use super::repository::{file_links, repository_url};
use super::{annotations, report};
use crate::github::markdown::inline;
use crate::github::{Branch, GitHub, User};
use crate::publish::ProofText;
use crate::task::{ProvedPull, PullHead, Session, verify_pull};
use crate::types::{CommitId, Error, Event, Options, Reason, Result, Status};

#[derive(Deserialize)]
struct Payload {
    #[serde(default)]
    action: String,
    label: Option<Label>,
    pull_request: Pull,
    #[serde(default)]
    sender: User,
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    #[serde(default)]
    state: String,
    #[serde(default)]
    labels: Vec<Label>,
    head: Branch,
    base: Branch,
}

pub(super) fn handle(session: &Session, label: &str, options: Options) -> Result<Handled> {
    let env = &session.env;
    let handled = check(session, label, options);
    match &handled {
        Ok(Handled::Verified(outcome, _)) => {
            report::outputs(&[("proceed", "true")], env)?;
            report::outcome_outputs(Ok(outcome), None, env)?;
        }
        Ok(_) => report::outputs(&[("proceed", "false"), ("status", "skipped")], env)?,
        Err(error) => {
            report::append(env, "GITHUB_STEP_SUMMARY", &format!("{}\n", report::could_not(&error.to_string())))?;
            report::outcome_outputs(Err(error), None, env)?;
        }
    }
    handled
}

fn check(session: &Session, label: &str, mut options: Options) -> Result<Handled> {
    let env = &session.env;
    match event::name(env)? {
        "pull_request" => {}
        "pull_request_target" => {
            return Err(Error::usage(
                "pull_request_target is refused: it would run a stranger's code beside secrets and a token that can write",
                "start the workflow on pull_request",
            ));
        }
        _ => return Ok(Handled::Skipped("the event is not a pull request's".into())),
    }
    if options.cross_check {
        return Err(Error::usage("the stage verify has no model, so it cannot cross-check", "leave out cross-check"));
    }
    let payload: Payload = event::payload(env)?;
    let Pull { number, state, head, base, .. } = &payload.pull_request;
    if state == "closed" {
        return Ok(Handled::Skipped(format!("#{number} is closed")));
    }
    let sha = head.sha.as_deref().unwrap_or_default();
    if sha.len() < 40 || !sha.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return Err(Error::usage("the event does not name the pull request's commit", "check GITHUB_EVENT_PATH"));
    }
    let commit = CommitId::new(sha);
    let pull = PullHead { number: *number, commit, branch: head.name.clone(), base_branch: base.name.clone() };
    options.checks.allow_test_edits |= is_labelled_by_a_maintainer(session, &payload, label)?;

    // As in `acme/shop/.github/workflows/proof.yml@refs/pull/4/merge`.
    let workflow = env.get("GITHUB_WORKFLOW_REF").and_then(|name| name.split('@').next()?.splitn(3, '/').nth(2));
    let ci_files = Vec::from_iter(workflow);
    let proved = verify_pull(session, &pull, &ci_files, &options)?;
    let text = format!("{}{}\n", summary(session, &proved, &pull)?, advice(&proved, &payload, label));
    report::append(env, "GITHUB_STEP_SUMMARY", &text)?;
    let annotations = annotations::of(&proved, &pull.commit)?;
    Ok(Handled::Verified(Box::new(proved.outcome), annotations))
}

/// Only the event of the labelling says which head was labelled. A label that is merely there may be older than a push.
fn is_labelled_by_a_maintainer(session: &Session, payload: &Payload, label: &str) -> Result<bool> {
    if payload.action != "labeled" || !payload.label.as_ref().is_some_and(|put| put.name.eq_ignore_ascii_case(label)) {
        return Ok(false);
    }
    let login = &payload.sender.login;
    let may_write = GitHub::connect(&repository_url(session)?, &session.env, &session.cancel)?.may_write(login)?;
    if !may_write {
        session.observer.see(Event::Warning(&format!("{login} has no write access, so their label accepts nothing.")));
    }
    Ok(may_write)
}

fn summary(session: &Session, proved: &ProvedPull, pull: &PullHead) -> Result<String> {
    let ProvedPull { outcome, report, base, store } = proved;
    let subject = format!("`{:.12}` merged into {} at `{base:.12}`", pull.commit, inline(&pull.base_branch));
    if outcome.status == Status::NoChange {
        return Ok(format!("### Nothing to prove\n\n{subject} changes nothing."));
    }
    let files = &store.diff_stat(&store.tree_of(base)?, &report.tree)?;
    let links = file_links(&session.env, &pull.commit);
    Ok(ProofText { report, files, links, command: None, subject: &subject }.markdown())
}

fn advice(proved: &ProvedPull, payload: &Payload, label: &str) -> String {
    if proved.outcome.status != Status::NeedsReview || !proved.report.has_hole(Reason::is_about_test_edits) {
        return String::new();
    }
    let is_there = payload.pull_request.labels.iter().any(|put| put.name.eq_ignore_ascii_case(label));
    let act = if is_there { "takes off and puts back" } else { "adds" };
    format!(
        "\n\nIf the tests were meant to change, someone with write access {act} the label {}. It holds for the run \
         that it starts, and so for no later push.",
        inline(label)
    )
}
