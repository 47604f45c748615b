//! Publishes a change that was made and proved on another machine. Nothing from the repository is run, and the other
//! machine's word is taken for the verdict and the description alone: where the change goes is decided here.

use super::assignment::Assignment;
use super::run::Run;
use super::{Session, prepare};
use crate::agent::Ending;
use crate::gate::{Approvals, Gate};
use crate::journal::{Entry, Record, State, standing};
use crate::proof::Proof;
use crate::types::{Error, Options, Outcome, Result, SandboxMode};

/// Another machine's run.
pub(crate) struct Foreign {
    pub entries: Vec<Entry>,
    /// From the tree that it started on to the one that it proved.
    pub patch: Vec<u8>,
}

impl Session {
    pub fn adopt(self, foreign: &Foreign, assignment: Assignment, options: Options) -> Result<Outcome> {
        let theirs = State::of(&foreign.entries)?;
        let refuse =
            |why: &str| Error::outside(format!("the bundle is refused: {why}")).with_hint("run the workflow again");
        let report = theirs.report.clone().ok_or_else(|| refuse("it holds no proof"))?;
        let options = Options {
            test: theirs.start.rules.test.clone(),
            checks: theirs.options.checks.clone(),
            setup: theirs.options.setup.clone(),
            allow_test_edits: theirs.options.allow_test_edits,
            // No command is started, so there is nothing to contain.
            sandbox: Some(SandboxMode::None),
            ..options
        };
        let mut run = prepare::new_run(self, assignment, options, Some(&theirs.start))?;
        let start_tree = run.journal.state().start.start_tree.clone();
        // The job is being run again after it has published.
        if start_tree == report.tree {
            return run.end(Ok(Ending::NoChange));
        }
        if start_tree != theirs.start.start_tree {
            return Err(refuse("the branch has moved since the work began"));
        }
        let tree = run.store.apply(&start_tree, std::slice::from_ref(&foreign.patch));
        let proof = tree.ok().and_then(|tree| Proof::attested(report, &tree));
        let proof = proof.ok_or_else(|| refuse("its change does not give the tree that was proved"))?;
        if let Some(why) = run.repeat_static_gates(&proof.report().tree)? {
            return Err(refuse(&why));
        }
        for record in standing(&foreign.entries) {
            if matches!(record, Record::Reply(_) | Record::Plan { .. } | Record::GaveUp { .. } | Record::Chose { .. }) {
                run.journal.record(record.clone())?;
            }
        }
        run.journal.record(Record::Accepted { tree: proof.report().tree.clone() })?;
        run.journal.record(Record::Checked(Box::new(proof.report().clone())))?;
        if let Some(commit) = run.pushed_earlier(&proof.report().tree)? {
            run.journal.record(Record::Committed { commit, tree: proof.report().tree.clone() })?;
        }
        run.end(Ok(Ending::Proved(Box::new(proof))))
    }
}

impl Run {
    /// The commit of `tree` that an earlier try of this job pushed before it failed to open the pull request.
    fn pushed_earlier(&self, tree: &str) -> Result<Option<String>> {
        let (repo, start) = (&self.store.repo, &self.journal.state().start);
        let (Some(destination), Some(issue), None) = (&self.destination, &start.closes, &start.follow_up) else {
            return Ok(None);
        };
        for tip in destination.tips_for(repo, issue)? {
            if repo.commit_of(&format!("{tip}^"))?.as_ref() == Some(&start.base) && self.store.tree_of(&tip)? == tree {
                return Ok(Some(tip));
            }
        }
        Ok(None)
    }

    /// The gate's objection, if it has one.
    fn repeat_static_gates(&self, tree: &str) -> Result<Option<String>> {
        let (workspace, state, cancel) = (
            self.lease(&self.session.contain(&self.settings, &self.store, true)?)?,
            self.journal.state(),
            &self.session.cancel,
        );
        let mut approvals = Approvals::new(&workspace, None, &*self.session.observer, cancel)?;
        approvals.all = true;
        let mut gate = Gate::open(&workspace, &state.start.start_tree, approvals, cancel)?;
        gate.bounds = state.bounds();
        gate.admit_tree(tree).err().map(|stop| stop.into_words()).transpose()
    }
}
