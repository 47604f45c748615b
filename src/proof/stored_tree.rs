use std::sync::Arc;

use crate::ecosystem::tree::TreeFiles;
use crate::git::Store;
use crate::types::text::from_saved;
use crate::types::{Result, TreeId};

type Reader<'a> = Box<dyn Fn(&str) -> Option<String> + 'a>;

/// A tree in the store, for code that knows nothing of git.
pub(crate) struct StoredTree<'a> {
    paths: Arc<Vec<String>>,
    read: Reader<'a>,
}

impl<'a> StoredTree<'a> {
    pub fn open(store: &'a Store, tree: &'a TreeId) -> Result<Self> {
        let paths = Arc::clone(&store.listing(tree)?.paths);
        Ok(Self { paths, read: Box::new(move |path| Some(from_saved(&store.read(tree, path).ok()??))) })
    }

    pub fn files(&self) -> TreeFiles<'_> {
        TreeFiles { paths: &self.paths, read: &self.read }
    }
}
