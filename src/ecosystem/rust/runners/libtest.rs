//! What `cargo test` prints, doctests included. An id is `crate source::test`, such as `shop src/lib.rs::tests::total`.

use std::collections::{HashMap, HashSet};

use super::panics;
use crate::ecosystem::results::{Results, TestStatus};
use crate::types::text::pattern;

pub(super) const RUNNER: &str = "cargo test";

/// `None` if no test binary started.
pub(super) fn read(output: &str) -> Option<Results> {
    if !output.contains("Running ") && !output.contains("Doc-tests ") {
        return None;
    }
    let heading = pattern!(r"(?m)^ +(?:Running (unittests )?(\S+) \((?:.*/)?([\w-]+)-[0-9a-f]{16}\)|Doc-tests (\S+))$");
    let mut headings = heading.captures_iter(output).peekable();
    headings.peek()?;
    let mut results = Results::of(RUNNER);
    let mut package = "";
    let mut after_a_library = false;
    for (found, text) in headings.zip(heading.split(output).skip(1)) {
        let [unit, source, binary, documented] = [1, 2, 3, 4].map(|at| found.get(at).map_or("", |part| part.as_str()));
        // Cargo does not say whose integration test it runs, but each package starts with its library or its binary.
        let is_library = source.ends_with("lib.rs") && !unit.is_empty();
        if is_library || (source == "src/main.rs" && !after_a_library) {
            package = binary;
        }
        after_a_library = is_library || (after_a_library && source.contains("/bin/"));
        let label = if !documented.is_empty() {
            format!("{documented} doctest ")
        } else if unit.is_empty() {
            format!("{package} {source}::")
        } else {
            format!("{binary} {source}::")
        };
        read_binary(text, label.trim_start(), &mut results);
    }
    let went_on = pattern!(r"\nerror: \d+ targets? failed").is_match(output);
    results.complete &= went_on || !output.contains("\nerror: test failed");
    Some(results)
}

fn read_binary(text: &str, label: &str, results: &mut Results) {
    // A target with `harness = false` says what it likes, and only its exit code counts.
    if !pattern!(r"(?m)^running \d+ tests?$").is_match(text) {
        let list =
            if text.contains("\nerror: test failed") { &mut results.unloaded } else { &mut results.passed_whole };
        list.insert(label.trim_end_matches(':').into());
        return;
    }
    let mut tests = progress(text, results);
    // Only this list is believed about failures, because a test that is not captured can print "ok".
    let list = pattern!(r"(?m)^failures:\n((?:    .+\n)+)\ntest result: FAILED\. \d+ passed; (\d+) failed");
    if !ends_well(text)
        && let Some(found) = list.captures_iter(text).last()
    {
        for name in found[1].lines().map(str::trim) {
            match tests.iter_mut().find(|(known, _)| *known == name) {
                Some((_, status)) => *status = TestStatus::Failed,
                None => results.complete = false,
            }
        }
        results.complete &= found[2].parse() == Ok(found[1].lines().count());
    }
    let outputs = captured_outputs(text);
    let only_compiled = pattern!(r"(?m)^test (\S.*) - compile \.\.\. ").captures_iter(text);
    let only_compiled: HashSet<_> = only_compiled.map(|found| found.extract::<1>().1[0]).collect();
    for (name, status) in tests {
        let id = format!("{label}{}", pattern!(r"( -)? ?\(line \d+\)").replace(name, ""));
        let result = results.record(id, status);
        // `no_run` leaves out the part that tests.
        result.skipped_subtests += usize::from(only_compiled.contains(name));
        if status == TestStatus::Failed {
            let captured = outputs.get(name).and_then(|output| panics::message(output));
            result.note_failure(captured.or_else(|| panics::message_of_thread(text, name)));
        }
    }
}

/// What each failed test printed, by its name.
fn captured_outputs(text: &str) -> HashMap<&str, &str> {
    let heading = pattern!(r"(?m)^---- (.+) stdout ----$");
    let names = heading.captures_iter(text).map(|found| found.extract::<1>().1[0]);
    names.zip(heading.split(text).skip(1)).collect()
}

/// The tests that ended. `results` is told whether that is all of them.
fn progress<'a>(text: &'a str, results: &mut Results) -> Vec<(&'a str, TestStatus)> {
    let start = pattern!(r"test (\S.*?)(?: - (?:should panic|compile fail|compile))? \.\.\. (.*)");
    let mut tests = Vec::new();
    let mut announced = 0_usize;
    let mut is_open = false;
    let mut in_details = false;
    let mut running = None;
    for line in text.lines() {
        if !is_open && let Some(found) = pattern!(r"^running (\d+) tests?$").captures(line) {
            announced = announced.saturating_add(found[1].parse().unwrap_or(0));
            is_open = true;
            in_details = false;
        } else if line.starts_with("test result: ") {
            is_open = false;
        } else if line == "failures:" || line == "successes:" {
            in_details = true;
        } else if is_open && !in_details {
            let mut words = line;
            if let Some((_, [name, rest])) = start.captures(line).map(|found| found.extract()) {
                running = Some(name);
                words = rest;
            }
            if let Some(status) = status_of(words)
                && let Some(name) = running.take()
            {
                tests.push((name, status));
            }
        }
    }
    results.complete &= !is_open && tests.len() == announced;
    tests
}

fn status_of(words: &str) -> Option<TestStatus> {
    let says = |word: &str| words.starts_with(word) || words.ends_with(word);
    if words.starts_with("ignored") {
        Some(TestStatus::Skipped)
    } else if says("FAILED") {
        Some(TestStatus::Failed)
    } else if says("ok") {
        Some(TestStatus::Passed)
    } else {
        None
    }
}

/// With `--show-output`, a passing test may show the failures of a run of its own.
fn ends_well(text: &str) -> bool {
    let last = text.lines().rfind(|line| line.starts_with("test result: "));
    last.is_some_and(|line| line.starts_with("test result: ok")) && !text.contains("\nerror: ")
}
