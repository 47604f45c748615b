//! The overlay, but the files that may be product stay as they are changed.

use super::split::{Change, Content, Split};
use crate::ecosystem::is_recipe;
use crate::ecosystem::tree::{extension, file_name};
use crate::types::text::is_listed;

pub(super) fn narrowed(split: &Split, changes: &[Change]) -> Vec<(String, Content)> {
    let may_be_product = |path: &str| split.maybe_product.iter().any(|other| other == path);
    let recipes = changes.iter().filter(|change| is_recipe(change.path) && may_be_product(change.path));
    let recipes: String = recipes.filter_map(|change| change.new).collect();
    // A recipe cannot run without the new tests that it names, nor they without their headers.
    let is_named = |change: &&Change| {
        let stem = file_name(change.path).split('.').next().unwrap_or_default();
        change.old.is_none() && !stem.is_empty() && recipes.contains(stem)
    };
    let named: Vec<_> = changes.iter().filter(is_named).map(|change| change.path).collect();
    let is_needed = |path: &str| named.contains(&path) || (!named.is_empty() && is_listed("h hpp", extension(path)));
    split.overlay.iter().filter(|(path, _)| !may_be_product(path) && !is_needed(path)).cloned().collect()
}
