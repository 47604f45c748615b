//! One private checkout, with the shell that runs commands in it.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::containment::Containment;
use super::dependencies::Dependencies;
use super::files::{digest, now_at};
use super::home::PrivateHome;
use super::installation::Installation;
use super::lockfiles;
use super::manifests::Manifests;
use super::relocation::Relocation;
use super::steps::{SetUp, StepRunner, relative};
use super::written_files::{self, WrittenFile};
use crate::config::Rules;
use crate::ecosystem::packages::Variables;
use crate::git::{Store, Worktree, remove};
use crate::process::Shell;
use crate::sandbox::Backend;
use crate::types::{Cancel, CommitId, Context, Observer, Result, TreeId};

pub(crate) struct PrivateCheckout {
    pub worktree: Worktree,
    pub shell: Shell,
    /// The commands' `TMPDIR`, which lies outside the tree.
    pub scratch: PathBuf,
    pub rules: Rules,
    base: CommitId,
    store: Arc<Store>,
    containment: Arc<Containment>,
    dependencies: Arc<Dependencies>,
    installation: Installation,
    /// `None` from a load until the checkout is made ready.
    last_set_up: Option<LastSetUp>,
    /// What the package managers said of lockfiles, by the digest of the manifests.
    lockfile_answers: HashMap<String, SetUp>,
    test_run_start: SystemTime,
    observer: Arc<dyn Observer>,
    cancel: Cancel,
}

struct LastSetUp {
    key: String,
    result: SetUp,
}

pub(super) struct CheckoutPlan<'a> {
    pub dir: PathBuf,
    /// Then it has a home of its own even without a sandbox.
    pub runs_tests: bool,
    pub store: &'a Arc<Store>,
    pub base: &'a CommitId,
    pub rules: &'a Rules,
    pub containment: &'a Arc<Containment>,
    pub dependencies: &'a Arc<Dependencies>,
    pub observer: &'a Arc<dyn Observer>,
}

