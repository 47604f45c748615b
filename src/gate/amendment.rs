//! The tree that a diff gives once the user has edited it.

use super::{Stop, WorkingCopy};
use crate::git::{Entry, Mode};
use crate::types::{ErrorKind, TreeId};

/// `proposed` is the tree of the diff as it was, where there is one.
pub(super) fn amended_tree(copy: &WorkingCopy, diff: &str, proposed: Option<&TreeId>) -> Result<TreeId, Stop> {
    let store = &copy.store;
    let tree = match store.apply(copy.tree(), diff.as_bytes()) {
        Ok(applied) => applied.tree,
        Err(error) if error.kind() == ErrorKind::Usage => return Err(Stop::Refused(error.cause())),
        Err(error) => return Err(error.into()),
    };
    // The diff that a person sees has no modes that git could read.
    let mut modes = Vec::new();
    for change in store.changes(copy.tree(), &tree)? {
        let Some(after) = change.after else { continue };
        let mode = match proposed {
            Some(proposed) => store.entry(proposed, &change.path)?.map_or(after.mode, |entry| entry.mode),
            None if change.before.is_none() && store.blob(&after.id)?.starts_with(b"#!/") => Mode::Executable,
            None => after.mode,
        };
        if mode != after.mode {
            modes.push((change.path, Some(Entry { mode, ..after })));
        }
    }
    Ok(store.with_entries(&tree, &modes)?)
}
