//! Whether the checks run with packages that the user has installed.

use std::path::Path;

use super::environments::base_interpreter;
use super::installed::{has_a_conda_list, lists_its_dependencies};
use super::layout::Environment;
use super::new_environment::into_new_environment;
use super::sets::{self, Kind};
use crate::ecosystem::packages::{OwnPackages, OwnPackagesUnless, Project};

pub(super) fn of(project: &Project<'_>) -> OwnPackagesUnless {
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
