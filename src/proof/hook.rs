//! The repository's pre-commit hook. It runs from a copy, as the base commit has it, so a change cannot disarm it.

use std::fs;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::git::{Entry, Mode, Snapshot, Store, remove};
use crate::process::Finished;
use crate::types::text::shell_word;
use crate::types::{Cancel, Context, Result, TreeId};
use crate::workspace::{PrivateCheckout, Workspace};

const NAME: &str = "pre-commit";

pub(super) struct CommitHook {
    store: Arc<Store>,
    /// Where the user keeps the hooks.
    folder: PathBuf,
    /// The same place in a checkout. `None` for a folder outside the repository.
    place: Option<PathBuf>,
    /// The tracked files that make up the hook, as they are in the base commit.
    pinned: Vec<(String, Option<Entry>)>,
}

pub(super) struct HookRun {
    pub finished: Finished,
    /// The tree that was given, with what the hook reformatted or staged.
    pub tree: TreeId,
}

impl CommitHook {
    pub fn find(workspace: &Workspace) -> Result<Option<Self>> {
        let store = &workspace.store;
        let repo = &workspace.store.repo;
        let folder = repo.hooks_folder()?;
        let folder = folder.canonicalize().unwrap_or(folder);
        let in_tree = |path: &Path| {
            if path.starts_with(&repo.common_dir) {
                None
            } else {
                path.strip_prefix(&repo.root).ok().map(Path::to_owned)
            }
        };
        let file = folder.join(NAME);
        let tracked_folder = in_tree(&folder);
        let base = store.tree_of(&workspace.base)?;
        let tracked = in_tree(&file).map(|path| store.entry(&base, &path.to_string_lossy())).transpose()?.flatten();
        let executable = match tracked.map(|entry| entry.mode) {
            Some(Mode::Executable) => true,
            Some(Mode::File | Mode::Submodule) => false,
            Some(Mode::Symlink) | None => {
                file.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
            }
        };
        if !executable {
            return Ok(None);
        }

        // Husky's generated `.husky/_` runs the scripts in the folder above it.
        let scripts =
            tracked_folder.as_deref().and_then(|path| if path.ends_with("_") { path.parent() } else { Some(path) });
        let target = file.canonicalize().ok().and_then(|path| in_tree(&path));
        let roots = [scripts.filter(|path| *path != Path::new("")).map(Path::to_owned), in_tree(&file), target];
        let entries = if roots.iter().any(Option::is_some) { store.entries(&base)? } else { Vec::new() };
        let pinned = entries
            .into_iter()
            .filter(|(path, _)| roots.iter().flatten().any(|root| Path::new(path).starts_with(root)))
            .map(|(path, entry)| (path, Some(entry)))
            .collect();
        let place = tracked_folder.or_else(|| folder.starts_with(&repo.common_dir).then(|| ".git/hooks".into()));
        Ok(Some(Self { store: Arc::clone(store), folder, place, pinned }))
    }

    /// `checkout` holds `tree`, and must be loaded again before anything else runs in it.
    pub fn run(&self, checkout: &PrivateCheckout, tree: &TreeId, limit: Duration, cancel: &Cancel) -> Result<HookRun> {
        let armed = self.store.with_entries(tree, &self.pinned)?;
        if armed != *tree {
            checkout.worktree.restore(&armed)?;
        }
        let copy = self.install(checkout).context(format!("copy the hooks in {}", self.folder.display()))?;
        let snapshot = |otherwise: &TreeId| -> Result<TreeId> {
            Ok(if let Snapshot::Tree(tree) = checkout.worktree.snapshot()? { tree } else { otherwise.clone() })
        };
        let before = snapshot(&armed)?;
        let finished =
            checkout.shell.command(&shell_word(&copy.join(NAME).to_string_lossy())).timeout(limit).run(cancel)?;
        let changes = self.store.changes(&before, &snapshot(&before)?)?;
        if changes.is_empty() {
            return Ok(HookRun { finished, tree: tree.clone() });
        }

        // The checkout's own `.git` is the hook's to write, so only a confined command may read it.
        let ask = format!("git diff-index --cached --name-only -z {tree} -- 2>/dev/null");
        let staged = checkout.shell.command(&ask).timeout(limit).run(cancel)?.stdout;
        let mut edits = Vec::new();
        for change in changes {
            let is_staged = staged.split(|byte| *byte == 0).any(|path| path == change.path.as_bytes());
            let ours = self.store.entry(tree, &change.path)?;
            let swapped = self.pinned.iter().any(|(path, entry)| *path == change.path && *entry != ours);
            if !swapped && (is_staged || ours.is_some()) {
                edits.push((change.path, change.after));
            }
        }
        Ok(HookRun { finished, tree: self.store.with_entries(tree, &edits)? })
    }

    /// Puts the hooks where a command in `checkout` can read them, and returns that folder.
    fn install(&self, checkout: &PrivateCheckout) -> io::Result<PathBuf> {
        let (mut copy, below) = match &self.place {
            Some(place) => (checkout.worktree.dir.clone(), place.as_path()),
            None => (checkout.scratch.clone(), Path::new("hooks")),
        };
        for part in below {
            copy.push(part);
            make_folder(&copy)?;
        }
        // At the top of the repository, the neighbours are the whole project.
        if self.folder == self.store.repo.root {
            self.copy(&self.folder.join(NAME), &copy.join(NAME), checkout)?;
        } else if self.folder.is_dir() {
            self.copy(&self.folder, &copy, checkout)?;
        }
        Ok(copy)
    }

    fn copy(&self, from: &Path, to: &Path, checkout: &PrivateCheckout) -> io::Result<()> {
        let pinned = |path: &Path| {
            let path = path.strip_prefix(&self.store.repo.root).ok()?;
            self.pinned.iter().any(|(pinned, _)| Path::new(pinned) == path).then(|| checkout.worktree.dir.join(path))
        };
        if pinned(from).is_some() || from.ends_with(".git") {
            Ok(())
        } else if let Some(target) = from.canonicalize().ok().and_then(|target| pinned(&target)) {
            remove(to).and_then(|()| symlink(target, to))
        } else if from.is_file() {
            remove(to).and_then(|()| fs::copy(from, to)).map(drop)
        } else if from.is_dir() && !from.is_symlink() {
            make_folder(to)?;
            fs::read_dir(from)?.try_for_each(|entry| {
                let name = entry?.file_name();
                self.copy(&from.join(&name), &to.join(&name), checkout)
            })
        } else {
            Ok(())
        }
    }
}

/// Replaces a link, which could lead the copy out of the checkout.
fn make_folder(path: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return Ok(());
    }
    remove(path).and_then(|()| fs::create_dir(path))
}
