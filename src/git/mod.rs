//! Git. libgit2 reads objects in-process; the git program does the rest, because only it honours filters, signing,
//! credentials and every repository format.

mod cloning;
mod diff_stat;
mod file_merge;
mod grep;
mod guides;
mod hook_settings;
mod ignored;
mod instructions;
mod keeping;
mod letter_case;
mod making;
mod merged_branches;
mod merging;
mod patch;
mod private_git;
mod program;
mod remote;
mod removal;
mod repo;
mod staging;
mod stamp;
mod stand_in;
mod store;
mod store_lock;
mod stray_files;
mod submodules;
mod working;
mod worktree;

pub(crate) use diff_stat::FileStat;
pub(crate) use guides::Guide;
pub(crate) use hook_settings::HookSettings;
pub(crate) use merging::has_conflict_markers;
pub(crate) use patch::Applied;
pub(crate) use remote::Remote;
pub(crate) use removal::remove;
pub(crate) use repo::Repo;
pub(crate) use store::{Change, Entry, Mode, Store};
pub(crate) use store_lock::StoreLock;
pub(crate) use stray_files::is_stray;
pub(crate) use worktree::{Snapshot, Worktree};
