//! The user's files from one look to the next, and what they have in common with the work.

use std::collections::BTreeSet;

use crate::git::{Change, Entry};
use crate::journal::{Record, State};
use crate::task::users_files::UsersFiles;
use crate::task::workplace::Workplace;
use crate::types::text::list;
use crate::types::{Event, Result, TreeId};

#[derive(Default)]
pub(super) struct WatchedFiles {
    files: UsersFiles,
    /// At the last look.
    pub seen: Option<TreeId>,
    /// Those that changed between two looks, and have been neither taken nor left out.
    pub saved: BTreeSet<String>,
}

impl WatchedFiles {
    /// With `reads_all`, no file is taken to be unchanged by its times.
    pub fn look(&mut self, place: &mut Workplace<'_>, reads_all: bool) -> Result<TreeId> {
        let read = if reads_all { UsersFiles::fresh_tree } else { UsersFiles::tree };
        let store = &place.copy.store;
        let now = read(&mut self.files, store, &place.copy.secret_files, &place.journal.state().start.base_tree)?;
        if let Some(before) = self.seen.replace(now.clone()) {
            self.saved.extend(store.changes(&before, &now)?.into_iter().map(|change| change.path));
        }
        self.correct_common_tree(place, &now).map(|()| now)
    }

    /// From what the two have in common to the user's files at the last look.
    pub fn differences(&self, place: &Workplace<'_>) -> Result<Vec<Change>> {
        let Some(seen) = &self.seen else { return Ok(Vec::new()) };
        let mut changes = place.copy.store.changes(place.journal.state().common_tree(), seen)?;
        changes.retain(|change| !change.is_of_a_submodule());
        Ok(changes)
    }

    /// Work comes and goes by way of git too. A file that lacks all of it has not undone it, but was put back or is on
    /// another branch; and one whose commit has the work's version has taken it.
    fn correct_common_tree(&self, place: &mut Workplace<'_>, now: &TreeId) -> Result<()> {
        let state @ State { start, candidate, .. } = place.journal.state();
        let store = &place.copy.store;
        let by_hand = candidate.hand_edited_paths();
        let mut corrections = Vec::new();
        let mut put_back = Vec::new();
        for Change { path, before, after } in store.changes(&start.base_tree, state.common_tree())? {
            let undoing = store.merge_file(now, &Change { path, before: after, after: before.clone() })?;
            let Change { path, before: as_it_is, after: undone } = undoing.change;
            if !undoing.has_conflict && as_it_is == undone && !by_hand.contains(&path) {
                put_back.extend(self.saved.get(&path));
                corrections.push((path, before));
            }
        }
        let head = head_tree(place)?;
        for Change { path, after, .. } in store.changes(state.common_tree(), &candidate.tree)? {
            if store.entry(&head, &path)? == after && store.entry(now, &path)? == after {
                corrections.push((path, after));
            }
        }
        if !put_back.is_empty() {
            let names = list(&put_back, 10);
            place
                .observer
                .see(Event::Note(&format!("The work keeps its change to {names}, which your files have lost.")));
        }
        if corrections.is_empty() {
            return Ok(());
        }
        let common = store.with_entries(state.common_tree(), &corrections)?;
        place.journal.record(Record::Applied { common })
    }
}

pub(super) fn head_tree(place: &Workplace<'_>) -> Result<TreeId> {
    let store = &place.copy.store;
    store.tree_of(&store.repo.commit_of("HEAD")?.unwrap_or_else(|| place.journal.state().start.base.clone()))
}

pub(super) fn entries_of(changes: &[Change]) -> Vec<(String, Option<Entry>)> {
    changes.iter().map(|change| (change.path.clone(), change.after.clone())).collect()
}
