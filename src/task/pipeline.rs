//! Prepare, work, prove, commit, publish.

use super::attempts::best_attempt;
use super::author::Author;
use super::ending::end;
use super::moved_base::{self, Standing};
use super::prepare::new_run;
use super::prove::{Verdict, cross_check, measure_unpinned, prove};
use super::resume::{Resumption, resumed_run};
use super::wording::settle_message;
use super::workplace::Workplace;
use super::{Assignment, Run, Session};
use crate::agent::Ending;
use crate::git::Store;
use crate::journal::{FollowUp, State};
use crate::proof::Proof;
use crate::publish::existing_commit;
use crate::types::{Options, Outcome, Reason, Report, Result, Work};

pub(crate) enum Request {
    New(Box<Assignment>),
    /// The options are laid over those that the run has.
    Resume(Resumption),
}

impl Request {
    pub fn new(work: Work) -> Self {
        Self::New(Box::new(work.into()))
    }
}

/// An error means that no run began. Whatever fails later is in the outcome.
pub(crate) fn carry_out(session: Session, request: Request, options: Options) -> Result<Outcome> {
    run_to_the_end(prepare(session, request, options)?)
}

pub(crate) fn run_to_the_end(mut run: Run) -> Result<Outcome> {
    let published = best_attempt(&mut run, work_and_prove)
        .and_then(|proof| run.commit(proof))
        .and_then(|commit| run.publish(&commit));
    end(&mut run, published)
}

pub(crate) fn prepare(session: Session, request: Request, options: Options) -> Result<Run> {
    match request {
        Request::New(assignment) => new_run(session, *assignment, options),
        Request::Resume(resumption) => resumed_run(session, resumption, options),
    }
}

/// One attempt.
pub(crate) fn work_and_prove(author: &mut dyn Author, place: &mut Workplace<'_>) -> Result<Proof, Ending> {
    loop {
        let proof = work_until_it_merges(author, place)?;
        let proof = cross_check(place, author, proof)?;
        if proof.report().reasons().contains(&Reason::Disputed) && author.goes_back(place, proof.report())? {
            continue;
        }
        return Ok(measure_unpinned(place, proof)?);
    }
}

/// A merge that the author cannot mend costs nothing of what was proved before it.
fn work_until_it_merges(author: &mut dyn Author, place: &mut Workplace<'_>) -> Result<Proof, Ending> {
    let mut unmerged = None;
    loop {
        match work_until_proved(author, place) {
            Ok(proof) => match moved_base::keep_up(place, author, proof)? {
                Standing::Settled(proof)
                    if adds_nothing(place.journal.state(), &place.project.store, proof.report())? =>
                {
                    return Err(Ending::NoChange);
                }
                Standing::Settled(proof) => return Ok(proof),
                Standing::Merging(proof) => unmerged = Some(proof),
            },
            Err(ending) if moved_base::is_given_up(place, &ending) => {
                place.abandon_merge()?;
                // A resumed run has no such proof, and makes it again.
                if let Some(proof) = unmerged.take() {
                    return Ok(proof);
                }
            }
            Err(ending) => return Err(ending),
        }
    }
}

/// Ends with a message that the hooks take, so that nothing is left to do if a merge uses up the time.
fn work_until_proved(author: &mut dyn Author, place: &mut Workplace<'_>) -> Result<Proof, Ending> {
    loop {
        let state = place.journal.state();
        // The author has given up on the conflicts that the run began with.
        let only_proves = state.has_abandoned_merge && state.is_unchanged();
        if !only_proves {
            author.work(place)?;
        }
        let verdict = prove(place, author)?;
        let leaves_the_merge = verdict.report().failure.is_some() && moved_base::is_untouched(place.journal.state());
        if !only_proves && !leaves_the_merge && author.goes_back(place, verdict.report())? {
            continue;
        }
        match verdict {
            Verdict::Proved(proof) if settle_message(place, author, &proof)? => return Ok(proof),
            Verdict::Proved(_) => {}
            Verdict::Refuted(report) => {
                return Err(Ending::Failed { reason: None, why: report.failure.unwrap_or_default() });
            }
        }
    }
}

/// An open pull request gains something from a proof alone, if that was asked for, or has other reasons than the last.
fn adds_nothing(state: &State, store: &Store, report: &Report) -> Result<bool> {
    let State { publication, options: Options { publishing, .. }, .. } = state;
    if publication.is_reopened {
        let is_unpublished = (publishing.pr && publication.pr.is_none()) || (publishing.push && !publication.is_pushed);
        let has_other_holes = publication.pr.is_some() && publication.published_holes != report.holes;
        return Ok(!is_unpublished && !has_other_holes && existing_commit(state, store, &report.tree)?.is_some());
    }
    let is_news = |pull: &FollowUp| report.reasons() != pull.carryover.reasons || state.has_abandoned_merge;
    let has_news = state.start.work == Work::Proof || state.start.follow_up.as_ref().is_some_and(is_news);
    Ok(state.is_unchanged() && !has_news && publication.earlier.is_none())
}
