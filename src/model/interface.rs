//! What the rest of the program asks of any model.

use crate::types::{Cancel, Effort, Error, Message, Observer, Reply, Result, ToolSpec};

pub(crate) struct Request<'a> {
    pub system: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    /// The index, from 0, of the main loop's step. `None` for a side request, which is not retried for long.
    pub step: Option<u32>,
}

#[derive(Debug)]
pub(crate) enum ModelError {
    /// The request is too large for the model. A smaller one may work.
    Overflow(Error),
    /// The server could not read the calls that the model wrote, however often it was asked. That is no outage.
    BadCalls(Error),
    Failed(Error),
}

impl From<Error> for ModelError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(crate) trait Model: Send {
    /// `provider:name`.
    fn name(&self) -> &str;

    /// How many tokens a request may have, with the reply's share already taken off. `None` if that is unknown.
    fn window(&self) -> Option<u64> {
        None
    }

    /// Whether its replies will say what they cost.
    fn has_price(&self) -> bool {
        false
    }

    /// For the steps from here on. With none, the provider decides.
    fn set_effort(&mut self, _: Option<Effort>) {}

    /// The model's next turn. Its text is shown to `observer` as it arrives, and retries are told as warnings.
    fn complete(
        &mut self,
        request: &Request<'_>,
        cancel: &Cancel,
        observer: &dyn Observer,
    ) -> Result<Reply, ModelError>;
}
