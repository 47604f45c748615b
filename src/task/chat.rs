//! A conversation: the same loop and gates, with a person in place of the harness's turns.

use super::ending::{close, end};
use super::moved_base::{self, Standing};
use super::prepare::{destination, new_run};
use super::prove::{Verdict, measure_unpinned, prove};
use super::resume::{Resumption, old_run};
use super::worker::Worker;
use super::workplace::Workplace;
use super::{Run, Session, outcome, runs_in, uncommitted, wording};
use crate::agent::{self, Agent, Ending};
use crate::journal::{Nudge, Record, Runs, State};
use crate::prompts::{self, fill};
use crate::proof::Proof;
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
    let is_done = |end: &Outcome| matches!(end.status, Status::Verified | Status::NeedsReview);
    let head = session.repo()?.commit_of("HEAD")?;
    let is_open =
        |state: &State| !state.outcome.as_ref().is_some_and(is_done) && head.as_ref() == Some(&state.start.base);
    Ok(earlier_chat(session, None)?.filter(is_open))
}

/// Returns how the run stands when the person leaves. `None` if they said nothing.
pub(crate) fn chat(
    session: Session,
    resumption: Option<Resumption>,
    options: Options,
    partner: &mut dyn Partner,
) -> Result<Option<Outcome>> {
    let mut is_models_turn = resumption.as_ref().is_none_or(|resumption| resumption.answer.is_some());
    let mut run = match resumption {
        Some(resumption) => {
            let run = old_run(session, resumption, options)?;
            let State { start, spent, .. } = run.journal.state();
            let so_far = count(spent.steps as usize, "step");
            let note = format!("Going on with chat {}, after {so_far}. `agent chat --new` starts afresh.", start.run);
            partner.show(Shown::Note(&note));
            run
        }
        None => loop {
            match partner.wish() {
                Some(Wish::Say { text, plan }) => {
                    break new_run(session, Work::Task { text }.into(), Options { chat: true, plan, ..options })?;
                }
                Some(_) => partner.show(Shown::Note("Nothing has happened yet. Say what you want.")),
                None => return Ok(None),
            }
        },
    };
    loop {
        let result = match talk(&mut run, partner, std::mem::take(&mut is_models_turn)) {
            Ok(Some(proof)) => commit_and_publish(&mut run, proof),
            Ok(None) => return Ok(Some(leave(&mut run))),
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
            Err(error) => return Err(error),
        };
        match result {
            Ok(outcome) => partner.show(Shown::Outcome(&outcome)),
            // A command may have been stopped halfway, so the checkout is loaded again.
            Err(error) if error.kind() == ErrorKind::Interrupted => partner.show(Shown::Note("Stopped.")),
            Err(error) => partner.show(Shown::Error(&error)),
        }
        run.session.cancel.reset();
    }
}

/// Goes on until the person leaves, or there is a proved change to publish.
fn talk(run: &mut Run, partner: &mut dyn Partner, mut is_models_turn: bool) -> Result<Option<Proof>> {
    let cancel = run.session.cancel.clone();
    let place = Workplace::open(&mut run.session, &run.project, &mut run.journal, &cancel)?;
    let mut chat = Chat { place, worker: &mut *run.worker, partner };
    uncommitted::require_approval(&mut chat.place)?;
    chat.worker.begin(&mut chat.place)?;
    loop {
        let done = if std::mem::take(&mut is_models_turn) {
            chat.take_turn().map(|()| None)
        } else {
            let Some(wish) = chat.partner.wish() else { return Ok(None) };
            cancel.check().and_then(|()| chat.grant(wish))
        };
        match done {
            Ok(None) => {}
            Err(error) if error.kind() != ErrorKind::Interrupted => chat.partner.show(Shown::Error(&error)),
            ending => return ending,
        }
    }
}

struct Chat<'a> {
    place: Workplace<'a>,
    worker: &'a mut dyn Worker,
    partner: &'a mut dyn Partner,
}

impl<'a> Chat<'a> {
    fn agent(&mut self) -> Result<Agent<'_, 'a>> {
        let model = self.worker.model().ok_or_else(|| Error::outside("this run has no model"))?;
        Ok(self.place.agent(model))
    }

    fn take_turn(&mut self) -> Result<()> {
        let steps_before = self.place.journal.state().spent.steps;
        self.agent()?.begin()?;
        let ended = self.agent()?.work(steps_before);
        let reply = self.place.journal.state().conversation.closing_reply();
        match ended {
            Err(Ending::Error(error)) => return Err(error),
            Err(Ending::Failed { why, .. }) => self.partner.show(Shown::Note(&why)),
            Err(Ending::Blocked) => {
                let question = agent::open_question(self.place.journal.state()).unwrap_or_default();
                self.partner.show(Shown::Note(&format!("The model asks: {question}")));
            }
            Err(Ending::Waiting) => {
                let note = "That was not approved, so it was not done. --yes approves without a terminal.";
                self.partner.show(Shown::Note(note));
            }
            _ => self.partner.show(Shown::Reply(reply.map_or("", |reply| &reply.text))),
        }
        Ok(())
    }

