//! A merge, made with no checkout.

use super::Store;
use super::program::fields;
use crate::types::text::pattern;
use crate::types::{CommitId, Error, Merge, Result, TreeId};

impl Store {
    pub fn merge(&self, base: &CommitId, head: &CommitId) -> Result<Merge> {
        if self.is_ancestor(base, head)? {
            return Ok(Merge { tree: self.tree_of(head)?, conflicts: Vec::new() });
        }
        let git = self.git.clone().config(["merge.conflictStyle=diff3"]);
        let merged = git.attempt(&["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", base, head])?;
        let mut fields = fields(&merged.stdout).map(|field| String::from_utf8_lossy(field).into_owned());
        let (Some(code @ (0 | 1)), Some(tree)) = (merged.code(), fields.next()) else {
            return Err(Error::outside(format!("git merge-tree failed: {}", merged.complaint()))
                .with_hint("proving a merge needs git 2.38 or later"));
        };
        let mut conflicts: Vec<_> = fields.collect();
        // Git names no file where only the renaming of folders conflicts.
        if code == 1 && conflicts.is_empty() {
            conflicts.push("a renamed folder".into());
        }
        Ok(Merge { tree: TreeId::new(tree), conflicts })
    }

    /// A commit counts as its own ancestor. One that is not here is nobody's.
    pub fn is_ancestor(&self, earlier: &CommitId, later: &CommitId) -> Result<bool> {
        Ok(self.git.attempt(&["merge-base", "--is-ancestor", "--end-of-options", earlier, later])?.succeeded())
    }
}

/// Only those of [`Store::merge`], which name commits. A manual or a test may hold others.
pub(crate) fn has_conflict_markers(text: &str) -> bool {
    pattern!(r"(?m)^((<{7,}|>{7,}) [0-9a-f]{40}|\|{7,} [0-9a-f]{7})").is_match(text)
}