impl PrivateCheckout {
    pub(super) fn open(plan: CheckoutPlan<'_>, cancel: &Cancel) -> Result<Self> {
        let CheckoutPlan { dir, runs_tests, store, base, rules, containment, dependencies, observer } = plan;
        let mut worktree = Worktree::open(store, dir.clone(), cancel)?;
        if let Some(name) = &rules.withheld {
            worktree.withheld = store.folder(&store.tree_of(base)?, name)?.map(|id| (name.clone(), id));
        }
        let relocation = Relocation::new(&store.repo.root, &dir, &dependencies.paths);
        let mut env =
            relocation.environment(if containment.is_native() { Shell::inherited() } else { Variables::new() });
        let mut home = None;
        if runs_tests || containment.backend != Backend::None {
            home.insert(PrivateHome::beside(&dir, &containment.settings, &containment.backend)).redirect(&mut env);
        }
        env.extend(containment.settings.variables.iter().map(|(name, value)| (name.clone(), value.into())));
        for folder in &dependencies.build_folders {
            env.extend(folder.variables.iter().map(|name| (name.to_string(), dir.join(&folder.path).into())));
        }

        let mut readable = containment.interpreters(dependencies);
        readable.extend([relocation.startup_folder(), dir.with_file_name("base")]);
        if worktree.withheld.is_none() {
            readable.extend(store.object_folders());
        }
        let scratch = dir.with_extension("tmp");
        let sandbox = containment.sandbox(&dir, &scratch, home.as_ref().map(|home| &*home.dir), readable);
        Ok(Self {
            worktree,
            shell: Shell::new(sandbox, env, Arc::clone(observer)),
            scratch,
            rules: rules.clone(),
            base: base.clone(),
            store: Arc::clone(store),
            containment: Arc::clone(containment),
            dependencies: Arc::clone(dependencies),
            installation: Installation::open(&dir, home, relocation, dependencies, cancel),
            last_set_up: None,
            lockfile_answers: HashMap::new(),
            test_run_start: SystemTime::UNIX_EPOCH,
            observer: Arc::clone(observer),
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
        self.clear_scratch()?;
        self.reload(tree)
    }

    /// [`Self::load`], but the scratch folder stays as it is.
    pub fn reload(&mut self, tree: &TreeId) -> Result<()> {
        self.last_set_up = None;
        fs::create_dir_all(&self.scratch).context("create the scratch folder")?;
        self.installation.reset(&self.worktree, tree)?;
        self.hide_installation()
    }

    /// Makes the checkout ready for commands. `Some` is a set-up that failed, with its output. Between loads, an edit
    /// brings a new set-up only if it alters a manifest, or if the last one installed a copy of the project.
    pub fn provision(&mut self) -> Result<Option<String>> {
        let manifests = self.read_manifests()?;
        Ok(self.set_up(&manifests)?.failure)
    }

    /// Makes the checkout hold `tree`, such that a run depends on that, its environment and its command alone.
    pub fn prepare_test_run(&mut self, tree: &TreeId) -> Result<SetUp> {
        self.load(tree)?;
        let manifests = self.read_manifests()?;
        let answers = self.check_lockfiles(&manifests, tree)?;
        let mut set_up = self.set_up(&manifests)?;
        set_up.stale_lockfiles.extend(answers.stale_lockfiles);
        set_up.doubts.extend(answers.doubts);
        self.clear_scratch()?;
        self.test_run_start = now_at(&self.worktree.dir)?;
        Ok(set_up)
    }

    /// The tracked files that were written to or deleted since [`Self::prepare_test_run`].
    pub fn written_files(&self) -> Result<Vec<WrittenFile>> {
        written_files::since(self.test_run_start, &self.worktree, &self.installation.tracked)
    }

    /// Changes when something outside the tree does that can change a verdict. It is the same in every checkout.
    pub fn fingerprint(&self) -> String {
        let Containment { backend, settings, .. } = &*self.containment;
        let sandbox =
            (backend, settings.network, &settings.ports, &settings.read, &settings.write, &settings.variables);
        digest(&(self.dependencies.fingerprint(), &self.rules.setup, &self.rules.withheld, sandbox))
    }

    fn read_manifests(&mut self) -> Result<Manifests> {
        let dir = &self.worktree.dir;
        let mut tracked = self.worktree.files()?;
        // A submodule is a folder, and what lies in it is not the tree's.
        if dir.join(".gitmodules").exists() {
            tracked.retain(|path| !dir.join(path).symlink_metadata().is_ok_and(|found| found.is_dir()));
        }
        let manifests = Manifests::read(dir, &tracked, &self.store, &self.base, &self.dependencies.base_manifests);
        self.installation.tracked = tracked;
        manifests
    }

    fn check_lockfiles(&mut self, manifests: &Manifests, tree: &TreeId) -> Result<SetUp> {
        let questions = lockfiles::questions(manifests);
        if questions.is_empty() {
            return Ok(SetUp::default());
        }
        let key = digest(manifests);
        if let Some(answers) = self.lockfile_answers.get(&key) {
            return Ok(answers.clone());
        }
        self.installation.add_cached_packages(manifests)?;
        let Self { shell, worktree, rules, observer, cancel, .. } = &*self;
        let runner = StepRunner { shell, checkout: &worktree.dir, rules, observer: &**observer, cancel };
        let answers = lockfiles::ask(&questions, &runner)?;
        self.load(tree)?;
        // An outage may be over by the next time.
        if answers.doubts.is_empty() {
            self.lockfile_answers.insert(key, answers.clone());
        }
        Ok(answers)
    }

    fn set_up(&mut self, manifests: &Manifests) -> Result<SetUp> {
        let key = digest(&(self.fingerprint(), manifests));
        if let Some(last) = &self.last_set_up
            && last.key == key
            && !self.installation.holds_old_project_copy(&self.worktree)?
        {
            return Ok(last.result.clone());
        }
        let checkout = &self.worktree.dir.clone();
        let Self { shell, rules, observer, cancel, installation, worktree, .. } = self;
        let runner = StepRunner { shell, checkout, rules, observer: &**observer, cancel };
        let mut result = SetUp::default();
        if !installation.restore(&key, worktree)? {
            result = installation.renew(&key, manifests, worktree, &runner)?;
            self.hide_installation()?;
        }
        self.installation.write_startup_files(manifests)?;
        self.last_set_up = Some(LastSetUp { key, result: result.clone() });
        Ok(result)
    }

    fn hide_installation(&mut self) -> Result<()> {
        self.worktree.hidden = self.installation.hidden();
        self.worktree.mount_git(&self.base)
    }

    fn clear_scratch(&self) -> Result<()> {
        remove(&self.scratch).and_then(|()| fs::create_dir_all(&self.scratch)).context("clear the scratch folder")
    }
}
