//! The files in which a project tells contributors how to write, in the places where forges look for them.

use super::Store;
use crate::types::text::{from_saved, pattern};
use crate::types::{Result, TreeId, limits};

const FOLDERS: [&str; 5] = [".github/", ".gitea/", "", "docs/", "doc/"];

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
        let entries = self.entries(tree)?;
        let folder_of = |path: &str| {
            FOLDERS.iter().position(|folder| path.strip_prefix(folder).is_some_and(|name| is_named.is_match(name)))
        };
        let fits = |id: &str| self.blob_size(id).is_none_or(|size| size as u64 <= limits::SETTINGS.bytes);
        let found = entries.iter().filter_map(|(path, entry)| Some((folder_of(path)?, path, entry)));
        let Some((_, path, _)) = found.filter(|(.., entry)| fits(&entry.id)).min_by_key(|(folder, ..)| *folder) else {
            return Ok(None);
        };
        Ok(self.read(tree, path)?.map(|bytes| Guide { path: path.clone(), text: from_saved(&bytes) }))
    }
}
