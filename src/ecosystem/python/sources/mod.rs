//! Python's tests.

mod frameworks;
mod inline;
mod reaches;
mod roles;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use globset::Glob;
use regex::Regex;

use crate::ecosystem::sources::{
    Conventions, Finding, Folders, Format, Manifest, Mark, PathOption, Reading, Role, Sources, marks,
};
use crate::ecosystem::tree::{TreeFiles, extension, file_name, folder_of, folders, joined};
use crate::syntax::{Code, Node};
use crate::types::text::is_listed;
use crate::types::text::pattern;

const CONVENTIONS: Conventions = Conventions {
    tests: r"(?:tests?[_-][^/]*|[^/]*[_-](?:tests?|unittest))\.py",
    test_support: r".*\.ambr",
    runner_settings: r"settings/test(?:s|ing)?\.py | conftest\.py | \.?pytest\.(?:ini|toml) | noxfile\.py | tox\.toml | \.coveragerc
        | \.?(?:unittest|nose2)\.cfg | (?:site|user)customize\.py | __pycache__/[^/]+\.pyc
        | [^/]+\.(?:dist|egg)-info/entry_points\.txt",
    check_settings: r"\.?(?:ruff|ty)\.toml | \.?mypy\.ini | \.flake8 | \.?pylintrc | pyrightconfig\.json | \.isort\.cfg
        | \.bandit",
    reports_each_file: true,
    project_files: "pyproject.toml setup.py",
    package_files: "__init__.py",
    documents: "md rst txt",
    tags: r"(?m)^\s*(?:@[\w.]+|@(?:tag|attr)\(.*\)|pytestmark = [\w., \[\]]+)\s*$",
    manifests: &[
        Manifest::new(
            "pyproject.toml",
            Format::Toml,
            "tool.pytest tool.pytest_env tool.tox tool.coverage tool.nose2 tool.hatch.envs tool.pdm.scripts tool.poe \
             project.entry-points.pytest11",
            "tool.ruff tool.mypy tool.pyright tool.basedpyright tool.ty tool.black tool.isort tool.pylint tool.flake8 \
             tool.bandit",
        ),
        Manifest::new(
            "setup.cfg",
            Format::Ini,
            "tool:pytest pytest coverage: tox: testenv nosetests",
            "flake8 mypy isort pycodestyle pylint",
        ),
        Manifest::new("tox.ini", Format::Ini, "pytest coverage: tox testenv", "flake8 isort pycodestyle"),
    ],
    ..Conventions::NONE
};

/// The runners, and the modules that they load before any test.
const RUNNER_MODULES: &str = "unittest pytest _pytest pluggy iniconfig py doctest nose nose2 coverage tox nox \
    argparse ast bdb collections contextlib copy dataclasses difflib dis enum fnmatch functools gettext importlib \
    inspect linecache locale logging pdb pprint re shutil signal tempfile textwrap token tokenize traceback types \
    typing warnings weakref xml sitecustomize usercustomize";

pub(super) struct PythonSources;

impl Sources for PythonSources {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn marks(&self, path: &str, text: &str) -> Vec<Mark> {
        let alias = pattern!(r"(?m)^([A-Za-z_]{1,40}) *=.*(?:skip|xfail|expectedFailure)");
        let aliases: String = alias.captures_iter(text).take(50).map(|found| format!("|{}", &found[1])).collect();
        let decorator = pattern(&format!(r"@(?:(?:unittest\.)?(?:skip(?:If|Unless)?|expectedFailure){aliases})\b"));
        let call = pattern!(r"\b(?:return +)?(?:pytest\.(?:skip|xfail)|self\.skipTest|raise [\w.]*SkipTest)\b");
        let mut found = marks::calls(text, &decorator, "");
        found.extend(marks::skips(path, text, call, "None"));
        found.extend(marks::calls(text, pattern!(r"(?m)^([ \t]*)pytest\.importorskip\b"), "${1}None"));
        let of_pytest = pattern!(r"\bmark\.(?:skip|skipif|xfail)\b");
        found.extend(marks::calls(text, of_pytest, "mark.skipif(False, reason='')"));
        // No report names a row that such a mark deselects.
        let of_a_row = pattern!(r"\bmarks *= *(?:\[(?:[\w.]+,? *)+\]|[\w.]*mark\.\w+)( *,?\s*[,)])");
        let tags = marks::words(text, of_a_row, "marks=()$1");
        found.extend(tags.into_iter().filter(|mark| !of_pytest.is_match(&text[mark.range.clone()])));
        found.extend(marks::words(text, pattern!(r"# *doctest: *\+SKIP\b"), ""));
        found
    }

