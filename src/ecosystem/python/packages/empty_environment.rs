//! The environment that stands in for the user's in a fresh install: in the same place, and of the same Python.

use std::env::{join_paths, split_paths};
use std::path::{Path, PathBuf};

use super::environments::{active, base_interpreter};
use super::layout::Environment;
use crate::ecosystem::packages::{Project, Recipe, Variables};
use crate::types::text::shell_word;

/// From the checkout's root, for an environment that the user has outside it.
const FOR_AN_OUTSIDE_ONE: &str = ".venv";

pub(super) struct StandIn {
    /// From the checkout's root.
    pub place: PathBuf,
    original: PathBuf,
}

impl StandIn {
    pub fn of(project: &Project<'_>) -> Option<Self> {
        let user_root = project.tree.user_root;
        let original = match Environment::of_the_user(project) {
            _ if !project.is_fresh => return None,
            Environment::Copied(copy) => user_root.join(copy.strip_prefix(project.checkout).ok()?),
            Environment::Outside => active(project.variables)?.into(),
            Environment::New(_) => return None,
        };
        Some(Self { place: place_of(&original, user_root).into(), original })
    }
}

pub(super) fn recipe(project: &Project<'_>) -> Option<Recipe> {
    let StandIn { place, original } = StandIn::of(project)?;
    let own = original.join("bin/python").canonicalize().unwrap_or("python3".into());
    let [own, folder] = [own, project.checkout.join(&place)].map(|path| shell_word(&path.to_string_lossy()));
    // Several projects may share it. Some systems leave pip out, and uv does without it.
    let script = format!(
        "python={own}; \"$python\" -c '' 2>/dev/null || python=python3\n\
         \"$python\" -m venv {folder} || \"$python\" -m venv --without-pip {folder}"
    );
    let unless = Some(format!("test -e {folder}/pyvenv.cfg"));
    Some(Recipe { script, unless, ..Recipe::of(format!("python3 -m venv {}", place.display())) })
}

/// The paths lead into the user's checkout, and so are redirected to the private one.
pub(super) fn activate(user_root: &Path, variables: &mut Variables) {
    let Some(original) = active(variables).map(Path::to_owned) else { return };
    let stand_in = user_root.join(place_of(&original, user_root));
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

fn place_of<'a>(environment: &'a Path, user_root: &Path) -> &'a Path {
    environment.strip_prefix(user_root).unwrap_or(Path::new(FOR_AN_OUTSIDE_ONE))
}
