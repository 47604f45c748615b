//! Whether the conflicts of a merge were resolved. The checks need not notice one that was not.

use crate::edit::decode;
use crate::git::{Store, has_conflict_markers};
use crate::journal::Start;
use crate::syntax::{self, Validity};
use crate::types::{Hole, Reason, Result, TreeId};

/// Why `tree` cannot be committed.
pub(crate) fn objection(start: &Start, store: &Store, tree: &TreeId) -> Result<Option<String>> {
    let Some(merge) = &start.merge else { return Ok(None) };
    if merge.conflicts.is_empty() {
        return Ok(None);
    }
    // The markers may have been moved to another file.
    for change in store.changes(&start.base_tree, tree)? {
        let path = &change.path;
        let Some(text) = text_of(store, tree, path)? else { continue };
        let before = text_of(store, &start.base_tree, path)?;
        if has_conflict_markers(&text) && !before.as_deref().is_some_and(has_conflict_markers) {
            return Ok(Some(format!("{path} still has conflict markers.")));
        }
        // The gate is lenient with a file that was broken before an edit, as markers leave it.
        if merge.conflicts.contains(path)
            && let Validity::Invalid(error) = syntax::check(path, before.as_deref(), &text)
        {
            return Ok(Some(format!("{path} has a syntax error:\n{error}")));
        }
    }
    Ok(None)
}

/// A conflict with no markers leaves no sign that anybody has thought about it.
pub(crate) fn hole(start: &Start, store: &Store, tree: &TreeId) -> Result<Option<Hole>> {
    let Some(merge) = &start.merge else { return Ok(None) };
    let mut untouched = Vec::new();
    for path in &merge.conflicts {
        if store.entry(tree, path)? == store.entry(&merge.tree, path)? {
            untouched.push(path.clone());
        }
    }
    let why = "These conflicted with the base in a way that has no markers, and are left as git chose";
    Ok(if untouched.is_empty() { None } else { Some(Hole::new(Reason::Conflicts, why, untouched)) })
}

/// Those that a pull request's earlier runs left. One about files is settled once they have all been changed.
pub(crate) fn earlier_holes(start: &Start, store: &Store, tree: &TreeId) -> Result<Vec<Hole>> {
    let mut holes = start.follow_up.as_ref().map(|pull| pull.carryover.holes.clone()).unwrap_or_default();
    if !holes.is_empty() {
        let changes = store.changes(start.first_tree(), tree)?;
        let is_left = |name: &String| changes.iter().all(|change| change.path != *name);
        holes.retain(|hole| hole.names.is_empty() || hole.names.iter().any(is_left));
    }
    Ok(holes)
}

fn text_of(store: &Store, tree: &TreeId, path: &str) -> Result<Option<String>> {
    Ok(store.read(tree, path)?.and_then(|bytes| decode(&bytes).map(Into::into)))
}
