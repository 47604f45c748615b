//! What the user's checkout has beside its tracked files, and a private one needs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use super::files::{digest, outermost, stamp, walk};
use super::manifests::{is_lockfile, is_manifest};
use super::secret_values;
use crate::ecosystem::packages::{BuildFolder, Patterns};
use crate::ecosystem::tree::{file_name, folder_of, folders};
use crate::ecosystem::{all_packages, package_names};
use crate::git::Store;
use crate::process::Shell;
use crate::types::secret_files::SecretFiles;
use crate::types::text::{is_listed, list};
use crate::types::{CommitId, Event, Observer, Result};

const INCLUDED: &str = ".worktreeinclude";

static FOLDERS: LazyLock<Patterns> = LazyLock::new(|| package_names(|names| names.dependency_folders).collect());
static FILES: LazyLock<Patterns> = LazyLock::new(|| package_names(|names| names.dependency_files).collect());
static ACTIVATION_FILES: LazyLock<Patterns> = LazyLock::new(|| package_names(|names| names.activation_files).collect());
static BYTECODE: LazyLock<Patterns> = LazyLock::new(|| package_names(|names| names.bytecode).collect());
static SOURCE_CACHES: LazyLock<Patterns> = LazyLock::new(|| package_names(|names| names.source_caches).collect());

pub(super) struct Dependencies {
    pub root: PathBuf,
    /// The folders and files to copy, none inside another.
    pub paths: Vec<String>,
    /// Those of them that are environments. In a fresh install they are no longer copied, but keep their places.
    pub environments: Vec<String>,
    /// The paths of the base commit's manifests and lockfiles.
    pub base_manifests: Vec<String>,
    pub build_folders: Vec<BuildFolder>,
    /// Whether the packages that the user has installed are left out.
    pub is_fresh: bool,
    submodules: Vec<String>,
    secret_files: SecretFiles,
    files: OnceLock<BTreeMap<String, u64>>,
    fingerprint: OnceLock<String>,
}

impl Dependencies {
    pub fn find(
        store: &Store,
        base: &CommitId,
        ignored: &[String],
        allowed_secrets: &[String],
        observer: &dyn Observer,
    ) -> Result<Self> {
        let repo = store.repo.installed_in();
        let root = &repo.root;
        // What may be copied from a checkout is for that checkout to say, and not for a task that borrows from it.
        let (ignored, included) = match &store.repo.lender {
            Some(lender) => (&lender.ignored()?[..], lender.file_at("HEAD", INCLUDED)?),
            None => (ignored, store.read_settings(&store.tree_of(base)?, INCLUDED)?),
        };
        let listing = store.listing(&store.tree_of(base)?)?;
        let secret_files = SecretFiles::allowing(allowed_secrets)?;
        let mut paths: Vec<String> = ignored.iter().filter_map(|path| dependency(root, path)).collect();
        let base_manifests: Vec<_> = listing.paths.iter().filter(|path| is_manifest(path)).cloned().collect();
        paths.retain(|path| !is_ignored_source(path, &base_manifests));
        // An environment need not be ignored.
        for folder in package_names(|names| names.dependency_folders) {
            if is_environment(&root.join(folder)) && !listing.has_folder(folder) && listing.find(folder).is_none() {
                paths.push(folder.into());
            }
        }
        if let Some(patterns) = included {
            let ignored: BTreeSet<&Path> = ignored.iter().map(Path::new).collect();
            let is_ignored = |path: &String| Path::new(path).ancestors().any(|part| ignored.contains(part));
            let included = repo.untracked_matching(&patterns)?.into_iter().filter(is_ignored);
            let (withheld, wanted): (Vec<_>, Vec<_>) =
                included.filter(|path| !is_bytecode(path)).partition(|path| secret_files.withholds(path));
            if !withheld.is_empty() {
                observer.see(Event::Warning(&format!(
                    ".worktreeinclude names secret files, which are not copied: {}. `secrets.allow_files` in your \
                     config.toml allows them.",
                    list(&withheld, 5)
                )));
            }
            paths.extend(wanted);
        }
        let links = listing.submodules().map(String::from);
        let paths = outermost(paths);
        Ok(Self {
            root: root.clone(),
            environments: paths.iter().filter(|path| is_environment(&root.join(path))).cloned().collect(),
            paths,
            build_folders: all_packages().filter_map(|packages| packages.build_folder(&base_manifests)).collect(),
            base_manifests,
            is_fresh: false,
            submodules: links.filter(|path| root.join(path).join(".git").exists()).collect(),
            secret_files,
            files: OnceLock::new(),
            fingerprint: OnceLock::new(),
        })
    }

    /// Without what an install makes.
    pub fn for_a_fresh_install(&self) -> Self {
        let is_installed = |path: &str| installed_around(&self.root, path).is_some() || FILES.is_match_at_end(path);
        Self {
            root: self.root.clone(),
            paths: self.paths.iter().filter(|path| is_lockfile(path) || !is_installed(path)).cloned().collect(),
            environments: self.environments.clone(),
            base_manifests: self.base_manifests.clone(),
            build_folders: self.build_folders.clone(),
            is_fresh: true,
            submodules: self.submodules.clone(),
            secret_files: self.secret_files.clone(),
            files: OnceLock::new(),
            fingerprint: OnceLock::new(),
        }
    }

