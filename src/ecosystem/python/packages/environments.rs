//! Virtual environments, and the name that a project has in them.

use std::fs;
use std::path::{Path, PathBuf};

use super::requirements::parse_toml;
use crate::ecosystem::packages::{Manifest, Variables, home_beside};
use crate::types::text::pattern;

/// Older kernels read no more of a `#!` line.
const LONGEST_INTERPRETER: usize = 125;

pub(super) fn site_packages(prefix: &Path) -> Vec<PathBuf> {
    let libraries = fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten();
    let pythons = libraries.filter(|entry| entry.file_name().to_string_lossy().starts_with("py"));
    let mut folders: Vec<_> = pythons.map(|entry| entry.path().join("site-packages")).collect();
    folders.retain(|folder| folder.is_dir());
    folders.sort();
    folders
}

/// The one that the user's shell has activated. conda's base environment is active whatever the project.
pub(super) fn active(variables: &Variables) -> Option<&Path> {
    let variable = |name: &str| variables.get(name).map(Path::new).filter(|path| path.is_absolute());
    variable("VIRTUAL_ENV").or(variable("CONDA_PREFIX").filter(|path| path.iter().any(|name| name == "envs")))
}

/// Where a fresh install in `checkout` has its environment in place of the user's. What lay outside the tree stays outside.
pub(super) fn stand_in_for(original: &Path, user_root: &Path, checkout: &Path) -> PathBuf {
    original.strip_prefix(user_root).map_or_else(|_| beside(checkout).join(".venv"), |place| checkout.join(place))
}

/// The place for what is installed outside the tree, where no linter that walks the tree reads it.
pub(super) fn beside(checkout: &Path) -> PathBuf {
    home_beside(checkout).join("agent-python")
}

/// Where packages are added to an environment that cannot be copied.
pub(super) fn added_packages(checkout: &Path) -> PathBuf {
    beside(checkout).join("added-packages")
}

/// The `bin` of the Python that a virtual environment was made from.
pub(super) fn base_interpreter(environment: &Path) -> Option<PathBuf> {
    let settings = fs::read_to_string(environment.join("pyvenv.cfg")).ok()?;
    settings.lines().find_map(|line| line.strip_prefix("home = ")).map(|bin| bin.trim().into())
}

pub(super) fn project_name(manifest: &Manifest) -> Option<String> {
    match manifest.name() {
        "pyproject.toml" => {
            let settings = parse_toml(&manifest.after);
            let name = settings.pointer("/project/name").or(settings.pointer("/tool/poetry/name"))?;
            name.as_str().map(Into::into)
        }
        "setup.cfg" => Some(pattern!(r"(?m)^name *= *([\w.-]+)").captures(&manifest.after)?[1].into()),
        "setup.py" => {
            let name = pattern!(r#"setup\(\s*name *= *["']([\w.-]+)["']"#).captures(&manifest.after)?;
            Some(name[1].into())
        }
        _ => None,
    }
}

/// A `#!` line cannot hold a long path or one with a space, so the shell starts such a Python.
pub(super) fn with_runnable_interpreter(script: String, checkout: &Path) -> String {
    let Some((python, rest)) = script.strip_prefix("#!").and_then(|rest| rest.split_once('\n')) else { return script };
    let is_python = python.rsplit('/').next().is_some_and(|name| name.starts_with("python") && !name.contains(' '));
    let is_unfit = python.len() > LONGEST_INTERPRETER || python.contains(' ');
    if is_python && is_unfit && Path::new(python).starts_with(checkout) {
        return format!("#!/bin/sh\n''':'\nexec \"{python}\" \"$0\" \"$@\"\n'''\n{rest}");
    }
    script
}
