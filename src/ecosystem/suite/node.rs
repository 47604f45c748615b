//! Node's own runner. An id is `file > suite > test`; only TAP and spec output has to do without the file.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use serde::Deserialize;

use super::invoke::{Changes, install};
use super::recognise::Call;
use super::{Results, Scope, Verdict, escaped, pattern, relative, reports_named};

pub(super) fn is_a_file(text: &str) -> bool {
    pattern!(r"^\S+\.[cm]?[jt]sx?$").is_match(text)
}

pub(super) fn changes(call: &Call, scope: Scope<'_>) -> Changes {
    let names = match scope {
        Scope::All => return Changes::default(),
        Scope::Filter(file) if is_a_file(file) => {
            let takes_a_value =
                pattern!(r"^(-r|--(require|import|loader|test-(reporter.*|\w+-pattern|concurrency|timeout)))$");
            return Changes::last(vec![file.into()]).without_operands(call, takes_a_value);
        }
        Scope::Filter(text) => escaped(outermost(text)),
        Scope::Only(ids) => {
            let names: BTreeSet<_> = ids.iter().map(|id| escaped(outermost(id))).collect();
            format!("^({})$", Vec::from_iter(names).join("|"))
        }
    };
    Changes { first: vec![format!("--test-name-pattern={names}")], ..Changes::default() }
}

/// A subtest only runs when the test around it does.
fn outermost(id: &str) -> &str {
    id.split(" > ").find(|part| !is_a_file(part)).unwrap_or(id)
}

/// The `NODE_OPTIONS` that add our reporter. Node wants as many destinations as there are reporters.
pub(super) fn reporter(call: &Call, reports: &Path) -> io::Result<String> {
    let path = install(reports, "reporter.cjs", include_str!("hooks/reporter.cjs"))?;
    let readable = match (call.has("--test-reporter"), call.has("--test-reporter-destination")) {
        (false, _) => " --test-reporter=spec --test-reporter-destination=stdout",
        (true, false) => " --test-reporter-destination=stdout",
        (true, true) => "",
    };
    Ok(format!("--test-reporter={} --test-reporter-destination=stderr{readable}", serde_json::to_string(&path)?))
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Start,
    Test {
        file: String,
        names: Vec<String>,
        failed: bool,
        skipped: bool,
        suite: bool,
        whole_file: bool,
        through_children: bool,
    },
    End,
}

pub(super) fn read_events(reports: &Path, checkout: &Path) -> Option<Results> {
    let read = |log: String| {
        let mut results = Results::of("node");
        for event in log.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            results.complete = matches!(event, Event::End);
            let Event::Test { file, names, failed, skipped, suite, whole_file, through_children } = event else {
                continue;
            };
            let file = relative(&file, checkout);
            let id = format!("{file} > {}", names.join(" > "));
            // A file that exits before its first test is reported as one passing test, which it is not.
            if whole_file || suite {
                let broken = failed && !through_children && !skipped;
                results.unloaded.extend(broken.then_some(if whole_file { file } else { id }));
            } else {
                results.record(id, verdict(failed, skipped));
            }
        }
        results
    };
    reports_named(reports, "node-").into_iter().map(read).reduce(Results::merge)
}

fn verdict(failed: bool, skipped: bool) -> Verdict {
    match (failed, skipped) {
        (_, true) => Verdict::Skipped,
        (true, _) => Verdict::Failed,
        _ => Verdict::Passed,
    }
}

/// Reads TAP or spec output.
pub(super) fn read(output: &str) -> Option<Results> {
    let totals: Vec<_> =
        pattern!(r"(?m)^(#|ℹ) tests (\d+)\n. suites \d+\n. pass \d+\n. fail (\d+)$").captures_iter(output).collect();
    let entries = if &totals.last()?[1] == "#" { tap(output) } else { spec(output) };
    let mut results = Results::of("node");
    let total =
        |group: usize| totals.iter().filter_map(|found| found[group].parse::<u32>().ok()).map(u64::from).sum::<u64>();
    let seen = entries.len() as u64;
    for (id, verdict) in entries {
        if is_a_file(&id) {
            let name = id.rsplit('/').next().unwrap_or(&id);
            results.unloaded.extend((verdict == Verdict::Failed).then(|| name.into()));
        } else {
            results.record(id, verdict);
        }
    }
    results.complete = seen >= total(2) && (total(3) == 0 || results.any_failure());
    Some(results)
}

fn tap(output: &str) -> Vec<(String, Verdict)> {
    let (mut names, mut entries) = (Vec::new(), Vec::new());
    let mut details_end = None;
    for line in output.lines() {
        let (indent, text) = line.split_at(line.len() - line.trim_start_matches(' ').len());
        if let Some(end) = details_end {
            if indent == end && text == "type: 'suite'" {
                entries.pop();
            }
            details_end = details_end.filter(|_| indent != end || text != "...");
        } else if text == "---" {
            details_end = Some(indent);
        } else if let Some(name) = text.strip_prefix("# Subtest: ") {
            names.truncate(indent.len() / 4);
            names.push(name);
        } else if let Some(found) = pattern!(r"^(not )?ok \d+ - .*?( # (?:SKIP|TODO).*)?$").captures(text) {
            names.truncate(indent.len() / 4 + 1);
            let id = names.join(" > ").replace("\\#", "#");
            entries.push((id, verdict(found.get(1).is_some(), found.get(2).is_some())));
        }
    }
    entries
}

fn spec(output: &str) -> Vec<(String, Verdict)> {
    let (mut groups, mut entries) = (Vec::new(), Vec::new());
    let mut repeating = false;
    for line in output.lines() {
        repeating = line == "✖ failing tests:" || (repeating && !line.starts_with("> "));
        let entry = pattern!(r"^( *)([▶✔✖﹣⚠]) (.*?)( \([\d.]+ms\))?( # .*)?$").captures(line);
        let Some(found) = entry.filter(|_| !repeating) else { continue };
        groups.truncate(found[1].len() / 2);
        groups.push(found[3].to_string());
        if &found[2] != "▶" && found.get(4).is_some() {
            entries.push((groups.join(" > "), verdict(&found[2] == "✖", found.get(5).is_some())));
        }
    }
    entries
}
