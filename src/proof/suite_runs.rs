//! The runs of one suite on the trees around a change, and what they show together. Nothing here runs anything.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::compare::{
    Failures, fails_unexplained, failures_in, file_of, has_moved, has_name, is_in, is_worse, lost, lost_numbered_words,
    new_other_failures, newly_failing, owned, renamed, renamed_in_its_arguments, renumbered,
};
use super::facts::{Difference, Facts, Needs, Reference, Request, Tree};
use super::test_files::{DeclaredTest, numbered_words};
use super::test_run::{TestRun, own_name};
use crate::ecosystem::TestStatus;

pub(super) struct SuiteRuns<'a> {
    pub facts: &'a Facts,
    pub check: usize,
    reference: Reference,
    difference: &'a Difference,
    pub before: &'a TestRun,
    pub change: &'a TestRun,
    /// What failed on the change at first, and passed when it was run again.
    pub flaky: Vec<String>,
}

impl<'a> SuiteRuns<'a> {
    pub fn of(facts: &'a Facts, check: usize, reference: Reference, difference: &'a Difference) -> Needs<Self> {
        let on_the_earlier_tree = Request::new(check, Tree::Before(reference));
        let mut before = facts.run(on_the_earlier_tree.clone())?;
        let first = facts.run(Request::new(check, Tree::Change))?;
        // Whatever has broken outside the tree since then is not the change's fault.
        if before.is_remembered && !first.passed() {
            before = facts.run(on_the_earlier_tree.repeated())?;
        }
        let mut runs = Self { facts, check, reference, difference, before, change: first, flaky: Vec::new() };
        runs.change = runs.steady_run(Tree::Change)?;
        if !std::ptr::eq(runs.change, first) {
            runs.flaky = if first.has_report() {
                newly_failing(first, before)
            } else {
                vec![facts.checks[check].command.clone()]
            };
        }
        Ok(runs)
    }

