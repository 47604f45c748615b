//! Keeps a compiler's cache from answering for another tree.

use std::fs;

use super::files::digest;
use crate::ecosystem::packages::BuildFolder;
use crate::ecosystem::tree::file_name;
use crate::git::{Worktree, remove};
use crate::types::{Context, Result};

/// Has the project's own packages built again if a file has come or gone, or changed where the compiler may not notice.
pub(super) fn discard(folder: &BuildFolder, worktree: &Worktree) -> Result<()> {
    let listing = worktree.files()?;
    let name = file_name(&folder.manifest);
    let manifests: Vec<_> = listing.paths.iter().filter(|path| file_name(path) == name).collect();
    if manifests.is_empty() {
        return Ok(());
    }
    let is_noticed = |path: &str| (folder.notices_edits)(path, &listing.paths);
    let inputs = listing.iter().map(|file| (file.path, if is_noticed(file.path) { None } else { Some(file.id) }));
    let inputs = digest(&Vec::from_iter(inputs));
    let mark = worktree.dir.with_extension(format!("inputs-{}", digest(&folder.path)));
    if fs::read_to_string(&mark).is_ok_and(|known| known == inputs) {
        return Ok(());
    }
    let files = manifests.iter().map(|path| worktree.dir.join(path)).filter(|file| file.is_file());
    let texts: Vec<_> = files.filter_map(|file| fs::read_to_string(file).ok()).collect();
    let stale = (folder.entries_of)(&worktree.dir.join(&folder.path), &texts);
    let removed = stale.iter().try_for_each(|entry| remove(entry));
    removed.and_then(|()| fs::write(mark, inputs)).context(format!("clean {}", folder.path))
}
