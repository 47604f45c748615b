//! Git. libgit2 reads objects in-process; the git program does the rest, because only it honours filters, signing,
//! credentials and every repository format.

mod grep;
mod ignored;
mod making;
mod patch;
mod program;
mod remote;
mod removal;
mod repo;
mod staging;
mod stamp;
mod stand_in;
mod store;
mod stray_files;
mod submodules;
mod working;
mod worktree;

pub(crate) use remote::Remote;
pub(crate) use removal::remove;
pub(crate) use repo::Repo;
pub(crate) use store::{Change, Entry, Mode, Store};
pub(crate) use worktree::{Snapshot, Worktree};
