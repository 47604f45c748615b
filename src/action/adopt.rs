//! Publishes a change that was made and proved on another machine. Nothing from the repository is run, so that
//! machine's word is taken for how the tests ran. All else is decided or checked here.

use super::audit::with_what_the_diff_shows;
use super::bundle::Finished;
use super::job::Job;
use crate::agent::Ending;
use crate::gate::{Approvals, Gate, WorkingCopy};
use crate::journal::{Record, Start, State, standing};
use crate::proof::{Proof, resolution};
use crate::publish::adopted_message;
use crate::task::{self, Assignment, ReadyMade, Request, Run, Session};
use crate::types::{CheckOptions, CommitId, Error, Options, Outcome, Report, Result, TreeId};

pub(super) fn require_same_event(theirs: &Start, job: &Job) -> Result<()> {
    let closes = job.closes();
    let is_for_the_pull = theirs.follow_up.as_ref().is_some_and(|pull| pull.number == job.thread);
    if theirs.closes == closes && (closes.is_some() || is_for_the_pull) {
        return Ok(());
    }
    Err(refusal(&format!("it was not made for #{}", job.thread)))
}

pub(super) fn adopt(
    session: Session,
    bundle: &Finished,
    mut assignment: Assignment,
    mut options: Options,
) -> Result<Outcome> {
    let theirs = State::of(&bundle.entries)?;
    let report = theirs.candidate.report.clone().ok_or_else(|| refusal("it holds no proof"))?;
    let rules = theirs.start.rules.clone();
    options.checks = CheckOptions {
        test: rules.test,
        detected_in: rules.detected_in,
        allow_test_edits: options.checks.allow_test_edits,
        ..theirs.options.checks.clone()
    };
    assignment.author = Some(Box::new(ReadyMade));
    assignment.thread.attachments.clone_from(&theirs.start.thread.attachments);
    // A pull request's base is fetched, and then asked for the commit.
    assignment.base = Some(theirs.start.base.clone());
    if assignment.pull.is_none() {
        let unknown =
            || Error::outside("the bundle's base is not in this checkout").with_hint("check out with `fetch-depth: 0`");
        assignment.base = Some(session.repo()?.commit_of(&theirs.start.base)?.ok_or_else(unknown)?);
    }

    let text = assignment.pull.as_ref().and_then(|pull| pull.body.clone()).unwrap_or_default();
    let mut run = task::prepare(session, Request::New(Box::new(assignment)), options)?;
    let start = &run.journal.state().start;
    let has_moved = (start.parent(), &start.start_tree) != (theirs.start.parent(), &theirs.start.start_tree);
    // The job is being run again after it has pushed. All that may be left to do is the pull request's text.
    let was_pushed = has_moved && start.start_tree == report.tree;
    if was_pushed && text.contains(&format!("agent verify {:.12}", start.parent())) {
        return task::end(&mut run, Err(Ending::NoChange));
    }
    if start.base != theirs.start.base || (has_moved && !was_pushed) {
        return Err(refusal("the branch has moved since the work began"));
    }
    take_words(&mut run, bundle, &theirs)?;
    let proof = take_over(&mut run, if was_pushed { &[] } else { &bundle.patch }, report)?;
    if let Some(theirs) = &theirs.candidate.message {
        let message = adopted_message(theirs, run.journal.state(), &run.project.store, run.project.settings.sign_off)?;
        run.journal.record(Record::Worded { message })?;
    }
    let published = run.commit(proof).and_then(|commit| run.publish_without_hooks(&commit));
    task::end(&mut run, published)
}

/// What was spent, and what the model planned and said of its change.
fn take_words(run: &mut Run, bundle: &Finished, theirs: &State) -> Result<()> {
    for record in standing(&bundle.entries) {
        if matches!(record.without_nesting(), Record::Reply(_)) {
            run.journal.record(record.clone())?;
        }
    }
    run.journal.record(Record::Plan { steps: theirs.conversation.plan.clone() })?;
    run.journal.record(Record::Adopted { last_words: theirs.conversation.last_words.clone() })
}

/// Stands for the stages of work and proof.
fn take_over(run: &mut Run, patch: &[u8], report: Report) -> Result<Proof> {
    let start_tree = &run.journal.state().start.start_tree;
    let applied = if patch.is_empty() {
        Some(start_tree.clone())
    } else {
        run.project.store.apply(start_tree, patch).ok().map(|applied| applied.tree)
    };
    let proof = applied.and_then(|tree| Proof::attested(report, &tree));
    let proof = proof.ok_or_else(|| refusal("its change does not give the tree that was proved"))?;
    let tree = proof.report().tree.clone();
    review_again(run, &tree)?;
    run.journal.record(Record::Accepted { tree: tree.clone() })?;
    let state = run.journal.state();
    let proof = with_what_the_diff_shows(proof, state, &run.project.store)?;
    let proof = task::with_conflicts(&run.project, state, proof, &run.session.cancel)?;
    run.journal.record(Record::Checked(Box::new(proof.report().clone())))?;
    if let Some(commit) = pushed_earlier(run, &tree)? {
        run.journal.record(Record::Committed { commit, tree })?;
    }
    Ok(proof)
}

/// Repeats those checks of the gate that run nothing. A merge is made anew here, so only its resolution is a change.
fn review_again(run: &Run, tree: &TreeId) -> Result<()> {
    let Run { session, project, journal, .. } = run;
    let State { start, restrictions, .. } = journal.state();
    if let Some(why) = resolution::objection(start, &project.store, tree)? {
        return Err(refusal(&why));
    }
    let workspace = project.workspace_without_commands(&session.observer)?;
    let mut gate = Gate::new(&workspace, Approvals::of_all(&*session.observer, &session.cancel))?;
    gate.reviewer.keep_within(restrictions.bounds.clone(), start.first_tree());
    let mut copy = WorkingCopy::open(&workspace, start.first_tree(), &session.cancel)?;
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
