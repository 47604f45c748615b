//! Whether the base's tests are all still there, and pass as they were written.

use super::{Decision, are_among};
use crate::ecosystem::TestStatus;
use crate::proof::facts::{Needs, Tree};
use crate::proof::suite_runs::SuiteRuns;
use crate::proof::{skipped, unreported, unrestored};
use crate::types::{NoticeCode, Reason, Report};

impl Decision<'_> {
    /// The earlier tests must all run, and pass as they were written. Returns those that are missing.
    pub(super) fn weigh_test_edits(&mut self, runs: &SuiteRuns<'_>, accepted: Option<&[String]>) -> Needs<Vec<String>> {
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

    pub(super) fn weigh_unrestored_tests(&mut self, runs: &SuiteRuns<'_>) -> Needs<()> {
        for (why, names) in [
            ("These files hold tests, which do not pass as the base has them", unrestored::failing_files(runs)?),
            ("The base's tests fail with the base's examples in these documents", unrestored::failing_documents(runs)?),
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
    pub(super) fn weigh_what_may_be_product(&mut self, runs: &SuiteRuns<'_>) -> Needs<()> {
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

    /// What reading the change shows, and no run can.
    pub(super) fn weigh_sources(&mut self) {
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

    pub(super) fn weigh_deleted_tests(&mut self) {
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
}
