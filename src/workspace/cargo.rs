//! Cargo's build folder: one for each checkout, kept from one load to the next.

use std::fs;
use std::path::Path;

use crate::git::remove;
use crate::types::{Context, Result};

/// These win over every configuration file.
pub(super) const FOLDER_VARIABLES: [&str; 2] = ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"];
const MARKERS: [&str; 2] = ["CACHEDIR.TAG", ".rustc_info.json"];

/// Where Cargo would build by default: beside the outermost manifest.
pub(super) fn folder<'a>(files: impl Iterator<Item = &'a str>) -> String {
    let projects = files.filter_map(|path| path.strip_suffix("Cargo.toml"));
    let outermost =
        projects.filter(|dir| dir.is_empty() || dir.ends_with('/')).min_by_key(|dir| dir.matches('/').count());
    format!("{}target", outermost.unwrap_or_default())
}

/// Removes the finished programs, which could be run without being rebuilt, and what tests left. Says whether `folder`
/// is Cargo's at all: Maven's has the same name and is not safe to keep.
pub(super) fn keep_only_cache(folder: &Path) -> Result<bool> {
    let is_real = folder.canonicalize().is_ok_and(|real| real == folder);
    if !is_real || !MARKERS.iter().any(|name| folder.join(name).exists()) {
        return Ok(false);
    }
    prune(folder).context(format!("tidy {}", folder.display()))?;
    Ok(true)
}

fn prune(folder: &Path) -> std::io::Result<()> {
    let is_profile = folder.join(".fingerprint").is_dir();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        if !entry.file_type()?.is_dir() {
            if !MARKERS.iter().any(|marker| name == *marker) {
                remove(&entry.path())?;
            }
        } else if name == "tmp" || name == "examples" {
            remove(&entry.path())?;
        } else if !is_profile && !["build", "deps", "incremental"].iter().any(|cache| name == *cache) {
            prune(&entry.path())?;
        }
    }
    Ok(())
}