    /// Everything to copy, with its stamp. A folder comes before what it holds.
    pub fn files(&self) -> &BTreeMap<String, u64> {
        self.files.get_or_init(|| {
            let mut files = BTreeMap::new();
            for path in &self.paths {
                // A folder that is itself a link is copied too, or commands would write through it.
                if let Ok(found) = self.root.join(path).metadata() {
                    walk(&self.root, path, &found, &mut |path, found| {
                        let is_plain = found.is_dir() || found.is_file() || found.is_symlink();
                        let is_wanted = is_plain && !is_source_cache(path) && (found.is_dir() || !self.is_secret(path));
                        is_wanted && files.insert(path.to_owned(), stamp(found)).is_none()
                    });
                }
            }
            files
        })
    }

    /// The values in such a file are remembered too.
    fn is_secret(&self, path: &str) -> bool {
        if !self.secret_files.withholds(path) && !ACTIVATION_FILES.is_match_at_end(path) {
            return false;
        }
        let file = self.root.join(path);
        if all_packages().any(|packages| packages.is_published(&file)) {
            return false;
        }
        secret_values::remember_on_disk(&file);
        true
    }

    /// The copies in `checkout` of the user's environments.
    pub fn environments_in(&self, checkout: &Path) -> Vec<PathBuf> {
        self.environments.iter().map(|path| checkout.join(path)).collect()
    }

    pub fn fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| {
            let env = Shell::inherited();
            let files: Vec<_> = self.files().iter().filter(|(path, _)| !is_bytecode(path)).collect();
            // Installing a program or a package elsewhere changes the time of one of these folders.
            let mut installed = Vec::new();
            for bin in env.get("PATH").into_iter().flat_map(std::env::split_paths).filter(|bin| bin.is_absolute()) {
                installed.extend(all_packages().flat_map(|packages| packages.package_folders(&bin)));
                installed.push(bin);
            }
            let times: Vec<_> =
                installed.iter().map(|folder| folder.metadata().and_then(|found| found.modified()).ok()).collect();
            let interpreter = |path: &String| all_packages().find_map(|it| it.base_of(&self.root.join(path)));
            let interpreters: Vec<_> = self.environments.iter().map(interpreter).collect();
            digest(&(&env, files, times, &self.submodules, interpreters, self.is_fresh))
        })
    }
}

/// Whether a private checkout of `commit` would copy anything from the user's.
pub(crate) fn has_installed_dependencies(store: &Store, commit: &CommitId) -> Result<bool> {
    Ok(!Dependencies::find(store, commit, &store.repo.ignored()?, &[], &())?.paths.is_empty())
}

/// What to copy on account of an ignored path.
pub(super) fn dependency(root: &Path, path: &str) -> Option<String> {
    if let Some(environment) = environment_around(root, path) {
        return Some(environment);
    }
    let is_folder = path.split('/').any(|name| FOLDERS.is_match(name)) && root.join(path).is_dir();
    if FILES.is_match_at_end(path) || (is_folder && !is_bytecode(path)) { Some(path.into()) } else { None }
}

/// Whether it lies among tests or is a nested `vendor`, with no manifest beside it from which an install could make it.
fn is_ignored_source(path: &str, manifests: &[String]) -> bool {
    let Some(packages) = [path].into_iter().chain(folders(path)).filter(|it| FOLDERS.is_match(file_name(it))).last()
    else {
        return false;
    };
    let owner = folder_of(packages);
    let is_for_tests = |name| is_listed("test tests __tests__ spec fixture fixtures __fixtures__ testdata", name);
    (owner.split('/').any(is_for_tests) || packages.ends_with("/vendor"))
        && !manifests.iter().any(|manifest| folder_of(manifest) == owner)
}

/// The environment, folder of packages or lockfile that `path` is, or is in.
pub(super) fn installed_around(checkout: &Path, path: &str) -> Option<String> {
    let installed: Patterns = package_names(|names| names.installed_paths).collect();
    let is_installed =
        |part: &&str| installed.is_match_at_end(part) || is_lockfile(part) || is_environment(&checkout.join(part));
    [path].into_iter().chain(folders(path)).filter(is_installed).last().map(Into::into)
}

pub(super) fn is_environment(folder: &Path) -> bool {
    package_names(|names| names.environment_marks).any(|mark| folder.join(mark).exists())
}

/// The outermost environment that `path` is in.
pub(super) fn environment_around(root: &Path, path: &str) -> Option<String> {
    [path].into_iter().chain(folders(path)).filter(|folder| is_environment(&root.join(folder))).last().map(Into::into)
}

pub(super) fn is_bytecode(path: &str) -> bool {
    path.split('/').any(|name| BYTECODE.is_match_at_end(name))
}

pub(super) fn is_source_cache(path: &str) -> bool {
    SOURCE_CACHES.is_match_at_end(path)
}
