//! The user's working tree, read as a tree.

use crate::git::Store;
use crate::types::secret_files::SecretFiles;
use crate::types::{Result, TreeId};

#[derive(Default)]
pub(super) struct UsersFiles {
    /// At the last look: their stamp and their tree.
    seen: Option<(u64, TreeId)>,
}

impl UsersFiles {
    /// As they are now, but for the secret and the oversized ones that git does not track.
    pub fn tree(&mut self, store: &Store, secret_files: &SecretFiles, base_tree: &TreeId) -> Result<TreeId> {
        let stamp = store.working_stamp(&store.repo.overlooked()?)?;
        if let Some((_, tree)) = self.seen.as_ref().filter(|(seen, _)| *seen == stamp) {
            return Ok(tree.clone());
        }
        let left_out = store.repo.unserved(|path| secret_files.withholds(path))?;
        let mut absent = store.repo.skipped()?;
        absent.retain(|path| store.repo.root.join(path).symlink_metadata().is_err());
        let tree = store.working_tree(base_tree, &left_out, &absent)?;
        self.seen = Some((stamp, tree.clone()));
        Ok(tree)
    }

    /// Reads every file, as is due before one is written.
    pub fn fresh_tree(&mut self, store: &Store, secret_files: &SecretFiles, base_tree: &TreeId) -> Result<TreeId> {
        self.seen = None;
        self.tree(store, secret_files, base_tree)
    }
}
