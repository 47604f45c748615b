//! What must hold for any bytes in a bundle, which the stage with the write token reads.

use std::fs;
use std::sync::LazyLock;

use tempfile::TempDir;

use super::{bundle, report};
use crate::config::Env;
use crate::journal::{State, standing};
use crate::reflection;

/// A NUL parts the result from the journal.
pub(crate) fn check(bytes: &[u8]) {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a temporary folder"));
    let mut parts = bytes.splitn(2, |byte| *byte == 0);
    for name in [bundle::RESULT, bundle::JOURNAL, bundle::PATCH] {
        fs::write(FOLDER.path().join(name), parts.next().unwrap_or_default()).expect("the bundle is saved");
    }
    let read = bundle::read(FOLDER.path());
    if let Ok(run) = &read
        && let Ok(state) = State::of(&run.entries)
    {
        standing(&run.entries);
        state.conversation.context();
        state.conversation.open_calls();
        reflection::story(&state, &run.outcome.summary, &run.patch);
    }
    let comment = report::ended(&read, None, &Env::default());
    assert!(!comment.contains(['\0', '\x1b']), "a control character reaches the comment");
}
