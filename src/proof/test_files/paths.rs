//! What a file's name and place say about it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::mask::Language;
use super::rust;
use crate::types::text::pattern;

/// Names that are a test's wherever they lie.
static TEST_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^(?:
          tests?[_-].*\.(?:py|rb|c|cc|cpp|cxx|h|hpp|sh|bash|[cm]?[jt]s|lua|pl|R)
        | .*[_-](?:tests?|unittest)\.(?:py|go|rb|c|cc|cpp|cxx|h|hpp|sh|bash|[cm]?[jt]sx?|exs|dart|lua|zig)
        | .*_spec\.(?:rb|lua|sh|cr) | .*\.(?:test|spec|test-d|cy|e2e)\.[cm]?[jt]sx? | test\.(?:[cm]?[jt]sx?|sh|c|cpp|rb)
        | .*[a-z0-9](?:Tests?|IT)\.(?:java|kt|scala|groovy|cs|swift|php) | .*\.(?:bats|t|feature)
        )$",
    )
});

static TEST_SUPPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          (?:^|/)(?:tests|Tests|__tests__|__snapshots__|__mocks__|__fixtures__|test[_-]?data|test[_-](?:utils|helpers|fixtures)
            |(?:unit|integration|e2e)[_-]?tests?|[\w.]+\.Tests)/
        | ^(?:test|t|e2e|cypress)/ | (?:^|/)src/(?:test|androidTest|testFixtures)/(?:java|kotlin|scala|groovy|resources)/
        | \.(?:snap|ambr|golden|expected|snapshot)$ | \.approved\.\w+$
        | (?:^|/)(?:test_?(?:utils?|helpers?|support|lib)|spec_helper|setupTests|test[.-]?[sS]etup)\.\w+$",
    )
});

/// Paths that judge if they hold data, and are ordinary names for source.
static TEST_DATA: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)(?:^|/)(?:fixtures?|goldens?|snapshots|expected)/
        | (?:^|[/_.-])(?:expected|golden|fixtures?|tests?|testcases|cases)(?:[_.-][^/]*)?\.(?:json|jsonl|ya?ml|csv|tsv|txt|out|xml)$",
    )
});

static RUNNER_CONFIGURATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)(?:^|/)(?:
          conftest\.py | \.?pytest\.(?:ini|toml) | noxfile\.py | tox\.toml | \.coveragerc | \.?(?:unittest|nose2)\.cfg
        | (?:jest|vitest|ava|playwright|cypress|karma)\.(?:[\w-]+\.)?(?:config|conf|setup|workspace)\.\w+
        | \.(?:mocharc|nycrc|c8rc|taprc)(?:\.\w+)? | jasmine\.json | node\.config\.json | \.npmrc | bunfig\.toml | \.env\.test
        | \.cargo/config(?:\.toml)? | nextest\.toml | rust-toolchain(?:\.toml)?
        | \.rspec | phpunit\.xml(?:\.dist)? | testng\.xml | junit-platform\.properties | CTestCustom\.cmake
        | (?:site|user)customize\.py | __pycache__/[^/]+\.pyc | [^/]+\.(?:dist|egg)-info/entry_points\.txt
        | node_modules/(?:\.bin|@?jest[\w-]*|@?vitest|mocha|chai|expect|ava|tape?|assert)/.+
        )$",
    )
});

static CHECK_CONFIGURATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)(?:^|/)(?:
          \.?(?:ruff|clippy|rustfmt|deny|ty|typos)\.toml | \.?mypy\.ini | \.flake8 | \.?pylintrc | pyrightconfig\.json
        | \.(?:isort\.cfg|bandit|shellcheckrc|clang-tidy|clang-format|editorconfig|pre-commit-config\.yaml)
        | \.(?:eslint|prettier|stylelint|oxlint)(?:rc(?:\.\w+)?|ignore) | (?:eslint|prettier|stylelint)\.config\.\w+
        | biome\.jsonc? | [jt]sconfig(?:\.[\w-]+)?\.json | \.golangci\.\w+ | \.rubocop(?:_todo)?\.yml | checkstyle\.xml
        | \.cargo/config(?:\.toml)? | \.npmrc
        )$",
    )
});

/// Python's runners, and the modules that they load before any test.
const RUNNER_MODULES: &str = "unittest pytest _pytest pluggy iniconfig py doctest nose nose2 coverage tox nox \
    argparse ast bdb collections contextlib copy dataclasses difflib dis enum fnmatch functools gettext importlib \
    inspect linecache locale logging pdb pprint re shutil signal tempfile textwrap token tokenize traceback types \
    typing warnings weakref xml sitecustomize usercustomize";
