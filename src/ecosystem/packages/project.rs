//! What a language is told of a checkout, and what it answers.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::ecosystem::tree::file_name;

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
    pub checkout: &'a Path,
    pub dir: PathBuf,
    pub manifests: Vec<&'a Manifest>,
    /// The private copies of the user's environments.
    pub environments: &'a [PathBuf],
}

impl Project<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.dir.join(name).exists()
    }
}

/// A command that installs a project's dependencies, and runs none of its scripts.
pub(crate) struct Fetch {
    pub line: String,
    /// Whether it also copies some of the tree's own files.
    pub copies_sources: bool,
}

/// A command that asks whether a lockfile agrees with its manifests. It may change the checkout.
pub(crate) struct LockfileCheck {
    pub line: &'static str,
    /// A pattern for output that says no. A failure without it says nothing.
    pub stale: &'static str,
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

/// A compiler's cache in the checkout.
pub(crate) struct BuildFolder {
    pub path: String,
    /// The manifest beside it.
    pub manifest: String,
    /// Those that tell the compiler where it is.
    pub variables: &'static [&'static str],
    /// What it holds beside the cache. `None` if it is some other tool's folder.
    pub leftovers: fn(&Path) -> Option<Vec<PathBuf>>,
}

/// What an interpreter must be told as it starts, so that it loads the checkout's code.
pub(crate) struct Startup<'a> {
    pub users_checkout: &'a Path,
    pub checkout: &'a Path,
    /// The folder that the startup variable leads to. Commands cannot write to it.
    pub folder: &'a Path,
    pub manifests: Vec<&'a Manifest>,
    pub environments: &'a [PathBuf],
    /// When set-up ran, in seconds since 1970.
    pub set_up_time: Range<f64>,
}

pub(crate) struct StartupFile {
    pub path: PathBuf,
    pub text: String,
}
