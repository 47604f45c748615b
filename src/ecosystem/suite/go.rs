//! `go test`. An id is `package::Test/subtest`.

use std::collections::BTreeSet;

use super::invoke::Changes;
use super::recognise::Call;
use super::{Results, Scope, Verdict, escaped, pattern, words};

pub(super) const FAIL_FAST: [&str; 3] = ["-failfast", "--failfast", "-failfast=true"];

pub(super) fn changes(call: &Call, scope: Scope<'_>) -> Changes {
    let mut flags = words(["-v"]);
    flags.extend((!call.has("-count")).then(|| "-count=1".into()));
    flags.extend(selection(scope));
    let changes = if call.has("-args") { Changes { first: flags, ..Changes::default() } } else { Changes::last(flags) };
    let mut changes = changes.without(call, &FAIL_FAST);
    // Go selects by package, not by file.
    if let Scope::Filter(text) = scope
        && is_a_path(text)
    {
        let folder = if text.ends_with(".go") { text.rsplit_once('/').map_or("", |(folder, _)| folder) } else { text };
        let packages = call.arguments.iter().filter(|word| word.text.ends_with("..."));
        changes.remove.extend(packages.map(|word| word.span.clone()));
        if !call.arguments.iter().any(|word| word.text.starts_with('.') && !word.text.ends_with("...")) {
            changes.first.push(format!("./{}", folder.trim_start_matches("./")));
        }
    }
    changes
}

/// For `GOFLAGS`, which has no room for a space.
pub(super) fn hidden_flags(scope: Scope<'_>) -> String {
    format!("-v -count=1 {}", selection(scope).unwrap_or_default()).trim_end().into()
}

fn is_a_path(text: &str) -> bool {
    text.ends_with(".go") || (text.contains('/') && !text.contains("::") && !text.starts_with("Test"))
}

fn selection(scope: Scope<'_>) -> Option<String> {
    let name = |id: &str| escaped(id.split_once("::").map_or(id, |(_, name)| name)).replace(char::is_whitespace, "_");
    match scope {
        Scope::All => None,
        Scope::Only(ids) => {
            let tests: BTreeSet<_> = ids.iter().filter_map(|id| name(id).split('/').next().map(String::from)).collect();
            Some(format!("-run=^({})$", Vec::from_iter(tests).join("|")))
        }
        Scope::Filter(text) => (!is_a_path(text)).then(|| format!("-run={}", name(text))),
    }
}

pub(super) fn read(output: &str) -> Option<Results> {
    let output = without_json(output);
    let end = pattern!(r"^(ok  |FAIL|\?   )\t(\S+)(?:\t| \[(?:build|setup) failed\])");
    let mut results = Results::of("go test");
    let (mut running, mut ended, mut packages) = (BTreeSet::new(), Vec::new(), 0);
    for line in output.lines() {
        if let Some(name) = line.strip_prefix("=== RUN   ") {
            running.insert(name);
        } else if let Some(found) = pattern!(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$").captures(line) {
            let (_, [status, name]) = found.extract();
            match status {
                "FAIL" => ended.push((name, Verdict::Failed)),
                _ if !running.contains(name) => {}
                "PASS" => ended.push((name, Verdict::Passed)),
                _ => ended.push((name, Verdict::Skipped)),
            }
        } else if let Some(found) = end.captures(line) {
            packages += 1;
            for (name, _) in &ended {
                running.remove(name);
            }
            // A panic or an exit ends the whole package, and takes the tests after it along.
            results.complete &= running.is_empty();
            ended.extend(std::mem::take(&mut running).into_iter().map(|name| (name, Verdict::Failed)));
            if &found[1] == "FAIL" && ended.iter().all(|(_, verdict)| *verdict != Verdict::Failed) {
                results.unloaded.insert(found[2].into());
            }
            ended.drain(..).for_each(|(name, verdict)| results.record(format!("{}::{name}", &found[2]), verdict));
        } else if line.starts_with("panic: ") {
            results.complete = false;
        }
    }
    results.complete &= running.is_empty() && ended.is_empty();
    (packages > 0 || !running.is_empty()).then_some(results)
}

/// `go test -json` wraps the same text, and interleaves the packages.
fn without_json(output: &str) -> String {
    let mut packages = std::collections::BTreeMap::<String, String>::new();
    for line in output.lines() {
        let event =
            line.starts_with("{\"Time\"").then(|| serde_json::from_str::<serde_json::Value>(line).ok()).flatten();
        match event {
            Some(event) => {
                *packages.entry(event["Package"].to_string()).or_default() += event["Output"].as_str().unwrap_or("")
            }
            None => packages.entry(String::new()).or_default().extend([line, "\n"]),
        }
    }
    packages.into_values().collect()
}
