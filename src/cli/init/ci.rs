//! The repository's own CI workflows.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::ecosystem::ci;
use crate::types::text::from_saved;

/// The names of the workflows that a push or a pull request starts, leaving out the files in `own`.
pub(super) fn names(root: &Path, own: &[&str]) -> Vec<String> {
    let entries = fs::read_dir(root.join(".github/workflows")).into_iter().flatten().flatten();
    let names = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())).filter_map(|entry| {
        let path = format!(".github/workflows/{}", entry.file_name().to_str()?);
        if own.contains(&&*path) || !(path.ends_with(".yml") || path.ends_with(".yaml")) {
            return None;
        }
        let workflow = ci::parse(&from_saved(&fs::read(entry.path()).ok()?));
        // GitHub calls a workflow that has no name by its path.
        let name = workflow["name"].as_str().map_or(path, Into::into);
        if ci::checks_changes(&workflow) { Some(name) } else { None }
    });
    names.collect::<BTreeSet<_>>().into_iter().collect()
}
