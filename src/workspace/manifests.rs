//! The files that say what a tree depends on, beside the base's.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use crate::ecosystem::packages::{Manifest, Packages};
use crate::ecosystem::tree::file_name;
use crate::ecosystem::{all_packages, package_names};
use crate::git::Store;
use crate::types::{CommitId, Result};

#[derive(Default, Hash)]
pub(super) struct Manifests(Vec<Manifest>);

impl Manifests {
    /// `in_base` are the paths of those in the commit `base`.
    pub fn read(
        checkout: &Path,
        tracked: &[String],
        store: &Store,
        base: &CommitId,
        in_base: &[String],
    ) -> Result<Self> {
        let in_tree: BTreeSet<&String> = tracked.iter().filter(|path| is_manifest(path)).collect();
        let base_tree = store.tree_of(base)?;
        let mut manifests = Vec::new();
        for path in in_tree.union(&in_base.iter().collect()) {
            let is_in_tree = in_tree.contains(path);
            let before = store.read(&base_tree, path)?.unwrap_or_default();
            let after = if is_in_tree { read_inside(checkout, path) } else { Vec::new() };
            let [before, after] = [before, after].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            manifests.push(Manifest { path: path.to_string(), before, after, is_in_tree });
        }
        Ok(Self(manifests))
    }

    /// Those of one language.
    pub fn of(&self, packages: &dyn Packages) -> Vec<&Manifest> {
        let names = packages.names();
        let is_its_own = |manifest: &&Manifest| {
            names.manifests.split_whitespace().any(|name| name == manifest.name())
                || names.is_lockfile(&manifest.path)
                || packages.is_other_manifest(&manifest.path)
        };
        self.0.iter().filter(is_its_own).collect()
    }
}

/// Lockfiles count too.
pub(super) fn is_manifest(path: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let lockfiles = all_packages().flat_map(|packages| packages.names().lockfiles);
        package_names(|names| names.manifests).chain(lockfiles.map(|lockfile| lockfile.name)).collect()
    });
    NAMES.contains(file_name(path)) || all_packages().any(|packages| packages.is_other_manifest(path))
}

/// Whether the change alters what a manifest asks for, or what a lockfile says.
pub(super) fn has_new_demands(packages: &dyn Packages, manifest: &Manifest) -> bool {
    let Manifest { path, before, after, .. } = manifest;
    if before.lines().eq(after.lines()) {
        return false;
    }
    packages.names().is_lockfile(path) || packages.demands(path, before) != packages.demands(path, after)
}

/// A link could lead to a file that no command may read.
fn read_inside(checkout: &Path, path: &str) -> Vec<u8> {
    match checkout.join(path).canonicalize() {
        Ok(file) if file.starts_with(checkout) && file.is_file() => fs::read(file).unwrap_or_default(),
        _ => Vec::new(),
    }
}
