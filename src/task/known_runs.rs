//! Which runs are a repository's, also after its folder was renamed.

use crate::git::Repo;
use crate::journal::{Runs, Start};
use crate::types::{Cancel, RunId};

/// The newest first.
pub(crate) fn runs_in(runs: &Runs, repo: &Repo) -> Vec<RunId> {
    runs.ids_where(|start| start.is_some_and(|start| start.repository == repo.root || has_moved_to(start, repo)))
}

/// Whether the run's folder is no repository any more or another one, and `repo` has the commit that it started from.
pub(super) fn has_moved_to(start: &Start, repo: &Repo) -> bool {
    let is_still_there = || {
        start.repository.join(".git").exists()
            && Repo::discover(&start.repository, &Cancel::default()).is_ok_and(|there| there.has_commit(&start.base))
    };
    repo.has_commit(&start.base) && !is_still_there()
}
