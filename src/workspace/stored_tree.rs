use std::sync::Arc;

use crate::ecosystem::tree::TreeFiles;
use crate::git::{Mode, Store};
use crate::types::text::from_saved;
use crate::types::{Result, TreeId};

type Reader<'a> = Box<dyn Fn(&str) -> Option<String> + 'a>;

/// A tree in the store, for code that knows nothing of git.
pub(crate) struct StoredTree<'a> {
    pub store: &'a Store,
    tree: &'a TreeId,
    paths: Arc<Vec<String>>,
    read: Reader<'a>,
}

impl<'a> StoredTree<'a> {
    pub fn open(store: &'a Store, tree: &'a TreeId) -> Result<Self> {
        let listing = store.listing(tree)?;
        let paths = Arc::clone(&listing.paths);
        // Git would parse a large folder again for each of its files.
        let read = move |path: &str| {
            let bytes = match listing.find(path).filter(|file| matches!(file.mode, Mode::File | Mode::Executable)) {
                Some(file) => store.blob(&file.entry().id).ok(),
                None => store.read(tree, path).ok()?,
            };
            Some(from_saved(&bytes?))
        };
        Ok(Self { store, tree, paths, read: Box::new(read) })
    }

    /// Its symbolic links, each with the path that it leads to.
    pub fn links(&self) -> Result<Vec<(String, String)>> {
        let mut links = Vec::new();
        for link in self.store.listing(self.tree)?.iter().filter(|file| file.mode == Mode::Symlink) {
            links.extend(self.store.resolve(self.tree, link.path.as_ref())?.map(|target| (link.path.into(), target)));
        }
        Ok(links)
    }

    pub fn files(&self) -> TreeFiles<'_> {
        TreeFiles { paths: &self.paths, read: &self.read }
    }
}
