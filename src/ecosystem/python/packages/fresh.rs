//! When the user's environment cannot speak for a fresh install.

use std::collections::{BTreeMap, BTreeSet};

use super::environments::active;
use super::installed::{differs_from, imported_by, installed_in, is_unmet, lists_its_dependencies, undeclared};
use super::layout::{BUILD_FILES, Environment, is_package};
use super::new_environment::into_new_environment;
use super::requirements::{from_an_index, install_requires, name_of};
use super::sets::Kind;
use super::wanted::{Wanted, own_requirements, started_by};
use crate::ecosystem::packages::Project;
use crate::ecosystem::runners::pattern;
use crate::ecosystem::tree::{file_name, folder_of};

pub(super) fn calls_for_a_fresh_install(project: &Project<'_>) -> Option<String> {
    let mut programs = project.steps.iter().filter_map(|step| Some(&step.command.words.first()?.text));
    let environment = Environment::of(project);
    let is_the_users = match &environment {
        _ if !lists_its_dependencies(project) => return None,
        // A check that names its Python by the whole path would start the same one again.
        Environment::Outside if programs.any(|path| path.starts_with(['/', '~']) && path.contains("/py")) => {
            return None;
        }
        Environment::New(folder) if project.has_own_set_up || into_new_environment(project, folder).is_none() => {
            return None;
        }
        // None is made if the Python on `PATH` has all that is asked for.
        Environment::New(folder) => format!("! test -e {folder}/pyvenv.cfg"),
        _ => "true".into(),
    };
    let requirements = requirements(project);
    if !project.edits_only_sources()
        || changes_what_a_build_reads(project)
        || may_have_other_versions(project, &environment, &requirements)
    {
        return Some(is_the_users);
    }
    Some(format!("{is_the_users} && {}", names_what_only_the_user_has(project, &requirements)?))
}

/// Those that a fresh install takes.
fn requirements(project: &Project<'_>) -> Vec<String> {
    let of_setuptools = ["setup.py", "setup.cfg"].map(|file| install_requires(file, &project.tree.text(file))).concat();
    let own = [own_requirements(project), of_setuptools].concat();
    let wanted = Wanted::of(project, !own.is_empty(), false);
    let listed = [Kind::File, Kind::Extra, Kind::Group].into_iter().flat_map(|kind| wanted.spelt_out(kind));
    listed.chain(&wanted.requirements).chain(&own).map(|line| from_an_index(line).unwrap_or(line.clone())).collect()
}

fn may_have_other_versions(project: &Project<'_>, environment: &Environment, requirements: &[String]) -> bool {
    let lockfiles = ["uv.lock", "poetry.lock", "pdm.lock"].map(|name| project.tree.text(name)).concat();
    let folder = match environment {
        Environment::Copied(folder) => Some(folder.as_path()),
        Environment::Outside => active(project.variables),
        Environment::New(_) => None,
    };
    let Some(folder) = folder else { return requirements.iter().any(|line| line.contains("==")) };
    let installed = installed_in(folder, project.checkout, project.tree.user_root);
    // Under markers a package has several ranges, and one of them holds.
    let mut fits = BTreeMap::new();
    for line in requirements {
        let (range, marker) = line.split_once(';').unwrap_or((line, ""));
        let key = (name_of(line), if marker.is_empty() { range } else { "" });
        *fits.entry(key).or_insert(false) |= !is_unmet(range.trim(), &installed);
    }
    fits.values().any(|fits| !fits) || differs_from(&lockfiles, &installed)
}

/// Whether it touches a package inside the project, which may be installed as a copy, or code that a build runs.
fn changes_what_a_build_reads(project: &Project<'_>) -> bool {
    let builds = project.manifests.iter().filter(|it| BUILD_FILES.contains(&it.name()));
    if builds.map(|it| folder_of(&it.path)).any(|folder| folder != project.tree.folder && project.changes(folder)) {
        return true;
    }
    let settings = BUILD_FILES.map(|file| project.tree.text(file)).concat();
    // A README is only quoted, unless a script reads it.
    let settings = pattern!(r"(?m)^(readme|long_description) *= *(file: *|[\x22']).*").replace_all(&settings, "");
    let is_named = |path: &String| settings.contains(file_name(path)) || file_name(path) == "hatch_build.py";
    let is_its_own = |module: &String| {
        let places = [format!("{module}.py"), format!("{module}/__init__.py")];
        places.iter().any(|place| project.tree.has(place) || project.tree.has(&format!("src/{place}")))
    };
    // These backends import the package for its version, unless that is spelt out.
    let changes_a_package_file = project.changed.iter().any(|path| path.ends_with("/__init__.py"));
    let loads_the_project = imported_by(&project.tree.text("setup.py")).iter().any(is_its_own)
        || (pattern!(r"\battr *[:=]|flit_core").is_match(&settings) && changes_a_package_file);
    let imports_more = || {
        let lines = |text: &str| text.lines().filter(|line| line.contains("import ")).map(Into::into).collect();
        !project.names_new_to_a_file("py", lines).is_empty()
    };
    is_package(project) && (project.changed.iter().any(is_named) || (loads_the_project && imports_more()))
}

/// A line that succeeds if a changed file imports, or newly names, what a fresh install would not bring.
fn names_what_only_the_user_has(project: &Project<'_>, requirements: &[String]) -> Option<String> {
    let in_strings = pattern!(r#"["']([A-Za-z_][\w-]*)[ ."']"#);
    let mut names =
        project.names_new_to_a_file("py", |text| in_strings.captures_iter(text).map(|it| it[1].into()).collect());
    names.extend(project.changed_sources("py").flat_map(|path| imported_by(&project.tree.files.text(path))));
    if names.is_empty() {
        return None;
    }
    // A marker may rule a requirement out.
    let mut brought =
        BTreeSet::from_iter(requirements.iter().filter(|it| !it.contains(';')).map(|it| it.replace(' ', "")));
    brought.extend(started_by(project).into_iter().map(String::from));
    let line = undeclared(project, "unbrought", names, brought);
    // A command line has a limit.
    Some(if line.len() > 64 << 10 { "true".into() } else { format!("test -n \"$({line} || echo unknown)\"") })
}
