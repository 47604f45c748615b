//! Takes up an earlier run. Nothing is added to its journal until all is known to be in order.

use super::known_runs::{has_moved_to, runs_in};
use super::prepare::{anchor_replay_file, check_branch, check_cross_check, destination, worker_for};
use super::{Project, ReadyMade, Run, Session, screening};
use crate::agent;
use crate::git::{Repo, Store};
use crate::journal::{Journal, Nudge, Record, Runs, Start, State};
use crate::prompts::{self, fill};
use crate::publish::{require_room_for_a_commit, require_unmoved_branch};
use crate::types::secrets::MARKER;
use crate::types::{Decision, Error, Event, Options, Publishing, Result, Status, limits};
use crate::workers::anchored;

/// Which run goes on, and from where.
#[derive(Default)]
pub(crate) struct Resumption {
    /// By default, the latest in this repository.
    pub run: Option<String>,
    /// How many of its steps to keep. By default, all.
    pub from: Option<u32>,
    /// The answer to the approval that waits.
    pub decision: Option<Decision>,
    /// To the question that waits.
    pub answer: Option<String>,
    /// More for the model to hear.
    pub message: Option<String>,
    /// Whether a person takes the turns from here on.
    pub is_for_a_chat: bool,
}

pub(super) fn old_run(session: Session, resumption: Resumption, mut options: Options) -> Result<Run> {
    let mut journal = find_journal(&session, resumption.run.as_deref())?;
    let rewound = resumption.from.map(|steps| journal.state_at(steps)).transpose()?;
    let state = rewound.as_ref().unwrap_or(journal.state());
    if resumption.decision.is_some() && state.candidate.pending.is_none() {
        return Err(Error::usage(
            format!("run {} waits for no approval", state.start.run),
            "leave out --approve and --reject",
        ));
    }
    resumption.answer.iter().try_for_each(|answer| check_answer(state, answer))?;
    resumption.message.iter().try_for_each(|message| check_message(message))?;
    let has_more_to_do = resumption.message.is_some() || resumption.is_for_a_chat;
    if has_more_to_do {
        require_work_to_go_on_from(state, resumption.is_for_a_chat)?;
    }
    screening::require_whole_commands(&state.start.rules)?;
    let repo = repository_of(&session, &state.start)?;
    let stored = Store::open(repo.clone(), &session.home()?.objects())?;
    stored.take_over(&state.start.repository)?;
    stored.hand_back([&state.start.base, state.start.parent()])?;
    let new_branch = branch_to_make(&repo, state, options.publishing.branch.as_deref())?;
    check_branch(&repo, new_branch.as_deref())?;
    anchor_replay_file(&mut options.models.model);
    options.worker = worker_to_go_on_with(state, options.worker.as_deref(), &session)?;
    let goes_on_with_its_calls = resumption.decision.is_some()
        || resumption.answer.is_some()
        || (options.yes && state.candidate.pending.is_some());
    let mut stored_options = state.options.clone();
    // It was the subject of the last commit.
    if (resumption.message.is_some() && state.publication.is_final())
        || (state.options.chat && state.publication.is_reopened)
    {
        stored_options.publishing.title = None;
    }
    if resumption.is_for_a_chat && state.options.chat {
        keep_private_work_private(state, &mut stored_options.publishing);
    }
    let resumed_with = options.publishing.clone();
    let options = stored_options.resumed_with(options);
    if resumption.message.is_some() && !resumption.is_for_a_chat {
        require_budget(state, &options)?;
    }
    let start = &state.start;
    check_cross_check(&start.work, &options)?;
    let mut project = Project::open(&session, repo, &start.base, &options)?;
    project.settings.rules = start.rules.clone();
    project.store.require(&state.candidate.tree)?;
    let is_ready_made = state.is_ready_made() && !has_more_to_do;
    let worker = match (is_ready_made, resumption.is_for_a_chat) {
        (true, _) => Box::new(ReadyMade),
        (_, chat) => worker_for(&session, &mut project, &Options { chat, ..options.clone() })?,
    };
    let destination = destination(&session, &project, start.base_branch.as_deref(), &options.publishing)?;
    if let (Some(destination), None) = (&destination, &start.follow_up)
        && !state.publication.is_pushed
    {
        destination.check(&project.store, &start.base, start.base_branch.as_deref(), new_branch.as_deref())?;
    }
    if let (Some(destination), None) = (&destination, &new_branch) {
        require_unmoved_branch(state, &project.store.repo, destination)?;
    }
    if resumption.message.is_some() && !resumption.is_for_a_chat {
        require_room_for_a_commit(state, &project.store, destination.as_ref())?;
    }
    let has_moved = start.repository != project.store.repo.root;
    let decided = state.candidate.pending.as_ref().map(|pending| pending.approval.clone()).zip(resumption.decision);
    let restrictions = state.restrictions.clone();
    // A plan that a crash kept from the user is shown first, not carried out unseen.
    let plan_was_shown = state.outcome.as_ref().is_some_and(|outcome| outcome.status == Status::Planned);
    if let Some(steps) = resumption.from {
        journal.rewind(steps)?;
    }
    journal.resume(&options, &restrictions)?;
    if has_moved {
        journal.record(Record::Moved { repository: project.store.repo.root.clone() })?;
    }
    if let Some(answer) = &resumption.answer {
        agent::answer(&mut journal, answer)?;
    }
    if resumption.is_for_a_chat {
        // The chat takes the message as its first turn.
    } else if let Some(text) = &resumption.message {
        let plan = journal.state().options.plan;
        let say = if goes_on_with_its_calls { agent::say } else { agent::cut_in };
        say(&mut journal, text, plan)?;
    } else if plan_was_shown {
        journal.record(Record::Nudged { why: Nudge::CarryOutPlan, text: fill(prompts::CARRY_OUT_PLAN, &[]) })?;
    }
    Ok(Run { session, project, journal, worker, destination, decided, resumed_with, _dirt: None })
}

