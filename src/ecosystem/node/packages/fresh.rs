//! When the user's `node_modules` cannot speak for a fresh install.

use std::path::Path;

use super::installed::{BUILT_IN, SOURCES, imported_by};
use super::{INSTALL_SCRIPTS, has_script, names_local_files};
use crate::ecosystem::node::workspace::{manifest, members};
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
        || packages.iter().any(|package| names_what_it_does_not_ask_for(project, *package, &packages))
}

/// Whether its changed files import one of the user's other packages, or newly start a string with such a name.
fn names_what_it_does_not_ask_for(
    project: &Project<'_>,
    package: runners::Project<'_>,
    all: &[runners::Project<'_>],
) -> bool {
    let start = pattern!(r#"['"`](?:npx )?((?:@[\w.-]+/)?\w[\w.-]*)[ /'"`]"#);
    let is_inner = |other: &&runners::Project<'_>| other.folder.len() > package.folder.len();
    let is_its_own = |path: &&String| !all.iter().filter(is_inner).any(|it| Path::new(path).starts_with(it.folder));
    let changed: Vec<_> = project.changed.iter().filter(is_its_own).cloned().collect();
    let member = Project { changed: &changed, ..project.nested(package.folder) };
    let mut names =
        member.names_new_to_a_file(SOURCES, |text| start.captures_iter(text).map(|it| it[1].into()).collect());
    names.extend(member.changed_sources(SOURCES).flat_map(|path| imported_by(&project.tree.files.text(path))));
    // An install may leave out a peer.
    let manifests = [package, project.tree].map(manifest);
    let is_brought = |name: &str| {
        manifests.iter().any(|it| ["dependencies", "devDependencies"].iter().any(|key| it[key].get(name).is_some()))
    };
    names.retain(|name| !is_listed(BUILT_IN, name) && !is_brought(name));
    let folders = Vec::from_iter(package.outwards().map(|it| it.user_root.join(it.folder).join("node_modules")));
    names.iter().any(|name| folders.iter().any(|it| it.join(name).exists() || it.join(".bin").join(name).exists()))
}
