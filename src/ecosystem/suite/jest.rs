//! jest and vitest, which write the same JSON report, and mocha, for which a hook writes it. An id is `file > suite > test`.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use serde::Deserialize;

use super::invoke::install;
use super::node::is_a_file;
use super::recognise::Runner;
use super::{Results, Scope, Verdict, escaped, relative, reports_named, words};

/// `call` keeps apart the reports of several calls in one command.
pub(super) fn arguments(runner: Runner, scope: Scope<'_>, reports: &Path, call: &str) -> Vec<String> {
    let report = |name: &str| reports.join(format!("{name}-{call}.json")).display().to_string();
    let mut arguments = if runner == Runner::Jest {
        words(["--json", &format!("--outputFile={}", report("jest"))])
    } else {
        words(["--reporter=default", "--reporter=json", &format!("--outputFile.json={}", report("vitest"))])
    };
    let title = |id: &str| escaped(id.rsplit(" > ").next().unwrap_or(id));
    match scope {
        Scope::All => {}
        Scope::Only(ids) => {
            let files: BTreeSet<_> = ids.iter().filter_map(|id| id.split(" > ").next()).collect();
            // Whole files run, because `-t` would report the tests that it leaves out as skipped.
            arguments.extend(files.into_iter().map(|file| file_pattern(runner, file)));
        }
        Scope::Filter(file) if is_a_file(file) => arguments.push(file_pattern(runner, file)),
        Scope::Filter(text) => arguments.push(format!("--testNamePattern={}", title(text))),
    }
    arguments
}

/// The file's name alone, because the runner may start in any folder of the repository.
fn file_pattern(runner: Runner, file: &str) -> String {
    let name = file.rsplit('/').next().unwrap_or(file).trim_start_matches('-');
    if runner == Runner::Jest { escaped(name) } else { name.into() }
}

/// The `NODE_OPTIONS` that keep a runner from stopping early, and hand one that a script starts its arguments.
pub(super) fn hook(scope: Scope<'_>, reports: &Path) -> io::Result<String> {
    let of = |runner| arguments(runner, scope, reports, "{pid}");
    let for_mocha = match scope {
        Scope::Filter(text) if !is_a_file(text) => words(["--fgrep", text.rsplit(" > ").next().unwrap_or(text)]),
        _ => Vec::new(),
    };
    let all = serde_json::json!({ "jest": of(Runner::Jest), "vitest": of(Runner::Vitest), "mocha": for_mocha });
    install(reports, "arguments.json", &all.to_string())?;
    install(reports, "mocha.cjs", include_str!("hooks/mocha.cjs"))?;
    let path = install(reports, "arguments.cjs", include_str!("hooks/arguments.cjs"))?;
    Ok(format!("--require={}", serde_json::to_string(&path)?))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    num_total_tests: usize,
    #[serde(default)]
    was_interrupted: bool,
    test_results: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    assertion_results: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
}

pub(super) fn read(reports: &Path, checkout: &Path) -> Vec<Results> {
    let of = |runner: &'static str| {
        reports_named(reports, runner).into_iter().map(move |text| read_report(runner, &text, checkout))
    };
    of("jest").chain(of("vitest")).chain(of("mocha")).collect()
}

fn read_report(runner: &str, text: &str, checkout: &Path) -> Results {
    let mut results = Results::of(runner);
    let Ok(report) = serde_json::from_str::<Report>(text) else { return Results { complete: false, ..results } };
    let seen: usize = report.test_results.iter().map(|file| file.assertion_results.len()).sum();
    results.complete = seen == report.num_total_tests && !report.was_interrupted;
    for file in report.test_results {
        let path = relative(&file.name, checkout);
        if file.status == "failed" && file.assertion_results.iter().all(|test| test.status != "failed") {
            results.unloaded.insert(path.clone());
        }
        for Test { ancestor_titles, title, status } in file.assertion_results {
            let names =
                [path.clone()].into_iter().chain(ancestor_titles).chain([title]).filter(|name| !name.is_empty());
            let verdict = match status.as_str() {
                "passed" => Verdict::Passed,
                "failed" => Verdict::Failed,
                _ => Verdict::Skipped,
            };
            results.record(names.collect::<Vec<_>>().join(" > "), verdict);
        }
    }
    results
}
