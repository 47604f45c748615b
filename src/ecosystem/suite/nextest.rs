//! cargo-nextest. An id is `binary test`, as nextest prints it.

use super::invoke::Changes;
use super::recognise::Call;
use super::{Results, Scope, Verdict, cargo, count_of, pattern, words};

pub(super) fn changes(call: &Call, scope: Scope<'_>) -> Changes {
    let decided = call.has("--no-fail-fast") || call.has("--max-fail");
    let mut first = if decided { Vec::new() } else { words(["--no-fail-fast"]) };
    let plain =
        |name: &str| name.replace(|character: char| !character.is_alphanumeric() && !"_:#".contains(character), "");
    let expression = match scope {
        Scope::All => None,
        Scope::Only(ids) => {
            let each = ids.iter().map(|id| format!("test(={})", plain(id.rsplit(' ').next().unwrap_or(id))));
            Some(each.collect::<Vec<_>>().join(" | "))
        }
        Scope::Filter(text) => {
            Some(plain(&cargo::filter(text))).filter(|name| !name.is_empty()).map(|name| format!("test(~{name})"))
        }
    };
    first.extend(expression.into_iter().flat_map(|expression| ["-E".into(), expression]));
    Changes { first, ..Changes::default() }.without(call, &["--fail-fast", "--ff"])
}

pub(super) fn read(output: &str) -> Option<Results> {
    let mut results = Results::of("nextest");
    if !pattern!(r"(?m)^ +Starting \d+ tests? across ").is_match(output) {
        let unloaded = cargo::uncompiled(output);
        let ours = !unloaded.is_empty() && output.contains("--no-run --message-format");
        return ours.then_some(Results { unloaded, complete: false, ..results });
    }
    // The status ends in column 12. What tests print is indented, and so does not line up.
    let status = pattern!(r"(?m)^([ A-Z\d/+-]{12}) \[[ \d.s>]+\] (?:\([ \d/─]+\) )?(\S+ \S.*)$");
    let mut retried = Vec::new();
    for found in status.captures_iter(output) {
        let id = found[2].to_string();
        match found[1].split_whitespace().collect::<Vec<_>>()[..] {
            ["PASS" | "LEAK"] => results.record(id, Verdict::Passed),
            ["TRY", _, "PASS" | "LEAK"] => retried.push(id),
            ["SKIP"] => results.record(id, Verdict::Skipped),
            ["SLOW" | "START" | "TERMINATING" | "RETRY" | "DELAY" | "FLAKY" | "SETUP", ..] | [.., "SLOW"] | [] => {}
            _ => results.record(id, Verdict::Failed),
        }
    }
    // A pass on a later try only stands if nextest does not list the test again among its final failures.
    let last_words = output.rsplit_once("\n     Summary [").map_or("", |(_, rest)| rest);
    let failed_in_the_end =
        |id: &String| last_words.lines().any(|line| line.ends_with(&format!(" {id}")) && !line.contains("FLAKY"));
    results.tests.extend(retried.into_iter().filter(|id| !failed_in_the_end(id)).map(|id| (id, Verdict::Passed)));
    let summaries: Vec<_> =
        pattern!(r"(?m)^     Summary \[.*?\] \d+ tests? run: (.*)$").captures_iter(output).collect();
    let passed = summaries.iter().fold(0, |sum, summary| count_of(&summary[1], "passed").saturating_add(sum));
    results.complete = !summaries.is_empty()
        && passed == results.tests.values().filter(|verdict| **verdict == Verdict::Passed).count();
    Some(results)
}
