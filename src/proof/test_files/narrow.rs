//! The overlay, but the files that may be product stay as they are changed.

use super::split::{Change, Content, Split};
use crate::ecosystem::is_recipe;
use crate::ecosystem::tree::file_name;

pub(super) fn narrowed(split: &Split, changes: &[Change]) -> Vec<(String, Content)> {
    let is_overlaid = |change: &&Change| split.overlay.iter().any(|(path, _)| path == change.path);
    let removed = changes.iter().filter(|change| change.old.is_none()).filter(is_overlaid);
    let new_tests: Vec<_> = removed.filter_map(|change| file_name(change.path).split('.').next()).collect();
    let narrow = |(path, content): &(String, Content)| {
        if !split.maybe_product.contains(path) {
            return Some((path.clone(), content.clone()));
        }
        let Change { old, new, .. } = changes.iter().find(|change| change.path == path && is_recipe(path))?;
        let text = without_hunks_that_name(&new_tests, old.unwrap_or_default(), new.unwrap_or_default());
        if Some(&*text) == *new { None } else { Some((path.clone(), Content::Mixed(text.into()))) }
    };
    split.overlay.iter().filter_map(narrow).collect()
}

/// A recipe cannot run a new test that is not there.
fn without_hunks_that_name(names: &[&str], old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let hunks = similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new).into_iter().map(|hunk| {
        let added = new[hunk.new_range()].concat();
        if names.iter().any(|name| added.contains(name)) { old[hunk.old_range()].concat() } else { added }
    });
    hunks.collect()
}