    /// Gives a proof once there is one to publish.
    fn grant(&mut self, wish: Wish) -> Result<Option<Proof>> {
        self.agent()?.brief()?;
        self.place.copy.load()?;
        let state = self.place.journal.state();
        let note = match wish {
            Wish::Say { text, plan: false } if agent::open_question(state).is_some() => {
                agent::answer(self.place.journal, &text)?;
                self.take_turn()?;
                return Ok(None);
            }
            Wish::Say { text, plan } => {
                limits::TASK.check("the message", text.len() as u64)?;
                self.agent()?.break_off()?;
                let text = if plan { format!("{text}\n\n{}", fill(prompts::PLAN_ONLY, &[])) } else { text };
                self.place.journal.record(Record::Said { text, plan })?;
                self.take_turn()?;
                return Ok(None);
            }
            Wish::Diff | Wish::Commit { .. } if state.is_unchanged() => "Nothing has been changed.".into(),
            Wish::Diff => {
                let patch = self.place.copy.store.patch(&state.start.start_tree, &state.candidate.tree)?;
                self.partner.show(Shown::Diff(&String::from_utf8_lossy(&patch)));
                return Ok(None);
            }
            Wish::Plan if state.conversation.plan.is_empty() => {
                "There is no plan yet. `/plan TEXT` makes one, and changes nothing.".into()
            }
            Wish::Plan => {
                self.partner.show(Shown::Plan(&state.conversation.plan));
                return Ok(None);
            }
            Wish::Cost => format!("{}, {}", count(state.spent.steps as usize, "step"), state.spent.usage),
            Wish::Undo => match state.tree_before_last_change().cloned() {
                Some(tree) => {
                    self.agent()?.break_off()?;
                    self.place.copy.return_to(&tree)?;
                    self.place.journal.record(Record::Undone { tree, text: fill(prompts::UNDONE, &[]) })?;
                    "The last turn's changes are undone.".into()
                }
                None => "There is nothing to undo.".into(),
            },
            Wish::Compact => {
                self.agent()?.break_off()?;
                if self.agent()?.compact_now()? { "Compacted." } else { "There is nothing to compact." }.into()
            }
            Wish::Test => match self.check()? {
                Some(Verdict::Proved(proof)) => outcome::findings(proof.report()).join("\n"),
                Some(Verdict::Refuted(report)) => report.failure.unwrap_or_default(),
                None => "That was not approved.".into(),
            },
            Wish::Commit { title, pr } => match self.check()? {
                Some(Verdict::Proved(proof)) => {
                    self.place.journal.adjust(|options| {
                        options.publishing.title = title;
                        options.publishing.pr |= pr;
                    })?;
                    let (Standing::Settled(proof) | Standing::Merging(proof)) =
                        moved_base::keep_up(&mut self.place, self.worker, proof)?;
                    match wording::refusal(&mut self.place, &proof)? {
                        Some(why) => format!("{why}\nNothing was committed. `/commit TITLE` gives another subject."),
                        None => return measure_unpinned(&mut self.place, proof).map(Some),
                    }
                }
                Some(Verdict::Refuted(report)) => {
                    format!("{}\nNothing was committed.", report.failure.unwrap_or_default())
                }
                None => "That was not approved, so nothing was committed.".into(),
            },
        };
        self.partner.show(Shown::Note(&note));
        Ok(None)
    }

    /// Runs the proof. The model finds a failure in its history at its next turn. `None` if an approval was lacking.
    fn check(&mut self) -> Result<Option<Verdict>> {
        self.agent()?.break_off()?;
        self.place.gate.read_only = false;
        let verdict = match prove(&mut self.place, self.worker) {
            Ok(verdict) => verdict,
            Err(Ending::Error(error)) => return Err(error),
            Err(_) => return Ok(None),
        };
        if let Some(failure) = &verdict.report().failure {
            let text = fill(prompts::CHECKS_FAILED, &[("failure", failure)]);
            self.place.journal.record(Record::Nudged { why: Nudge::ChecksFailed, text })?;
        }
        Ok(Some(verdict))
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
    if let Some(destination) = &found {
        destination.check(&run.project.store, &start.base, branch, None)?;
    }
    Ok(found)
}

fn leave(run: &mut Run) -> Outcome {
    let state = run.journal.state();
    let of = |status, summary: &str| outcome::of(state, &run.project.store, status, summary.into());
    let outcome = match &state.outcome {
        Some(outcome) => return outcome.clone(),
        None if state.is_unchanged() => of(Status::NoChange, "Nothing was changed."),
        None => of(Status::Waiting, "The chat is kept, with its changes."),
    };
    close(run, outcome)
}
