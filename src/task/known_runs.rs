//! Which runs are a repository's, also after its folder was renamed.

use super::Session;
use crate::git::Repo;
use crate::journal::{Journal, Runs, Start};
use crate::types::{Cancel, Error, Event, Result, RunId};

/// The newest first.
pub(crate) fn runs_in(runs: &Runs, repo: &Repo) -> Vec<RunId> {
    runs.ids_where(|start| start.is_some_and(|start| start.repository == repo.root || has_moved_to(start, repo)))
}

/// Whether the run's folder is no repository any more or another one, and `repo` has the commit that it started from.
fn has_moved_to(start: &Start, repo: &Repo) -> bool {
    let is_still_there = || {
        start.repository.join(".git").exists()
            && Repo::discover(&start.repository, &Cancel::default()).is_ok_and(|there| there.has_commit(&start.base))
    };
    repo.has_commit(&start.base) && !is_still_there()
}

pub(super) fn repository_of(session: &Session, start: &Start) -> Result<Repo> {
    match session.repo() {
        Ok(here) if here.root == start.repository || has_moved_to(start, &here) => Ok(here),
        _ if start.repository.join(".git").exists() => Repo::discover(&start.repository, &session.cancel),
        _ => Err(Error::usage(
            format!("run {} was made in {}, which is no repository now", start.run, start.repository.display()),
            "resume it from the folder where that repository is, or from another clone of it",
        )),
    }
}

/// That of the run `name`, or else of the latest here.
pub(super) fn find_journal(session: &Session, name: Option<&str>) -> Result<Journal> {
    let runs = Runs(session.home()?.runs());
    if let Some(name) = name {
        return runs.reopen(&runs.find(name)?);
    }
    let latest = runs_in(&runs, &session.repo()?).into_iter().next();
    for error in runs.unplaced_since(latest.as_ref()) {
        session.observer.see(Event::Warning(&format!("A run that may be the latest is passed over: {error}")));
    }
    let none = || Error::usage("there is no run in this repository to resume", "start one with `agent task`");
    runs.reopen(&latest.ok_or_else(none)?)
}
