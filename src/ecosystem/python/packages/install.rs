//! The commands that install Python packages.

use std::collections::BTreeSet;
use std::path::Path;

use super::environments::{ADDED_PACKAGES, project_name};
use super::layout::{Environment, Manager, generates_files, is_package, must_be_installed};
use super::requirements::{from_an_index, in_table, installable, name_of, parse_toml};
use super::sets::{Kind, strings};
use super::wanted::{Wanted, started_by};
use crate::ecosystem::packages::{Activation, Manifest, Project, Recipe};
use crate::ecosystem::runners::pattern;
use crate::ecosystem::tree::{folder_of, joined};
use crate::types::text::shell_word;

pub(super) const FUNCTIONS: &str = include_str!("functions.sh");
const HELPER: &str = r#""$startup/agent_projects.py""#;
/// Stands for no upper bound.
const NEWEST_PYTHON: u32 = 30;

pub(super) fn installs(project: &Project<'_>) -> Vec<Recipe> {
    if project.manifests.is_empty() && started_by(project).is_empty() {
        return Vec::new();
    }
    let environment = Environment::of(project);
    if let Environment::New(folder) = environment {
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
    if project.is_changed {
        recipes.extend(additions(project, &environment));
    }
    // With a `.worktreeinclude`, the user has said which of their generated files to copy.
    if generates_files(project) && !project.checks.is_empty() && !project.tree.files.has(".worktreeinclude") {
        let script = format!("{} {HELPER} detach {} .", python(&environment), state(&environment));
        recipes.push(Recipe { script, is_optional: true, ..Recipe::of("pip install, for what builds the project") });
    }
    recipes
}

pub(super) fn builds(project: &Project<'_>) -> Vec<Recipe> {
    if project.checks.is_empty() {
        return Vec::new();
    }
    let environment = Environment::of(project);
    let state = state(&environment);
    let script = format!("{} {HELPER} build {state}", python(&environment));
    let only_with = Some(format!("{state}/projects.json"));
    let mut recipes = vec![Recipe { script, only_with, ..Recipe::of("build_editable") }];
    // tox makes environments of its own, and installs the project in them.
    for step in project.steps.iter().filter(|step| step.command.program() == "tox" && !step.command.expands) {
        let words = step.command.texts().into_iter().take_while(|word| *word != "--");
        let line = format!("{} --notest", quoted(words));
        let script = format!("PATH=$PWD/.venv/bin:$PATH {line}");
        recipes.push(Recipe { script, is_optional: true, ..Recipe::of(line) });
    }
    recipes
}

pub(super) fn activation(project: &Project<'_>) -> Activation {
    let folder = match Environment::of(project) {
        Environment::Copied(folder) => folder,
        Environment::New(name) => project.dir().join(name),
        Environment::Outside => return Activation::default(),
    };
    let path = shell_word(&folder.to_string_lossy());
    let mut variables = vec!["TOX_SKIP_PKG_INSTALL=1".into()];
    match Manager::of(project) {
        Manager::Uv => variables.extend(["UV_NO_SYNC=1".into(), format!("UV_PROJECT_ENVIRONMENT={path}")]),
        Manager::Hatch => variables.push(format!("HATCH_ENV_TYPE_VIRTUAL_PATH={path}")),
        Manager::Poetry | Manager::Pdm => variables.push(format!("VIRTUAL_ENV={path}")),
        Manager::Pip => {}
    }
    Activation { programs: Some(folder.join("bin")), variables }
}

fn python(environment: &Environment) -> String {
    match environment {
        Environment::Copied(folder) => shell_word(&folder.join("bin/python").to_string_lossy()),
        Environment::New(name) => format!("{name}/bin/python"),
        Environment::Outside => "python3".into(),
    }
}

/// Where the helper keeps the list of the projects to build, and their build requirements.
fn state(environment: &Environment) -> String {
    let folder = if let Environment::New(name) = environment { name } else { ADDED_PACKAGES };
    format!("{folder}/.build")
}

fn into_new_environment(project: &Project<'_>, folder: &'static str) -> Option<Recipe> {
    let manager = Manager::of(project);
    let is_package = is_package(project);
    let wanted = Wanted::of(project, is_package && has_own_dependencies(project), manager != Manager::Pip);
    let environment = Environment::New(folder);
    let python = python(&environment);
    let create = format!("make_environment {folder} {}", interpreter_and_versions(project));
    let mut unless = None;
    let (before, mut lines) = match manager {
        Manager::Pip => {
            let calls = pip_calls(project, &wanted, is_package);
            let names_the_folder = project.checks.iter().any(|line| line.contains("venv/bin/"));
            let needs_nothing = !declares_dependencies(project, &wanted) && !(is_package && must_be_installed(project));
            if needs_nothing && wanted.tools.is_empty() && !names_the_folder {
                return None;
            }
            // The user's install has left what it built in their own checkout.
            let needs_a_build = generates_files(project) && !project.tree.files.has(".worktreeinclude");
            if !names_the_folder && !needs_a_build {
                unless = Some(has_all_already(project, &wanted, &calls, is_package && !needs_nothing));
            }
            (create, calls.iter().map(|arguments| format!("pip install {}", quoted(arguments))).collect())
        }
        Manager::Uv => {
            (format!("provide uv; export UV_PROJECT_ENVIRONMENT=$PWD/{folder}"), vec![sync_line(manager, &wanted)])
        }
        Manager::Poetry | Manager::Pdm => {
            let line = sync_line(manager, &wanted);
            // Both take an application for a package unless it says otherwise, and then fail to build it.
            let alone = format!("{line} {}", without_the_project(manager));
            let line = if is_package { format!("{line} || {alone}") } else { alone };
            let program = manager.program();
            (format!("provide {program}; {create}; export VIRTUAL_ENV=$PWD/{folder}\n{}", relock(manager)), vec![line])
        }
        Manager::Hatch => {
            (format!("provide hatch; export HATCH_ENV_TYPE_VIRTUAL_PATH=$PWD/{folder}"), hatch_lines(project))
        }
    };
    let locked = ["uv.lock", "poetry.lock", "pdm.lock"].map(|name| project.tree.text(name)).concat();
    let unlocked: Vec<_> =
        wanted.tools.iter().filter(|tool| !locked.contains(&format!("\nname = \"{tool}\""))).collect();
    match manager {
        Manager::Uv if !unlocked.is_empty() => {
            lines.push(format!("uv pip install {} --python {python}", quoted(unlocked)))
        }
        Manager::Poetry | Manager::Pdm if !unlocked.is_empty() => {
            lines.push(format!("pip install {}", quoted(unlocked)))
        }
        _ => {}
    }
    let script = format!(
        "set -e\n{FUNCTIONS}pip() {{ {python} -m pip \"$@\"; }}\n{before}\n{}\n{python} {HELPER} detach {}",
        lines.join("\n"),
        state(&environment)
    );
    let shown = if lines.is_empty() { format!("python3 -m venv {folder}") } else { lines.join(" && ") };
    Some(Recipe { shown, script, unless, reads_sources: wanted.reads_other_files(), ..Recipe::default() })
}

fn declares_dependencies(project: &Project<'_>, wanted: &Wanted) -> bool {
    !wanted.is_empty() || has_own_dependencies(project)
}

fn has_own_dependencies(project: &Project<'_>) -> bool {
    !own_requirements(project).is_empty()
        || ["setup.py", "setup.cfg"].iter().any(|file| project.tree.text(file).contains("install_requires"))
        || strings(&parse_toml(&project.tree.text("pyproject.toml"))["project"]["dynamic"])
            .contains(&"dependencies".into())
}

fn own_requirements(project: &Project<'_>) -> Vec<String> {
    let manifest = parse_toml(&project.tree.text("pyproject.toml"));
    let of_pipenv = in_table(&parse_toml(&project.tree.text("Pipfile"))["packages"]);
    let of_poetry = in_table(&manifest["tool"]["poetry"]["dependencies"]);
    [strings(&manifest["project"]["dependencies"]), of_poetry, of_pipenv].concat()
}

/// The arguments of each `pip install`. A file may have hashes, and so goes alone. The project comes last, or a plug-in
/// could bring a published copy of it.
fn pip_calls(project: &Project<'_>, wanted: &Wanted, is_package: bool) -> Vec<Vec<String>> {
    let mut calls: Vec<_> = wanted.files.iter().map(|file| vec!["-r".into(), file.clone()]).collect();
    let mut last = Vec::new();
    if is_package {
        let extras = Vec::from_iter(wanted.extras.iter().cloned()).join(",");
        last.extend(["-e".into(), if extras.is_empty() { ".".into() } else { format!(".[{extras}]") }]);
    } else {
        last.extend(own_requirements(project).into_iter().chain(wanted.spelt_out(Kind::Extra).cloned()));
    }
    for folder in &wanted.folders {
        let path = folder.split('[').next().unwrap_or(folder);
        let is_a_package =
            ["pyproject.toml", "setup.py"].iter().any(|name| project.tree.has(&format!("{path}/{name}")));
        if is_a_package && joined(project.tree.folder, path) != project.tree.folder {
            last.extend(["-e".into(), format!("./{folder}")]);
        }
    }
    last.extend(wanted.spelt_out(Kind::Group).filter_map(|line| from_an_index(line)));
    last.extend(wanted.requirements.iter().chain(&wanted.tools).cloned());
    if !last.is_empty() {
        calls.push(last);
    }
    calls
}

/// A line that succeeds if the Python on `PATH` is the one that the user has set up for the project.
fn has_all_already(project: &Project<'_>, wanted: &Wanted, calls: &[Vec<String>], needs_itself: bool) -> String {
    let mut conditions = Vec::new();
    if needs_itself {
        let own = project.manifests.iter().filter(|manifest| folder_of(&manifest.path) == project.tree.folder);
        let name = own.into_iter().find_map(|manifest| project_name(manifest)).unwrap_or_default();
        conditions.push(format!("python3 {HELPER} has {}", shell_word(&name)));
        let added = added_requirements(project);
        conditions.extend(added.iter().map(|requirement| format!("has_installed {}", shell_word(requirement))));
    } else if declares_dependencies(project, wanted) {
        let declared = |arguments: &Vec<String>| quoted(arguments.iter().filter(|word| !wanted.tools.contains(*word)));
        let lists = calls.iter().map(declared).filter(|list| !list.is_empty());
        conditions.extend(lists.map(|list| format!("has_installed {list}")));
    }
    let runners = wanted.requirements.iter().map(|line| name_of(line)).filter(|name| name == "pytest");
    for tool in wanted.tools.iter().cloned().chain(runners) {
        let is_a_program = project.steps.iter().any(|step| step.command.program() == tool);
        let module = tool.replace("pytest-xdist", "xdist").replace('-', "_");
        conditions.push(match is_a_program {
            true => format!("{tool} --version"),
            false => format!("{} -c 'import {module}'", interpreter(project)),
        });
    }
    conditions.push("true".into());
    format!("{FUNCTIONS}{}", conditions.join(" && "))
}

/// The one that the checks start.
fn interpreter<'a>(project: &Project<'a>) -> &'a str {
    let mut programs = project.steps.iter().map(|step| step.command.program());
    programs.find(|name| pattern!(r"^(python|pypy)[\d.]*$").is_match(name)).unwrap_or("python3")
}