/// A model and a worker are briefed differently, so neither can take over from the other.
fn worker_to_go_on_with(state: &State, given: Option<&str>, session: &Session) -> Result<Option<String>> {
    let run = &state.start.run;
    match (state.options.worker.as_deref(), given.map(|spec| (spec, spec != Options::NO_WORKER))) {
        (Some(stored), None) if stored.contains(MARKER) => {
            Err(Error::usage(format!("a secret was redacted from the worker of run {run}"), "give --worker again"))
        }
        (_, None) | (None, Some((_, false))) => Ok(None),
        (Some(_), Some((spec, true))) => Ok(Some(anchored(spec, &session.dir))),
        _ => Err(Error::usage(
            format!("run {run} cannot change between a model and a worker"),
            "leave out --worker, or start a new run",
        )),
    }
}

fn check_answer(state: &State, answer: &str) -> Result<()> {
    if agent::open_question(state).is_none() {
        return Err(Error::usage(format!("run {} has asked no question", state.start.run), "leave out --answer"));
    }
    if answer.trim().is_empty() {
        return Err(Error::usage("the answer is empty", "say what the model should do"));
    }
    limits::TASK.check("the answer", answer.len() as u64)
}

fn check_message(message: &str) -> Result<()> {
    if message.trim().is_empty() {
        return Err(Error::usage("the message is empty", "say what the model should do, or leave out --message"));
    }
    limits::TASK.check("the message", message.len() as u64)
}

/// Nothing of a chat is published for a flag that was given to a task, or to a try that failed.
pub(super) fn keep_private_work_private(state: &State, publishing: &mut Publishing) {
    if state.publication.remote_tip.is_none() && state.start.follow_up.is_none() {
        let first = state.options_at_the_start();
        publishing.pr = first.chat && first.publishing.pr;
        publishing.push = first.chat && first.publishing.push;
    }
}

/// A message that no request could follow would be sent twice after the next try.
fn require_budget(state: &State, options: &Options) -> Result<()> {
    let flag = if options.limits.max_seconds.is_some_and(|most| state.spent.time.as_secs() + 1 >= most) {
        "--max-time"
    } else if state.spent.known_cost >= options.limits.cost() {
        "--max-cost"
    } else {
        return Ok(());
    };
    Err(Error::usage(
        format!("run {} has used up its {flag}", state.start.run),
        format!("give a higher total with {flag}"),
    ))
}

/// A model would start without a change that has yet to pass the gate.
fn require_work_to_go_on_from(state: &State, is_for_a_chat: bool) -> Result<()> {
    let run = &state.start.run;
    let waits = state.candidate.pending.is_some() && state.is_ready_made();
    if waits || (is_for_a_chat && state.candidate.left.is_some()) {
        let cause = format!("the change of run {run} has yet to be approved");
        return Err(Error::usage(cause, format!("decide on it first, with `agent resume {run}`")));
    }
    Ok(())
}

fn repository_of(session: &Session, start: &Start) -> Result<Repo> {
    match session.repo() {
        Ok(here) if here.root == start.repository || has_moved_to(start, &here) => Ok(here),
        _ if start.repository.join(".git").exists() => Repo::discover(&start.repository, &session.cancel),
        _ => Err(Error::usage(
            format!("run {} was made in {}, which is no repository now", start.run, start.repository.display()),
            "resume it from the folder where that repository is, or from another clone of it",
        )),
    }
}

/// The name from `--branch`, given now or at the start, unless this run has already made that branch.
fn branch_to_make(repo: &Repo, state: &State, given: Option<&str>) -> Result<Option<String>> {
    let Some(name) = given.or(state.options.publishing.branch.as_deref()) else { return Ok(None) };
    let is_made = match (&state.publication.branch, &state.publication.commit) {
        (Some(branch), _) => given.is_none() || branch == name,
        // A crash may have come between the branch and its record.
        (None, Some(commit)) => repo.branches()?.contains(&(name.into(), commit.clone())),
        (None, None) => false,
    };
    Ok(if is_made { None } else { Some(name.into()) })
}

fn find_journal(session: &Session, name: Option<&str>) -> Result<Journal> {
    let runs = Runs(session.home()?.runs());
    if let Some(name) = name {
        return runs.reopen(&runs.find(name)?);
    }
    let latest = runs_in(&runs, &session.repo()?).into_iter().next();
    for error in runs.unplaced_since(latest.as_ref()) {
        session.observer.see(Event::Warning(&format!("A run that may be the latest is passed over: {error}")));
    }
    runs.reopen(
        &latest.ok_or_else(|| {
            Error::usage("there is no run in this repository to resume", "start one with `agent task`")
        })?,
    )
}
