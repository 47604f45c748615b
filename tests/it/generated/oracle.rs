//! What a careful person would do with a commit. It shares no code with the prover.

use std::fs;
use std::path::Path;

use super::changes::Commits;
use super::languages;
use super::project::Files;
use super::repository::NPMRC;
use crate::kit::World;

/// What goes wrong in a fresh clone, if anything: with the base's tests laid over it, or as it is.
pub(super) fn failure(world: &World, commits: &Commits, commit: &str) -> Option<String> {
    let (old_tests, new_tests) = (commits.tests_of_base(), commits.changed.test_files());
    let with_old_tests = failure_with(world, commits, commit, &old_tests);
    if with_old_tests.is_some() || old_tests == new_tests {
        return with_old_tests;
    }
    failure_with(world, commits, commit, &new_tests)
}

fn failure_with(world: &World, commits: &Commits, commit: &str, tests: &Files) -> Option<String> {
    let place = tempfile::tempdir_in(world.path("")).unwrap();
    let [clone, home, temporary] = ["clone", "home", "tmp"].map(|name| place.path().join(name));
    put(&home.join(".npmrc"), NPMRC);
    fs::create_dir(&temporary).unwrap();
    world.repo.git(&["clone", "--no-checkout", ".", clone.to_str().unwrap()]);
    world.repo.git(&["-C", clone.to_str().unwrap(), "checkout", "--detach", commit]);
    for path in commits.changed.test_files().keys() {
        fs::remove_file(clone.join(path)).unwrap();
    }
    for (path, text) in tests {
        put(&clone.join(path), text);
    }

    for project in commits.base.projects() {
        let written = languages::write(project);
        for command in written.install.into_iter().chain([written.command.as_str()]) {
            let mut shell = world.command("bash");
            shell.args(["-o", "pipefail", "-c", command]).current_dir(clone.join(project.folder));
            shell.env("HOME", &home).env("TMPDIR", &temporary);
            // Compiling Go's library anew for each case would take most of the time. No test result is reused.
            shell.env("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go")).env("GOFLAGS", "-count=1");
            let output = shell.output().unwrap();
            if !output.status.success() {
                let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
                return Some(format!("`{command}` fails:\n{said}"));
            }
        }
    }
    None
}

fn put(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}
