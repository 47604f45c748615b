//! What a check shows in a fresh install, beside its runs with the user's own packages. Nothing here runs anything.

use std::collections::BTreeSet;

use super::compare::{is_in, is_worse, lost, newly_failing, owned};
use super::facts::{Facts, Needs, Reference, Request, Tree};
use super::test_run::TestRun;
use crate::ecosystem::TestStatus;
use crate::ecosystem::packages::OwnPackages;
use crate::ecosystem::suite::is_missing_name;

pub(super) enum FreshInstall<'a> {
    /// The check does as well in this run.
    Agrees(&'a TestRun),
    /// It does worse, and the base does not explain that. These are the tests, or the check, and the first error.
    Differs(Vec<String>),
    /// There can be none, or the base does not work there either and the change is seen to break nothing more.
    Unfit,
}

/// `own` is the check's run on the change, with the user's packages.
pub(super) fn compare<'a>(facts: &'a Facts, check: usize, own: &TestRun) -> Needs<FreshInstall<'a>> {
    if own.own_packages == OwnPackages::Irreplaceable {
        return Ok(FreshInstall::Unfit);
    }
    let first = facts.run(request(check, Tree::Change))?;
    if !is_worse_than_own(first, own) && lost(first, own).is_empty() {
        return Ok(FreshInstall::Agrees(first));
    }
    let base = facts.run(request(check, Tree::Before(Reference::Base)))?;
    let own_base = || facts.run(Request::new(check, Tree::Before(Reference::Base)));
    let is_fit = !base.cannot_start && (base.passed() || fails_alike(base, own_base()?));
    let outcome = |run: &'a TestRun| {
        let is_new_and_skipped = |id: &str| base.status(id).is_none() && run.status(id) == Some(TestStatus::Skipped);
        let is_lost = |id: &&str| own.passes(id) && !run.passes(id) && (base.passes(id) || is_new_and_skipped(id));
        let mut names = owned(own.ids().filter(is_lost));
        if is_fit {
            names.extend(newly_failing(run, own).into_iter().filter(|id| !base.passes(id)));
            // A file may skip itself whole.
            let skipped = run.with(TestStatus::Skipped).filter(|id| own.status(id).is_none() && is_new_and_skipped(id));
            names.extend(owned(skipped.filter(|unit| own.ran().any(|id| is_in(own, id, unit)))));
        }
        let is_worse = is_worse_than_own(run, own);
        if names.is_empty() && is_worse && (is_fit || (run.cannot_start && !base.cannot_start)) {
            names.push(facts.checks[check].command.clone());
        }
        if names.is_empty() {
            return if is_worse { FreshInstall::Unfit } else { FreshInstall::Agrees(run) };
        }
        if is_worse {
            names.insert(0, run.first_error());
        }
        FreshInstall::Differs(names)
    };
    match outcome(first) {
        // As elsewhere, what fails gets a second chance.
        FreshInstall::Differs(_) if first.code.is_some() && !first.passed() => {
            Ok(outcome(facts.run(request(check, Tree::Change).repeated())?))
        }
        found => Ok(found),
    }
}

/// Those of `doubts` about the user's packages that are left once `fresh` agrees with them.
pub(super) fn doubts_left(facts: &Facts, check: usize, fresh: &TestRun, doubts: Vec<String>) -> Needs<Vec<String>> {
    // The base's tests have run with those packages alone.
    if !doubts.is_empty() && facts.from_base.has_overlay {
        let overlay = facts.run(request(check, Tree::Overlay(Reference::Base)))?;
        if is_worse_than_own(overlay, fresh) && !facts.allow_test_edits {
            return Ok(doubts);
        }
    }
    if fresh.doubts.is_empty() {
        return Ok(Vec::new());
    }
    Ok(new_doubts(fresh, facts.run(request(check, Tree::Before(Reference::Base)))?))
}

pub(super) fn new_doubts(change: &TestRun, before: &TestRun) -> Vec<String> {
    owned(change.doubts.iter().filter(|doubt| !before.doubts.contains(doubt)).map(String::as_str))
}

/// A test that was to fail anyway may fail there for want of a package.
fn fails_alike(fresh: &TestRun, own: &TestRun) -> bool {
    let causes = |run: &TestRun| -> BTreeSet<String> {
        let of_tests = run.results.tests.values().filter_map(|test| test.failure.clone());
        let all = of_tests.chain(run.results.load_errors.values().cloned()).chain([run.first_error()]);
        // Python adds the path of a package in parentheses, and each install has its own.
        all.filter(|cause| is_missing_name(cause)).filter_map(|cause| Some(cause.split(" (").next()?.into())).collect()
    };
    !is_worse_than_own(fresh, own) && causes(fresh).is_subset(&causes(own))
}

/// With no report, two failures cannot be told apart.
fn is_worse_than_own(fresh: &TestRun, own: &TestRun) -> bool {
    let both_fail_unnamed =
        !own.passed() && own.failing().is_empty() && fresh.failing().is_empty() && !fresh.cannot_start;
    (is_worse(fresh, own) && !both_fail_unnamed) || (fresh.found_nothing() && !own.found_nothing())
}

fn request(check: usize, tree: Tree) -> Request {
    Request::new(check, Tree::Fresh(Box::new(tree)))
}
