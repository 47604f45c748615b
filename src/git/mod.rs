//! Git. libgit2 reads objects and merges single files; the git program does the rest, because only it honours filters, signing,
//! credentials and every repository format.

mod beside;
mod branches;
mod cloning;
mod diff_stat;
mod entry;
mod file_merge;
mod folder_scan;
mod grep;
mod guides;
mod history;
mod hook_settings;
mod ignored;
mod instructions;
mod keeping;
mod letter_case;
mod listing;
mod listings;
mod making;
mod merged_branches;
mod merging;
mod patch;
mod program;
mod remote;
mod removal;
mod repo;
mod scope;
mod staging;
mod stamps;
mod stand_in;
mod store;
mod store_lock;
mod stray_files;
mod submodules;
mod tree_diff;
mod tree_edit;
mod working;
mod working_stamp;
mod worktree;

pub(crate) use beside::Beside;
pub(crate) use diff_stat::FileStat;
pub(crate) use entry::{Change, Entry, Mode};
pub(crate) use guides::Guide;
pub(crate) use hook_settings::HookSettings;
pub(crate) use listing::{Listed, TreeListing};
pub(crate) use merging::has_conflict_markers;
pub(crate) use patch::Applied;
#[cfg(any(test, fuzzing))]
pub(crate) use patch::fuzzing;
pub(crate) use remote::Remote;
pub(crate) use removal::remove;
pub(crate) use repo::Repo;
pub(crate) use store::Store;
pub(crate) use store_lock::StoreLock;
pub(crate) use stray_files::is_stray;
pub(crate) use worktree::{Snapshot, Touched, Worktree};