    /// The whole suite, with a second chance for what fails on `tree` and did not before.
    pub fn steady_run(&self, tree: Tree) -> Needs<&'a TestRun> {
        let request = Request::new(self.check, tree);
        let first = self.facts.run(request.clone())?;
        if first.code.is_none() || first.cannot_start {
            return Ok(first);
        }
        if !first.has_report() {
            if first.passed() || !self.before.passed() {
                return Ok(first);
            }
            let second = self.facts.run(request.repeated())?;
            return Ok(if second.passed() { second } else { first });
        }
        let failing = newly_failing(first, self.before);
        if failing.is_empty() || failing.iter().any(|id| first.status(id) != Some(TestStatus::Failed)) {
            return Ok(first);
        }
        let has_recovered = |run: &TestRun| failing.iter().all(|id| run.passes(id));
        if !has_recovered(self.facts.run(request.clone().repeated().of_only(failing.clone()))?) {
            return Ok(first);
        }
        // A test that passes alone may still be broken by those that run before it.
        let second = self.facts.run(request.repeated())?;
        Ok(if has_recovered(second) { second } else { first })
    }

    /// The change's code under the earlier tests. That is the change itself, if it touches no test.
    pub fn overlay(&self) -> Needs<&'a TestRun> {
        if self.difference.has_overlay { self.steady_run(Tree::Overlay(self.reference)) } else { Ok(self.change) }
    }

    /// The overlay, without the marks to skip tests that the change takes away.
    pub fn unmarked(&self) -> Needs<&'a TestRun> {
        if self.facts.from_base.has_unmarked { self.steady_run(Tree::Unmarked) } else { self.overlay() }
    }

    /// The earlier code under the change's tests. It runs whole, since a test may fail alone for want of those before it.
    fn reverse(&self) -> Needs<&'a TestRun> {
        if !self.difference.has_reverse {
            return Ok(self.before);
        }
        self.facts.run(Request::new(self.check, Tree::Reverse(self.reference)))
    }

    pub fn found_nothing(&self) -> bool {
        self.change.found_nothing()
            || (self.facts.checks[self.check].is_a_placeholder
                && !self.change.has_report()
                && self.difference.restored.is_empty())
    }

    /// Pass now, and were not run before.
    pub fn new_tests(&self) -> Vec<String> {
        let mut renaming_files = BTreeSet::new();
        if !self.difference.has_overlay {
            renaming_files.extend(renamed(self.change, self.before).into_iter().map(|id| file_of(self.before, id)));
        }
        let shifted = renumbered(self.before, self.change);
        let unseen = self.change.ids().filter(|id| self.change.passes(id) && self.before.times_run(id) == 0);
        owned(unseen.filter(|id| !shifted.contains(id) && !renaming_files.contains(file_of(self.change, id))))
    }

    /// Whether the run on the change names a test that the change declares. An older namesake does not count.
    pub fn reports(&self, test: &DeclaredTest) -> bool {
        let count = |run: &TestRun, id: &str| run.results.tests.get(id).map(|test| test.statuses.len());
        self.change.ids().any(|id| has_name(id, &test.name) && count(self.change, id) > count(self.before, id))
    }

    /// The earlier tests that the change no longer runs.
    pub fn missing(&self) -> Needs<Vec<String>> {
        let overlay = self.overlay()?;
        let mut gone = &lost(self.change, self.before) - &self.renamed_by_code_or_chance()?;
        let mut gone_from_overlay = lost(self.change, overlay);
        let mut unstable = &renamed(self.change, overlay) - &self.before.ids().collect();
        self.keep_those_named_by_chance(&mut unstable, Tree::Overlay(self.reference))?;
        gone_from_overlay.retain(|id| !unstable.contains(id));
        gone.extend(gone_from_overlay);
        if self.difference.has_overlay {
            let shifted = renumbered(self.change, overlay);
            let lost_names =
                LazyCell::new(|| &lost_numbered_words(self.change, overlay) & &self.difference.numbered_words);
            gone.retain(|id| !shifted.contains(id) || numbered_words(id).any(|word| lost_names.contains(&word)));
        }

        let new = owned(self.change.ids().filter(|id| self.change.times_run(id) > self.before.times_run(id)));
        gone.retain(|id| !has_moved(id, &new, self.difference));
        Ok(owned(gone.into_iter().chain(self.loaded_but_idle(overlay)).chain(self.lost_whole())))
    }

    /// Files or targets that passed by their exit code, and now run in no form.
    fn lost_whole(&self) -> impl Iterator<Item = &'a str> {
        let lost = self.before.results.passed_whole.difference(&self.change.results.passed_whole).map(String::as_str);
        let runs = |unit: &str| {
            self.change.results.passed_whole.contains(unit) || self.change.ran().any(|id| is_in(self.change, id, unit))
        };
        let moved = |unit: &str| {
            self.difference.moves.iter().find_map(|(old, new)| Some(format!("{}{new}", unit.strip_suffix(old)?)))
        };
        lost.filter(move |unit| !runs(unit) && !moved(unit).is_some_and(|unit| runs(&unit)))
    }

    /// An unchanged file that runs as many tests has lost none. But a failing test's name, or one that may come
    /// from changed data, can hold an expectation, and is excused only if it changes by chance.
    fn renamed_by_code_or_chance(&self) -> Needs<BTreeSet<&'a str>> {
        let overlay = self.overlay()?;
        let mut ids = renamed(overlay, self.before);
        ids.retain(|id| !self.difference.unrestored.contains(file_of(self.before, id)));
        let generated = LazyCell::new(|| renamed_in_its_arguments(overlay, self.before));
        let is_plain = |id: &&str| generated.contains(id) && self.before.passes(id) && !self.difference.data_changed;
        let (plain, mut doubtful): (BTreeSet<_>, _) = ids.into_iter().partition(is_plain);
        self.keep_those_named_by_chance(&mut doubtful, Tree::Before(self.reference))?;
        Ok(&plain | &doubtful)
    }

    /// Such a name is not seen again on the same tree.
    fn keep_those_named_by_chance(&self, ids: &mut BTreeSet<&str>, tree: Tree) -> Needs<()> {
        if !ids.is_empty() {
            let again = self.facts.run(Request::new(self.check, tree).repeated())?;
            ids.retain(|id| again.results.complete && again.status(id).is_none());
        }
        Ok(())
    }

    /// Files that did not load before, and now load and run none of their tests.
    fn loaded_but_idle(&self, overlay: &TestRun) -> Vec<&'a str> {
        let loaded = self.before.results.unloaded.difference(&self.change.results.unloaded).map(String::as_str);
        let idle = loaded.filter(|unit| {
            let has_tests = self.facts.unloaded_test_files.contains(*unit)
                || self.change.with(TestStatus::Skipped).any(|id| is_in(self.change, id, unit));
            has_tests && ![self.change, overlay].iter().any(|run| run.ran().any(|id| is_in(run, id, unit)))
        });
        idle.collect()
    }

    /// What passes only with the changed tests. `None` if nothing does; empty if no test can be named.
    pub fn edited(&self) -> Needs<Option<Vec<String>>> {
        let overlay = self.overlay()?;
        let mut names = newly_failing(overlay, self.change);
        let missing = self.missing()?;
        // Taking away the mark of an expected failure makes a test stricter.
        names.retain(|id| match overlay.status(id) {
            Some(status) => status == TestStatus::Failed && !missing.contains(id),
            None => true,
        });
        let unrun =
            lost(overlay, self.before).into_iter().filter(|id| self.change.times_run(id) > overlay.times_run(id));
        let rewritten = overlay.rewritten.difference(&self.change.rewritten).map(String::as_str);
        let others = new_other_failures(overlay, [self.change, self.before]);
        let names = owned(names.iter().map(String::as_str).chain(unrun).chain(rewritten).chain(others));

        let was_cut_short = self.change.results.complete && !overlay.results.complete;
        let is_unknown = fails_unexplained(overlay, self.before) || was_cut_short;
        let brings_first_tests = !self.facts.base_has_tests && overlay.cannot_start && self.change.ran_any();
        Ok(if !names.is_empty() || (is_unknown && !brings_first_tests) { Some(names) } else { None })
    }

    /// Whether a run of a variant of the change went worse than that of the change.
    pub fn is_worse(&self, variant: &TestRun) -> bool {
        is_worse(variant, self.change) || !new_other_failures(variant, [self.change, self.before]).is_empty()
    }

    /// For a suite with no report: how it fails without the change, if it does.
    pub fn red_output(&self) -> Needs<Option<String>> {
        let reverse = self.reverse()?;
        Ok(if reverse.passed() || reverse.cannot_start { None } else { Some(reverse.first_error()) })
    }

    /// Failed before and pass now, as they were written then.
    pub fn mended(&self, overlay: &TestRun) -> Failures {
        let ids = self.before.with(TestStatus::Failed).filter(|id| self.change.passes(id) && overlay.passes(id));
        failures_in(self.before, self.change, ids)
    }

    /// The tests that pass now, and do not on the earlier code.
    pub fn fixed(&self) -> Needs<Failures> {
        let mut fixed = self.mended(self.overlay()?);
        let mut suspects = self.new_tests();
        suspects.extend(self.edited()?.into_iter().flatten().filter(|id| self.change.passes(id)));
        if !suspects.is_empty() {
            fixed.extend(self.red_in(self.reverse()?, suspects.iter().map(String::as_str)));
        }
        // A case that was added to an existing test has no id of its own.
        if fixed.is_empty() && self.difference.code_changed {
            let passing = self.change.ids().filter(|id| self.change.passes(id));
            fixed.extend(self.red_in(self.reverse()?, passing));
        }
        fixed.retain(|id, _| !self.flaky.contains(id));
        Ok(fixed)
    }

    /// Which of `ids` failed in `run`, or never ran because their code did not load. That a file does not load says
    /// nothing of its tests that passed before, even if they have moved since.
    fn red_in<'i>(&self, run: &TestRun, ids: impl Iterator<Item = &'i str>) -> Failures {
        let has_unloaded_more = !run.results.unloaded.is_subset(&self.change.results.unloaded);
        let did_not_load = !run.passed() && !run.cannot_start && (has_unloaded_more || !run.results.complete);
        let moved: BTreeSet<_> =
            lost(self.change, self.before).into_iter().filter(|id| self.before.passes(id)).map(own_name).collect();
        let red = ids.filter(|id| match run.status(id) {
            Some(status) => status == TestStatus::Failed,
            None => did_not_load && !self.before.passes(id) && !moved.contains(own_name(id)),
        });
        failures_in(run, self.change, red)
    }
}
