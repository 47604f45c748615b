//! The verdict, as a pure function of the facts. `docs/proof.md` gives the same rule in words.
//!
//! Each `?` here stands for a run that has yet to be made. What the runs cannot show becomes a hole.

use super::compare::{Failures, fails_unexplained, file_of, has_name, is_in, is_known, is_worse, newly_failing, owned};
use super::facts::{CheckFacts, CheckKind, Difference, Facts, Needs, Reference, Request, Tree};
use super::fresh_install::{self, FreshInstall, new_doubts};
use super::suite_runs::{SuiteRuns, is_beyond_the_change};
use super::test_files::{DeclaredTest, holds_commands};
use super::test_run::TestRun;
use super::{skipped, unreported, unrestored};
use crate::ecosystem::TestStatus;
use crate::ecosystem::packages::OwnPackages;
use crate::ecosystem::suite::is_missing_name;
use crate::ecosystem::tree::extension;
use crate::types::text::{is_listed, list};
use crate::types::{Evidence, Hole, Notice, NoticeCode, Reason, Report, Tests};

pub(super) const COMMIT_HOOK: &str = "the pre-commit hook";
const ONLY_AS_CHANGED: &str = "A check passes only with its changed script or configuration";

/// The report on the change, or the next run that it needs.
pub(super) fn decide(facts: &Facts) -> Needs<Report> {
    let mut decision = Decision {
        facts,
        report: Report::default(),
        suites: Vec::new(),
        installs: Vec::new(),
        unfixed: None,
        has_run_new_tests_unnamed: false,
    };
    decision.weigh_checks()?;
    decision.weigh_installs()?;
    decision.weigh_sources();
    decision.weigh_deleted_tests();
    Ok(decision.report)
}

struct Decision<'a> {
    facts: &'a Facts,
    report: Report,
    /// Those that have been weighed.
    suites: Vec<SuiteRuns<'a>>,
    /// What each check that has been weighed had installed.
    installs: Vec<Install<'a>>,
    /// The failure that stands unless some test was fixed.
    unfixed: Option<String>,
    /// Whether a suite with no report passes on the base, and fails there with the change's tests.
    has_run_new_tests_unnamed: bool,
}

struct Install<'a> {
    check: usize,
    change: &'a TestRun,
    doubts: Vec<String>,
}

impl<'a> Decision<'a> {
    /// The first failure ends it.
    fn weigh_checks(&mut self) -> Needs<()> {
        let facts = self.facts;
        if let Some(run) = &facts.commit_hook {
            self.require_pass(COMMIT_HOOK, run);
        }
        let (other_checks, suites): (Vec<_>, Vec<_>) =
            (0..facts.checks.len()).partition(|check| facts.checks[*check].kind == CheckKind::Other);
        for check in suites {
            let covered = facts.checks[check].covered.as_ref();
            if self.report.failure.is_none() && covered.is_none_or(|it| unreported::is_passed_over(it, &self.suites)) {
                self.weigh_suite(check)?;
            }
        }
        if self.report.failure.is_none() {
            self.weigh_suites_together();
        }
        for check in other_checks {
            if self.report.failure.is_none() {
                self.weigh_other_check(check)?;
            }
        }
        Ok(())
    }

