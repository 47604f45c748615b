//! Cargo's build folder and home: one of each for a checkout, kept from one load to the next.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::home::PrivateHome;
use crate::git::remove;
use crate::types::secrets::without_logins;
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

fn users_home() -> Option<PathBuf> {
    std::env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".cargo")))
}

pub(super) fn settings_without_logins() -> String {
    let read = |name| fs::read_to_string(users_home()?.join(name)).ok();
    without_logins(&read("config.toml").or_else(|| read("config")).unwrap_or_default()).to_string()
}

/// Cargo also reads the settings of every folder above a checkout, which often include these.
pub(super) fn readable_in_home() -> Vec<PathBuf> {
    let paths =
        users_home().into_iter().flat_map(|home| ["bin", "registry", "git", "config.toml"].map(|name| home.join(name)));
    paths
        .filter(|path| fs::read_to_string(path).ok().is_none_or(|text| without_logins(&text).trim() == text.trim()))
        .collect()
}

/// Lets a private home find the crates of `lockfile` that the user has, so that they are not fetched again.
pub(super) fn lend_crates(lockfile: &Path, home: &PrivateHome) -> Result<()> {
    let (Some(theirs), Ok(text)) = (users_home(), fs::read_to_string(lockfile)) else { return Ok(()) };
    let entries = |folder: &str| fs::read_dir(theirs.join(folder)).into_iter().flatten().flatten();
    let names =
        |folder| entries(folder).map(|entry| entry.file_name().to_string_lossy().into_owned()).collect::<Vec<_>>();
    let (registries, lock) = (names("registry/index"), text.parse::<toml::Table>().unwrap_or_default());
    // Cargo rewrites its index, so that is copied.
    let (mut linked, mut copied) = (Vec::new(), Vec::new());
    copied.extend(registries.iter().map(|registry| format!("registry/index/{registry}/config.json")));
    for package in lock.get("package").and_then(toml::Value::as_array).into_iter().flatten() {
        let field = |name| package.get(name).and_then(toml::Value::as_str).unwrap_or_default();
        let (name, version) = (field("name"), field("version"));
        let is_plain =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_+".contains(c));
        if let Some(url) = field("source").strip_prefix("git+") {
            let project = url.split(['?', '#']).next().and_then(|url| url.rsplit('/').next()).unwrap_or_default();
            let start = format!("{}-", project.trim_end_matches(".git").to_lowercase());
            for folder in ["git/db", "git/checkouts"] {
                linked.extend(
                    names(folder).iter().filter(|name| name.starts_with(&start)).map(|name| format!("{folder}/{name}")),
                );
            }
        } else if is_plain(name) && version.split('.').all(is_plain) {
            for registry in &registries {
                linked.push(format!("registry/cache/{registry}/{name}-{version}.crate"));
                linked.push(format!("registry/src/{registry}/{name}-{version}"));
                copied.push(format!("registry/index/{registry}/.cache/{}", index_path(&name.to_lowercase())));
            }
        }
    }
    let lend = |name: &String, by_link: bool| {
        let (from, inside) = (theirs.join(name), Path::new(".cargo").join(name));
        if !from.exists() || home.dir.join(&inside).exists() {
            return Ok(());
        }
        let to = home.place(inside)?;
        if by_link { symlink(from, to) } else { fs::copy(from, to).map(drop) }
    };
    let mut all = linked.iter().map(|name| (name, true)).chain(copied.iter().map(|name| (name, false)));
    all.try_for_each(|(name, by_link)| lend(name, by_link)).context("lend the crates in your Cargo cache")
}

/// `name` is ASCII.
fn index_path(name: &str) -> String {
    match name.len() {
        length @ ..=2 => format!("{length}/{name}"),
        3 => format!("3/{}/{name}", &name[..1]),
        _ => format!("{}/{}/{name}", &name[..2], &name[2..4]),
    }
}
