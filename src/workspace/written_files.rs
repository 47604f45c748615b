//! Which tracked files a command wrote to.

use std::time::SystemTime;

use super::files::change_time;
use crate::git::{Touched, Worktree};
use crate::types::Result;

/// A write that changes nothing counts too.
pub(super) fn since(start: SystemTime, worktree: &Worktree) -> Result<Vec<Touched>> {
    let was_written = |path: &str| {
        worktree.dir.join(path).symlink_metadata().is_ok_and(|found| {
            !found.is_dir() && change_time(&found) >= start && found.modified().is_ok_and(|time| time > start)
        })
    };
    let written = worktree.touched()?.into_iter().filter(|file| file.is_modified || was_written(&file.path));
    Ok(written.collect())
}
