//! Paths that macOS and Windows take for one.

use std::collections::{BTreeSet, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::{Change, Store};
use crate::ecosystem::tree::folders;
use crate::types::{Result, TreeId};

impl Store {
    /// The files and folders that `changes` add to make `tree`, and that differ from another only in case or in how an
    /// accent is spelt. Each is given as `new and other`.
    pub fn case_conflicts(&self, changes: &[Change], tree: &TreeId) -> Result<Vec<String>> {
        let added: BTreeSet<&str> =
            changes.iter().filter(|change| change.before.is_none()).map(|change| change.path.as_str()).collect();
        if added.is_empty() {
            return Ok(Vec::new());
        }
        let entries = self.entries(tree)?;
        let with_folders = |path| folders(path).chain([path]);
        let old = entries.iter().map(|(path, _)| path.as_str()).filter(|path| !added.contains(path));
        let old: BTreeSet<&str> = old.flat_map(with_folders).collect();
        let mut spellings: HashMap<String, &str> = old.iter().map(|path| (folded(path), *path)).collect();
        let mut conflicts: Vec<(&str, &str)> = Vec::new();
        for path in &added.into_iter().flat_map(with_folders).collect::<BTreeSet<_>>() - &old {
            let other = *spellings.entry(folded(path)).or_insert(path);
            if other != path && !conflicts.iter().any(|(outer, _)| folders(path).any(|folder| folder == *outer)) {
                conflicts.push((path, other));
            }
        }
        Ok(conflicts.into_iter().map(|(path, other)| format!("{path} and {other}")).collect())
    }
}

fn folded(path: &str) -> String {
    if path.is_ascii() { path.to_ascii_lowercase() } else { path.nfd().flat_map(char::to_lowercase).collect() }
}
