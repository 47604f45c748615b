//! Where the user's environment is not what a fresh install would make.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use pep440_rs::{Version, VersionSpecifiers};

use super::environments::{project_name, site_packages};
use super::lines::{HELPER, quoted};
use super::requirements::{
    all_installable, from_an_index, install_requires, is_requirements_file, name_of, possibly_declared,
};
use super::sets::Kind;
use super::wanted::{TOOLS, Wanted, own_requirements, started_by};
use crate::ecosystem::packages::Project;
use crate::ecosystem::tree::{file_name, folder_of, folders, joined};
use crate::types::text::{is_listed, pattern, shell_word};

/// A package in one of the user's environments.
pub(super) struct Installed {
    version: String,
    /// Its `.dist-info`.
    pub folder: PathBuf,
}

/// By name, for the user's own of an `environment` that is copied into `checkout`.
pub(super) fn installed_in(environment: &Path, checkout: &Path, user_root: &Path) -> BTreeMap<String, Installed> {
    let original = user_root.join(environment.strip_prefix(checkout).unwrap_or(environment));
    let entries = site_packages(&original).into_iter().flat_map(fs::read_dir).flatten().flatten();
    let named = |entry: fs::DirEntry| {
        let file_name = entry.file_name();
        let (name, version) = file_name.to_str()?.strip_suffix(".dist-info")?.split_once('-')?;
        Some((name_of(name), Installed { version: version.into(), folder: entry.path() }))
    };
    entries.filter_map(named).collect()
}

/// The requirements of which the user has a version that does not fit, as after a pull with no install.
pub(super) fn unmet_requirements(project: &Project<'_>, installed: &BTreeMap<String, Installed>) -> BTreeSet<String> {
    let wanted = Wanted::of(project, !own_requirements(project).is_empty(), false);
    let listed = [Kind::File, Kind::Extra].into_iter().flat_map(|kind| wanted.spelt_out(kind)).cloned();
    let of_setuptools = ["setup.py", "setup.cfg"].map(|file| install_requires(file, &project.tree.text(file))).concat();
    let lines = own_requirements(project)
        .into_iter()
        .chain(of_setuptools)
        .chain(listed)
        .filter_map(|line| from_an_index(&line));
    lines.filter(|line| is_unmet(line, installed)).collect()
}

/// Whether the requirement is installed in a version that it rules out.
pub(super) fn is_unmet(line: &str, installed: &BTreeMap<String, Installed>) -> bool {
    let range = line.find(['<', '>', '=', '!', '~']).and_then(|start| line[start..].parse::<VersionSpecifiers>().ok());
    let version = installed.get(&name_of(line)).and_then(|package| package.version.parse::<Version>().ok());
    !line.contains(';') && range.zip(version).is_some_and(|(range, version)| !range.contains(&version))
}

pub(super) fn differs_from(lockfile: &str, installed: &BTreeMap<String, Installed>) -> bool {
    let mut locked = BTreeMap::<_, Vec<_>>::new();
    for found in pattern!(r#"(?m)^name = "(.+)"\s+version = "(.+)""#).captures_iter(lockfile) {
        locked.entry(name_of(&found[1])).or_default().push(found[2].to_owned());
    }
    let is_from_an_index = |package: &Installed| !package.folder.join("direct_url.json").exists();
    locked.iter().any(|(name, versions)| {
        installed.get(name).is_some_and(|package| is_from_an_index(package) && !versions.contains(&package.version))
    })
}

pub(super) fn undeclared_imports(project: &Project<'_>) -> Option<String> {
    let mut names = project.new_names("py", imported_by);
    if names.is_empty() || !lists_its_dependencies(project) || has_a_conda_list(project) {
        return None;
    }
    let files = project.tree.files;
    for module in files.paths.iter().filter_map(|path| path.strip_suffix(".py")) {
        for place in folders(module).chain([module]) {
            // Inside a package, the name is no top-level one.
            if names.contains(file_name(place)) && !files.has(&joined(folder_of(place), "__init__.py")) {
                names.remove(file_name(place));
            }
        }
    }
    names.retain(|name| !is_listed(TOOLS, name));
    let mut declared =
        BTreeSet::from_iter(Wanted::of(project, true, false).requirements.iter().map(|it| it.replace(' ', "")));
    declared.extend(started_by(project).into_iter().chain(["pip", "setuptools"]).map(String::from));
    for manifest in &project.manifests {
        declared.extend(possibly_declared(&manifest.path, &manifest.after).into_iter().chain(project_name(manifest)));
        declared.extend(all_installable(&manifest.path, &manifest.after).into_iter().filter(|it| it.contains("://")));
    }
    let mut programs = project.steps.iter().filter_map(|step| Some(&step.command.words.first()?.text));
    let by_path = programs.find(|path| path.starts_with('/') && file_name(path).starts_with("python"));
    let python = shell_word(by_path.map_or("python3", |path| path));
    let lists = quoted([names, declared].map(|list| Vec::from_iter(list).join(" ")));
    Some(format!("{python} {HELPER} undeclared {lists} 2>/dev/null"))
}

/// In a form that the agent reads.
pub(super) fn lists_its_dependencies(project: &Project<'_>) -> bool {
    let declares = pattern!(r"(?m)^\[(project|tool\.poetry.*|packages|dependency-groups)\]|install_requires|setup\(");
    project.manifests.iter().any(|it| it.is_in_tree && (is_requirements_file(&it.path) || declares.is_match(&it.after)))
}

pub(super) fn has_a_conda_list(project: &Project<'_>) -> bool {
    project.tree.has_any(&["environment.yml", "environment.yaml"])
}

/// The top-level modules.
fn imported_by(text: &str) -> Vec<String> {
    let statements = pattern!(r"(?m)^[ \t]*(?:from +(\w[\w.]*) +import|import +([\w., ]+))").captures_iter(text);
    let modules =
        statements.filter_map(|found| found.get(1).or(found.get(2))).flat_map(|list| list.as_str().split(','));
    modules.filter_map(|module| module.trim().split(['.', ' ']).next()).map(Into::into).collect()
}
