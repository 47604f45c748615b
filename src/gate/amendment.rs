//! The tree that a diff gives once the user has edited it.

use super::review::diff_of;
use super::{Stop, WorkingCopy};
use crate::git::{Change, Entry, Mode, Store};
use crate::types::{ErrorKind, Result, TreeId};

/// `proposed` is the tree of the diff as it was, if the checkout holds that.
pub(super) fn amended_tree(copy: &WorkingCopy, diff: &str, proposed: Option<&TreeId>) -> Result<TreeId, Stop> {
    let store = &copy.store;
    let mut rest = diff.to_owned();
    // The diff that a person sees does not hold pictures, modes or encodings, so an untouched file is taken whole.
    let mut entries = Vec::new();
    for change in proposed.map_or(Ok(Vec::new()), |tree| store.changes(copy.tree(), tree))? {
        let [before, after] = copy.checkout.worktree.contents(&change)?;
        if remove_section(&mut rest, &diff_of(&change, before.as_deref(), after.as_deref())) {
            entries.push((change.path, change.after));
        }
    }
    let edited = if rest.lines().any(|line| line.starts_with(['+', '-', '@'])) {
        match store.apply(copy.tree(), rest.as_bytes()) {
            Ok(applied) => applied.tree,
            Err(error) if error.kind() == ErrorKind::Usage => return Err(Stop::Refused(error.cause())),
            Err(error) => return Err(error.into()),
        }
    } else {
        copy.tree().clone()
    };
    for change in store.changes(copy.tree(), &edited)? {
        let as_proposed = proposed.map_or(Ok(None), |tree| store.entry(tree, &change.path))?;
        let entry = like_its_file(store, &change, as_proposed)?;
        entries.push((change.path, entry));
    }
    let tree = store.with_entries(copy.tree(), &entries)?;
    if tree == *copy.tree() { Err(Stop::Refused("It changes nothing.".into())) } else { Ok(tree) }
}

/// Says whether `diff` had `section`, with no line added at its end.
fn remove_section(diff: &mut String, section: &str) -> bool {
    let is_whole = |at: &usize| {
        let after = &diff[at + section.len()..];
        (*at == 0 || diff[..*at].ends_with('\n'))
            && (after.starts_with("--- ") || !after.starts_with([' ', '+', '-', '@']))
    };
    let Some(at) = diff.match_indices(section).map(|(at, _)| at).find(is_whole) else { return false };
    diff.replace_range(at..at + section.len(), "");
    true
}

/// The edited file, with the mode that it was to have, and with CRLF on the lines that were typed into such a file.
fn like_its_file(store: &Store, change: &Change, as_proposed: Option<Entry>) -> Result<Option<Entry>> {
    let Some(mut entry) = change.after.clone() else { return Ok(None) };
    let bytes = store.blob(&entry.id)?;
    if let Some(proposed) = &as_proposed {
        entry.mode = proposed.mode;
    } else if change.before.is_none() && bytes.starts_with(b"#!/") {
        entry.mode = Mode::Executable;
    }
    let Some(model) = as_proposed.as_ref().or(change.before.as_ref()) else { return Ok(Some(entry)) };
    let model = store.blob(&model.id)?;
    let has_bare_end = |line: &[u8]| line.ends_with(b"\n") && !line.ends_with(b"\r\n");
    if model.contains(&b'\n') && !model.split_inclusive(|byte| *byte == b'\n').any(has_bare_end) {
        let lines = bytes.split_inclusive(|byte| *byte == b'\n');
        let lines = lines
            .map(|line| if has_bare_end(line) { [&line[..line.len() - 1], b"\r\n"].concat() } else { line.into() });
        entry.id = store.write_blob(&lines.collect::<Vec<_>>().concat())?;
    }
    Ok(Some(entry))
}
