//! The features that a crate's CI never tests without.

use std::collections::BTreeSet;

use crate::ecosystem::ci;
use crate::ecosystem::runners::Project;
use crate::shell::{Command, Script};
use crate::types::text::pattern;

/// As an option with a space before it. The default ones stay on, since a call that cannot be read may well use them.
pub(super) fn in_ci(project: Project<'_>) -> String {
    let lines = ci::jobs(project.files).into_iter().flat_map(|job| job.lines);
    // Features may need the compiler's flags beside them.
    let here = lines.filter(|line| line.folder == project.folder && !line.text.contains("--cfg"));
    let mut calls: Vec<_> = here.flat_map(|line| Script::parse(&line.text).commands).collect();
    calls.retain(|call| pattern!(r"^cargo (\+stable )?(test|nextest run)").is_match(&call.texts().join(" ")));
    let is_a_side_run = |call: &Command| call.texts().iter().any(|word| matches!(*word, "--doc" | "--no-run"));
    if !calls.iter().all(is_a_side_run) {
        calls.retain(|call| !is_a_side_run(call));
    }
    if calls.is_empty() {
        return String::new();
    }
    let with_some = calls.iter().filter(|call| !call.texts().contains(&"--all-features"));
    match with_some.map(features_of).reduce(|shared, own| &shared & &own) {
        None => " --all-features".into(),
        Some(shared) if shared.is_empty() => String::new(),
        Some(shared) => format!(" --features {}", Vec::from_iter(shared).join(",")),
    }
}

fn features_of(call: &Command) -> BTreeSet<String> {
    let words = call.texts().join("\n");
    let lists = pattern!(r"(?m)^(?:--features[=\n]|-F\n?)([\w,/ -]+)$").captures_iter(&words);
    let names = lists.flat_map(|list| list.extract::<1>().1[0].split([' ', ',']));
    names.filter(|name| !name.is_empty()).map(String::from).collect()
}
