//! The pipeline with a pause between the commit and its branch, in which a proposal is judged.

use crate::agent::Ending;
use crate::publish::Committed;
use crate::task::{self, Request, Resumption, Run, Session};
use crate::types::{Hole, Options, Outcome, Reason, Restrictions, Result};

/// With those of the `given` flags that may change from one try to the next.
pub(super) fn resume(session: Session, run: Option<String>, given: &Options) -> Result<Run> {
    let mut options = Options { yes: given.yes, ..Options::default() };
    options.models.model.clone_from(&given.models.model);
    options.models.effort.clone_from(&given.models.effort);
    options.limits.max_steps = given.limits.max_steps;
    options.limits.max_cost = given.limits.max_cost;
    options.publishing.pr = given.publishing.pr;
    options.publishing.push = given.publishing.push;
    task::prepare(session, Request::Resume(Resumption { run, ..Resumption::default() }), options)
}

pub(super) fn up_to_the_commit(run: &mut Run) -> Result<(Option<Committed>, Outcome)> {
    let (commit, report) = match task::best_attempt(run, task::work_and_prove).and_then(|proof| run.commit(proof)) {
        Ok(commit) => {
            let report = commit.report().clone();
            (Some(commit), Ok(report))
        }
        Err(ending) => (None, Err(ending)),
    };
    Ok((commit, task::end(run, report)?))
}

/// With a `doubt`, it needs review.
pub(super) fn publish(run: &mut Run, commit: Committed, doubt: Option<&str>, body: String) -> Result<Outcome> {
    let holes = Vec::from_iter(doubt.map(|doubt| Hole::new(Reason::Unmeasured, doubt, Vec::new())));
    let commit = holes.iter().cloned().fold(commit, Committed::with_hole);
    let published = restrict(run, None, holes, Some(body)).map_err(Ending::from).and_then(|()| run.publish(&commit));
    task::end(run, published)
}

/// Journals what the judge lays down, so that `agent resume` keeps to it too.
pub(super) fn restrict(run: &mut Run, hold: Option<&str>, holes: Vec<Hole>, body: Option<String>) -> Result<()> {
    let state = run.journal.state();
    let restrictions = Restrictions { hold: hold.map(Into::into), holes, ..state.restrictions.clone() };
    let mut options = state.options.clone();
    options.publishing.body = body;
    run.journal.resume(&options, &restrictions)
}
