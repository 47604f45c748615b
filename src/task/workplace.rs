//! The checkouts of one attempt, with the gate and the prover that watch over them.

use super::Session;
use super::project::{Project, Purpose};
use crate::agent::{Agent, Ending};
use crate::gate::{Approvals, Gate, Hooks, Stop, WorkingCopy};
use crate::journal::{Journal, Pending, Record, State};
use crate::mcp::Servers;
use crate::model::Model;
use crate::proof::{GitHook, PRE_PUSH, Prover};
use crate::types::{Cancel, Observer, Result, TreeId};
use crate::workspace::Workspace;

pub(crate) struct Workplace<'a> {
    pub journal: &'a mut Journal,
    pub project: &'a Project,
    pub observer: &'a dyn Observer,
    pub cancel: &'a Cancel,
    /// None, until a worker starts them.
    pub servers: Servers,
    pub copy: WorkingCopy,
    pub gate: Gate<'a>,
    hooks: Option<Hooks>,
    pub prover: Prover,
    /// Last, so that its lease ends once all else has stopped.
    pub workspace: Workspace,
}

impl<'a> Workplace<'a> {
    pub fn open(
        session: &'a mut Session,
        project: &'a Project,
        journal: &'a mut Journal,
        cancel: &'a Cancel,
    ) -> Result<Self> {
        let State { start, options, restrictions, candidate, .. } = journal.state();
        let workspace = project.workspace(session)?;
        let observer = &*session.observer;

        let branch = start.follow_up.as_ref().map(|pull| &pull.branch).or(options.publishing.branch.as_ref());
        let purpose = Purpose {
            base_tree: &start.base_tree,
            allow_test_edits: options.checks.allow_test_edits,
            commit_to: Some(branch.map_or("agent/work", String::as_str)),
        };
        let mut prover = project.prover(&workspace, purpose, &session.observer, cancel)?;
        if start.has_uncommitted_work() {
            prover.hold_to(&start.start_tree);
        }
        if let Some(pull) = &start.follow_up
            && project.store.repo.has_peoples_commits(&start.base, &pull.commit)?
        {
            prover.hold_to(&start.start_tree);
        }
        if (options.publishing.pr || options.publishing.push)
            && let Some(hook) = GitHook::find(PRE_PUSH, &project.store, &project.base)?
        {
            hook.check(&workspace)?;
        }
        if !options.plan {
            prover.start_baseline();
        }

        let mut approvals = Approvals::new(&workspace, observer, cancel)?;
        approvals.approver = session.approver.as_mut();
        approvals.all = options.yes;
        let mut gate = Gate::new(&workspace, approvals)?;
        gate.reviewer.keep_within(restrictions.bounds.clone(), &start.start_tree);
        Ok(Self {
            copy: WorkingCopy::open(&workspace, &candidate.tree, cancel)?,
            hooks: Hooks::open(&workspace, cancel)?,
            servers: Servers::default(),
            project,
            journal,
            observer,
            cancel,
            gate,
            prover,
            workspace,
        })
    }

    /// Puts `model` to work here.
    pub(super) fn agent<'b>(&'b mut self, model: &'b mut dyn Model) -> Agent<'b, 'a> {
        let Self { journal, project, observer, cancel, servers, copy, gate, hooks, prover, .. } = self;
        Agent {
            journal,
            model,
            copy,
            gate,
            hooks: hooks.as_ref(),
            prover,
            servers,
            settings: &project.settings,
            observer: *observer,
            cancel,
        }
    }

    /// Puts a whole tree through the gate. Gives the refusal, if there is one.
    pub(super) fn admit_tree(&mut self, tree: &TreeId) -> Result<Option<String>, Ending> {
        let admitted = self.gate.admit_tree(&mut self.copy, tree);
        self.record(admitted)
    }

    /// Journals what the gate made of a change that came from no tool call. Gives the refusal, if there is one.
    pub(super) fn record<T>(&mut self, admitted: Result<T, Stop>) -> Result<Option<String>, Ending> {
        match admitted {
            Ok(_) => self.journal.record(Record::Accepted { tree: self.copy.tree().clone() })?,
            Err(Stop::Refused(why) | Stop::Rejected(why)) => return Ok(Some(why)),
            Err(Stop::Wait { approval, .. }) => {
                self.journal.record(Record::Waiting(Pending { approval, held: None }))?;
                return Err(Ending::Waiting);
            }
            Err(Stop::Failed(error)) => return Err(error.into()),
        }
        Ok(None)
    }
}
