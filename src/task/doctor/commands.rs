//! The checks that run commands: the sandbox, and the tests inside it.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::check::{Check, Listener};
use crate::config::Settings;
use crate::files::temporary_folder;
use crate::git::{Repo, Store};
use crate::sandbox::Backend;
use crate::task::Session;
use crate::task::project::{Project, Purpose};
use crate::types::{Cancel, Context, Observer, Result};
use crate::workspace::Containment;

pub(super) fn sandbox(repo: Option<&Repo>, settings: &Settings, cancel: &Cancel) -> Result<(Check, Containment)> {
    let scratch = temporary_folder("agent-doctor-")?;
    // A sandbox is made for a repository, so an empty one stands in for a missing one.
    let stand_in = || {
        git2::Repository::init(scratch.path()).context("create a temporary repository")?;
        Repo::discover(scratch.path(), cancel)
    };
    let store = Store::open(repo.cloned().map_or_else(stand_in, Ok)?, &scratch.path().join("objects"))?;
    let listener = Listener::default();
    let containment = Containment::choose(settings, &store, None, &listener, cancel)?;
    let network = if settings.sandbox.network { "on" } else { "off" };
    let works = |kind: &str| Check::ok(format!("{kind}; the network is {network}"));
    let check = match &containment.backend {
        Backend::Namespaces => works("namespaces, Landlock and seccomp"),
        Backend::Landlock => works("partial: Landlock and seccomp"),
        Backend::Seatbelt => works("Seatbelt"),
        Backend::Container { engine, image } => works(&format!("a container of {image}, run by {}", engine.display())),
        Backend::None => Check::warning(
            "none: commands run with all your rights",
            "unset AGENT_SANDBOX, or run `agent config unset sandbox.mode`",
        ),
    };
    let check = check.with_warnings(&listener.heard().warnings);
    Ok((check, containment))
}

pub(super) fn tests(
    session: &Session,
    mut project: Project,
    containment: Containment,
    wait: Duration,
) -> Result<Check> {
    let tree = project.store.tree_of(&project.base)?;
    let origin = if project.settings.rules.test.is_some() { "configured" } else { "detected" };
    project.detect_tests(session, &[&tree])?;
    let Some(command) = &project.settings.rules.test else {
        let hint = "set `checks.test` in agent.toml and commit it, or pass --test";
        return Ok(Check::warning("no tests were detected, so nothing can be verified", hint));
    };

    let listener = Arc::new(Listener::default());
    let observer: Arc<dyn Observer> = listener.clone();
    let limit = session.cancel.child();
    let workspace = project.lease(&Arc::new(containment), &observer)?;
    let purpose = Purpose { base_tree: &tree, allow_test_edits: false, commit_to: None };
    let mut prover = project.prover(&workspace, purpose, &observer, &limit)?;
    match within(wait, &limit, || prover.can_start(&tree)) {
        // The baseline recalls that run, and refuses it in the words that a run would use.
        Ok(false) => {
            prover.start_baseline();
            prover.baseline_news(Duration::MAX)?;
        }
        Err(error) if !limit.is_cancelled() => return Err(error),
        _ => {}
    }

    let heard = listener.heard();
    let name = format!("`{command}` ({origin})");
    let seconds = wait.as_secs();
    let check = match &heard.ended {
        _ if heard.started.as_ref() != Some(command) => Check::warning(
            format!("the checkout for {name} was still being set up after {seconds} s"),
            "give it longer with --wait",
        ),
        None => Check::ok(format!("{name} starts, and was stopped after {seconds} s")),
        Some((true, summary)) => Check::ok(format!("{name} passes on HEAD: {summary}")),
        Some((false, summary)) if heard.has_unloaded => Check::warning(
            format!("{name} starts, and cannot load all its tests on HEAD: {summary}"),
            "a dependency is probably missing: run the command to see which, then install it or set `checks.setup`",
        ),
        Some((false, summary)) => Check::warning(
            format!("{name} starts, and fails on HEAD: {summary}"),
            "list in `checks.known_failures` any test that a task is not meant to fix",
        ),
    };
    Ok(check.with_warnings(&heard.warnings))
}

/// Cancels `limit` if `work` takes longer than `time`.
fn within<T>(time: Duration, limit: &Cancel, work: impl FnOnce() -> T) -> T {
    let (_working, done) = mpsc::channel::<()>();
    let limit = limit.clone();
    std::thread::spawn(move || {
        if done.recv_timeout(time) == Err(mpsc::RecvTimeoutError::Timeout) {
            limit.cancel();
        }
    });
    work()
}
