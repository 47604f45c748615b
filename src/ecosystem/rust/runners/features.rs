//! The features that a crate's CI never tests without.

use std::collections::BTreeSet;

use crate::ecosystem::ci;
use crate::ecosystem::runners::Project;
use crate::ecosystem::steps::Step;
use crate::ecosystem::tree::{folder_of, joined};
use crate::shell::Command;
use crate::types::text::pattern;

/// As an option with a space before it. The default ones stay on, since a call that cannot be read may well use them.
pub(super) fn in_ci(project: Project<'_>) -> String {
    let is_usable = |line: &str| {
        // Features may need the compiler's flags beside them.
        !line.contains("--cfg") && pattern!(r"cargo|make|\.sh").is_match(line)
    };
    let here = ci::steps_of_lines(project.files, is_usable).into_iter().filter(|step| crate_of(step) == project.folder);
    let mut calls: Vec<_> = here.map(|step| step.command).collect();
    let runs_tests =
        pattern!(r"^cargo (\+stable |\+1\S+ |--color \w+ |-\S+ )*(test|nextest run|llvm-cov($| -| nextest| test))");
    // What replaces the default features may not build beside them.
    calls.retain(|call| {
        runs_tests.is_match(&call.texts().join(" ")) && !call.texts().contains(&"--no-default-features")
    });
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

fn crate_of(step: &Step) -> String {
    let line = step.command.texts().join(" ");
    let manifest = pattern!(r"--manifest-path[= ](\S+)").captures(&line);
    joined(&step.folder, manifest.as_ref().map_or("", |found| folder_of(&found[1])))
}

fn features_of(call: &Command) -> BTreeSet<String> {
    let words = call.texts().join("\n");
    let lists = pattern!(r"(?m)^(?:--features[=\n]|-F\n?)([\w,/ -]+)$").captures_iter(&words);
    let names = lists.flat_map(|list| list.extract::<1>().1[0].split([' ', ',']));
    names.filter(|name| !name.is_empty()).map(String::from).collect()
}
