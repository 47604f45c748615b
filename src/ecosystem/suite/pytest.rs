//! pytest, read from its verbose progress lines and its short summary.

use super::invoke::Changes;
use super::recognise::Call;
use super::{Results, Scope, Verdict, count_of, pattern, words};

pub(super) fn changes(call: &Call, scope: Scope<'_>) -> Changes {
    let arguments = arguments(scope, "--verbosity=1");
    if call.has("--") { Changes { first: arguments, ..Changes::default() } } else { Changes::last(arguments) }
}

/// One level louder, because a `-q` in the script comes later and takes one away.
pub(super) fn hidden_arguments(scope: Scope<'_>) -> Vec<String> {
    arguments(scope, "--verbosity=2")
}

fn arguments(scope: Scope<'_>, verbosity: &str) -> Vec<String> {
    let mut arguments = words([verbosity, "-rfE", "--maxfail=0", "--continue-on-collection-errors"]);
    // Dependencies that were fetched for the change lie there, and many ship tests of their own.
    arguments.push("--ignore=__pypackages__".into());
    // `-k` narrows whatever paths the command names, where more paths would widen the run.
    let expression = match scope {
        Scope::All => None,
        Scope::Only(ids) => {
            let mut each: Vec<_> = ids.iter().map(|id| keywords(id)).collect();
            each.dedup();
            each.into_iter().collect::<Option<Vec<_>>>().map(|each| each.join(" or "))
        }
        Scope::Filter(text) if pattern!(r"^(not )?\w+( (and|or)( not)? \w+)*$").is_match(text) => Some(text.into()),
        Scope::Filter(text) => keywords(text),
    };
    arguments.extend(expression.into_iter().flat_map(|expression| ["-k".into(), expression]));
    arguments
}

fn keywords(id: &str) -> Option<String> {
    let without_parameters = id.split('[').next()?.trim_end_matches('/');
    let names = pattern!(r"\w+(?:\.py\b)?").find_iter(without_parameters.rsplit('/').next()?);
    let names: Vec<_> = names.map(|name| name.as_str()).filter(|name| !matches!(*name, "and" | "or" | "not")).collect();
    (!names.is_empty()).then(|| format!("({})", names.join(" and ")))
}

pub(super) fn read(output: &str) -> Option<Results> {
    // A session inside a test's captured output belongs to that test.
    let (mut sessions, mut depth, mut start) = (Vec::new(), 0_usize, 0);
    for mark in pattern!(r"(?m)^=+ (?:(test session starts)|.* in [\d.]+s(?: \(.*\))?) =+$").captures_iter(output) {
        let whole = mark.get(0)?;
        if mark.get(1).is_some() {
            start = if depth == 0 { whole.start() } else { start };
            depth += 1;
        } else if depth > 0 {
            depth -= 1;
            sessions.extend((depth == 0).then(|| session(&output[start..whole.end()])));
        } else if let Some(last) = sessions.last_mut() {
            // The end that was read before this one was something that a test printed.
            *last = session(&output[start..whole.end()]);
        }
    }
    sessions.extend((depth > 0).then(|| session(&output[start..])));
    // Dots name no test. They are what is left when a tool such as tox withholds the environment.
    if pattern!(r"(?m)^\S+\.py [.FEsxX]+ +\[ *\d+%\]$").is_match(output) && !output.contains(" PASSED") {
        sessions.retain(|session| session.complete);
    }
    let conftest = pattern!(r"(?m)^ImportError while loading conftest").is_match(output);
    let broken = || Results { unloaded: ["conftest.py".into()].into(), complete: false, ..Results::of("pytest") };
    sessions.into_iter().reduce(Results::merge).or_else(|| conftest.then(broken))
}

