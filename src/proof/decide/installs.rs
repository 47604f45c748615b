//! Whether a run would go the same way on a fresh clone.

use super::{Decision, Install};
use crate::ecosystem::packages::OwnPackages;
use crate::proof::compare::owned;
use crate::proof::facts::Needs;
use crate::proof::fresh_install::{self, FreshInstall, new_doubts};
use crate::proof::test_run::TestRun;
use crate::types::{NoticeCode, Reason};

impl<'a> Decision<'a> {
    /// A run speaks for the tree only if it left the tree as it was, with the dependencies that the tree asks for.
    pub(super) fn weigh_surroundings(&mut self, check: usize, change: &'a TestRun, before: &TestRun) {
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
    pub(super) fn weigh_installs(&mut self) -> Needs<()> {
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
}
