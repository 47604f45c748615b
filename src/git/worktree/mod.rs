//! A private checkout's files. Stamps say which may have changed, and git is asked about those alone.

mod handle;
mod private_git;
#[cfg(test)]
mod properties;
mod restoring;
mod snapshot;
mod state;
mod untracked;
#[cfg_attr(not(target_os = "linux"), path = "no_watcher.rs")]
mod watcher;

pub(crate) use handle::Worktree;
pub(crate) use snapshot::{Snapshot, Touched};
