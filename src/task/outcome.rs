//! A run's result, in fields and in words.

use crate::agent::open_question;
use crate::git::Store;
use crate::journal::State;
use crate::publish::{Description, last_words};
use crate::types::secrets::redact;
use crate::types::text::{headline, list};
use crate::types::{Approval, Outcome, Reason, Report, Result, Status};

pub(super) fn of(state: &State, store: &Store, status: Status, summary: String) -> Outcome {
    let from = if state.publication.commit.is_some() { &state.start.base_tree } else { &state.start.start_tree };
    // After an interrupt git can no longer be asked, and the outcome matters more than this list.
    let changes = store.changes(from, &state.candidate.tree).unwrap_or_default();
    let has_work_beyond_its_commit =
        state.publication.is_reopened && !matches!(status, Status::Verified | Status::NeedsReview | Status::NoChange);
    Outcome {
        run: state.start.run.to_string(),
        status,
        reasons: Vec::new(),
        summary: redact(&summary).into_owned(),
        branch: state.publication.branch.clone(),
        base: state.start.base.to_string(),
        commit: if has_work_beyond_its_commit { None } else { state.publication.commit.clone().map(String::from) },
        files: changes.into_iter().map(|change| change.path).collect(),
        renamed_from: store.renames(from, &state.candidate.tree).unwrap_or_default(),
        evidence: None,
        unpinned: None,
        unmeasured: Vec::new(),
        cross_check: None,
        tests: state.candidate.report.as_ref().and_then(|report| report.tests.clone()),
        notices: Vec::new(),
        question: None,
        pr: state.publication.pr.clone(),
        steps: state.spent.steps,
        usage: state.spent.usage,
        reflection: None,
        patch: None,
    }
}

pub(super) fn plan(state: &State) -> String {
    let steps = state.conversation.plan.iter().zip(1..).map(|(step, number)| match step.files.as_slice() {
        [] => format!("{number}. {}\n", step.text),
        files => format!("{number}. {} ({})\n", step.text, list(files, 10)),
    });
    let words = state.conversation.closing_reply().map(|reply| reply.text.as_str()).unwrap_or_default();
    format!("{}\n{words}", steps.collect::<String>()).trim().into()
}

pub(super) fn pending(state: &State) -> String {
    match state.candidate.pending.as_ref().map(|pending| &pending.approval) {
        Some(Approval::Command(line)) => format!("This command waits for approval:\n{line}"),
        _ => "A diff waits for approval.".into(),
    }
}

pub(super) fn blocked(state: &State, store: &Store) -> Outcome {
    let question = open_question(state).unwrap_or_default();
    let outcome = of(state, store, Status::Blocked, format!("The model asks:\n{question}"));
    Outcome { question: Some(question.into()), ..outcome }
}

pub(super) fn nothing_changed(state: &State) -> String {
    match last_words::plain(state) {
        words if words.is_empty() => "Nothing was changed.".into(),
        words => format!("Nothing was changed. The model said: {}", headline(&words, 300)),
    }
}

pub(super) fn of_commit(state: &State, store: &Store, report: Report) -> Result<Outcome> {
    let mut lines = vec![state.options.publishing.title.clone().unwrap_or(Description::of(state, store)?.subject)];
    lines.extend(findings(&report));
    lines.extend(state.restrictions.hold.clone());
    let outcome = of(state, store, report.status(), lines.join("\n"));
    let reasons = report.reasons();
    let Report { evidence, notices, unpinned, unmeasured, cross_check, .. } = report;
    Ok(Outcome { reasons, evidence, notices, unpinned, unmeasured, cross_check, ..outcome })
}

/// What a person should know about a proof, beyond its status.
pub(super) fn findings(report: &Report) -> Vec<String> {
    let mut lines: Vec<_> = report.holes.iter().map(ToString::to_string).collect();
    for advice in report.reasons().into_iter().filter_map(advice) {
        if !lines.iter().any(|line| line == advice) {
            lines.push(advice.into());
        }
    }
    if !report.known_failures.is_empty() {
        lines.push(format!("Known failures: {}", list(&report.known_failures, 10)));
    }
    if report.tests.is_some() && report.runner.is_none() {
        lines.push("The test runner's report cannot be read, so only its exit code was compared.".into());
    }
    if lines.is_empty() && report.status() == Status::Verified {
        lines.push("Every check passes.".into());
    }
    lines.extend(report.notices.iter().map(ToString::to_string));
    lines
}

fn advice(reason: Reason) -> Option<&'static str> {
    match reason {
        Reason::TestsEdited | Reason::TestsMissing => {
            Some("If the tests were meant to change, say so with --allow-test-edits.")
        }
        Reason::StillFailing => Some("Tests that may stay red go in `checks.known_failures`."),
        Reason::LockfileStale => Some("Update the lockfile with the project's package manager, and commit it too."),
        Reason::Disputed => Some("Either the change or the cross-check's test is wrong: read the test to tell which."),
        Reason::Conflicts | Reason::FailsMerged => Some("A follow-up on the pull request starts from that merge."),
        Reason::Unproven => Some("What the checks could not show is for a reviewer to look at."),
        _ => None,
    }
}
