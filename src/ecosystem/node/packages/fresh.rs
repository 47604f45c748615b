//! When the user's `node_modules` cannot speak for a fresh install.

use super::installed::{BUILT_IN, SOURCES};
use super::{INSTALL_SCRIPTS, has_script, names_local_files};
use crate::ecosystem::node::workspace::{dependencies, manifest, members};
use crate::ecosystem::packages::Project;
use crate::ecosystem::runners::{self, pattern};
use crate::ecosystem::tree::joined;
use crate::types::text::is_listed;

pub(super) fn calls_for_a_fresh_install(project: &Project<'_>) -> bool {
    let is_copied = |name: &&str| project.copied.contains(&joined(project.tree.folder, name));
    if !["node_modules", ".pnp.cjs"].iter().any(is_copied) {
        return false;
    }
    let packages = Vec::from_iter(members(project.tree).into_iter().chain([project.tree]));
    // Nothing says which of the sources these read.
    let reads_sources = packages.iter().any(|package| has_script(&manifest(*package), INSTALL_SCRIPTS))
        || project.manifests.iter().any(|manifest| names_local_files(manifest));
    reads_sources
        || !project.edits_only_sources()
        || packages.into_iter().any(|package| names_what_it_does_not_ask_for(project, package))
}

/// Whether a string in its changed files newly starts with the name of one of the user's packages or programs.
fn names_what_it_does_not_ask_for(project: &Project<'_>, package: runners::Project<'_>) -> bool {
    let start = pattern!(r#"['"`](?:npx )?((?:@[\w.-]+/)?\w[\w.-]*)[ /'"`]"#);
    let mut names = project
        .nested(package.folder)
        .names_new_to_a_file(SOURCES, |text| start.captures_iter(text).map(|found| found[1].into()).collect());
    for manifest in [package, project.tree].map(manifest) {
        names.retain(|name| !is_listed(BUILT_IN, name) && dependencies(&manifest).all(|(other, _)| other != name));
    }
    let folders = Vec::from_iter(package.outwards().map(|it| it.user_root.join(it.folder).join("node_modules")));
    names.iter().any(|name| folders.iter().any(|it| it.join(name).exists() || it.join(".bin").join(name).exists()))
}
