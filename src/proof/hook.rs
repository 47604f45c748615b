//! The repository's hooks. Each runs from a copy, as the base commit has it, so a change cannot disarm it.

use std::fs;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::hook_managers::{Framework, MANAGER_SETTINGS, programs_in, untracked_settings};
use super::hook_needs::{HookNeeds, HookPlace, HookText};
use crate::files::read_within;
use crate::git::{Entry, Mode, Remote, Snapshot, Store, remove};
use crate::process::{Finished, Process};
use crate::types::secrets::without_login;
use crate::types::text::{from_saved, shell_word};
use crate::types::{Cancel, CommitId, Context, Error, Event, Observer, Result, TreeId, limits};
use crate::workspace::{PRE_COMMIT_SETTINGS, PrivateCheckout, Role, Workspace};

const PRE_COMMIT: &str = "pre-commit";
pub(crate) const PRE_PUSH: &str = "pre-push";
const SAID_BYTES: usize = 4000;

pub(crate) struct GitHook {
    pub(super) name: &'static str,
    pub(super) store: Arc<Store>,
    /// Where the user keeps the hooks.
    folder: PathBuf,
    /// The same place in a checkout. `None` for a folder outside the repository.
    place: Option<PathBuf>,
    /// The tracked files that make up the hook, as they are in the base commit.
    pinned: Vec<(String, Option<Entry>)>,
    /// Those of them that tell a hook manager what to run.
    settings: Vec<(String, Option<Entry>)>,
}

/// A `pre-commit` hook, with all that it is run with.
pub(super) struct CommitHook {
    hook: GitHook,
    needs: HookNeeds,
    pub base: CommitId,
    branch: String,
}

pub(super) struct HookRun {
    pub finished: Finished,
    /// The tree that was given, with what the hook reformatted or staged.
    pub tree: TreeId,
}

/// What `pre-push` is told.
pub(crate) struct Push<'a> {
    pub remote: &'a Remote,
    pub commit: &'a CommitId,
    pub branch: &'a str,
    /// `None` for a new branch.
    pub remote_tip: Option<&'a CommitId>,
}

impl GitHook {
    pub fn find(name: &'static str, store: &Arc<Store>, base: &CommitId) -> Result<Option<Self>> {
        let repo = &store.repo;
        let folder = repo.hooks_folder()?;
        let folder = folder.canonicalize().unwrap_or(folder);
        let in_tree = |path: &Path| {
            if path.starts_with(&repo.common_dir) {
                None
            } else {
                path.strip_prefix(&repo.root).ok().map(Path::to_owned)
            }
        };
        let file = folder.join(name);
        let tracked_folder = in_tree(&folder);
        let base = store.tree_of(base)?;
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
        let listing = store.listing(&base)?;
        let is_pinned = |path: &str| roots.iter().flatten().any(|root| Path::new(path).starts_with(root));
        let pinned = listing.iter().filter(|file| is_pinned(file.path));
        let mut pinned: Vec<_> = pinned.map(|file| (file.path.to_owned(), Some(file.entry()))).collect();
        let mut settings = Vec::new();
        for path in MANAGER_SETTINGS {
            settings.extend(store.entry(&base, path)?.map(|entry| (path.to_owned(), Some(entry))));
        }
        pinned.extend(settings.iter().cloned());
        let place = tracked_folder.or_else(|| folder.starts_with(&repo.common_dir).then(|| ".git/hooks".into()));
        Ok(Some(Self { name, store: Arc::clone(store), folder, place, pinned, settings }))
    }

    /// Fails unless the hook lets the push through.
    pub fn before_push(
        &self,
        workspace: &Workspace,
        push: &Push<'_>,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<()> {
        let Push { remote, commit, branch, remote_tip } = *push;
        let needs = self.needs(workspace)?;
        let tree = self.store.tree_of(commit)?;
        let mut checkout = workspace.checkout(Role::Proof, cancel)?;
        if let Some(why) = self.prepare(&mut checkout, &workspace.base, &tree)? {
            return Err(Error::outside(format!("the pre-push hook cannot run, so nothing was pushed: {why}")));
        }
        observer.see(Event::Note("Running the pre-push hook"));
        let (_, process) =
            self.ready(&checkout, &tree, &needs, (branch, commit), &[&remote.name, &without_login(&remote.push_url)])?;
        let old = remote_tip.map_or("0".repeat(commit.len()), ToString::to_string);
        let line = format!("refs/heads/{branch} {commit} refs/heads/{branch} {old}\n");
        let finished = process.input(line).timeout(Duration::from_secs(workspace.rules.timeout_seconds)).run(cancel)?;
        if finished.succeeded() {
            return Ok(());
        }
        let said = checkout.relative(&finished.excerpt(SAID_BYTES));
        Err(Error::outside(format!("the pre-push hook refused the push ({}):\n{said}", finished.ending())).with_hint(
            format!(
                "the commit is kept, and `git push {} {commit}:refs/heads/{branch}` runs the hook as you do",
                shell_word(&remote.name)
            ),
        ))
    }

