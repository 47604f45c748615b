//! Finds the credentials in a folder that commands may read for another reason.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use crate::ecosystem::package_names;
use crate::types::secret_files::is_secret_file;
use crate::types::secrets::without_logins;

/// A repository's settings and history may hold any.
const SECRET_FOLDERS: [&str; 5] = [".git", ".ssh", ".aws", ".gnupg", ".docker"];

/// Installed packages are passed over: they are public, and may need the keys that they ship.
pub(super) fn secrets_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    // A package manager that lives in a clone, as Homebrew does, needs its `.git`.
    let is_searched_whole = depth == usize::MAX;
    let mut found = Vec::new();
    let mut waiting = VecDeque::from([(folder.to_owned(), depth)]);
    while let Some((folder, depth)) = waiting.pop_front() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            let name = name.to_string_lossy();
            let is_secret = if kind.is_dir() {
                is_searched_whole && SECRET_FOLDERS.contains(&&*name)
            } else {
                kind.is_file() && (is_secret_file(&*name) || (is_settings(&name) && holds_login(&entry.path())))
            };
            if is_secret {
                found.push(entry.path());
            } else if kind.is_dir() && depth > 1 && !holds_packages(&name) {
                waiting.push_back((entry.path(), depth - 1));
            }
        }
    }
    found
}

pub(super) fn holds_login(settings: &Path) -> bool {
    fs::read_to_string(settings).is_ok_and(|text| without_logins(&text) != text)
}

fn is_settings(name: &str) -> bool {
    name.starts_with('.') && package_names(|names| names.settings).any(|known| known == name)
}

fn holds_packages(name: &str) -> bool {
    package_names(|names| names.installed_packages).any(|known| known == name)
}
