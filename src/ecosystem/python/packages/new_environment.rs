//! The install into a new virtual environment, for a project of which the user has none.

use std::path::Path;

use super::additions::{added_requirements, needs_a_fresh_install, other_install_inputs};
use super::environments::{beside, project_name};
use super::layout::{
    Environment, Manager, base_lacks_its_package, generates_files, is_package, may_no_longer_build, must_be_installed,
    starts_with_setuptools,
};
use super::lines::{FUNCTIONS, HELPER, python, quoted, relock, state, sync_line, without_the_project};
use super::requirements::{ONLY_NAMED, from_an_index, name_of, parse_toml};
use super::sets::{Kind, strings};
use super::wanted::{Wanted, own_requirements};
use crate::ecosystem::packages::{Project, Recipe};
use crate::ecosystem::tree::{folder_of, joined};
use crate::types::text::{pattern, shell_word};

/// Stands for no upper bound.
const NEWEST_PYTHON: u32 = 30;

pub(super) fn into_new_environment(project: &Project<'_>, folder: &str) -> Option<Recipe> {
    let manager = Manager::of(project);
    let is_package = is_package(project);
    let wanted = Wanted::of(project, is_package && has_own_dependencies(project), manager != Manager::Pip);
    let environment = Environment::New(folder.into());
    let is_beside = Path::new(folder).starts_with(beside(project.checkout));
    let folder = shell_word(&project.dir().join(folder).to_string_lossy());
    let python = python(&environment);
    let mut create = format!("make_environment {folder} {}", interpreter_and_versions(project));
    if !starts_with_setuptools(project) {
        create += &format!("; remove_setuptools {folder}");
    }
    let mut unless = None;
    let (before, mut lines) = match manager {
        Manager::Pip => {
            let calls = pip_calls(project, &wanted, is_package);
            let names_the_folder = project.checks.iter().any(|line| line.contains("venv/bin/"));
            let needs_an_install =
                declares_dependencies(project, &wanted) || (is_package && must_be_installed(project));
            if !needs_an_install && wanted.tools.is_empty() && !names_the_folder && !project.is_fresh {
                return None;
            }
            // The user's install has left what it built in their own checkout.
            let needs_a_build = generates_files(project) && !project.tree.files.has(".worktreeinclude");
            if !project.is_fresh && !names_the_folder && !needs_a_build && !needs_a_fresh_install(project) {
                unless = Some(has_all_already(project, &wanted, &calls, is_package && needs_an_install));
            }
            let mut lines: Vec<_> =
                calls.iter().map(|arguments| format!("pip install {}", quoted(arguments))).collect();
            if !wanted.pins.is_empty() {
                lines.insert(0, format!("(pip install {} || true)", quoted(&wanted.pins)));
            }
            (create, lines)
        }
        Manager::Uv => {
            (format!("provide uv; export UV_PROJECT_ENVIRONMENT={folder}"), vec![sync_line(manager, &wanted)])
        }
        Manager::Poetry | Manager::Pdm => {
            let line = sync_line(manager, &wanted);
            // Both take an application for a package unless it says otherwise, and then fail to build it.
            let alone = format!("{line} {}", without_the_project(manager));
            let may_have_broken_it =
                may_no_longer_build(project) && !(manager == Manager::Poetry && base_lacks_its_package(project));
            let line = match (is_package, may_have_broken_it) {
                (false, _) => alone,
                (true, false) => format!("{line} || {alone}"),
                (true, true) => line,
            };
            let program = manager.program();
            (format!("provide {program}; {create}; export VIRTUAL_ENV={folder}\n{}", relock(manager)), vec![line])
        }
        Manager::Hatch => (format!("provide hatch; export HATCH_ENV_TYPE_VIRTUAL_PATH={folder}"), hatch_lines(project)),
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
    // A script may start `.venv/bin/python`, and what walks the tree follows no link.
    let link = format!("[ -e .venv ] || [ -L .venv ] || ln -s {folder} .venv");
    let link = if is_beside { link.as_str() } else { "" };
    let script = format!(
        "set -e\n{FUNCTIONS}pip() {{ {python} -m pip \"$@\"; }}\n{before}\n{}\n{python} {HELPER} detach {}\n{link}",
        lines.join("\n"),
        shell_word(&state(project))
    );
    let shown = if lines.is_empty() { "python3 -m venv".into() } else { lines.join(" && ") };
    let reads_sources = wanted.reads_other_files() || !other_install_inputs(project).is_empty();
    let inputs = modules_with_requirements(project);
    Some(Recipe { shown, script, inputs, unless, reads_sources, is_whole: true, ..Recipe::default() })
}

/// The texts of the project's modules from which `setup.py` may take its requirements.
fn modules_with_requirements(project: &Project<'_>) -> Vec<String> {
    let script = project.tree.text("setup.py");
    let mut texts = Vec::new();
    if pattern!(r"(install_requires|extras_require) *= *\w").is_match(&script) {
        let named = pattern!(r#"(?m)^\s*(?:from|import) ([\w.]+)|['"]([\w/]+)\.py['"]"#).captures_iter(&script);
        for module in named.filter_map(|found| found.get(1).or(found.get(2))).map(|it| it.as_str().replace('.', "/")) {
            let endings = [format!("/{module}.py"), format!("/{module}/__init__.py")];
            let files = project.tree.paths().filter(|path| endings.iter().any(|it| format!("/{path}").ends_with(it)));
            texts.extend(files.map(|path| project.tree.text(path)));
        }
    }
    texts
}

fn declares_dependencies(project: &Project<'_>, wanted: &Wanted) -> bool {
    !wanted.is_empty()
        || !wanted.pins.is_empty()
        || has_own_dependencies(project)
        || !local_packages(project, wanted).is_empty()
}

/// The other packages of the repository that are wanted, as pip takes them.
fn local_packages(project: &Project<'_>, wanted: &Wanted) -> Vec<String> {
    let is_another_package = |folder: &&String| {
        let path = folder.split('[').next().unwrap_or(folder);
        ["pyproject.toml", "setup.py"].iter().any(|name| project.tree.has(&format!("{path}/{name}")))
            && joined(project.tree.folder, path) != project.tree.folder
    };
    let folders = wanted.folders.iter().filter(is_another_package);
    folders.map(|folder| format!("./{}", folder.trim_start_matches("./"))).collect()
}

fn has_own_dependencies(project: &Project<'_>) -> bool {
    !own_requirements(project).is_empty()
        || ["setup.py", "setup.cfg"].iter().any(|file| project.tree.text(file).contains("install_requires"))
        || strings(&parse_toml(&project.tree.text("pyproject.toml"))["project"]["dynamic"])
            .contains(&"dependencies".into())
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
        let own = own_requirements(project).into_iter().chain(wanted.spelt_out(Kind::Extra).cloned());
        last.extend(own.filter(|line| !line.contains(ONLY_NAMED) || line.contains("://")));
    }
    last.extend(local_packages(project, wanted).into_iter().flat_map(|folder| ["-e".into(), folder]));
    last.extend(wanted.spelt_out(Kind::Group).filter_map(|line| from_an_index(line)));
    last.extend(wanted.requirements.iter().chain(&wanted.tools).cloned());
    if !last.is_empty() {
        last.extend(index_of_pipenv(project).into_iter().flat_map(|url| ["--index-url".into(), url]));
        calls.push(last);
    }
    calls
}

/// Pipenv asks only the first of a `Pipfile`'s sources.
fn index_of_pipenv(project: &Project<'_>) -> Option<String> {
    let manifest = parse_toml(&project.tree.text("Pipfile"));
    let url = manifest["source"][0]["url"].as_str()?;
    (!pattern!(r"//pypi\.(python\.)?org/").is_match(url)).then(|| url.into())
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
