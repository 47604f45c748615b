//! Which tracked files a command wrote to.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use crate::ecosystem::tree::folders;
use crate::git::Worktree;
use crate::types::Result;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct WrittenFile {
    pub path: String,
    /// Its content or mode differs from the tree's, or it is gone.
    pub is_altered: bool,
}

/// Git compares times by the second, and so overlooks a write that changes nothing. Change times show every write, and
/// no program can set them back, so git is asked only when one has moved.
pub(super) fn since(start: SystemTime, worktree: &Worktree, tracked: &[String]) -> Result<Vec<WrittenFile>> {
    let mut written = BTreeSet::new();
    let mut may_be_altered = false;
    for path in tracked {
        let Ok(found) = worktree.dir.join(path).symlink_metadata() else {
            may_be_altered = true;
            continue;
        };
        if change_time(&found) >= start {
            may_be_altered = true;
            if !found.is_dir() && found.modified().is_ok_and(|time| time > start) {
                written.insert(path.clone());
            }
        }
    }
    if !may_be_altered && !has_changed_folder(start, worktree, tracked) {
        return Ok(Vec::new());
    }
    let altered = BTreeSet::from_iter(worktree.modified()?);
    let files =
        written.union(&altered).map(|path| WrittenFile { path: path.clone(), is_altered: altered.contains(path) });
    Ok(files.collect())
}

/// A folder that is moved into the place of another brings files with old times.
fn has_changed_folder(start: SystemTime, worktree: &Worktree, tracked: &[String]) -> bool {
    let mut own_folders: Vec<&str> = tracked.iter().flat_map(|path| folders(path).take(1)).collect();
    own_folders.dedup();
    let all: BTreeSet<&str> = own_folders.into_iter().flat_map(|folder| folders(folder).chain([folder])).collect();
    all.iter()
        .any(|folder| worktree.dir.join(folder).symlink_metadata().is_ok_and(|found| change_time(&found) >= start))
}

fn change_time(found: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(found.ctime() as u64, found.ctime_nsec() as u32)
}
