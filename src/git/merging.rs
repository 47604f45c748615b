//! A merge, made with no checkout.

use super::Store;
use super::program::fields;
use crate::types::{CommitId, Error, Result, TreeId};

pub(crate) enum Merge {
    Clean(TreeId),
    /// The paths that conflict.
    Conflicts(Vec<String>),
}

impl Store {
    pub fn merge(&self, base: &CommitId, head: &CommitId) -> Result<Merge> {
        if self.repo.merge_base(base, head)?.as_ref() == Some(base) {
            return self.tree_of(head).map(Merge::Clean);
        }
        let merged =
            self.git.attempt(&["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", base, head])?;
        let mut fields = fields(&merged.stdout).map(|field| String::from_utf8_lossy(field).into_owned());
        match (merged.code(), fields.next()) {
            (Some(0), Some(tree)) => Ok(Merge::Clean(TreeId::new(tree))),
            (Some(1), Some(_)) => Ok(Merge::Conflicts(fields.collect())),
            _ => Err(Error::outside(format!("git merge-tree failed: {}", merged.complaint()))
                .with_hint("proving a merge needs git 2.38 or later")),
        }
    }
}
