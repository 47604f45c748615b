//! The pieces of shell text that Python's installs share.

use super::environments::beside;
use super::layout::{Environment, Manager};
use super::wanted::Wanted;
use crate::ecosystem::packages::Project;
use crate::types::text::shell_word;

pub(super) const FUNCTIONS: &str = include_str!("functions.sh");
pub(super) const HELPER: &str = r#""$startup/agent_projects.py""#;

pub(super) fn python(environment: &Environment) -> String {
    match environment {
        Environment::Copied(folder) => shell_word(&folder.join("bin/python").to_string_lossy()),
        Environment::New(name) => shell_word(&format!("{name}/bin/python")),
        Environment::Outside => "python3".into(),
    }
}

/// Where the helper keeps the list of the projects to build, and their build requirements.
pub(super) fn state(project: &Project<'_>) -> String {
    beside(project.checkout).join(project.tree.folder).join(".build").to_string_lossy().into()
}

/// Each leaves what else is installed, since another check may have needed it.
pub(super) fn sync_line(manager: Manager, wanted: &Wanted) -> String {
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
pub(super) fn relock(manager: Manager) -> &'static str {
    if manager == Manager::Poetry { "poetry check --lock >/dev/null 2>&1 || poetry lock" } else { "" }
}

pub(super) fn without_the_project(manager: Manager) -> &'static str {
    match manager {
        Manager::Poetry => "--no-root",
        Manager::Pdm => "--no-self",
        _ => "--no-install-workspace",
    }
}

pub(super) fn quoted(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}
