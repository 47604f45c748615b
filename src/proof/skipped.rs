//! The tests that the base skips or expects to fail, and what the change does to them.

use std::collections::BTreeSet;

use super::compare::{
    fails_unexplained, has_moved, is_in, lost, new_other_failures, newly_failing, owned, without_positions,
};
use super::facts::Needs;
use super::suite_runs::SuiteRuns;
use super::test_run::{TestRun, own_name};
use crate::ecosystem::TestStatus;

/// The overlay brings back the mark that skips a test, and so does not hold the change to what that test expects. These
/// are such tests that the change deletes, or runs though they do not pass as the base wrote them.
pub(super) fn dropped_or_rewritten(runs: &SuiteRuns<'_>) -> Needs<Vec<String>> {
    let SuiteRuns { facts, before, change, .. } = *runs;
    let overlay = runs.overlay()?;
    // The overlay lacks the inline tests of a file or an item that is gone. An example that is only shown is no test.
    let mut skipped = BTreeSet::from_iter(overlay.with(TestStatus::Skipped).chain(before.with(TestStatus::Skipped)));
    skipped.retain(|id| before.times_run(id) == 0 && overlay.times_run(id) == 0 && !id.contains(" doctest "));
    // A file or a group may be skipped whole.
    let runs_in = |run: &TestRun, unit: &str| run.times_run(unit) > 0 || run.ran().any(|id| is_in(run, id, unit));
    let altered = skipped.into_iter().filter(|id| change.times_run(id) > 0 || change.status(id).is_none());
    let (mut running, mut names): (Vec<_>, Vec<_>) = altered.partition(|id| runs_in(change, id));
    running.retain(|id| !runs_in(overlay, id));

    let new = owned(change.ids().filter(|id| before.status(id).is_none() || overlay.status(id).is_none()));
    let arguments = |id: &str| id.split_once('[').map(|(_, arguments)| without_positions(arguments));
    let is_kept = |id: &str| {
        let is_still_skipped = |other: &String| {
            own_name(other) == own_name(id) && arguments(other) == arguments(id) && change.times_run(other) == 0
        };
        has_moved(id, &new, &facts.from_base)
            || new.iter().any(is_still_skipped)
            || change.ids().any(|other| is_in(change, other, id))
    };
    names.retain(|id| !is_kept(id));

    // Some runners report nothing of a file or a group that is skipped whole.
    let unmarked = runs.unmarked()?;
    let failing = newly_failing(unmarked, change);
    let is_still_skipped = |id: &&str| change.status(id) == Some(TestStatus::Skipped);
    let broken = failing.iter().map(String::as_str).filter(|id| !overlay.failing().contains(id));
    let dropped = lost(change, unmarked).into_iter().filter(|id| overlay.times_run(id) == 0);
    names.extend(broken.chain(dropped).filter(|id| !is_still_skipped(id)));
    // An assertion in a callback fails the run, and no test.
    let fails_beside_its_tests = (fails_unexplained(unmarked, change) && !fails_unexplained(overlay, change))
        || !new_other_failures(unmarked, [change, overlay]).is_empty();
    names.extend(running.into_iter().filter(|id| fails_beside_its_tests || !runs_in(unmarked, id)));
    names.extend(change.ran().filter(|id| unmarked.skipped_subtests(id) > change.skipped_subtests(id)));
    Ok(owned(names))
}
