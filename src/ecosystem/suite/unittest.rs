//! Python's unittest and Django's runner.
//!
//! A test's prints land between its name and its status, so the status line is not believed about a failure:
//! the list of failures at the end is.

use std::io;
use std::path::Path;

use super::invoke::{Changes, install};
use super::recognise::{Call, Runner};
use super::{Results, Scope, Verdict, pattern, words};

pub(super) fn changes(call: &Call, scope: Scope<'_>) -> Changes {
    let mut last = if call.runner == Runner::Django { words(["-v", "2"]) } else { words(["-v"]) };
    let patterns = patterns(scope);
    let mut changes = Changes::default().without(call, &["-f", "--failfast"]);
    if !patterns.is_empty() {
        // Patterns add up, so the command's own would widen the selection again.
        let own = call.arguments.windows(2).filter(|pair| pair[0].text == "-k");
        changes.remove.extend(own.map(|pair| pair[0].span.start..pair[1].span.end));
    }
    last.extend(patterns.into_iter().flat_map(|pattern| ["-k".into(), pattern]));
    Changes { last, ..changes }
}

/// For an interpreter that a script starts: the folder to add to `PYTHONPATH`.
pub(super) fn hook(scope: Scope<'_>, reports: &Path) -> io::Result<String> {
    install(reports, "unittest.json", &serde_json::to_string(&patterns(scope))?)?;
    install(reports, "sitecustomize.py", include_str!("hooks/sitecustomize.py"))?;
    Ok(reports.join("hooks").to_string_lossy().into_owned())
}

fn patterns(scope: Scope<'_>) -> Vec<String> {
    match scope {
        Scope::All => Vec::new(),
        Scope::Only(ids) => ids.iter().map(|id| format!("*{id}")).collect(),
        Scope::Filter(text) => {
            // How much of a path is in a module's name depends on where discovery starts.
            let name = text.trim_end_matches('/').rsplit('/').next().unwrap_or(text);
            vec![format!("*{}*", pattern!(r"\.py(::|$)|::").replace_all(name, ".*"))]
        }
    }
}

pub(super) fn read(output: &str) -> Option<Results> {
    let end = pattern!(r"(?m)^-{70}\nRan (\d+) tests? in [\d.]+s\n\n(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$");
    let mut runs = Vec::new();
    let mut start = 0;
    for found in end.captures_iter(output) {
        let whole = found.get(0)?;
        let (mut results, started) = run(&output[start..whole.start()], true);
        let counts = found.get(3).map_or("", |counts| counts.as_str());
        let skips = results.tests.values().any(|verdict| *verdict == Verdict::Skipped);
        let ran = found[1].parse().unwrap_or(usize::MAX);
        // Python 3.12.1 leaves skipped tests out of its count.
        let agrees = started == ran || (skips && started > ran);
        results.complete = agrees && (&found[2] == "FAILED") == results.any_failure() && (!skips || !counts.is_empty());
        let listed = pattern!(r"(?m)^={70}\n(FAIL|ERROR): ").find_iter(&output[start..whole.start()]).count();
        let counted = pattern!(r"(?:^|, )(?:failures|errors)=(\d{1,9})").captures_iter(counts);
        results.complete &= listed >= counted.filter_map(|count| count[1].parse::<usize>().ok()).sum::<usize>();
        // A run that could not be made verbose names no test, and is left to its exit code.
        runs.extend((started > 0 || ran == 0).then_some(results));
        start = whole.end();
    }
    let (cut_short, started) = run(&output[start..], false);
    runs.extend((started > 0 || cut_short.any_failure()).then_some(Results { complete: false, ..cut_short }));
    runs.into_iter().reduce(Results::merge)
}

/// The results of one run, and how many tests it started.
fn run(text: &str, ended: bool) -> (Results, usize) {
    let mut results = Results::of("unittest");
    let failure = pattern!(r"(?m)^={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([^\s()]+)\)");
    for found in failure.captures_iter(text) {
        match (&found[1], &found[2]) {
            (module, owner) if owner.starts_with("unittest.loader.") => drop(results.unloaded.insert(module.into())),
            (name, owner) if is_fixture(name) => drop(results.unloaded.insert(owner.into())),
            (name, owner) => results.record(id(name, owner), Verdict::Failed),
        }
    }
    let heading = pattern!(r"(?m)([\w.]+) \(([^\s()]+)\)( \.\.\. |\n(?:Doctest: )?)");
    let progress = &text[..failure.find_iter(text).map(|found| found.start()).next().unwrap_or(text.len())];
    let mut headings = Vec::new();
    for found in heading.captures_iter(progress) {
        let (Some(whole), owner) = (found.get(0), &found[2]) else { continue };
        let before = progress[..whole.start()].rsplit('\n').next().unwrap_or("");
        // Since Python 3.11 the brackets end with the name, which tells it from a print without a line end before it.
        let method = owner.rsplit_once('.').map(|(_, method)| method).filter(|method| found[1].ends_with(method));
        let name = method.unwrap_or(&found[1]);
        let older = (name.starts_with("test") || name == "runTest") && owner.contains('.');
        let known = method.is_some() || older || is_fixture(name) || found[3].contains("Doctest");
        let from_a_subtest = before == "  ";
        if (known || owner.starts_with("unittest.loader.")) && !from_a_subtest {
            headings.push((whole.range(), name.to_string(), owner.to_string()));
        }
    }
    let mut started = 0;
    for (at, (span, name, owner)) in headings.iter().enumerate() {
        let next = headings.get(at + 1).map(|(next, ..)| next.start);
        let said = &progress[span.end..next.unwrap_or(progress.len())];
        started += usize::from(!is_fixture(name));
        if is_fixture(name) || owner.starts_with("unittest.loader.") {
            continue;
        }
        let own = said.lines().filter(|line| !pattern!(r"^  \S+ \(\S+\) [(\[]").is_match(line));
        let status = pattern!(r#"(ok|FAIL|ERROR|skipped ['"].*['"]|expected failure|unexpected success)$"#);
        let statuses: Vec<_> = own.filter_map(|line| status.find(line)).map(|found| found.as_str()).collect();
        let verdict = match statuses.last().copied() {
            _ if statuses.iter().any(|word| word.starts_with("skipped") || *word == "expected failure") => {
                Verdict::Skipped
            }
            Some("unexpected success") => Verdict::Failed,
            _ if ended => Verdict::Passed,
            Some("ok") if next.is_some() && statuses.len() == 1 => Verdict::Passed,
            _ => Verdict::Failed,
        };
        results.record(id(name, owner), verdict);
    }
    (results, started)
}

fn is_fixture(name: &str) -> bool {
    matches!(name, "setUpClass" | "tearDownClass" | "setUpModule" | "tearDownModule")
}

fn id(name: &str, owner: &str) -> String {
    if owner.ends_with(&format!(".{name}")) { owner.into() } else { format!("{owner}.{name}") }
}
