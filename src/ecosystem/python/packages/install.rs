//! What is installed and built for a Python project, and how commands then find it.

use super::additions::additions;
use super::layout::{
    Environment, Manager, generates_files, is_packaged_otherwise, may_no_longer_build, member_may_no_longer_build,
};
use super::lines::{FUNCTIONS, HELPER, python, quoted, state};
use super::new_environment::into_new_environment;
use super::wanted::started_by;
use crate::ecosystem::packages::{Activation, Project, Recipe};
use crate::types::text::shell_word;

pub(super) fn installs(project: &Project<'_>) -> Vec<Recipe> {
    if project.manifests.is_empty() && started_by(project).is_empty() {
        return Vec::new();
    }
    let environment = Environment::of(project);
    if let Environment::New(folder) = &environment {
        return Vec::from_iter(into_new_environment(project, folder));
    }
    let mut recipes = Vec::new();
    let manager = Manager::of(project);
    if manager.is_started(project) {
        let program = manager.program();
        let script = format!("{FUNCTIONS}provide {program}");
        recipes.push(Recipe {
            script,
            unless: Some(format!("{program} --version")),
            ..Recipe::of(format!("pip install {program}"))
        });
    }
    recipes.extend(additions(project, &environment));
    // With a `.worktreeinclude`, the user has said which of their generated files to copy.
    let is_built = generates_files(project) && !project.tree.files.has(".worktreeinclude");
    let needs_a_build = is_built || is_packaged_otherwise(project);
    let is_in_doubt = needs_a_build || may_no_longer_build(project);
    if (is_in_doubt || member_may_no_longer_build(project)) && !project.checks.is_empty() {
        let python = python(&environment);
        let state = shell_word(&state(project));
        let script = format!("{python} {HELPER} detach {state} {}", if is_in_doubt { "." } else { "" });
        // An application that the user has not installed may never have built.
        let unless = (!needs_a_build).then(|| format!("! {python} {HELPER} has ''"));
        let shown = "pip install, for what builds the project";
        recipes.push(Recipe { script, unless, is_optional: true, ..Recipe::of(shown) });
    }
    recipes
}

pub(super) fn builds(project: &Project<'_>) -> Vec<Recipe> {
    if project.checks.is_empty() {
        return Vec::new();
    }
    let environment = Environment::of(project);
    let state = state(project);
    // The model's commands must see each edit, but a verdict must see what a copy leaves out.
    let form = if project.changed.is_empty() { "" } else { " as-installed" };
    let script = format!("{} {HELPER} build {}{form}", python(&environment), shell_word(&state));
    let only_with = Some(format!("{state}/projects.json"));
    let mut recipes = vec![Recipe { script, only_with, ..Recipe::of("build_editable") }];
    // tox makes environments of its own, and installs the project in them.
    for step in project.steps.iter().filter(|step| step.command.program() == "tox" && !step.command.expands) {
        let words = step.command.texts().into_iter().take_while(|word| *word != "--");
        let line = format!("{} --notest", quoted(words));
        let programs = activation(project).programs.unwrap_or_else(|| project.dir().join(".venv/bin"));
        let script = format!("PATH={}:$PATH {line}", shell_word(&programs.to_string_lossy()));
        recipes.push(Recipe { script, is_optional: true, ..Recipe::of(line) });
    }
    recipes
}

pub(super) fn activation(project: &Project<'_>) -> Activation {
    // Without a final slash.
    let dir = project.dir().components().collect();
    let folder = match Environment::of(project) {
        Environment::Copied(folder) => folder,
        Environment::New(name) => project.dir().join(name),
        Environment::Outside => return Activation { project: dir, ..Activation::default() },
    };
    let path = shell_word(&folder.to_string_lossy());
    let mut variables = vec!["TOX_SKIP_PKG_INSTALL=1".into()];
    let manager = Manager::of(project);
    match manager {
        Manager::Uv => variables.extend(["UV_NO_SYNC=1".into(), format!("UV_PROJECT_ENVIRONMENT={path}")]),
        Manager::Hatch => variables.push(format!("HATCH_ENV_TYPE_VIRTUAL_PATH={path}")),
        Manager::Poetry | Manager::Pdm => variables.push(format!("VIRTUAL_ENV={path}")),
        Manager::Pip => {}
    }
    let manager = (manager != Manager::Pip).then(|| manager.program());
    Activation { project: dir, manager, programs: Some(folder.join("bin")), variables }
}
