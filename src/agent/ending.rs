use crate::types::{Error, Reason};

/// Why a run ends short of a published commit.
pub(crate) enum Ending {
    Planned,
    NoChange,
    Waiting,
    /// On the model's question.
    Blocked,
    /// With no reason, the checks failed on a ready-made change.
    Failed {
        reason: Option<Reason>,
        why: String,
    },
    Error(Error),
}

impl From<Error> for Ending {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}
