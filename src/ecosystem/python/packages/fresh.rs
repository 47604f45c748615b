//! When the user's environment cannot speak for a fresh install, and how to leave it.

use std::collections::BTreeSet;
use std::env::{join_paths, split_paths};

use super::environments::base_interpreter;
use super::installed::{imported_by, lists_its_dependencies, undeclared};
use super::layout::{BUILD_FILES, Environment, is_package};
use super::new_environment::into_new_environment;
use super::requirements::install_requires;
use super::sets::Kind;
use super::wanted::{Wanted, own_requirements, started_by};
use crate::ecosystem::packages::{Project, Variables};
use crate::ecosystem::runners::pattern;
use crate::ecosystem::tree::{file_name, folder_of};

pub(super) fn calls_for_a_fresh_install(project: &Project<'_>) -> Option<String> {
    if !lists_its_dependencies(project) {
        return None;
    }
    let may_install_otherwise = !project.edits_only_sources() || changes_what_a_build_reads(project);
    let condition = if may_install_otherwise { "true".into() } else { names_what_only_the_user_has(project)? };
    let mut programs = project.steps.iter().filter_map(|step| Some(&step.command.words.first()?.text));
    match Environment::of(project) {
        Environment::Copied(_) => Some(condition),
        // A check that names its Python by the whole path would start the same one again.
        Environment::Outside if programs.any(|path| path.starts_with(['/', '~']) && path.contains("/py")) => None,
        Environment::Outside => Some(condition),
        Environment::New(_) if project.has_own_set_up => None,
        // None is made if the Python on `PATH` has all that is asked for.
        Environment::New(folder) => {
            into_new_environment(project, folder).map(|_| format!("! test -e {folder}/pyvenv.cfg && {condition}"))
        }
    }
}

pub(super) fn deactivate(variables: &mut Variables) {
    variables.remove("VIRTUAL_ENV");
    variables.remove("CONDA_PREFIX");
    let mut folders = Vec::new();
    let mut interpreters = Vec::new();
    for bin in variables.get("PATH").into_iter().flat_map(split_paths) {
        match bin.parent().and_then(base_interpreter) {
            Some(interpreter) => interpreters.push(interpreter),
            None => folders.push(bin),
        }
    }
    if let Ok(path) = join_paths(folders.into_iter().chain(interpreters)) {
        variables.insert("PATH".into(), path);
    }
}

/// Whether it touches a package inside the project, which may be installed as a copy, or code that a build runs.
fn changes_what_a_build_reads(project: &Project<'_>) -> bool {
    let builds = project.manifests.iter().filter(|it| BUILD_FILES.contains(&it.name()));
    if builds.map(|it| folder_of(&it.path)).any(|folder| folder != project.tree.folder && project.changes(folder)) {
        return true;
    }
    let settings = BUILD_FILES.map(|file| project.tree.text(file)).concat();
    let is_named = |path: &String| settings.contains(file_name(path)) || file_name(path) == "hatch_build.py";
    let is_its_own = |module: &String| {
        let places = [format!("{module}.py"), format!("{module}/__init__.py")];
        places.iter().any(|place| project.tree.has(place) || project.tree.has(&format!("src/{place}")))
    };
    // These backends import the package for its version, unless that is spelt out.
    let changes_a_package_file = project.changed.iter().any(|path| path.ends_with("/__init__.py"));
    let loads_the_project = imported_by(&project.tree.text("setup.py")).iter().any(is_its_own)
        || (pattern!(r"\battr *[:=]|flit_core").is_match(&settings) && changes_a_package_file);
    let imports_more = || !project.names_new_to_a_file("py", imported_by).is_empty();
    is_package(project)
        && (project.changed.iter().filter(|path| path.ends_with(".py")).any(is_named)
            || (loads_the_project && imports_more()))
}

/// A line that succeeds if the change newly names a module or a program that a fresh install would not bring.
fn names_what_only_the_user_has(project: &Project<'_>) -> Option<String> {
    let names = project.names_new_to_a_file("py", |text| {
        let in_strings = pattern!(r#"["']([A-Za-z_][\w-]*)[ ."']"#).captures_iter(text).map(|found| found[1].into());
        imported_by(text).into_iter().chain(in_strings).collect()
    });
    if names.is_empty() {
        return None;
    }
    let of_setuptools = ["setup.py", "setup.cfg"].map(|file| install_requires(file, &project.tree.text(file))).concat();
    let own = [own_requirements(project), of_setuptools].concat();
    let wanted = Wanted::of(project, !own.is_empty(), false);
    let listed = [Kind::File, Kind::Extra, Kind::Group].into_iter().flat_map(|kind| wanted.spelt_out(kind));
    // A marker may rule a requirement out.
    let plain = listed.chain(&wanted.requirements).chain(&own).filter(|line| !line.contains(';'));
    let mut brought = BTreeSet::from_iter(plain.map(|line| line.replace(' ', "")));
    brought.extend(started_by(project).into_iter().map(String::from));
    let line = undeclared(project, names, brought);
    // A command line has a limit.
    Some(if line.len() > 64 << 10 { "true".into() } else { format!("test -n \"$({line} || echo unknown)\"") })
}
