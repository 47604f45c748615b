//! Makes a private checkout ready for commands: its lockfiles, installs and builds.

use std::sync::{Arc, LazyLock};

use super::{GitView, LastSetUp, PrivateCheckout};
use crate::ecosystem::all_packages;
use crate::ecosystem::packages::{OwnPackagesUnless, Packages};
use crate::ecosystem::tree::{TreeFiles, folder_of};
use crate::files::now_at;
use crate::git::Mode;
use crate::sandbox::Backend;
use crate::types::{Cancel, Result, TreeId};
use crate::workspace::activation::activate;
use crate::workspace::files::digest;
use crate::workspace::hook_environments::{DATABASE_IN_HOME, PRE_COMMIT_SETTINGS};
use crate::workspace::installation::Installing;
use crate::workspace::lockfiles::{self, Question};
use crate::workspace::manifests::{Manifests, read_inside};
use crate::workspace::plan::Plan;
use crate::workspace::registries::Registries;
use crate::workspace::role::Role;
use crate::workspace::set_up_network::{BaseCheckout, ReachedHosts, SetUpNetwork};
use crate::workspace::shared::Shared;
use crate::workspace::steps::{Ended, SetUp, StepRunner, in_project};

impl PrivateCheckout {
    /// Makes the checkout ready for commands. `Some` is a set-up that failed, with its output. Between loads, an edit
    /// brings a new set-up only if it alters a manifest, or if the last one installed a copy of the project.
    pub fn provision(&mut self) -> Result<Option<String>> {
        let shared = Arc::clone(&self.shared);
        let _turn = if self.holds_the_base { Some(shared.hosts.turn_of_the_base()) } else { None };
        let manifests = self.read_manifests()?;
        Ok(self.set_up(&manifests, &[], &shared.rules.checks())?.failure)
    }

    /// Whether set-up has something to do for the checks of the base, which has `files`, that no run has done yet.
    pub fn lacks_install(&self, files: TreeFiles<'_>) -> Result<bool> {
        let manifests = self.shared.manifests(files)?;
        let plan = self.shared.plan(&self.worktree.dir, files, &[], &manifests, &self.rules.checks())?;
        Ok(!plan.installs.is_empty()
            && !self.installation.has_taken(&self.shared.install_key(&manifests), &plan.installs))
    }

    /// The id of the base's configuration for the pre-commit framework.
    pub fn pre_commit_settings(&self) -> Option<String> {
        Some(self.shared.store.entry(&self.shared.base_tree, PRE_COMMIT_SETTINGS).ok()??.id)
    }

    /// Installs what the checks of `tree` need, and builds nothing. `Some` is a failure, with its output.
    pub fn install(&mut self, tree: &TreeId) -> Result<Option<String>> {
        let shared = Arc::clone(&self.shared);
        let _turn = if *tree == shared.base_tree { Some(shared.hosts.turn_of_the_base()) } else { None };
        self.load(tree)?;
        let manifests = self.read_manifests()?;
        let plan = Plan { builds: Vec::new(), ..self.plan(&manifests, &[], &shared.rules.checks())? };
        Ok(self.carry_out(plan, &manifests)?.failure)
    }

    /// Has the pre-commit framework install its hooks, unless it has for this configuration. The checkout holds the
    /// base, and is set up. `Some` is a failure, with its output.
    pub fn install_hook_environments(&mut self, python: Option<&str>) -> Result<Option<String>> {
        let environments = self.shared.hook_environments();
        let key = digest(&(self.fingerprint(), python, self.pre_commit_settings()));
        if self.rules.installs_nothing || environments.is_made_for(&key) {
            return Ok(None);
        }
        let python = python.map(|word| self.aimed_here(word));
        let step = environments.renewal(python.as_deref(), self.shared.containment.backend != Backend::None)?;
        let shell = self.shell.clone().writing_in(&environments.folder);
        let runner = StepRunner { shell, ..self.step_runner(&Manifests::default()) };
        if let Ended::Badly(set_up) = runner.take(&step)? {
            return Ok(set_up.failure);
        }
        environments.note_made_for(&key).map(|()| None)
    }

