//! What two runs of one suite show, test by test.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::facts::Difference;
use super::test_files::numbered_words;
use super::test_run::TestRun;
use crate::ecosystem::tree::{file_name, folder_of};
use crate::ecosystem::{TestResult, TestStatus};
use crate::types::text::pattern;

/// What fails in `run`, and did not in `earlier`. A test that failed there too counts if another of its subtests or
/// namesakes fails now.
pub(super) fn newly_failing(run: &TestRun, earlier: &TestRun) -> Vec<String> {
    let failed_earlier = earlier.failing();
    let is_worse = |id: &&str| match (run.results.tests.get(*id), earlier.results.tests.get(*id)) {
        (Some(now), Some(then)) => fails_more(now, then),
        _ => !failed_earlier.contains(id),
    };
    owned(run.failing().into_iter().filter(is_worse))
}

fn fails_more(now: &TestResult, then: &TestResult) -> bool {
    let fails = |test: &TestResult, place: usize| test.statuses.get(place) >= Some(&TestStatus::UnexpectedPass);
    (0..now.statuses.len()).any(|place| fails(now, place) && !fails(then, place))
        || !now.failed_subtests.is_subset(&then.failed_subtests)
}

/// Whether `run` failed in a way that its failing tests do not account for.
pub(super) fn fails_unexplained(run: &TestRun, earlier: &TestRun) -> bool {
    if run.passed() || run.found_nothing() {
        return false;
    }
    run.failing().is_empty() || run.code.is_none() || (earlier.results.complete && !run.results.complete)
}

pub(super) fn is_worse(run: &TestRun, earlier: &TestRun) -> bool {
    fails_unexplained(run, earlier) || !newly_failing(run, earlier).is_empty()
}

/// What `run` alone fails for beside its tests. A known failure hides that from the exit code.
pub(super) fn new_other_failures<'a>(run: &'a TestRun, earlier: [&TestRun; 2]) -> Vec<&'a str> {
    let is_new = |what: &&String| !earlier.iter().any(|other| other.results.other_failures.contains(*what));
    run.results.other_failures.iter().filter(is_new).map(String::as_str).collect()
}

/// The names under which `earlier` ran more tests or subtests than `run` did.
pub(super) fn lost<'a>(run: &TestRun, earlier: &'a TestRun) -> BTreeSet<&'a str> {
    let skips_more = |id: &str| run.skipped_subtests(id) > earlier.skipped_subtests(id);
    earlier.ids().filter(|id| run.times_run(id) < earlier.times_run(id) || skips_more(id)).collect()
}

/// The tests of `earlier` that `run` does not name, though it ran as many tests of their file.
pub(super) fn renamed<'a>(run: &TestRun, earlier: &'a TestRun) -> BTreeSet<&'a str> {
    renamed_within(run, earlier, file_of)
}

/// The same, but where the runner names no file, only a test's arguments or subtests can have another name.
pub(super) fn renamed_in_its_arguments<'a>(run: &TestRun, earlier: &'a TestRun) -> BTreeSet<&'a str> {
    renamed_within(run, earlier, |run, id| {
        let file = run.results.tests.get(id).and_then(|test| test.file.as_deref());
        file.unwrap_or_else(|| pattern!(r"\A.*?::[^\[(/]*").find(id).map_or(id, |function| function.as_str()))
    })
}

fn renamed_within<'a>(
    run: &TestRun,
    earlier: &'a TestRun,
    group_of: for<'r> fn(&'r TestRun, &'r str) -> &'r str,
) -> BTreeSet<&'a str> {
    let now = tests_by(run, |id| group_of(run, id));
    let then = tests_by(earlier, |id| group_of(earlier, id));
    let gone = earlier.ran().filter(|id| run.status(id).is_none());
    gone.filter(|id| now.get(group_of(earlier, id)) >= then.get(group_of(earlier, id))).collect()
}

/// The tests of `earlier` that `run` runs as often, but for the numbers that a new row above them has shifted.
pub(super) fn renumbered<'a>(run: &TestRun, earlier: &'a TestRun) -> BTreeSet<&'a str> {
    let now = tests_by(run, without_positions);
    let then = tests_by(earlier, without_positions);
    let is_kept = |id: &&str| now.get(&without_positions(id)) >= then.get(&without_positions(id));
    let is_gone = |id: &&str| run.times_run(id) < earlier.times_run(id) && run.status(id) != Some(TestStatus::Skipped);
    earlier.ids().filter(is_gone).filter(is_kept).collect()
}

/// Those that fewer ids have in `run`.
pub(super) fn lost_numbered_words(run: &TestRun, earlier: &TestRun) -> BTreeSet<String> {
    let mut gains: BTreeMap<String, isize> = BTreeMap::new();
    for (run, gain) in [(run, 1), (earlier, -1)] {
        run.ran().flat_map(numbered_words).for_each(|word| *gains.entry(word).or_default() += gain);
    }
    gains.into_iter().filter(|(_, gain)| *gain < 0).map(|(word, _)| word).collect()
}

/// Without numbers such as those in `[row3]`, `[1_0]`, `cases.json:26:5`, `Sum#01`, `case 4` and `sum > 2: one`. Values stay.
pub(super) fn without_positions(id: &str) -> String {
    let position = pattern!(r"(?:[_#:]|(?i:(case|test|line|row) )|([[:alpha:]]))[0-9]+| > [0-9]+[:.)] ");
    position.replace_all(id, "$1$2").into_owned()
}

fn tests_by<'a, Key: Ord>(run: &'a TestRun, key: impl Fn(&'a str) -> Key) -> BTreeMap<Key, usize> {
    let mut counts = BTreeMap::new();
    for id in run.ids() {
        *counts.entry(key(id)).or_default() += run.times_run(id);
    }
    counts
}

