//! Takes up an earlier run. Nothing is added to its journal until all is known to be in order.

use super::author::Author;
use super::known_runs::{find_journal, repository_of};
use super::prepare::{anchor_replay_file, author_for, check_branch, check_cross_check, destination};
use super::{Project, ReadyMade, Run, Session, screening};
use crate::agent;
use crate::git::{Repo, Store};
use crate::journal::{Nudge, Record, State};
use crate::prompts::{self, fill};
use crate::publish::{require_extendable_branch, require_unmoved_branch};
use crate::types::secrets::MARKER;
use crate::types::{Decision, Error, Options, Publishing, Result, Status, limits};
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

pub(super) fn resumed_run(session: Session, resumption: Resumption, mut options: Options) -> Result<Run> {
    let mut journal = find_journal(&session, resumption.run.as_deref())?;
    let rewound = resumption.from.map(|steps| journal.state_at(steps)).transpose()?;
    let state = rewound.as_ref().unwrap_or(journal.state());
    check_resumption(state, &resumption)?;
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
    let resumed_with = options.publishing.clone();
    let options = options_that_still_hold(state, &resumption).resumed_with(options);
    // A chat takes the message as its first turn.
    let message = if resumption.is_for_a_chat { None } else { resumption.message.as_deref() };
    if message.is_some() {
        require_budget(state, &options)?;
    }
    let start = &state.start;
    check_cross_check(&start.work, &options)?;
    let mut project = Project::open(&session, repo, &start.base, &options)?;
    project.settings.rules = start.rules.clone();
    project.store.require(&state.candidate.tree)?;
    let chat = resumption.is_for_a_chat;
    let author: Box<dyn Author> = if state.is_ready_made() && message.is_none() && !chat {
        Box::new(ReadyMade)
    } else {
        author_for(&session, &mut project, &Options { chat, ..options.clone() })?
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
    if message.is_some() {
        require_extendable_branch(state, &project.store, destination.as_ref())?;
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
    if let Some(text) = message {
        let plan = journal.state().options.plan;
        let say = if goes_on_with_its_calls { agent::say } else { agent::cut_in };
        say(&mut journal, text, plan)?;
    } else if plan_was_shown && !chat {
        journal.record(Record::Nudged { why: Nudge::CarryOutPlan, text: fill(prompts::CARRY_OUT_PLAN, &[]) })?;
    }
    Ok(Run { session, project, journal, author, destination, decided, resumed_with, _uncommitted_warning: None })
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

/// Refuses what the run does not wait for, or cannot take.
fn check_resumption(state: &State, resumption: &Resumption) -> Result<()> {
    let run = &state.start.run;
    let waits = state.candidate.pending.is_some();
    if resumption.decision.is_some() && !waits {
        return Err(Error::usage(format!("run {run} waits for no approval"), "leave out --approve and --reject"));
    }
    if let Some(answer) = &resumption.answer {
        if agent::open_question(state).is_none() {
            return Err(Error::usage(format!("run {run} has asked no question"), "leave out --answer"));
        }
        check_words("the answer", answer, "say what the model should do")?;
    }
    if let Some(message) = &resumption.message {
        check_words("the message", message, "say what the model should do, or leave out --message")?;
    }
    // A model would start without a change that has yet to pass the gate.
    let has_more_to_do = resumption.message.is_some() || resumption.is_for_a_chat;
    if (has_more_to_do && waits && state.is_ready_made())
        || (resumption.is_for_a_chat && state.candidate.left.is_some())
    {
        let cause = format!("the change of run {run} has yet to be approved");
        return Err(Error::usage(cause, format!("decide on it first, with `agent resume {run}`")));
    }
    Ok(())
}

fn check_words(what: &str, text: &str, hint: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::usage(format!("{what} is empty"), hint));
    }
    limits::TASK.check(what, text.len() as u64)
}

fn options_that_still_hold(state: &State, resumption: &Resumption) -> Options {
    let mut options = state.options.clone();
    // It was the subject of the last commit.
    if (resumption.message.is_some() && state.publication.is_final()) || (options.chat && state.publication.is_reopened)
    {
        options.publishing.title = None;
    }
    if resumption.is_for_a_chat && options.chat {
        keep_private_work_private(state, &mut options.publishing);
    }
    options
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
