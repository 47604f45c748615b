mod commands;
mod detection;
mod properties;
mod readers;
mod real;
mod selection;

use std::fs;
use std::path::{Path, PathBuf};

use super::{Scope, Suite};
use crate::ecosystem::Results;
use crate::ecosystem::tree::TreeFiles;

type Files<'a> = &'a [(&'a str, &'a str)];

const CASE: &str =
    "import unittest\nclass Shop(unittest.TestCase):\n    def test_a(self): self.fail()\n    def test_b(self): pass\n";

fn fixture(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/runners").join(name)).unwrap()
}

fn with_tree<T>(files: Files, work: impl FnOnce(TreeFiles<'_>) -> T) -> T {
    let mut paths: Vec<_> = files.iter().map(|(name, _)| name.to_string()).collect();
    paths.sort();
    let read = |path: &str| files.iter().find(|(name, _)| *name == path).map(|(_, text)| text.to_string());
    work(TreeFiles { paths: &paths, read: &read })
}

fn suite(command: &str, files: Files) -> Suite {
    with_tree(files, |tree| Suite::of(command, tree))
}

/// As if a shim had saved `text`, and its runner had failed.
fn read_saved(kind: &str, text: &str) -> Results {
    let reports = tempfile::tempdir().unwrap();
    fs::write(reports.path().join(format!("{kind}-1")), text).unwrap();
    fs::write(reports.path().join(format!("{kind}-1.ended")), "1\n").unwrap();
    suite("./check", &[]).read("", reports.path(), Path::new("/project"), None)
}

/// The runner, then a line for each name.
fn outline(results: &Results) -> String {
    let Some(runner) = &results.runner else { return "exit code only".into() };
    let mut lines = vec![if results.complete { runner.clone() } else { format!("{runner}, cut short") }];
    for (id, test) in &results.tests {
        let subtests: String = test.failed_subtests.iter().map(|label| format!(" {label}")).collect();
        lines.push(format!("{id} {:?}{subtests}", test.statuses));
    }
    lines.extend(results.unloaded.iter().map(|name| format!("unloaded {name}")));
    lines.join("\n")
}

/// Files on disk, for real processes.
struct Project {
    folder: tempfile::TempDir,
    files: Vec<(String, String)>,
}

impl Project {
    fn new(files: Files) -> Self {
        let folder = tempfile::Builder::new().prefix("a b").tempdir().unwrap();
        let project =
            Self { folder, files: files.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect() };
        fs::create_dir(project.checkout()).unwrap();
        for (name, text) in files {
            let path = project.checkout().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        project
    }

    fn checkout(&self) -> PathBuf {
        self.folder.path().join("checkout")
    }

    fn run_with_output(&self, command: &str, scope: Scope<'_>) -> (Results, String) {
        let files: Vec<_> = self.files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
        let suite = suite(command, &files);
        let reports = tempfile::tempdir_in(&self.folder).unwrap();
        let invocation = suite.invocation(scope, reports.path()).unwrap();
        #[allow(clippy::disallowed_methods)]
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {}", invocation.command)]).current_dir(self.checkout());
        shell.envs(invocation.env).env("CI", "true").env("NO_COLOR", "1").env_remove("CARGO_TARGET_DIR");
        let output = String::from_utf8_lossy(&shell.output().unwrap().stdout).into_owned();
        // Shown when the test fails.
        #[allow(clippy::print_stdout)]
        {
            println!("$ {command}\n{output}");
        }
        assert!(!self.checkout().join("injected").exists());
        (suite.read(&output, reports.path(), &self.checkout(), None), output)
    }

    fn run(&self, command: &str, scope: Scope<'_>) -> Results {
        self.run_with_output(command, scope).0
    }

    fn outline(&self, command: &str) -> String {
        outline(&self.run(command, Scope::All))
    }

    /// The ids that a run in `scope` does not skip.
    fn selected(&self, command: &str, scope: Scope<'_>) -> String {
        let results = self.run(command, scope);
        assert!(results.complete, "{command}");
        let ids = results.tests.keys().filter(|id| results.status(id) != Some(crate::ecosystem::TestStatus::Skipped));
        Vec::from_iter(ids.map(|id| &**id)).join(", ")
    }
}
