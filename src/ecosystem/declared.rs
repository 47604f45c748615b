//! The checks that a repository's own files name: its CI, its makefile, and each language's scripts.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::runners::{Linters, Project};
use super::steps::{Step, Steps};
use super::tree::TreeFiles;
use super::{ALL, ci};
use crate::shell::Target;
use crate::types::text::{pattern, shell_word};

static LINT: LazyLock<Regex> = LazyLock::new(|| of_any_language(|linters| linters.lint));
static TYPES: LazyLock<Regex> = LazyLock::new(|| of_any_language(|linters| linters.types));
static FORMAT: LazyLock<Regex> = LazyLock::new(|| of_any_language(|linters| linters.format));

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct DeclaredCheck {
    /// To be run from the root.
    pub command: String,
    /// The file or tool that names it.
    pub source: String,
    /// If not, it lints or checks types.
    pub runs_tests: bool,
}

/// Those that only read the tree, each tool once for each folder. The tools that `known` commands run are left out.
pub(crate) fn declared_checks(files: TreeFiles<'_>, known: &[&str], user_root: &Path) -> Vec<DeclaredCheck> {
    let mut lines = Vec::new();
    for job in ci::jobs(files) {
        lines.extend(job.lines.into_iter().map(|line| (job.file.clone(), from_the_root(&line))));
    }
    let makefile = files.text("Makefile");
    let targets =
        pattern!(r"(?m)^([\w-]*(test|lint|check|type|mypy|vet|clippy)[\w-]*) *:([^=]|$)").captures_iter(&makefile);
    lines.extend(targets.map(|target| ("Makefile".into(), format!("make {}", &target[1]))));
    let root = Project { files, folder: "", user_root };
    let scripts = ALL.iter().flat_map(|ecosystem| ecosystem.runners.scripts(root));
    lines.extend(scripts.map(|(source, line)| (source.into(), line)));

    let known_steps = known.iter().flat_map(|line| Steps::of(line, files).list);
    let mut seen: BTreeSet<_> = known_steps.filter_map(|step| linter_of(&step)).collect();
    let mut checks: Vec<DeclaredCheck> = Vec::new();
    for (source, command) in lines {
        let steps = Steps::of(&command, files).list;
        if steps.iter().any(has_side_effects) || checks.iter().any(|check| check.command == command) {
            continue;
        }
        let runs_tests = steps.iter().any(|step| runs_tests(step, files));
        let linters: Vec<_> = steps.iter().filter_map(linter_of).collect();
        if runs_tests || linters.iter().any(|linter| !seen.contains(linter)) {
            if !runs_tests {
                seen.extend(linters);
            }
            checks.push(DeclaredCheck { command, source, runs_tests });
        }
    }
    checks
}

fn of_any_language(part: fn(Linters) -> &'static str) -> Regex {
    let mut patterns = Vec::from(ALL.map(|ecosystem| part(ecosystem.runners.linters())));
    patterns.retain(|pattern| !pattern.is_empty());
    pattern(&format!("^({})( |$)", patterns.join("|")))
}

fn from_the_root(ci::Line { text, folder, variables }: &ci::Line) -> String {
    let line = variables.iter().chain([text]).map(String::as_str).collect::<Vec<_>>().join(" ");
    if folder.is_empty() { line } else { format!("cd {} && {line}", shell_word(folder)) }
}

/// The step as the patterns of [`Linters`] expect it.
fn plain_text(step: &Step) -> String {
    let mut words = step.command.texts();
    if let Target::Module(module) = step.command.target() {
        words.drain(..words.len() - module.len());
    } else if let ["yarn" | "pnpm", _, ..] = words[..] {
        words.remove(0);
    } else if let Some(first) = words.first_mut() {
        *first = step.command.program();
    }
    words.retain(|word| !word.starts_with('+'));
    words.join(" ")
}

pub(crate) fn is_linter(step: &Step) -> bool {
    linter_of(step).is_some()
}

/// The tool, with the folder that it runs in.
fn linter_of(step: &Step) -> Option<(String, String)> {
    if step.is_followed {
        return None;
    }
    let text = plain_text(step);
    let tool = [&LINT, &TYPES, &FORMAT].iter().find_map(|tools| tools.find(&text))?;
    Some((tool.as_str().trim().into(), step.folder.clone()))
}

fn runs_tests(step: &Step, files: TreeFiles<'_>) -> bool {
    let is_a_test_script = match step.command.target() {
        Target::File(word) | Target::ShellFile(word) => {
            pattern!(r"(^|[/_-])(run_?)?tests?(\.\w+)?$").is_match(&word.text)
                && step.path_of(word, files).is_some_and(|path| files.has(&path))
        }
        _ => false,
    };
    is_a_test_script || ALL.iter().any(|ecosystem| ecosystem.runners.runner_of(step, files).is_some())
}

/// Whether it rewrites files, never ends, or needs the network.
fn has_side_effects(step: &Step) -> bool {
    let text = plain_text(step);
    let only_reports = pattern!(r" (--check(-only)?|--diff|--list-different|-c|-l|-d|check)( |$)").is_match(&text);
    let is_unfit = pattern!(concat!(
        r" --(fix|write|watch|apply)( |$)|^(curl|wget|docker|apt|apt-get|tox|nox|codecov|coveralls|git (push|commit))( |$)",
        r"|^(\S+ )?(pip )?(install|ci|sync|publish|upload|deploy|audit)( |$)",
    ));
    (FORMAT.is_match(&text) && !only_reports) || (is_unfit.is_match(&text) && !text.starts_with("biome ci"))
}
