use serde::{Deserialize, Serialize};

use super::secrets::redact;

/// Something that needs a yes before it takes effect.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Approval {
    /// A unified diff that has passed the scope and syntax gates.
    Diff(String),
    /// A shell command that is not plainly read-only.
    Command(String),
}

impl Approval {
    /// The journal keeps an approval without its secrets, so that is how two are compared.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Diff(a), Self::Diff(b)) | (Self::Command(a), Self::Command(b)) => redact(a) == redact(b),
            _ => false,
        }
    }
}

/// The answer to an [`Approval`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// Yes to this one.
    Approve,
    /// Yes to this one and to all that follow in this run.
    ApproveAll,
    /// Yes, but to this unified diff in place of the one that was shown. It meets the same gates.
    Amend(String),
    /// No, with a reason for the model.
    Reject(String),
    /// Not now: the run ends as `waiting`, and `agent resume` decides.
    Wait,
}

pub(crate) trait Approver: Send + Sync {
    fn decide(&mut self, approval: &Approval) -> Decision;

    /// A yes or no that only a person can give, since it lifts a guard. `None` is no answer.
    fn confirms(&self, _description: &str, _question: &str) -> Option<bool> {
        None
    }
}

/// The lock is never contended. It only lets the gate be shared by the calls that read.
impl<F: FnMut(&Approval) -> Decision + Send> Approver for std::sync::Mutex<F> {
    fn decide(&mut self, approval: &Approval) -> Decision {
        self.get_mut().map_or(Decision::Wait, |decide| decide(approval))
    }
}

/// Whoever answers the model's questions.
pub(crate) trait Answerer: Send + Sync {
    /// `None` ends the run as `blocked`.
    fn answer(&self, question: &str) -> Option<String>;

    /// What they have said unasked since the last call.
    fn interjections(&self) -> Vec<String> {
        Vec::new()
    }
}

impl<F: FnMut(&str) -> Option<String> + Send> Answerer for std::sync::Mutex<F> {
    fn answer(&self, question: &str) -> Option<String> {
        self.lock().ok()?(question)
    }
}
