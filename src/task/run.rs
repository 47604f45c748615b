//! A run that has begun. From here on every way out is an outcome, and the journal can take it up again.

use super::author::Author;
use super::uncommitted::UncommittedWarning;
use super::{Project, Session};
use crate::agent::Ending;
use crate::git::Remote;
use crate::journal::{Journal, State};
use crate::proof::{GitHook, PRE_PUSH, Proof, Push};
use crate::publish::{self, Committed, Destination, Publisher};
use crate::types::{Approval, Decision, Publishing, Report};

/// What preparing gives, and the later stages take their parts of.
pub(crate) struct Run {
    pub session: Session,
    pub project: Project,
    pub journal: Journal,
    pub author: Box<dyn Author>,
    /// `None` if the branch stays local.
    pub destination: Option<Destination>,
    /// The answer that `agent resume` brings to the approval that waits.
    pub(super) decided: Option<(Approval, Decision)>,
    /// The flags of the command that has taken it up again.
    pub(super) resumed_with: Publishing,
    pub(super) _uncommitted_warning: Option<UncommittedWarning>,
}

impl Run {
    pub fn commit(&mut self, proof: Proof) -> Result<Committed, Ending> {
        let Project { store, settings, .. } = &self.project;
        Ok(publish::commit(proof, &mut self.journal, store, settings.sign_off, self.session.attended)?)
    }

    pub fn publish(&mut self, commit: &Committed) -> Result<Report, Ending> {
        self.publish_with(commit, true)
    }

    /// For a machine that may run nothing of the repository's.
    pub fn publish_without_hooks(&mut self, commit: &Committed) -> Result<Report, Ending> {
        self.publish_with(commit, false)
    }

    fn publish_with(&mut self, commit: &Committed, runs_hooks: bool) -> Result<Report, Ending> {
        let Self { session, project, journal, destination, .. } = self;
        let before_push = |push: &Push<'_>| match GitHook::find(PRE_PUSH, &project.store, &project.base)? {
            Some(hook) if runs_hooks => {
                hook.before_push(&project.workspace(session)?, push, &*session.observer, &session.cancel)
            }
            _ => Ok(()),
        };
        let observer = &*session.observer;
        Publisher { store: &project.store, destination: destination.as_ref(), before_push: &before_push, observer }
            .publish(commit, journal)?;
        // The machine that pushes runs no hook.
        let State { start, options, publication, .. } = journal.state();
        if options.publishing.pr_follows
            && let Some(branch) = &publication.branch
        {
            let remote = &Remote::of(&project.store.repo, start.base_branch.as_deref())?;
            let remote_tip = start.follow_up.as_ref().map(|pull| &pull.commit);
            before_push(&Push { remote, commit: commit.id(), branch, remote_tip })?;
        }
        Ok(commit.report().clone())
    }
}
