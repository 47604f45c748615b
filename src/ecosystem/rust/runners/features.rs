//! The features that a crate's CI never tests without.

use std::collections::BTreeSet;

use crate::ecosystem::ci;
use crate::ecosystem::runners::Project;
use crate::types::text::pattern;

/// As options, each with a space before it.
pub(super) fn in_ci(project: Project<'_>) -> String {
    let is_a_call = pattern!(r#"^(\w+=(\S*|"[^"]*"|'[^']*') +)*cargo (\+stable )?(test|nextest run)"#);
    let lines = ci::jobs(project.files).into_iter().flat_map(|job| job.lines);
    let here = lines.filter(|line| line.folder == project.folder).map(|line| line.text);
    // Features may need the compiler's flags beside them.
    let calls: Vec<_> = here.filter(|text| is_a_call.is_match(text) && !text.contains("--cfg")).collect();
    let is_a_side_run = |call: &str| pattern!(r" --(doc|no-run)\b").is_match(call);
    let has_a_main_run = !calls.iter().all(|call| is_a_side_run(call));
    let main_runs = calls.iter().filter(|call| !has_a_main_run || !is_a_side_run(call));
    let chosen: BTreeSet<_> = main_runs.map(|call| options_of(call)).collect();
    if chosen.len() <= 1 {
        return chosen.into_iter().collect();
    }
    let lists = chosen.iter().filter(|options| !options.contains("--all-features")).map(|options| names_in(options));
    match lists.reduce(|shared, names| &shared & &names) {
        None => " --all-features".into(),
        Some(shared) if shared.is_empty() => String::new(),
        Some(shared) => format!(" --features {}", Vec::from_iter(shared).join(",")),
    }
}

fn options_of(call: &str) -> String {
    let option = pattern!(r#" --(all|no-default)-features| (--features[ =]|-F ?)([\w,/-]+|"[\w,/ -]+"|'[\w,/ -]+')"#);
    option.find_iter(call).map(|found| found.as_str()).collect()
}

fn names_in(options: &str) -> BTreeSet<&str> {
    let words = options.split([' ', ',', '=', '"', '\'']).map(|word| word.trim_start_matches("-F"));
    words.filter(|word| !word.is_empty() && !word.starts_with('-')).collect()
}
