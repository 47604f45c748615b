//! The suites that a change need not mend. One may fail on the base for want of a service, such as a database.

use crate::proof::compare::{fails_unexplained, is_worse, newly_failing};
use crate::proof::facts::{CheckKind, Facts, Needs, Reference, Request, Tree};
use crate::proof::suite_runs::SuiteRuns;

/// Whether it does not work on the base, and so is left out.
pub(super) fn is_beyond_the_change(facts: &Facts, check: usize) -> Needs<bool> {
    let kind = facts.checks[check].kind;
    if !matches!(kind, CheckKind::UnchangedSuite | CheckKind::FurtherSuite) {
        return Ok(false);
    }
    let base = facts.run(Request::new(check, Tree::Before(Reference::Base)))?;
    let is_empty = base.found_nothing() && !base.passed();
    Ok(match kind {
        CheckKind::UnchangedSuite => !base.works() || is_empty,
        _ if is_empty => facts.run(Request::new(check, Tree::Change))?.found_nothing(),
        _ => !base.works() && fails_unexplained(base, base),
    })
}

/// It then only guards the tests that do pass, and is no check that `verified` could speak for.
pub(super) fn is_only_a_guard(runs: &SuiteRuns<'_>) -> bool {
    may_lack_a_service(runs) && !runs.change.passed() && !is_worse(runs.change, runs.before)
}

/// The new tests that fail, if no older one does newly. They may lack the same service.
pub(super) fn new_tests_in_doubt(runs: &SuiteRuns<'_>) -> Vec<String> {
    let failing = newly_failing(runs.change, runs.before);
    let are_new = failing.iter().all(|id| runs.before.status(id).is_none());
    if may_lack_a_service(runs) && are_new { failing } else { Vec::new() }
}

/// Whether what fails in it is only worth a notice, once nothing is newly broken.
pub(super) fn may_keep_failing(runs: &SuiteRuns<'_>) -> bool {
    is_further(runs) && !runs.change.passed() && runs.change.results.complete
}

fn may_lack_a_service(runs: &SuiteRuns<'_>) -> bool {
    is_further(runs) && !runs.before.passed()
}

fn is_further(runs: &SuiteRuns<'_>) -> bool {
    runs.facts.checks[runs.check].kind == CheckKind::FurtherSuite
}
