//! A conversation: the same loop and gates, with a person in place of the harness's turns.

mod applying;
mod commands;
mod hand_edits;
mod partner;
mod proving;
mod turns;
mod watched_files;

use super::ending::{close, end};
use super::prepare::{destination, new_run};
use super::resume::{Resumption, resumed_run};
use super::{Run, Session, outcome, runs_in};
use crate::agent::Ending;
use crate::journal::{Runs, State};
use crate::proof::Proof;
use crate::publish::{Destination, existing_commit};
use crate::types::text::count;
use crate::types::{ErrorKind, Options, Outcome, Result, Status, Work};
use hand_edits::HandEdits;
pub(crate) use partner::{Partner, Shown, Wish};
use turns::Chat;

/// How a chat begins, before anything more is read.
enum Opening {
    /// The model has something to answer: the first message, or an answer or approval that it waited for.
    ModelsTurn,
    Wish(Wish),
}

/// The chat of that name, or else the latest run here if it is a chat.
pub(crate) fn earlier_chat(session: &Session, name: Option<&str>) -> Result<Option<State>> {
    let runs = Runs(session.home()?.runs());
    let id = match name {
        Some(name) => Some(runs.find(name)?),
        None => runs_in(&runs, &session.repo()?).into_iter().next(),
    };
    Ok(id.and_then(|id| State::of(&runs.read(&id).ok()?).ok()).filter(|state| state.options.chat))
}

/// The latest run here, if it is a chat on the present commit that has not ended in a commit of its own.
pub(crate) fn open_chat(session: &Session) -> Result<Option<State>> {
    let head = session.repo()?.commit_of("HEAD")?;
    let is_open =
        |state: &State| !state.outcome.as_ref().is_some_and(is_committed) && head.as_ref() == Some(&state.start.base);
    Ok(earlier_chat(session, None)?.filter(is_open))
}

fn is_committed(outcome: &Outcome) -> bool {
    matches!(outcome.status, Status::Verified | Status::NeedsReview)
}

/// Returns how the run stands when the person leaves. `None` if they said nothing.
pub(crate) fn chat(
    session: Session,
    resumption: Option<Resumption>,
    options: Options,
    partner: &mut dyn Partner,
) -> Result<Option<Outcome>> {
    let begun = match resumption {
        Some(resumption) => Some(reopen(session, resumption, options, partner)?),
        None => begin(session, options, partner)?,
    };
    let Some((mut run, mut openings)) = begun else { return Ok(None) };
    let mut hand_edits = HandEdits::default();
    let mut has_told_of_the_base = false;
    let mut committed = run.journal.state().outcome_before.clone().filter(is_committed);
    loop {
        let cancel = run.session.cancel.clone();
        let talked = Chat::open(&mut run, &cancel, partner, &mut hand_edits).and_then(|mut chat| {
            chat.place.prover.has_told_of_the_base = has_told_of_the_base;
            let talked = talk(&mut chat, std::mem::take(&mut openings));
            has_told_of_the_base = chat.place.prover.has_told_of_the_base;
            talked
        });
        let result = match talked {
            Ok(Some(proof)) => commit_and_publish(&mut run, proof),
            Ok(None) => return leave(&mut run, committed).map(Some),
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
            Err(error) => return Err(error),
        };
        match result {
            Ok(outcome) => {
                partner.show(Shown::Outcome(&outcome));
                committed = Some(outcome).filter(is_committed);
            }
            // A command may have been stopped halfway, so the checkout is loaded again.
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                partner.show(Shown::Note("Stopped."));
            }
            Err(error) => partner.show(Shown::Error(&error)),
        }
        run.session.cancel.reset();
    }
}

/// Proves a chat's work and publishes it as the options say, with nobody there.
pub(crate) fn publish_chat(session: Session, resumption: Resumption, options: Options) -> Result<Outcome> {
    let (mut run, openings) = reopen(session, resumption, options, &mut ())?;
    let title = run.journal.state().options.publishing.title.clone();
    let cancel = run.session.cancel.clone();
    let proof =
        Chat::open(&mut run, &cancel, &mut (), &mut HandEdits::default()).map_err(Ending::from).and_then(|mut chat| {
            for opening in openings {
                match opening {
                    Opening::ModelsTurn => chat.take_turn()?,
                    Opening::Wish(wish) => drop(chat.grant(wish)?),
                }
                chat.require_finished_turn()?;
            }
            chat.prove_for_a_commit(title, false)
        });
    if let Err(Ending::Failed { reason, why }) = proof {
        let failed = outcome::of(run.journal.state(), &run.project.store, Status::Failed, why);
        return Ok(close(&mut run, Outcome { reasons: Vec::from_iter(reason), ..failed }));
    }
    let published = proof.and_then(|proof| run.commit(proof)).and_then(|commit| run.publish(&commit));
    end(&mut run, published)
}

