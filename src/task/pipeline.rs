//! Prepare, work, prove, commit, publish.

use super::attempts::best_attempt;
use super::ending::end;
use super::prepare::new_run;
use super::prove::{Verdict, cross_check, measure_unpinned, prove};
use super::resume::{Resumption, old_run};
use super::worker::Worker;
use super::workplace::Workplace;
use super::{Assignment, Run, Session};
use crate::agent::Ending;
use crate::proof::Proof;
use crate::types::{Options, Outcome, Reason, Result, Work};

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
    let mut run = prepare(session, request, options)?;
    let published = best_attempt(&mut run, work_and_prove)
        .and_then(|proof| run.commit(proof))
        .and_then(|commit| run.publish(&commit));
    end(&mut run, published)
}

pub(crate) fn prepare(session: Session, request: Request, options: Options) -> Result<Run> {
    match request {
        Request::New(assignment) => new_run(session, *assignment, options),
        Request::Resume(resumption) => old_run(session, resumption, options),
    }
}

/// One attempt.
pub(crate) fn work_and_prove(worker: &mut dyn Worker, place: &mut Workplace<'_>) -> Result<Proof, Ending> {
    loop {
        worker.work(place)?;
        let verdict = prove(place, worker)?;
        if worker.goes_back(place, verdict.report())? {
            continue;
        }
        let proof = match verdict {
            Verdict::Proved(_) if place.journal.state().is_unchanged() => return Err(Ending::NoChange),
            Verdict::Proved(proof) => cross_check(place, worker, proof)?,
            Verdict::Refuted(report) => {
                return Err(Ending::Failed { reason: None, why: report.failure.unwrap_or_default() });
            }
        };
        if proof.report().reasons().contains(&Reason::Disputed) && worker.goes_back(place, proof.report())? {
            continue;
        }
        return Ok(measure_unpinned(place, proof)?);
    }
}