    fn weigh_suite(&mut self, check: usize) -> Needs<()> {
        let facts = self.facts;
        let command = &facts.checks[check].command;
        let kind = facts.checks[check].kind;
        if is_beyond_the_change(facts, check)? {
            self.notice(NoticeCode::SuiteNotRun, vec![command.clone()]);
            return Ok(());
        }
        let runs = SuiteRuns::of(facts, check, Reference::Base, &facts.from_base)?;
        let SuiteRuns { before, change, .. } = runs;
        let may_lack_a_service = kind == CheckKind::FurtherSuite && !before.passed();
        // It then only guards the tests that do pass, and is no check that `verified` could speak for.
        if !may_lack_a_service || change.passed() || is_worse(change, before) {
            self.list_suite(command, &runs);
        }
        self.weigh_surroundings(check, change, before);

        // The model was not asked to get a second suite to work.
        if kind != CheckKind::MainSuite && fails_unexplained(change, before) && fails_unexplained(before, before) {
            self.hole(Reason::Unproven, "These tests cannot be run here, on the base either", vec![command.clone()]);
            return Ok(());
        }
        let failing = if may_lack_a_service { newly_failing(change, before) } else { Vec::new() };
        if !failing.is_empty() && failing.iter().all(|id| before.status(id).is_none()) {
            self.hole(Reason::Unproven, "These new tests fail, in a suite that fails here on the base too", failing);
            self.suites.push(runs);
            return Ok(());
        }
        if self.require_nothing_broken(command, &runs) {
            self.list_fixed(runs.mended(change));
            return Ok(());
        }
        self.weigh_old_failures(check, change, before);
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

    /// A run speaks for the tree only if it left the tree as it was, with the dependencies that the tree asks for.
    fn weigh_surroundings(&mut self, check: usize, change: &'a TestRun, before: &TestRun) {
        let rewritten_lockfiles = change.rewritten_lockfiles.difference(&before.rewritten_lockfiles);
        let stale = owned(change.stale_lockfiles.iter().chain(rewritten_lockfiles).map(String::as_str));
        self.hole_about(Reason::LockfileStale, "These lockfiles do not agree with their manifests", stale);
        self.installs.push(Install { check, change, doubts: new_doubts(change, before) });
        let why = "A check changes these files as it runs, so it has not judged them as they are committed";
        self.hole_about(Reason::Unproven, why, Vec::from_iter(change.rewritten.iter().cloned()));
        let outputs = change.written.intersection(&self.facts.from_base.added_data);
        self.report.test_outputs = owned(outputs.chain(&self.report.test_outputs).map(String::as_str));
    }

    /// The user's own packages may hide a fault. A fresh install is slow, so it comes last.
    fn weigh_installs(&mut self) -> Needs<()> {
        let facts = self.facts;
        for Install { check, change, mut doubts } in std::mem::take(&mut self.installs) {
            if change.own_packages != OwnPackages::Unused && self.report.failure.is_none() {
                match fresh_install::compare(facts, check, change)? {
                    FreshInstall::Agrees(fresh) => doubts = fresh_install::doubts_left(facts, check, fresh, doubts)?,
                    FreshInstall::Differs(names) => {
                        let why = "This passes with the packages that are installed here, but not in a fresh install";
                        self.hole(Reason::Unproven, why, names);
                        doubts.clear();
                    }
                    FreshInstall::Unfit => {
                        self.notice(NoticeCode::NoFreshInstall, vec![facts.checks[check].command.clone()]);
                    }
                }
            }
            self.hole_about(Reason::Unproven, "This could not be found out", doubts);
        }
        Ok(())
    }

    /// What failed on the base may stay only if it is listed, and has kept nothing else from running.
    fn weigh_old_failures(&mut self, check: usize, change: &TestRun, before: &TestRun) {
        if !change.passed() {
            let new = change.results.other_failures.difference(&before.results.other_failures).cloned().collect();
            self.hole_about(Reason::Unproven, "Beside the tests that failed before, the run newly fails for", new);
        }
        let facts = &self.facts.checks[check];
        if facts.kind == CheckKind::FurtherSuite && !change.passed() && change.results.complete {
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

    /// The earlier tests must all run, and pass as they were written. Returns those that are missing.
    fn weigh_test_edits(&mut self, runs: &SuiteRuns<'_>, accepted: Option<&[String]>) -> Needs<Vec<String>> {
        let facts = self.facts;
        let are_allowed = |names: &[String]| facts.allow_test_edits || are_among(names, accepted);
        if let Some(names) = runs.edited()? {
            let why = "It passes only with the changed tests or test configuration; the base's versions do not";
            if are_allowed(&names) {
                self.report.allowed_edits.extend(names);
            } else {
                self.hole(Reason::TestsEdited, why, names);
            }
        }
        let overlay = runs.overlay()?;
        let missing = runs.missing()?;
        // What the overlay does not run either is hidden by the code, and no edit of the tests accounts for that.
        let was_removed = |id: &String| {
            overlay.times_run(id) > runs.change.times_run(id)
                || overlay.results.passed_whole.contains(id)
                || !overlay.results.unloaded.is_subset(&runs.change.results.unloaded)
        };
        let (allowed, gone): (Vec<_>, Vec<_>) =
            missing.iter().cloned().partition(|id| are_allowed(std::slice::from_ref(id)) && was_removed(id));
        self.report.allowed_edits.extend(allowed);

        let expects_report = runs.change.has_report() || runs.before.has_report();
        if gone.is_empty() && expects_report && runs.change.passed() && !runs.change.results.complete {
            self.hole(Reason::TestsMissing, "The test runner did not report a whole run", Vec::new());
        }
        self.hole_about(Reason::TestsMissing, "These tests ran on the base, and are now gone or skipped", gone);
        Ok(missing)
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

    fn weigh_unrestored_tests(&mut self, runs: &SuiteRuns<'_>) -> Needs<()> {
        for (why, names) in [
            ("These files hold tests, which do not pass as the base has them", unrestored::failing_files(runs)?),
            (
                "The base has these tests and cannot run them, and the change drops them",
                unrestored::dropped_unseen(runs)?,
            ),
            (
                "The base skips these tests or expects them to fail, and the change rewrites or drops them",
                skipped::dropped_or_rewritten(runs)?,
            ),
            (
                "The base does not run these tests, and the change turns them on in another form",
                unreported::rewritten_and_turned_on(runs)?,
            ),
        ] {
            if !names.is_empty() {
                self.test_edit(why, names);
            }
        }
        Ok(())
    }

    /// The overlay takes the change of such a file back, and so has not held it to the base's tests.
    fn weigh_what_may_be_product(&mut self, runs: &SuiteRuns<'_>) -> Needs<()> {
        if runs.edited()?.is_some() {
            return Ok(());
        }
        for (place, paths) in self.facts.from_base.maybe_product.iter().enumerate() {
            let run = runs.steady_run(Tree::NarrowOverlay(place))?;
            let skips_more = run.with(TestStatus::Skipped).any(|id| run.times_run(id) < runs.before.times_run(id));
            if skips_more || runs.is_worse(run) {
                self.test_edit("The base's tests fail with these files as changed", paths.clone());
                break;
            }
        }
        Ok(())
    }

    /// A test command may run a linter or a type checker too, as in `tsc && jest`.
    fn weigh_check_settings(&mut self, check: usize, runs: &SuiteRuns<'_>) -> Needs<()> {
        let facts = self.facts;
        if facts.from_base.has_check_overlay
            && facts.checks[check].runs_other_programs
            && runs.is_worse(facts.run(Request::new(check, Tree::CheckOverlay))?)
        {
            self.test_edit(ONLY_AS_CHANGED, vec![facts.checks[check].command.clone()]);
        }
        Ok(())
    }

    /// What the text of a check's scripts leaves open is found out by running.
    fn weigh_scripts(&mut self, check: usize, change: &TestRun) -> Needs<()> {
        let facts = self.facts;
        let is_reported = |path: &&String| change.ids().any(|id| file_of(change, id) == *path);
        let scripts = facts.checks[check].changed_scripts.iter().filter(|path| !is_reported(path));
        self.notice(NoticeCode::CheckChanged, scripts.cloned().collect());

        let mut doubtful = facts.checks[check].may_run.clone();
        // A report would show what a loaded file leaves out.
        if !change.has_report() {
            doubtful.extend(facts.checks[check].may_load.iter().cloned());
        }
        self.weigh_doubtful_files(check, change, &doubtful)?;
        if facts.checks[check].may_hide_a_failure {
            let fails_unfiltered =
                |tree| Ok(is_worse(facts.run(Request::new(check, Tree::Unfiltered(Box::new(tree))))?, change));
            let command = vec![facts.checks[check].command.clone()];
            if fails_unfiltered(Tree::Change)? {
                let why =
                    "A filter such as `| tee` in this check's scripts may hide a failure, unless they set `pipefail`";
                self.hole(Reason::Unproven, why, command);
            } else if facts.from_base.has_overlay
                && !change.has_report()
                && fails_unfiltered(Tree::Overlay(Reference::Base))?
            {
                self.test_edit(ONLY_AS_CHANGED, command);
            }
        }
        Ok(())
    }

    /// Code under test cannot be done without. A file that may be empty, and that the check uses, does the testing.
    fn weigh_doubtful_files(&mut self, check: usize, change: &TestRun, paths: &[String]) -> Needs<()> {
        let facts = self.facts;
        let holds_on = |tree: Tree| Ok(!is_worse(facts.run(Request::new(check, tree))?, change));
        let holds_as_before = || holds_on(Tree::Reverted(paths.to_vec()));
        let is_unused = || holds_on(Tree::Broken(paths.to_vec()));
        match paths {
            [] => {}
            [path] if !holds_on(Tree::Emptied(path.clone()))? => {}
            [_] if !holds_as_before()? => {
                self.test_edit(
                    "A check passes with this file changed or empty, but not as the base has it",
                    paths.to_vec(),
                );
            }
            [_] if !is_unused()? => self.notice(NoticeCode::CheckChanged, paths.to_vec()),
            // Most files of a large change have nothing to do with the check, and two runs clear them all.
            _ if is_unused()? && holds_as_before()? => {}
            _ => {
                let (first, second) = paths.split_at(paths.len() / 2);
                self.weigh_doubtful_files(check, change, first)?;
                self.weigh_doubtful_files(check, change, second)?;
            }
        }
        Ok(())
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

    fn weigh_suites_together(&mut self) {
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

    fn weigh_other_check(&mut self, check: usize) -> Needs<()> {
        let facts = self.facts;
        let command = &facts.checks[check].command;
        let change = facts.run(Request::new(check, Tree::Change))?;
        self.require_pass(command, change);
        if !change.passed() {
            if !facts.run(Request::new(check, Tree::Before(Reference::Base)))?.passed() {
                let advice = "It fails on the base too, and every check must pass all the same.";
                self.report.failure = Some(format!("{}\n{advice}", change.complaint(command)));
            }
            return Ok(());
        }
        let before = if change.rewritten_lockfiles.is_empty() && change.doubts.is_empty() {
            change
        } else {
            facts.run(Request::new(check, Tree::Before(Reference::Base)))?
        };
        self.weigh_surroundings(check, change, before);
        if facts.from_base.has_check_overlay && !facts.run(Request::new(check, Tree::CheckOverlay))?.passed() {
            self.test_edit(ONLY_AS_CHANGED, vec![command.clone()]);
        }
        self.weigh_tests_of_other_check(check)?;
        self.weigh_scripts(check, change)
    }

    /// It may run tests too, as `npm run e2e` does.
    fn weigh_tests_of_other_check(&mut self, check: usize) -> Needs<()> {
        let facts = self.facts;
        let Difference { restored, whole_test_files, changed_check_settings, maybe_product, .. } = &facts.from_base;
        let CheckFacts { command, has_a_runner, has_other_runner, runs_a_linter, may_run_tests, .. } =
            &facts.checks[check];
        if *has_a_runner {
            let runs = SuiteRuns::of(facts, check, Reference::Base, &facts.from_base)?;
            // Otherwise it only builds or collects them.
            if runs.before.ran_any() || runs.change.ran_any() || !runs.before.has_report() {
                self.weigh_test_edits(&runs, facts.accepted_edits.as_deref())?;
                self.weigh_unrestored_tests(&runs)?;
                self.weigh_what_may_be_product(&runs)?;
            }
            return Ok(());
        }
        // A formatter would object to grafted text.
        let mut paths = if *runs_a_linter { whole_test_files } else { restored }.clone();
        paths.retain(|path| *may_run_tests && !changed_check_settings.contains(path));
        if *has_other_runner {
            self.notice(NoticeCode::CheckChanged, paths.clone());
        }
        let without = |product: &[String]| Vec::from_iter(paths.iter().filter(|path| !product.contains(path)).cloned());
        let restorations = [without(&[])].into_iter().chain(maybe_product.iter().map(|product| without(product)));
        let mut trees: Vec<_> = restorations.filter(|paths| !paths.is_empty()).map(Tree::CheckOverlayWith).collect();
        // Those have the base's recipes, and so its flags for the product too.
        let rewritten = &facts.from_base.rewritten_test_files;
        if *may_run_tests && !rewritten.is_empty() && changed_check_settings.iter().any(|path| holds_commands(path)) {
            trees.push(Tree::Reverted(rewritten.clone()));
        }
        for tree in trees {
            let request = Request::new(check, tree);
            if !facts.run(request.clone())?.passed() && !facts.run(request.repeated())?.passed() {
                self.test_edit("A check passes only with the changed tests", vec![command.clone()]);
                break;
            }
        }
        Ok(())
    }

    /// What reading the change shows, and no run can.
    fn weigh_sources(&mut self) {
        let difference = &self.facts.from_base;
        self.report.code_changed = difference.code_changed && !difference.changes_only_prose_or_version;
        self.hole_about(
            Reason::TestsEdited,
            "Source code newly reaches into the test framework",
            difference.reaches.clone(),
        );
        if !difference.unrestorable.is_empty() {
            let why = "A test in these files was edited where the base's form of it cannot be put back";
            self.test_edit(why, difference.unrestorable.clone());
        }
        self.notice(NoticeCode::TestWeakened, difference.weakened_tests.clone());
        self.notice(NoticeCode::CheckChanged, difference.changed_check_settings.clone());
    }

    fn weigh_deleted_tests(&mut self) {
        let Report { failure, holes, allowed_edits, .. } = &self.report;
        if failure.is_some() {
            return;
        }
        let named: Vec<_> = holes.iter().flat_map(|hole| &hole.names).chain(allowed_edits).collect();
        let deleted = unreported::deleted(self.facts, &self.suites, &named);
        if !deleted.is_empty() {
            self.hole_unless_allowed(Reason::TestsMissing, "The change deletes or renames these tests", deleted);
        }
    }

    fn require_pass(&mut self, command: &str, run: &TestRun) {
        self.report.checks.push(run.as_check(command));
        if !run.passed() {
            self.report.failure = Some(run.complaint(command));
        }
    }

    fn tests(&mut self) -> &mut Tests {
        self.report.tests.get_or_insert_default()
    }

    fn test_edit(&mut self, why: &str, names: Vec<String>) {
        self.hole_unless_allowed(Reason::TestsEdited, why, names);
    }

    fn hole_unless_allowed(&mut self, reason: Reason, why: &str, names: Vec<String>) {
        // No run holds scripts and settings to the frozen tree, so an acceptance covers only what is as it was there.
        let is_as_accepted = self.facts.from_frozen.as_ref().is_some_and(|since| {
            let is_changed = |name: &String| since.restored.contains(name) || since.unrestored.contains(name);
            !since.has_check_overlay && !names.iter().any(is_changed)
        });
        if self.facts.allow_test_edits || (is_as_accepted && are_among(&names, self.facts.accepted_edits.as_deref())) {
            self.report.allowed_edits.extend(names);
        } else {
            self.hole(reason, why, names);
        }
    }

    fn hole(&mut self, reason: Reason, why: &str, names: Vec<String>) {
        let hole = Hole::new(reason, why, names);
        if !self.report.holes.contains(&hole) {
            self.report.holes.push(hole);
        }
    }

    /// A hole, if there are `names`.
    fn hole_about(&mut self, reason: Reason, why: &str, names: Vec<String>) {
        if !names.is_empty() {
            self.hole(reason, why, names);
        }
    }

    fn notice(&mut self, code: NoticeCode, names: Vec<String>) {
        match self.report.notices.iter_mut().find(|notice| notice.code == code) {
            Some(notice) => notice.names = owned(notice.names.iter().chain(&names).map(String::as_str)),
            None if names.is_empty() => {}
            None => self.report.notices.push(Notice { code, names }),
        }
    }
}

fn are_among(names: &[String], accepted: Option<&[String]>) -> bool {
    accepted.is_some_and(|accepted| names.iter().all(|name| accepted.contains(name)))
}
