//! One private checkout, with the shell that runs commands in it.

mod set_up;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::dependencies::dependency;
use super::exposure::Exposure;
use super::files::{change_time, outermost, walk};
use super::home::{LentFile, PrivateHome};
use super::installation::Installation;
use super::relocation::Relocation;
use super::role::Role;
use super::shared::Shared;
use super::steps::{SetUp, relative};
use crate::config::Rules;
use crate::git::{Touched, Worktree, is_stray, remove};
use crate::process::{LastingShell, Shell};
use crate::sandbox::Backend;
use crate::types::{Cancel, CommitId, Context, Result, TreeId};

pub(crate) struct PrivateCheckout {
    pub worktree: Worktree,
    pub shell: Shell,
    /// Where commands run once one has started something with `&`.
    pub background: Option<LastingShell>,
    /// The commands' `TMPDIR`, which lies outside the tree.
    pub scratch: PathBuf,
    pub rules: Rules,
    /// What git commands find from the next mount on.
    pub git_view: GitView,
    /// The commit for [`GitView::Committed`], and its tree.
    committed: (CommitId, TreeId),
    role: Role,
    shared: Arc<Shared>,
    /// Whether it was last loaded with the base's tree, and the model has no hand in it.
    holds_the_base: bool,
    prepares_a_check: bool,
    installation: Installation,
    /// `None` from a load until the checkout is made ready.
    last_set_up: Option<LastSetUp>,
    /// What the package managers said of lockfiles, by the digest of the manifests.
    lockfile_answers: HashMap<String, SetUp>,
    test_run_start: SystemTime,
    /// How many commands had been started when the files were last looked at after a test run.
    looked_after: Option<usize>,
    cancel: Cancel,
}

pub(crate) enum GitView {
    /// The base is checked out, and the tree is staged.
    Base,
    /// The tree is committed on top of the base, as CI will find it.
    Committed,
    /// The user's `HEAD`, which is this commit, and their index.
    Users(CommitId),
    NoRepository,
}

struct LastSetUp {
    key: String,
    result: SetUp,
}

impl PrivateCheckout {
    pub(super) fn open(shared: &Arc<Shared>, dir: PathBuf, role: Role, cancel: &Cancel) -> Result<Self> {
        let Shared { store, base, rules, containment, dependencies, observer, .. } = &**shared;
        let mut worktree = Worktree::open(store, dir.clone(), cancel)?;
        if role.is_for_work() {
            worktree.hide_secret_files_in_diffs(&rules.allowed_secret_files);
        }
        if let Some(name) = &rules.withheld {
            worktree.withheld = store.folder(&store.tree_of(base)?, name)?.map(|id| (name.clone(), id));
        }
        let relocation = Relocation::new(&dependencies.root, &dir, &dependencies.paths);
        let mut env = relocation.environment(shared.variables_for_commands(&dir));
        let mut home = None;
        // The tests have a home of their own even without a sandbox.
        if matches!(role, Role::Proof | Role::Survey) || containment.backend != Backend::None {
            home.insert(PrivateHome::beside(&dir, &containment.settings, &containment.backend)).redirect(&mut env);
        }
        env.extend(containment.settings.variables.iter().map(|(name, value)| (name.clone(), value.into())));
        for folder in &dependencies.build_folders {
            env.extend(folder.variables.iter().map(|name| (name.to_string(), dir.join(&folder.path).into())));
        }

        let mut readable = containment.interpreters(dependencies);
        readable.extend([relocation.startup_folder(), dir.with_file_name("base"), shared.hook_environments().folder]);
        worktree.only_objects.clone_from(&shared.only_objects);
        if worktree.withheld.is_none() {
            readable.extend(shared.only_objects.clone().map_or_else(|| store.object_folders(), |only| vec![only]));
        }
        let scratch = dir.with_extension("tmp");
        let sandbox = containment.sandbox(&dir, &scratch, home.as_ref().map(|home| &*home.dir), readable);
        let exposure = if role == Role::Proof { Some(Exposure::of(&dir)) } else { None };
        Ok(Self {
            worktree,
            shell: Shell::new(sandbox, env, Arc::clone(observer)),
            background: None,
            scratch,
            rules: rules.clone(),
            role,
            shared: Arc::clone(shared),
            git_view: GitView::Base,
            committed: (base.clone(), shared.base_tree.clone()),
            holds_the_base: false,
            prepares_a_check: false,
            installation: Installation::open(&dir, home, exposure, relocation, dependencies, cancel),
            last_set_up: None,
            lockfile_answers: HashMap::new(),
            test_run_start: SystemTime::UNIX_EPOCH,
            looked_after: None,
            cancel: cancel.clone(),
        })
    }

    /// A command's output with paths as the tools take them, and the same from one checkout to the next.
    pub fn relative(&self, output: &str) -> String {
        relative(output, &self.worktree.dir)
    }

    /// A check's command, aimed at this checkout where it names the user's.
    pub fn aimed_here(&self, command: &str) -> String {
        self.installation.relocation.command(command)
    }

    /// Makes the checkout hold `tree` and nothing that an earlier command left, except for build caches and
    /// dependencies. [`Self::provision`] restores those.
    pub fn load(&mut self, tree: &TreeId) -> Result<()> {
        self.background = None;
        self.clear_scratch()?;
        self.reload(tree)
    }

