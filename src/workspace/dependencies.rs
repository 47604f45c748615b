//! What the user's checkout has beside its tracked files, and a private one needs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::cargo;
use crate::git::{Mode, Store};
use crate::process::Shell;
use crate::types::secrets::SecretFiles;
use crate::types::text::list;
use crate::types::{Event, Observer, Result};

const DEPENDENCY_FOLDERS: [&str; 7] = [".venv", "venv", "node_modules", "vendor", "bower_components", "Pods", ".yarn"];
const DEPENDENCY_FILES: [&str; 3] = ["Cargo.lock", ".pnp.cjs", ".pnp.loader.mjs"];
/// Tools keep what they made of the project's own sources here.
const CACHES_IN_NODE_MODULES: [&str; 5] = [".cache", ".vite", ".vite-temp", ".vitest", ".tmp"];

pub(super) struct Dependencies {
    pub root: PathBuf,
    /// The folders and files to copy, none inside another.
    pub paths: Vec<String>,
    pub cargo_folder: String,
    submodules: Vec<String>,
    files: OnceLock<BTreeMap<String, u64>>,
    fingerprint: OnceLock<String>,
}

impl Dependencies {
    pub fn find(store: &Store, base: &str, allowed_secrets: &[String], observer: &dyn Observer) -> Result<Self> {
        let (repo, entries) = (&store.repo, store.entries(base)?);
        let ignored = repo.ignored()?;
        let mut paths: Vec<String> = ignored.iter().filter_map(|path| dependency(&repo.root, path)).collect();
        // Before Python 3.13, a new environment does not ignore itself.
        let is_untracked =
            |marker: &str| repo.root.join(marker).exists() && entries.iter().all(|(path, _)| path != marker);
        paths.extend(is_untracked("venv/pyvenv.cfg").then(|| "venv".into()));
        if let Some(patterns) = store.read(&store.tree_of(base)?, ".worktreeinclude")? {
            let ignored: BTreeSet<&Path> = ignored.iter().map(Path::new).collect();
            let is_ignored = |path: &String| Path::new(path).ancestors().any(|part| ignored.contains(part));
            let included = repo.untracked_matching(&patterns)?.into_iter().filter(is_ignored);
            let secrets = SecretFiles::allowing(allowed_secrets)?;
            let (withheld, wanted): (Vec<_>, Vec<_>) =
                included.filter(|path| !is_bytecode(path)).partition(|path| secrets.withholds(path));
            if !withheld.is_empty() {
                observer.see(Event::Warning(&format!(
                    ".worktreeinclude names secret files, which are not copied: {}. `secrets.allow_files` in your \
                     config.toml allows them.",
                    list(&withheld, 5)
                )));
            }
            paths.extend(wanted);
        }
        let links = entries.iter().filter(|(_, entry)| entry.mode == Mode::Submodule).map(|(path, _)| path.clone());
        Ok(Self {
            root: repo.root.clone(),
            paths: outermost(paths),
            cargo_folder: cargo::folder(entries.iter().map(|(path, _)| path.as_str())),
            submodules: links.filter(|path| repo.root.join(path).join(".git").exists()).collect(),
            files: OnceLock::new(),
            fingerprint: OnceLock::new(),
        })
    }

    /// Everything to copy, with its stamp. A folder comes before what it holds.
    pub fn files(&self) -> &BTreeMap<String, u64> {
        self.files.get_or_init(|| {
            let mut files = BTreeMap::new();
            for path in &self.paths {
                // A folder that is itself a link is copied too, or commands would write through it.
                if let Ok(found) = self.root.join(path).metadata() {
                    walk(&self.root, path, &found, &mut |path, found| {
                        let is_wanted =
                            !is_node_cache(path) && (found.is_dir() || found.is_file() || found.is_symlink());
                        is_wanted && files.insert(path.to_owned(), stamp(found)).is_none()
                    });
                }
            }
            files
        })
    }

