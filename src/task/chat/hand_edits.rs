//! Where the work and the user's own files meet. Each is merged into the other from the tree that they last had in
//! common, and in a conflict the user's lines stay.

use std::collections::BTreeSet;
use std::path::Path;

use crate::git::{Change, Entry};
use crate::journal::{Record, State};
use crate::prompts::{self, fill};
use crate::task::users_files::UsersFiles;
use crate::task::workplace::Workplace;
use crate::task::write_back;
use crate::types::text::{clip, fenced, list, mentioned_paths};
use crate::types::{ErrorKind, Event, Result, TreeId};

const DIFF_BYTES: usize = 12_000;
const NAMES: usize = 10;

#[derive(Default)]
pub(super) struct HandEdits {
    files: UsersFiles,
    has_begun: bool,
    /// The user's files at the last look.
    seen: Option<TreeId>,
    /// Those that changed between two looks, and have been neither taken nor left out.
    saved: BTreeSet<String>,
    /// Those of which the user has been told that the work lacks them.
    left_out: BTreeSet<String>,
}

impl HandEdits {
    /// What was not committed when the chat opened stays out of it.
    pub fn begin(&mut self, place: &Workplace<'_>) -> Result<()> {
        if std::mem::replace(&mut self.has_begun, true) || !self.look(place)? {
            return Ok(());
        }
        let head = head_tree(place)?;
        let mut uncommitted = Vec::new();
        for change in self.differences(place)? {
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
        let mut changes = self.differences(place)?;
        changes.retain(|change| self.left_out.contains(&change.path) && mentioned.contains(&change.path.as_str()));
        place.copy.load()?;
        self.take(place, changes)
    }

    /// `/take`. Gives a note, if there was nothing to take.
    pub fn take_named(&mut self, place: &mut Workplace<'_>, paths: &[String]) -> Result<String> {
        self.look(place)?;
        let is_named = |path: &String| match paths {
            [] => self.left_out.contains(path) || self.saved.contains(path),
            _ => paths
                .iter()
                .any(|named| Path::new(path).starts_with(named.trim_start_matches(['@']).trim_start_matches("./"))),
        };
        let mut changes = self.differences(place)?;
        changes.retain(|change| is_named(&change.path));
        if changes.is_empty() {
            return Ok("The work lacks no edit of yours there. Ignored and secret files are never taken.".into());
        }
        self.take(place, changes).map(|()| String::new())
    }

    /// `/apply`. A file that conflicts stays as the user has it. Gives the words for what happened.
    pub fn apply(&mut self, place: &mut Workplace<'_>) -> Result<String> {
        place.copy.load()?;
        let now = self.files.fresh_tree(
            &place.copy.store,
            &place.copy.secret_files,
            &place.journal.state().start.base_tree,
        )?;
        self.note_changes(place, now.clone())?;
        let store = &place.copy.store;
        let common = place.journal.state().common_tree();
        let mut incoming = store.changes(common, place.copy.tree())?;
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
        conflicts.extend(write_back::blocked(&store.repo.root, &writes).into_iter().cloned());
        writes.retain(|change| !conflicts.contains(&change.path));
        incoming.retain(|change| !conflicts.contains(&change.path));

        let common = store.with_entries(common, &entries_of(&incoming))?;
        let seen = store.with_entries(&now, &entries_of(&writes))?;
        let written: Vec<_> = writes.iter().map(|change| change.path.clone()).collect();
        write_back::write_all(&place.copy, writes)?;
        self.seen = Some(seen);
        place.journal.record(Record::Applied { common })?;

        let mut lines = Vec::new();
        if !written.is_empty() {
            lines.push(format!("Applied to your files: {}", list(&written, NAMES)));
        }
        if !conflicts.is_empty() {
            lines
                .push(format!("In conflict with your own edits, and left as you have them: {}", list(&conflicts, 100)));
            lines.push("`/take FILE` merges one into the work, where your lines win. Then /apply again.".into());
        }
        Ok(if lines.is_empty() { "Your files have all of the work.".into() } else { lines.join("\n") })
    }

    /// Says whether the user's files could be read. A chat goes on without them.
    fn look(&mut self, place: &Workplace<'_>) -> Result<bool> {
        match self.files.tree(&place.copy.store, &place.copy.secret_files, &place.journal.state().start.base_tree) {
            Ok(now) => self.note_changes(place, now).map(|()| true),
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
            Err(error) => {
                place.observer.see(Event::Warning(&format!("What you edit by hand will not reach the model: {error}")));
                Ok(false)
            }
        }
    }

    fn note_changes(&mut self, place: &Workplace<'_>, now: TreeId) -> Result<()> {
        if let Some(before) = &self.seen {
            self.saved.extend(place.copy.store.changes(before, &now)?.into_iter().map(|change| change.path));
        }
        self.seen = Some(now);
        Ok(())
    }

    /// From what the two have in common to the user's files at the last look.
    fn differences(&self, place: &Workplace<'_>) -> Result<Vec<Change>> {
        let Some(seen) = &self.seen else { return Ok(Vec::new()) };
        let mut changes = place.copy.store.changes(place.journal.state().common_tree(), seen)?;
        changes.retain(|change| !change.is_of_a_submodule());
        Ok(changes)
    }

    /// The saved edits that plainly belong to the work. The user is told of the others.
    fn saved_changes(&mut self, place: &mut Workplace<'_>) -> Result<Vec<Change>> {
        self.look(place)?;
        let saved = std::mem::take(&mut self.saved);
        if saved.is_empty() {
            return Ok(Vec::new());
        }
        let head = head_tree(place)?;
        let mut edits = Vec::new();
        let mut no_edits = Vec::new();
        let mut new = Vec::new();
        let mut from_elsewhere = Vec::new();
        for change in self.differences(place)?.into_iter().filter(|change| saved.contains(&change.path)) {
            match kind_of(place, &change, &head)? {
                Saved::Edit => edits.push(change),
                Saved::NoEdit => no_edits.push(change),
                Saved::NewFile => new.push(change.path),
                Saved::OnAnotherCommit => from_elsewhere.push(change.path),
            }
        }
        if !no_edits.is_empty() {
            let common = place.copy.store.with_entries(place.journal.state().common_tree(), &entries_of(&no_edits))?;
            place.journal.record(Record::Applied { common })?;
        }
        new.retain(|path| !self.left_out.contains(path));
        self.leave_out(place, new, "Your new files are left out");
        self.leave_out(place, from_elsewhere, "Your checkout is on another commit, so these are left out");
        Ok(edits)
    }

    fn leave_out(&mut self, place: &Workplace<'_>, paths: Vec<String>, why: &str) {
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
        self.saved.retain(|path| !paths.contains(path));
        self.left_out.retain(|path| !paths.contains(path));
        if tree == *place.copy.tree() {
            return place.journal.record(Record::Applied { common });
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

enum Saved {
    Edit,
    /// The user took the work's version in another way, or threw away what `/apply` had brought.
    NoEdit,
    /// It may be a note or a log, which nobody means to publish.
    NewFile,
    /// It may hold a pull, or another branch.
    OnAnotherCommit,
}

fn kind_of(place: &Workplace<'_>, change: &Change, head: &TreeId) -> Result<Saved> {
    let State { start, candidate, publication, .. } = place.journal.state();
    let store = &place.copy.store;
    let entry = |tree: &TreeId| store.entry(tree, &change.path);
    let in_the_work = entry(&candidate.tree)?;
    let is_put_back =
        change.after == entry(&start.start_tree)? && !candidate.hand_edited_paths().contains(&change.path);
    let mut known = vec![change.before.clone(), in_the_work.clone(), entry(&start.base_tree)?];
    if let Some(commit) = &publication.commit {
        known.push(entry(&store.tree_of(commit)?)?);
    }
    Ok(if change.after == in_the_work || is_put_back {
        Saved::NoEdit
    } else if !known.contains(&entry(head)?) {
        Saved::OnAnotherCommit
    } else if change.before.is_none() && in_the_work.is_none() {
        Saved::NewFile
    } else {
        Saved::Edit
    })
}

fn head_tree(place: &Workplace<'_>) -> Result<TreeId> {
    let store = &place.copy.store;
    store.tree_of(&store.repo.commit_of("HEAD")?.unwrap_or_else(|| place.journal.state().start.base.clone()))
}

fn entries_of(changes: &[Change]) -> Vec<(String, Option<Entry>)> {
    changes.iter().map(|change| (change.path.clone(), change.after.clone())).collect()
}
