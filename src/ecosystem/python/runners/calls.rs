//! The commands that may start a Python project's tests. One too many only widens the detected command.

use std::collections::BTreeSet;

use crate::ecosystem::runners::Project;
use crate::ecosystem::steps::Step;
use crate::shell::Target;
use crate::types::text::{is_listed, pattern};

/// The programs whose tasks are not followed, and the files that have those tasks.
const TASK_RUNNERS: [(&str, &str); 7] = [
    ("tox", "tox.ini tox.toml setup.cfg pyproject.toml"),
    ("nox", "noxfile.py"),
    ("just", "justfile Justfile .justfile"),
    ("task", "Taskfile.yml Taskfile.yaml pyproject.toml"),
    ("invoke inv", "tasks.py"),
    ("poe pixi", "pyproject.toml pixi.toml poe_tasks.toml"),
    ("make", "Makefile"),
];

pub(super) fn count_calls(project: Project<'_>, steps: &[Step]) -> usize {
    let line_of = |step: &Step| step.command.texts().join(" ");
    let is_a_call = |step: &&Step| {
        !step.is_followed
            && !is_listed("echo printf", step.command.program())
            && (starts_a_runner(&line_of(step)) || may_hide_a_runner(project, step))
    };
    BTreeSet::from_iter(steps.iter().filter(is_a_call).map(line_of)).len()
}

pub(super) fn starts_a_runner(line: &str) -> bool {
    pattern!(r"\b(py\.?test|unittest|manage\.py test|run_?tests\.py)(\s|$)").is_match(line)
        && !pattern!(r"\s(install|add|--version)(\s|$)").is_match(line)
}

fn may_hide_a_runner(project: Project<'_>, step: &Step) -> bool {
    let names_a_runner = |text: String| pattern!(r"\b(py\.?test|unittest)\b").is_match(&text);
    let words = match step.command.target() {
        Target::File(word) => {
            return step.path_of(word, project.files).is_some_and(|path| names_a_runner(project.files.text(&path)));
        }
        Target::Module(words) => Vec::from_iter(words.iter().map(|word| word.text.as_str())),
        _ => step.command.texts(),
    };
    let line = words.join(" ");
    let other_work =
        pattern!(r"\b(lint|docs?|typ(e|es|ing|echeck)|mypy|fmt|format|style|pre-commit|build|install|version)\b");
    if !line.contains("test") && other_work.is_match(&line) {
        return false;
    }
    // After `hatch run` and its like, a script's name stands where a program's would.
    let may_be_a_script = step.wrappers.iter().any(|word| is_listed("hatch pdm rye pipenv", word));
    match TASK_RUNNERS.iter().find(|(programs, _)| words.first().is_some_and(|name| is_listed(programs, name))) {
        Some((_, files)) => line.contains("test") || files.split(' ').any(|file| names_a_runner(project.text(file))),
        None if may_be_a_script => {
            pattern!(r"^\S*(test|cov|all|ci\b)").is_match(&line) && !line.starts_with("coverage")
        }
        None => pattern!(r"^(hatch|pdm|rye) test\b").is_match(&line),
    }
}