    pub fn fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| {
            let env = Shell::inherited();
            let files: Vec<_> = self.files().iter().filter(|(path, _)| !is_bytecode(path)).collect();
            // Installing a program or a Python package elsewhere changes the time of one of these folders.
            let programs = env.get("PATH").into_iter().flat_map(std::env::split_paths).filter(|bin| bin.is_absolute());
            let installed = programs.flat_map(|bin| site_packages(&bin).into_iter().chain([bin]));
            let times: Vec<_> =
                installed.map(|folder| folder.metadata().and_then(|found| found.modified()).ok()).collect();
            digest(&(&env, files, times, &self.submodules))
        })
    }
}

fn site_packages(bin: &Path) -> BTreeSet<PathBuf> {
    let libraries = fs::read_dir(bin.with_file_name("lib")).into_iter().flatten().flatten();
    let pythons = libraries.filter(|entry| entry.file_name().to_string_lossy().starts_with("python"));
    pythons.map(|entry| entry.path().join("site-packages")).collect()
}

/// What to copy on account of an ignored path.
fn dependency(root: &Path, path: &str) -> Option<String> {
    let name = path.rsplit('/').next()?;
    let is_folder = path.split('/').any(|part| DEPENDENCY_FOLDERS.contains(&part)) || name.ends_with(".egg-info");
    let is_wanted = DEPENDENCY_FILES.contains(&name) || (is_folder && !is_bytecode(path) && root.join(path).is_dir());
    environment_around(root, path).or_else(|| is_wanted.then(|| path.into()))
}

/// The Python environment that `path` is in, whatever its name.
pub(super) fn environment_around(root: &Path, path: &str) -> Option<String> {
    let folders = Path::new(path).ancestors().filter(|folder| !folder.as_os_str().is_empty());
    let is_environment =
        |folder: &&Path| ["pyvenv.cfg", "conda-meta"].iter().any(|mark| root.join(folder).join(mark).exists());
    folders.filter(is_environment).last()?.to_str().map(Into::into)
}

pub(super) fn is_bytecode(path: &str) -> bool {
    path.ends_with(".pyc") || path.split('/').any(|part| part == "__pycache__")
}

fn is_node_cache(path: &str) -> bool {
    path.rsplit_once("node_modules/").is_some_and(|(_, name)| CACHES_IN_NODE_MODULES.contains(&name))
}

/// `paths` without those that lie inside another.
pub(super) fn outermost(paths: Vec<String>) -> Vec<String> {
    let all: BTreeSet<String> = paths.into_iter().collect();
    all.iter().filter(|path| !parents(path).any(|parent| all.contains(parent))).cloned().collect()
}

pub(super) fn parents(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// Visits `path` and, where `visit` says so, what it holds. Links are not followed.
pub(super) fn walk(root: &Path, path: &str, found: &Metadata, visit: &mut impl FnMut(&str, &Metadata) -> bool) {
    if !visit(path, found) || !found.is_dir() {
        return;
    }
    for entry in fs::read_dir(root.join(path)).into_iter().flatten().flatten() {
        if let (Some(name), Ok(found)) = (entry.file_name().to_str(), entry.metadata()) {
            walk(root, &format!("{path}/{name}"), &found, visit);
        }
    }
}

/// Changes whenever a file does: a program can set a file's modification time back, but not its change time.
pub(super) fn stamp(found: &Metadata) -> u64 {
    if found.is_dir() {
        return found.mode().into();
    }
    // Each new hard link to a file in a package store moves its change time.
    let changed = (found.nlink() == 1).then(|| (found.ctime(), found.ctime_nsec()));
    hash(&(found.ino(), found.len(), found.mode(), found.mtime(), found.mtime_nsec(), changed))
}

pub(super) fn digest(value: &impl Hash) -> String {
    format!("{:016x}", hash(value))
}

/// Another build of the agent may hash differently, which only costs it the caches.
fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