    /// `Some` is a failure, with its output.
    pub(super) fn prepare(
        &self,
        checkout: &mut PrivateCheckout,
        base: &CommitId,
        tree: &TreeId,
    ) -> Result<Option<String>> {
        let rules = checkout.rules.clone();
        let checks = rules.checks();
        if let Some(framework) = self.pre_commit_framework() {
            checkout.prepare_test_run(&self.store.tree_of(base)?, &checks)?;
            if let Some(failure) = checkout.install_hook_environments(framework.python.as_deref())? {
                return Ok(Some(failure));
            }
        }
        Ok(checkout.prepare_test_run(tree, &checks)?.failure)
    }

    /// Husky writes a hook of every name, and each does nothing unless the folder above has a script for it.
    pub(super) fn is_an_idle_shim(&self) -> bool {
        let script = Path::new(".husky").join(self.name);
        self.folder.ends_with(".husky/_")
            && !self.folder.with_file_name(self.name).exists()
            && !self.pinned.iter().any(|(path, _)| Path::new(path).ends_with(&script))
    }

    /// `None` unless the hook starts the pre-commit framework.
    fn pre_commit_framework(&self) -> Option<Framework> {
        let has_settings = self.settings.iter().any(|(path, _)| path == PRE_COMMIT_SETTINGS);
        if has_settings { Framework::started_by(&self.text()) } else { None }
    }

    /// That of the hook's own file.
    fn text(&self) -> String {
        let bytes = read_within(&self.folder.join(self.name), limits::SETTINGS).ok().and_then(Result::ok);
        from_saved(&bytes.unwrap_or_default())
    }

    /// Fails if the hook reads something that is kept from it, without which it might pass what it is there to stop.
    pub fn check(&self, workspace: &Workspace) -> Result<()> {
        self.needs(workspace).map(drop)
    }

    pub(super) fn needs(&self, workspace: &Workspace) -> Result<HookNeeds> {
        let repo = &self.store.repo;
        let file = self.folder.join(self.name);
        let real = file.canonicalize().unwrap_or(file);
        let mut scripts = Vec::new();
        let mut is_tracked = false;
        for (path, entry) in &self.pinned {
            is_tracked |= repo.root.join(path) == real;
            if let Some(entry) =
                entry.as_ref().filter(|_| repo.root.join(path) == real || Path::new(path).ends_with(self.name))
            {
                scripts.push(HookText { text: from_saved(&self.store.blob(&entry.id)?), is_tracked: true });
            }
        }
        // A large one is a program, whose words say nothing.
        if !is_tracked && let Ok(Ok(bytes)) = read_within(&real, limits::SETTINGS) {
            scripts.push(HookText { text: from_saved(&bytes), is_tracked: false });
        }
        scripts.push(HookText { text: untracked_settings(&self.text(), repo), is_tracked: false });
        HookNeeds::find(
            &HookPlace { name: self.name, folder: &self.folder, repo, sandbox: workspace.sandbox_settings() },
            scripts,
        )
    }

