//! The user's own edits are merged into the work. In a conflict, their lines stay.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::watched_files::{WatchedFiles, entries_of, head_tree};
use crate::ecosystem::tree::joined;
use crate::git::Change;
use crate::journal::{Record, State};
use crate::prompts::{self, fill};
use crate::task::workplace::Workplace;
use crate::types::text::{clip, fenced, list, mentioned_paths};
use crate::types::{ErrorKind, Event, Result, TreeId};

const DIFF_BYTES: usize = 12_000;
const NAMES: usize = 10;

#[derive(Default)]
pub(super) struct HandEdits {
    pub files: WatchedFiles,
    /// Where the user is, from the root.
    pub folder: String,
    has_begun: bool,
    /// Those of which the user has been told that the work lacks them. Only the user brings one in.
    left_out: BTreeSet<String>,
}

impl HandEdits {
    /// What was not committed when the chat opened stays out of it.
    pub fn begin(&mut self, place: &mut Workplace<'_>) -> Result<()> {
        if std::mem::replace(&mut self.has_begun, true) {
            return Ok(());
        }
        self.look(place)?;
        let head = head_tree(place)?;
        let mut uncommitted = Vec::new();
        for change in self.files.differences(place)? {
            let store = &place.copy.store;
            let is_in = |tree| store.entry(tree, &change.path).map(|entry| entry == change.after);
            if !is_in(&head)? && !is_in(place.copy.tree())? {
                uncommitted.push(change.path);
            }
        }
        self.leave_out(place, uncommitted, "Your uncommitted changes are left out");
        Ok(())
    }

    /// Brings in what the user has saved since the last time.
    pub fn take_saved(&mut self, place: &mut Workplace<'_>) -> Result<()> {
        let changes = self.saved_changes(place)?;
        self.take(place, changes)
    }

    /// [`Self::take_saved`] just before publishing, when there would be no time to object.
    pub fn offer_saved(&mut self, place: &mut Workplace<'_>) -> Result<()> {
        let changes = self.saved_changes(place)?;
        if changes.is_empty() {
            return Ok(());
        }
        let common = place.journal.state().common_tree();
        let patch = place.copy.store.patch(common, &place.copy.store.with_entries(common, &entries_of(&changes))?)?;
        if let Some(person) = &place.gate.approvals.approver {
            place.observer.see(Event::Diff(&String::from_utf8_lossy(&patch)));
            if person.confirms("", "You have saved these edits. Commit them too?") == Some(true) {
                return self.take(place, changes);
            }
        }
        self.leave_out(
            place,
            changes.into_iter().map(|change| change.path).collect(),
            "Your latest edits are left out",
        );
        place.cancel.check()
    }

    /// A message that names a file as `@path` means the file that the user sees.
    pub fn take_mentioned(&mut self, place: &mut Workplace<'_>, text: &str) -> Result<()> {
        let mentioned = mentioned_paths(text);
        if !mentioned.iter().any(|path| self.left_out.contains(*path)) {
            return Ok(());
        }
        let mut changes = self.files.differences(place)?;
        changes.retain(|change| self.left_out.contains(&change.path) && mentioned.contains(&change.path.as_str()));
        place.copy.load()?;
        self.take(place, changes)
    }

    /// `/take`. Gives a note, if there was nothing to take.
    pub fn take_named(&mut self, place: &mut Workplace<'_>, paths: &[String]) -> Result<String> {
        self.look(place)?;
        let named = paths.iter().flat_map(|path| {
            let path = path.trim_start_matches('@');
            let from_here = Path::new("/").join(joined(&self.folder, path));
            // Messages and completion name files from the root.
            [from_here, Path::new("/").join(path)].into_iter().take(if path.starts_with('.') { 1 } else { 2 })
        });
        let named: Vec<_> = named.collect();
        let is_named = |path: &String| match paths {
            [] => self.left_out.contains(path) || self.files.saved.contains(path),
            _ => named.iter().any(|named| Path::new("/").join(path).starts_with(named)),
        };
        let mut changes = self.files.differences(place)?;
        changes.retain(|change| is_named(&change.path));
        if changes.is_empty() {
            return Ok("The work lacks no edit of yours there. Ignored and secret files are never taken.".into());
        }
        self.take(place, changes).map(|()| String::new())
    }

    /// A chat goes on without the user's files if they cannot be read.
    fn look(&mut self, place: &mut Workplace<'_>) -> Result<()> {
        match self.files.look(place, false) {
            Err(error) if error.kind() != ErrorKind::Interrupted => {
                place.observer.see(Event::Warning(&format!("What you edit by hand will not reach the model: {error}")));
                Ok(())
            }
            looked => looked.map(drop),
        }
    }

