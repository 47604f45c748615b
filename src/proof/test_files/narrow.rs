//! The overlay, but some of the files that may be product stay as they are changed, save for their inline tests.

use super::inline::graft;
use super::paths::{configures_runner, has_test_name};
use super::split::{Content, FileChange, Split};
use crate::ecosystem::sources::keeps_every_token;
use crate::ecosystem::tree::file_name;
use crate::ecosystem::{is_recipe, is_source};

impl Split {
    pub fn narrow_overlay(&self, product: &[String], changes: &[FileChange]) -> Vec<(String, Content)> {
        let recipes = changes.iter().filter(|it| holds_commands(&it.path) && product.contains(&it.path));
        let recipes: String = recipes.flat_map(|it| it.after.as_deref()).map(String::from_utf8_lossy).collect();
        let names_a_new_file = changes.iter().filter(|change| change.before.is_none()).any(|change| {
            let stem = file_name(&change.path).split('.').next().unwrap_or_default();
            !stem.is_empty() && recipes.contains(stem)
        });
        // A recipe cannot run without the new tests that it names, nor they without what was added for them.
        let is_needed = |change: &&FileChange| match change.before {
            // Its flags may have moved there.
            None if configures_runner(&change.path) => !recipes.is_empty(),
            None => names_a_new_file,
            Some(_) => {
                names_a_new_file && is_source(&change.path) && !has_test_name(&change.path) && change.only_adds()
            }
        };
        let needed: Vec<_> = changes.iter().filter(is_needed).map(|change| &change.path).collect();
        let stays = |path: &String| product.contains(path) || needed.contains(&path);
        let with_earlier_tests = |change: &FileChange| {
            let [old, new] = [&change.before, &change.after].map(|text| text.as_deref().map(String::from_utf8_lossy));
            let mixed = graft(&change.path, &new?, &old?)?;
            Some((change.path.clone(), Content::Mixed(mixed.into())))
        };
        let sources = changes.iter().filter(|change| product.contains(&change.path) && is_source(&change.path));
        let mixed = sources.filter_map(with_earlier_tests);
        self.overlay.iter().filter(|(path, _)| !stays(path)).cloned().chain(mixed).collect()
    }
}

impl FileChange {
    /// Whether the file is new, or has lost nothing.
    pub fn only_adds(&self) -> bool {
        let [old, new] =
            [&self.before, &self.after].map(|text| String::from_utf8_lossy(text.as_deref().unwrap_or_default()));
        keeps_every_token(&old, &new)
    }
}

/// It may set the product's compiler flags too.
pub(crate) fn holds_commands(path: &str) -> bool {
    is_recipe(path) || file_name(path) == "package.json" || path.contains(".cargo/")
}
