//! Paths that macOS and Windows take for one.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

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
        let listing = self.listing(tree)?;
        let with_folders = |path| folders(path).chain([path]);
        let wanted: HashSet<String> = added.iter().flat_map(|path| with_folders(path)).map(folded).collect();
        // Only a folder that is spelt like one on the way to a new file is looked into.
        let mut old = BTreeSet::new();
        let mut left = vec![""];
        while let Some(folder) = left.pop() {
            for path in listing
                .children(folder)
                .into_iter()
                .map(|child| child.path)
                .filter(|path| wanted.contains(&folded(path)))
            {
                if listing.find(path).into_iter().chain(listing.under(path)).any(|file| !added.contains(file.path)) {
                    old.insert(path);
                    left.push(path);
                }
            }
        }
        let mut spellings: HashMap<String, &str> = old.iter().map(|path| (folded(path), *path)).collect();
        let mut conflicts = BTreeMap::new();
        for path in &added.into_iter().flat_map(with_folders).collect::<BTreeSet<_>>() - &old {
            let other = *spellings.entry(folded(path)).or_insert(path);
            if other != path && !folders(path).any(|folder| conflicts.contains_key(folder)) {
                conflicts.insert(path, other);
            }
        }
        Ok(conflicts.into_iter().map(|(path, other)| format!("{path} and {other}")).collect())
    }
}

fn folded(path: &str) -> String {
    if path.is_ascii() { path.to_ascii_lowercase() } else { path.nfd().flat_map(char::to_lowercase).collect() }
}
