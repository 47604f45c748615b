//! What a suite's runs on the base and on the change show.

use super::{COMMIT_HOOK, Decision, further_suites};
use crate::ecosystem::TestStatus;
use crate::ecosystem::suite::is_missing_name;
use crate::ecosystem::tree::extension;
use crate::proof::compare::{Failures, fails_unexplained, has_name, is_in, is_known, is_worse, newly_failing, owned};
use crate::proof::facts::{CheckKind, Difference, Needs, Reference};
use crate::proof::suite_runs::SuiteRuns;
use crate::proof::test_files::DeclaredTest;
use crate::proof::unreported;
use crate::types::text::{is_listed, list};
use crate::types::{Evidence, NoticeCode, Reason};

impl Decision<'_> {
    pub(super) fn weigh_suite(&mut self, check: usize) -> Needs<()> {
        let facts = self.facts;
        let command = &facts.checks[check].command;
        let kind = facts.checks[check].kind;
        if further_suites::is_beyond_the_change(facts, check)? {
            self.notice(NoticeCode::SuiteNotRun, vec![command.clone()]);
            return Ok(());
        }
        let runs = SuiteRuns::of(facts, check, Reference::Base, &facts.from_base)?;
        let SuiteRuns { before, change, .. } = runs;
        if !further_suites::is_only_a_guard(&runs) {
            self.list_suite(command, &runs);
        }
        self.weigh_surroundings(check, change, before);

        // The model was not asked to get a second suite to work.
        if kind != CheckKind::MainSuite && fails_unexplained(change, before) && fails_unexplained(before, before) {
            self.hole(Reason::Unproven, "These tests cannot be run here, on the base either", vec![command.clone()]);
            return Ok(());
        }
        let failing = further_suites::new_tests_in_doubt(&runs);
        if !failing.is_empty() {
            self.hole(Reason::Unproven, "These new tests fail, in a suite that fails here on the base too", failing);
            self.suites.push(runs);
            return Ok(());
        }
        if self.require_nothing_broken(command, &runs) {
            self.list_fixed(runs.mended(change));
            return Ok(());
        }
        self.weigh_old_failures(&runs);
        let missing = self.weigh_test_edits(&runs, facts.accepted_edits.as_deref())?;
        self.tests().missing.extend(missing);
        self.tests().new.extend(runs.new_tests());
        let fixed = self.weigh_evidence(&runs)?;
        self.list_fixed(fixed);
        self.weigh_scripts(check, change)?;
        self.weigh_unrestored_tests(&runs)?;
        self.weigh_what_may_be_product(&runs)?;
        self.weigh_check_settings(check, &runs)?;
        self.notice_skipped_tests(&runs);
        // With no report, nothing shows that a changed test file still tests as much.
        let is_unreported = |path: &&String| {
            !change.has_report()
                || (facts.checks[check].runs_other_programs && is_listed("sh bash bats", extension(path)))
        };
        self.notice(NoticeCode::CheckChanged, facts.from_base.restored.iter().filter(is_unreported).cloned().collect());
        self.suites.push(runs);
        match &facts.from_frozen {
            Some(difference) => self.hold_to_frozen_tests(check, difference),
            None => Ok(()),
        }
    }

    fn list_suite(&mut self, command: &str, runs: &SuiteRuns<'_>) {
        let is_first = self.report.tests.is_none();
        let place = self.report.checks.iter().take_while(|listed| listed.command != COMMIT_HOOK).count();
        self.report.checks.insert(place, runs.change.as_check(command));
        self.report.runner = match (&self.report.runner, &runs.change.results.runner) {
            (_, runner) if is_first => runner.clone(),
            (Some(earlier), Some(runner)) => Some(format!("{earlier}, {runner}")),
            _ => None,
        };
        let tests = self.tests();
        tests.command = if is_first { command.into() } else { format!("({}) && {command}", tests.command) };
        let broken = newly_failing(runs.change, runs.before);
        tests.still_failing.extend(owned(runs.change.failing()).into_iter().filter(|id| !broken.contains(id)));
        tests.flaky.extend(runs.flaky.iter().cloned());
    }

    fn list_fixed(&mut self, fixed: Failures) {
        let tests = self.tests();
        // Two suites may run the same test.
        for (id, failure) in fixed {
            if tests.red.contains_key(&id) {
                continue;
            }
            if is_missing_name(&failure) {
                tests.red_by_missing_name.push(id.clone());
            }
            tests.fixed.push(id.clone());
            tests.red.insert(id, failure);
        }
    }

    /// Says whether the change fails.
    fn require_nothing_broken(&mut self, command: &str, runs: &SuiteRuns<'_>) -> bool {
        if !is_worse(runs.change, runs.before) {
            return false;
        }
        let broken = newly_failing(runs.change, runs.before);
        let names = list(&broken, 10);
        let which = match (broken.is_empty(), fails_unexplained(runs.before, runs.before)) {
            (true, false) => String::new(),
            (true, true) => format!("It fails on the base too ({}).\n", runs.before.summary()),
            (false, true) if !runs.before.ran_any() => format!("Failing, while no test ran on the base: {names}\n"),
            (false, _) => format!("Newly failing: {names}\n"),
        };
        self.report.failure = Some(which + &runs.change.complaint(command));
        self.tests().broken.extend(broken);
        true
    }

    /// What failed on the base may stay only if it is listed, and has kept nothing else from running.
    fn weigh_old_failures(&mut self, runs: &SuiteRuns<'_>) {
        let SuiteRuns { check, before, change, .. } = *runs;
        if !change.passed() {
            let new = change.results.other_failures.difference(&before.results.other_failures).cloned().collect();
            self.hole_about(Reason::Unproven, "Beside the tests that failed before, the run newly fails for", new);
        }
        let facts = &self.facts.checks[check];
        if further_suites::may_keep_failing(runs) {
            return self.notice(NoticeCode::SuiteNotRun, vec![facts.command.clone()]);
        }
        let (listed, unlisted): (Vec<_>, Vec<_>) =
            owned(change.failing()).into_iter().partition(|id| is_known(&self.facts.known_failures, id));
        if change.results.complete && !facts.stops_at_a_failure {
            self.report.known_failures.extend(listed);
        } else {
            let why = "These tests still fail, and may not stay, because the test command stops at a failure";
            self.hole_about(Reason::StillFailing, why, listed);
        }
        if !unlisted.is_empty()
            && !matches!(facts.kind, CheckKind::AffectedSuite | CheckKind::UnchangedSuite | CheckKind::FurtherSuite)
        {
            self.unfixed = Some(format!(
                "These fail on the base too, and no failing test was fixed.\n{}",
                change.complaint(&facts.command)
            ));
        }
        self.hole_about(Reason::StillFailing, "These tests failed on the base and still fail", unlisted);
    }

    /// Returns the tests that were fixed.
    fn weigh_evidence(&mut self, runs: &SuiteRuns<'_>) -> Needs<Failures> {
        let fixed = if runs.change.has_report() { runs.fixed()? } else { Failures::new() };
        let red_output = if runs.change.has_report() { None } else { runs.red_output()? };
        let was_red = red_output.is_some();
        self.report.red_output = self.report.red_output.take().or(red_output);
        self.has_run_new_tests_unnamed |= was_red && runs.before.passed();
        if was_red || !fixed.is_empty() {
            self.report.evidence = Some(Evidence::RedToGreen);
        }
        self.report.evidence.get_or_insert(Evidence::NoRegression);
        Ok(fixed)
    }

    /// The gate keeps the frozen files as they are, but other files could still hide or sway their tests.
    fn hold_to_frozen_tests(&mut self, check: usize, difference: &Difference) -> Needs<()> {
        let runs = SuiteRuns::of(self.facts, check, Reference::Frozen, difference)?;
        if !self.require_nothing_broken(&self.facts.checks[check].command, &runs) {
            self.weigh_test_edits(&runs, None)?;
            self.weigh_evidence(&runs)?;
        }
        Ok(())
    }

    pub(super) fn weigh_suites_together(&mut self) {
        if self.report.evidence != Some(Evidence::RedToGreen) {
            self.report.failure = self.unfixed.take();
        }
        if self.report.tests.is_none() {
            self.hole(Reason::NoTests, "No test command was given or detected", Vec::new());
            return;
        }
        let has_lost_tests = self.report.reasons().contains(&Reason::TestsMissing);
        if !has_lost_tests && self.suites.iter().all(SuiteRuns::found_nothing) {
            self.hole(Reason::NoTests, "The test command ran no test", Vec::new());
        } else if !has_lost_tests {
            let empty = self.suites.iter().filter(|runs| runs.found_nothing() && !runs.change.passed());
            let commands = empty.map(|runs| self.facts.checks[runs.check].command.clone()).collect();
            self.hole_about(Reason::NoTests, "These commands fail, because they find no test to run", commands);
        }
        let is_reported = |test: &&DeclaredTest| self.suites.iter().any(|runs| runs.reports(test));
        let unreported = self.facts.from_base.new_tests.iter().filter(|test| !is_reported(test));
        let names = unreported.map(DeclaredTest::to_string).collect();
        if !self.has_run_new_tests_unnamed {
            self.notice(NoticeCode::TestNotCollected, names);
        }
        let why = "No check builds or tests what the change adds; give these commands with --test";
        self.hole_about(Reason::Unproven, why, unreported::new_suites(self.facts, &self.suites));
    }

    fn notice_skipped_tests(&mut self, runs: &SuiteRuns<'_>) {
        let knows_the_old_tests = runs.before.results.complete && runs.before.results.unloaded.is_empty();
        let is_declared = |id: &str| self.facts.from_base.new_tests.iter().any(|test| has_name(id, &test.name));
        let was_unloaded = |id: &str| runs.before.results.unloaded.iter().any(|unit| is_in(runs.change, id, unit));
        let is_new = |id: &&str| {
            runs.before.status(id).is_none() && (knows_the_old_tests || is_declared(id) || was_unloaded(id))
        };
        let skipped = owned(runs.change.with(TestStatus::Skipped).filter(is_new));
        self.notice(NoticeCode::TestSkipped, skipped);
    }
}
