//! One call of a Python project's tests, cut down to what can be run here.

use std::path::Path;

use crate::ecosystem::ci::{TEST_VARIABLES, needs_a_service};
use crate::ecosystem::runners::Project;
use crate::ecosystem::steps::Step;
use crate::ecosystem::tree::{file_name, joined};
use crate::shell::{Command, Script};
use crate::types::text::{is_listed, pattern, shell_word};

/// pytest's options that choose tests or change how they run. The others only report, or need a plug-in.
const KEPT_WITH_VALUE: &str = "-m -k -c -o -p -W --ds --ignore --ignore-glob --deselect --import-mode --doctest-glob \
    --override-ini --config-file --pythonwarnings";
const KEPT_ALONE: &str = "--doctest-modules --pyargs --strict-markers --strict-config";
const DROPPED_WITH_VALUE: &str = "-n -r --cov --cov-report --cov-config --cov-fail-under --junitxml --junit-xml --tb \
    --color --durations --basetemp --timeout --maxfail --dist --reruns --log-level --numprocesses";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TestCall {
    /// Each as `NAME=value`, with a space after it.
    pub variables: String,
    /// What follows the interpreter.
    pub arguments: String,
    pub start: Start,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Start {
    /// As `pytest`, which unlike `python -m pytest` cannot import from the current folder.
    Program,
    Interpreter,
    /// With options that make it stricter, each with a space after it.
    StrictInterpreter(String),
}

impl TestCall {
    /// `inherited` has the variables of the job or the environment that the step belongs to.
    pub fn of(project: Project<'_>, step: &Step, inherited: &[String]) -> Option<Self> {
        if step.folder != project.folder {
            return None;
        }
        Some(Self {
            arguments: arguments_of(project, &step.command)?,
            variables: variables_of(&Script::parse(&step.script), inherited),
            start: start_of(&step.command),
        })
    }

    /// Any argument may bring in tests that settings or a `conftest.py` keep from plain pytest.
    pub fn adds_nothing_to(&self, other: &Self) -> bool {
        let choosing = |call: &Self| pattern!(r" (-v+|-q|--verbose)\b").replace_all(&call.arguments, "").into_owned();
        choosing(self) == choosing(other)
            && (self.start == other.start || !matches!(self.start, Start::StrictInterpreter(_)))
            && self.variables.split_inclusive(' ').all(|variable| other.variables.contains(variable))
    }
}

fn variables_of(script: &Script, inherited: &[String]) -> String {
    // What a line of one command sets is meant for its tests, but a service that it names is not there.
    let is_one_command = script.commands.iter().filter(|command| command.program() != "cd").count() == 1;
    let is_for_tests = |it: &&String| is_known(it) || (is_one_command && !needs_a_service(it));
    let own = script.assignments.iter().map(|word| &word.text).filter(is_for_tests);
    let all = own.chain(inherited.iter().filter(|it| is_known(it)));
    all.filter(|it| pattern!(r"^\w+=[\w./:-]+$").is_match(it)).map(|assignment| format!("{assignment} ")).collect()
}

fn start_of(command: &Command) -> Start {
    let strict = strict_options(command);
    if matches!(command.program(), "pytest" | "py.test") {
        Start::Program
    } else if strict.is_empty() {
        Start::Interpreter
    } else {
        Start::StrictInterpreter(strict)
    }
}

/// Those that the interpreter gets, each with a space after it. A later `-W` may excuse what an earlier one forbids.
fn strict_options(command: &Command) -> String {
    let mut kept = String::new();
    let mut words = command.texts().into_iter().skip(1);
    while let Some(word) = words.next().filter(|word| word.starts_with('-') && *word != "-m") {
        let value = if matches!(word, "-W" | "-X") { words.next() } else { None };
        if word.starts_with("-W") || matches!((word, value), ("-bb" | "-Xdev", _) | ("-X", Some("dev"))) {
            kept.extend([word].into_iter().chain(value).map(|word| format!("{} ", shell_word(word))));
        }
    }
    if command.program().starts_with("python") { kept } else { String::new() }
}

pub(super) fn is_known(assignment: &str) -> bool {
    TEST_VARIABLES.contains(&assignment.split('=').next().unwrap_or_default())
}

fn arguments_of(project: Project<'_>, command: &Command) -> Option<String> {
    let words = without_optional_arguments(command);
    let are_known = |words: &[&str]| command.words.iter().all(|it| !it.expands || !words.contains(&it.text.as_str()));
    let is_started_by_python = pattern!(r"^(python[\d.]*|coverage)$").is_match(command.program());
    let is_runner = |at: &usize| {
        let is_module = *at > 0 && words[at - 1] == "-m";
        match file_name(words[*at]) {
            "pytest" | "py.test" | "django-admin" => *at == 0 || (is_started_by_python && is_module),
            "unittest" | "doctest" | "django" => is_started_by_python && is_module,
            "manage.py" | "runtests.py" | "run_tests.py" => *at == 0 || is_started_by_python,
            _ => false,
        }
    };
    let start = (0..words.len()).find(is_runner)?;
    let is_pytest = matches!(file_name(words[start]), "pytest" | "py.test");
    let rest = &if is_pytest { choosing_words(project, &words[start + 1..])? } else { words[start + 1..].to_vec() };
    if !are_known(&words[..=start]) || !are_known(rest) {
        return None;
    }
    let is_a_glob = |text: &str| is_a_plain_glob(text) && command.words.iter().any(|it| it.has_glob && it.text == text);
    let quote = |word: &&str| format!(" {}", if is_a_glob(word) { (*word).into() } else { shell_word(word) });
    let quoted = |words: &[&str]| words.iter().map(quote).collect::<String>();
    match file_name(words[start]) {
        _ if is_pytest => Some(format!("-m pytest{}", quoted(rest))),
        module @ ("unittest" | "doctest") => Some(format!("-m {module}{}", quoted(rest))),
        "manage.py" | "django" | "django-admin" if rest.first() != Some(&"test") => None,
        "django" | "django-admin" => Some(format!("-m django{}", quoted(rest))),
        _ if project.has(words[start]) => Some(quoted(&words[start..]).trim_start().into()),
        _ => None,
    }
}

/// Those such as `"$@"` and an unset `$(ARGS)`, which are empty unless a caller gives more.
fn without_optional_arguments(command: &Command) -> Vec<&str> {
    let takes_no_value = |word: &str| pattern!(r"^[^-]|=|^-[vqsx]+$").is_match(word) || is_listed(KEPT_ALONE, word);
    let mut kept: Vec<&str> = Vec::new();
    for word in &command.words {
        let is_a_variable = word.expands && pattern!(r"^\$\{?(\w+|[@*])\}?$").is_match(&word.text);
        if !is_a_variable || !kept.last().is_some_and(|last| takes_no_value(last)) {
            kept.push(&word.text);
        }
    }
    kept
}

/// `None` if one of them names a path that the tree lacks.
fn choosing_words<'a>(project: Project<'_>, words: &[&'a str]) -> Option<Vec<&'a str>> {
    let mut kept = Vec::new();
    let mut words = words.iter().copied().peekable();
    while let Some(word) = words.next() {
        let option = word.split('=').next().unwrap_or(word);
        let value =
            |words: &mut std::iter::Peekable<_>| words.next_if(|next: &&str| option == word && !next.starts_with('-'));
        if is_listed(KEPT_WITH_VALUE, option) {
            kept.push(word);
            kept.extend(value(&mut words));
        } else if is_listed(DROPPED_WITH_VALUE, option) {
            value(&mut words);
        } else if !word.starts_with('-') {
            if !is_a_path(project, word) && !is_a_plain_glob(word) && !kept.contains(&"--pyargs") {
                return None;
            }
            kept.push(word);
        } else if is_the_projects_own(project, option) && !needs_a_service(word) {
            kept.push(word);
            kept.extend(value(&mut words));
        } else if is_listed(KEPT_ALONE, word) || word.starts_with("-W") {
            kept.push(word);
        } else if word.starts_with("--") && option == word {
            // What follows an unknown option is its value, unless it names tests.
            words.next_if(|next| !next.starts_with('-') && !is_a_path(project, next) && !is_a_plain_glob(next));
        }
    }
    Some(kept)
}

fn is_a_plain_glob(word: &str) -> bool {
    pattern!(r"^[\w./-]*\*[\w./*-]*$").is_match(word)
}

fn is_a_path(project: Project<'_>, word: &str) -> bool {
    let path = joined("", word.split("::").next().unwrap_or(word));
    project.paths().any(|known| Path::new(known).starts_with(&path))
}

fn is_the_projects_own(project: Project<'_>, option: &str) -> bool {
    let conftests = project.paths().filter(|path| file_name(path) == "conftest.py");
    conftests
        .map(|path| project.text(path))
        .any(|text| text.contains("addoption") && text.split(['"', '\'']).any(|word| word == option))
}
