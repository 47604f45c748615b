//! The tests that the base's source declares, where no run accounts for what the change does to them.

use std::collections::BTreeSet;
use std::path::Path;

use super::compare::{file_of, has_name};
use super::facts::{Facts, Needs};
use super::suite_runs::SuiteRuns;
use super::test_files::{DeclaredTest, KeptTest};
use super::test_run::TestRun;
use crate::ecosystem::{DetectedSuite, NewSuite};

/// A runner does not miss a test that it deselects, or has never heard of. `named` has what is reported already.
pub(super) fn deleted(facts: &Facts, suites: &[SuiteRuns<'_>], named: &[&String]) -> Vec<String> {
    let is_named = |test: &DeclaredTest| named.iter().any(|name| **name == test.path || has_name(name, &test.name));
    // It may have gone into a table, a macro, or a language that is not read.
    let is_still_reported = |test: &DeclaredTest| {
        let stem = Path::new(&test.path).file_stem().unwrap_or_default().to_string_lossy();
        let count = |run: &TestRun| -> usize {
            let tests = run.results.tests.iter().filter(|(id, it)| it.file.is_some() || has_name(id, &stem));
            tests.filter(|(id, _)| Fit::Whole.holds(run, id, test)).map(|(_, result)| result.statuses.len()).sum()
        };
        suites.iter().any(|runs| (1..=count(runs.change)).contains(&count(runs.before)))
    };
    let deleted = facts.from_base.deleted_tests.iter().filter(|test| !is_named(test) && !is_still_reported(test));
    let mut names: Vec<_> = deleted.map(DeclaredTest::to_string).collect();

    // Several examples can be one test, which stays while one of them does.
    let has_doctests = |path: &&String| {
        let is_reported = suites.iter().any(|runs| runs.before.ran().any(|id| file_of(runs.before, id) == *path));
        (is_reported || facts.wraps_doctests) && !named.iter().any(|name| name.contains(*path))
    };
    names.extend(facts.from_base.files_losing_examples.iter().filter(has_doctests).cloned());
    names
}

/// The commands of those whose new files are in no report.
pub(super) fn new_suites(facts: &Facts, suites: &[SuiteRuns<'_>]) -> Vec<String> {
    let is_reported = |suite: &NewSuite| reported_files(suites).any(|file| suite.test_files.contains(file));
    facts.new_suites.iter().filter(|suite| !is_reported(suite)).map(|suite| suite.command.clone()).collect()
}

/// Whether the reports name files of its language, and none of its own.
pub(super) fn is_passed_over(suite: &DetectedSuite, suites: &[SuiteRuns<'_>]) -> bool {
    reported_files(suites).any(|file| suite.has_its_extension(file))
        && !reported_files(suites).any(|file| suite.has_as_code(file))
}

fn reported_files<'a>(suites: &'a [SuiteRuns<'_>]) -> impl Iterator<Item = &'a String> {
    suites.iter().flat_map(|runs| runs.change.results.tests.values()).flat_map(|test| &test.file)
}

/// Those that the change may have rewritten and turns on, by whatever means, and that never ran in the base's form.
pub(super) fn rewritten_and_turned_on(runs: &SuiteRuns<'_>) -> Needs<Vec<String>> {
    if runs.edited()?.is_some() {
        return Ok(Vec::new());
    }
    let SuiteRuns { facts, change, .. } = *runs;
    let earlier = [runs.before, runs.overlay()?, runs.unmarked()?];
    let names_files = change.results.tests.values().any(|test| test.file.is_some());
    // These are few, where the tests of a changed file and those of the suite are many.
    let unseen: Vec<_> = change.ran().filter(|id| earlier.iter().all(|run| run.times_run(id) == 0)).collect();
    let has_a_new_id = |test: &&KeptTest| unseen.iter().any(|id| Fit::Name.holds(change, id, &test.after));
    let is_turned_on = |KeptTest { before, after }: &&KeptTest| {
        let fit = Fit::closest(change, after);
        let fitting: Vec<_> = unseen.iter().filter(|id| fit.holds(change, id, after)).collect();
        let may_explain_one = |test: &&DeclaredTest| {
            test.name == after.name && fitting.iter().any(|id| Fit::Whole.holds(change, id, test))
        };
        let new = facts.from_base.new_tests.iter().filter(may_explain_one).count();
        let ran = earlier.iter().map(|run| fit.tests_run(run, before)).max().unwrap_or(0);
        // With no file to go by, namesakes can only be counted. An inherited test gains an id with each new heir.
        let is_counted = ran == 0 || (!names_files && fit == Fit::Whole);
        !fitting.is_empty() && is_counted && fit.tests_run(change, after) > ran + new
    };
    let turned_on = facts.from_base.maybe_rewritten_tests.iter().filter(has_a_new_id).filter(is_turned_on);
    Ok(turned_on.map(|test| test.before.to_string()).collect())
}

/// How much of a test's place in the source an id shows. One that is inherited or shared shows another's.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Whole,
    FileAndName,
    Name,
}

impl Fit {
    fn closest(run: &TestRun, test: &DeclaredTest) -> Self {
        let is_found = |fit: &Self| run.ids().any(|id| fit.holds(run, id, test));
        [Self::Whole, Self::FileAndName].into_iter().find(is_found).unwrap_or(Self::Name)
    }

    fn holds(self, run: &TestRun, id: &str, test: &DeclaredTest) -> bool {
        let has_part = |name: &String| match id.contains(" > ") {
            true => id.contains(name) && format!(" > {id} > ").contains(&format!(" > {name} > ")),
            false => has_name(id, name),
        };
        let file = || run.results.tests.get(id).and_then(|it| it.file.as_ref());
        has_part(&test.name)
            && (self == Self::Name || file().is_none_or(|file| *file == test.path))
            && (self != Self::Whole || test.scope.iter().all(has_part))
    }

    /// All the rows and subtests of one count as one.
    fn tests_run(self, run: &TestRun, test: &DeclaredTest) -> usize {
        let ids = run.ran().filter(|id| self.holds(run, id, test));
        BTreeSet::from_iter(ids.filter_map(|id| Some(id.split_once(&test.name)?.0))).len()
    }
}