fn session(text: &str) -> Results {
    let mut results = Results::of("pytest");
    let details = pattern!(r"(?m)^=+ (ERRORS|FAILURES|PASSES|warnings summary|short test summary info) =+$");
    read_progress(&text[..details.find(text).map_or(text.len(), |found| found.start())], &mut results);
    let summary = text.rsplit_once(" short test summary info ").map_or("", |(_, summary)| summary);
    for line in
        pattern!(r"(?m)^(?:FAILED|ERROR|SUBFAIL(?:ED)?(?: ?\[.*?\])?(?: ?\(.*?\))?) (.+)$").captures_iter(summary)
    {
        let rest = &line[1];
        let mut ends = rest.match_indices(" - ").map(|(at, _)| &rest[..at]).chain([rest]);
        match ends.find(|id| results.tests.contains_key(*id)).or(rest.split(" - ").next()) {
            Some(id) if id.contains("::") => results.record(id.into(), Verdict::Failed),
            Some(file) => drop(results.unloaded.insert(file.into())),
            None => {}
        }
    }
    let end = pattern!(r"(?m)^=+ (.*) in [\d.]+s(?: \(.*\))? =+$").captures_iter(text).last();
    let collected = pattern!(r"(?m)(?:collected (\d+) items?(.*)|workers? \[(\d+) items?\])$").captures(text);
    let expected = collected.and_then(|found| {
        let total: usize = found.get(1).or(found.get(3))?.as_str().parse().ok()?;
        total.checked_sub(count_of(found.get(2).map_or("", |rest| rest.as_str()), "deselected"))
    });
    results.complete = expected == Some(results.tests.len())
        && !pattern!(r"(?m)^!{3,} .* !{3,}$").is_match(summary)
        && end.is_some_and(|end| {
            let failures = ["failed", "error", "errors"].iter().any(|word| count_of(&end[1], word) > 0);
            let passed = results.tests.values().filter(|verdict| **verdict == Verdict::Passed).count();
            failures == results.any_failure() && passed <= count_of(&end[1], "passed")
        });
    results
}

fn read_progress(text: &str, results: &mut Results) {
    let parallel = pattern!(r"^\[gw\d+\] (?:\[.*?\] )?([A-Z]+) (\S.*::.*?)(?: <- \S+)? *$");
    let whole = pattern!(
        r"^([^\s:\[]+(?: [^\s:\[]+)*?\.\w+::[^\s\[]+\[.*?\])(?: <- \S+)? (?:PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: .*)?$"
    );
    let start =
        pattern!(r"^([^\s:\[]+(?: [^\s:\[]+)*?\.\w+::[^\s\[]+(?:\[(?:\[[^\[\]]*\]|.)*?\])?)(?: <- \S+)?(?: (.*))?$");
    let status = pattern!(r"(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: \(.*)? *(?:\[[ \d/%]+\])?$");
    // With `-s` or live logs, the status comes some lines after the name, and the last one is pytest's own.
    let mut current: Option<(String, Option<Verdict>)> = None;
    let mut settle = |test: Option<(String, Option<Verdict>)>| {
        if let Some((id, Some(verdict))) = test {
            results.record(id, verdict);
        }
    };
    for line in text.lines() {
        if let Some(found) = parallel.captures(line) {
            settle(Some((found[2].into(), verdict(&found[1]))));
            continue;
        }
        if let Some(found) = whole.captures(line).or_else(|| start.captures(line))
            && current.as_ref().is_none_or(|(id, _)| *id != found[1])
        {
            settle(current.replace((found[1].into(), None)));
        }
        if let (Some((_, known)), Some(found)) = (&mut current, status.captures(line)) {
            *known = verdict(&found[1]);
        }
    }
    settle(current);
}

fn verdict(word: &str) -> Option<Verdict> {
    match word {
        "PASSED" => Some(Verdict::Passed),
        "FAILED" | "ERROR" => Some(Verdict::Failed),
        "SKIPPED" | "XFAIL" | "XPASS" => Some(Verdict::Skipped),
        _ => None,
    }
}
