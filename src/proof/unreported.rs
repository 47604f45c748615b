//! The tests that the base's source declares, where no run accounts for what the change does to them.

use std::collections::BTreeSet;
use std::path::Path;

use super::compare::{file_of, has_name};
use super::facts::{Facts, Needs};
use super::suite_runs::SuiteRuns;
use super::test_files::{DeclaredTest, KeptTest};
use super::test_run::TestRun;

/// A runner does not miss a test that it deselects, or has never heard of. `named` has what is reported already.
pub(super) fn deleted(facts: &Facts, suites: &[SuiteRuns<'_>], named: &[&String]) -> Vec<String> {
    let is_named = |test: &DeclaredTest| named.iter().any(|name| **name == test.path || has_name(name, &test.name));
    // It may have gone into a table, a macro, or a language that is not read.
    let is_still_reported = |test: &DeclaredTest| {
        let stem = Path::new(&test.path).file_stem().unwrap_or_default().to_string_lossy();
        let count = |run: &TestRun| -> usize {
            let tests = run.results.tests.iter().filter(|(id, it)| it.file.is_some() || has_name(id, &stem));
            tests.filter(|(id, _)| may_be(run, id, test)).map(|(_, result)| result.statuses.len()).sum()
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

/// Those that the change may have rewritten and turns on, by whatever means, and that never ran in the base's form.
pub(super) fn rewritten_and_turned_on(runs: &SuiteRuns<'_>) -> Needs<Vec<String>> {
    if runs.edited()?.is_some() {
        return Ok(Vec::new());
    }
    let difference = &runs.facts.from_base;
    let earlier = [runs.before, runs.overlay()?, runs.unmarked()?];
    let names_files = runs.change.results.tests.values().any(|test| test.file.is_some());
    let is_turned_on = |KeptTest { before, after }: &&KeptTest| {
        let ran = earlier.iter().map(|run| namesakes_run(run, before)).max().unwrap_or(0);
        // With no file to go by, namesakes can only be counted.
        let new = difference.new_tests.iter().filter(|test| !names_files && test.name == after.name).count();
        (ran == 0 || !names_files) && namesakes_run(runs.change, after) > ran + new
    };
    // These are few, where the tests of a changed file and those of the suite are many.
    let unseen: Vec<_> = runs.change.ran().filter(|id| earlier.iter().all(|run| run.times_run(id) == 0)).collect();
    let has_a_new_id = |test: &&KeptTest| unseen.iter().any(|id| may_be(runs.change, id, &test.after));
    Ok(difference
        .maybe_rewritten_tests
        .iter()
        .filter(has_a_new_id)
        .filter(is_turned_on)
        .map(|test| test.before.to_string())
        .collect())
}

/// All the rows and subtests of one count as one.
fn namesakes_run(run: &TestRun, test: &DeclaredTest) -> usize {
    let ids = run.ran().filter(|id| may_be(run, id, test));
    BTreeSet::from_iter(ids.filter_map(|id| Some(id.split_once(&test.name)?.0))).len()
}

/// Whether all that the runner says of `id` fits `test`.
fn may_be(run: &TestRun, id: &str, test: &DeclaredTest) -> bool {
    let has_part =
        |name: &String| if id.contains(" > ") { id.split(" > ").any(|part| part == name) } else { has_name(id, name) };
    has_part(&test.name)
        && test.scope.iter().all(has_part)
        && run.results.tests.get(id).and_then(|it| it.file.as_ref()).is_none_or(|file| *file == test.path)
}
