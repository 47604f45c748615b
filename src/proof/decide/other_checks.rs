//! The checks that are not suites, such as linters.

use super::{Decision, ONLY_AS_CHANGED};
use crate::proof::facts::{CheckFacts, Difference, Needs, Reference, Request, Tree};
use crate::proof::suite_runs::SuiteRuns;
use crate::proof::test_files::holds_commands;
use crate::types::NoticeCode;

impl Decision<'_> {
    pub(super) fn weigh_other_check(&mut self, check: usize) -> Needs<()> {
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
}
