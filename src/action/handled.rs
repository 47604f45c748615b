use super::annotations::Annotation;
use crate::types::Outcome;

/// What came of an event.
pub(crate) enum Handled {
    /// The event starts nothing, for this reason.
    Skipped(String),
    /// The check stage lets the work begin.
    Admitted,
    Ran(Box<Outcome>),
    Verified(Box<Outcome>, Vec<Annotation>),
}
