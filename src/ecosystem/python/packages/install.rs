//! The commands that install Python packages.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::environments::ADDED_PACKAGES;
use super::requirements::{installable, is_requirements_file, names_nothing_local, parse_toml};
use crate::ecosystem::packages::{Manifest, Project};
use crate::types::text::shell_word;

const PLAIN_OPTIONS: &str = "-q --quiet --frozen --locked --all-extras --all-groups --no-interaction --require-hashes \
    --no-root --no-install-project";

/// The private virtual environment that serves a project.
pub(super) fn environment<'a>(project: &Project<'a>) -> Option<&'a PathBuf> {
    let mut environments = project.environments.iter().filter(|path| path.join("pyvenv.cfg").exists());
    let beside = |folder: &Path| environments.clone().find(|path| path.parent() == Some(folder));
    project.dir.ancestors().find_map(beside).or(environments.next())
}

/// Wheels only, because building a source package runs its code. uv comes last, as it ignores pip's index settings.
pub(super) fn fetch_line(project: &Project<'_>) -> Option<String> {
    let environment = environment(project).map(|path| shell_word(&path.to_string_lossy()));
    if project.has("uv.lock") {
        let place = environment.map(|path| format!("UV_PROJECT_ENVIRONMENT={path} ")).unwrap_or_default();
        return Some(format!("{place}uv sync --inexact --no-install-workspace --no-build"));
    }
    let mut added = BTreeSet::new();
    for Manifest { path, before, after, .. } in &project.manifests {
        added.extend(&installable(path, after) - &installable(path, before));
    }
    if added.is_empty() {
        return None;
    }
    let packages: Vec<_> = added.iter().map(|requirement| shell_word(requirement)).collect();
    let install = format!("install --only-binary :all: {}", packages.join(" "));
    Some(match environment {
        Some(path) => format!(
            "if [ -x {path}/bin/pip ]; then {path}/bin/python -I -m pip {install}; \
             elif python3 -I -m pip --python {path}/bin/python --version >/dev/null 2>&1; \
             then python3 -I -m pip --python {path}/bin/python {install}; \
             else uv pip {install} --python {path}/bin/python; fi"
        ),
        None => {
            let folder = shell_word(&project.checkout.join(ADDED_PACKAGES).to_string_lossy());
            format!("python3 -I -m pip {install} --target {folder}")
        }
    })
}

pub(super) fn is_install(words: &[&str], manifests: &[&Manifest]) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    let program = program.rsplit_once("venv/bin/").map_or(*program, |(_, name)| name);
    match (program, arguments) {
        ("python" | "python3", ["-m", "venv", _]) | ("uv", ["venv"]) => true,
        ("pip" | "pip3", ["install", options @ ..])
        | ("python" | "python3", ["-m", "pip", "install", options @ ..])
        | ("uv", ["pip", "install", options @ ..]) => {
            let mut lists = manifests.iter().filter(|manifest| is_requirements_file(&manifest.path));
            options.iter().all(|word| *word == "-r" || is_requirements_file(word) || is_plain_option(word))
                && lists.all(|list| names_nothing_local(&list.after))
        }
        ("uv", ["sync", options @ ..]) | ("poetry", ["install", options @ ..]) => {
            let skips_project = options.iter().any(|option| ["--no-root", "--no-install-project"].contains(option));
            let mut projects = manifests.iter().filter(|manifest| manifest.name() == "pyproject.toml");
            options.iter().all(|option| is_plain_option(option))
                && (skips_project || (program == "uv" && !projects.clone().any(|project| is_built(project))))
                && !projects.any(|project| has_local_dependencies(project))
        }
        _ => false,
    }
}

fn is_plain_option(word: &str) -> bool {
    PLAIN_OPTIONS.split_whitespace().any(|plain| plain == word)
}

fn is_built(project: &Manifest) -> bool {
    let settings = parse_toml(&project.after);
    settings.get("build-system").is_some()
        || settings.pointer("/project/dynamic").is_some()
        || settings.pointer("/tool/uv/package").is_some()
}

fn has_local_dependencies(project: &Manifest) -> bool {
    let settings = parse_toml(&project.after);
    let sources = [&settings["tool"]["uv"], &settings["tool"]["poetry"]].map(ToString::to_string).concat();
    project.after.contains("file:")
        || ["\"path\"", "\"workspace\"", "find-links"].iter().any(|sign| sources.contains(sign))
}
