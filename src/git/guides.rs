//! The files in which a project tells contributors how to write, in the places where forges look for them.

use super::{Listed, Store};
use crate::types::text::{from_saved, pattern};
use crate::types::{Result, TreeId, limits};

const FOLDERS: [&str; 5] = [".github/", ".gitea/", "", "docs/", "doc/"];
/// A folder of templates has fewer files.
const MOST_IN_A_FOLDER: usize = 100;

pub(crate) struct Guide {
    pub path: String,
    pub text: String,
}

impl Store {
    pub fn contributing_guide(&self, tree: &TreeId) -> Result<Option<Guide>> {
        self.guide(tree, r"contributing(\.(md|markdown|rst|txt|adoc))?")
    }

    /// Of a folder of templates, a forge uses none unless it is asked to, and so only `default` counts.
    pub fn pull_template(&self, tree: &TreeId) -> Result<Option<Guide>> {
        self.guide(tree, r"pull_request_template(/default|/pull_request_template)?(\.(md|txt))?")
    }

    fn guide(&self, tree: &TreeId, name: &str) -> Result<Option<Guide>> {
        let is_named = pattern(&format!("^(?i-u:{name})$"));
        let listing = self.listing(tree)?;
        let fits = |id: &str| self.blob_size(id).is_none_or(|size| size as u64 <= limits::SETTINGS.bytes);
        let in_folder = |folder: &&str| {
            let is_wanted = |path: &str| path.strip_prefix(folder).is_some_and(|name| is_named.is_match(name));
            let children = listing.children(folder.trim_end_matches('/')).into_iter().map(|child| child.path);
            let deeper = |child: &str| listing.under(child).take(MOST_IN_A_FOLDER);
            let mut files = children.flat_map(|child| listing.find(child).into_iter().chain(deeper(child)));
            files.find(|file| is_wanted(file.path) && fits(file.id))
        };
        let Some(Listed { path, .. }) = FOLDERS.iter().find_map(in_folder) else { return Ok(None) };
        Ok(self.read(tree, path)?.map(|bytes| Guide { path: path.into(), text: from_saved(&bytes) }))
    }
}
