//! Holds a bundle's verdict against its own facts and against its diff.

use crate::git::Store;
use crate::journal::State;
use crate::proof::{Proof, visible_test_edits};
use crate::task::held_tree;
use crate::types::{Hole, Reason, Result};

/// `state` is this machine's own, and so says what the event and this stage's inputs allow.
pub(super) fn with_what_the_diff_shows(mut proof: Proof, state: &State, store: &Store) -> Result<Proof> {
    let report = proof.report().clone();
    let tests = report.tests.clone().unwrap_or_default();
    let has_excuse = !report.known_failures.is_empty() || report.reasons().contains(&Reason::StillFailing);
    let mut doubts = tests.broken;
    if !has_excuse && report.holes.is_empty() {
        doubts.extend(report.checks.iter().filter(|check| !check.passed).map(|check| check.command.clone()));
    }
    if report.tests.is_none() && report.holes.is_empty() {
        doubts.push("no test was run".into());
    }
    if !doubts.is_empty() {
        proof = proof.with_hole(Hole::new(
            Reason::Unproven,
            "The work stage's own report does not bear out its verdict",
            doubts,
        ));
    }
    if state.options.checks.allow_test_edits || report.has_hole(Reason::is_about_test_edits) {
        return Ok(proof);
    }

    let start = &state.start;
    let accepted = start.follow_up.as_ref().and_then(|pull| pull.carryover.accepted_test_edits.as_ref());
    let mut edited = [report.allowed_edits, tests.missing].concat();
    match accepted {
        Some(accepted) => edited.retain(|name| !accepted.contains(name)),
        None => edited.extend(visible_test_edits(store, &start.rules, &start.base_tree, &report.tree)?),
    }
    if let Some(held) = held_tree(start, store)? {
        edited.extend(visible_test_edits(store, &start.rules, &held, &report.tree)?);
    }
    edited.sort();
    edited.dedup();
    let why = "It changes or removes existing tests, and the job that publishes it was not told that it may";
    Ok(if edited.is_empty() { proof } else { proof.with_unaccepted_edits(why, edited) })
}
