//! How the model gets the files that are attached to its issue.

use super::Agent;
use crate::journal::State;
use crate::types::text::{clip, fenced};
use crate::types::{Attached, Attachment, Result};

/// For all the logs together. The rest is a search away.
const SHOWN_BYTES: usize = 4000;

impl<M> Agent<'_, '_, M> {
    /// The scratch folder does not last from one process to the next.
    pub(super) fn store_attachments(&mut self) -> Result<()> {
        for (index, attachment) in self.journal.state().start.thread.attachments.iter().enumerate() {
            if let Attached::Text(text) = &attachment.content {
                self.copy.load()?;
                self.copy.write_scratch(&file_name(index), text.as_bytes());
            }
        }
        Ok(())
    }
}

/// Paragraphs for the first message, which has the pictures too.
pub(super) fn in_words(state: &State) -> Vec<String> {
    let attachments = &state.start.thread.attachments;
    let logs = attachments.iter().filter(|attachment| matches!(attachment.content, Attached::Text(_))).count();
    let share = SHOWN_BYTES / logs.max(1);
    let paragraph = |(index, Attachment { name, content }): (usize, &Attachment)| match content {
        Attached::Text(text) => {
            let shown = fenced("", &clip(text, share));
            format!("The attachment {name}, which is whole in $TMPDIR/{}:\n{shown}", file_name(index))
        }
        Attached::Picture(_) => format!("The attachment {name} is a picture, and comes with this message."),
        Attached::Unread(why) => format!("The attachment {name} could not be read: {why}."),
    };
    attachments.iter().enumerate().map(paragraph).collect()
}

fn file_name(index: usize) -> String {
    format!("attachment-{}.txt", index + 1)
}
