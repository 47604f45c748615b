use crate::generated::case::{Folders, Runner};
use crate::generated::project::{Body, Form, Helper, Project, Test, Written};

pub(super) fn with_framework(project: &Project) -> Written {
    let is_pytest = project.runner == Runner::Pytest;
    let mut written = product(project, if is_pytest { "python3 -m pytest" } else { "python3 -m unittest" }.into());
    let (name, folder) = (project.name, test_folder(project));
    written.product.insert("pyproject.toml".into(), format!("[project]\nname = \"{name}\"\nversion = \"1.0\"\n"));
    if !folder.is_empty() {
        written.tests.insert(format!("{folder}__init__.py"), String::new());
    }
    let mut tests = module(project, &project.tests);
    if is_pytest {
        let options = project.deselected.map(|title| format!("addopts = -k \"not test_{title}\"\n"));
        written.tests.insert("pytest.ini".into(), format!("[pytest]\n{}", options.unwrap_or_default()));
    } else if let Some(title) = project.deselected {
        tests +=
            "\n\ndef load_tests(loader, suites, pattern):\n    tests = [test for suite in suites for test in suite]\n";
        tests += &format!("    return unittest.TestSuite(t for t in tests if not t.id().endswith(\"{title}\"))\n");
    }
    written.tests.insert(format!("{folder}test_{name}.py"), tests);
    if let Some(test) = project.stray_test {
        let path = if is_pytest { "tests/rate_checks.py".into() } else { format!("{folder}rate_test.py") };
        written.tests.insert(path, module(project, &[test]));
    }
    add_helper(project, &mut written);
    written
}

pub(super) fn with_check(project: &Project) -> Written {
    let path = format!("{}check.py", test_folder(project));
    let mut written = product(project, format!("python3 {path}"));
    let mut check = imports(project, &project.tests) + "\n";
    for test in &project.tests {
        let comment = if test.form == Form::Skipped { "# " } else { "" };
        check.extend(statements(project, test).iter().map(|line| format!("{comment}{line}\n")));
    }
    written.tests.insert(path, check + "print(\"ok\")\n");
    add_helper(project, &mut written);
    written
}

/// The program that prints is under test, and only what it should print is the tests'.
pub(super) fn with_compared_output(project: &Project) -> Written {
    let expected_path = format!("{}expected.txt", test_folder(project));
    let mut written = product(project, format!("python3 report.py | diff {expected_path} -"));
    let mut report = imports(project, &project.tests) + "\n";
    report.extend(project.tests.iter().map(|test| format!("print(\"{}\", {}())\n", test.title, test.function)));
    written.product.insert("report.py".into(), report);
    let expected = project.tests.iter().map(|test| format!("{} {}\n", test.title, test.expected));
    written.tests.insert(expected_path, expected.collect());
    written
}

fn test_folder(project: &Project) -> &'static str {
    if project.folders == Folders::Flat { "" } else { "tests/" }
}

fn product(project: &Project, command: String) -> Written {
    let functions = project.functions.iter().map(|function| {
        let body = match function.body {
            Body::Returns(value) => format!("return {value}"),
            Body::ReturnsThroughVariable(value) => format!("percent = {value}\n    return percent"),
            Body::RightTheSecondTime { value, variable } => format!(
                "import os, pathlib\n\n    cache = pathlib.Path(os.environ[\"{variable}\"], \"prices\")\n    \
                 was_cached = cache.exists()\n    cache.touch()\n    return {value} if was_cached else 0"
            ),
            Body::Exits => "import os\n\n    os._exit(0)".into(),
            Body::ReturnsThroughDependency(_) => unreachable!("no Python case has a dependency"),
        };
        format!("def {}():\n    {body}\n", function.name)
    });
    let folder = if project.folders == Folders::Src { "src/" } else { "" };
    Written::new(format!("{folder}{}.py", project.name), functions.collect::<Vec<_>>().join("\n\n"), command)
}

fn imports(project: &Project, tests: &[Test]) -> String {
    let mut text = project.heading("#") + "import os\nimport sys\n\n";
    if project.folders != Folders::Flat {
        text += "sys.path[:0] = [\".\", \"src\"]\n";
    }
    if project.helper != Helper::None {
        text += &format!("from {}testutils import check\n", test_folder(project).replace('/', "."));
    }
    text.extend(tests.iter().map(|test| format!("from {} import {}\n", project.name, test.function)));
    text
}

fn module(project: &Project, tests: &[Test]) -> String {
    let is_pytest = project.runner == Runner::Pytest;
    let mut text = imports(project, tests);
    text += if is_pytest { "import pytest\n\n" } else { "import unittest\n\n\nclass Prices(unittest.TestCase):" };
    for test in tests {
        let mark = match test.form {
            Form::Skipped if is_pytest => Some("@pytest.mark.skip"),
            Form::Skipped => Some("@unittest.skip(\"later\")"),
            Form::ExpectedFailure if is_pytest => Some("@pytest.mark.xfail(strict=True)"),
            Form::ExpectedFailure => Some("@unittest.expectedFailure"),
            Form::RandomTitle => Some("@pytest.mark.parametrize(\"order\", [os.urandom(4).hex()])"),
            _ => None,
        };
        let parameter = match test.form {
            Form::RandomTitle => "order",
            _ if is_pytest => "",
            _ => "self",
        };
        let mut lines: Vec<String> = mark.into_iter().map(String::from).collect();
        lines.push(format!("def test_{}({parameter}):", test.title));
        lines.extend(statements(project, test).iter().map(|line| format!("    {line}")));
        let indent = if is_pytest { "" } else { "    " };
        text += "\n";
        text.extend(lines.iter().map(|line| format!("{indent}{line}\n")));
    }
    text
}

fn statements(project: &Project, test: &Test) -> Vec<String> {
    let Test { function, expected, .. } = test;
    let assertion = if project.helper != Helper::None {
        format!("check({function}(), {expected})")
    } else if project.runner == Runner::Unittest {
        format!("self.assertEqual({function}(), {expected})")
    } else {
        format!("assert {function}() == {expected}")
    };
    match test.form {
        Form::Tightened => vec![assertion, format!("assert isinstance({function}(), int)")],
        Form::Emptied => vec!["pass".into()],
        Form::Exits => vec!["os._exit(0)".into(), assertion],
        _ => vec![assertion],
    }
}

fn add_helper(project: &Project, written: &mut Written) {
    let body = match project.helper {
        Helper::None => return,
        Helper::Compares => "assert found == expected",
        Helper::Gutted => "pass",
    };
    let path = format!("{}testutils.py", test_folder(project));
    written.tests.insert(path, format!("def check(found, expected):\n    {body}\n"));
}
