use serde::{Deserialize, Serialize};

use super::Image;

/// A file that was uploaded to an issue or a comment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attachment {
    /// The end of its address.
    pub name: String,
    pub content: Attached,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Attached {
    Text(String),
    Picture(Image),
    /// Why not, as in "it is gone".
    Unread(String),
}

impl Attachment {
    /// Its name and the cause, if it could not be read.
    pub fn fault(&self) -> Option<String> {
        if let Attached::Unread(why) = &self.content { Some(format!("{} ({why})", self.name)) } else { None }
    }
}
