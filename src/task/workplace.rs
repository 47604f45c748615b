//! The checkouts of one attempt, with the gate and the prover that watch over them.

use std::sync::Arc;

use super::Session;
use super::project::{Project, Purpose};
use crate::agent::{Agent, Ending, Harness};
use crate::gate::{Approvals, Gate, Hooks, Surprises, WorkingCopy};
use crate::git::Store;
use crate::journal::{Journal, Record, Start, StartPoint, State};
use crate::mcp::Servers;
use crate::model::Model;
use crate::proof::{GitHook, MessageHooks, PRE_PUSH, Proof, Prover};
use crate::publish::carryover;
use crate::types::{Answerer, Cancel, Effort, Event, Observer, Result, TreeId};
use crate::workspace::Workspace;

pub(crate) struct Workplace<'a> {
    pub journal: &'a mut Journal,
    pub project: &'a Project,
    pub observer: &'a dyn Observer,
    pub cancel: &'a Cancel,
    answerer: Option<&'a dyn Answerer>,
    /// Whether someone is there to type a passphrase.
    pub(super) attended: bool,
    pub(super) message_hooks: Option<Arc<MessageHooks>>,
    /// None, until an author starts them.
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
        let State { start, options, candidate, .. } = journal.state();
        let workspace = project.workspace(session)?;
        let observer = &*session.observer;

        let branch = start.follow_up.as_ref().map(|pull| &pull.branch).or(options.publishing.branch.as_ref());
        let branch = branch.map_or("agent/work", String::as_str);
        let purpose = Purpose {
            base_tree: &start.base_tree,
            allow_test_edits: options.checks.allow_test_edits,
            commit_to: Some(branch),
        };
        let mut prover = project.prover(&workspace, purpose, &session.observer, cancel)?;
        if start.has_uncommitted_work() {
            prover.hold_to(&start.start_tree);
        }
        if (options.publishing.is_for_a_pull() || options.publishing.push)
            && let Some(hook) = GitHook::find(PRE_PUSH, &project.store, &project.base)?
        {
            hook.check(&workspace)?;
        }
        let message_hooks = MessageHooks::find(&workspace, branch)?.map(Arc::new);
        if !options.plan {
            prover.start_baseline(message_hooks.clone());
        }

        let mut approvals = Approvals::new(&workspace, observer, cancel)?;
        approvals.approver = session.approver.as_mut();
        approvals.all = options.yes;
        let gate = Gate::new(&workspace, approvals)?;
        let mut place = Self {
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
            message_hooks,
            answerer: session.answerer.as_deref(),
            attended: session.attended,
        };
        place.follow_the_base()?;
        Ok(place)
    }

    /// Goes on from a merge with the base's new tip. The hooks and the policy stay those that the run began with.
    pub(super) fn move_to(&mut self, point: StartPoint) -> Result<()> {
        self.copy.load()?;
        self.journal.record(Record::BaseMoved(point))?;
        self.follow_the_base()?;
        self.copy.return_to(&self.journal.state().candidate.tree)
    }

    pub(super) fn abandon_merge(&mut self) -> Result<()> {
        self.observer.see(Event::Note("The merge was not mended, so the change is kept as it was before"));
        self.journal.record(Record::MergeAbandoned)?;
        self.follow_the_base()?;
        // With the time up, nothing works in the checkout any more.
        if self.cancel.is_out_of_time() { Ok(()) } else { self.copy.return_to(&self.journal.state().candidate.tree) }
    }

    fn follow_the_base(&mut self) -> Result<()> {
        let State { start, restrictions, .. } = self.journal.state();
        self.prover.follow(start);
        self.gate.reviewer.keep_within(restrictions.bounds.clone(), start.first_tree());
        if let Some(tree) = held_tree(start, &self.project.store)? {
            self.prover.hold_to(&tree);
        }
        Ok(())
    }

    /// Makes every checkout but the worker's own anew.
    pub(super) fn reopen_checkouts(&mut self) -> Result<()> {
        self.workspace.remove_what_a_worker_could_have_changed()?;
        self.copy = WorkingCopy::open(&self.workspace, self.copy.tree(), self.cancel)?;
        self.copy.load()?;
        self.hooks = Hooks::open(&self.workspace, self.cancel)?;
        self.gate.approvals.open_hooks(&self.workspace)?;
        self.prover.reopen(&self.workspace)
    }

    /// That of the attempt under way.
    pub(super) fn effort(&self) -> Option<Effort> {
        let state = self.journal.state();
        let most = state.options.models.effort.as_ref().or(self.project.settings.effort.as_ref())?;
        if state.options.chat {
            return Some(most.clone());
        }
        Some(most.for_attempt(state.attempt(), state.options.limits.attempts.unwrap_or(1)))
    }

    /// Puts `model` to work here.
    pub(super) fn agent<'b>(&'b mut self, model: &'b mut dyn Model) -> Agent<'b, 'a> {
        self.with(model)
    }

    pub(super) fn harness(&mut self) -> Harness<'_, 'a> {
        self.with(())
    }

    fn with<M>(&mut self, model: M) -> Agent<'_, 'a, M> {
        let Self { journal, project, observer, cancel, servers, copy, gate, hooks, prover, answerer, .. } = self;
        Agent {
            journal,
            model,
            copy,
            gate,
            hooks: hooks.as_ref(),
            prover,
            servers,
            settings: &project.settings,
            answerer: *answerer,
            observer: *observer,
            cancel,
        }
    }

    /// Journals what a later stage has added to `proof`.
    pub(super) fn examined(&mut self, proof: Proof) -> Result<Proof> {
        self.journal.record(Record::Examined(Box::new(proof.report().clone()))).map(|()| proof)
    }

    /// Ends what the model has left running, and puts what that wrote last through the gate.
    pub(super) fn end_background(&mut self) -> Result<(), Ending> {
        self.copy.checkout.background = None;
        if !self.gate.has_unseen_background {
            return Ok(());
        }
        let admitted = self.gate.admit_changes(&mut self.copy, &mut Surprises::default());
        if let Some(why) = self.harness().record_admission(admitted)? {
            self.observer.see(Event::Warning(&format!("What a background job wrote last was undone: {why}")));
        }
        Ok(())
    }

    /// Puts a whole tree through the gate. Gives the refusal, if there is one.
    pub(super) fn admit_tree(&mut self, tree: &TreeId) -> Result<Option<String>, Ending> {
        let admitted = self.gate.admit_tree(&mut self.copy, tree);
        self.harness().record_admission(admitted)
    }
}

/// The tree of a pull request whose tests count beside the base's, with what the base has gained since.
pub(crate) fn held_tree(start: &Start, store: &Store) -> Result<Option<TreeId>> {
    let Some(commit) = carryover::tests_held_to(start, store)? else { return Ok(None) };
    let merge = store.merge(&start.base, &commit)?;
    let own_tree = store.tree_of(&commit)?;
    let own_sides = merge.conflicts.into_iter().map(|path| store.entry(&own_tree, &path).map(|entry| (path, entry)));
    store.with_entries(&merge.tree, &own_sides.collect::<Result<Vec<_>>>()?).map(Some)
}
