use crate::types::{Approval, Error, Result, TreeId};

/// Why a call did not take effect.
#[derive(Debug)]
pub(crate) enum Stop {
    /// A mistake that the model can correct.
    Refused(String),
    /// A person or the policy hook said no.
    Rejected(String),
    /// Nobody can decide now. `tree` is the change that waits, where it is already made.
    Wait {
        approval: Approval,
        tree: Option<TreeId>,
    },
    Failed(Error),
}

impl Stop {
    pub(super) fn rejected_by_user() -> Self {
        Self::Rejected("The user rejected this.".into())
    }

    /// What the model is told, unless the run cannot go on.
    pub fn into_words(self) -> Result<String> {
        match self {
            Self::Refused(why) | Self::Rejected(why) => Ok(why),
            Self::Wait { .. } => Ok("This needs an approval, and nobody is there to give one.".into()),
            Self::Failed(error) => Err(error),
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<crate::edit::Refusal> for Stop {
    fn from(refusal: crate::edit::Refusal) -> Self {
        Self::Refused(refusal.0)
    }
}