/// Where the runner names no file, the package or class that the id starts with.
pub(super) fn file_of<'a>(run: &'a TestRun, id: &'a str) -> &'a str {
    let file = run.results.tests.get(id).and_then(|test| test.file.as_deref());
    file.or(id.split("::").next()).unwrap_or(id)
}

/// Whether `id` has `name` in it as a whole, and not as the start of a longer one.
pub(crate) fn has_name(id: &str, name: &str) -> bool {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    id.match_indices(name)
        .any(|(at, _)| !id[..at].ends_with(is_in_word) && !id[at + name.len()..].starts_with(is_in_word))
}

/// Whether the test `id` lies in `unit`, a file or module that did not load.
pub(super) fn is_in(run: &TestRun, id: &str, unit: &str) -> bool {
    // A title is one part, however many words it has.
    let starts_a_part =
        |rest: &str| if id.contains(" > ") { rest.starts_with(" > ") } else { rest.starts_with([':', '.', ' ', '[']) };
    file_of(run, id) == unit || id.strip_prefix(unit).is_some_and(starts_a_part)
}

/// Tests, each with one line of its failure.
pub(super) type Failures = BTreeMap<String, String>;

/// Why each of `ids` does not pass in `run`, where it failed or never started. In `named_in` they all ran.
pub(super) fn failures_in<'a>(run: &TestRun, named_in: &TestRun, ids: impl Iterator<Item = &'a str>) -> Failures {
    let first_error = LazyCell::new(|| run.first_error());
    let has_several = run.failing().len() > 1;
    let why = |id: &str| {
        let own = run.results.tests.get(id).and_then(|test| test.failure.as_ref());
        let mut of_its_file = run.results.load_errors.iter().filter(|(unit, _)| is_in(named_in, id, unit));
        match own.or_else(|| of_its_file.next().map(|(_, error)| error)) {
            Some(line) => line.clone(),
            // The output may well be about another test.
            None if has_several && run.status(id).is_some() => "failed with no message".into(),
            None => first_error.clone(),
        }
    };
    ids.map(|id| (id.into(), why(id))).collect()
}

/// Whether the test `id` is one of the `new` ones: its file moved, or it is a doctest that moved with its item.
pub(super) fn has_moved(id: &str, new: &[String], difference: &Difference) -> bool {
    // An id starts with a path or a module's name.
    let module = |path: &str| path.trim_end_matches(".py").replace('/', ".") + ".";
    let spellings = |path: &str| [path.to_owned(), module(path), module(file_name(path))];
    let pairs = difference.moves.iter().flat_map(|(old, new)| spellings(old).into_iter().zip(spellings(new)));
    let moved_ids = pairs.filter_map(|(old, new)| Some(new + id.strip_prefix(&old)?));
    // Or it has one behind the name of a crate or a Go module.
    let in_a_unit = |(old, new): (&String, &String)| {
        let [of_rust, of_go] =
            [[old, new].map(|it| format!(" {it}::")), [old, new].map(|it| format!("/{}::", folder_of(it)))];
        [of_rust, of_go].into_iter().find(|[old, _]| id.contains(old)).map(|[old, new]| id.replacen(&old, &new, 1))
    };
    let mut moved_ids = moved_ids.chain(difference.moves.iter().filter_map(in_a_unit));
    let is_same_doctest = |other: &String| documented_item(id).is_some_and(|item| documented_item(other) == Some(item));
    let mut changed_files = difference.product.iter().chain(&difference.restored);
    moved_ids.any(|moved| new.contains(&moved))
        || (difference.keeps_examples
            && new.iter().any(is_same_doctest)
            && changed_files.any(|path| has_name(id, file_name(path))))
}

/// The name of the function or type whose example a doctest runs, under cargo or pytest.
fn documented_item(id: &str) -> Option<&str> {
    let in_rust = id.split_once(" doctest ").and_then(|(_, place)| place.split_once(" - "));
    let in_python = id.split_once(".py::").filter(|(_, name)| name.contains('.') && !name.contains('['));
    in_rust.or(in_python)?.1.rsplit([':', '.']).next()
}

/// Whether an entry of `checks.known_failures` names the test `id`: all of it, or whole parts at its start or end.
pub(super) fn is_known(known: &[String], id: &str) -> bool {
    let is_break = |c: char| ".:/>[( ".contains(c);
    // A title is one part, however many words it has.
    let has_titles = id.contains(" > ");
    let starts_a_part =
        |rest: &str| rest.starts_with(is_break) && (!has_titles || !rest.starts_with(' ') || rest.starts_with(" > "));
    let ends_a_part =
        |rest: &str| rest.ends_with(is_break) && (!has_titles || !rest.ends_with(' ') || rest.ends_with(" > "));
    let names = |name: &str, id: &str| {
        id.strip_prefix(name).is_some_and(|rest| rest.is_empty() || starts_a_part(rest))
            || id.strip_suffix(name).is_some_and(ends_a_part)
    };
    // unittest names a file's tests by its module, so that name stands for the file too.
    let module = id.strip_suffix(".py").map(|path| path.replace('/', "."));
    // A test stands for its subtests and parameters.
    let parent = id.split_once("::").and_then(|(_, name)| name.split(['/', '[']).next());
    let mut entries = known.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
    entries.any(|name| {
        name == "*" || [Some(id), module.as_deref(), parent].into_iter().flatten().any(|id| names(name, id))
    })
}

/// In order, each once.
pub(super) fn owned<'a>(ids: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    BTreeSet::from_iter(ids).into_iter().map(Into::into).collect()
}
