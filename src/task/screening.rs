//! What the user brings to a run is held to the limits, and kept clear of credentials.

use crate::config::Rules;
use crate::types::secrets::{MARKER, redact};
use crate::types::{Error, Publishing, Result, Work, limits};

pub(super) fn check_size(work: &Work) -> Result<()> {
    match work {
        Work::Task { text } => limits::TASK.check("the task", text.len() as u64),
        Work::Diff { bytes } => limits::DIFF.check("the diff", bytes.len() as u64),
        Work::Edit { new, .. } => limits::FILE.check("the edit", new.len() as u64),
        Work::Proof => Ok(()),
    }
}

/// Redacts the words that end up in branch names, commits and pull requests.
pub(super) fn redact_words(work: &mut Work, publishing: &mut Publishing) {
    let task = if let Work::Task { text } = work { Some(text) } else { None };
    for words in task.into_iter().chain(&mut publishing.title).chain(&mut publishing.body) {
        *words = redact(words).into_owned();
    }
}

/// The journal keeps no secret, so a command that held one cannot be run from it.
pub(super) fn require_whole_commands(rules: &Rules) -> Result<()> {
    let mut commands = rules.test.iter().chain(&rules.extra).chain(&rules.setup).chain(rules.approval_hooks());
    commands.find(|command| command.contains(MARKER)).map_or(Ok(()), |command| {
        Err(Error::usage(
            format!("this run cannot be resumed, since a secret was redacted from its command `{command}`"),
            "put the secret in a variable, name that in `sandbox.env` in your config.toml, and start a new run",
        ))
    })
}
