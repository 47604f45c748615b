//! One private checkout, with the shell that runs commands in it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use super::dependencies::dependency;
use super::exposure::Exposure;
use super::files::{digest, outermost, walk};
use super::home::{LentFile, PrivateHome};
use super::hook_environments::{DATABASE_IN_HOME, PRE_COMMIT_SETTINGS};
use super::installation::{Installation, Installing};
use super::lockfiles::{self, Question};
use super::manifests::{Manifests, read_inside};
use super::plan::Plan;
use super::registries::Registries;
use super::relocation::Relocation;
use super::role::Role;
use super::set_up_network::{BaseCheckout, ReachedHosts, SetUpNetwork};
use super::shared::Shared;
use super::steps::{Ended, SetUp, StepRunner, activation_line, in_project, relative};
use super::written_files;
use crate::config::Rules;
use crate::ecosystem::all_packages;
use crate::ecosystem::packages::Packages;
use crate::ecosystem::tree::{TreeFiles, folder_of};
use crate::files::now_at;
use crate::git::{Mode, Touched, Worktree, is_stray, remove};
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
    role: Role,
    shared: Arc<Shared>,
    /// Whether it was last loaded with the base's tree, and the model has no hand in it.
    holds_the_base: bool,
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
        let mut env = relocation.environment(shared.users_variables());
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
            holds_the_base: false,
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
        self.hide_installation()
    }

    /// Makes the checkout ready for commands. `Some` is a set-up that failed, with its output. Between loads, an edit
    /// brings a new set-up only if it alters a manifest, or if the last one installed a copy of the project.
    pub fn provision(&mut self) -> Result<Option<String>> {
        let shared = Arc::clone(&self.shared);
        let _turn = if self.holds_the_base { Some(shared.hosts.turn_of_the_base()) } else { None };
        let manifests = self.read_manifests()?;
        Ok(self.set_up(&manifests, &shared.rules.checks())?.failure)
    }

    /// Whether set-up has something to do for the checks of the base, which has `files`, that no run has done yet.
    pub fn lacks_install(&self, files: TreeFiles<'_>) -> Result<bool> {
        let manifests = self.shared.manifests(files)?;
        let plan = self.shared.plan(&self.worktree.dir, files, &manifests, &self.rules.checks());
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
        let plan = Plan { builds: Vec::new(), ..self.plan(&manifests, &shared.rules.checks()) };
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
        let mut set_up = self.set_up(&manifests, lines)?;
        set_up.add(answers);
        self.clear_scratch()?;
        self.test_run_start = now_at(&self.worktree.dir)?;
        Ok(set_up)
    }

    /// The tracked files that were written to or deleted since [`Self::prepare_test_run`].
    pub fn written_files(&mut self) -> Result<Vec<Touched>> {
        let written = written_files::since(self.test_run_start, &self.worktree)?;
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
            GitView::Users(head) => self.worktree.has_refs_as_mounted(head),
            GitView::NoRepository => !self.worktree.dir.join(".git").exists(),
        }
    }

    /// Gives the checkout a new `.git`.
    pub fn mount_git(&self) -> Result<()> {
        match &self.git_view {
            GitView::Base => self.worktree.mount_git(&self.shared.base),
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

    fn set_up(&mut self, manifests: &Manifests, lines: &[&str]) -> Result<SetUp> {
        let state = digest(&(self.fingerprint(), manifests));
        if let Some(last) = &self.last_set_up
            && last.key == state
            && !self.installation.holds_old_project_copy(&self.worktree)?
        {
            return Ok(last.result.clone());
        }
        let result = self.carry_out(self.plan(manifests, lines), manifests)?;
        self.last_set_up = Some(LastSetUp { key: state, result: result.clone() });
        Ok(result)
    }

    fn plan(&self, manifests: &Manifests, lines: &[&str]) -> Plan {
        let dir = &self.worktree.dir;
        let files = TreeFiles { paths: &self.installation.tracked, read: &|path| read_inside(dir, path) };
        self.shared.plan(dir, files, manifests, lines)
    }

    fn carry_out(&mut self, plan: Plan, manifests: &Manifests) -> Result<SetUp> {
        let Plan { installs, mut builds, activations, doubts } = plan;
        self.shell.activation.clear();
        let runner = self.step_runner(manifests);
        let key = self.shared.install_key(manifests);
        let installing = Installing { key: &key, steps: &installs, manifests, is_base: self.holds_the_base };
        let mut result = self.installation.install(installing, &mut self.worktree, &runner)?;
        result.doubts.extend(doubts);
        builds.retain(|step| step.only_with.as_ref().is_none_or(|file| file.exists()));
        if result.failure.is_none() && !builds.is_empty() {
            result.add(self.installation.build(&builds, &mut self.worktree, &runner)?);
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
        self.shell.activation = activation_line(&self.worktree.dir, &activations);
        self.installation.write_startup_files(manifests)?;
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

    fn hide_installation(&mut self) -> Result<()> {
        self.worktree.hidden = self.installation.hidden();
        self.mount_git()
    }

    fn clear_scratch(&self) -> Result<()> {
        remove(&self.scratch).and_then(|()| fs::create_dir_all(&self.scratch)).context("clear the scratch folder")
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
