//! What is particular to the pre-commit framework and to lefthook.

use ignore::WalkBuilder;
use serde_json::Value;

use crate::ecosystem::ci;
use crate::git::Repo;
use crate::process::Finished;
use crate::shell::Script;
use crate::types::text::pattern;
use crate::workspace::PRE_COMMIT_SETTINGS;

pub(super) const MANAGER_SETTINGS: [&str; 8] = [
    PRE_COMMIT_SETTINGS,
    "lefthook.yml",
    "lefthook.yaml",
    "lefthook.toml",
    "lefthook.json",
    ".lefthook.yml",
    ".lefthook.yaml",
    ".config/lefthook.yml",
];

/// What managers and `npx` say when they, or what they are to run, cannot be had. lefthook's hook then ends well.
const CANNOT_START: &str = r"(?m)^(`pre-commit` not found|An (unexpected )?error has occurred: |Can't find lefthook|Executable `[^`]+` not found|npm (error|ERR!) (npx canceled|could not determine executable|code (ENOTCACHED|EAI_AGAIN|ENOTFOUND)))|No module named pre_commit";

pub(super) fn cannot_start(hook: &Finished) -> bool {
    matches!(hook.code(), Some(126 | 127)) || pattern(CANNOT_START).is_match(&hook.text())
}

/// The pre-commit framework, as a hook or a check starts it.
pub(super) struct Framework {
    /// The interpreter that its installer named, as a shell word.
    pub python: Option<String>,
}

impl Framework {
    pub fn started_by(script: &str) -> Option<Self> {
        if !["pre_commit", "pre-commit run", "hook-impl"].iter().any(|sign| script.contains(sign)) {
            return None;
        }
        Some(Self { python: script.lines().find_map(|line| line.strip_prefix("INSTALL_PYTHON=")).map(Into::into) })
    }
}

/// The paths of what lefthook reads and git does not track: the user's own settings, and the remote ones that it has
/// fetched. As a script's text would, they have those files lent to the hook.
pub(super) fn untracked_settings(hook: &str, repo: &Repo) -> String {
    if !hook.contains("lefthook") {
        return String::new();
    }
    let mut text = String::from("lefthook-local.yml .lefthook-local.yml lefthook-local.yaml info/lefthook.checksum\n");
    let remotes = WalkBuilder::new(repo.common_dir.join("info/lefthook-remotes"))
        .standard_filters(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    for entry in remotes.flatten() {
        text.extend(entry.path().strip_prefix(&repo.common_dir).map(|path| format!("{}\n", path.display())));
    }
    text
}

/// The programs that the settings at `path` have `hook` start from `PATH` before a commit.
pub(super) fn programs_in(hook: &str, path: &str, text: &str) -> Vec<String> {
    let settings = ci::parse(text);
    let mut lines = Vec::new();
    if path == PRE_COMMIT_SETTINGS && Framework::started_by(hook).is_some() {
        let is_before_commits = |stages: &Value| stages.is_null() || stages.to_string().contains("commit\"");
        let hooks = items(&settings["repos"]).flat_map(|repository| items(&repository["hooks"]));
        let own = hooks.filter(|hook| hook["language"] == "system" || hook["language"] == "unsupported");
        let run = own.filter(|hook| is_before_commits(hook.get("stages").unwrap_or(&settings["default_stages"])));
        lines.extend(run.filter_map(|hook| hook["entry"].as_str()));
    } else if path != PRE_COMMIT_SETTINGS && hook.contains("lefthook") {
        let commands = settings["pre-commit"]["commands"].as_object().into_iter().flat_map(|all| all.values());
        let run = commands.chain(items(&settings["pre-commit"]["jobs"])).filter(|job| job["skip"].is_null());
        lines.extend(run.filter_map(|job| job["run"].as_str()));
    }
    let first_word = |line: &str| Some(Script::parse(line).commands.first()?.words.first()?.text.clone());
    let is_a_name = pattern!(r"^[\w.+-]+$");
    lines.into_iter().filter_map(first_word).filter(|word| is_a_name.is_match(word)).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
