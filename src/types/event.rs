use super::{PlanStep, Usage};

/// Progress. The library never prints; it tells an [`Observer`].
#[derive(Debug, Clone, Copy)]
pub(crate) enum Event<'a> {
    /// An empty one only leaves the screen on a clean line.
    Note(&'a str),
    Warning(&'a str),
    /// A request to the model begins. `spent` is the run's total so far.
    Step {
        number: u32,
        limit: u32,
        spent: &'a Usage,
    },
    /// A piece of the model's reply, as it arrives.
    Text(&'a str),
    Call {
        tool: &'a str,
        subject: &'a str,
    },
    Plan(&'a [PlanStep]),
    /// A change that is about to be decided.
    Diff(&'a str),
    CheckStarted {
        command: &'a str,
        on: &'a str,
    },
    /// The last line that the running check printed.
    CheckProgress(&'a str),
    CheckEnded {
        passed: bool,
        /// Whether some of its tests failed to load.
        has_unloaded: bool,
        summary: &'a str,
    },
}

pub(crate) trait Observer: Send + Sync {
    fn see(&self, event: Event<'_>);
}

/// Nobody is watching.
impl Observer for () {
    fn see(&self, _: Event<'_>) {}
}
