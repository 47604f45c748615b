//! The branch that a commit gets.

use super::destination::collide;
use super::{Description, Destination};
use crate::git::{Repo, Store};
use crate::journal::{Publication, State};
use crate::types::{CommitId, Context, Error, Result};

const MOST_NAMES_TRIED: u32 = 1000;

/// Puts `commit` on a branch, and gives its name.
pub(super) fn make(
    state: &State,
    store: &Store,
    destination: Option<&Destination>,
    commit: &CommitId,
) -> Result<String> {
    let repo = &store.repo;
    if let Some(earlier) = &state.publication.earlier
        && repo.advance_branch(&earlier.name, &earlier.tip, commit)?
    {
        return Ok(earlier.name.clone());
    }
    // A local branch of that name may be checked out, so only the remote's is advanced.
    if let Some(pull) = &state.start.follow_up {
        return Ok(pull.branch.clone());
    }
    // If the remote cannot be asked now, the work still gets its local branch, and the push reports the fault.
    let theirs = destination.and_then(|destination| destination.branches(repo).ok()).unwrap_or_default();
    let given = state.options.publishing.branch.as_ref();
    let slug = Description::of(state, store)?.slug(state);
    for attempt in 1..MOST_NAMES_TRIED {
        let all = [repo.branches()?, theirs.clone()].concat();
        let is_taken = |name: &str| all.iter().any(|(other, tip)| collide(name, other) && tip != commit);
        // A branch named `agent` leaves no room for `agent/…`.
        let prefix = if all.iter().any(|(name, _)| name == "agent") { "agent-" } else { "agent/" };
        let name = match given {
            Some(name) if is_taken(name) => break,
            Some(name) => name.clone(),
            None if attempt == 1 => format!("{prefix}{slug}"),
            None => format!("{prefix}{slug}-{attempt}"),
        };
        let was_left = given.is_none() && state.publication.former_branches.contains(&name);
        if !was_left && !is_taken(&name) && create(repo, &name, commit, given.is_some())? {
            return Ok(name);
        }
    }
    Err(Error::outside(format!("the branch {} exists", given.unwrap_or(&slug)))
        .with_hint("name another with `agent resume --branch NAME`"))
}

/// Refuses to publish a run's commit under the name of a branch that has since become something else.
pub(crate) fn require_unmoved_branch(state: &State, repo: &Repo, destination: &Destination) -> Result<()> {
    let Publication { commit: Some(commit), branch: Some(branch), is_pushed, pr: None, .. } = &state.publication else {
        return Ok(());
    };
    let mut branches =
        if state.start.follow_up.is_none() && !state.options.chat { repo.branches()? } else { Vec::new() };
    if *is_pushed {
        branches.extend(destination.branches(repo)?);
    }
    if branches.iter().all(|(name, tip)| name != branch || tip == commit) {
        return Ok(());
    }
    Err(Error::usage(
        format!("{branch} has moved since the run made it, and only the run's own commit is proved"),
        format!(
            "prove all of it with `agent verify {branch}` and push it yourself{}",
            if *is_pushed { "" } else { ", or publish the run's commit alone with --branch NAME" }
        ),
    ))
}

/// Says whether the branch is at `commit` now. It is not if another run was quicker.
fn create(repo: &Repo, name: &str, commit: &CommitId, is_given: bool) -> Result<bool> {
    // Git writes the commit into its lock, so a lock that holds ours was left by this run's own crash.
    let lock = repo.common_dir.join(format!("refs/heads/{name}.lock"));
    if std::fs::read_to_string(&lock).is_ok_and(|held| *held.trim() == **commit) {
        std::fs::remove_file(&lock).context(format!("remove {}", lock.display()))?;
    }
    let Err(error) = repo.create_branch(name, commit) else { return Ok(true) };
    match repo.commit_of(&format!("refs/heads/{name}"))? {
        Some(tip) => Ok(tip == *commit),
        None if !is_given && lock.exists() => Ok(false),
        None => Err(error),
    }
}
