//! Keeps a compiler's cache from answering for another tree.

use std::fs;
use std::path::Path;

use super::files::digest;
use super::manifests::read_inside;
use crate::ecosystem::packages::BuildFolder;
use crate::ecosystem::tree::{TreeFiles, extension, file_name};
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
    let files = TreeFiles { paths: &listing.paths, read: &|path| read_inside(&worktree.dir, path) };
    let scripted = (folder.scripted_folders)(files);
    let is_noticed = |path: &str| {
        extension(path) == folder.source_extension && !scripted.iter().any(|it| Path::new(path).starts_with(it))
    };
    let inputs = listing.iter().map(|file| (file.path, if is_noticed(file.path) { None } else { Some(file.id) }));
    let inputs = digest(&Vec::from_iter(inputs));
    let mark = worktree.dir.with_extension(format!("inputs-{}", digest(&folder.path)));
    if fs::read_to_string(&mark).is_ok_and(|known| known == inputs) {
        return Ok(());
    }
    let texts: Vec<_> = manifests.iter().map(|path| files.text(path)).collect();
    let stale = (folder.entries_of)(&worktree.dir.join(&folder.path), &texts);
    let removed = stale.iter().try_for_each(|entry| remove(entry));
    removed.and_then(|()| fs::write(mark, inputs)).context(format!("clean {}", folder.path))
}
