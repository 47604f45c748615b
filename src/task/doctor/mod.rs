//! Tries each thing that a run needs, in the way that a run would, and goes on after a failure.

mod check;
mod commands;
mod services;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use check::{Check, Health};
use commands::CommandChecker;

use super::base::Base;
use super::uncommitted::{SETTINGS_ARE_LEFT_OUT, has_changed_settings};
use super::{Project, Session};
use crate::config::Settings;
use crate::gate::Policy;
use crate::git::Repo;
use crate::process::Process;
use crate::types::{Cancel, Error, Options, Result};
use crate::workspace::programs_of_hooks;

const OLDEST_GIT: (u32, u32) = (2, 31);

/// Hands each check to `tell` as it ends. The tests get `wait` to show that they start.
pub(crate) fn examine(session: &Session, wait: Duration, tell: &mut dyn FnMut(Check) -> Result<()>) -> Result<()> {
    let cancel = &session.cancel;
    let mut tell = |name, found: Result<Check>| {
        cancel.check()?;
        tell(Check { name, ..found.unwrap_or_else(|error| Check::failure(&error)) })
    };
    tell("git", git(cancel))?;

    let repo = session.repo();
    let head = repo.clone().and_then(|repo| Ok((Base::find(&repo, None)?, repo)));
    tell("repository", head.as_ref().map_err(Error::clone).and_then(|(base, repo)| repository(repo, base)))?;
    let repo = repo.ok();
    let head = head.ok();

    let whole = settings_at(session, repo.as_ref(), head.as_ref().map(|(base, _)| base));
    tell("settings", whole.as_ref().map(describe).map_err(Error::clone))?;
    let has_rules = whole.is_ok();
    // A faulty agent.toml has no say in the model, the token or the sandbox.
    let Ok(mut settings) = whole.or_else(|_| settings_at(session, repo.as_ref(), None)) else {
        let rest = ["model", "github", "sandbox", "tests"];
        return rest.into_iter().try_for_each(|name| tell(name, Ok(not_checked("settings"))));
    };

    tell("model", services::model(&settings, &session.dir, cancel))?;
    let without_repo = || Ok(not_checked("repository"));
    tell("github", repo.as_ref().map_or_else(without_repo, |repo| services::github(repo, &settings.env, cancel)))?;
    settings.sandbox.programs.extend(repo.iter().flat_map(programs_of_hooks));
    let sandbox = commands::sandbox(repo.as_ref(), &settings, cancel);
    let (sandbox, containment) = match sandbox {
        Ok((check, containment)) => (Ok(check), Some(containment)),
        Err(error) => (Err(error), None),
    };
    tell("sandbox", sandbox)?;
    let ((base, repo), containment) = match (head, containment) {
        (None, _) => return tell("tests", without_repo()),
        (_, None) => return tell("tests", Ok(not_checked("sandbox"))),
        _ if !has_rules => return tell("tests", Ok(not_checked("settings"))),
        (Some(head), Some(containment)) => (head, Arc::new(containment)),
    };
    let mut project = match Project::with(settings, repo, &base.commit) {
        Ok(project) => project,
        Err(error) => return tell("tests", Err(error)),
    };
    let checker = CommandChecker { session, containment, wait };
    let tests = checker.tests(&mut project);
    let can_start = tests.is_ok();
    tell("tests", tests)?;
    let others = commands::other_checks(&project)?;
    // Each would repeat an install that has failed.
    if !can_start && !others.is_empty() {
        return tell("check", Ok(not_checked("tests")));
    }
    others.iter().try_for_each(|check| tell("check", checker.other_check(&mut project, check)))
}

fn settings_at(session: &Session, repo: Option<&Repo>, base: Option<&Base>) -> Result<Settings> {
    let settings = session.settings_at(repo, base.map(|base| &*base.commit), &Options::default())?;
    Policy::new(&settings.rules)?;
    Ok(settings)
}

fn not_checked(needs: &str) -> Check {
    Check::warning("not checked", format!("mend the {needs} first"))
}

fn git(cancel: &Cancel) -> Result<Check> {
    let hint = format!("install git {}.{} or later", OLDEST_GIT.0, OLDEST_GIT.1);
    let finished = Process::new("git").args(["--version"]).timeout(Duration::from_secs(20)).run(cancel);
    let finished = finished.map_err(|error| error.with_hint(&hint))?;
    if !finished.succeeded() {
        return Err(Error::usage(format!("`git --version` failed: {}", finished.complaint()), hint));
    }
    let text = finished.text();
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    match numbers.next().zip(numbers.next()) {
        Some(version) if version >= OLDEST_GIT => Ok(Check::ok(text.trim())),
        Some(_) => Err(Error::usage(format!("{} is too old", text.trim()), hint)),
        None => Ok(Check::warning("git does not tell its version", hint)),
    }
}

fn repository(repo: &Repo, base: &Base) -> Result<Check> {
    let branch = base.branch.as_deref().unwrap_or("a detached HEAD");
    let place = format!("{}, on {branch} at {:.12}", repo.root.display(), base.commit);
    if has_changed_settings(repo)? {
        return Ok(Check::warning(
            format!("{place}; {SETTINGS_ARE_LEFT_OUT}"),
            "commit it, and run `agent doctor` again",
        ));
    }
    if repo.is_dirty()? {
        let hint = "commit them, or start a run with --include-dirty";
        return Ok(Check::warning(format!("{place}, with uncommitted changes that a run leaves out"), hint));
    }
    Ok(Check::ok(place))
}

fn describe(settings: &Settings) -> Check {
    let file = settings.home.config_file();
    let state = if file.exists() { "is valid" } else { "does not exist, and need not" };
    Check::ok(format!("{} {state}", file.display())).with_warnings(&settings.warnings)
}
