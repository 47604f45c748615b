//! What each ending leaves: an outcome, and for a failure a reflection.

use std::collections::BTreeSet;

use super::{Run, outcome};
use crate::agent::Ending;
use crate::files::write_private;
use crate::git::remove;
use crate::journal::{Record, State, read_folder, require_disk_space};
use crate::model::Request;
use crate::types::text::clip;
use crate::types::{Context, Error, ErrorKind, Event, Message, Outcome, Reason, Report, Result, Status};
use crate::{prompts, reflection, trace};

/// `result` has the report of the commit, or why there is none. An error means that the run is gone again.
pub(crate) fn end(run: &mut Run, result: Result<Report, Ending>) -> Result<Outcome> {
    let outcome = conclude(run, result).or_else(|error| after_error(run, error));
    let outcome = outcome.map(|outcome| close(run, outcome));
    if !run.session.cancel.is_cancelled() {
        run.project.trim_checkouts(&*run.session.observer);
    }
    outcome
}

pub(super) fn close(run: &mut Run, outcome: Outcome) -> Outcome {
    let observer = &*run.session.observer;
    if (outcome.branch.is_none() || run.journal.state().publication.is_reopened)
        && outcome.status != Status::NoChange
        && let Err(error) = keep_work(run)
    {
        observer.see(Event::Warning(&format!("The run may not survive a `git gc`: {error}")));
    }
    match run.journal.record(Record::Finished(Box::new(outcome.clone()))) {
        Ok(()) => trace::export(run.journal.folder(), &run.project.settings.env, observer, &run.session.cancel),
        Err(error) => observer.see(Event::Warning(&error.to_string())),
    }
    outcome
}

fn keep_work(run: &Run) -> Result<()> {
    let entries = read_folder(run.journal.folder())?;
    let trees: BTreeSet<_> = entries.iter().flat_map(|entry| entry.record.trees()).collect();
    run.project.store.keep(trees.into_iter(), run.journal.state().start.parent())
}

fn conclude(run: &mut Run, result: Result<Report, Ending>) -> Result<Outcome> {
    let state = run.journal.state();
    let store = &run.project.store;
    let of = |status, summary| Ok(outcome::of(state, store, status, summary));
    match result {
        Ok(report) => outcome::of_commit(state, store, report),
        Err(Ending::Planned) => of(Status::Planned, outcome::plan(state)),
        Err(Ending::Waiting) => of(Status::Waiting, outcome::pending(state)),
        Err(Ending::Blocked) => Ok(outcome::blocked(state, store)),
        Err(Ending::NoChange) => of(Status::NoChange, outcome::nothing_changed(state)),
        Err(Ending::Failed { reason, why }) => fail(run, reason, why),
        Err(Ending::Error(error)) => Err(error),
    }
}

fn after_error(run: &Run, error: Error) -> Result<Outcome> {
    let state = run.journal.state();
    let of = |status, summary| Ok(outcome::of(state, &run.project.store, status, summary));
    let has_done_nothing = !state.is_resumed && state.spent.steps == 0 && state.is_unchanged();
    match error.kind() {
        ErrorKind::Interrupted => of(Status::Interrupted, "Interrupted. The work is kept.".into()),
        ErrorKind::Usage if has_done_nothing => {
            remove(run.journal.folder()).context("remove the empty run")?;
            Err(error)
        }
        // Git does not always say that the disk is full.
        _ => match require_disk_space(&[run.journal.folder(), &run.project.settings.home.checkouts()]) {
            Err(full) if full.to_string() != error.to_string() => of(Status::Error, format!("{error}\n{full}")),
            _ => of(Status::Error, error.to_string()),
        },
    }
}

fn fail(run: &mut Run, reason: Option<Reason>, why: String) -> Result<Outcome> {
    let reasons = Vec::from_iter(reason);
    let state = run.journal.state();
    if state.is_ready_made() {
        return Ok(Outcome { reasons, ..outcome::of(state, &run.project.store, Status::Failed, why) });
    }
    let diff = run.project.store.patch(&state.start.start_tree, state.candidate.last_tried())?;
    let patch = run.journal.folder().join("last.patch");
    write_private(&patch, &diff).context(format!("write {}", patch.display()))?;
    let story = reflection::story(state, &why, &diff);
    // A run that was stopped for what it spent is not made to spend more.
    let may_ask = !matches!(reason, Some(Reason::CostLimit | Reason::TimeLimit));
    let diagnosis = if may_ask { diagnose(run, &story)? } else { None };

    let Run { session, project, journal, .. } = run;
    let warn = |error: &Error| session.observer.see(Event::Warning(&error.to_string()));
    let saved =
        reflection::save(&project.settings.reflections, journal.state(), &reasons, &story, diagnosis.as_deref());
    let reflection = saved.inspect_err(warn).ok();
    // What the agent learns from must not include the tasks that it is measured on.
    if let Some(file) = &reflection
        && session.hidden.is_empty()
        && let Err(error) = reflection::send(file, &project.settings, &session.cancel)
    {
        warn(&error);
    }
    let why = if reason.is_some() { why + &failure_beside_the_tests(journal.state()) } else { why };
    let failed = outcome::of(journal.state(), &project.store, Status::Failed, why);
    Ok(Outcome { reasons, reflection, patch: Some(patch), ..failed })
}

/// The result lists failing tests, but has no place for a linter or a hook.
fn failure_beside_the_tests(state: &State) -> String {
    let Some(Report { failure: Some(failure), tests, .. }) = &state.candidate.report else { return String::new() };
    let names_tests = tests.as_ref().is_some_and(|tests| !tests.broken.is_empty() || !tests.still_failing.is_empty());
    if names_tests { String::new() } else { format!("\nIn the last proof, {}", clip(failure, 800)) }
}

/// The model's own view of what went wrong, if it still answers.
fn diagnose(run: &mut Run, story: &str) -> Result<Option<String>> {
    let Some(model) = run.author.model() else { return Ok(None) };
    if run.journal.state().conversation.diagnosis.is_none() {
        let messages = [Message::user(clip(story, model.window().map_or(usize::MAX, |tokens| tokens as usize * 2)))];
        let request = Request { system: prompts::DIAGNOSE.trim(), messages: &messages, tools: &[], step: None };
        if let Ok(reply) = model.complete(&request, &run.session.cancel, &()) {
            run.journal.record(Record::Diagnosis { text: reply.text, usage: reply.usage })?;
        }
    }
    Ok(run.journal.state().conversation.diagnosis.clone().filter(|text| !text.trim().is_empty()))
}
