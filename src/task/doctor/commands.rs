//! The checks that run commands: the sandbox, and the tests and linters inside it.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::check::{Check, Health, Heard, Listener};
use crate::config::Settings;
use crate::files::temporary_folder;
use crate::git::{Repo, Store};
use crate::proof::{Prover, find_checks_in};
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

pub(super) struct CommandChecker<'a> {
    pub session: &'a Session,
    pub containment: Arc<Containment>,
    /// How long each command may take.
    pub wait: Duration,
}

/// A command beside the main suite.
pub(super) struct OtherCheck {
    command: String,
    role: Role,
}

enum Role {
    InUse,
    FurtherSuite,
    /// With the file where it was found.
    Proposed(String),
}

/// The extra checks, the suites of other languages, and the linters that the repository's own files name.
pub(super) fn other_checks(project: &Project) -> Result<Vec<OtherCheck>> {
    let rules = &project.settings.rules;
    let found = find_checks_in(&project.store, &project.store.tree_of(&project.base)?, &rules.checks())?;
    let check = |command: &String, role| OtherCheck { command: command.clone(), role };
    let mut checks: Vec<_> = rules.extra.iter().map(|command| check(command, Role::InUse)).collect();
    for suite in found.suites.iter().filter(|_| rules.detected_in.is_some()) {
        if Some(&suite.command) != rules.test.as_ref() {
            checks.push(check(&suite.command, Role::InUse));
        }
        checks.extend(suite.further.iter().map(|command| check(command, Role::FurtherSuite)));
    }
    checks.extend(found.linters.iter().map(|it| check(&it.command, Role::Proposed(it.source.clone()))));
    Ok(checks)
}

impl CommandChecker<'_> {
    pub fn tests(&self, project: &mut Project) -> Result<Check> {
        let tree = project.store.tree_of(&project.base)?;
        let origin = if project.settings.rules.test.is_some() { "configured" } else { "detected" };
        project.detect_tests(self.session, &[&tree])?;
        let Some(command) = &project.settings.rules.test else {
            let hint = "set `checks.test` in agent.toml and commit it, or pass --test";
            return Ok(Check::warning("no tests were detected, so nothing can be verified", hint));
        };
        let heard = self.listen(project, Some("agent/work"), |prover| {
            // The baseline refuses it in the words that a run would use.
            if !prover.can_start(&tree)? {
                prover.start_baseline(None);
                prover.baseline_news(Duration::MAX)?;
            }
            Ok(())
        })?;
        let hint = if heard.has_unloaded {
            "a dependency is probably missing: run the command to see which, then install it or set `checks.setup`"
        } else {
            "list in `checks.known_failures` any test that a task is not meant to fix"
        };
        Ok(self.judge(&heard, command, origin, hint))
    }

    pub fn other_check(&self, project: &mut Project, OtherCheck { command, role }: &OtherCheck) -> Result<Check> {
        let extra = std::mem::replace(&mut project.settings.rules.extra, vec![command.clone()]);
        let heard = self.listen(project, None, |prover| prover.try_extra_check(command));
        project.settings.rules.extra = extra;
        let (origin, hint) = match role {
            Role::InUse => return Ok(self.judge(&heard?, command, "in use", "mend that, or no change can pass it")),
            Role::FurtherSuite => ("a further suite".into(), "until it passes here, its failing tests prove nothing"),
            Role::Proposed(source) => (
                format!("found in {source}, and not in `checks.extra`"),
                "leave it out of `checks.extra` until it passes",
            ),
        };
        match heard {
            Ok(heard) => Ok(self.judge(&heard, command, &origin, hint)),
            Err(error) => Ok(Check { status: Health::Warning, ..Check::failure(&error) }),
        }
    }

    /// What a run would have shown of `work`, which is stopped if it takes too long.
    fn listen(
        &self,
        project: &Project,
        commit_to: Option<&str>,
        work: impl FnOnce(&mut Prover) -> Result<()>,
    ) -> Result<Heard> {
        let base_tree = &project.store.tree_of(&project.base)?;
        let purpose = || Purpose { base_tree, allow_test_edits: false, commit_to };
        // The agent's own installs take as long as they take, since the next run uses them.
        if project.settings.rules.setup.is_none() {
            let Session { observer, cancel, .. } = self.session;
            let workspace = project.lease(&self.containment, observer)?;
            project.prover(&workspace, purpose(), observer, cancel)?.require_readiness()?;
        }
        let listener = Arc::new(Listener::default());
        let observer: Arc<dyn Observer> = listener.clone();
        let limit = self.session.cancel.child();
        let workspace = project.lease(&self.containment, &observer)?;
        let mut prover = project.prover(&workspace, purpose(), &observer, &limit)?;
        match within(self.wait, &limit, || work(&mut prover)) {
            Err(error) if !limit.is_cancelled() => Err(error),
            _ => Ok(std::mem::take(&mut *listener.heard())),
        }
    }

    fn judge(&self, heard: &Heard, command: &str, origin: &str, hint: &str) -> Check {
        let name = format!("`{command}` ({origin})");
        let seconds = self.wait.as_secs();
        let check = match &heard.ended {
            _ if heard.started.as_deref() != Some(command) => Check::warning(
                format!("the checkout for {name} was still being set up after {seconds} s"),
                "give it longer with --wait",
            ),
            None => Check::ok(format!("{name} starts, and was stopped after {seconds} s")),
            Some((true, summary)) => Check::ok(format!("{name} passes on HEAD: {summary}")),
            Some((false, summary)) if heard.has_unloaded => {
                Check::warning(format!("{name} starts, and cannot load all its tests on HEAD: {summary}"), hint)
            }
            Some((false, summary)) => Check::warning(format!("{name} starts, and fails on HEAD: {summary}"), hint),
        };
        check.with_warnings(&heard.warnings)
    }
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
