//! The last two stages of the pipeline.

use super::{Description, Destination, body, branch};
use crate::git::Store;
use crate::github::{NEEDS_REVIEW, NewPull, RepoName};
use crate::journal::{Journal, Record, State};
use crate::proof::Proof;
use crate::types::{CommitId, Event, Hole, Observer, PullRequest, Report, Result, Status};

/// A commit of a proved tree. Only committing makes one, and only one can be pushed.
pub(crate) struct Committed {
    proof: Proof,
    id: CommitId,
}

impl Committed {
    pub fn report(&self) -> &Report {
        self.proof.report()
    }

    pub fn with_hole(self, hole: Hole) -> Self {
        Self { proof: self.proof.with_hole(hole), ..self }
    }
}

/// `attended` says whether someone is there to unlock a signing key.
pub(crate) fn commit(proof: Proof, journal: &mut Journal, store: &Store, attended: bool) -> Result<Committed> {
    let state = journal.state();
    let tree = proof.report().tree.clone();
    if let Some(id) = &state.publication.commit
        && store.repo.commit_of(id)?.is_some()
        && store.tree_of(id)? == tree
    {
        return Ok(Committed { id: id.clone(), proof });
    }
    let parent = match (&state.publication.commit, &state.start.follow_up) {
        (Some(last), _) if state.options.chat => last,
        (_, Some(pull)) => &pull.commit,
        (_, None) => &state.start.base,
    };
    let id = store.commit(&tree, parent, &Description::of(state, store)?.commit_message(state), attended)?;
    journal.record(Record::Committed { commit: id.clone(), tree })?;
    Ok(Committed { proof, id })
}

/// Gives the commit a branch, and takes that as far as `destination` says.
pub(crate) fn publish(
    commit: &Committed,
    journal: &mut Journal,
    store: &Store,
    destination: Option<&Destination>,
    observer: &dyn Observer,
) -> Result<()> {
    let state = journal.state();
    if state.restrictions.hold.is_some() {
        return Ok(());
    }
    let given = state.options.publishing.branch.as_ref();
    let branch = match &state.publication.branch {
        Some(made) if given.is_none_or(|given| given == made) || state.publication.is_pushed => made.clone(),
        _ => {
            let branch = branch::make(state, store, destination, &commit.id)?;
            journal.record(Record::Branched { branch: branch.clone() })?;
            branch
        }
    };
    let Some(destination) = destination else { return Ok(()) };
    let fork = destination.fork(observer)?;
    let State { start, publication, .. } = journal.state();
    if !publication.is_pushed {
        let remote = destination.push_remote(&store.repo, fork.as_ref())?;
        observer.see(Event::Note(&format!("Pushing {branch} to {}", remote.name)));
        let tip = start.follow_up.as_ref().map(|pull| &pull.commit).or(publication.remote_tip.as_ref());
        remote.push(&store.repo, &commit.id, &branch, tip)?;
        journal.record(Record::Pushed)?;
    }
    match open_pull(journal.state(), store, destination, fork.as_ref(), commit, &branch)? {
        Some(pull) => journal.record(Record::PullRequest(pull)),
        None => Ok(()),
    }
}

/// `None` if none is wanted, or it has this commit's proof already.
fn open_pull(
    state: &State,
    store: &Store,
    destination: &Destination,
    fork: Option<&RepoName>,
    commit: &Committed,
    branch: &str,
) -> Result<Option<PullRequest>> {
    let (Some((github, base)), None) = (&destination.pull_into, &state.publication.pr) else { return Ok(None) };
    let report = commit.report();
    let needs_review = report.status() != Status::Verified;
    if let Some(number) = state.start.follow_up.as_ref().map(|pull| pull.number).or(state.publication.pull_number) {
        let pull = github.pull(number)?;
        let text = body::refresh(pull.body.as_deref().unwrap_or_default(), state, report, &commit.id);
        return github.update_pull(&pull, &text, needs_review).map(Some);
    }
    let description = Description::of(state, store)?;
    let new = NewPull {
        head_owner: fork.map(|fork| fork.owner.as_str()),
        head: branch,
        base,
        title: &description.pull_title(state, ""),
        body: &body::compose(state, &description, report, &commit.id),
        draft: needs_review || state.options.publishing.draft,
        title_if_no_draft: &description.pull_title(state, if needs_review { NEEDS_REVIEW } else { "" }),
    };
    github.open_pull(&new).map(Some)
}
