//! `--attempts`: whether to start again, and which attempt wins.

use std::cmp::Reverse;

use crate::agent::Ending;
use crate::git::Store;
use crate::journal::{Record, State};
use crate::reflection;
use crate::types::text::clip;
use crate::types::{Reason, Result};

const LESSON_BYTES: usize = 5000;

/// What follows an attempt that ended so. `None` if the ending stands.
pub(super) fn next(state: &State, store: &Store, ending: &Ending) -> Result<Option<Record>> {
    if state.is_settled || state.commit.is_some() || state.options.plan {
        return Ok(None);
    }
    let (why, may_commit, may_go_on) = match ending {
        Ending::Proved(proof) if proof.report().reasons().iter().any(|reason| *reason != Reason::NoTests) => {
            (proof.report().holes.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"), true, true)
        }
        Ending::Failed { reason: Some(Reason::StepLimit | Reason::Stuck), why } => (why.clone(), false, true),
        Ending::Failed { reason: Some(Reason::CostLimit | Reason::TimeLimit), why } => (why.clone(), false, false),
        _ => return Ok(None),
    };
    if may_go_on && state.attempt() < state.options.attempts.unwrap_or(1) && !state.is_over_cost() {
        let lesson = reflection::lesson(state, &why, &store.patch(&state.start.start_tree, &state.tree)?);
        return Ok(Some(Record::GaveUp { lesson: clip(&lesson, LESSON_BYTES).into_owned(), may_commit }));
    }
    let earlier = state.attempts.iter().map(|attempt| merit(&attempt.state, attempt.may_commit));
    let best = earlier.enumerate().max_by_key(|(_, merit)| *merit).filter(|(_, best)| *best > merit(state, may_commit));
    Ok(best.map(|(index, _)| Record::Chose { attempt: index + 1 }))
}

/// One that may be committed, then one that breaks least, has the fewest holes, and fixes most.
fn merit(state: &State, may_commit: bool) -> impl Ord + Copy + use<> {
    let report =
        state.report.as_ref().filter(|report| report.tree == state.tree && state.tree != state.start.start_tree);
    let tests = report.and_then(|report| report.tests.as_ref());
    let alters_tests = report.is_some_and(|report| {
        report.reasons().iter().any(|reason| matches!(reason, Reason::TestsEdited | Reason::TestsMissing))
    });
    let counts =
        tests.map(|tests| (Reverse(tests.broken.len()), tests.fixed.len(), Reverse(tests.still_failing.len())));
    (may_commit, !alters_tests, counts)
}
