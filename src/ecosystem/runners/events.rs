//! The reports that our own hooks write: one file for each start of a runner, and one JSON event on each line.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::finished_run::FinishedRun;
use crate::ecosystem::results::{Results, TestStatus};

/// Paths are absolute, also at the start of an id.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    Start { runner: String },
    Running(Test),
    Test(Test),
    Unloaded { name: String, failure: Option<String> },
    PassedWhole { name: String },
    End { complete: bool },
}

#[derive(Deserialize)]
struct Test {
    id: String,
    file: Option<String>,
    status: Option<TestStatus>,
    #[serde(default)]
    failed_subtests: Vec<String>,
    #[serde(default)]
    skipped_subtests: usize,
    failure: Option<String>,
}

pub(crate) fn read(run: &FinishedRun<'_>) -> Vec<Results> {
    run.reports_of("events").iter().map(|report| read_report(&report.text, run)).collect()
}

fn read_report(text: &str, run: &FinishedRun<'_>) -> Results {
    let mut results = Results::default();
    let mut running = BTreeMap::new();
    let mut is_damaged = false;
    for line in text.lines() {
        match serde_json::from_str(line) {
            Ok(Event::Start { runner }) => results.runner = Some(runner),
            Ok(Event::Running(test)) => drop(running.insert(test.id.clone(), test)),
            Ok(Event::Test(test)) => {
                running.remove(&test.id);
                record(&mut results, test, run);
            }
            Ok(Event::Unloaded { name, failure }) => {
                results
                    .record_unloaded(run.relative(&name), failure.map(|text| run.without_checkout(&text)).as_deref());
            }
            Ok(Event::PassedWhole { name }) => drop(results.passed_whole.insert(run.relative(&name))),
            Ok(Event::End { complete }) => results.complete = complete,
            Err(_) => is_damaged = true,
        }
    }
    results.complete &= running.is_empty() && !is_damaged;
    for test in running.into_values() {
        record(&mut results, test, run);
    }
    results
}

fn record(results: &mut Results, test: Test, run: &FinishedRun<'_>) {
    // A test that never ended hung, or took the runner with it.
    let result = results.record(run.relative(&test.id), test.status.unwrap_or(TestStatus::Failed));
    result.file = test.file.map(|file| run.relative(&file)).filter(|file| !file.starts_with('/'));
    result.failed_subtests.extend(test.failed_subtests);
    result.skipped_subtests += test.skipped_subtests;
    result.note_failure(test.failure.map(|text| run.without_checkout(&text)).as_deref());
}
