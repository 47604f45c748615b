use serde::{Deserialize, Serialize};

/// Who wrote a mailed patch, and what they said of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mail {
    pub author: String,
    pub email: String,
    /// Empty if the mail has none.
    pub date: String,
    pub subject: String,
    pub body: String,
}
