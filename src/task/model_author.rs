//! A model as the author.

use super::author::Author;
use super::servers;
use super::workplace::Workplace;
use crate::agent::Ending;
use crate::model::Model;
use crate::tools;
use crate::types::{Message, Result};

pub(super) struct ModelAuthor {
    model: Box<dyn Model>,
    /// For every attempt after the first.
    stronger: Option<Box<dyn Model>>,
    /// The steps that the run had taken when this process began the attempt.
    steps_before: u32,
    has_begun: bool,
}

impl ModelAuthor {
    pub fn new(model: Box<dyn Model>, stronger: Option<Box<dyn Model>>) -> Self {
        Self { model, stronger, steps_before: 0, has_begun: false }
    }
}

impl Author for ModelAuthor {
    fn name(&self) -> Option<&str> {
        Some(self.model.name())
    }

    fn begin(&mut self, place: &mut Workplace<'_>) -> Result<()> {
        let state = place.journal.state();
        self.steps_before = state.spent.steps;
        self.has_begun = false;
        if state.attempt() > 1
            && !state.is_settled
            && let Some(stronger) = self.stronger.take()
        {
            self.model = stronger;
        }
        self.model.set_effort(place.effort());
        let approver = if state.options.yes { None } else { place.gate.approvals.approver.as_deref().map(Box::as_ref) };
        place.servers =
            servers::start(&place.workspace, &place.project.settings, approver, place.observer, place.cancel)?;
        Ok(())
    }

    fn work(&mut self, place: &mut Workplace<'_>) -> Result<(), Ending> {
        let mut agent = place.agent(&mut *self.model);
        if !self.has_begun {
            agent.begin()?;
            self.has_begun = true;
        }
        agent.work(self.steps_before)
    }

    fn unintended(&self, place: &Workplace<'_>, paths: &[String]) -> Vec<String> {
        let mut paths = paths.to_vec();
        for message in &place.journal.state().conversation.messages {
            let Message::Assistant(reply) = message else { continue };
            for edited in reply.calls.iter().filter_map(tools::edited_path).flat_map(|path| place.copy.locate(path)) {
                paths.retain(|path| *path != edited.name);
            }
        }
        paths
    }

    fn model(&mut self) -> Option<&mut dyn Model> {
        Some(&mut *self.model)
    }

    fn replace_model(&mut self, model: Box<dyn Model>) {
        self.model = model;
        self.stronger = None;
    }
}
