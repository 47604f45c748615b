use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use super::copy_manifest::CopyManifest;
use super::dependencies::Dependencies;
use super::home::PrivateHome;
use super::provision::{Attempt, SetUp};
use super::relocation::Relocation;
use super::written_files::{self, WrittenFile};
use super::{Containment, Workspace, cargo};
use crate::config::Rules;
use crate::git::{Store, Worktree, remove};
use crate::process::Shell;
use crate::sandbox::Backend;
use crate::types::{Cancel, Context, Observer, Result};

/// One private checkout, with the shell that runs commands in it.
pub(crate) struct PrivateCheckout {
    pub worktree: Worktree,
    pub shell: Shell,
    /// The commands' `TMPDIR`, which lies outside the tree.
    pub scratch: PathBuf,
    /// `None` without a sandbox, where commands have the user's own.
    pub(super) home: Option<PrivateHome>,
    pub(super) containment: Arc<Containment>,
    pub(super) head: String,
    pub(super) store: Arc<Store>,
    pub rules: Rules,
    pub(super) dependencies: Arc<Dependencies>,
    pub(super) relocation: Relocation,
    pub(super) copy_manifest: CopyManifest,
    /// The last provisioning since the last load.
    pub(super) attempt: Option<Attempt>,
    pub(super) empty_submodules: Vec<String>,
    pub(super) observer: Arc<dyn Observer>,
    pub(super) cancel: Cancel,
    started: std::time::SystemTime,
}

impl PrivateCheckout {
    pub(super) fn open(workspace: &Workspace, dir: PathBuf, cancel: &Cancel) -> Result<Self> {
        let (scratch, dependencies) = (dir.with_extension("tmp"), Arc::clone(&workspace.dependencies));
        let relocation = Relocation::new(&workspace.store.repo.root, &dir, &dependencies.paths);
        let containment = Arc::clone(&workspace.containment);
        let (settings, is_native) = (&containment.settings, containment.is_native());
        let mut env = relocation.environment(if is_native { Shell::inherited() } else { Default::default() });
        let home = (containment.backend != Backend::None).then(|| PrivateHome::beside(&dir, settings, is_native));
        home.iter().for_each(|home| home.redirect(&mut env));
        env.extend(settings.variables.iter().map(|(name, value)| (name.clone(), value.into())));
        let mut worktree = Worktree::open(&workspace.store, dir.clone(), cancel)?;
        if let Some(name) = &workspace.rules.withheld {
            worktree.withheld = workspace.store.folder(&workspace.base, name)?.map(|id| (name.clone(), id));
        }
        let history = if worktree.withheld.is_some() { Vec::new() } else { workspace.store.object_folders() };
        let readable = [
            history,
            containment.interpreters(&dependencies),
            vec![relocation.hook_folder(), dir.with_file_name("base")],
        ];
        let sandbox = containment.sandbox(&dir, &scratch, home.as_ref(), readable.concat());
        env.extend(cargo::FOLDER_VARIABLES.map(|name| (name.into(), dir.join(&dependencies.cargo_folder).into())));
        Ok(Self {
            shell: Shell::new(sandbox, env, Arc::clone(&workspace.observer)),
            home,
            containment,
            copy_manifest: CopyManifest::open(&dir),
            worktree,
            scratch,
            head: workspace.base.clone(),
            store: Arc::clone(&workspace.store),
            rules: workspace.rules.clone(),
            dependencies,
            relocation,
            attempt: None,
            started: std::time::SystemTime::UNIX_EPOCH,
            empty_submodules: Vec::new(),
            observer: Arc::clone(&workspace.observer),
            cancel: cancel.clone(),
        })
    }

    /// A command's output with paths as the tools take them, and the same from one checkout to the next.
    pub fn relative(&self, output: &str) -> String {
        output.replace(&format!("{}/", self.worktree.dir.display()), "")
    }

    /// A check's command, aimed at this checkout where it names the user's.
    pub fn aimed_here(&self, command: &str) -> String {
        self.relocation.command(command)
    }

    /// Makes the checkout hold `tree` and nothing that an earlier command left, except for build caches and
    /// dependencies. [`Self::provision`] mends those.
    pub fn load(&mut self, tree: &str) -> Result<()> {
        remove(&self.scratch).context("clear the scratch folder")?;
        self.reload(tree)
    }

    /// [`Self::load`], but the scratch folder stays as it is.
    pub fn reload(&mut self, tree: &str) -> Result<()> {
        self.attempt = None;
        fs::create_dir_all(&self.scratch).context("create the scratch folder")?;
        let mut keep = self.copy_manifest.roots.clone();
        if cargo::keep_only_cache(&self.worktree.dir.join(&self.dependencies.cargo_folder))? {
            keep.push(self.dependencies.cargo_folder.clone());
        }
        self.empty_submodules = self.worktree.reset(tree, &keep)?;
        self.relocation.write_python_hook(self.rules.setup.is_some())?;
        self.home.as_ref().map_or(Ok(()), PrivateHome::tidy)?;
        self.hide_provisions()
    }

    /// Makes the checkout hold `tree`, such that a run depends on that, its environment and its command alone.
    pub fn prepare_test_run(&mut self, tree: &str) -> Result<SetUp> {
        self.load(tree)?;
        let failure = self.provision()?;
        self.started = written_files::now(&self.worktree)?;
        Ok(SetUp { failure, ..SetUp::default() })
    }

    /// The tracked files that were written to or deleted since [`Self::prepare_test_run`].
    pub fn written_files(&self) -> Result<Vec<WrittenFile>> {
        written_files::since(self.started, &self.worktree, &self.worktree.files()?)
    }

    /// Changes when something outside the tree does that can change a verdict. It is the same in every checkout.
    pub fn fingerprint(&self) -> String {
        let Containment { backend, settings, .. } = &*self.containment;
        let sandbox =
            (backend, settings.network, &settings.ports, &settings.read, &settings.write, &settings.variables);
        super::dependencies::digest(&(
            self.dependencies.fingerprint(),
            &self.rules.setup,
            &self.rules.withheld,
            sandbox,
        ))
    }

    /// Keeps what was provided out of snapshots, and out of `git status` in the checkout.
    pub(super) fn hide_provisions(&mut self) -> Result<()> {
        self.worktree.hidden = self.dependencies.paths.iter().chain(&self.copy_manifest.unignored).cloned().collect();
        if self.worktree.dir.join(&self.dependencies.cargo_folder).with_file_name("Cargo.toml").exists() {
            self.worktree.hidden.push(self.dependencies.cargo_folder.clone());
        }
        self.worktree.mount_git(&self.head)
    }
}
