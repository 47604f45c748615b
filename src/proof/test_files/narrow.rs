//! The overlay, but the files that may be product stay as they are changed.

use std::collections::BTreeSet;

use super::paths::configures_runner;
use super::split::{Change, Split};
use crate::ecosystem::tree::{extension, file_name};
use crate::ecosystem::{is_recipe, is_source};
use crate::types::text::{is_listed, pattern};

pub(super) fn narrow(split: &mut Split, changes: &[Change]) {
    let doubtful = split.maybe_product.clone();
    // What tests expect changes together with their input, and with nothing further away.
    split.maybe_product.retain(|path| {
        let is_its_input = |other: &String| !is_source(other) && !holds_commands(other) && home(other) == home(path);
        !is_expected_data(path) || doubtful.iter().all(is_its_input)
    });
    let may_be_product = |path: &str| split.maybe_product.iter().any(|other| other == path);

    let recipes = changes.iter().filter(|change| holds_commands(change.path) && may_be_product(change.path));
    let recipes: String = recipes.filter_map(|change| change.new).collect();
    let names_a_new_file = changes.iter().filter(|change| change.old.is_none()).any(|change| {
        let stem = file_name(change.path).split('.').next().unwrap_or_default();
        !stem.is_empty() && recipes.contains(stem)
    });
    // A recipe cannot run without the new tests that it names, nor they without what was added for them.
    let is_needed = |change: &&Change| match change.old {
        None => !configures_runner(change.path),
        Some(old) => {
            is_listed("h hpp", extension(change.path)) && lines(old).is_subset(&lines(change.new.unwrap_or("")))
        }
    };
    let needed: Vec<_> =
        changes.iter().filter(|change| names_a_new_file && is_needed(change)).map(|it| it.path).collect();
    let restored = split.overlay.iter().filter(|(path, _)| !may_be_product(path) && !needed.contains(&path.as_str()));
    split.narrow_overlay = restored.cloned().collect();
}

fn holds_commands(path: &str) -> bool {
    is_recipe(path) || file_name(path) == "package.json"
}

fn is_expected_data(path: &str) -> bool {
    !is_source(path) && pattern("(?i)expected|golden|snapshot|approved").is_match(path)
}

/// The part of a path before the folder or file that is named as tests' data.
fn home(path: &str) -> &str {
    pattern(r"(?i)[^/]*(fixture|expected|golden|snapshot|approved|cases)")
        .find(path)
        .map_or(path, |found| &path[..found.start()])
}

fn lines(text: &str) -> BTreeSet<&str> {
    text.lines().collect()
}
