//! The loop. The journal's state alone says what comes next, so a resumed run needs no path of its own.

use std::time::Duration;

use super::{Agent, Ending, briefing, repetition};
use crate::journal::{Nudge, Record, State};
use crate::model::{ModelError, Request};
use crate::prompts::{self, fill};
use crate::types::text::count;
use crate::types::{Event, Reason, Result};

impl Agent<'_, '_> {
    /// Writes the system prompt and the first message, unless the journal has them.
    pub fn brief(&mut self) -> Result<()> {
        if !self.journal.state().conversation.messages.is_empty() {
            return Ok(());
        }
        self.warn_if_crowded();
        let search = self.begin_search()?;
        let wait = self.prover.baseline_wait()?;
        let survey = self.survey(search)?;
        let baseline = self.baseline_news(wait)?;
        let budget = self.context_budget();
        self.journal.record(briefing::compose(
            self.journal.state(),
            &self.copy.store,
            survey,
            baseline.as_deref(),
            budget,
        )?)
    }

    /// Comes before [`Self::work`] in a checkout that was opened afresh.
    pub fn begin(&mut self) -> Result<()> {
        self.brief()?;
        self.keep_tests_frozen()?;
        self.store_attachments()?;
        self.store_briefing_again()
    }

    /// Goes on until the model says that it is done. What it repeated in its first `steps_before` steps is forgiven.
    pub fn work(&mut self, steps_before: u32) -> Result<(), Ending> {
        loop {
            self.cancel.check()?;
            let state = self.journal.state();
            if !state.conversation.open_calls().is_empty() {
                self.answer()?;
            } else if state.conversation.closing_reply().is_some() {
                if self.is_done()? {
                    return Ok(());
                }
            } else {
                check_limits(state, steps_before)?;
                self.ask()?;
            }
        }
    }

    fn ask(&mut self) -> Result<(), Ending> {
        self.require_disk_space()?;
        self.show_folder_rules()?;
        self.listen()?;
        if let Some(news) = self.baseline_news(Duration::ZERO)?
            && !self.journal.state().is_resumed
        {
            self.send_back(Nudge::Baseline, fill(prompts::BASELINE, &[("news", &news)]))?;
        }
        self.compact_if_full()?;
        let State { conversation, options, spent, .. } = self.journal.state();
        let number = conversation.steps + 1;
        self.observer.see(Event::Step { number, limit: options.limits.steps(), spent: &spent.usage });
        let request = Request {
            system: &conversation.system,
            messages: &conversation.context(),
            tools: &self.tools(),
            step: Some(spent.replies()),
        };
        let reply = std::thread::scope(|scope| {
            // A failure here shows again at the next load, once the reply is safe in the journal.
            scope.spawn(|| self.copy.load());
            self.model.complete(&request, self.cancel, self.observer)
        });
        match reply {
            Ok(reply) => Ok(self.journal.record(Record::Reply(reply))?),
            Err(ModelError::Overflow(_)) if self.shrink()? => Ok(()),
            Err(ModelError::Overflow(error) | ModelError::Failed(error)) => Err(error.into()),
            Err(ModelError::BadCalls(error)) => {
                Err(Ending::Failed { reason: Some(Reason::Stuck), why: error.to_string() })
            }
        }
    }
}

impl<M> Agent<'_, '_, M> {
    /// In a follow-up, what fails on the base is old news.
    pub(super) fn baseline_news(&mut self, timeout: Duration) -> Result<Option<String>> {
        let news = self.prover.baseline_news(timeout)?;
        Ok(if self.journal.state().start.follow_up.is_some() { None } else { news })
    }
}

pub(super) fn check_limits(state: &State, steps_before: u32) -> Result<(), Ending> {
    let limits = state.options.limits;
    let fail = |reason, why| Err(Ending::Failed { reason: Some(reason), why });
    if state.cannot_keep_max_cost() {
        let model = state.spent.models.last().map_or("", String::as_str);
        let why = format!(
            "--max-cost cannot be kept, since the cost of a reply from {model} is unknown. Give its price under \
             [models.\"{model}\"] in config.toml, or start a run without the limit."
        );
        fail(Reason::CostLimit, why)
    } else if state.is_over_cost() {
        fail(Reason::CostLimit, format!("The limit of ${} was reached.", limits.cost()))
    } else if state.conversation.steps >= limits.steps() {
        fail(Reason::StepLimit, format!("The limit of {} was reached.", count(limits.steps() as usize, "step")))
    } else if (state.spent.steps > steps_before || state.is_settled) && repetition::is_stuck(state) {
        fail(Reason::Stuck, "The model kept repeating itself.".into())
    } else {
        Ok(())
    }
}
