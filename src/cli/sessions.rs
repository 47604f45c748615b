//! Where a command finds itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::progress::Progress;
use super::prompt::Prompt;
use super::signals;
use super::typing::Typing;
use crate::config::{Env, Settings};
use crate::git::Repo;
use crate::task::Session;
use crate::types::Result;

/// A session that shows its progress, stops on a signal, and asks if there is a terminal to ask at.
pub(super) fn session(dir: PathBuf, env: Env, stdin_is_spent: bool) -> Result<Session> {
    session_with_typing(dir, env, stdin_is_spent).map(|(session, _)| session)
}

/// The same, with what a chat needs to read the keyboard during a turn.
pub(super) fn session_with_typing(dir: PathBuf, env: Env, stdin_is_spent: bool) -> Result<(Session, Arc<Typing>)> {
    let mut session = Session::new(dir, env);
    let progress = Arc::new(Progress::new());
    signals::forward_to(&session.cancel)?;
    let typing = Arc::new(Typing::new(&progress, &session.cancel));
    if let Some(prompt) = Prompt::open(stdin_is_spent, &progress, &typing, &session.cancel) {
        session.answerer = Some(Box::new(prompt.clone()));
        session.approver = Some(Box::new(prompt));
        session.attended = true;
    }
    session.observer = progress;
    Ok((session, typing))
}

/// For commands that need no repository: the one around `dir`, if any, and the user's settings with its `.env`.
pub(super) fn surroundings(dir: &Path) -> Result<(Option<Repo>, Settings)> {
    let session = Session::new(dir.into(), Env::of_process([]));
    Ok((session.repo().ok(), session.settings()?))
}
