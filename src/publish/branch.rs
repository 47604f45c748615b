//! The branch that a commit gets.

use super::destination::collide;
use super::{Description, Destination};
use crate::git::{Repo, Store};
use crate::journal::{Branch, Publication, State};
use crate::types::text::shell_word;
use crate::types::{CommitId, Context, Error, Event, Observer, Result};

const MOST_NAMES_TRIED: u32 = 1000;

/// Puts `commit` on a branch, and gives its name.
pub(super) fn make(
    state: &State,
    store: &Store,
    destination: Option<&Destination>,
    commit: &CommitId,
    observer: &dyn Observer,
) -> Result<String> {
    let repo = &store.repo;
    let mut given = state.options.publishing.branch.as_ref();
    if let Some(Branch { name, tip }) = &state.publication.earlier
        && given.is_none_or(|given| given == name)
    {
        if repo.advance_branch(name, tip, commit)? {
            return Ok(name.clone());
        }
        let is_on_the_remote = destination.is_some() && state.publication.remote_tip.as_ref() == Some(tip);
        if is_on_the_remote && !has_gained_commits(store, name, tip)? {
            observer
                .see(Event::Note(&format!("Only the remote's {name} gains the commit. `git pull` brings it here.")));
            return Ok(name.clone());
        }
        observer.see(Event::Note(&format!("{name} is checked out, moved or gone, so the commit gets a new branch")));
        given = None;
    }
    // A local branch of that name may be checked out, so only the remote's is advanced.
    if let Some(pull) = &state.start.follow_up {
        return Ok(pull.branch.clone());
    }
    // If the remote cannot be asked now, the work still gets its local branch, and the push reports the fault.
    let theirs = destination.and_then(|destination| destination.branches(repo).ok()).unwrap_or_default();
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

/// Whether the local branch `name` has commits that `tip` lacks.
fn has_gained_commits(store: &Store, name: &str, tip: &CommitId) -> Result<bool> {
    match store.repo.commit_of(&format!("refs/heads/{name}"))? {
        Some(here) => Ok(!store.is_ancestor(&here, tip)?),
        None => Ok(false),
    }
}

/// Refuses to work on a commit that its branch or pull request could not take.
pub(crate) fn require_extendable_branch(state: &State, store: &Store, destination: Option<&Destination>) -> Result<()> {
    let Publication { commit: Some(commit), branch: Some(branch), remote_tip, pull_number, .. } = &state.publication
    else {
        return Ok(());
    };
    let from_there = format!("start from there, with `agent task TEXT --base {}`", shell_word(branch));
    if let (Some((github, _)), Some(number)) = (destination.and_then(|to| to.pull_into.as_ref()), pull_number)
        && !github.pull(*number)?.is_open()
    {
        return Err(Error::usage(format!("#{number} is merged or closed"), "start a new run, with `agent task`"));
    }
    if let (Some(destination), Some(pushed)) = (destination, remote_tip)
        && !destination.branches(&store.repo)?.contains(&(branch.clone(), pushed.clone()))
    {
        return Err(Error::usage(format!("someone has changed or deleted {branch} on the remote"), from_there));
    }
    if state.start.follow_up.is_none() && has_gained_commits(store, branch, commit)? {
        return Err(Error::usage(format!("{branch} has gained commits since the run made it"), from_there));
    }
    Ok(())
}

/// Refuses to publish a run's commit under the name of a branch that has since become something else.
pub(crate) fn require_unmoved_branch(state: &State, repo: &Repo, destination: &Destination) -> Result<()> {
    let Publication { commit: Some(commit), branch: Some(branch), is_pushed, pr: None, .. } = &state.publication else {
        return Ok(());
    };
    let may_lag = state.start.follow_up.is_some() || state.options.chat || state.publication.earlier.is_some();
    let mut branches = if may_lag { Vec::new() } else { repo.branches()? };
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
