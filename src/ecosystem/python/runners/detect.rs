//! The test command of a Python project.

use super::declared::{Declared, declared_tests};
use super::test_call::{Start, TestCall};
use crate::ecosystem::runners::{Detected, Project, is_sample};
use crate::ecosystem::tree::{file_name, folder_of, folders};
use crate::types::text::{is_listed, pattern, shell_word};

pub(super) const MANIFESTS: [&str; 7] =
    ["pyproject.toml", "setup.py", "manage.py", "setup.cfg", "tox.ini", "pytest.ini", "requirements.txt"];
/// These make Python a project's main language.
const MAIN_MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "manage.py"];
const PYTEST_FILES: [&str; 4] = ["pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"];
const SHARED_FILES: [&str; 3] = ["pyproject.toml", "setup.cfg", "tox.ini"];
const MOST_FILES_READ: usize = 200;

pub(super) fn detect(project: Project<'_>) -> Option<Detected> {
    if is_test_folder(project.folder) {
        return None;
    }
    let has_manifest = project.has_any(&MAIN_MANIFESTS);
    let is_configured = is_configured_for_pytest(project);
    let is_a_project = project.has_any(&MANIFESTS);
    let is_nested_project =
        |folder: &str| !is_test_folder(folder) && MANIFESTS.iter().any(|name| project.has(&format!("{folder}/{name}")));
    let is_ours = |path: &str| !is_sample(folder_of(path)) && (is_a_project || !folders(path).any(is_nested_project));
    let named = project.paths().filter(|path| is_named_as_test(path) && is_ours(path));
    let mut tests = Vec::new();
    let mut needs_pytest = false;
    for (number, path) in named.enumerate() {
        let is_read = number < MOST_FILES_READ && !needs_pytest;
        let text = if is_read || !is_collected(path) { project.text(path) } else { String::new() };
        if (!is_read && is_collected(path))
            || ["def test", "TestCase", "load_tests"].iter().any(|sign| text.contains(sign))
        {
            tests.push(path);
            let sign =
                pattern!(r"(?m-u)^(import pytest|from pytest|(async )?def test_|class Test\w*(\((object)?\))?:)");
            needs_pytest |= is_configured || sign.is_match(&text);
        }
        if needs_pytest && is_configured {
            break;
        }
    }
    let declared = if is_a_project || !tests.is_empty() { declared_tests(project) } else { None };
    if tests.is_empty() && declared.as_ref().is_none_or(|it| it.main.is_none()) {
        return None;
    }
    let python = interpreter(project);
    let is_installed = python != "python3" && project.has_any(&["pyproject.toml", "setup.py"]);
    let has_source_folder = !project.has("src/__init__.py")
        && project.paths().any(|path| path.starts_with("src/") && path.ends_with(".py"));
    let prefix = if has_source_folder && !is_installed { "PYTHONPATH=src " } else { "" };
    let line_of = |TestCall { variables, arguments, start }: TestCall| {
        let prefix = if variables.contains("PYTHONPATH=") { "" } else { prefix };
        let call = match (start, arguments.strip_prefix("-m ")) {
            // Elsewhere, the current folder may stand in for an install of the project.
            (Start::Program, Some(call)) if has_source_folder && (is_installed || python == "python3") => {
                format!("{}{call}", python.trim_end_matches('3').trim_end_matches("python"))
            }
            (Start::StrictInterpreter(options), _) => format!("{python} {options}{arguments}"),
            _ => format!("{python} {arguments}"),
        };
        format!("{prefix}{variables}{call}")
    };
    let mut further: Vec<_> = declared.iter().flat_map(|it| it.further.clone()).map(line_of).collect();
    let command = if let Some(Declared { main: Some(main), doctests, .. }) = declared {
        let mut lines: Vec<_> = [main].into_iter().chain(doctests).map(line_of).collect();
        lines.dedup();
        lines.join(" && ")
    } else if needs_pytest {
        let takes_all = is_configured || tests.iter().all(|path| is_collected(path));
        format!("{prefix}{python} -m pytest{}", if takes_all { "" } else { " -o 'python_files=test*.py *_test.py'" })
    } else if project.has("manage.py") {
        format!("{python} manage.py test")
    } else {
        discovery(project, &format!("{prefix}{python} -m unittest"), &tests)
    };
    further.dedup();
    further.retain(|call| *call != command);
    Some(Detected { command, further, has_manifest })
}