fn interpreter_and_versions(project: &Project<'_>) -> String {
    let settings = ["pyproject.toml", "setup.cfg", "setup.py"].map(|file| project.tree.text(file)).join("\n");
    let range = pattern!(r"(?m)(?:requires-python|python_requires|^python) *=(.*)").captures(&settings);
    let mut oldest = 0;
    let mut newest = NEWEST_PYTHON;
    for bound in pattern!(r"(>=?|<=?|[\^~]=?|==) *3\.(\d+)").captures_iter(range.as_ref().map_or("", |found| &found[1]))
    {
        let minor: u32 = bound[2].parse().unwrap_or(0);
        match &bound[1] {
            "<" => newest = minor.saturating_sub(1),
            "<=" => newest = minor,
            "==" => (oldest, newest) = (minor, minor),
            _ => oldest = minor,
        }
    }
    let interpreter = if interpreter(project) == "python" { "python3" } else { interpreter(project) };
    format!("{interpreter} {oldest} {newest}")
}

/// Each leaves what else is installed, since another check may have needed it.
fn sync_line(manager: Manager, wanted: &Wanted) -> String {
    let (line, extra, group) = match manager {
        Manager::Poetry => ("poetry install --no-interaction", "--extras", "--with"),
        Manager::Pdm => ("pdm install", "--group", "--group"),
        _ => ("uv sync --inexact --all-packages", "--extra", "--group"),
    };
    let extras = wanted.extras.iter().map(|name| format!(" {extra} {}", shell_word(name)));
    let groups =
        wanted.groups.iter().filter(|name| *name != "dev").map(|name| format!(" {group} {}", shell_word(name)));
    extras.chain(groups).fold(line.into(), |line: String, option| line + &option)
}

