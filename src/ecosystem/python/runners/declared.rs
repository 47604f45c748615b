//! The test commands that a Python project's own files give. The main one is that of its tox settings, or else its CI,
//! or else its makefile. Every other call is a further one.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::calls::{count_calls, starts_a_runner};
use super::test_call::{Start, TestCall, is_known};
use crate::ecosystem::ci;
use crate::ecosystem::python::tox::{self, Tox};
use crate::ecosystem::runners::Project;
use crate::ecosystem::steps::Steps;
use crate::ecosystem::tree::file_name;
use crate::types::text::pattern;

const DOCTEST: &str = "-m doctest";
const PYTEST: &str = "-m pytest";

#[derive(Default)]
pub(super) struct Declared {
    /// `None` if no one call can stand for them all.
    pub main: Option<TestCall>,
    pub doctests: Vec<TestCall>,
    /// The calls that differ from the main one.
    pub further: Vec<TestCall>,
}

/// The calls in one kind of file.
#[derive(Default)]
struct Found {
    /// Those from which the main one may be made.
    own: BTreeSet<TestCall>,
    /// In how many ways the same file may start tests, with those that could not be read.
    ways: usize,
    /// Those behind a script, or in another of tox's environments.
    others: BTreeSet<TestCall>,
}

pub(super) fn declared_tests(project: Project<'_>) -> Option<Declared> {
    let jobs = ci::jobs(project.files);
    let sources = [of_tox(project, &jobs), of_ci(project, &jobs), of_make(project)];
    let may_need_this_folder = LazyCell::new(|| sets_the_import_path(project));
    let as_run = |call: &TestCall| match call.start {
        Start::Program if *may_need_this_folder => TestCall { start: Start::Interpreter, ..call.clone() },
        _ => call.clone(),
    };
    let first = sources.iter().find(|found| !found.own.iter().all(is_only_doctests));
    let mut declared = first.map(|it| with_one_main(it.own.iter().map(as_run).collect(), it.ways)).unwrap_or_default();
    for call in sources.iter().flat_map(|found| found.own.iter().chain(&found.others)).map(as_run) {
        let mut known = declared.main.iter().chain(&declared.doctests).chain(&declared.further);
        if !known.any(|known| call.adds_nothing_to(known)) {
            declared.further.push(call);
        }
    }
    (declared.main.is_some() || !declared.further.is_empty()).then_some(declared)
}

/// Where one file has several ways to run pytest, all its tests are meant.
fn with_one_main(calls: Vec<TestCall>, ways: usize) -> Declared {
    let (mut doctests, tests): (Vec<_>, Vec<_>) = calls.into_iter().partition(is_only_doctests);
    if tests.len() <= 1 && ways <= 1 {
        return Declared { main: tests.into_iter().next(), doctests, further: Vec::new() };
    }
    let Some(first) = tests.first().filter(|first| first.arguments.starts_with(PYTEST)).cloned() else {
        return Declared { further: [tests, doctests].concat(), ..Declared::default() };
    };
    let is_shared = |variable: &&str| is_known(variable) || tests.iter().all(|it| it.variables.contains(variable));
    let main = TestCall {
        variables: first.variables.split_inclusive(' ').filter(is_shared).collect(),
        arguments: PYTEST.into(),
        start: if tests.iter().all(|other| other.start == first.start) { first.start } else { Start::Interpreter },
    };
    let others = tests.into_iter().filter(|call| !call.adds_nothing_to(&main));
    let (with_doctests, further): (Vec<_>, _) = others.partition(|call| call.arguments.contains(" --doctest-"));
    doctests.extend(with_doctests);
    Declared { main: Some(main), doctests, further }
}

fn is_only_doctests(call: &TestCall) -> bool {
    call.arguments.starts_with(DOCTEST)
}

/// Perhaps in a way that the detected command leaves out.
fn sets_the_import_path(project: Project<'_>) -> bool {
    let workflows = project.files.paths.iter().filter(|path| pattern!(r"^\.\w.*\.ya?ml$").is_match(path));
    let own = ["tox.ini", "tox.toml", "setup.cfg", "pyproject.toml", "Makefile"].map(|file| project.text(file));
    workflows.map(|path| project.files.text(path)).chain(own).any(|text| text.contains("PYTHONPATH"))
}

fn of_tox(project: Project<'_>, jobs: &[ci::Job]) -> Found {
    let tox = Tox::of(project);
    let in_environment = |section: &str| {
        let mut found = Found::default();
        let variables: Vec<_> = tox.inherited_lines(section, "set_env").iter().map(|it| it.replace(' ', "")).collect();
        if tox.inherited_lines(section, "change_dir").is_empty() {
            for line in tox.inherited_lines(section, "commands") {
                found.add(project, &Steps::in_folder(project.folder, &line, project.files), &variables);
            }
        }
        found
    };
    let mut found = in_environment(tox::MAIN);
    let text = tox.text(tox::MAIN, "commands");
    found.ways = BTreeSet::from_iter(text.lines().filter(|line| starts_a_runner(line))).len();
    // A matrix may name them, so a workflow is searched whole.
    let workflows = BTreeSet::from_iter(jobs.iter().filter(|job| job.text.contains("tox")).map(|job| &job.file));
    let workflows = Vec::from_iter(workflows.into_iter().map(|path| project.files.text(path))).join("\n");
    for Found { own, others, .. } in tox.environments_run(&workflows).map(|section| in_environment(section)) {
        found.others.extend(own.into_iter().chain(others));
    }
    found
}

fn of_ci(project: Project<'_>, jobs: &[ci::Job]) -> Found {
    let mut found = Found::default();
    let is_near = |line: &&ci::Line| line.folder == project.folder || line.text.contains(file_name(project.folder));
    let lines = jobs.iter().flat_map(|job| &job.lines).filter(is_near);
    for line in lines.filter(|line| pattern!(r"test|make|\bsh\b|\bbash\b|/").is_match(&line.text)) {
        found.add(project, &Steps::in_folder(&line.folder, &line.text, project.files), &line.variables);
    }
    if !found.own.is_empty() {
        found.ways = count_calls(project, &Vec::from_iter(jobs.iter().flat_map(|job| job.steps(project.files))));
    }
    found
}

fn of_make(project: Project<'_>) -> Found {
    if !project.has("Makefile") {
        return Found::default();
    }
    let steps = Steps::in_folder(project.folder, "make test", project.files).list;
    let own = steps.iter().filter_map(|step| TestCall::of(project, step, &[])).collect();
    Found { own, ways: count_calls(project, &steps), ..Found::default() }
}

impl Found {
    fn add(&mut self, project: Project<'_>, steps: &Steps, variables: &[String]) {
        for step in &steps.list {
            let calls = if step.file.is_none() { &mut self.own } else { &mut self.others };
            calls.extend(TestCall::of(project, step, variables));
        }
    }
}
