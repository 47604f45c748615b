//! The test command that a Python project's own files give: its tox settings, or else its CI, or else its makefile.

use std::collections::BTreeSet;
use std::path::Path;

use super::calls::{count_calls, starts_a_runner};
use crate::ecosystem::ci::{self, TEST_VARIABLES};
use crate::ecosystem::python::tox::{self, Tox};
use crate::ecosystem::runners::Project;
use crate::ecosystem::steps::Steps;
use crate::ecosystem::tree::{file_name, joined};
use crate::shell::{Command, Script};
use crate::types::text::{is_listed, pattern, shell_word};

/// pytest's options that choose tests or change how they run. The others only report, or need a plug-in.
const KEPT_WITH_VALUE: &str = "-m -k -c -o -p -W --ds --ignore --ignore-glob --deselect --import-mode --doctest-glob \
    --override-ini --config-file --pythonwarnings";
const KEPT_ALONE: &str = "--doctest-modules --pyargs --strict-markers --strict-config";
const DROPPED_WITH_VALUE: &str = "-n -r --cov --cov-report --cov-config --cov-fail-under --junitxml --junit-xml --tb \
    --color --durations --basetemp --timeout --maxfail --dist --reruns --log-level --numprocesses";
const DOCTEST: &str = "-m doctest";
const PYTEST: &str = "-m pytest";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct DeclaredTests {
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

pub(super) struct Declared {
    /// `None` if no one call can stand for them all.
    pub main: Option<DeclaredTests>,
    pub doctests: Vec<DeclaredTests>,
    /// The calls that differ from the main one.
    pub further: Vec<DeclaredTests>,
}

/// By the first file that speaks of tests. Where that has several ways to run pytest, all its tests are meant.
pub(super) fn declared_tests(project: Project<'_>) -> Option<Declared> {
    let is_only_doctests = |call: &DeclaredTests| call.arguments.starts_with(DOCTEST);
    let sources: [fn(Project<'_>) -> Found; 3] = [of_tox, of_ci, of_make];
    let Found { tests, calls } =
        sources.iter().map(|source| source(project)).find(|found| !found.tests.iter().all(is_only_doctests))?;
    let may_need_this_folder = sets_the_import_path(project);
    let tests = tests.into_iter().map(|call| match call.start {
        Start::Program if may_need_this_folder => DeclaredTests { start: Start::Interpreter, ..call },
        _ => call,
    });
    let (mut doctests, tests): (Vec<_>, Vec<_>) = tests.partition(is_only_doctests);
    let first = tests.first()?.clone();
    if tests.len() == 1 && calls <= 1 {
        return Some(Declared { main: Some(first), doctests, further: Vec::new() });
    }
    if !first.arguments.starts_with(PYTEST) {
        return Some(Declared { main: None, doctests: Vec::new(), further: [tests, doctests].concat() });
    }
    let is_shared = |variable: &&str| is_known(variable) || tests.iter().all(|it| it.variables.contains(variable));
    let main = DeclaredTests {
        variables: first.variables.split_inclusive(' ').filter(is_shared).collect(),
        arguments: PYTEST.into(),
        start: if tests.iter().all(|other| other.start == first.start) { first.start } else { Start::Interpreter },
    };
    let others = tests.into_iter().filter(|call| !is_the_same(call, &main));
    let (with_doctests, further): (Vec<_>, _) = others.partition(|call| call.arguments.contains(" --doctest-"));
    doctests.extend(with_doctests);
    Some(Declared { main: Some(main), doctests, further })
}

/// Any argument may bring in tests that settings or a `conftest.py` keep from plain pytest.
fn is_the_same(call: &DeclaredTests, plain: &DeclaredTests) -> bool {
    call.arguments == plain.arguments
        && (call.start == plain.start || !matches!(call.start, Start::StrictInterpreter(_)))
        && call.variables.split_inclusive(' ').all(|variable| plain.variables.contains(variable))
}

/// Perhaps in a way that the detected command leaves out.
fn sets_the_import_path(project: Project<'_>) -> bool {
    let workflows = project.files.paths.iter().filter(|path| pattern!(r"^\.\w.*\.ya?ml$").is_match(path));
    let own = ["tox.ini", "tox.toml", "setup.cfg", "pyproject.toml", "Makefile"].map(|file| project.text(file));
    workflows.map(|path| project.files.text(path)).chain(own).any(|text| text.contains("PYTHONPATH"))
}

struct Found {
    tests: BTreeSet<DeclaredTests>,
    /// In how many ways the same file may start tests, with those that could not be read.
    calls: usize,
}

fn of_tox(project: Project<'_>) -> Found {
    let tox = Tox::of(project);
    let mut lines = tox.lines(tox::MAIN, "commands");
    if !tox.lines(tox::MAIN, "change_dir").is_empty() {
        lines.clear();
    }
    let variables: Vec<_> = tox.lines(tox::MAIN, "set_env").iter().map(|line| line.replace(' ', "")).collect();
    let tests = lines.iter().flat_map(|line| of_line(project, line, &variables)).collect();
    let text = tox.text(tox::MAIN, "commands");
    Found { tests, calls: BTreeSet::from_iter(text.lines().filter(|line| starts_a_runner(line))).len() }
}

fn of_ci(project: Project<'_>) -> Found {
    let jobs = ci::jobs(project.files);
    let lines = jobs.iter().flat_map(|job| &job.lines);
    let here = lines.filter(|line| line.folder == project.folder && line.text.contains("test"));
    let tests: BTreeSet<_> = here.flat_map(|line| of_line(project, &line.text, &line.variables)).collect();
    let jobs = jobs.iter().filter(|_| !tests.is_empty());
    let calls = count_calls(project, &Vec::from_iter(jobs.flat_map(|job| job.steps(project.files))));
    Found { tests, calls }
}

fn of_make(project: Project<'_>) -> Found {
    let line = format!("make -C {} test", shell_word(&format!("./{}", project.folder)));
    let steps = if project.has("Makefile") { Steps::of(&line, project.files).list } else { Vec::new() };
    let here = steps.iter().filter(|step| step.folder == project.folder);
    let tests = here.filter_map(|step| of_command(project, &step.command));
    let makefile = project.text("Makefile");
    let recipe = makefile.lines().skip_while(|line| !line.starts_with("test:")).skip(1);
    let recipes = recipe.map_while(|line| line.strip_prefix('\t'));
    let written: Vec<_> = recipes.flat_map(|line| of_line(project, line.trim_start_matches('@'), &[])).collect();
    let with_variables = |tests: DeclaredTests| {
        let line = written.iter().find(|line| line.arguments == tests.arguments);
        DeclaredTests { variables: line.map(|line| line.variables.clone()).unwrap_or_default(), ..tests }
    };
    Found { tests: tests.map(with_variables).collect(), calls: count_calls(project, &steps) }
}

fn of_line(project: Project<'_>, line: &str, variables: &[String]) -> Vec<DeclaredTests> {
    let script = Script::parse(line);
    // What a line of one command sets is meant for its tests, but a service that it names is not there.
    let is_for_tests = |it: &&String| is_known(it) || (script.commands.len() == 1 && !needs_a_service(it));
    let own = script.assignments.iter().map(|word| &word.text).filter(is_for_tests);
    let literal =
        own.chain(variables.iter().filter(|it| is_known(it))).filter(|it| pattern!(r"^\w+=[\w./:-]+$").is_match(it));
    let variables: String = literal.map(|assignment| format!("{assignment} ")).collect();
    let commands = script.commands.iter().take_while(|command| command.program() != "cd");
    let tests = commands.filter_map(|command| of_command(project, &command.unwrapped()));
    tests.map(|tests| DeclaredTests { variables: variables.clone(), ..tests }).collect()
}

fn of_command(project: Project<'_>, command: &Command) -> Option<DeclaredTests> {
    let strict = strict_options(command);
    let start = if matches!(command.program(), "pytest" | "py.test") {
        Start::Program
    } else if strict.is_empty() {
        Start::Interpreter
    } else {
        Start::StrictInterpreter(strict)
    };
    Some(DeclaredTests { variables: String::new(), arguments: arguments_of(project, command)?, start })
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

fn is_known(assignment: &str) -> bool {
    TEST_VARIABLES.contains(&assignment.split('=').next().unwrap_or_default())
}

/// Whether an option or a variable asks for tests that cannot pass offline.
fn needs_a_service(text: &str) -> bool {
    pattern!(r"(?i)://|network|online|remote|(\b|_|run)live|integration|e2e|docker|_(host|port)=").is_match(text)
}

fn arguments_of(project: Project<'_>, command: &Command) -> Option<String> {
    if command.words.iter().any(|word| word.expands) {
        return None;
    }
    let words = command.texts();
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
    let rest = &words[start + 1..];
    let is_a_glob = |text: &str| is_a_plain_glob(text) && command.words.iter().any(|it| it.has_glob && it.text == text);
    let quote = |word: &&str| format!(" {}", if is_a_glob(word) { (*word).into() } else { shell_word(word) });
    let quoted = |words: &[&str]| words.iter().map(quote).collect::<String>();
    match file_name(words[start]) {
        "pytest" | "py.test" => Some(format!("-m pytest{}", quoted(&choosing_words(project, rest)?))),
        module @ ("unittest" | "doctest") => Some(format!("-m {module}{}", quoted(rest))),
        "manage.py" | "django" | "django-admin" if rest.first() != Some(&"test") => None,
        "django" | "django-admin" => Some(format!("-m django{}", quoted(rest))),
        _ if project.has(words[start]) => Some(quoted(&words[start..]).trim_start().into()),
        _ => None,
    }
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