    /// [`Self::load`], but the scratch folder stays as it is.
    pub fn reload(&mut self, tree: &TreeId) -> Result<()> {
        self.background = None;
        self.last_set_up = None;
        self.holds_the_base = !self.role.is_for_work() && *tree == self.shared.base_tree;
        fs::create_dir_all(&self.scratch).context("create the scratch folder")?;
        self.shell.activation.clear();
        if self.is_as_last_seen()? {
            self.worktree.note_stillness();
        }
        self.installation.reset(&self.worktree, tree, self.holds_the_base)?;
        if matches!(self.git_view, GitView::Committed) && self.committed.1 != *tree {
            let Shared { store, base, base_tree, .. } = &*self.shared;
            self.committed =
                (if tree == base_tree { base.clone() } else { store.trial_commit(tree, &[base])? }, tree.clone());
        }
        self.hide_installation()
    }

    /// The tracked files that were written to or deleted since [`Self::prepare_test_run`], even to no effect.
    pub fn written_files(&mut self) -> Result<Vec<Touched>> {
        let start = self.test_run_start;
        let was_written = |path: &str| {
            self.worktree.dir.join(path).symlink_metadata().is_ok_and(|found| {
                !found.is_dir() && change_time(&found) >= start && found.modified().is_ok_and(|time| time > start)
            })
        };
        let mut written = self.worktree.touched()?;
        for file in &mut written {
            file.is_modified &= !self.installation.is_rewritten_by_a_build(&file.path) || was_written(&file.path);
        }
        written.retain(|file| file.is_modified || was_written(&file.path));
        self.looked_after = Some(self.shell.started());
        Ok(written)
    }

    /// Comes before a command of the model's. One that `may_linger` leaves something running.
    pub fn expect_command(&self, may_linger: bool) -> Result<()> {
        if may_linger {
            self.worktree.expect_background();
        }
        // Only there is the checkout a mount of its own, which no hard link can cross.
        if self.shared.containment.backend == Backend::Namespaces { self.worktree.watch() } else { Ok(()) }
    }

    /// The ignored paths that commands had made by the last snapshot, but for dependencies and what any run of a
    /// program leaves.
    pub fn new_ignored_paths(&self) -> Result<Vec<String>> {
        let dir = &self.worktree.dir;
        let is_known = |path: &str| {
            let mut known = self.installation.roots().chain(&self.worktree.hidden);
            known.any(|root| Path::new(path).starts_with(root)) || is_stray(path) || dependency(dir, path).is_some()
        };
        let holds_a_file = |path: &String| {
            let mut is_found = false;
            if let Ok(found) = dir.join(path).symlink_metadata() {
                walk(dir, path, &found, &mut |path, found| {
                    let is_new = !is_found && !is_known(path);
                    is_found |= is_new && !found.is_dir();
                    is_new
                });
            }
            is_found
        };
        Ok(outermost(self.worktree.ignored_at_the_snapshot()?.into_iter().filter(holds_a_file)))
    }

    /// Whether no command has made or moved a branch, a tag, the stash or `HEAD` here.
    pub fn has_refs_as_mounted(&self) -> bool {
        match &self.git_view {
            GitView::Base => self.worktree.has_refs_as_mounted(&self.shared.base),
            GitView::Committed => false,
            GitView::Users(head) => self.worktree.has_refs_as_mounted(head),
            GitView::NoRepository => !self.worktree.dir.join(".git").exists(),
        }
    }

    /// Gives the checkout a new `.git`.
    pub fn mount_git(&self) -> Result<()> {
        match &self.git_view {
            GitView::Base => self.worktree.mount_git(&self.shared.base),
            GitView::Committed => self.worktree.mount_git_for_check(&self.committed.0),
            GitView::Users(head) => self.worktree.mount_git(head).and_then(|()| self.worktree.mirror_users_index()),
            GitView::NoRepository => remove(&self.worktree.dir.join(".git")).context("remove the private .git"),
        }
    }

    /// Gives the next commands the user's global git settings, and `files` in their home, until the next load.
    pub fn lend(&self, git_settings: &str, files: &[LentFile]) -> Result<()> {
        let Some(home) = &self.installation.home else { return Ok(()) };
        home.set_git_settings(git_settings).context("copy your git settings")?;
        files.iter().try_for_each(|file| file.put_in(&home.dir)).context("copy the files that a hook names")
    }

    /// Changes when something outside the tree does that can change a verdict. It is the same in every checkout.
    pub fn fingerprint(&self) -> String {
        self.shared.fingerprint()
    }

    /// Whether no tracked file can have changed since the look that followed a test run, nor will in a load.
    fn is_as_last_seen(&mut self) -> Result<bool> {
        // Without a sandbox, the commands of another checkout can write here.
        if self.looked_after.take() != Some(self.shell.started()) || self.shared.containment.backend == Backend::None {
            return Ok(false);
        }
        let files = self.worktree.files()?;
        Ok(self.shared.dependencies.build_folders.iter().all(|folder| !files.has_folder(&folder.path)))
    }

    fn hide_installation(&mut self) -> Result<()> {
        self.worktree.hidden = self.installation.hidden();
        self.mount_git()
    }

    fn clear_scratch(&self) -> Result<()> {
        remove(&self.scratch).and_then(|()| fs::create_dir_all(&self.scratch)).context("clear the scratch folder")
    }
}
