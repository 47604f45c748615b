//! Cargo's build folder: one for each checkout, whose cache lasts from one tree to the next.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::ecosystem::packages::BuildFolder;
use crate::ecosystem::tree::{file_name, folder_of, folders, joined};

/// These win over every configuration file.
const VARIABLES: [&str; 2] = ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"];
const MARKERS: [&str; 2] = ["CACHEDIR.TAG", ".rustc_info.json"];
const CACHES: [&str; 4] = [".fingerprint", "build", "deps", "incremental"];

/// Where Cargo would build by default.
pub(super) fn beside_outermost(manifests: &[String]) -> BuildFolder {
    let own = manifests.iter().filter(|path| file_name(path) == "Cargo.toml");
    let manifest = own.min_by_key(|path| path.matches('/').count()).map_or("Cargo.toml", String::as_str);
    let path = joined(folder_of(manifest), "target");
    BuildFolder {
        path,
        manifest: manifest.into(),
        variables: &VARIABLES,
        leftovers,
        entries,
        notices_edits,
        entries_of,
    }
}

/// The finished programs, which could be run without being rebuilt, and what tests left. Maven's folder has the same
/// name and is not safe to keep.
fn leftovers(folder: &Path) -> Option<Vec<PathBuf>> {
    let is_real = folder.canonicalize().is_ok_and(|real| real == folder);
    if !is_real || !MARKERS.iter().any(|name| folder.join(name).exists()) {
        return None;
    }
    let mut found = Vec::new();
    add_leftovers(folder, &mut found);
    Some(found)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let inside = |folder: PathBuf| {
        let entries = if folder.is_symlink() { None } else { fs::read_dir(folder).ok() };
        entries.into_iter().flatten().flatten().map(|entry| entry.path())
    };
    if !folder.is_symlink() && is_profile(folder) {
        return CACHES.iter().flat_map(|name| inside(folder.join(name))).collect();
    }
    inside(folder.into()).flat_map(|path| if path.is_dir() { entries(&path) } else { vec![path] }).collect()
}

/// Macros and build scripts read files that Cargo knows nothing of, as the crate `cc` does with C sources.
fn notices_edits(path: &str, paths: &[String]) -> bool {
    let has_build_script = |folder: &str| paths.binary_search(&joined(folder, "build.rs")).is_ok();
    path.ends_with(".rs") && !folders(path).chain([""]).any(has_build_script)
}

/// A fingerprint and a build script's output are named after their package and a hash.
fn entries_of(folder: &Path, manifests: &[String]) -> Vec<PathBuf> {
    let name_in = |text: &String| Some(toml::from_str::<Value>(text).ok()?["package"]["name"].as_str()?.to_owned());
    let names: Vec<_> = manifests.iter().filter_map(name_in).collect();
    let is_wanted = |entry: &PathBuf| {
        let name = entry.file_name().and_then(|name| name.to_str()?.rsplit_once('-'));
        entry.parent().is_some_and(|parent| parent.ends_with(".fingerprint") || parent.ends_with("build"))
            && name.is_some_and(|(package, _)| names.iter().any(|own| own == package))
    };
    entries(folder).into_iter().filter(is_wanted).collect()
}

fn add_leftovers(folder: &Path, found: &mut Vec<PathBuf>) {
    let kept: &[&str] = if is_profile(folder) { &CACHES } else { &MARKERS };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if kept.iter().any(|name| entry.file_name() == *name) {
            continue;
        }
        // `CARGO_TARGET_TMPDIR` is the tests' own, even where they build in it.
        if entry.file_name() != "tmp" && holds_profile(&path) {
            add_leftovers(&path, found);
        } else {
            found.push(path);
        }
    }
}

fn is_profile(folder: &Path) -> bool {
    folder.join(".fingerprint").is_dir()
}

fn holds_profile(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    !folder.is_symlink() && (is_profile(folder) || entries.any(|entry| holds_profile(&entry.path())))
}
