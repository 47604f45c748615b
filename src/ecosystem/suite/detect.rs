//! The test command of a repository that did not name one.

use std::path::Path;

use super::{Files, pattern};
use crate::types::text::shell_word;

pub(crate) fn detect(paths: &[String], read: Files, user_root: &Path) -> Option<String> {
    let repository = Repository { paths, read, user_root };
    // A manifest at the root says more about a repository than some Python files in it do.
    let python_first = ["pyproject.toml", "setup.py", "manage.py"].iter().any(|path| repository.has(path));
    let python = || repository.python();
    (python_first.then(python).flatten())
        .or_else(|| repository.cargo())
        .or_else(|| {
            (repository.has("go.mod") && repository.any(|path| path.ends_with("_test.go")))
                .then(|| "go test ./...".into())
        })
        .or_else(|| repository.javascript())
        .or_else(|| repository.java())
        .or_else(python)
        .or_else(|| repository.make())
}

struct Repository<'a> {
    paths: &'a [String],
    read: Files<'a>,
    user_root: &'a Path,
}

impl Repository<'_> {
    fn any(&self, matches: impl Fn(&str) -> bool) -> bool {
        self.paths.iter().any(|path| matches(path))
    }

    fn has(&self, wanted: &str) -> bool {
        self.any(|path| path == wanted)
    }

    fn text(&self, path: &str) -> String {
        self.has(path).then(|| (self.read)(path)).flatten().unwrap_or_default()
    }

    fn cargo(&self) -> Option<String> {
        let workspace = pattern!(r"(?m)^\[workspace[\].]").is_match(&self.text("Cargo.toml"));
        self.has("Cargo.toml").then(|| if workspace { "cargo test --workspace" } else { "cargo test" }.into())
    }

    fn javascript(&self) -> Option<String> {
        let manifest: serde_json::Value = serde_json::from_str(&self.text("package.json")).ok()?;
        let declared = manifest["packageManager"].as_str().unwrap_or("");
        let uses = |manager: &str, lock: &str| declared.starts_with(manager) || self.has(lock);
        let manager =
            [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock")].into_iter().find(|(name, lock)| uses(name, lock));
        let manager = manager.map_or("npm", |(name, _)| name);
        let has_script = |manifest: &serde_json::Value| {
            manifest["scripts"]["test"]
                .as_str()
                .is_some_and(|script| !script.trim().is_empty() && !script.contains("no test specified"))
        };
        if has_script(&manifest) {
            return Some(format!("{manager} test"));
        }
        let member_has_tests = || {
            self.any(|path| {
                path.ends_with("/package.json")
                    && serde_json::from_str(&self.text(path)).is_ok_and(|member| has_script(&member))
            })
        };
        match manager {
            "npm" if !manifest["workspaces"].is_null() && member_has_tests() => {
                Some("npm test --workspaces --if-present".into())
            }
            "pnpm" if self.has("pnpm-workspace.yaml") && member_has_tests() => Some("pnpm --recursive test".into()),
            _ => None,
        }
    }

    fn java(&self) -> Option<String> {
        let tool = |wrapper: &str, plain: &str| if self.has(wrapper) { format!("./{wrapper}") } else { plain.into() };
        if !self.any(|path| path.contains("src/test/")) {
            None
        } else if self.has("pom.xml") {
            Some(format!("{} -B test", tool("mvnw", "mvn")))
        } else {
            let gradle = self.any(|path| pattern!(r"^(build|settings)\.gradle(\.kts)?$").is_match(path));
            gradle.then(|| format!("{} test", tool("gradlew", "gradle")))
        }
    }

    fn make(&self) -> Option<String> {
        let has_target = |file: &&str| pattern!(r"(?m)^test\s*:([^=]|$)").is_match(&self.text(file));
        ["GNUmakefile", "makefile", "Makefile"].iter().any(has_target).then(|| "make test".into())
    }

    fn python(&self) -> Option<String> {
        let named_as_test = pattern!(r"(^|/)(test[^/]*|[^/]*_test)\.py$");
        let named = self.paths.iter().filter(|path| named_as_test.is_match(path));
        let holds_tests = pattern!(r"def test|TestCase|load_tests");
        let tests: Vec<_> = named
            .take(200)
            .map(|path| (path.as_str(), self.text(path)))
            .filter(|(_, text)| holds_tests.is_match(text))
            .collect();
        if tests.is_empty() {
            return None;
        }
        let python = self.interpreter();
        let configured = self.any(|path| pattern!(r"^\.?pytest\.(ini|toml)$|(^|/)conftest\.py$").is_match(path))
            || ["pyproject.toml", "setup.cfg", "tox.ini"]
                .iter()
                .any(|file| pattern!(r"(?m)^\[(tool[.:])?pytest").is_match(&self.text(file)));
        let needed = tests.iter().any(|(_, text)| {
            pattern!(r"(?m)^(import pytest|from pytest|(async )?def test_|class Test\w*(\(\))?:)").is_match(text)
        });
        let installed = python != "python3" && (self.has("pyproject.toml") || self.has("setup.py"));
        let source_folder = !installed
            && !self.has("src/__init__.py")
            && self.any(|path| path.starts_with("src/") && path.ends_with(".py"));
        let prefix = if source_folder { "PYTHONPATH=src " } else { "" };
        let paths: Vec<_> = tests.iter().map(|(path, _)| *path).collect();
        Some(if configured || needed {
            format!("{prefix}{python} -m pytest")
        } else if self.has("manage.py") {
            format!("{python} manage.py test")
        } else {
            self.discovery(&format!("{prefix}{python} -m unittest"), &paths)
        })
    }

    fn interpreter(&self) -> String {
        let is_own = |folder: &&str| {
            self.user_root.join(folder).join("bin/python").exists() && !self.has(&format!("{folder}/pyvenv.cfg"))
        };
        match [".venv", "venv"].into_iter().find(is_own) {
            Some(folder) => format!("{folder}/bin/python"),
            None if self.has("uv.lock") => "uv run python".into(),
            None if self.has("poetry.lock") => "poetry run python".into(),
            None => "python3".into(),
        }
    }

    /// unittest only looks into packages, so tests in a plain folder need a run that starts in that folder.
    fn discovery(&self, unittest: &str, tests: &[&str]) -> String {
        let start = |path: &&str| {
            let mut folders = Path::new(path).ancestors().skip(1).map(|folder| folder.to_string_lossy().into_owned());
            folders.find(|folder| folder.is_empty() || !self.has(&format!("{folder}/__init__.py"))).unwrap_or_default()
        };
        let mut starts: Vec<_> = tests.iter().map(start).collect();
        let is_the_projects = |folder: &str| {
            pattern!(r"^(tests?(/|$)|$)").is_match(folder) && !pattern!(r"data|fixture|example|sample").is_match(folder)
        };
        starts.sort_by_key(|folder| (!is_the_projects(folder), folder.len(), folder.clone()));
        starts.dedup();
        let names = if tests.iter().any(|path| path.ends_with("_test.py")) { " -p '*test*.py'" } else { "" };
        let chosen = starts.iter().enumerate().filter(|(index, folder)| *index == 0 || is_the_projects(folder));
        let folders: Vec<_> =
            chosen.map(|(_, folder)| shell_word(if folder.is_empty() { "." } else { folder })).collect();
        match &folders[..] {
            [root] if root == "." && names.is_empty() => unittest.into(),
            [root] if root == "." => format!("{unittest} discover{names}"),
            [folder] => format!("{unittest} discover -s {folder}{names}"),
            // Each runs whatever came of the last. Since Python 3.12, a run with no test ends with 5.
            _ => format!(
                "failed=0; for folder in {}; do {unittest} discover -s \"$folder\"{names} || failed=$((failed || $? != 5)); \
                 done; exit $failed",
                folders.join(" ")
            ),
        }
    }
}
