//! A model with others behind it, which take over for good when it fails.

use std::collections::VecDeque;

use super::interface::{Model, ModelError, Request};
use crate::types::{Cancel, Effort, ErrorKind, Event, Observer, Reply};

pub(super) struct Chain {
    pub current: Box<dyn Model>,
    pub waiting: VecDeque<Box<dyn Model>>,
}

impl Model for Chain {
    fn name(&self) -> &str {
        self.current.name()
    }

    fn window(&self) -> Option<u64> {
        self.current.window()
    }

    fn has_price(&self) -> bool {
        self.current.has_price()
    }

    fn set_effort(&mut self, effort: Option<Effort>) {
        self.waiting.iter_mut().chain([&mut self.current]).for_each(|model| model.set_effort(effort.clone()));
    }

    fn complete(
        &mut self,
        request: &Request<'_>,
        cancel: &Cancel,
        observer: &dyn Observer,
    ) -> Result<Reply, ModelError> {
        loop {
            let result = self.current.complete(request, cancel, observer);
            let Err(ModelError::Failed(error) | ModelError::BadCalls(error)) = &result else { return result };
            // A side request gives up early, and the run can do without it.
            if error.kind() == ErrorKind::Interrupted || request.step.is_none() {
                return result;
            }
            let Some(next) = self.waiting.pop_front() else { return result };
            let loses_price = self.current.has_price() && !next.has_price();
            let price = if loses_price { ", whose price is unknown" } else { "" };
            observer.see(Event::Warning(&format!("{error}\nGoing on with {}{price}.", next.name())));
            self.current = next;
        }
    }
}
