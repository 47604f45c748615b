//! What the user brings to a run is held to the limits, and kept clear of credentials.

use std::sync::Arc;

use super::Project;
use crate::config::Rules;
use crate::gate::{Credentials, is_move};
use crate::git::{Entry, Mode, Store};
use crate::types::secrets::{MARKER, redact};
use crate::types::text::list;
use crate::types::{Error, Event, Observer, Publishing, Result, TreeId, Work, limits};

pub(super) fn check_size(work: &Work) -> Result<()> {
    match work {
        Work::Task { text } => limits::TASK.check("the task", text.len() as u64),
        Work::Diff { bytes } => limits::DIFF.check("the diff", bytes.len() as u64),
        Work::Edit { new, .. } => limits::FILE.check("the edit", new.len() as u64),
    }
}

/// Redacts the words that end up in branch names, commits and pull requests.
pub(super) fn redact_words(work: &mut Work, publishing: &mut Publishing) {
    let task = if let Work::Task { text } = work { Some(text) } else { None };
    for words in task.into_iter().chain(&mut publishing.title).chain(&mut publishing.body) {
        *words = redact(words).into_owned();
    }
}

/// The journal keeps no secret, so a command that held one cannot be run from it.
pub(super) fn require_whole_commands(rules: &Rules) -> Result<()> {
    let mut commands = rules.test.iter().chain(&rules.extra).chain(&rules.setup).chain(&rules.approval_hook);
    commands.find(|command| command.contains(MARKER)).map_or(Ok(()), |command| {
        Err(Error::usage(
            format!("this run cannot be resumed, since a secret was redacted from its command `{command}`"),
            "put the secret in a variable, name that in `sandbox.env` in your config.toml, and start a new run",
        ))
    })
}

/// The tree of `--include-dirty`. It becomes part of the commit, so it may add no credential.
pub(super) fn dirty_tree(project: &Project, base_tree: &TreeId, observer: &dyn Observer) -> Result<TreeId> {
    let Project { settings, store, base } = project;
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
            return Err(Error::usage(
                format!("your uncommitted work cannot be included. {why}"),
                "take it out, or leave out --include-dirty",
            ));
        }
    }
    Ok(tree)
}

/// Warns of uncommitted work that a run leaves out. It looks at every file, so the run does not wait for it.
pub(super) struct DirtCheck(Option<std::thread::JoinHandle<()>>);

impl DirtCheck {
    pub fn start(store: &Arc<Store>, observer: &Arc<dyn Observer>) -> Self {
        let store = Arc::clone(store);
        let observer = Arc::clone(observer);
        Self(Some(std::thread::spawn(move || match store.repo.is_dirty() {
            Ok(true) => {
                observer.see(Event::Warning("Your uncommitted changes are left out. --include-dirty starts from them."))
            }
            Err(error) if error.kind() != crate::types::ErrorKind::Interrupted => {
                observer.see(Event::Warning(&error.to_string()))
            }
            Ok(false) | Err(_) => {}
        })))
    }
}

impl Drop for DirtCheck {
    fn drop(&mut self) {
        let _ = self.0.take().map(std::thread::JoinHandle::join);
    }
}
