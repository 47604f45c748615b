//! `/apply`: the work is merged into the user's files. One that conflicts stays as they have it.

use std::collections::HashSet;

use super::watched_files::{WatchedFiles, entries_of, head_tree};
use crate::git::{Change, Entry, Store};
use crate::journal::{Record, State};
use crate::task::workplace::Workplace;
use crate::task::write_back;
use crate::types::text::list;
use crate::types::{Event, Result, TreeId};

const NAMES: usize = 100;

/// Gives the words for what happened.
pub(super) fn apply(place: &mut Workplace<'_>, files: &mut WatchedFiles) -> Result<String> {
    place.copy.load()?;
    let mut now = files.look(place, true)?;
    let store = &place.copy.store;
    let common = place.journal.state().common_tree().clone();
    let mut incoming = store.changes(&common, place.copy.tree())?;
    incoming.retain(|change| !change.is_of_a_submodule());
    let mut conflicts = Vec::new();
    let mut writes = Vec::new();
    for change in &incoming {
        let merge = store.merge_file(&now, change)?;
        if merge.has_conflict {
            conflicts.push(change.path.clone());
        } else if merge.change.before != merge.change.after {
            writes.push(merge.change);
        }
    }
    let overwrites = over_hand_edits(place, &writes)?;
    let mut kept: Vec<_> = overwrites.iter().map(|change| change.path.clone()).collect();
    if !overwrites.is_empty() && may_overwrite(place, &now, &overwrites)? {
        kept.clear();
        // The question may have stood for long.
        let asked_about = std::mem::replace(&mut now, files.look(place, true)?);
        let saved = place.copy.store.changes(&asked_about, &now)?;
        conflicts.extend(saved.into_iter().map(|it| it.path).filter(|path| writes.iter().any(|one| one.path == *path)));
    }
    let store = &place.copy.store;
    writes.retain(|change| !conflicts.contains(&change.path) && !kept.contains(&change.path));
    conflicts.extend(write_back::blocked(&store.repo.root, &writes).into_iter().cloned());
    writes.retain(|change| !conflicts.contains(&change.path));

    // What the user had already is theirs, so that no later `/apply` takes it back.
    let written: Vec<_> = writes.iter().map(|change| change.path.clone()).collect();
    incoming.retain(|change| written.contains(&change.path));
    let common = store.with_entries(&common, &entries_of(&incoming))?;
    let seen = store.with_entries(&now, &entries_of(&writes))?;
    write_back::write_all(&place.copy, writes)?;
    files.seen = Some(seen);
    place.journal.record(Record::Applied { common })?;
    Ok(in_words(&written, &conflicts, &kept))
}

/// Those that would remove a line which the user wrote, though they have handed it to the work, and which no commit has.
fn over_hand_edits(place: &Workplace<'_>, writes: &[Change]) -> Result<Vec<Change>> {
    let State { start, candidate, .. } = place.journal.state();
    let store = &place.copy.store;
    let head = head_tree(place)?;
    let mut found = Vec::new();
    for write in writes {
        let lines_in = |tree: &TreeId| lines_of(store, store.entry(tree, &write.path)?.as_ref());
        let edits = candidate.hand_edits.iter().filter(|edit| edit.paths.contains(&write.path));
        let mut by_hand = HashSet::new();
        for (before, after) in
            edits.map(|edit| (&edit.tree_before, &edit.tree)).chain([(start.parent_tree(), &start.start_tree)])
        {
            by_hand.extend(&lines_in(after)? - &lines_in(before)?);
        }
        let removed = &lines_of(store, write.before.as_ref())? - &lines_of(store, write.after.as_ref())?;
        if !(&removed - &lines_in(&head)?).is_disjoint(&by_hand) {
            found.push(write.clone());
        }
    }
    Ok(found)
}

fn lines_of(store: &Store, entry: Option<&Entry>) -> Result<HashSet<Vec<u8>>> {
    let bytes = entry.map_or(Ok(Vec::new()), |entry| store.blob(&entry.id))?;
    Ok(bytes
        .split(|byte| *byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
        .map(Into::into)
        .collect())
}

fn may_overwrite(place: &Workplace<'_>, now: &TreeId, writes: &[Change]) -> Result<bool> {
    let Some(person) = &place.gate.approvals.approver else { return Ok(false) };
    let store = &place.copy.store;
    let patch = store.patch(now, &store.with_entries(now, &entries_of(writes))?)?;
    place.observer.see(Event::Diff(&String::from_utf8_lossy(&patch)));
    let answer = person.confirms("", "This replaces lines that you wrote by hand. Apply it too?");
    place.cancel.check().map(|()| answer == Some(true))
}

fn in_words(written: &[String], conflicts: &[String], kept: &[String]) -> String {
    let mut lines = Vec::new();
    if !written.is_empty() {
        lines.push(format!("Applied to your files: {}", list(written, NAMES)));
    }
    if !conflicts.is_empty() {
        lines.push(format!("In conflict with your own edits, and left as you have them: {}", list(conflicts, NAMES)));
        lines.push("`/take FILE` merges one into the work, where your lines win. Then /apply again.".into());
    }
    if !kept.is_empty() {
        lines.push(format!(
            "In conflict with lines that you wrote by hand, and left as they are: {}",
            list(kept, NAMES)
        ));
        lines.push("At a terminal, /apply asks whether to replace those.".into());
    }
    if lines.is_empty() { "Your files have all of the work.".into() } else { lines.join("\n") }
}
