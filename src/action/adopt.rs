//! Publishes a change that was made and proved on another machine. Nothing from the repository is run, and the other
//! machine's word is taken for the verdict and the description alone: where the change goes is decided here.

use super::bundle::Finished;
use crate::agent::Ending;
use crate::gate::{Approvals, Gate, WorkingCopy};
use crate::journal::{Record, State, standing};
use crate::proof::Proof;
use crate::task::{self, Assignment, ReadyMade, Request, Run, Session};
use crate::types::{CheckOptions, CommitId, Error, Options, Outcome, Report, Result, TreeId};

pub(super) fn adopt(
    session: Session,
    bundle: &Finished,
    mut assignment: Assignment,
    mut options: Options,
) -> Result<Outcome> {
    let theirs = State::of(&bundle.entries)?;
    let report = theirs.candidate.report.ok_or_else(|| refusal("it holds no proof"))?;
    let rules = theirs.start.rules;
    options.checks = CheckOptions { test: rules.test, detected_in: rules.detected_in, ..theirs.options.checks };
    assignment.worker = Some(Box::new(ReadyMade));
    if assignment.pull.is_none() {
        let unknown =
            || Error::outside("the bundle's base is not in this checkout").with_hint("check out with `fetch-depth: 0`");
        assignment.base = Some(session.repo()?.commit_of(&theirs.start.base)?.ok_or_else(unknown)?);
    }

    let mut run = task::prepare(session, Request::New(Box::new(assignment)), options)?;
    let start_tree = &run.journal.state().start.start_tree;
    // The job is being run again after it has published.
    if *start_tree == report.tree {
        return task::end(&mut run, Err(Ending::NoChange));
    }
    if *start_tree != theirs.start.start_tree {
        return Err(refusal("the branch has moved since the work began"));
    }
    let proof = take_over(&mut run, bundle, report)?;
    let published = run.commit(proof).and_then(|commit| run.publish(&commit));
    task::end(&mut run, published)
}

/// Stands for the stages of work and proof.
fn take_over(run: &mut Run, bundle: &Finished, report: Report) -> Result<Proof> {
    let applied = run.project.store.apply(&run.journal.state().start.start_tree, &bundle.patch);
    let proof = applied.ok().and_then(|applied| Proof::attested(report, &applied.tree));
    let proof = proof.ok_or_else(|| refusal("its change does not give the tree that was proved"))?;
    let tree = &proof.report().tree;
    review_again(run, tree)?;
    for record in standing(&bundle.entries) {
        let own = record.without_nesting();
        if matches!(own, Record::Reply(_) | Record::Plan { .. } | Record::GaveUp { .. } | Record::Chose { .. }) {
            run.journal.record(record.clone())?;
        }
    }
    run.journal.record(Record::Accepted { tree: tree.clone() })?;
    run.journal.record(Record::Checked(Box::new(proof.report().clone())))?;
    if let Some(commit) = pushed_earlier(run, tree)? {
        run.journal.record(Record::Committed { commit, tree: tree.clone() })?;
    }
    Ok(proof)
}

/// Repeats those checks of the gate that run nothing.
fn review_again(run: &Run, tree: &TreeId) -> Result<()> {
    let Run { session, project, journal, .. } = run;
    let State { start, restrictions, .. } = journal.state();
    let workspace = project.workspace_without_commands(&session.observer)?;
    let mut gate = Gate::new(&workspace, Approvals::of_all(&*session.observer, &session.cancel))?;
    gate.reviewer.keep_within(restrictions.bounds.clone(), &start.start_tree);
    let mut copy = WorkingCopy::open(&workspace, &start.start_tree, &session.cancel)?;
    copy.load()?;
    match gate.admit_tree(&mut copy, tree) {
        Ok(_) => Ok(()),
        Err(stop) => Err(refusal(&stop.into_words()?)),
    }
}

/// The commit of `tree` that an earlier try of this job pushed before it failed to open the pull request.
fn pushed_earlier(run: &Run, tree: &TreeId) -> Result<Option<CommitId>> {
    let store = &run.project.store;
    let start = &run.journal.state().start;
    let (Some(destination), Some(issue), None) = (&run.destination, &start.closes, &start.follow_up) else {
        return Ok(None);
    };
    for tip in destination.tips_for(&store.repo, issue)? {
        if store.repo.commit_of(&format!("{tip}^"))?.as_ref() == Some(&start.base) && store.tree_of(&tip)? == *tree {
            return Ok(Some(tip));
        }
    }
    Ok(None)
}

fn refusal(why: &str) -> Error {
    Error::outside(format!("the bundle is refused: {why}")).with_hint("run the workflow again")
}
