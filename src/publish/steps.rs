//! The last two stages of the pipeline.

use super::{Description, Destination, body, branch};
use crate::git::Store;
use crate::github::{NEEDS_REVIEW, NewPull, RepoName};
use crate::journal::{Journal, Record, State};
use crate::proof::{Proof, Push};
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
    let parent = match &state.publication.commit {
        Some(last) if state.options.chat => last,
        _ => state.start.parent(),
    };
    let message = Description::of(state, store)?.commit_message(state);
    let id = store.commit(&tree, parent, &message, state.start.mails.first(), attended)?;
    journal.record(Record::Committed { commit: id.clone(), tree })?;
    Ok(Committed { proof, id })
}

pub(crate) struct Publisher<'a> {
    pub store: &'a Store,
    /// `None` if the branch stays local.
    pub destination: Option<&'a Destination>,
    /// The repository's `pre-push` hook, whose error stops the push.
    pub before_push: &'a dyn Fn(&Push<'_>) -> Result<()>,
    pub observer: &'a dyn Observer,
}

impl Publisher<'_> {
    /// Gives the commit a branch, and takes that as far as the destination says.
    pub fn publish(&self, commit: &Committed, journal: &mut Journal) -> Result<()> {
        let state = journal.state();
        if state.restrictions.hold.is_some() {
            return Ok(());
        }
        let given = state.options.publishing.branch.as_ref();
        let branch = match &state.publication.branch {
            Some(made) if given.is_none_or(|given| given == made) || state.publication.is_pushed => made.clone(),
            _ => {
                let branch = branch::make(state, self.store, self.destination, &commit.id)?;
                journal.record(Record::Branched { branch: branch.clone() })?;
                branch
            }
        };
        let Some(destination) = self.destination else { return Ok(()) };
        let fork = destination.fork(self.observer)?;
        if !journal.state().publication.is_pushed {
            self.push(journal.state(), destination, fork.as_ref(), &commit.id, &branch)?;
            journal.record(Record::Pushed)?;
        }
        match open_pull(journal.state(), self.store, destination, fork.as_ref(), commit, &branch)? {
            Some(pull) => journal.record(Record::PullRequest(pull)),
            None => Ok(()),
        }
    }

    fn push(
        &self,
        State { start, publication, .. }: &State,
        destination: &Destination,
        fork: Option<&RepoName>,
        commit: &CommitId,
        branch: &str,
    ) -> Result<()> {
        let remote = destination.push_remote(&self.store.repo, fork)?;
        let tip = start.follow_up.as_ref().map(|pull| &pull.commit).or(publication.remote_tip.as_ref());
        (self.before_push)(&Push { remote: &remote, commit, branch, remote_tip: tip })?;
        // The base may have been purged while the work went on. A branch that is there has it anyway.
        if tip.is_none() {
            destination.check(self.store, &start.base, start.base_branch.as_deref(), None)?;
        }
        self.observer.see(Event::Note(&format!("Pushing {branch} to {}", remote.name)));
        remote.push(&self.store.repo, commit, branch, tip)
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
    let proof = body::proof_of(state, store, github, report, &commit.id)?;
    if let Some(number) = state.start.follow_up.as_ref().map(|pull| pull.number).or(state.publication.pull_number) {
        let pull = github.pull(number)?;
        let text = body::refresh(pull.body.as_deref().unwrap_or_default(), proof);
        return github.update_pull(&pull, &text, needs_review).map(Some);
    }
    let description = Description::of(state, store)?;
    let new = NewPull {
        head_owner: fork.map(|fork| fork.owner.as_str()),
        head: branch,
        base,
        title: &description.pull_title(state, ""),
        body: &body::compose(state, &description, proof),
        draft: needs_review || state.options.publishing.draft,
        title_if_no_draft: &description.pull_title(state, if needs_review { NEEDS_REVIEW } else { "" }),
    };
    github.open_pull(&new).map(Some)
}
