//! What a private Cargo home takes from the user's.

use std::fs;
use std::path::{Path, PathBuf};

use crate::ecosystem::packages::HomeFile;
use crate::types::secrets::toml_without_logins;

fn users() -> Option<PathBuf> {
    match std::env::var_os("CARGO_HOME") {
        Some(folder) => Some(folder.into()),
        None => Some(dirs::home_dir()?.join(".cargo")),
    }
}

pub(super) fn settings() -> Option<HomeFile> {
    let home = users()?;
    let text = ["config.toml", "config"].iter().find_map(|name| fs::read_to_string(home.join(name)).ok())?;
    Some(HomeFile::Text { path: ".cargo/config.toml".into(), text: for_commands(&text).to_string() })
}

/// Cargo also reads the settings of every folder above a checkout, which often include these.
pub(super) fn readable() -> Vec<PathBuf> {
    let Some(home) = users() else { return Vec::new() };
    let has_login = |path: &Path| fs::read_to_string(path).is_ok_and(|text| text.parse() != Ok(for_commands(&text)));
    let paths = ["bin", "registry", "git", "config.toml"].map(|name| home.join(name));
    paths.into_iter().filter(|path| !has_login(path)).collect()
}

/// `[env]` may hold anything, under any name.
fn for_commands(settings: &str) -> toml::Table {
    let mut settings = settings.parse::<toml::Table>().unwrap_or_default();
    settings.remove("env");
    toml_without_logins(settings)
}

pub(super) fn crates(lockfile: &str) -> Vec<HomeFile> {
    let Some(home) = users() else { return Vec::new() };
    let inside = |name: &str| Path::new(".cargo").join(name);
    let link = |name: String| HomeFile::Link { path: inside(&name), target: home.join(name) };
    // Cargo rewrites its index.
    let copy = |name: String| HomeFile::Copy { path: inside(&name), from: home.join(name) };
    let registries = names_in(&home.join("registry/index"));
    let mut files: Vec<_> =
        registries.iter().map(|registry| copy(format!("registry/index/{registry}/config.json"))).collect();
    let lock = lockfile.parse::<toml::Table>().unwrap_or_default();
    for package in lock.get("package").and_then(toml::Value::as_array).into_iter().flatten() {
        let field = |name| package.get(name).and_then(toml::Value::as_str).unwrap_or_default();
        let name = field("name");
        let version = field("version");
        if let Some(url) = field("source").strip_prefix("git+") {
            let project = url.split(['?', '#']).next().and_then(|url| url.rsplit('/').next()).unwrap_or_default();
            let start = format!("{}-", project.trim_end_matches(".git").to_lowercase());
            for folder in ["git/db", "git/checkouts"] {
                let clones = names_in(&home.join(folder)).into_iter().filter(|name| name.starts_with(&start));
                files.extend(clones.map(|name| link(format!("{folder}/{name}"))));
            }
        } else if is_plain(name) && version.split('.').all(is_plain) {
            for registry in &registries {
                files.push(link(format!("registry/cache/{registry}/{name}-{version}.crate")));
                files.push(link(format!("registry/src/{registry}/{name}-{version}")));
                files.push(copy(format!("registry/index/{registry}/.cache/{}", index_path(&name.to_lowercase()))));
            }
        }
    }
    files
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}

fn is_plain(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_+".contains(c))
}

/// `name` is ASCII.
fn index_path(name: &str) -> String {
    match name.len() {
        length @ ..=2 => format!("{length}/{name}"),
        3 => format!("3/{}/{name}", &name[..1]),
        _ => format!("{}/{}/{name}", &name[..2], &name[2..4]),
    }
}
