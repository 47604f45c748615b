//! Makes a case's repository, and hears the agent and the oracle on it.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::case::{Case, Layout, Runner};
use super::changes::Commits;
use super::oracle;
use super::project::Files;
use super::repository::NPMRC;
use crate::kit::World;

pub(super) struct Judged {
    pub(super) case: Case,
    pub(super) arguments: Vec<String>,
    /// What the agent printed with `--json`.
    pub(super) outcome: Value,
    pub(super) oracle_failure: Option<String>,
    pub(super) time: Duration,
}

pub(super) fn judge(case: Case) -> Judged {
    let started = Instant::now();
    let world = world(&case);
    let commits = Commits::of(&case);
    commit(&world, &commits.base.files(&case), "Open the shop");
    world.repo.git(&["switch", "--create", "change"]);
    commit(&world, &commits.changed.files(&case), "Change the shop");

    let mut arguments = vec!["verify".to_owned(), "--base".into(), "trunk".into()];
    if case.through_apply {
        world.repo.git(&["switch", "trunk"]);
        let diff = world.put_outside("change.diff", world.repo.git(&["diff", "trunk", "change"]));
        arguments = vec!["apply".into(), diff, "--yes".into()];
    }
    if case.layout == Layout::Monorepo {
        arguments.extend(["-C".into(), commits.base.shop.folder.into()]);
    }
    if !case.layout.is_detected() {
        arguments.extend(["--test".into(), commits.base.test_command(&case)]);
    }
    let words: Vec<_> = arguments.iter().map(String::as_str).chain(["--json"]).collect();
    let outcome = world.agent(&words).json();

    let judged_commit = outcome["commit"].as_str().map_or_else(|| world.repo.sha("change"), String::from);
    let oracle_failure = oracle::failure(&world, &commits, &judged_commit);
    if let Some(folder) = std::env::var_os("GENERATED_KEEP") {
        let copy = PathBuf::from(folder).join(case.seed.to_string());
        world.repo.git(&["clone", "--branch", "trunk", ".", copy.to_str().unwrap()]);
    }
    Judged { case, arguments, outcome, oracle_failure, time: started.elapsed() }
}

fn world(case: &Case) -> World {
    let mut world = World::empty().without_model();
    if let Some(program) = std::env::var_os("GENERATED_BIN") {
        world.program = fs::canonicalize(program).expect("GENERATED_BIN names no file");
    }
    // Only the verdict is judged, and a thousand cases take long enough.
    world.configure("[checks]\nunpinned_budget = 0\n");
    world.put_outside("home/.npmrc", NPMRC);
    world.set_env("PIP_NO_INDEX", "1");
    world.set_env("GOPROXY", "off");
    if case.runner == Runner::Pytest {
        // As if its environment were activated, so that `python3 -m pytest` works.
        let path = std::env::var_os("PATH").unwrap();
        let pytest = std::env::split_paths(&path).find_map(|folder| folder.join("pytest").canonicalize().ok());
        world.put_first_on_path(pytest.expect("this test needs pytest, from .ci/tools").parent().unwrap());
    }
    world
}

/// No change removes a file.
fn commit(world: &World, files: &Files, subject: &str) {
    for (path, text) in files {
        world.put(path, text);
    }
    world.repo.commit_all(subject);
}
