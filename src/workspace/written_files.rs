//! Which tracked files a command wrote to.

use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::time::SystemTime;

use super::files::change_time;
use crate::ecosystem::tree::folders;
use crate::git::Worktree;
use crate::types::Result;

const FEWEST_FILES_PER_THREAD: usize = 1000;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct WrittenFile {
    pub path: String,
    /// Its content or mode differs from the tree's, or it is gone.
    pub is_altered: bool,
}

struct Touched {
    written: Vec<String>,
    may_be_altered: bool,
}

/// Git compares times by the second, and so overlooks a write that changes nothing. Change times show every write, and
/// no program can set them back, so git is asked only when one has moved.
pub(super) fn since(start: SystemTime, worktree: &Worktree, tracked: &[String]) -> Result<Vec<WrittenFile>> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let touched: Vec<Touched> = std::thread::scope(|scope| {
        let shares = tracked.chunks(tracked.len().div_ceil(cores).max(FEWEST_FILES_PER_THREAD));
        let threads: Vec<_> = shares.map(|paths| scope.spawn(|| touched(start, worktree, paths))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
    });
    if touched.iter().all(|share| !share.may_be_altered) {
        return Ok(Vec::new());
    }
    let written: BTreeSet<_> = touched.into_iter().flat_map(|share| share.written).collect();
    let altered = BTreeSet::from_iter(worktree.modified()?);
    let files =
        written.union(&altered).map(|path| WrittenFile { path: path.clone(), is_altered: altered.contains(path) });
    Ok(files.collect())
}

fn touched(start: SystemTime, worktree: &Worktree, paths: &[String]) -> Touched {
    let mut written = Vec::new();
    let mut may_be_altered = false;
    for path in paths {
        let Ok(found) = worktree.dir.join(path).symlink_metadata() else {
            may_be_altered = true;
            continue;
        };
        if change_time(&found) >= start {
            may_be_altered = true;
            if !found.is_dir() && found.modified().is_ok_and(|time| time > start) {
                written.push(path.clone());
            }
        }
    }
    Touched { written, may_be_altered: may_be_altered || has_changed_folder(start, worktree, paths) }
}

/// A folder that is moved into the place of another brings files with old times.
fn has_changed_folder(start: SystemTime, worktree: &Worktree, tracked: &[String]) -> bool {
    let mut own_folders: Vec<&str> = tracked.iter().flat_map(|path| folders(path).take(1)).collect();
    own_folders.dedup();
    let all: BTreeSet<&str> = own_folders.into_iter().flat_map(|folder| folders(folder).chain([folder])).collect();
    all.iter()
        .any(|folder| worktree.dir.join(folder).symlink_metadata().is_ok_and(|found| change_time(&found) >= start))
}
