//! The events of `go test -json`, after a line with the folder where it ran.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::ecosystem::results::{Results, TestStatus};
use crate::ecosystem::runners::Report;
use crate::types::text::pattern;

pub(super) const RUNNER: &str = "go test";
pub(super) const COMPILE_ERROR: &str = r"^\S+\.go:\d+:\d+: .*";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
}

#[derive(Default)]
struct Package {
    running: BTreeSet<String>,
    /// What each test that has not passed has printed.
    outputs: BTreeMap<String, String>,
    has_tests: bool,
    has_failed_test: bool,
    /// The test binary printed its own last word.
    reached_its_end: bool,
    /// It printed more after that, as a `TestMain` does when its own check fails.
    has_afterword: bool,
    exited_well: bool,
    /// What `go` made of it.
    action: String,
}

pub(super) fn read(report: &Report) -> Results {
    let mut results = Results::of(RUNNER);
    let mut packages = BTreeMap::<String, Package>::new();
    let mut lines = report.text.lines();
    let folder = Path::new(lines.next().unwrap_or_default());
    let mut building = String::new();
    let mut compile_errors = BTreeMap::new();
    for line in lines {
        // Before Go 1.24, a failed build is told in plain text.
        let event = serde_json::from_str(line).unwrap_or_else(|_| Event { output: line.into(), ..Event::default() });
        if event.package.is_empty() {
            // As in `# shop [shop.test]`, or `# shop_test [shop.test]` for the tests outside the package.
            if let Some(found) = pattern!(r"^# (?:\S+ )?\[?([^\s\]]+?)(?:\.test)?\]?\s*$").captures(&event.output) {
                building = found[1].into();
            } else if pattern!(COMPILE_ERROR).is_match(&event.output) {
                compile_errors.entry(building.clone()).or_insert(event.output.clone());
            }
        }
        if event.test.is_empty()
            && let Some(found) = pattern!(r"^FAIL\t(\S+) \[(build|setup) failed\]").captures(&event.output)
        {
            results.record_unloaded(found[1].into(), compile_errors.get(&found[1]).map(String::as_str));
        } else if !event.package.is_empty() {
            packages.entry(event.package.clone()).or_default().note(event, &mut results);
        }
    }
    results.complete = match report.exit_code {
        Some(code) => code == 0 || !packages.is_empty() || !results.unloaded.is_empty(),
        None => false,
    };
    for (name, package) in packages {
        // A panic or an exit ends the whole package, and takes the tests after it along.
        for test in &package.running {
            results.record(format!("{name}::{test}"), TestStatus::Failed).note_failure(package.failure_of(test));
        }
        let came_to_an_end = match package.action.as_str() {
            "" => false,
            "fail" => package.reached_its_end || results.unloaded.contains(&name),
            _ if package.exited_well && !package.reached_its_end => !package.has_tests && has_test_main(folder, &name),
            _ => true,
        };
        results.complete &= came_to_an_end && package.running.is_empty();
        if package.has_afterword && package.has_failed_test {
            results.other_failures.insert(format!("what {name} prints after its tests"));
        }
        if package.action == "fail" && !package.has_failed_test && package.running.is_empty() {
            results.unloaded.insert(name);
        }
    }
    results
}

impl Package {
    fn note(&mut self, event: Event, results: &mut Results) {
        let status = match event.action.as_str() {
            "pass" => TestStatus::Passed,
            "fail" => TestStatus::Failed,
            "skip" => TestStatus::Skipped,
            // A benchmark that passes never says so.
            "run" if !event.test.starts_with("Benchmark") => {
                self.has_tests = true;
                self.running.insert(event.test);
                return;
            }
            "output" if event.test.is_empty() => {
                let is_usual = pattern!(r"^(?:FAIL|ok|exit status|coverage:|\s*$)").is_match(&event.output);
                self.has_afterword |= self.reached_its_end && !is_usual;
                self.reached_its_end |= matches!(event.output.as_str(), "PASS\n" | "FAIL\n");
                self.exited_well |= event.output.starts_with("ok  \t");
                return;
            }
            "output" => {
                self.outputs.entry(event.test).or_default().push_str(&event.output);
                return;
            }
            _ => return,
        };
        if event.test.is_empty() {
            self.action = event.action;
        } else if self.running.remove(&event.test) || status == TestStatus::Failed {
            self.has_failed_test |= status == TestStatus::Failed;
            let result = results.record(format!("{}::{}", event.package, event.test), status);
            if status == TestStatus::Failed {
                result.note_failure(self.failure_of(&event.test));
            } else {
                self.outputs.remove(&event.test);
            }
        }
    }

    /// A test that fails only through its subtests has the first one's failure.
    fn failure_of(&self, test: &str) -> Option<&str> {
        let mut within = self.outputs.iter().filter(|(name, _)| Path::new(name).starts_with(test));
        within.find_map(|(_, output)| complaint(output))
    }
}

/// Nothing marks a failure off from a line of the log, but the log comes first.
fn complaint(output: &str) -> Option<&str> {
    if let Some(panic) = pattern!(r"(?m)^panic: .*").find(output) {
        return Some(panic.as_str());
    }
    let last_entry = pattern!(r"(?m)^ +\S+\.go:\d+:\s|^got:").find_iter(output).last()?;
    let entry = output[last_entry.start()..].split("\n--- ").next()?;
    // testify starts with the stack, and ends with the test's name.
    let from_testify =
        pattern!(r"(?s)\tError: +\t(.*?)\n\s+\t(?:Test|Diff):").captures(entry).and_then(|found| found.get(1));
    Some(from_testify.map_or(entry, |message| message.as_str()))
}

/// A `TestMain` may choose to run no test, as where a database is missing. An exit from anywhere else is no choice.
fn has_test_main(start: &Path, package: &str) -> bool {
    let Some(module) = start.ancestors().find(|folder| folder.join("go.mod").exists()) else { return false };
    let endings = package.match_indices('/').map(|(at, _)| &package[at + 1..]).chain([""]);
    let folder = endings.map(|ending| module.join(ending)).find(|folder| folder.is_dir());
    let files = folder.into_iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let mut tests = files.filter(|path| path.is_file() && path.to_string_lossy().ends_with("_test.go"));
    tests.any(|path| fs::read_to_string(path).is_ok_and(|text| text.contains("func TestMain(")))
}
