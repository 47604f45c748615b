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
        let paths = Arc::clone(&store.listing(tree)?.paths);
        Ok(Self { store, tree, paths, read: Box::new(move |path| Some(from_saved(&store.read(tree, path).ok()??))) })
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
