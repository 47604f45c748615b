//! A file that is moved to where git ignores it looks deleted in the tree, though it is still on the disk.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use ignore::WalkBuilder;

use crate::git::{Change, Mode, Store};
use crate::types::Result;

struct Deleted<'a> {
    path: &'a str,
    content: Vec<u8>,
}

/// The files that `changes` delete, and whose content lies among the files that are `ignored` in `dir`.
pub(crate) fn moved_to_ignored(
    store: &Store,
    changes: &[Change],
    dir: &Path,
    ignored: impl FnOnce() -> Result<Vec<String>>,
) -> Result<Vec<String>> {
    let mut by_size: BTreeMap<u64, Vec<Deleted<'_>>> = BTreeMap::new();
    let added: HashSet<_> = changes.iter().flat_map(|change| &change.after).collect();
    for change in changes {
        let (Some(old), None) = (&change.before, &change.after) else { continue };
        let is_renamed = added.contains(&old);
        if matches!(old.mode, Mode::File | Mode::Executable) && !is_renamed {
            let content = store.blob(&old.id)?;
            by_size.entry(content.len() as u64).or_default().push(Deleted { path: &change.path, content });
        }
    }
    let mut moved = Vec::new();
    if by_size.is_empty() {
        return Ok(moved);
    }
    for ignored in ignored()? {
        let path = dir.join(ignored);
        if path.is_symlink() {
            continue;
        }
        for file in WalkBuilder::new(path).standard_filters(false).build().flatten() {
            let size = file.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
            let Some(deleted) = size.and_then(|size| by_size.get(&size)) else { continue };
            let Ok(content) = std::fs::read(file.path()) else { continue };
            // All empty files are alike, so for those the name must agree too.
            let has_name = |old: &Deleted<'_>| Path::new(old.path).file_name() == Some(file.file_name());
            let same = deleted.iter().filter(|old| old.content == content && (!content.is_empty() || has_name(old)));
            moved.extend(same.map(|old| old.path.to_owned()));
        }
    }
    moved.sort();
    moved.dedup();
    Ok(moved)
}
