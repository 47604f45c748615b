//! The environment that stands in for the user's in a fresh install. It has the same Python, and is found the same way.

use std::env::{join_paths, split_paths};
use std::path::{Path, PathBuf};

use super::environments::{active, base_interpreter, stand_in_for};
use super::layout::{Environment, Manager, starts_with_setuptools};
use super::lines::FUNCTIONS;
use crate::ecosystem::packages::{Project, Recipe, Variables};
use crate::types::text::shell_word;

pub(super) fn recipe(project: &Project<'_>) -> Option<Recipe> {
    if !project.is_fresh {
        return None;
    }
    let original = Environment::of_the_user(project).original(project)?;
    let folder = stand_in_for(&original, project.tree.user_root, project.checkout);
    let own = original.join("bin/python").canonicalize().unwrap_or("python3".into());
    let [own, folder] = [own, folder].map(|path| shell_word(&path.to_string_lossy()));
    // Some systems leave pip out.
    let bare = format!("\"$python\" -m venv --without-pip {folder}");
    let usual = format!("\"$python\" -m venv {folder} || {bare}");
    let make = match Manager::of(project) {
        Manager::Uv if !project.has_own_set_up => bare,
        _ if starts_with_setuptools(project) => usual,
        _ => format!("{FUNCTIONS}{usual} && remove_setuptools {folder}"),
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
    let searched = variables.remove("PYTHONPATH").unwrap_or_default();
    let in_the_project = split_paths(&searched).filter(|folder| folder.is_relative() || folder.starts_with(user_root));
    if let Ok(path) = join_paths(in_the_project)
        && !path.is_empty()
    {
        variables.insert("PYTHONPATH".into(), path);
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
