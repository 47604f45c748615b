//! Whether a check passes only because its scripts or settings changed.

use super::{Decision, ONLY_AS_CHANGED};
use crate::proof::compare::{file_of, is_worse};
use crate::proof::facts::{Needs, Reference, Request, Tree};
use crate::proof::suite_runs::SuiteRuns;
use crate::proof::test_run::TestRun;
use crate::types::{NoticeCode, Reason};

impl Decision<'_> {
    /// A test command may run a linter or a type checker too, as in `tsc && jest`, and so may pytest's plugins.
    pub(super) fn weigh_check_settings(&mut self, check: usize, runs: &SuiteRuns<'_>) -> Needs<()> {
        let facts = self.facts;
        let may_lint = runs.change.results.runner.as_deref() == Some("pytest")
            && !facts.from_base.changed_check_settings.is_empty();
        if facts.from_base.has_check_overlay
            && (facts.checks[check].runs_other_programs || may_lint)
            && runs.is_worse(facts.run(Request::new(check, Tree::CheckOverlay))?)
        {
            self.test_edit(ONLY_AS_CHANGED, vec![facts.checks[check].command.clone()]);
        }
        Ok(())
    }

    /// What the text of a check's scripts leaves open is found out by running.
    pub(super) fn weigh_scripts(&mut self, check: usize, change: &TestRun) -> Needs<()> {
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
}
