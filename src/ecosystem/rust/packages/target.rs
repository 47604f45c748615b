//! Cargo's build folder: one for each checkout, whose cache lasts from one tree to the next.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::ecosystem::packages::BuildFolder;
use crate::ecosystem::tree::{TreeFiles, file_name, folder_of, joined};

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
        source_extension: "rs",
        scripted_folders,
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

/// The packages that have a build script, and those that one calls. It may read files that Cargo knows nothing of, and
/// what it wrote earlier stays in `OUT_DIR`. Also the vendored ones, which Cargo takes never to change.
fn scripted_folders(files: TreeFiles<'_>) -> Vec<String> {
    let manifests = files.paths.iter().filter(|path| file_name(path) == "Cargo.toml");
    let mut others: Vec<(&str, Value)> =
        manifests.map(|path| (folder_of(path), toml::from_str(&files.text(path)).unwrap_or_default())).collect();
    let vendored = files.paths.iter().filter(|path| file_name(path) == ".cargo-checksum.json");
    let mut found: Vec<String> = vendored.map(|path| folder_of(path).into()).collect();
    let mut called = String::new();
    for (folder, manifest) in &others {
        if files.has(&joined(folder, "build.rs")) || manifest["package"]["build"].is_string() {
            found.push((*folder).to_owned());
            called += &tables_named("build-dependencies", manifest);
        }
    }
    let is_named = |manifest: &Value, text: &str| text.contains(&manifest["package"]["name"].to_string());
    while let Some(place) = others.iter().position(|(_, manifest)| is_named(manifest, &called)) {
        let (folder, manifest) = others.swap_remove(place);
        found.push(folder.into());
        called += &tables_named("dependencies", &manifest);
    }
    found
}

/// As JSON, for every target.
fn tables_named(name: &str, manifest: &Value) -> String {
    let targets = manifest["target"].as_object().into_iter().flat_map(|targets| targets.values());
    targets.chain([manifest]).filter_map(|table| table.get(name)).map(Value::to_string).collect()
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
