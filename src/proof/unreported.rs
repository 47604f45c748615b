//! The tests that the base's source declares, where no run accounts for what the change does to them.

use super::compare::{file_of, has_name};
use super::facts::{Facts, Needs};
use super::suite_runs::SuiteRuns;
use super::test_files::DeclaredTest;
use super::test_run::TestRun;

/// A runner does not miss a test that it deselects, or has never heard of. `named` has what is reported already.
pub(super) fn deleted(facts: &Facts, suites: &[SuiteRuns<'_>], named: &[&String]) -> Vec<String> {
    let is_named = |test: &DeclaredTest| named.iter().any(|name| **name == test.path || has_name(name, &test.name));
    // It may have gone into a macro, or into a language that is not read.
    let is_still_reported = |test: &DeclaredTest| {
        let count = |run: &TestRun| -> usize {
            let namesakes = run.results.tests.iter().filter(|(id, _)| has_name(id, &test.name));
            namesakes.map(|(_, result)| result.statuses.len()).sum()
        };
        suites.iter().any(|runs| (1..=count(runs.change)).contains(&count(runs.before)))
    };
    let deleted = facts.from_base.deleted_tests.iter().filter(|test| !is_named(test) && !is_still_reported(test));
    let mut names: Vec<_> = deleted.map(DeclaredTest::to_string).collect();

    // Several examples can be one test, which stays while one of them does.
    let has_doctests = |path: &&String| {
        suites.iter().any(|runs| runs.before.ran().any(|id| file_of(runs.before, id) == *path))
            && !named.iter().any(|name| name.contains(*path))
    };
    names.extend(facts.from_base.files_losing_examples.iter().filter(has_doctests).cloned());
    names
}

/// Those that the change edits and turns on, by whatever means, and that have not run as the base wrote them.
pub(super) fn rewritten_and_turned_on(runs: &SuiteRuns<'_>) -> Needs<Vec<String>> {
    if runs.edited()?.is_some() {
        return Ok(Vec::new());
    }
    let earlier = [runs.before, runs.overlay()?, runs.unmarked()?];
    let runs_in = |run: &TestRun, test: &DeclaredTest| {
        let is_in_its_file = |id: &str| run.results.tests[id].file.as_ref().is_none_or(|file| *file == test.path);
        run.ran().any(|id| has_name(id, &test.name) && is_in_its_file(id))
    };
    let edited = runs.facts.from_base.edited_tests.iter();
    let turned_on = edited.filter(|test| runs_in(runs.change, test) && !earlier.iter().any(|run| runs_in(run, test)));
    Ok(turned_on.map(DeclaredTest::to_string).collect())
}