    /// `tree` with the lockfiles that its package managers write for it, if it has stale ones.
    pub fn with_updated_lockfiles(&mut self, tree: &TreeId) -> Result<TreeId> {
        self.load(tree)?;
        let manifests = self.read_manifests()?;
        let stale = self.check_lockfiles(&manifests, tree)?.stale_lockfiles;
        if stale.is_empty() {
            return Ok(tree.clone());
        }
        let written = lockfiles::update(&self.lockfile_questions(&manifests), &stale, &self.step_runner(&manifests))?;
        self.worktree.tree_with(&written)
    }

    /// Makes the checkout hold `tree`, such that a run of `lines` depends on that and its environment alone.
    pub fn prepare_test_run(&mut self, tree: &TreeId, lines: &[&str]) -> Result<SetUp> {
        let shared = Arc::clone(&self.shared);
        let _turn = if *tree == shared.base_tree { Some(shared.hosts.turn_of_the_base()) } else { None };
        self.load(tree)?;
        let manifests = self.read_manifests()?;
        let answers = self.check_lockfiles(&manifests, tree)?;
        let changed = Vec::from_iter(shared.store.changes(&shared.base_tree, tree)?.into_iter().map(|it| it.path));
        let mut set_up = self.set_up(&manifests, &changed, lines)?;
        set_up.add(answers);
        self.clear_scratch()?;
        self.test_run_start = now_at(&self.worktree.dir)?;
        Ok(set_up)
    }

    /// The same for one of the checks, which finds what an install's scripts wrote, as it will in CI.
    pub fn prepare_check(&mut self, tree: &TreeId, command: &str, git_view: GitView) -> Result<SetUp> {
        // Where the history is hidden, git could not read a new commit.
        self.git_view = if self.shared.only_objects.is_some() { GitView::Base } else { git_view };
        self.prepares_a_check = true;
        let set_up = self.prepare_test_run(tree, &[command]);
        self.prepares_a_check = false;
        set_up
    }

    fn read_manifests(&mut self) -> Result<Manifests> {
        let dir = &self.worktree.dir;
        let files = self.worktree.files()?;
        let mut tracked = Arc::clone(&files.paths);
        // A submodule is a folder, and what lies in it is not the tree's.
        if files.submodules().next().is_some() {
            let own = files.iter().filter(|file| file.mode != Mode::Submodule);
            tracked = Arc::new(own.map(|file| file.path.into()).collect());
        }
        let manifests = self.shared.manifests(TreeFiles { paths: &tracked, read: &|path| read_inside(dir, path) });
        self.installation.tracked = tracked;
        manifests
    }

    fn lockfile_questions(&self, manifests: &Manifests) -> Vec<Question> {
        lockfiles::questions(manifests, !self.rules.installs_nothing)
    }

    fn check_lockfiles(&mut self, manifests: &Manifests, tree: &TreeId) -> Result<SetUp> {
        let questions = self.lockfile_questions(manifests);
        if questions.is_empty() {
            return Ok(SetUp::default());
        }
        let reads_sources = questions.iter().any(|question| question.reads_sources);
        let key = if reads_sources { tree.to_string() } else { digest(manifests) };
        if let Some(answers) = self.lockfile_answers.get(&key) {
            return Ok(answers.clone());
        }
        self.installation.add_cached_packages(manifests)?;
        let answers = lockfiles::ask(&questions, &self.step_runner(manifests))?;
        self.load(tree)?;
        // An outage may be over by the next time.
        if answers.doubts.is_empty() {
            self.lockfile_answers.insert(key, answers.clone());
        }
        Ok(answers)
    }

    fn set_up(&mut self, manifests: &Manifests, changed: &[String], lines: &[&str]) -> Result<SetUp> {
        let state = digest(&(self.fingerprint(), manifests));
        if let Some(last) = &self.last_set_up
            && last.key == state
            && !self.installation.holds_old_project_copy(&self.worktree)?
        {
            return Ok(last.result.clone());
        }
        let result = self.carry_out(self.plan(manifests, changed, lines)?, manifests)?;
        self.last_set_up = Some(LastSetUp { key: state, result: result.clone() });
        Ok(result)
    }

    fn plan(&self, manifests: &Manifests, changed: &[String], lines: &[&str]) -> Result<Plan> {
        let dir = &self.worktree.dir;
        let files = TreeFiles { paths: &self.installation.tracked, read: &|path| read_inside(dir, path) };
        self.shared.plan(dir, files, changed, manifests, lines)
    }

