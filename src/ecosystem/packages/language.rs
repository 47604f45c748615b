//! The questions that checkouts and the sandbox have for each language.

use std::path::{Path, PathBuf};

use super::home::{HomeFile, Homes, Variables};
use super::names::Names;
use super::project::{
    Activation, BuildFolder, LockfileCheck, Manifest, Origin, OwnPackagesUnless, Project, Recipe, Startup, StartupFile,
};
use crate::ecosystem::runners;

/// Only the names are needed. Each default is the answer that assumes nothing.
pub(crate) trait Packages: Sync {
    fn names(&self) -> &'static Names;

    /// For a manifest that has no fixed name.
    fn is_other_manifest(&self, _path: &str) -> bool {
        false
    }

    /// What a manifest asks for, so that a new script or tool setting asks nothing of a lockfile.
    fn demands(&self, _path: &str, text: &str) -> String {
        text.replace('\r', "")
    }

    fn lockfile_check(&self, _lockfile: &Manifest) -> Option<LockfileCheck> {
        None
    }

    /// Shell text that installs the lockfile's package manager if it is missing, as a [`Recipe`] would.
    fn provide_manager(&self, _lockfile: &Manifest, _manifests: &[&Manifest]) -> String {
        String::new()
    }

    /// The part of a manifest that decides what is installed.
    fn install_inputs(&self, _path: &str, text: &str) -> String {
        text.into()
    }

    /// The projects whose packages a command in `folder` uses.
    fn projects_around<'a>(&self, folder: runners::Project<'a>) -> Vec<runners::Project<'a>> {
        let marks: Vec<_> = self.names().project_marks.split_whitespace().collect();
        Vec::from_iter(folder.outwards().find(|outer| outer.has_any(&marks)))
    }

    /// Whether the user's copy of something that the change dropped would be found, unless an install removes it.
    fn holds_dropped_dependencies(&self, _project: &Project<'_>) -> bool {
        false
    }

    /// Whether the installs cannot bring the user's own environment to what the changed manifests ask for.
    fn leaves_out_a_change(&self, _project: &Project<'_>) -> bool {
        false
    }

    /// What else keeps the checks from showing how the change does in a fresh clone, each as "whether …".
    fn doubts(&self, _project: &Project<'_>) -> Vec<String> {
        Vec::new()
    }

    /// A shell line that prints the packages that the change newly imports, that the user has, and that a fresh install
    /// would lack. It runs offline in the project's folder, after set-up.
    fn undeclared_imports(&self, _project: &Project<'_>) -> Option<String> {
        None
    }

    /// Whether the checks run with packages that the user has installed.
    fn own_packages(&self, _project: &Project<'_>) -> OwnPackagesUnless {
        OwnPackagesUnless::default()
    }

    /// In a fresh install, what makes an empty environment where the checks and `checks.setup` expect the user's.
    fn empty_environment(&self, _project: &Project<'_>) -> Option<Recipe> {
        None
    }

    /// For a fresh install, leads the user's variables away from the packages that they have outside their checkout.
    fn leave_outside_packages(&self, _user_root: &Path, _checkout: &Path, _variables: &mut Variables) {}

    /// What a newcomer would run once. The results last while the manifests stay as they are.
    fn installs(&self, _project: &Project<'_>) -> Vec<Recipe> {
        Vec::new()
    }

    /// What makes files from the project's sources before its tests. These run before every test run.
    fn builds(&self, _project: &Project<'_>) -> Vec<Recipe> {
        Vec::new()
    }

    fn activation(&self, _project: &Project<'_>) -> Option<Activation> {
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

    /// Whether a file among the user's dependencies or toolchains came with a published package, and so is no secret of theirs.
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
