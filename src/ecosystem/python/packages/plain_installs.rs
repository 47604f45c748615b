//! The lines of `checks.setup` that only install, and read nothing of the tree but its manifests.

use super::requirements::{is_requirements_file, names_nothing_local, parse_toml};
use crate::ecosystem::packages::Manifest;

const PLAIN_OPTIONS: &str = "-q --quiet --frozen --locked --all-extras --all-groups --no-interaction --require-hashes \
    --no-root --no-install-project";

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