/// Only Poetry refuses to install from a stale lockfile. Whether it is stale is asked apart, and this change is undone.
fn relock(manager: Manager) -> &'static str {
    if manager == Manager::Poetry { "poetry check --lock >/dev/null 2>&1 || poetry lock" } else { "" }
}

fn without_the_project(manager: Manager) -> &'static str {
    match manager {
        Manager::Poetry => "--no-root",
        Manager::Pdm => "--no-self",
        _ => "--no-install-workspace",
    }
}

/// Hatch sets an environment up for the first command that it runs there.
fn hatch_lines(project: &Project<'_>) -> Vec<String> {
    let calls =
        project.checks.iter().flat_map(|line| pattern!(r"hatch (test|run +(?:([\w.-]+):)?)").captures_iter(line));
    let line_of = |call: regex::Captures<'_>| match call.get(2) {
        _ if &call[1] == "test" => "hatch test -- --version".into(),
        Some(environment) => format!("hatch run {}:python --version", environment.as_str()),
        None => "hatch run python --version".into(),
    };
    calls.map(line_of).collect()
}

/// What the change asks for, into the private copy of the user's environment or beside one that cannot be copied.
fn additions(project: &Project<'_>, environment: &Environment) -> Option<Recipe> {
    let manager = Manager::of(project);
    if let (Environment::Copied(folder), true) = (environment, project.has(&format!("{}.lock", manager.program()))) {
        let skips_project = without_the_project(manager);
        let line = format!("{} {skips_project}", sync_line(manager, &Wanted::of(project, true, true)));
        let path = shell_word(&folder.to_string_lossy());
        let program = manager.program();
        let script = format!(
            "{FUNCTIONS}provide {program}; export VIRTUAL_ENV={path} UV_PROJECT_ENVIRONMENT={path}\n{}\n{line}",
            relock(manager)
        );
        return Some(Recipe { script, ..Recipe::of(line) });
    }
    let added = added_requirements(project);
    if added.is_empty() {
        return None;
    }
    let install = format!("install {}", quoted(&added));
    let python = python(environment);
    // uv comes last, as it ignores pip's index settings.
    let script = match environment {
        Environment::Copied(_) => format!(
            "if {python} -I -m pip --version >/dev/null 2>&1; then {python} -I -m pip {install}; \
             elif python3 -I -m pip --python {python} --version >/dev/null 2>&1; \
             then python3 -I -m pip --python {python} {install}; else uv pip {install} --python {python}; fi"
        ),
        _ => {
            let folder = shell_word(&project.checkout.join(ADDED_PACKAGES).to_string_lossy());
            format!(
                "if python3 -I -m pip --version >/dev/null 2>&1; then python3 -I -m pip {install} --target {folder}; \
                     else uv pip {install} --target {folder}; fi"
            )
        }
    };
    Some(Recipe { script, ..Recipe::of(format!("pip {install}")) })
}

fn added_requirements(project: &Project<'_>) -> BTreeSet<String> {
    let docs = joined(project.tree.folder, "docs");
    let mut added = BTreeSet::new();
    for Manifest { path, before, after, .. } in &project.manifests {
        if !Path::new(path).starts_with(&docs) {
            added.extend(&installable(path, after) - &installable(path, before));
        }
    }
    added
}

fn quoted(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}
