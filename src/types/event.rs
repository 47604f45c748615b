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
    /// What a person typed during the turn goes to the model now.
    Heard(&'a str),
    /// A change that is about to be decided.
    Diff(&'a str),
    CheckStarted {
        command: &'a str,
        on: &'a str,
    },
    /// A piece of what the running command, check or worker prints. It is not redacted.
    Output(&'a [u8]),
    /// All that one printed, once it has ended.
    Printed(&'a str),
    Exited {
        succeeded: bool,
        /// As in `exit 1`.
        ending: &'a str,
    },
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
