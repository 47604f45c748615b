//! The files that say what a tree depends on, beside the base's.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use super::files::digest;
use crate::ecosystem::packages::{Manifest, Packages};
use crate::ecosystem::tree::{TreeFiles, file_name};
use crate::ecosystem::{all_packages, package_names};
use crate::git::Store;
use crate::types::text::from_saved;
use crate::types::{Result, TreeId};

#[derive(Default, Hash)]
pub(super) struct Manifests(Vec<Manifest>);

impl Manifests {
    /// `in_base` are the paths of those in `base_tree`.
    pub fn read(files: TreeFiles<'_>, store: &Store, base_tree: &TreeId, in_base: &[String]) -> Result<Self> {
        let in_tree: BTreeSet<&String> = files.paths.iter().filter(|path| is_manifest(path)).collect();
        let mut manifests = Vec::new();
        for path in in_tree.union(&in_base.iter().collect()) {
            let before = from_saved(&store.read(base_tree, path)?.unwrap_or_default());
            let is_in_tree = in_tree.contains(path);
            manifests.push(Manifest { path: path.to_string(), before, after: files.text(path), is_in_tree });
        }
        Ok(Self(manifests))
    }

    /// Changes only when something does that decides what is installed.
    pub fn digest_of_install_inputs(&self) -> String {
        let mut inputs = Vec::new();
        for packages in all_packages() {
            let in_tree = self.of(packages).into_iter().filter(|manifest| manifest.is_in_tree);
            inputs.extend(in_tree.map(|it| (&it.path, packages.install_inputs(&it.path, &it.after.replace('\r', "")))));
        }
        digest(&inputs)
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
pub(crate) fn is_manifest(path: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let lockfiles = all_packages().flat_map(|packages| packages.names().lockfiles);
        package_names(|names| names.manifests).chain(lockfiles.map(|lockfile| lockfile.name)).collect()
    });
    NAMES.contains(file_name(path)) || all_packages().any(|packages| packages.is_other_manifest(path))
}

pub(crate) fn is_lockfile(path: &str) -> bool {
    all_packages().any(|packages| packages.names().is_lockfile(path))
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
pub(super) fn read_inside(checkout: &Path, path: &str) -> Option<String> {
    let file = checkout.join(path).canonicalize().ok().filter(|file| file.starts_with(checkout) && file.is_file())?;
    Some(from_saved(&fs::read(file).ok()?))
}
