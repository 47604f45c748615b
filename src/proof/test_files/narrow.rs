//! The overlay, but the files that may be product stay as they are changed.

use std::collections::BTreeSet;

use super::paths::{configures_runner, has_test_name};
use super::split::{Content, FileChange, Split};
use crate::ecosystem::tree::file_name;
use crate::ecosystem::{is_recipe, is_source};

impl Split {
    pub fn narrow_overlay(&self, changes: &[FileChange]) -> Vec<(String, Content)> {
        let recipes = changes.iter().filter(|it| holds_commands(&it.path) && self.maybe_product.contains(&it.path));
        let recipes: String = recipes.flat_map(|it| it.after.as_deref()).map(String::from_utf8_lossy).collect();
        let names_a_new_file = changes.iter().filter(|change| change.before.is_none()).any(|change| {
            let stem = file_name(&change.path).split('.').next().unwrap_or_default();
            !stem.is_empty() && recipes.contains(stem)
        });
        // A recipe cannot run without the new tests that it names, nor they without what was added for them.
        let is_needed = |FileChange { path, before, after }: &FileChange| match (before, after) {
            (Some(old), Some(new)) => is_source(path) && !has_test_name(path) && lines(old).is_subset(&lines(new)),
            _ => before.is_none() && !configures_runner(path),
        };
        let needed: Vec<_> = changes.iter().filter(|it| names_a_new_file && is_needed(it)).map(|it| &it.path).collect();
        let stays = |path: &String| self.maybe_product.contains(path) || needed.contains(&path);
        self.overlay.iter().filter(|(path, _)| !stays(path)).cloned().collect()
    }
}

/// It may set the product's compiler flags too.
pub(crate) fn holds_commands(path: &str) -> bool {
    is_recipe(path) || file_name(path) == "package.json" || path.contains(".cargo/")
}

fn lines(text: &[u8]) -> BTreeSet<&[u8]> {
    text.split(|byte| *byte == b'\n').collect()
}
