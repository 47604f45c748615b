//! The verdict, as a pure function of the facts. `docs/proof.md` gives the same rule in words.
//!
//! Each `?` here stands for a run that has yet to be made. What the runs cannot show becomes a hole.

mod base_tests;
mod further_suites;
mod installs;
mod other_checks;
mod scripts;
mod suites;

use crate::proof::compare::owned;
use crate::proof::facts::{CheckKind, Facts, Needs};
use crate::proof::suite_runs::SuiteRuns;
use crate::proof::test_run::TestRun;
use crate::proof::unreported;
use crate::types::{Hole, Notice, NoticeCode, Reason, Report, Tests};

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

impl Decision<'_> {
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