    /// Makes `checkout`, which holds `tree`, as git would have it with `head` checked out. Gives the tree that it then
    /// holds, and the hook.
    pub(super) fn ready<'a>(
        &self,
        checkout: &PrivateCheckout,
        tree: &TreeId,
        needs: &HookNeeds,
        (branch, head): (&str, &CommitId),
        arguments: &[&str],
    ) -> Result<(TreeId, Process<'a>)> {
        // A manager would put a difference from the index aside, and so bring the change's settings back.
        let staged = self.store.with_entries(tree, &self.settings)?;
        if staged != *tree {
            checkout.worktree.restore(&staged)?;
        }
        checkout.worktree.mount_git_for_hook(branch, head, &needs.settings)?;
        let armed = self.store.with_entries(tree, &self.pinned)?;
        if armed != staged {
            checkout.worktree.restore(&armed)?;
        }
        let copy = self.install(checkout).context(format!("copy the hooks in {}", self.folder.display()))?;
        checkout.lend(&needs.settings.global, &needs.in_home)?;
        let mut files = needs.in_checkout.iter();
        files.try_for_each(|file| file.put_in(&checkout.worktree.dir)).context("copy the files that a hook names")?;

        let mut variables = needs.variables.clone();
        // The agent uploads those objects itself, with the network.
        variables.insert("GIT_LFS_SKIP_PUSH".into(), "1".into());
        let program = copy.join(self.name).to_string_lossy().into_owned();
        let words: Vec<_> = [program.as_str()].iter().chain(arguments).map(|word| shell_word(word)).collect();
        Ok((armed, checkout.shell.hook(&words.join(" "), &variables, &needs.readable)))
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
            self.copy(&self.folder.join(self.name), &copy.join(self.name), checkout)?;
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
            remove(to).and_then(|()| fs::copy(from, to))?;
            self.aim_at(checkout, to)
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

    /// An installer writes paths into the user's checkout, as `pre-commit install` does that of `.venv/bin/python`.
    fn aim_at(&self, checkout: &PrivateCheckout, script: &Path) -> io::Result<()> {
        let root = self.store.repo.root.to_string_lossy();
        let Some(text) = fs::read_to_string(script).ok().filter(|text| text.contains(&*root)) else { return Ok(()) };
        let aimed = |line: &str| if line.contains(&*root) { checkout.aimed_here(line) } else { line.into() };
        let permissions = script.metadata()?.permissions();
        remove(script)?;
        fs::write(script, text.split_inclusive('\n').map(aimed).collect::<String>())?;
        fs::set_permissions(script, permissions)
    }
}

impl CommitHook {
    /// The commit will go on `branch`.
    pub fn find(workspace: &Workspace, branch: &str) -> Result<Option<Self>> {
        let Some(hook) = GitHook::find(PRE_COMMIT, &workspace.store, &workspace.base)? else { return Ok(None) };
        Ok(Some(Self { needs: hook.needs(workspace)?, hook, base: workspace.base.clone(), branch: branch.into() }))
    }

    pub fn pre_commit_framework(&self) -> Option<Framework> {
        self.hook.pre_commit_framework()
    }

    /// Changes when the hook or its settings do.
    pub fn description(&self) -> String {
        format!("{} {:?}", self.hook.text(), self.hook.pinned)
    }

    /// The programs that its manager's settings start from `PATH`.
    pub fn programs(&self) -> Result<Vec<String>> {
        let mut programs = Vec::new();
        for (path, entry) in &self.hook.settings {
            let Some(entry) = entry else { continue };
            programs.extend(programs_in(&self.hook.text(), path, &from_saved(&self.hook.store.blob(&entry.id)?)));
        }
        Ok(programs)
    }

    /// `checkout` holds `tree`, and must be loaded again before anything else runs in it.
    pub fn run(
        &self,
        checkout: &PrivateCheckout,
        head: &CommitId,
        tree: &TreeId,
        limit: Duration,
        cancel: &Cancel,
    ) -> Result<HookRun> {
        let Self { hook, needs, branch, .. } = self;
        let (armed, process) = hook.ready(checkout, tree, needs, (branch, head), &[])?;
        let snapshot = |otherwise: &TreeId| -> Result<TreeId> {
            Ok(if let Snapshot::Tree(tree) = checkout.worktree.snapshot()? { tree } else { otherwise.clone() })
        };
        let before = snapshot(&armed)?;
        let finished = process.timeout(limit).run(cancel)?;
        let changes = hook.store.changes(&before, &snapshot(&before)?)?;
        if changes.is_empty() {
            return Ok(HookRun { finished, tree: tree.clone() });
        }

        // The checkout's own `.git` is the hook's to write, so only a confined command may read it.
        let ask = format!("git diff-index --cached --name-only -z {tree} -- 2>/dev/null");
        let staged = checkout.shell.command(&ask).timeout(limit).run(cancel)?.stdout;
        let mut edits = Vec::new();
        for change in changes {
            let is_staged = staged.split(|byte| *byte == 0).any(|path| path == change.path.as_bytes());
            let ours = hook.store.entry(tree, &change.path)?;
            let swapped = hook.pinned.iter().any(|(path, entry)| *path == change.path && *entry != ours);
            if !swapped && (is_staged || ours.is_some()) {
                edits.push((change.path, change.after));
            }
        }
        Ok(HookRun { finished, tree: hook.store.with_entries(tree, &edits)? })
    }
}

/// Replaces a link, which could lead the copy out of the checkout.
fn make_folder(path: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return Ok(());
    }
    remove(path).and_then(|()| fs::create_dir(path))
}