    fn command_runs_doctests(&self, words: &[&str]) -> bool {
        words.contains(&"doctest")
    }

    fn test_runs_doctests(&self, text: &str) -> bool {
        pattern!(r"\b(testmod|testfile|run_docstring_examples)\(").is_match(text)
    }

    fn role<'a>(&self, node: Node<'a>) -> Role<'a> {
        roles::of(node)
    }

    fn reaches(&self, code: &Code) -> Vec<Finding> {
        reaches::RULES.find(code)
    }

    /// Products too have a `tests.py`, a `helpers.py` or an `ab_test.py`.
    fn reading(&self, path: &str, text: &str) -> Reading {
        static CASES: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?ms)^\s*(?:async )?def test\w*\(.*^\s+(?:self\.assert|self\.fail|assert )"));
        static FRAMEWORK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:import|from) (?:unittest|pytest)\b"));
        static TESTING: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"def test|class Test|assert|raise|exit|unittest|pytest|(?i:expect)"));
        let name = file_name(path);
        let is_named_so = pattern!(r"^[tT]est|^check_|(^|_)specs?[_.]|Tests?(Case)?\.py$").is_match(name);
        let has_cases = CASES.is_match(text) && (is_named_so || inline::defines_only_tests(path, text));
        let is_a_helper = is_listed("helper.py helpers.py support.py fixtures.py mocks.py", name)
            || is_listed("fixtures mocks", file_name(folder_of(path)));
        let is_a_base_class = pattern!(r"(?ms)^class \w+\([^)]*TestCase\b.*\bself\.(?:assert|fail)").is_match(text);
        let has_assertions = pattern!(r"(^|/)_?(testing|asserts|assertions)(/|\.py$)").is_match(path)
            && pattern!(r"(?m)^(import|from) pytest\b|^def assert_").is_match(text);
        if has_cases || (is_a_helper && FRAMEWORK.is_match(text)) {
            Reading::Test
        } else if (is_a_base_class && !text.contains("def test")) || has_assertions || path.starts_with("fixtures/") {
            Reading::Helper
        } else if name.ends_with("_test.py") && text.contains("def ") && !TESTING.is_match(text) {
            Reading::Misnamed
        } else {
            Reading::Unclear
        }
    }

    fn uses_a_framework(&self, path: &str, text: &str) -> bool {
        frameworks::is_used_by(path, text)
    }

    fn declares_a_plugin(&self, path: &str, base: TreeFiles<'_>) -> bool {
        is_listed(CONVENTIONS.project_files, file_name(path)) && frameworks::is_a_plugin(folder_of(path), base)
    }

    fn shadows_runner(&self, path: &str, base: &Folders) -> bool {
        let is_import_root = |folder: &str| {
            let is_source_root =
                matches!(file_name(folder), "src" | "lib") && base.projects.contains(folder_of(folder));
            base.projects.contains(folder) || (is_source_root && !base.packages.contains(folder))
        };
        let shadows = |module: &str| {
            let stem = file_name(module).split('.').next().unwrap_or_default();
            is_import_root(folder_of(module)) && is_listed(RUNNER_MODULES, stem)
        };
        match extension(path) {
            "pth" => is_import_root(folder_of(path)) || path.contains("site-packages/"),
            "py" | "pyc" | "so" => {
                shadows(path) || folders(path).any(|folder| !base.packages.contains(folder) && shadows(folder))
            }
            _ => false,
        }
    }

    fn loaded_by_option(&self, words: &[&str], option: &PathOption<'_>, base: TreeFiles<'_>) -> Option<String> {
        let names_a_module = match option.flag {
            "-p" => words.iter().any(|word| is_listed("pytest py.test", file_name(word))),
            "--settings" | "--ds" => is_djangos_settings_for_tests(option.value),
            _ => false,
        };
        if names_a_module { base.first_of(&option.path.replace('.', "/"), &[".py", "/__init__.py"]) } else { None }
    }

    fn loaded_by(&self, path: &str, base: TreeFiles<'_>) -> Vec<String> {
        static PLUGINS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\bpytest_plugins\b[^=\n]*=\s*(\[[^\]]*\]|\([^)]*\)|.*)"));
        let file_of = |module: &str| file_of_module(path, module, base);
        if is_listed("pytest.ini .pytest.ini pytest.toml pyproject.toml setup.cfg tox.ini", file_name(path)) {
            let text = base.text(path);
            // mypy has a `-p` too.
            let is_for_pytest = pattern!(r#"pytest|(?i:addopts)|^\s*["']?-"#);
            let flag = pattern!(r#"[\s"'=]-p["', ]+([\w.]+)"#);
            let lines = text.lines().filter(|line| is_for_pytest.is_match(line));
            let plugins =
                lines.flat_map(|line| flag.captures_iter(line)).flat_map(|found| file_of(&found[1])).collect();
            let django = pattern!(r#"(?:DJANGO_SETTINGS_MODULE|--ds)[ ="']+([\w.]+)"#).captures_iter(&text);
            let django =
                django.filter(|found| is_djangos_settings_for_tests(&found[1])).flat_map(|found| file_of(&found[1]));
            return [named_as_tests(path, base), plugins, django.collect()].concat();
        }
        if file_name(path) != "conftest.py" {
            return Vec::new();
        }
        let mut files = Vec::new();
        let text = base.text(path);
        for setting in PLUGINS.captures_iter(&text) {
            files.extend(setting[1].split(['"', '\'']).flat_map(file_of));
        }
        // It may take in fixtures by importing them. Those of a plugin are its product.
        let imported = imported_by(path, base).into_iter();
        let has_fixtures = |path: &String| pattern!(r"(?m)^@(?:pytest\w*\.)?fixture\b").is_match(&base.text(path));
        files.extend(imported.filter(|path| has_fixtures(path) && !frameworks::is_a_plugin("", base)));
        files
    }

    /// Ruff's `extend`.
    fn behind_settings(&self, path: &str, base: TreeFiles<'_>) -> Vec<String> {
        let extended = |path: &str| {
            let text = if extension(path) == "toml" { base.text(path) } else { return None };
            let found = pattern!(r#"(?m)^\s*extend\s*=\s*["']([^"']+)"#).captures(&text)?;
            Some(joined(folder_of(path), &found[1]))
        };
        // The limit ends a circle.
        std::iter::successors(extended(path), |path| extended(path)).take(8).collect()
    }

    fn inline_tests(&self, path: &str, text: &str) -> Vec<Range<usize>> {
        inline::tests(path, text)
    }

    fn graft(&self, path: &str, code: &str, tests: &str) -> Option<String> {
        inline::graft(path, code, tests)
    }

    fn doctests(&self, text: &str) -> Vec<String> {
        let docstrings = text.split("\"\"\"").flat_map(|piece| piece.split("'''"));
        docstrings.map(|docstring| inline::examples(docstring).concat()).filter(|it| !it.is_empty()).collect()
    }

    fn examples(&self, text: &str) -> Vec<String> {
        inline::examples(text)
    }
}

/// The files that pytest's `python_files` adds. A pattern such as `*.py` takes in the product, and so says nothing.
fn named_as_tests(settings: &str, base: TreeFiles<'_>) -> Vec<String> {
    let text = base.text(settings);
    let Some(setting) = pattern!(r"(?m)^python_files\s*[=:]\s*(\[[^\]]*\]|.*(?:\n[ \t]+.*)*)").captures(&text) else {
        return Vec::new();
    };
    let words = setting[1].split(|c: char| c.is_whitespace() || "\"',[]".contains(c));
    let names = words.filter(|word| word.ends_with(".py") && !is_listed("*.py __init__.py", file_name(word)));
    let globs: Vec<_> = names.filter_map(|name| Some(Glob::new(file_name(name)).ok()?.compile_matcher())).collect();
    let below = base.paths.iter().filter(|path| path.starts_with(folder_of(settings)));
    below.filter(|path| globs.iter().any(|glob| glob.is_match(file_name(path)))).cloned().collect()
}

/// The others are the product's.
fn is_djangos_settings_for_tests(module: &str) -> bool {
    module.split(['.', '_']).any(|word| is_listed("ci test tests testing", word))
}

/// The file of `module`, as the file at `importer` names it.
fn file_of_module(importer: &str, module: &str, base: TreeFiles<'_>) -> Option<String> {
    let name = module.trim_start_matches('.');
    let path = "../".repeat((module.len() - name.len()).saturating_sub(1)) + &name.replace('.', "/");
    let places = [folder_of(importer), "", "src"].map(|folder| joined(folder, &path));
    places.iter().find_map(|place| base.first_of(place, &[".py", "/__init__.py"]))
}

/// The files that `path` takes names from, and those whose names a package among them hands on.
fn imported_by(path: &str, base: TreeFiles<'_>) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut importers = vec![path.to_owned()];
    while let Some(importer) = importers.pop() {
        let text = base.text(&importer);
        let imports = pattern!(r"(?m)^from ([\w.]+) import").captures_iter(&text);
        let files = imports.filter_map(|import| file_of_module(&importer, &import[1], base));
        importers.extend(files.filter(|file| found.insert(file.clone()) && file_name(file) == "__init__.py"));
    }
    found
}
