//! `--tdd`: the tests must be seen to fail, and from then on they judge as if the base had them.

use std::collections::BTreeSet;

use super::Prover;
use super::bench::Deciding;
use super::compare::Comparison;
use super::memory::Recall;
use super::runners::Scope;
use super::variants::Variants;
use crate::types::text::list;
use crate::types::{AltersTests, Evidence, Reason, Report, Result};

impl Prover {
    /// How the tests that `tree` adds fail, or `None` if it has no such tests.
    pub fn new_failures(&self, tree: &str) -> Result<Option<String>> {
        let variants = Variants::of(&self.store, &self.test_files, &self.base_tree, tree)?;
        let (Some(tests), Some(_)) = (&self.tests, variants.reverse) else { return Ok(None) };
        let base = self.bench()?.test(tests, Scope::All, self.subject(&self.base_tree, "the base", Recall::Any))?;
        let written = self.bench()?.test(tests, Scope::All, self.subject(tree, "the new tests", self.recall))?;
        let comparison = Comparison { base: &base, candidate: &written, overlay: None };
        let broken = comparison.broken();
        let fails = !written.cannot_start && (!broken.is_empty() || comparison.fails_unexplained());
        Ok(fails.then(|| format!("{}\n{}", list(&broken, 10), written.complaint(&tests.command)).trim_start().into()))
    }

    /// Holds the change to the tests of `tree` as well as to the base's.
    pub fn hold_to(&mut self, tree: &str) {
        self.frozen = Some(tree.into());
    }

    /// Freezes the tests that `tree` added or changed. Returns whether a change to a file would alter them.
    pub fn freeze(&mut self, tree: &str) -> Result<Box<AltersTests>> {
        self.hold_to(tree);
        let paths: BTreeSet<_> =
            self.store.changes(&self.base_tree, tree)?.into_iter().map(|change| change.path).collect();
        let test_files = self.test_files.clone();
        Ok(Box::new(move |path: &str, before: Option<&[u8]>, after: Option<&[u8]>| {
            paths.contains(path) && test_files.alters_tests(path, before, after)
        }))
    }

    /// The gate keeps the frozen files as they are, but other files could still hide or sway their tests.
    pub(super) fn hold_to_frozen_tests(&self, tests: &Deciding, report: &mut Report) -> Result<()> {
        let Some(frozen) = self.frozen.as_ref().filter(|_| report.failure.is_none()) else { return Ok(()) };
        let mut second = Report { tree: report.tree.clone(), ..Report::default() };
        self.weigh_tests(
            tests,
            frozen,
            &Variants::of(&self.store, &self.test_files, frozen, &report.tree)?,
            &mut second,
        )?;
        second.holes.retain(|hole| hole.reason != Reason::StillFailing && !report.holes.contains(hole));
        report.holes.extend(second.holes);
        if second.evidence == Some(Evidence::RedToGreen) {
            report.evidence = second.evidence;
        }
        Ok(())
    }
}
