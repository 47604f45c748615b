//! What a language is told of a checkout, and what it answers.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::home::Variables;
use crate::ecosystem::runners;
use crate::ecosystem::steps::Step;
use crate::ecosystem::tree::{TreeFiles, extension, file_name, folder_of, joined};
use crate::types::text::is_listed;

/// A manifest or lockfile, in the base commit and in the tree at hand.
#[derive(Hash)]
pub(crate) struct Manifest {
    pub path: String,
    /// Empty where the base lacks it.
    pub before: String,
    /// Empty where the tree lacks it.
    pub after: String,
    pub is_in_tree: bool,
}

impl Manifest {
    pub fn name(&self) -> &str {
        file_name(&self.path)
    }
}

/// A folder whose dependencies are installed together.
pub(crate) struct Project<'a> {
    pub tree: runners::Project<'a>,
    /// The same folder in the base commit.
    pub base: runners::Project<'a>,
    /// The files that differ between the two, from the root. Empty where no verdict is sought.
    pub changed: &'a [String],
    pub checkout: &'a Path,
    pub manifests: Vec<&'a Manifest>,
    /// Whether the change alters what they ask for.
    pub is_changed: bool,
    /// Whether nothing that the user has installed may stand in for an install.
    pub is_fresh: bool,
    /// Whether `checks.setup` takes the place of the installs.
    pub has_own_set_up: bool,
    /// The paths that are copied from the user's checkout.
    pub copied: &'a [String],
    /// The private copies of the user's environments. In a fresh install, nothing is copied there.
    pub environments: &'a [PathBuf],
    /// The user's, as commands get them.
    pub variables: &'a Variables,
    /// The checks that use it, as they are written.
    pub checks: Vec<&'a str>,
    /// What they come down to.
    pub steps: Vec<&'a Step>,
    /// The steps of the checks that are about to run.
    pub running: &'a [&'a Step],
}

impl Project<'_> {
    /// Whether the tree has it, or it is copied from the user's checkout.
    pub fn has(&self, name: &str) -> bool {
        self.tree.has(name) || self.copied.contains(&joined(self.tree.folder, name))
    }

    /// Whether the change touches the file or folder at `path`, given from the root.
    pub fn changes(&self, path: &str) -> bool {
        self.changed.iter().any(|changed| Path::new(changed).starts_with(path))
    }

    /// The names that `find` gives for its changed files with these extensions, and did not give on the base.
    pub fn new_names(&self, extensions: &str, find: impl Fn(&str) -> Vec<String>) -> BTreeSet<String> {
        let is_its_own = |path: &&String| {
            Path::new(path).starts_with(self.tree.folder)
                && is_listed(extensions, extension(path))
                && !runners::is_sample(folder_of(path))
        };
        let [before, after] = [self.base, self.tree].map(|tree| -> BTreeSet<_> {
            self.changed.iter().filter(is_its_own).flat_map(|path| find(&tree.files.text(path))).collect()
        });
        &after - &before
    }

    /// A project inside this one, which shares its environment.
    pub fn nested<'a>(&'a self, folder: &'a str) -> Project<'a> {
        Project {
            tree: runners::Project { folder, ..self.tree },
            base: runners::Project { folder, ..self.base },
            manifests: self.manifests.iter().copied().filter(|it| Path::new(&it.path).starts_with(folder)).collect(),
            checks: self.checks.clone(),
            steps: self.steps.clone(),
            ..*self
        }
    }

    pub fn dir(&self) -> PathBuf {
        self.checkout.join(self.tree.folder)
    }
}

