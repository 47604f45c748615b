//! Takes up an earlier run. Nothing is added to its journal until all is known to be in order.

use std::sync::Arc;

use super::Session;
use super::prepare::{anchored, check_branch, connect_model, open};
use super::run::Run;
use crate::config::{self, Home};
use crate::git::Repo;
use crate::journal::{Journal, Nudge, Record, Runs, State};
use crate::prompts::{self, fill};
use crate::publish::Destination;
use crate::types::{Decision, Error, Event, Options, Result, Status};

/// Which run goes on, and from where.
pub(crate) struct Resumption {
    /// By default, the latest in this repository.
    pub run: Option<String>,
    /// How many of its steps to keep. By default, all.
    pub from: Option<u32>,
    /// The answer to the approval that waits.
    pub decision: Option<Decision>,
}

pub(super) fn old_run(session: Session, resumption: &Resumption, options: Options) -> Result<Run> {
    let mut journal = find_journal(&session, resumption.run.as_deref())?;
    let rewound = resumption.from.map(|steps| journal.state_at(steps)).transpose()?;
    let state = rewound.as_ref().unwrap_or(journal.state());
    if resumption.decision.is_some() && state.pending.is_none() {
        return Err(Error::usage(
            format!("run {} waits for no approval", state.start.run),
            "leave out --approve and --reject",
        ));
    }
    super::screening::require_whole_commands(&state.start.rules)?;
    let repo = Repo::discover(&state.start.repository, &session.cancel)?;
    let new_branch = branch_to_make(&repo, state, options.branch.as_deref())?;
    check_branch(&repo, new_branch.as_deref())?;
    let options = state.options.clone().resumed_with(anchored(options));
    let (settings, store) = open(&session, repo, &state.start.base, &options)?;
    store.require(&state.tree)?;
    let model = connect_model(&session, &state.start.work, &settings)?;
    let branch = state.start.base_branch.as_deref();
    let destination = Destination::find(&store, branch, &options, &settings.env, session.attended, &session.cancel)?;
    if let Some(destination) = destination.as_ref().filter(|_| !state.pushed && state.start.follow_up.is_none()) {
        destination.check(&store, &state.start.base, branch, new_branch.as_deref())?;
    }
    // A plan that a crash kept from the user is shown first, not carried out unseen.
    let plan_was_shown = state.outcome.as_ref().is_some_and(|outcome| outcome.status == Status::Planned);
    if let Some(steps) = resumption.from {
        journal.rewind(steps)?;
    }
    journal.record(Record::Resumed { options: Box::new(options) })?;
    if plan_was_shown {
        journal.record(Record::Nudged { why: Nudge::CarryOutPlan, text: fill(prompts::CARRY_OUT_PLAN, &[]) })?;
    }
    Ok(Run { _dirt: None, session, model, settings, store: Arc::new(store), journal, destination })
}

/// The name from `--branch`, given now or at the start, unless this run has already made that branch.
fn branch_to_make(repo: &Repo, state: &State, given: Option<&str>) -> Result<Option<String>> {
    let Some(name) = given.or(state.options.branch.as_deref()) else { return Ok(None) };
    let is_made = match (&state.branch, &state.commit) {
        (Some(branch), _) => given.is_none() || branch == name,
        // A crash may have come between the branch and its record.
        (None, Some((commit, _))) => repo.branches()?.contains(&(name.into(), commit.clone())),
        (None, None) => false,
    };
    Ok((!is_made).then(|| name.into()))
}

fn find_journal(session: &Session, name: Option<&str>) -> Result<Journal> {
    let here = Repo::discover(&session.dir, &session.cancel);
    let mut env = session.env.clone();
    if let Ok(repo) = &here {
        config::load_dotenv(&mut env, &repo.root, repo.tracks(".env")?)?;
    }
    let runs = Runs(Home::locate(&env)?.runs());
    if let Some(name) = name {
        return runs.reopen(&runs.find(name)?);
    }
    let latest = runs.ids(Some(&here?.root)).into_iter().next();
    for error in runs.unplaced_since(latest.as_deref()) {
        session.observer.see(Event::Warning(&format!("A run that may be the latest is passed over: {error}")));
    }
    runs.reopen(
        &latest.ok_or_else(|| {
            Error::usage("there is no run in this repository to resume", "start one with `agent task`")
        })?,
    )
}
