//! The last two stages of the pipeline.

use super::pull_request::PullWriter;
use super::{Destination, branch, draft_message};
use crate::git::Store;
use crate::github::RepoName;
use crate::journal::{Journal, Record, State};
use crate::proof::{Proof, Push};
use crate::types::{CommitId, Event, Hole, Observer, Report, Result, TreeId};

/// A commit of a proved tree. Only committing makes one, and only one can be pushed.
pub(crate) struct Committed {
    proof: Proof,
    id: CommitId,
}

impl Committed {
    pub fn report(&self) -> &Report {
        self.proof.report()
    }

    pub fn id(&self) -> &CommitId {
        &self.id
    }

    pub fn with_hole(self, hole: Hole) -> Self {
        Self { proof: self.proof.with_hole(hole), ..self }
    }
}

/// `sign_off` is the user's setting, and `attended` says whether someone is there to unlock a signing key.
pub(crate) fn commit(
    proof: Proof,
    journal: &mut Journal,
    store: &Store,
    sign_off: Option<bool>,
    attended: bool,
) -> Result<Committed> {
    let state = journal.state();
    let tree = proof.report().tree.clone();
    let id = match existing_commit(state, store, &tree)? {
        Some(id) => id,
        None => {
            let message = state.candidate.message.clone().map_or_else(|| draft_message(state, store, sign_off), Ok)?;
            store.commit(&tree, &state.parents(), &message, state.mails().first(), attended)?
        }
    };
    if state.publication.commit.as_ref() != Some(&id) {
        journal.record(Record::Committed { commit: id.clone(), tree })?;
    }
    Ok(Committed { proof, id })
}

/// The run's own commit of `tree`, or the tip of a pull request to which it adds nothing.
pub(crate) fn existing_commit(state: &State, store: &Store, tree: &TreeId) -> Result<Option<CommitId>> {
    if let Some(id) = &state.publication.commit
        && store.repo.commit_of(id)?.is_some()
        && store.tree_of(id)? == *tree
    {
        return Ok(Some(id.clone()));
    }
    Ok(if state.start.follow_up.is_some() && state.is_unchanged() { Some(state.start.parent().clone()) } else { None })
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
                let branch = branch::make(state, self.store, self.destination, &commit.id, self.observer)?;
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
        let Some((github, base)) = &destination.pull_into else { return Ok(()) };
        let writer = PullWriter {
            state: journal.state(),
            store: self.store,
            github,
            commit: &commit.id,
            report: commit.report(),
        };
        match writer.write(fork.as_ref(), &branch, base)? {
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
        let tip = publication.remote_tip.as_ref().or(start.follow_up.as_ref().map(|pull| &pull.commit));
        (self.before_push)(&Push { remote: &remote, commit, branch, remote_tip: tip })?;
        // The base may have been purged while the work went on. A branch that is there has it anyway.
        if tip.is_none() {
            destination.check(self.store, &start.base, start.base_branch.as_deref(), None)?;
        }
        self.observer.see(Event::Note(&format!("Pushing {branch} to {}", remote.name)));
        remote.push(&self.store.repo, commit, branch, tip)
    }
}
