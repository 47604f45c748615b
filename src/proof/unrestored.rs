//! The base's tests that the overlay does not put back, and what the change does to them.

use super::compare::{fails_unexplained, file_of, has_name, lost, newly_failing, owned};
use super::facts::{Difference, Needs, Request, Tree};
use super::suite_runs::SuiteRuns;
use super::test_files::{is_build_file, is_reported_if_loaded};
use super::test_run::TestRun;
use crate::ecosystem::Results;
use crate::ecosystem::tree::extension;
use crate::types::text::is_listed;

/// A file that looks like code holds tests all the same if the base's report says so. These are such files, if their
/// tests fail as the base has them.
pub(super) fn failing_files(runs: &SuiteRuns<'_>) -> Needs<Vec<String>> {
    let SuiteRuns { facts, check, before, change, .. } = *runs;
    let Difference { plain_files, unimported_modules, edited_shared_tests, .. } = &facts.from_base;
    let lies_in = |files: &[String], run: &TestRun, id: &str| files.iter().any(|path| holds(path, run, id));
    // A test that failed may have been fixed by the code beside it.
    let is_in_its_file = |run: &TestRun, id: &str| {
        lies_in(plain_files, run, id) || (lies_in(unimported_modules, run, id) && before.passes(id))
    };
    // The report names the file that takes in a shared test, and not the one that defines it.
    let shared: Vec<_> =
        edited_shared_tests.iter().filter(|it| before.ran().any(|id| has_name(id, &it.name))).collect();
    let is_held = |run: &TestRun, id: &str| is_in_its_file(run, id) || shared.iter().any(|it| has_name(id, &it.name));
    let held: Vec<_> = before.ran().filter(|id| is_in_its_file(before, id)).collect();
    let named =
        plain_files.iter().chain(unimported_modules).filter(|path| held.iter().any(|id| holds(path, before, id)));
    let paths = owned(named.map(String::as_str).chain(shared.iter().map(|test| test.path.as_str())));
    if paths.is_empty() {
        return Ok(paths);
    }
    let reverted = facts.run(Request::new(check, Tree::Reverted(paths.clone())))?;
    let fails =
        fails_unexplained(reverted, change) || newly_failing(reverted, change).iter().any(|id| is_held(reverted, id));
    Ok(if fails { paths } else { Vec::new() })
}

/// Maven and Gradle name a test's class, and not its file.
fn holds(path: &str, run: &TestRun, id: &str) -> bool {
    let unit = file_of(run, id);
    let has_the_class = |(stem, _): (&str, &str)| stem.ends_with(&format!("/{}", unit.replace('.', "/")));
    path == unit
        || (is_listed("java kt scala groovy", extension(path)) && path.rsplit_once('.').is_some_and(has_the_class))
}

/// A test can take in a document in more ways than can be read, so the base's version is tried.
pub(super) fn failing_documents(runs: &SuiteRuns<'_>) -> Needs<Vec<String>> {
    let SuiteRuns { facts, before, change, .. } = *runs;
    let Difference { edited_documents, code_changed, .. } = &facts.from_base;
    if edited_documents.is_empty() || !code_changed {
        return Ok(Vec::new());
    }
    let reverted = runs.steady_run(Tree::Reverted(edited_documents.clone()))?;
    // A new test may well need the new text.
    let fails = fails_unexplained(reverted, change)
        || newly_failing(reverted, change).iter().any(|id| before.times_run(id) > 0);
    Ok(if fails { edited_documents.clone() } else { Vec::new() })
}

/// A base that does not build names no test that could then be missed. These are the files and tests that go unseen.
pub(super) fn dropped_unseen(runs: &SuiteRuns<'_>) -> Needs<Vec<String>> {
    let SuiteRuns { facts, check, before, change, .. } = *runs;
    if before.passed() || before.found_nothing() || !change.has_report() {
        return Ok(Vec::new());
    }
    let Difference { files_losing_tests, leaving_tests, unbuilt_parts, plain_files, .. } = &facts.from_base;
    let Results { complete, unloaded, .. } = &before.results;
    let would_be_named = |path: &str| before.ran_any() || (*complete && is_reported_if_loaded(path));
    let was_not_run = |path: &&String| unloaded.contains(*path) || !would_be_named(path);
    let unreported = leaving_tests.iter().filter(|test| !change.ids().any(|id| has_name(id, &test.name)));
    let losing = files_losing_tests.iter().chain(unreported.map(|test| &test.path));
    let mut dropped: Vec<_> = losing.filter(was_not_run).cloned().collect();

    let is_partial = !before.ran_any() || !complete || !unloaded.is_empty() || before.failing().is_empty();
    if is_partial {
        dropped.extend(unbuilt_parts.iter().cloned());
        let builds = owned(plain_files.iter().map(String::as_str).filter(|it| is_build_file(it)));
        if !builds.is_empty() {
            let as_built_before = facts.run(Request::new(check, Tree::Reverted(builds)))?;
            dropped.extend(owned(lost(change, as_built_before).into_iter().filter(|id| before.times_run(id) == 0)));
        }
    }
    Ok(owned(dropped.iter().map(String::as_str)))
}