/// A command of set-up, which runs in a project's folder. Its script may put programs in `$tools/bin`, which is on
/// `PATH`, and finds the startup files in `$startup`.
#[derive(Default)]
pub(crate) struct Recipe {
    /// The heart of the script, for people.
    pub shown: String,
    pub script: String,
    /// What the script reads beside the manifests. It runs again when this changes.
    pub inputs: Vec<String>,
    /// A line that runs first, offline. If it succeeds, there is nothing to do.
    pub unless: Option<String>,
    /// A file in the project's folder, without which there is nothing to do.
    pub only_with: Option<String>,
    /// Whether the checks may well run after it has failed.
    pub is_optional: bool,
    /// Whether it is a build that no install would run, and that the tests only seem to need.
    pub is_guessed: bool,
    /// Whether CI builds too, so that a guess is right.
    pub is_run_by_ci: bool,
    /// Whether it is the whole install of its project, so that what another such script made must go first.
    pub is_whole: bool,
    /// Whether an install also copies some of the tree's own files.
    pub reads_sources: bool,
    /// A pattern for the output of an install that stopped at a fault in the sources, which the checks will show.
    pub fault_of_sources: Option<&'static str>,
}

impl Recipe {
    pub fn of(line: impl Into<String>) -> Self {
        let line = line.into();
        Self { script: line.clone(), shown: line, ..Self::default() }
    }
}

/// What leads commands to a project's installed packages.
#[derive(Default, Clone, PartialEq)]
pub(crate) struct Activation {
    pub project: PathBuf,
    /// The program that reads `variables`, and need not be among `programs`.
    pub manager: Option<&'static str>,
    /// A folder to put first on `PATH`.
    pub programs: Option<PathBuf>,
    /// Each as `NAME=value`, in shell words.
    pub variables: Vec<String>,
}

/// Commands that ask whether a lockfile agrees with its manifests, and that make it so. They may change the checkout.
pub(crate) struct LockfileCheck {
    pub line: &'static str,
    /// A pattern for output that says no. A failure without it says nothing.
    pub stale: &'static str,
    /// Keeps the versions that are locked, where it can.
    pub update: &'static str,
}

/// What an installation was made from, from the least to the most of the tree.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Manifests,
    /// A package's script ran, and may have read any file.
    Script,
    /// It holds a copy of the project, which tests import.
    ProjectCopy,
}

/// What the packages that the user has installed are to a check. Of several projects' answers, the greatest counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum OwnPackages {
    #[default]
    Unused,
    /// A fresh install could take their place.
    Used,
    Irreplaceable,
}

/// That answer before set-up, which may yet make an environment of its own.
#[derive(Default)]
pub(crate) struct OwnPackagesUnless {
    pub packages: OwnPackages,
    /// If set-up leaves this file, they are unused.
    pub made: Option<PathBuf>,
}

impl OwnPackagesUnless {
    pub fn after_set_up(&self) -> OwnPackages {
        if self.made.as_ref().is_some_and(|file| file.exists()) { OwnPackages::Unused } else { self.packages }
    }
}

/// A compiler's cache in the checkout.
#[derive(Clone)]
pub(crate) struct BuildFolder {
    pub path: String,
    /// The manifest beside it.
    pub manifest: String,
    /// Those that tell the compiler where it is.
    pub variables: &'static [&'static str],
    /// What it holds beside the cache. `None` if it is some other tool's folder.
    pub leftovers: fn(&Path) -> Option<Vec<PathBuf>>,
    /// The parts of the cache, each of which the compiler makes again if it is gone.
    pub entries: fn(&Path) -> Vec<PathBuf>,
    /// That of the files whose edits the compiler notices.
    pub source_extension: &'static str,
    /// The folders of the packages where even those may leave something stale.
    pub scripted_folders: fn(TreeFiles<'_>) -> Vec<String>,
    /// The parts of the cache without which the packages with these manifests are built again.
    pub entries_of: fn(&Path, &[String]) -> Vec<PathBuf>,
}

/// What an interpreter must be told as it starts, so that it loads the checkout's code.
pub(crate) struct Startup<'a> {
    pub users_checkout: &'a Path,
    pub checkout: &'a Path,
    /// The folder that the startup variable leads to. Commands cannot write to it.
    pub folder: &'a Path,
    pub manifests: Vec<&'a Manifest>,
    pub environments: &'a [PathBuf],
    /// When set-up installed and built, in seconds since 1970.
    pub set_up_times: [Range<f64>; 2],
}

pub(crate) struct StartupFile {
    pub path: PathBuf,
    pub text: String,
}
