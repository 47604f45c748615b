//! The rule: which runs are made, and what is concluded from them.

use super::Prover;
use super::bench::{Deciding, Subject};
use super::compare::{Comparison, is_known, red_in};
use super::memory::Recall;
use super::runners::{Scope, Verdict};
use super::trial::Trial;
use super::variants::Variants;
use crate::types::text::list;
use crate::types::{Evidence, Hole, Reason, Report, Result, Tests};

impl Prover {
    /// Adds to `report` what the deciding command shows about the way from `base_tree` to its tree.
    pub(super) fn weigh_tests(
        &self,
        tests: &Deciding,
        base_tree: &str,
        variants: &Variants,
        report: &mut Report,
    ) -> Result<()> {
        let base = self.bench()?.test(tests, Scope::All, self.subject(base_tree, "the base", Recall::Any))?;
        let candidate = self.bench()?.test_steadily(tests, self.candidate(&report.tree), &base)?;
        let mut comparison = Comparison { base: &base, candidate: &candidate, overlay: None };
        let (broken, still_failing) = (comparison.broken(), comparison.still_failing());
        let all_ran = candidate.results.complete && ends_with_the_runner(tests);
        let (known, unexcused): (Vec<_>, Vec<_>) =
            still_failing.iter().cloned().partition(|id| all_ran && is_known(&self.rules.known_failures, id));
        report.checks.insert(0, candidate.as_check(&tests.command));
        report.runner.clone_from(&candidate.results.runner);
        report.known_failures = known;
        let mut found = Tests {
            command: tests.command.clone(),
            fixed: comparison.mended(),
            flaky: candidate.flaky.clone().unwrap_or_default(),
            broken,
            still_failing,
            ..Tests::default()
        };
        if !found.broken.is_empty() || comparison.fails_unexplained() {
            let which = if found.broken.is_empty() {
                String::new()
            } else {
                format!("Newly failing: {}\n", list(&found.broken, 10))
            };
            (report.failure, report.tests) = (Some(which + &candidate.complaint(&tests.command)), Some(found));
            return Ok(());
        }

        let on_the_overlay = |tree| self.subject(tree, "the change with the base's tests", self.recall);
        let overlay =
            variants.overlay.as_ref().map(|tree| self.bench()?.test_steadily(tests, on_the_overlay(tree), &base));
        let overlay = overlay.transpose()?;
        comparison.overlay = overlay.as_ref();
        let read = super::reader(&self.store, base_tree);
        // A runner in a subfolder names files from there, and such a file is taken to have tests.
        let declares_tests = |file: &str| read(file).is_none_or(|text| text.contains("def test"));
        (found.new, found.missing) =
            (comparison.new_tests(), comparison.missing(variants.data_changed, declares_tests));
        found.missing.retain(|id| !variants.has_moved(id, &found.new));
        let is_red_to_green = self.find_fixed(tests, &comparison, variants, &mut found)?;
        report.evidence = Some(if is_red_to_green { Evidence::RedToGreen } else { Evidence::NoRegression });
        self.find_holes(&comparison, &found.missing, report);
        if !unexcused.is_empty() {
            let is_listed = |id: &String| is_known(&self.rules.known_failures, id);
            // The model cannot mend the user's command, so the run ends with the hole that names it.
            if found.fixed.is_empty() && !unexcused.iter().all(is_listed) {
                report.failure = Some(format!("No failing test was fixed.\n{}", candidate.complaint(&tests.command)));
            }
            let what = if unexcused.iter().any(is_listed) {
                "These tests still fail, and may not stay, because the test command stops at a failure"
            } else {
                "These tests failed on the base and still fail"
            };
            report.holes.push(Hole::new(Reason::StillFailing, what, unexcused));
        }
        report.tests = Some(found);
        Ok(())
    }

