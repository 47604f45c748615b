//! The user's uncommitted work. With `--include-dirty` it is published, and so is judged like any change.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use super::Project;
use super::workplace::Workplace;
use crate::files::read_within;
use crate::gate::{Credentials, Stop, is_move};
use crate::git::{Change, Entry, Mode, Repo};
use crate::journal::State;
use crate::types::text::{from_saved, list};
use crate::types::{Error, ErrorKind, Event, Observer, Result, TreeId, limits};

/// How long the look at a large checkout is put off for the first request, which it would slow down.
const HEAD_START: Duration = Duration::from_millis(300);

/// The tree of `--include-dirty`. It becomes part of the commit, so it may add no credential.
pub(super) fn tree(project: &Project, base_tree: &TreeId, observer: &dyn Observer) -> Result<TreeId> {
    let Project { settings, store, base, .. } = project;
    if store.repo.commit_of("HEAD")?.as_ref() != Some(base) {
        return Err(Error::usage(
            "--include-dirty starts from your checkout, which is not at --base",
            "leave out one of them",
        ));
    }
    if store.repo.has_conflicts()? {
        return Err(Error::usage(
            "your checkout has unresolved conflicts",
            "resolve them, or leave out --include-dirty",
        ));
    }
    let credentials = Credentials::new(store, base_tree, &settings.rules.allowed_secret_files)?;
    // The agent's own folder may lie in the repository.
    let homes = settings.home.private_paths().into_iter().flat_map(|home| home.canonicalize());
    let ours: Vec<String> = homes
        .filter_map(|home| Some(home.strip_prefix(&store.repo.root).ok()?.to_str()?.into()))
        .filter(|name: &String| !name.is_empty())
        .collect();
    let (environments, mut withheld) = store.repo.untracked()?;
    let nested: Vec<_> = withheld.iter().filter(|path| store.repo.root.join(path).join(".git").exists()).collect();
    if !nested.is_empty() {
        let advice = "Remove the .git of one that belongs in the commit.";
        observer
            .see(Event::Warning(&format!("Repositories of their own are left out: {}. {advice}", list(&nested, 5))));
    }
    withheld.retain(|path| credentials.files.withholds(path));
    if !withheld.is_empty() {
        observer.see(Event::Warning(&format!(
            "Untracked secret files are left out: {}. `secrets.allow_files` in your config.toml allows them.",
            list(&withheld, 5)
        )));
    }
    let tree = store.working_tree(base_tree, &[withheld, ours, environments].concat(), &store.repo.overlooked()?)?;
    let changes = store.changes(base_tree, &tree)?;
    let content = |side: &Option<Entry>| {
        side.as_ref().filter(|entry| entry.mode != Mode::Submodule).map(|entry| store.blob(&entry.id)).transpose()
    };
    for change in changes.iter().filter(|change| change.after.is_some()) {
        let before = content(&change.before)?;
        let after = content(&change.after)?;
        let objection = credentials.objection(&change.path, before.as_deref(), after.as_deref())?;
        if let Some(why) = objection
            && !is_move(change, &changes)
        {
            return Err(refusal(&why));
        }
    }
    Ok(tree)
}

/// Before a token is spent. The work may be unfinished, so its syntax is judged only with the proof.
pub(super) fn require_approval(place: &mut Workplace<'_>) -> Result<()> {
    let state = place.journal.state();
    if !state.start.has_uncommitted_work() || !state.is_unchanged() {
        return Ok(());
    }
    place.copy.load()?;
    let changes = changes_to_its_files(place)?;
    let why = match place.gate.judge_uncommitted(&place.copy, &changes, false) {
        Ok(()) => {
            let paths: Vec<_> = changes.iter().map(|change| &change.path).collect();
            place.observer.see(Event::Note(&format!("The commit will hold your changes to {}", list(&paths, 20))));
            return Ok(());
        }
        Err(stop) => stop.into_words()?,
    };
    Err(refusal(&why))
}

fn refusal(why: &str) -> Error {
    Error::usage(
        format!("your uncommitted work cannot be included. {why}"),
        "take it out, or leave out --include-dirty",
    )
}

/// Why the files that came with it cannot be committed as they are now.
pub(super) fn objection(place: &mut Workplace<'_>) -> Result<Option<String>> {
    let state = place.journal.state();
    if !state.start.has_uncommitted_work() && state.candidate.hand_edits.is_empty() {
        return Ok(None);
    }
    place.copy.load()?;
    let changes = changes_to_its_files(place)?;
    place.gate.judge_uncommitted(&place.copy, &changes, true).err().map(Stop::into_words).transpose()
}

/// From the base to the accepted tree. A submodule's commit is the user's choice, which the gate cannot look into.
fn changes_to_its_files(place: &Workplace<'_>) -> Result<Vec<Change>> {
    let State { start, candidate, .. } = place.journal.state();
    let at_the_start = place.copy.store.changes(start.parent_tree(), &start.start_tree)?;
    let brought: HashSet<_> =
        at_the_start.iter().map(|change| &change.path).chain(candidate.hand_edited_paths()).collect();
    let mut changes = place.copy.store.changes(&start.base_tree, place.copy.tree())?;
    changes.retain(|change| brought.contains(&change.path) && !change.is_of_a_submodule());
    Ok(changes)
}

pub(super) const SETTINGS_ARE_LEFT_OUT: &str = "agent.toml has changes that count only once they are committed";

/// Even `--include-dirty` leaves those out.
pub(super) fn has_changed_settings(repo: &Repo) -> Result<bool> {
    const FILE: &str = "agent.toml";
    let path = repo.root.join(FILE);
    if !path.symlink_metadata().is_ok_and(|found| found.is_file()) {
        return Ok(false);
    }
    let Ok(Ok(saved)) = read_within(&path, limits::SETTINGS) else { return Ok(false) };
    let committed = repo.commit_of("HEAD")?.map(|head| repo.file_at(&head, FILE)).transpose()?.flatten();
    Ok(!from_saved(&saved).lines().eq(from_saved(&committed.unwrap_or_default()).lines()))
}

/// Warns of uncommitted work that a run leaves out. It looks at every file, so the run does not wait for it.
pub(super) struct UncommittedWarning(Option<(Sender<()>, JoinHandle<()>)>);

impl UncommittedWarning {
    pub fn start(project: &Project, observer: &Arc<dyn Observer>) -> Result<Self> {
        let store = Arc::clone(&project.store);
        let has_untracked_files = !project.beside.untracked.is_empty();
        let is_slow = !has_untracked_files && store.listing(&store.tree_of(&project.base)?)?.is_large();
        let (hurry, pause) = mpsc::channel();
        let is_dirty = move || {
            let _ = pause.recv_timeout(if is_slow { HEAD_START } else { Duration::ZERO });
            Ok::<_, Error>(has_untracked_files || store.repo.has_changed_tracked_files()?)
        };
        let observer = Arc::clone(observer);
        let thread = std::thread::spawn(move || match is_dirty() {
            Ok(true) => {
                observer.see(Event::Warning("Your uncommitted changes are left out. --include-dirty starts from them."))
            }
            Err(error) if error.kind() != ErrorKind::Interrupted => observer.see(Event::Warning(&error.to_string())),
            Ok(false) | Err(_) => {}
        });
        Ok(Self(Some((hurry, thread))))
    }
}

impl Drop for UncommittedWarning {
    fn drop(&mut self) {
        if let Some((hurry, thread)) = self.0.take() {
            drop(hurry);
            let _ = thread.join();
        }
    }
}