/// A run begins with the first line that needs one.
fn begin(session: Session, mut options: Options, partner: &mut dyn Partner) -> Result<Option<(Run, Vec<Opening>)>> {
    loop {
        let (text, plan, opening) = match partner.wish() {
            None => return Ok(None),
            Some(Wish::Say { text, plan }) => (text, plan, Opening::ModelsTurn),
            Some(Wish::Run(line)) => (String::new(), false, Opening::Wish(Wish::Run(line))),
            Some(wish) => {
                match commands::before_the_run(&session, &mut options, wish) {
                    Ok(note) => partner.show(Shown::Note(&note)),
                    Err(error) => partner.show(Shown::Error(&error)),
                }
                continue;
            }
        };
        let run = new_run(session, Work::Task { text }.into(), Options { chat: true, plan, ..options })?;
        return Ok(Some((run, vec![opening])));
    }
}

fn reopen(
    session: Session,
    resumption: Resumption,
    options: Options,
    partner: &mut dyn Partner,
) -> Result<(Run, Vec<Opening>)> {
    let is_answered = resumption.answer.is_some() || resumption.decision.is_some();
    let message = resumption.message.clone();
    let run = resumed_run(session, Resumption { is_for_a_chat: true, ..resumption }, options)?;
    let State { start, spent, options, outcome_before, .. } = run.journal.state();
    let so_far = count(spent.steps as usize, "step");
    let ended = match outcome_before {
        Some(outcome) if !options.chat => format!(", which ended {}", outcome.status),
        _ => String::new(),
    };
    partner.show(Shown::Note(&format!(
        "Going on with run {}{ended}, after {so_far}. `agent chat --new` starts afresh.",
        start.run
    )));
    let mut openings = if is_answered { vec![Opening::ModelsTurn] } else { Vec::new() };
    if options.plan && message.is_none() && !is_answered {
        partner.show(Shown::Planned);
    }
    openings.extend(message.map(|text| Opening::Wish(Wish::Say { text, plan: options.plan })));
    Ok((run, openings))
}

/// Goes on until the person leaves, or there is a proved change to publish.
fn talk(chat: &mut Chat<'_>, openings: Vec<Opening>) -> Result<Option<Proof>> {
    let cancel = chat.place.cancel;
    let mut openings = openings.into_iter();
    loop {
        let done = match openings.next().or_else(|| chat.partner.wish().map(Opening::Wish)) {
            Some(Opening::ModelsTurn) => chat.take_first_turn().map(|()| None),
            Some(Opening::Wish(wish)) => cancel.check().and_then(|()| chat.grant(wish)),
            None => return Ok(None),
        };
        match done {
            Ok(None) => {}
            Err(error) if error.kind() != ErrorKind::Interrupted => chat.partner.show(Shown::Error(&error)),
            ending => return ending,
        }
    }
}

/// Where the work is to go is known only now. If it cannot go there, that wish is dropped.
fn commit_and_publish(run: &mut Run, proof: Proof) -> Result<Outcome> {
    match checked_destination(run) {
        Ok(destination) => run.destination = destination,
        Err(error) => {
            run.journal.adjust(|options| {
                options.publishing.pr = false;
                options.publishing.push = false;
            })?;
            return Err(error);
        }
    }
    let published = run.commit(proof).and_then(|commit| run.publish(&commit));
    end(run, published)
}

fn checked_destination(run: &Run) -> Result<Option<Destination>> {
    let State { start, options, .. } = run.journal.state();
    let branch = start.base_branch.as_deref();
    let found = destination(&run.session, &run.project, branch, &options.publishing)?;
    if let (Some(destination), None) = (&found, &start.follow_up) {
        destination.check(&run.project.store, &start.base, branch, None)?;
    }
    Ok(found)
}

/// `committed` is how the last commit ended. That stands while the work is still that commit's.
fn leave(run: &mut Run, committed: Option<Outcome>) -> Result<Outcome> {
    let state = run.journal.state();
    let store = &run.project.store;
    if let Some(outcome) = &state.outcome {
        return Ok(outcome.clone());
    }
    let of = |status, summary: &str| outcome::of(state, store, status, summary.into());
    let outcome = match (&state.outcome_before, committed) {
        (Some(untouched), _) => untouched.clone(),
        (_, Some(committed)) if existing_commit(state, store, &state.candidate.tree)?.is_some() => {
            Outcome { steps: state.spent.steps, usage: state.spent.usage, ..committed }
        }
        _ if state.is_unchanged() => of(Status::NoChange, "Nothing was changed."),
        _ => of(Status::Waiting, "The chat is kept, with its changes."),
    };
    Ok(close(run, outcome))
}
