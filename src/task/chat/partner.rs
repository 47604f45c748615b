//! The person in a chat: what they can ask for, and what they are shown.

use crate::types::{Effort, Error, Outcome, PlanStep};

pub(crate) enum Wish {
    /// With `plan`, the turn only reads.
    Say {
        text: String,
        plan: bool,
    },
    /// A shell command, for the private checkout.
    Run(String),
    Diff,
    Undo,
    Plan,
    Test,
    Apply,
    /// With no paths, all that was left out.
    Take(Vec<String>),
    Compact,
    Cost,
    /// With nothing, these two only tell.
    Model(Option<String>),
    Effort(Option<Effort>),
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
    /// There is a plan, and nothing of it has been carried out.
    Planned,
    /// The files that the work changes, once a turn has changed some.
    Changed(&'a [String]),
    Outcome(&'a Outcome),
    Error(&'a Error),
}

pub(crate) trait Partner {
    /// `None` once they leave.
    fn wish(&mut self) -> Option<Wish>;

    fn show(&mut self, shown: Shown<'_>);

    /// Told when the model begins a turn and when that has ended.
    fn is_waiting(&mut self, _is_waiting: bool) {}
}

/// Nobody is there.
impl Partner for () {
    fn wish(&mut self) -> Option<Wish> {
        None
    }

    fn show(&mut self, _: Shown<'_>) {}
}
