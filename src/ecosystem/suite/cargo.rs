//! `cargo test`, with its doctests. An id is `crate source::test`, such as `shop src/lib.rs::tests::total`.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, io};

use super::invoke::{Changes, install};
use super::recognise::Call;
use super::{Results, Scope, Verdict, count_of, pattern, words};
use crate::types::text::shell_word;

pub(super) fn changes(call: &Call, scope: Scope<'_>) -> Changes {
    let first = if call.has("--no-fail-fast") { Vec::new() } else { words(["--no-fail-fast"]) };
    let mut changes = Changes { first, ..Changes::default() }
        .without(call, &["-q", "--quiet", "-v", "-vv", "--verbose", "--format=terse"]);
    let filters: Vec<String> = match scope {
        Scope::All => Vec::new(),
        Scope::Only(ids) => ids.iter().map(|id| name(id).into()).collect(),
        Scope::Filter(text) => match pattern!(r"(?:^|/)tests/([\w-]+)(?:/main)?\.rs$").captures(text) {
            Some(target) => {
                changes.first.extend(words(["--test", &target[1]]));
                Vec::new()
            }
            None => vec![filter(text)],
        },
    };
    if !filters.is_empty() {
        // Filters add up, so the command's own would widen the selection again.
        changes = changes.without_operands(call, takes_a_value()).without(call, &["--exact"]);
        changes.last.extend((!call.has("--")).then(|| "--".into()));
        changes.last.extend(filters);
    }
    changes
}

fn takes_a_value() -> &'static regex::Regex {
    pattern!(concat!(
        "^(-[pFjZ]|--(package|exclude|features|jobs|bin|test|example|bench|profile|target|target-dir|manifest-path",
        "|config|color|message-format|skip|test-threads|format|logfile))$"
    ))
}

/// The part of an id that the test binary knows. rustdoc splits a filter at spaces.
fn name(id: &str) -> &str {
    let name = id.split_once(".rs::").map_or(id, |(_, name)| name);
    name.split_whitespace().rfind(|word| *word != "-").unwrap_or(name)
}

/// A source file stands for its module.
pub(super) fn filter(text: &str) -> String {
    let Some(file) = text.strip_suffix(".rs") else { return name(text).into() };
    match file.trim_end_matches("/mod").rsplit('/').next() {
        Some("lib" | "main") | None => String::new(),
        Some(module) => format!("{module}::"),
    }
}

/// For a cargo that a script starts: shell text that puts a stand-in first on `PATH`.
pub(super) fn shim(reports: &Path) -> io::Result<String> {
    let path = install(reports, "cargo", include_str!("hooks/cargo.sh"))?;
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
    Ok(format!("export PATH={}:\"$PATH\"; ", shell_word(path.trim_end_matches("/cargo"))))
}

pub(super) fn read(output: &str) -> Option<Results> {
    let heading = pattern!(r"(?m)^ +(?:Running (unittests )?(\S+) \((?:.*/)?([\w-]+)-[0-9a-f]{16}\)|Doc-tests (\S+))$");
    let headings: Vec<_> = heading.captures_iter(output).collect();
    let mut results = Results::of("cargo test");
    let (mut package, mut after_a_library) = ("", false);
    for (at, found) in headings.iter().enumerate() {
        let end = headings.get(at + 1).and_then(|next| next.get(0)).map_or(output.len(), |next| next.start());
        let part = |group| found.get(group).map_or("", |part| part.as_str());
        // Cargo does not say whose integration test it runs, but each package starts with its library or its binary.
        let is_library = part(2).ends_with("lib.rs") && !part(1).is_empty();
        if is_library || (part(2) == "src/main.rs" && !after_a_library) {
            package = part(3);
        }
        after_a_library = is_library || (after_a_library && part(2).contains("/bin/"));
        let label = match (part(4), part(1)) {
            ("", "") => format!("{package} {}::", part(2)),
            ("", _) => format!("{} {}::", part(3), part(2)),
            (library, _) => format!("{library} doctest "),
        };
        read_binary(&output[found.get(0)?.end()..end], label.trim_start(), &mut results);
    }
    if headings.is_empty() {
        if pattern!(r"(?m)^running \d+ tests?$").is_match(output) {
            read_binary(output, "", &mut results);
        } else {
            results.unloaded = uncompiled(output);
            results.complete = false;
            return results.any_failure().then_some(results);
        }
    }
    let stopped =
        output.contains("\nerror: test failed") && !pattern!(r"\nerror: \d+ targets? failed").is_match(output);
    results.complete &= !stopped;
    Some(results)
}

pub(super) fn uncompiled(output: &str) -> std::collections::BTreeSet<String> {
    pattern!(r"(?m)^error: could not compile `([^`]+)`").captures_iter(output).map(|found| found[1].into()).collect()
}

fn read_binary(text: &str, label: &str, results: &mut Results) {
    let id = |name: &str| {
        let name = pattern!(r" ?\(line \d+\)| - (should panic|compile fail|compile)$").replace_all(name, "");
        format!("{label}{}", name.trim_end_matches(" -"))
    };
    // A target with `harness = false` says what it likes, and its exit code is its verdict.
    if !pattern!(r"(?m)^running \d+ tests?$").is_match(text) {
        results.unloaded.extend(text.contains("\nerror: test failed").then(|| label.trim_end_matches(':').into()));
        return;
    }
    let (mut announced, mut seen, mut open, mut in_details) = (0_usize, 0, false, false);
    let mut waiting = None;
    for line in text.lines() {
        if let Some(found) = pattern!(r"^running (\d+) tests?$").captures(line).filter(|_| !open) {
            announced = announced.saturating_add(found[1].parse().unwrap_or(0));
            (open, in_details) = (true, false);
        } else if line.starts_with("test result: ") {
            open = false;
        } else if line == "failures:" || line == "successes:" {
            in_details = true;
        } else if open && !in_details {
            let mut status = line;
            if let Some((_, [name, rest])) = pattern!(r"test (\S.*?) \.\.\. (.*)").captures(line).map(|it| it.extract())
            {
                (waiting, status) = (Some(name), rest);
            }
            let verdict = match status {
                _ if status.starts_with("ignored") => Verdict::Skipped,
                _ if status.ends_with("FAILED") || status.starts_with("FAILED") => Verdict::Failed,
                _ if status.ends_with("ok") || status.starts_with("ok") => Verdict::Passed,
                _ => continue,
            };
            if let Some(name) = waiting.take() {
                seen += 1;
                results.record(id(name), verdict);
            }
        }
    }
    // Only this list is believed about failures, because a test that is not captured can print "ok".
    let list = pattern!(r"(?m)^failures:\n((?:    .+\n)+)\ntest result: (FAILED.*)");
    if let Some(found) = list.captures_iter(text).last().filter(|_| !ends_well(text)) {
        found[1].lines().for_each(|name| results.record(id(name.trim()), Verdict::Failed));
        results.complete &= found[1].lines().count() == count_of(&found[2], "failed");
    }
    results.complete &= !open && seen == announced;
}

/// With `--show-output`, a passing test may show the failures of a run of its own.
fn ends_well(text: &str) -> bool {
    let last = text.lines().rfind(|line| line.starts_with("test result: "));
    last.is_some_and(|line| line.starts_with("test result: ok")) && !text.contains("\nerror: ")
}
