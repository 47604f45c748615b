//! The repository that the workflow runs for.

use crate::config::Env;
use crate::git::Remote;
use crate::github::FileLinks;
use crate::task::Session;
use crate::types::{CommitId, Result};

/// The check stage has no checkout, so the runner's word comes first.
pub(super) fn repository_url(session: &Session) -> Result<String> {
    match repository_page(&session.env) {
        Some(url) => Ok(url),
        None => Ok(Remote::of(&session.repo()?, None)?.repository_url().into()),
    }
}

pub(super) fn file_links(env: &Env, commit: &CommitId) -> Option<FileLinks> {
    FileLinks::new(&repository_page(env)?, commit)
}

fn repository_page(env: &Env) -> Option<String> {
    Some(format!("{}/{}", env.get("GITHUB_SERVER_URL")?.trim_end_matches('/'), env.get("GITHUB_REPOSITORY")?))
}