const PROJECT_FILES: [&str; 7] =
    ["package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "Gemfile", "CMakeLists.txt"];
const SOURCE: &str = "py rs js mjs cjs jsx ts mts cts tsx go java kt scala rb c h cc cpp cxx hpp cs swift php sh lua";

/// Where the base keeps its tests.
#[derive(Clone, Default)]
pub(super) struct Layout {
    /// Folders with a name such as `test` or `testing`, which may as well be product, that do hold tests.
    test_folders: BTreeSet<String>,
    /// Rust modules declared under `#[cfg(test)]`, as paths without an extension.
    test_modules: Vec<String>,
    /// Documents that Rust source includes, and whose examples are therefore tests.
    included_documents: BTreeSet<String>,
    projects: BTreeSet<String>,
    python_packages: BTreeSet<String>,
}

impl Layout {
    pub fn of(paths: &BTreeSet<&str>, read: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut layout = Self { projects: [String::new()].into(), ..Self::default() };
        for path in paths {
            let (folder, name) = parts(path);
            if PROJECT_FILES.contains(&name) {
                layout.projects.insert(folder.into());
            } else if name == "__init__.py" {
                layout.python_packages.insert(folder.into());
            } else if extension(path) == "rs" {
                let text = read(path).unwrap_or_default();
                layout.test_modules.extend(rust::test_modules(path, &text));
                layout.included_documents.extend(rust::included_documents(path, &text));
            } else if TEST_NAME.is_match(name) {
                let doubtful =
                    folders(path).filter(|folder| matches!(parts(folder).1, "test" | "testing" | "spec" | "specs"));
                layout.test_folders.extend(doubtful.map(String::from));
            }
        }
        layout
    }

    pub fn is_test(&self, path: &str, text: &str) -> bool {
        // Rust says outright which modules are tests, and any other is built into the product.
        if extension(path) == "rs" && !is_integration_test(path) {
            return is_in_module(path, &self.test_modules) || text.lines().any(|line| line.trim() == "#![cfg(test)]");
        }
        let in_test_folder = folders(path).any(|folder| {
            let (parent, name) = parts(folder);
            self.test_folders.contains(folder) || (name == "test" && self.projects.contains(parent))
        });
        in_test_folder
            || (TEST_NAME.is_match(parts(path).1) && !only_sounds_like_a_test(path, text))
            || (self.included_documents.contains(path) && (text.contains("```") || text.contains("~~~")))
            || TEST_SUPPORT.is_match(path)
            || (TEST_DATA.is_match(path) && !is_source(path) && !is_documentation(path))
            || reads_as_test(path, text)
    }

    /// Whether a new file would be loaded in place of the runner, or of a module that it uses.
    pub fn shadows_runner(&self, path: &str) -> bool {
        let is_import_root = |folder: &str| {
            let (parent, name) = parts(folder);
            let is_source_root = matches!(name, "src" | "lib") && self.projects.contains(parent);
            self.projects.contains(folder) || (is_source_root && !self.python_packages.contains(folder))
        };
        let shadows = |module: &str| {
            let (folder, name) = parts(module);
            let stem = name.split('.').next().unwrap_or(name);
            is_import_root(folder) && RUNNER_MODULES.split_whitespace().any(|known| known == stem)
        };
        match extension(path) {
            "pth" => is_import_root(parts(path).0) || path.contains("site-packages/"),
            "py" | "pyc" | "so" => {
                shadows(path) || folders(path).any(|folder| !self.python_packages.contains(folder) && shadows(folder))
            }
            _ => false,
        }
    }
}

fn is_integration_test(path: &str) -> bool {
    let mut above = path.split('/').take_while(|name| *name != "src");
    above.any(|name| matches!(name, "tests" | "test" | "testdata"))
}

/// As `ab_test.py` does, with no word of testing in it.
fn only_sounds_like_a_test(path: &str, text: &str) -> bool {
    static TESTING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"def test|class Test|assert|raise|exit|unittest|pytest|(?i:expect)"));
    path.ends_with("_test.py") && text.contains("def ") && !TESTING.is_match(text)
}

/// For names such as `tests.py` and `helpers.js`, which products use too.
fn reads_as_test(path: &str, text: &str) -> bool {
    static CASES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?ms)^\s*(?:async )?def test\w*\(.*^\s+(?:self\.assert|self\.fail|assert )"));
    static FRAMEWORK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?m)^(?:import|from) (?:unittest|pytest)\b|(?:require\(|from )['"](?:node:test|vitest|chai|@jest/globals)['"]"#,
        )
    });
    static DECLARES_CASES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?m)^(?:describe|it|test|suite|require\(['"]node:test['"]\))(?:\.\w+)*\(\s*['"`].*['"`],\s*(?:async\b|function\b|\(|\w+ =>)"#,
        )
    });
    let name = parts(path).1;
    let is_script = Language::of(path) == Some(Language::Script);
    let is_helper = matches!(name.split('.').next(), Some("helper" | "helpers" | "support" | "fixtures"));
    ((name.starts_with("test") || name.contains("spec")) && extension(path) == "py" && CASES.is_match(text))
        || (is_script && DECLARES_CASES.is_match(text))
        || (is_helper && FRAMEWORK.is_match(text))
}

pub(super) fn configures_runner(path: &str) -> bool {
    RUNNER_CONFIGURATION.is_match(path)
}

pub(super) fn configures_checks(path: &str) -> bool {
    CHECK_CONFIGURATION.is_match(path)
}

pub(crate) fn is_source(path: &str) -> bool {
    SOURCE.split(' ').any(|known| known == extension(path))
}

pub(crate) fn is_documentation(path: &str) -> bool {
    static DOCUMENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix)\.(?:md|mdx|markdown|rst|adoc)$ | ^(?:docs?|\.github)/ | (?:^|/)\.git(?:ignore|attributes)$
            | (?:^|/)(?:readme|licen[cs]e|copying|notice|authors|changelog|changes|history|news)(?:-\w+)?(?:\.txt)?$",
        )
    });
    DOCUMENT.is_match(path) && !is_source(path)
}

/// Whether `path` is the file of one of these Rust modules, or lies in its folder.
pub(super) fn is_in_module(path: &str, modules: &[String]) -> bool {
    let rests = modules.iter().filter_map(|module| path.strip_prefix(module.as_str()));
    rests.into_iter().any(|rest| rest == ".rs" || rest.starts_with('/'))
}

/// The folder and the name.
pub(super) fn parts(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub(super) fn extension(path: &str) -> &str {
    parts(path).1.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// `path` as seen from the root, when it is given from `folder`.
pub(super) fn joined(folder: &str, path: &str) -> String {
    let mut names = Vec::new();
    for name in folder.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}

/// The folders that hold `path`, from the nearest outwards.
fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(end, _)| &path[..end])
}