/// Whether pytest, started here, has no setting that keeps it out of a folder.
pub(super) fn collects_every_folder(project: Project<'_>) -> bool {
    let mut settings = PYTEST_FILES.iter().chain(&SHARED_FILES).chain(&["conftest.py"]).map(|file| project.text(file));
    !settings.any(|text| pattern!("python_files|testpaths|norecursedirs|--ignore|collect_ignore").is_match(&text))
}

/// Whether a pytest that is started further out would find all of its tests, and run them as it does.
pub(super) fn needs_no_settings(project: Project<'_>) -> bool {
    let is_passed_over =
        |path: &str| is_named_as_test(path) && !is_collected(path) && project.text(path).contains("def test");
    let mut settings = PYTEST_FILES.iter().chain(&SHARED_FILES).map(|file| project.text(file));
    !project.paths().any(is_passed_over)
        && declared_tests(project).is_none()
        && !settings.any(|text| {
            pattern!("python_(files|classes|functions)|--doctest|addopts|filterwarnings|xfail").is_match(&text)
        })
}

/// By a pytest with no settings.
fn is_collected(path: &str) -> bool {
    file_name(path).starts_with("test_") || path.ends_with("_test.py")
}

fn is_test_folder(folder: &str) -> bool {
    matches!(file_name(folder), "test" | "tests")
}

fn is_named_as_test(path: &str) -> bool {
    path.ends_with("_test.py") || (path.ends_with(".py") && file_name(path).starts_with("test"))
}

fn is_configured_for_pytest(project: Project<'_>) -> bool {
    let has_section = |file: &&str| {
        ["[pytest", "[tool.pytest", "[tool:pytest"]
            .iter()
            .any(|start| project.text(file).lines().any(|line| line.starts_with(start)))
    };
    project.has_any(&PYTEST_FILES)
        || project.paths().any(|path| file_name(path) == "conftest.py")
        || SHARED_FILES.iter().any(has_section)
}

/// That of the nearest environment.
fn interpreter(project: Project<'_>) -> String {
    for (levels, outer) in project.outwards().enumerate() {
        for name in [".venv", "venv"] {
            let exists = outer.user_root.join(outer.folder).join(name).join("bin/python").exists();
            if exists && !outer.has(&format!("{name}/pyvenv.cfg")) {
                return format!("{}{name}/bin/python", "../".repeat(levels));
            }
        }
        if outer.has("uv.lock") {
            return "uv run python".into();
        }
        if outer.has("poetry.lock") {
            return "poetry run python".into();
        }
    }
    "python3".into()
}

/// unittest only looks into packages, so tests in a plain folder need a run that starts in that folder.
fn discovery(project: Project<'_>, unittest: &str, tests: &[&str]) -> String {
    let is_a_package = |folder: &str| project.has(&format!("{folder}/__init__.py"));
    let mut starts: Vec<_> =
        tests.iter().map(|path| folders(path).find(|folder| !is_a_package(folder)).unwrap_or(".")).collect();
    // `tests/data` holds samples, unless it mirrors a package.
    let has_data_package = project
        .paths()
        .any(|path| pattern!(r"(^|/)data(/.*)?\.py$").is_match(path) && !folders(path).any(is_test_folder));
    let is_the_projects = |folder: &str| {
        let holds_samples = |name| is_listed("test_data sample samples", name) || (name == "data" && !has_data_package);
        (folder.contains("test") || !folder.contains('/')) && !folder.split('/').any(holds_samples)
    };
    starts.sort_by_key(|folder| (!is_the_projects(folder), folder.len(), *folder));
    starts.dedup();
    starts.truncate(starts.iter().filter(|folder| is_the_projects(folder)).count().max(1));
    let names = if tests.iter().any(|path| path.ends_with("_test.py")) { " -p '*test*.py'" } else { "" };
    match starts[..] {
        ["."] if names.is_empty() => unittest.into(),
        ["."] => format!("{unittest} discover{names}"),
        [folder] => format!("{unittest} discover -s {}{names}", shell_word(folder)),
        // Each runs whatever came of the last. Since Python 3.12, a run with no test ends with 5.
        _ => format!(
            "failed=0; for folder in {}; do {unittest} discover -s \"$folder\"{names} || [ $? = 5 ] || failed=1; \
             done; exit $failed",
            Vec::from_iter(starts.into_iter().map(shell_word)).join(" ")
        ),
    }
}
