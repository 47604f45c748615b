//! The environment that stands in for the user's in a fresh install. It has the same Python, and is found the same way.

use std::env::{join_paths, split_paths};
use std::path::{Path, PathBuf};

use super::environments::{active, base_interpreter, stand_in_for};
use super::installed::{has_a_conda_list, lists_its_dependencies};
use super::layout::{Environment, Manager};
use super::new_environment::into_new_environment;
use super::sets::{self, Kind};
use crate::ecosystem::packages::{OwnPackages, OwnPackagesUnless, Project, Recipe, Variables};
use crate::types::text::shell_word;

pub(super) fn own_packages(project: &Project<'_>) -> OwnPackagesUnless {
    let environment = Environment::of(project);
    let original = environment.original(project);
    let is_condas = original.as_ref().is_some_and(|folder| folder.join("conda-meta").exists());
    // The fresh run would start the same Python again.
    let leads_outside = |word: &str| {
        let is_outside = word.starts_with(['/', '~']) && !Path::new(word).starts_with(project.tree.user_root);
        let is_in_an_environment = || Path::new(word).ancestors().nth(2).and_then(base_interpreter).is_some();
        is_outside && (word.contains("/bin/py") || is_in_an_environment())
    };
    let has_extras = || sets::offered(project.tree).iter().any(|set| set.kind == Kind::Extra);
    let packages = match &environment {
        _ if is_condas && has_a_conda_list(project) => OwnPackages::Irreplaceable,
        // Nothing says what an install would bring.
        _ if !lists_its_dependencies(project) => OwnPackages::Unused,
        _ if project.steps.iter().flat_map(|step| step.command.texts()).any(leads_outside) => {
            OwnPackages::Irreplaceable
        }
        Environment::New(_) if project.has_own_set_up => OwnPackages::Unused,
        Environment::New(folder) if into_new_environment(project, folder).is_none() && !has_extras() => {
            OwnPackages::Unused
        }
        _ => OwnPackages::Used,
    };
    // None is made if the Python on `PATH` has all that is asked for.
    let made = match environment {
        Environment::New(folder) if packages == OwnPackages::Used => {
            Some(project.dir().join(folder).join("pyvenv.cfg"))
        }
        _ => None,
    };
    OwnPackagesUnless { packages, made }
}

pub(super) fn recipe(project: &Project<'_>) -> Option<Recipe> {
    let original = Environment::of_the_user(project).original(project).filter(|_| project.is_fresh)?;
    let folder = stand_in_for(&original, project.tree.user_root, project.checkout);
    let own = original.join("bin/python").canonicalize().unwrap_or("python3".into());
    let [own, folder] = [own, folder].map(|path| shell_word(&path.to_string_lossy()));
    // Some systems leave pip out. Only pip's users find setuptools in a new environment.
    let bare = format!("\"$python\" -m venv --without-pip {folder}");
    let usual = format!("\"$python\" -m venv {folder} || {bare}");
    let make = match Manager::of(project) {
        Manager::Pip => usual,
        Manager::Uv if !project.has_own_set_up => bare,
        _ => format!("{usual} || exit; {folder}/bin/python -m pip uninstall --quiet --yes setuptools; true"),
    };
    // A makefile's rule must not take it for up to date.
    let age = format!("find {folder} -maxdepth 2 ! -type l -exec touch -t 200001010000 {{}} +");
    Some(Recipe {
        script: format!("python={own}; \"$python\" -c '' 2>/dev/null || python=python3\n({make}) && {age}"),
        // Several projects may share it.
        unless: Some(format!("test -e {folder}/pyvenv.cfg")),
        ..Recipe::of("python3 -m venv")
    })
}

pub(super) fn activate(user_root: &Path, checkout: &Path, variables: &mut Variables) {
    let searched = variables.get("PYTHONPATH").into_iter().flat_map(split_paths);
    if let Ok(path) = join_paths(searched.filter(|folder| folder.is_relative() || folder.starts_with(user_root))) {
        if path.is_empty() {
            variables.remove("PYTHONPATH")
        } else {
            variables.insert("PYTHONPATH".into(), path)
        };
    }
    let Some(original) = active(variables).map(Path::to_owned) else { return };
    let stand_in = stand_in_for(&original, user_root, checkout);
    let mut folders = vec![stand_in.join("bin")];
    // A conda environment holds compilers and other programs too.
    let is_left = |bin: &PathBuf| bin.starts_with(&original) && base_interpreter(&original).is_some();
    folders.extend(variables.get("PATH").into_iter().flat_map(split_paths).filter(|bin| !is_left(bin)));
    if let Ok(path) = join_paths(folders.into_iter().chain(base_interpreter(&original))) {
        variables.insert("PATH".into(), path);
    }
    variables.remove("CONDA_PREFIX");
    variables.insert("VIRTUAL_ENV".into(), stand_in.into());
}
