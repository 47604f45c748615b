//! A folder of a tree that may hold a project. Names are from that folder.

use std::path::Path;

use crate::ecosystem::tree::{TreeFiles, folders, joined};
use crate::types::text::is_listed;

/// What lies in these is not the repository's own code.
const SAMPLE_FOLDERS: &str =
    "fixture fixtures __fixtures__ testdata example examples doc docs vendor third_party node_modules __pypackages__";

/// Folders that may have a manifest, and only serve the package around them.
const BESIDE_A_PACKAGE: &str = "test tests fuzz bench benches benchmark benchmarks";

#[derive(Clone, Copy)]
pub(crate) struct Project<'a> {
    pub files: TreeFiles<'a>,
    /// Empty at the root.
    pub folder: &'a str,
    /// The user's own checkout, which has the files that git ignores.
    pub user_root: &'a Path,
}

impl<'a> Project<'a> {
    pub fn has(&self, name: &str) -> bool {
        self.files.has(&joined(self.folder, name))
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    pub fn text(&self, name: &str) -> String {
        self.files.text(&joined(self.folder, name))
    }

    pub fn paths(&self) -> impl Iterator<Item = &'a str> {
        let prefix = if self.folder.is_empty() { String::new() } else { format!("{}/", self.folder) };
        let start = self.files.paths.partition_point(|path| *path < prefix);
        self.files.paths[start..].iter().map_while(move |path| path.strip_prefix(&prefix))
    }

    /// This folder and those above it, from the nearest to the root.
    pub fn outwards(self) -> impl Iterator<Item = Self> {
        let mut all = vec![self.folder];
        if !self.folder.is_empty() {
            all.extend(folders(self.folder).chain([""]));
        }
        all.into_iter().map(move |folder| Self { folder, ..self })
    }

    /// This folder as seen from `outer`, if it lies below it.
    pub fn below(&self, outer: &str) -> Option<&'a str> {
        if self.folder == outer {
            None
        } else if outer.is_empty() {
            Some(self.folder)
        } else {
            self.folder.strip_prefix(outer)?.strip_prefix('/')
        }
    }
}

pub(crate) fn is_sample(folder: &str) -> bool {
    folder.split('/').any(|name| is_listed(SAMPLE_FOLDERS, name))
}

pub(crate) fn is_beside(folder: &str) -> bool {
    folder.split('/').any(|name| is_listed(BESIDE_A_PACKAGE, name))
}
