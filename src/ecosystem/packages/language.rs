//! The questions that checkouts and the sandbox have for each language.

use std::path::{Path, PathBuf};

use super::home::{HomeFile, Homes, Variables};
use super::names::Names;
use super::project::{BuildFolder, Fetch, LockfileCheck, Manifest, Origin, Project, Startup, StartupFile};

/// Only the names are needed. Each default is the answer that assumes nothing.
pub(crate) trait Packages: Sync {
    fn names(&self) -> &'static Names;

    /// For a manifest that has no fixed name.
    fn is_other_manifest(&self, _path: &str) -> bool {
        false
    }

    /// What a manifest asks for, so that a new script or tool setting fetches nothing.
    fn demands(&self, _path: &str, text: &str) -> String {
        text.replace('\r', "")
    }

    fn lockfile_check(&self, _lockfile: &Manifest) -> Option<LockfileCheck> {
        None
    }

    /// Whether a project that the change leaves alone needs a fetch all the same.
    fn lacks_dependencies(&self, _project: &Project<'_>) -> bool {
        false
    }

    /// Whether the user's copy of something that the change dropped would be found, unless a fetch removes it.
    fn holds_dropped_dependencies(&self, _project: &Project<'_>) -> bool {
        false
    }

    fn fetch(&self, _project: &Project<'_>) -> Option<Fetch> {
        None
    }

    /// A command that makes anew what the project's own install scripts have put among the user's dependencies.
    fn own_install_scripts(&self, _project: &Project<'_>) -> Option<&'static str> {
        None
    }

    /// Whether a command only installs what `manifests` name, and reads nothing else of the tree.
    fn is_install(&self, _words: &[&str], _manifests: &[&Manifest]) -> bool {
        false
    }

    /// What a file that set-up made says of its installation.
    fn origin(&self, _file: &Path, _checkout: &Path) -> Origin {
        Origin::Manifests
    }

    fn build_folder(&self, _manifests: &[String]) -> Option<BuildFolder> {
        None
    }

    fn startup_files(&self, _startup: &Startup<'_>) -> Vec<StartupFile> {
        Vec::new()
    }

    /// Aims the tools at a private home.
    fn set_home_variables(&self, _homes: &Homes, _variables: &mut Variables) {}

    /// Sends the tools that do not heed `HTTPS_PROXY`, or whose settings would overrule it, to a proxy on loopback.
    fn set_proxy_variables(&self, _port: u16, _variables: &mut Variables) {}

    /// A shell line that has the package managers say where their packages come from. They may print the URLs, one on
    /// a line, or reach out to them. It runs in the base's project, and must write to `TMPDIR` alone.
    fn registry_query(&self) -> Option<&'static str> {
        None
    }

    /// Whether a file among the user's dependencies came with a published package, and so is no secret of theirs.
    fn is_published(&self, _file: &Path) -> bool {
        false
    }

    /// What a private home needs beside settings and toolchains.
    fn home_files(&self, _homes: &Homes) -> Vec<HomeFile> {
        Vec::new()
    }

    /// The packages of a lockfile that the user has, so that they are not fetched again.
    fn cached_packages(&self, _homes: &Homes, _lockfile: &str) -> Vec<HomeFile> {
        Vec::new()
    }

    /// More that commands may read. `paths_in` gives the paths in one of the user's variables.
    fn readable(&self, _paths_in: &dyn Fn(&str) -> Vec<PathBuf>) -> Vec<PathBuf> {
        Vec::new()
    }

    /// What the programs in `folder` load, where that is not beside a `bin`.
    fn libraries_of(&self, _folder: &Path) -> Option<PathBuf> {
        None
    }

    /// The `bin` of the interpreter that an environment was made from.
    fn base_of(&self, _environment: &Path) -> Option<PathBuf> {
        None
    }

    /// The folders whose time changes when a package is installed for the programs in `bin`.
    fn package_folders(&self, _bin: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// A copied script that has come to name a path in `checkout`, made fit to run.
    fn relocated_script(&self, script: String, _checkout: &Path) -> String {
        script
    }
}
