//! `--attempts` and `--max-time`: whether to start again, and which attempt wins.

use std::cmp::Reverse;
use std::time::Duration;

use super::author::Author;
use super::workplace::Workplace;
use super::{Run, uncommitted};
use crate::agent::Ending;
use crate::git::Store;
use crate::journal::{Candidate, Record, State};
use crate::proof::{Finding, Proof};
use crate::reflection;
use crate::types::text::clip;
use crate::types::{Cancel, ErrorKind, Event, Reason, Result, TreeId, Work};

const LESSON_BYTES: usize = 5000;

type Attempt = fn(&mut dyn Author, &mut Workplace<'_>) -> Result<Proof, Ending>;

/// Makes `attempt` as often as the limits allow and the proof calls for, each time in a workplace of its own.
pub(crate) fn best_attempt(run: &mut Run, attempt: Attempt) -> Result<Proof, Ending> {
    let State { start, options, spent, .. } = run.journal.state();
    let from = start.base_branch.as_deref().unwrap_or(&start.base);
    let with = run.author.name().map(|name| format!(", with {name}")).unwrap_or_default();
    run.session.observer.see(Event::Note(&format!("Run {} from {from}{with}", start.run)));

    let limit = options.limits.max_seconds;
    let timed = run.session.cancel.within(limit.map(|seconds| Duration::from_secs(seconds).saturating_sub(spent.time)));
    loop {
        let mut result = attempt_once(run, attempt, &timed);
        let mut is_out_of_time = false;
        if let (Err(Ending::Error(error)), Some(limit)) = (&result, limit)
            && error.kind() == ErrorKind::Interrupted
            && !run.session.cancel.is_cancelled()
        {
            let why = format!("The limit of {limit} s was reached.");
            result = Err(Ending::Failed { reason: Some(Reason::TimeLimit), why });
            is_out_of_time = true;
        }
        let Some(record) = next(run.journal.state(), &run.project.store, &result)? else { return result };
        run.journal.record(record)?;
        // No time is left to prove the best attempt again, but it is the one to keep.
        if is_out_of_time {
            return result;
        }
    }
}

fn attempt_once(run: &mut Run, attempt: Attempt, cancel: &Cancel) -> Result<Proof, Ending> {
    let mut place = Workplace::open(&mut run.session, &run.project, &mut run.journal, cancel)?;
    place.gate.approvals.decided = run.decided.take();
    uncommitted::require_approval(&mut place)?;
    run.author.begin(&mut place)?;
    announce(&place, &*run.author);
    let result = attempt(&mut *run.author, &mut place);
    if let Err(Ending::Failed { reason: Some(Reason::StepLimit | Reason::Stuck | Reason::CostLimit), .. }) = result {
        check_unfinished(&mut place)?;
    }
    result
}

fn announce(place: &Workplace<'_>, author: &dyn Author) {
    let state = place.journal.state();
    let effort = place.effort().map(|level| format!(" at {level} effort")).unwrap_or_default();
    let is_one_of_several = state.attempt() > 1 || (state.options.limits.attempts > Some(1) && !effort.is_empty());
    if is_one_of_several
        && !state.is_settled
        && let Some(name) = author.name()
    {
        place.observer.see(Event::Note(&format!("Attempt {}, from the base, with {name}{effort}", state.attempt())));
    }
}

/// Where there are several attempts, the checks tell how far an unfinished one got.
fn check_unfinished(place: &mut Workplace<'_>) -> Result<()> {
    let state = place.journal.state();
    let Candidate { tree, report, .. } = &state.candidate;
    let is_checked = report.as_ref().is_some_and(|report| report.tree == *tree);
    if state.options.limits.attempts.unwrap_or(1) == 1 || is_checked || state.is_unchanged() {
        return Ok(());
    }
    let report = match place.prover.prove(tree)? {
        Finding::Proved(proof) => proof.report().clone(),
        Finding::Refuted(report) => report,
        Finding::Reformatted(_) => return Ok(()),
    };
    place.journal.record(Record::Checked(Box::new(report)))
}

/// What follows an attempt with this result. `None` if the result stands.
fn next(state: &State, store: &Store, result: &Result<Proof, Ending>) -> Result<Option<Record>> {
    if state.is_settled || state.publication.commit.is_some() || state.options.plan || state.start.work == Work::Proof {
        return Ok(None);
    }
    let why = match result {
        Ok(proof) if proof.report().has_hole(|reason| reason != Reason::NoTests && !reason.is_about_the_merge()) => {
            proof.report().holes.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
        }
        Err(Ending::Failed { reason: Some(reason), why }) if *reason != Reason::Rejected => why.clone(),
        _ => return Ok(None),
    };
    let may_commit = result.is_ok();
    let is_spent =
        state.is_over_cost() || matches!(result, Err(Ending::Failed { reason: Some(Reason::TimeLimit), .. }));
    if !is_spent && state.attempt() < state.options.limits.attempts.unwrap_or(1) {
        let lesson = reflection::lesson(state, &why, &store.patch(&state.start.start_tree, &state.candidate.tree)?);
        return Ok(Some(Record::GaveUp { lesson: clip(&lesson, LESSON_BYTES).into_owned(), may_commit }));
    }
    let start_tree = &state.start.start_tree;
    let earlier =
        state.attempts.iter().map(|attempt| merit(&attempt.progress.candidate, start_tree, attempt.may_commit));
    match earlier.enumerate().max_by_key(|(_, merit)| *merit) {
        Some((index, best)) if best > merit(&state.candidate, start_tree, may_commit) => {
            Ok(Some(Record::Chose { attempt: index + 1 }))
        }
        _ => Ok(None),
    }
}

/// One that may be committed, then one that leaves the tests alone, is not disputed, breaks least and fixes most.
fn merit(candidate: &Candidate, start_tree: &TreeId, may_commit: bool) -> impl Ord + Copy + use<> {
    let report = candidate.report.as_ref().filter(|report| report.tree == candidate.tree && report.tree != *start_tree);
    let tests = report.and_then(|report| report.tests.as_ref());
    let alters_tests = report.is_some_and(|report| report.has_hole(Reason::is_about_test_edits));
    let is_disputed = report.is_some_and(|report| report.reasons().contains(&Reason::Disputed));
    let counts =
        tests.map(|tests| (Reverse(tests.broken.len()), tests.fixed.len(), Reverse(tests.still_failing.len())));
    (may_commit, !alters_tests, !is_disputed, counts)
}