    /// Fills in `found.fixed`, and says whether anything went from red to green.
    fn find_fixed(
        &self,
        tests: &Deciding,
        comparison: &Comparison<'_>,
        variants: &Variants,
        found: &mut Tests,
    ) -> Result<bool> {
        let Comparison { base, candidate, overlay } = *comparison;
        found.fixed = comparison.mended();
        let on_the_bases_code = |scope: Scope<'_>| match &variants.reverse {
            Some(tree) => {
                self.bench()?.test(tests, scope, self.subject(tree, "the base with the change's tests", Recall::Any))
            }
            None => Ok(base.clone()),
        };
        if candidate.results.runner.is_none() {
            let was_mended = !base.passed() && overlay.is_none_or(Trial::passed);
            return Ok(was_mended || !on_the_bases_code(Scope::All)?.passed());
        }
        let mut suspects = found.new.clone();
        suspects
            .extend(comparison.edited().unwrap_or_default().into_iter().filter(|id| candidate.verdict(id).is_some()));
        let mut is_settled = true;
        if !suspects.is_empty() {
            let trial = on_the_bases_code(Scope::Only(&suspects))?;
            // A selection that went wrong must not pass for a failing test.
            is_settled = !trial.results.unloaded.is_empty() || suspects.iter().all(|id| trial.verdict(id).is_some());
            found.fixed.extend(if is_settled { red_in(&trial, &suspects) } else { Vec::new() });
        }
        // A case that was added to an existing test has no id of its own to select.
        if !is_settled || (found.fixed.is_empty() && variants.reverse.is_some() && variants.code_changed) {
            let passing: Vec<String> = candidate.with(Verdict::Passed).map(Into::into).collect();
            let trial = on_the_bases_code(Scope::All)?;
            // Tests that passed on the base are not red just because a new neighbour keeps their file from loading.
            let is_telling = |id: &String| trial.verdict(id).is_some() || suspects.contains(id);
            found.fixed.extend(red_in(&trial, &passing).into_iter().filter(is_telling));
        }
        found.fixed.retain(|id| !found.flaky.contains(id));
        found.fixed.sort();
        found.fixed.dedup();
        Ok(!found.fixed.is_empty())
    }

    fn find_holes(&self, comparison: &Comparison<'_>, missing: &[String], report: &mut Report) {
        let (removed, missing): (Vec<_>, Vec<_>) =
            missing.iter().cloned().partition(|id| self.allow_test_edits && comparison.was_removed(id));
        report.allowed_edits = removed;
        match comparison.edited() {
            Some(names) if self.allow_test_edits => report.allowed_edits.extend(names),
            Some(names) => report.holes.push(Hole::new(
                Reason::TestsEdited,
                "It passes only with the changed tests or test configuration; the base's versions do not",
                names,
            )),
            None => {}
        }
        if !missing.is_empty() {
            report.holes.push(Hole::new(
                Reason::TestsMissing,
                "These tests ran on the base, and are now gone or skipped",
                missing,
            ));
        } else if comparison.candidate.found_nothing() {
            report.holes.push(Hole::new(Reason::NoTests, "The test command ran no test", Vec::new()));
        } else if comparison.ended_early() {
            report.holes.push(Hole::new(
                Reason::TestsMissing,
                "The test runner did not report a whole run",
                Vec::new(),
            ));
        }
    }

    pub(super) fn candidate<'a>(&'a self, tree: &'a str) -> Subject<'a> {
        self.subject(tree, "the change", self.recall)
    }

    pub(super) fn subject<'a>(&'a self, tree: &'a str, name: &'a str, recall: Recall) -> Subject<'a> {
        Subject { tree, name, recall, observer: &*self.observer }
    }
}

/// In `pytest && mypy`, a failure that may stay would also keep the second half from ever running.
fn ends_with_the_runner(tests: &Deciding) -> bool {
    let earlier = tests.command.rsplit("&&").skip(1);
    tests.suite.ends_with_its_runner()
        && !earlier
            .map(str::trim)
            .any(|part| !part.starts_with("cd ") && ["test", "jest"].iter().any(|word| part.contains(word)))
}
