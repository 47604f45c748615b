//! A chat in its workplace, and the turns that the model takes there.

use super::hand_edits::HandEdits;
use super::partner::{Partner, Shown};
use crate::agent::{self, Agent, Ending};
use crate::journal::Record;
use crate::prompts::{self, fill};
use crate::task::author::Author;
use crate::task::resume::keep_private_work_private;
use crate::task::workplace::Workplace;
use crate::task::{Run, uncommitted};
use crate::types::{Cancel, Error, Publishing, Result, limits};

pub(super) struct Chat<'a> {
    pub place: Workplace<'a>,
    pub author: &'a mut dyn Author,
    pub partner: &'a mut dyn Partner,
    pub hand_edits: &'a mut HandEdits,
    resumed_with: &'a Publishing,
    /// Why the last turn ended before the model had finished, if it did.
    unfinished: Option<Ending>,
}

impl<'a> Chat<'a> {
    pub fn open(
        run: &'a mut Run,
        cancel: &'a Cancel,
        partner: &'a mut dyn Partner,
        hand_edits: &'a mut HandEdits,
    ) -> Result<Self> {
        hand_edits.folder = run.project.store.repo.folder_of(&run.session.dir);
        let mut place = Workplace::open(&mut run.session, &run.project, &mut run.journal, cancel)?;
        place.gate.approvals.decided = run.decided.take();
        uncommitted::require_approval(&mut place)?;
        run.author.begin(&mut place)?;
        hand_edits.begin(&mut place)?;
        Ok(Self {
            place,
            author: &mut *run.author,
            partner,
            hand_edits,
            resumed_with: &run.resumed_with,
            unfinished: None,
        })
    }

    pub fn agent(&mut self) -> Result<Agent<'_, 'a>> {
        let model = self.author.model().ok_or_else(|| Error::outside("this run has no model"))?;
        Ok(self.place.agent(model))
    }

    /// Comes before anything is added to the conversation. A run that is only looked at stays what it was.
    pub fn join(&mut self) -> Result<()> {
        if !self.place.journal.state().options.chat {
            let mut publishing = self.place.journal.state().options.publishing.clone();
            keep_private_work_private(self.place.journal.state(), &mut publishing);
            publishing.pr |= self.resumed_with.pr;
            publishing.push |= self.resumed_with.push;
            self.place.journal.adjust(|options| options.publishing = publishing)?;
            self.place.journal.record(Record::Joined { text: fill(prompts::JOINED, &[]) })?;
        }
        self.agent()?.brief()?;
        self.place.copy.load()
    }

    /// [`Self::join`], in place of whatever the model was about to do.
    pub fn interrupt(&mut self) -> Result<()> {
        self.join()?;
        agent::break_off(self.place.journal)
    }

    /// The turn that answers the message with which the run began, or what `agent resume` has brought.
    pub fn take_first_turn(&mut self) -> Result<()> {
        let state = self.place.journal.state();
        if state.spent.steps > 0 {
            return self.take_turn();
        }
        let text = state.task().to_owned();
        self.while_waiting(|chat| {
            chat.agent()?.brief()?;
            chat.hand_edits.take_mentioned(&mut chat.place, &text)?;
            chat.agent()?.show_mentioned_files(&text)?;
            chat.work()
        })
    }

    pub fn say(&mut self, text: &str, plan: bool) -> Result<()> {
        limits::TASK.check("the message", text.len() as u64)?;
        self.while_waiting(|chat| {
            chat.join()?;
            if agent::is_an_answer(chat.place.journal.state(), plan) {
                chat.hand_edits.take_saved(&mut chat.place)?;
                agent::answer(chat.place.journal, text)?;
                return chat.work();
            }
            agent::break_off(chat.place.journal)?;
            chat.hand_edits.take_saved(&mut chat.place)?;
            chat.hand_edits.take_mentioned(&mut chat.place, text)?;
            agent::say(chat.place.journal, text, plan)?;
            chat.agent()?.show_mentioned_files(text)?;
            chat.work()
        })
    }

    pub fn take_turn(&mut self) -> Result<()> {
        self.while_waiting(Self::work)
    }

    /// For a turn that nobody watches.
    pub fn require_finished_turn(&mut self) -> Result<(), Ending> {
        self.unfinished.take().map_or(Ok(()), Err)
    }

    fn while_waiting(&mut self, turn: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let tree_before = self.place.journal.state().candidate.tree.clone();
        self.partner.is_waiting(true);
        let ended = turn(self);
        self.partner.is_waiting(false);
        ended?;
        self.show_ending();
        let state = self.place.journal.state();
        if state.candidate.tree != tree_before {
            let changes = self.place.copy.store.changes(&state.start.start_tree, &state.candidate.tree)?;
            self.partner.show(Shown::Changed(&changes.into_iter().map(|change| change.path).collect::<Vec<_>>()));
        }
        Ok(())
    }

    fn work(&mut self) -> Result<()> {
        let steps_before = self.place.journal.state().spent.steps;
        self.agent()?.begin()?;
        self.unfinished = match self.agent()?.work(steps_before) {
            Err(Ending::Error(error)) => return Err(error),
            Err(Ending::Planned) if !self.place.journal.state().options.plan => None,
            ended => ended.err(),
        };
        Ok(())
    }

    fn show_ending(&mut self) {
        let state = self.place.journal.state();
        let reply = state.conversation.closing_reply().map_or("", |reply| &reply.text);
        match &self.unfinished {
            Some(Ending::Failed { why, .. }) => self.partner.show(Shown::Note(why)),
            Some(Ending::Blocked) => {
                let question = agent::open_question(state).unwrap_or_default();
                self.partner.show(Shown::Note(&format!("The model asks: {question}")));
            }
            Some(Ending::Waiting) => {
                let way = if self.place.attended { "" } else { " --yes approves without a terminal." };
                self.partner.show(Shown::Note(&format!("That was not approved, so it was not done.{way}")));
            }
            Some(Ending::Planned) => {
                self.partner.show(Shown::Reply(reply));
                self.partner.show(Shown::Planned);
            }
            _ => self.partner.show(Shown::Reply(reply)),
        }
    }
}