    /// The saved edits that plainly belong to the work. The user is told of the others.
    fn saved_changes(&mut self, place: &mut Workplace<'_>) -> Result<Vec<Change>> {
        self.look(place)?;
        let saved = std::mem::take(&mut self.files.saved);
        if saved.is_empty() {
            return Ok(Vec::new());
        }
        let mut changes = self.files.differences(place)?;
        changes.retain(|change| saved.contains(&change.path));
        let repo = &place.copy.store.repo;
        let overlooked = repo.overlooked()?;
        let is_merging = repo.is_in_the_middle_of_a_merge()?;
        let head = head_tree(place)?;
        let mut edits = Vec::new();
        let mut others: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for change in changes {
            let in_the_work = place.copy.store.entry(place.copy.tree(), &change.path)?;
            let is_new = change.before.is_none() && in_the_work.is_none();
            let is_left_out = self.left_out.contains(&change.path);
            let why = if change.after == in_the_work || (is_new && is_left_out) {
                continue;
            } else if is_left_out {
                "Your changes to these are still left out"
            } else if overlooked.contains(&change.path) {
                "Git was told to overlook these, so they are left out"
            } else if is_merging {
                "Your checkout is in the middle of a merge, so these are left out"
            } else if is_from_another_commit(place, &change, &head)? {
                "Your checkout is on another commit, so these are left out"
            } else if is_new {
                // It may be a note or a log, which nobody means to publish.
                "Your new files are left out"
            } else {
                edits.push(change);
                continue;
            };
            others.entry(why).or_default().push(change.path);
        }
        others.into_iter().for_each(|(why, paths)| self.leave_out(place, paths, why));
        Ok(edits)
    }

    pub fn leave_out(&mut self, place: &Workplace<'_>, paths: Vec<String>, why: &str) {
        if !paths.is_empty() {
            let names = list(&paths, NAMES);
            place.observer.see(Event::Warning(&format!("{why}: {names}. `/take [PATH]` brings them in.")));
            self.left_out.extend(paths);
        }
    }

    fn take(&mut self, place: &mut Workplace<'_>, changes: Vec<Change>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let store = &place.copy.store;
        let merges = changes.iter().map(|change| store.merge_file(place.copy.tree(), change));
        let merges = merges.collect::<Result<Vec<_>>>()?;
        let conflicts: Vec<_> = merges.iter().filter(|it| it.has_conflict).map(|it| it.change.path.clone()).collect();
        let merged: Vec<_> = merges.into_iter().map(|merge| merge.change).collect();
        let tree = store.with_entries(place.copy.tree(), &entries_of(&merged))?;
        let common = store.with_entries(place.journal.state().common_tree(), &entries_of(&changes))?;
        let paths: Vec<_> = changes.into_iter().map(|change| change.path).collect();
        self.files.saved.retain(|path| !paths.contains(path));
        self.left_out.retain(|path| !paths.contains(path));
        if tree == *place.copy.tree() {
            return Ok(());
        }
        let review = match place.gate.admit_hand_edits(&mut place.copy, &tree) {
            Ok(review) => review,
            Err(stop) => {
                let why = format!("{}\nSo your edits are left out", stop.into_words()?.trim_end());
                self.leave_out(place, paths, &why);
                return Ok(());
            }
        };
        let mut note = format!("Your edits are now part of the work: {}.", list(&paths, NAMES));
        let mut replaced = String::new();
        if !conflicts.is_empty() {
            note += &format!(" In {} they conflict with it, and your lines were kept.", list(&conflicts, NAMES));
            replaced = format!(" In {} their lines have replaced some of yours.", list(&conflicts, NAMES));
        }
        place.observer.see(Event::Note(&note));
        let diff = fenced("diff", &clip(&review.diff, DIFF_BYTES));
        let text = fill(prompts::HAND_EDITED, &[("conflicts", &replaced), ("diff", &diff)]);
        place.journal.record(Record::HandEdited { text, paths, tree, common })
    }
}

/// Whether the file may hold a pull, or another branch.
fn is_from_another_commit(place: &Workplace<'_>, change: &Change, head: &TreeId) -> Result<bool> {
    let State { start, candidate, publication, .. } = place.journal.state();
    let store = &place.copy.store;
    let entry = |tree: &TreeId| store.entry(tree, &change.path);
    let mut known = vec![change.before.clone(), entry(&candidate.tree)?, entry(&start.base_tree)?];
    if let Some(commit) = &publication.commit {
        known.push(entry(&store.tree_of(commit)?)?);
    }
    Ok(!known.contains(&entry(head)?))
}