    fn carry_out(&mut self, plan: Plan, manifests: &Manifests) -> Result<SetUp> {
        let Plan { installs, mut builds, activations, doubts, import_probes, own_packages } = plan;
        self.shell.activation.clear();
        let runner = self.step_runner(manifests);
        let key = self.shared.install_key(manifests);
        let installing = Installing { key: &key, steps: &installs, manifests, is_base: self.holds_the_base };
        let mut result = self.installation.install(installing, &mut self.worktree, &runner)?;
        result.doubts.extend(doubts);
        builds.retain(|step| step.only_with.as_ref().is_none_or(|file| file.exists()));
        if result.failure.is_none() && !builds.is_empty() {
            result.add(self.installation.build(&builds, self.prepares_a_check, &mut self.worktree, &runner)?);
        }
        if self.worktree.hidden != self.installation.hidden() || !installs.is_empty() || !builds.is_empty() {
            self.hide_installation()?;
        }
        if self.holds_the_base {
            self.shared.hosts.note_base_was_set_up(result.failure.is_none());
        }
        if let (Some(home), Some(database)) = (&self.installation.home, self.shared.hook_environments().database()) {
            home.copy_in(DATABASE_IN_HOME, database)?;
        }
        let startup = self.installation.relocation.startup_folder();
        self.shell.activation = activate(&self.worktree.dir, &startup, &activations)?;
        self.installation.write_startup_files(manifests)?;
        let runner = self.step_runner(manifests);
        for probe in &import_probes {
            result.doubts.extend(runner.run_offline(probe)?.text().lines().map(|name| {
                format!("whether the checks pass without `{name}`, which the change imports and no manifest declares")
            }));
        }
        result.own_packages = own_packages.iter().map(OwnPackagesUnless::after_set_up).max().unwrap_or_default();
        Ok(result)
    }

    fn step_runner(&self, manifests: &Manifests) -> StepRunner {
        let Shared { containment, observer, .. } = &*self.shared;
        let mut network = None;
        if containment.has_ports() && !containment.settings.network {
            let base = SpareCheckout { shared: Arc::clone(&self.shared), cancel: self.cancel.clone() };
            let settings = self.installation.users_settings();
            let containment = Arc::clone(containment);
            network = Some(SetUpNetwork {
                registries: LazyLock::new(Box::new(move || Registries::of_user(&settings, &containment.settings))),
                languages: all_packages().filter(|packages| !manifests.of(*packages).is_empty()).collect(),
                is_the_bases: self.holds_the_base,
                base: Box::new(base),
            });
        }
        StepRunner {
            shell: self.shell.clone(),
            checkout: self.worktree.dir.clone(),
            rules: self.rules.clone(),
            network,
            observer: Arc::clone(observer),
            cancel: self.cancel.clone(),
        }
    }
}

/// A checkout of the base, should its hosts be needed before any other has shown them.
struct SpareCheckout {
    shared: Arc<Shared>,
    cancel: Cancel,
}

impl SpareCheckout {
    fn load(&self) -> Result<PrivateCheckout> {
        let mut base =
            PrivateCheckout::open(&self.shared, self.shared.folder.join("set-up"), Role::Base, &self.cancel)?;
        base.load(&self.shared.base_tree).map(|()| base)
    }
}

impl BaseCheckout for SpareCheckout {
    fn hosts(&self) -> &ReachedHosts {
        &self.shared.hosts
    }

    fn set_up(&self) -> Result<()> {
        self.load()?.provision().map(drop)
    }

    fn ask(&self, packages: &dyn Packages, query: &str) -> Result<String> {
        let mut base = self.load()?;
        let manifests = base.read_manifests()?;
        let own = manifests.of(packages);
        let folder = own.iter().map(|manifest| folder_of(&manifest.path)).min_by_key(|folder| folder.len());
        let title = format!("Asking where {} packages come from", packages.names().title);
        let line = in_project(&base.worktree.dir, folder.unwrap_or_default(), &format!("{{ {query}; }} 2>/dev/null"));
        Ok(base.step_runner(&manifests).run(&title, &line)?.text())
    }
}
