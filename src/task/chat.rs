//! A conversation: the same loop and gates, with a person in place of the harness's turns.

use super::resume::{Resumption, old_run};
use super::run::Run;
use super::{Session, outcome, prepare};
use crate::agent::{Agent, Ending, prove};
use crate::git::Repo;
use crate::journal::{Nudge, Record, Runs, State};
use crate::prompts::{self, fill};
use crate::publish::Destination;
use crate::types::text::count;
use crate::types::{Error, ErrorKind, Options, Outcome, PlanStep, Result, Status, Work, limits};

pub(crate) enum Wish {
    /// With `plan`, the turn only reads.
    Say {
        text: String,
        plan: bool,
    },
    Diff,
    Undo,
    Plan,
    Test,
    Compact,
    Cost,
    Commit {
        title: Option<String>,
        pr: bool,
    },
}

pub(crate) enum Shown<'a> {
    Note(&'a str),
    /// It has been streamed to the observer already.
    Reply(&'a str),
    Diff(&'a str),
    Plan(&'a [PlanStep]),
    Outcome(&'a Outcome),
    Error(&'a Error),
}

/// The person.
pub(crate) trait Partner {
    /// `None` once they leave.
    fn wish(&mut self) -> Option<Wish>;
    fn show(&mut self, shown: Shown<'_>);
}

impl Session {
    /// The chat to go on with: the run of that name, or else the latest here if `is_wanted`.
    pub fn earlier_chat(&self, name: Option<&str>, is_wanted: impl Fn(&State) -> bool) -> Result<Option<String>> {
        let runs = Runs(self.home()?.runs());
        let id = match name {
            Some(name) => Some(runs.find(name)?),
            None => runs.ids(Some(&Repo::discover(&self.dir, &self.cancel)?.root)).into_iter().next(),
        };
        let state = id.and_then(|id| State::of(&runs.read(&id).ok()?).ok());
        Ok(state
            .filter(|state| state.options.chat && (name.is_some() || is_wanted(state)))
            .map(|state| state.start.run))
    }

    /// The latest run here, if it is a chat on the present commit that has not ended in a commit of its own.
    pub fn open_chat(&self) -> Result<Option<String>> {
        let is_done = |state: &State| {
            state.outcome.as_ref().is_some_and(|end| matches!(end.status, Status::Verified | Status::NeedsReview))
        };
        let head = Repo::discover(&self.dir, &self.cancel)?.commit_of("HEAD")?;
        self.earlier_chat(None, |state| !is_done(state) && head.as_ref() == Some(&state.start.base))
    }

    /// Returns how the run stands when the person leaves. `None` if they said nothing.
    pub fn chat(
        self,
        resumption: Option<Resumption>,
        options: Options,
        partner: &mut dyn Partner,
    ) -> Result<Option<Outcome>> {
        let (mut run, mut is_due) = match resumption {
            Some(resumption) => {
                let run = old_run(self, &resumption, options)?;
                let state = run.journal.state();
                let so_far = count(state.steps as usize, "step");
                partner.show(Shown::Note(&format!(
                    "Going on with chat {}, after {so_far}. `agent chat --new` starts afresh.",
                    state.start.run
                )));
                (run, false)
            }
            None => {
                let Some((text, plan)) = first_words(partner) else { return Ok(None) };
                let options = Options { chat: true, plan, ..options };
                (prepare::new_run(self, Work::Task { text }.into(), options, None)?, true)
            }
        };
        let cancel = run.session.cancel.clone();
        loop {
            let talked = run.with_agent(None, &cancel, |agent| talk(agent, partner, std::mem::take(&mut is_due)));
            let result = match talked {
                Ok(Some(proved)) => run.publish_from_chat(proved),
                Ok(None) => return Ok(Some(run.leave())),
                Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
                Err(error) => return Err(error),
            };
            match result {
                Ok(outcome) => partner.show(Shown::Outcome(&outcome)),
                // A command may have been stopped halfway, so the checkout is loaded again.
                Err(error) if error.kind() == ErrorKind::Interrupted => partner.show(Shown::Note("Stopped.")),
                Err(error) => partner.show(Shown::Error(&error)),
            }
            cancel.reset();
        }
    }
}

fn first_words(partner: &mut dyn Partner) -> Option<(String, bool)> {
    loop {
        match partner.wish()? {
            Wish::Say { text, plan } => return Some((text, plan)),
            _ => partner.show(Shown::Note("Nothing has happened yet. Say what you want.")),
        }
    }
}

/// Goes on until the person leaves, or there is a proved change to publish.
fn talk(agent: &mut Agent<'_, '_>, partner: &mut dyn Partner, mut is_due: bool) -> Result<Option<Ending>> {
    loop {
        let done = if std::mem::take(&mut is_due) {
            take_turn(agent, partner).map(|()| None)
        } else {
            let Some(wish) = partner.wish() else { return Ok(None) };
            agent.cancel.check().and_then(|()| grant(wish, agent, partner))
        };
        match done {
            Ok(None) => {}
            Err(error) if error.kind() != ErrorKind::Interrupted => partner.show(Shown::Error(&error)),
            ending => return ending,
        }
    }
}

fn take_turn(agent: &mut Agent<'_, '_>, partner: &mut dyn Partner) -> Result<()> {
    match agent.work()? {
        Ending::Failed { why, .. } => partner.show(Shown::Note(&why)),
        Ending::Waiting => {
            partner.show(Shown::Note("That was not approved, so it was not done. --yes approves without a terminal."))
        }
        _ => partner.show(Shown::Reply(agent.journal.state().closing_reply().map_or("", |reply| &reply.text))),
    }
    Ok(())
}

fn grant(wish: Wish, agent: &mut Agent<'_, '_>, partner: &mut dyn Partner) -> Result<Option<Ending>> {
    agent.brief()?;
    agent.gate.load()?;
    let state = agent.journal.state();
    let note = match wish {
        Wish::Say { text, plan } => {
            limits::TASK.check("the message", text.len() as u64)?;
            agent.break_off()?;
            let text = if plan { format!("{text}\n\n{}", fill(prompts::PLAN_ONLY, &[])) } else { text };
            agent.journal.record(Record::Said { text, plan })?;
            return take_turn(agent, partner).map(|()| None);
        }
        Wish::Diff | Wish::Commit { .. } if state.tree == state.start.start_tree => "Nothing has been changed.".into(),
        Wish::Diff => {
            partner.show(Shown::Diff(&String::from_utf8_lossy(
                &agent.gate.store.patch(&state.start.start_tree, &state.tree)?,
            )));
            return Ok(None);
        }
        Wish::Plan if state.plan.is_empty() => {
            "There is no plan yet. `/plan TEXT` makes one, and changes nothing.".into()
        }
        Wish::Plan => {
            partner.show(Shown::Plan(&state.plan));
            return Ok(None);
        }
        Wish::Cost => format!("{}, {}", count(state.steps as usize, "step"), state.usage),
        Wish::Undo => match state.tree_before_last_change().map(str::to_owned) {
            Some(tree) => {
                agent.break_off()?;
                agent.gate.return_to(&tree)?;
                agent.journal.record(Record::Undone { tree, text: fill(prompts::UNDONE, &[]) })?;
                "The last turn's changes are undone.".into()
            }
            None => "There is nothing to undo.".into(),
        },
        Wish::Compact => {
            agent.break_off()?;
            if agent.compact_now()? { "Compacted." } else { "There is nothing to compact." }.into()
        }
        Wish::Test => match check(agent)? {
            Ok(Ending::Proved(proof)) => outcome::findings(proof.report()).join("\n"),
            Ok(_) => "That was not approved.".into(),
            Err(failure) => failure,
        },
        Wish::Commit { title, pr } => {
            let options = Options { title, pr: pr || state.options.pr, ..state.options.clone() };
            match check(agent)? {
                Ok(proved @ Ending::Proved(_)) => {
                    return agent
                        .journal
                        .record(Record::Adjusted { options: Box::new(options) })
                        .map(|()| Some(proved));
                }
                Ok(_) => "That was not approved, so nothing was committed.".into(),
                Err(failure) => format!("{failure}\nNothing was committed."),
            }
        }
    };
    partner.show(Shown::Note(&note));
    Ok(None)
}

/// Runs the proof. The model finds a failure in its history at its next turn.
fn check(agent: &mut Agent<'_, '_>) -> Result<Result<Ending, String>> {
    agent.break_off()?;
    agent.gate.read_only = false;
    let why = match prove(agent.journal, agent.gate, agent.prover)? {
        Ending::Failed { why, .. } => why,
        other => return Ok(Ok(other)),
    };
    let text = fill(prompts::CHECKS_FAILED, &[("failure", &why)]);
    agent.journal.record(Record::Nudged { why: Nudge::ChecksFailed, text }).map(|()| Err(why))
}

impl Run {
    /// Where the work is to go is known only now. If it cannot go there, that wish is dropped.
    fn publish_from_chat(&mut self, proved: Ending) -> Result<Outcome> {
        let (State { start, options, .. }, session) = (self.journal.state(), &self.session);
        let branch = start.base_branch.as_deref();
        let found =
            Destination::find(&self.store, branch, options, &self.settings.env, session.attended, &session.cancel);
        let check = |found: Option<Destination>| {
            found.iter().try_for_each(|to| to.check(&self.store, &start.base, branch, None)).map(|()| found)
        };
        match found.and_then(check) {
            Ok(destination) => self.destination = destination,
            Err(error) => {
                let options = Box::new(Options { pr: false, push: false, ..options.clone() });
                self.journal.record(Record::Adjusted { options })?;
                return Err(error);
            }
        }
        self.end(Ok(proved))
    }

    fn leave(&mut self) -> Outcome {
        let state = self.journal.state();
        let (status, summary) = match &state.outcome {
            Some(outcome) => return outcome.clone(),
            None if state.tree == state.start.start_tree => (Status::NoChange, "Nothing was changed."),
            None => (Status::Waiting, "The chat is kept, with its changes."),
        };
        self.close(outcome::of(state, &self.store, status, summary.into()))
    }
}
