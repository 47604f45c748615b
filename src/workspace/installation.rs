//! What a checkout holds beside its tree: copies of the user's dependencies, and what set-up made.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::copy_manifest::{CopyManifest, Copying, Restored};
use super::dependencies::{Dependencies, environment_around, installed_around, is_bytecode, is_source_cache};
use super::exposure::Exposure;
use super::files::outermost;
use super::home::{HomeStamps, PrivateHome};
use super::manifests::Manifests;
use super::relocation::Relocation;
use super::stale_builds;
use super::steps::{Ended, Purpose, SetUp, Step, StepRunner};
use crate::ecosystem::packages::{Origin, Startup, StartupFile, home_beside};
use crate::ecosystem::{all_packages, package_names};
use crate::files::now_at;
use crate::git::{Worktree, remove};
use crate::types::text::count;
use crate::types::{Cancel, Context, Event, Result, TreeId};

const FILES_WORTH_A_NOTE: usize = 2000;

pub(super) struct Installation {
    pub relocation: Relocation,
    /// The tree's files in order, as of the last time that the checkout was made ready.
    pub tracked: Arc<Vec<String>>,
    checkout: PathBuf,
    /// `None` where commands have the user's own.
    pub home: Option<PrivateHome>,
    dependencies: Arc<Dependencies>,
    empty_submodules: Vec<String>,
    record: Record,
    /// `None` in a checkout that decides nothing.
    exposure: Option<Exposure>,
    /// Whether what an earlier run's change left has been thrown away.
    is_cleansed: bool,
    /// The optional steps that failed, by the key and their ids. The next run tries them again.
    failures: HashMap<(String, String), SetUp>,
    built: Built,
    cancel: Cancel,
}

/// What the builds made since the last reset.
#[derive(Default)]
struct Built {
    /// In seconds since 1970.
    time: Range<f64>,
    unignored: Vec<String>,
    ignored: Vec<String>,
    /// The tracked files that they changed, and that stay so.
    rewritten: Vec<String>,
}

/// What lasts from one run to the next.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// Of the manifests and the environment. `None` unless set-up's results are whole, and may be used again.
    key: Option<String>,
    /// The one tree that they are good for, unless they come from the manifests alone.
    only_for: Option<TreeId>,
    /// The ids of the steps that ended well.
    done: BTreeSet<String>,
    /// Of those that are a project's whole install, by the project.
    whole_installs: BTreeMap<String, String>,
    /// Whether a change may have had a hand in them, so that no other run can trust them.
    is_exposed: bool,
    holds_project_copy: bool,
    /// In seconds since 1970.
    set_up_time: Range<f64>,
    /// What set-up made where no ignore rule covers it.
    unignored: Vec<String>,
    in_home: HomeStamps,
    in_checkout: CopyManifest,
}

/// What [`Installation::install`] is asked for.
pub(super) struct Installing<'a> {
    pub key: &'a str,
    pub steps: &'a [Step],
    pub manifests: &'a Manifests,
    pub is_base: bool,
}

struct Untracked {
    ignored: Vec<String>,
    unignored: Vec<String>,
}

impl Untracked {
    fn all(&self) -> impl Iterator<Item = &String> {
        self.ignored.iter().chain(&self.unignored)
    }
}

impl Installation {
    /// With a missing or unreadable record, the checkout is set up afresh.
    pub fn open(
        checkout: &Path,
        home: Option<PrivateHome>,
        exposure: Option<Exposure>,
        relocation: Relocation,
        dependencies: &Arc<Dependencies>,
        cancel: &Cancel,
    ) -> Self {
        let saved = fs::read(checkout.with_extension("installed")).unwrap_or_default();
        Self {
            relocation,
            tracked: Arc::default(),
            checkout: checkout.into(),
            home,
            dependencies: Arc::clone(dependencies),
            empty_submodules: Vec::new(),
            record: serde_json::from_slice(&saved).unwrap_or_default(),
            exposure,
            is_cleansed: false,
            failures: HashMap::new(),
            built: Built::default(),
            cancel: cancel.clone(),
        }
    }

    /// Makes the checkout hold `tree`, and removes all else but caches, dependencies and set-up's results.
    pub fn reset(&mut self, worktree: &Worktree, tree: &TreeId, is_base: bool) -> Result<()> {
        if !std::mem::replace(&mut self.is_cleansed, true) {
            self.undo_exposure(self.record.is_exposed)?;
        }
        if !is_base && let Some(exposure) = &self.exposure {
            exposure.begin()?;
        }
        self.built = Built::default();
        let mut keep = self.record.in_checkout.roots.clone();
        for folder in &self.dependencies.build_folders {
            if let Some(leftovers) = (folder.leftovers)(&self.checkout.join(&folder.path)) {
                leftovers.iter().try_for_each(|path| remove(path)).context(format!("clean {}", folder.path))?;
                keep.push(folder.path.clone());
            }
        }
        self.empty_submodules = worktree.reset(tree, &keep)?;
        self.dependencies.build_folders.iter().try_for_each(|folder| stale_builds::discard(folder, worktree))?;
        if let Some(home) = &self.home
            && !home.reset(&self.record.in_home)?
        {
            self.record.key = None;
        }
        self.write_startup_files(&Manifests::default())
    }

    /// What snapshots and `git status` must leave out.
    pub fn hidden(&self) -> Vec<String> {
        let built =
            self.dependencies.build_folders.iter().filter(|folder| self.checkout.join(&folder.manifest).exists());
        let copied = self.dependencies.paths.iter().chain(&self.record.unignored).chain(&self.built.unignored);
        copied.chain(built.map(|folder| &folder.path)).cloned().collect()
    }

    /// The text of the package managers' settings in the user's home and dependency folders.
    pub fn users_settings(&self) -> Vec<String> {
        let names = || package_names(|names| names.copied_settings).filter(|name| !name.contains('/'));
        let copied = self.dependencies.paths.iter().map(|path| self.dependencies.root.join(path));
        let files = copied.flat_map(|path| {
            names().map(move |name| if path.ends_with(name) { path.clone() } else { path.join(name) })
        });
        let in_home = self.home.iter().flat_map(PrivateHome::settings);
        in_home.chain(files.filter_map(|file| fs::read_to_string(file).ok())).collect()
    }

    /// The ignored paths that were copied, or that set-up made.
    pub fn roots(&self) -> impl Iterator<Item = &String> {
        self.record.in_checkout.roots.iter().chain(&self.built.ignored)
    }

    /// Whether commands would import a copy of the project that is older than the checkout's tree.
    pub fn holds_old_project_copy(&self, worktree: &Worktree) -> Result<bool> {
        Ok(self.record.holds_project_copy && self.record.only_for != Some(worktree.tree()?))
    }

    /// Whether an earlier run has taken all `steps` for this `key`, as far as the record shows.
    pub fn has_taken(&self, key: &str, steps: &[Step]) -> bool {
        let Record { done, is_exposed, only_for, .. } = &self.record;
        let is_trusted = !is_exposed || only_for.is_some();
        let is_done = |step: &Step| self.record.key.as_deref() == Some(key) && done.contains(&step.id()) && is_trusted;
        steps.iter().all(is_done)
    }

    /// Takes those of `steps` whose results the checkout lacks. Its manifests and environment have this `key`.
    pub fn install(
        &mut self,
        Installing { key, steps, manifests, is_base }: Installing<'_>,
        worktree: &mut Worktree,
        runner: &StepRunner,
    ) -> Result<SetUp> {
        let mut set_up = SetUp::default();
        let mut wanted = Vec::new();
        for step in steps {
            match self.failures.get(&(key.into(), step.id())) {
                Some(failure) => set_up.add(failure.clone()),
                None => wanted.push(step),
            }
        }
        let replaces_another = |step: &&Step| {
            let earlier = step.whole_of.as_ref().and_then(|project| self.record.whole_installs.get(project));
            earlier.is_some_and(|id| *id != step.id())
        };
        let mut is_intact = !wanted.iter().any(replaces_another) && self.restore(key, worktree)?;
        if is_intact && wanted.iter().all(|step| self.record.done.contains(&step.id())) {
            return Ok(set_up);
        }
        // What is installed for the base lasts, so no change may have prepared the way.
        if is_base && !wanted.is_empty() {
            self.undo_exposure(false)?;
            is_intact &= self.record.key.is_some();
        }
        self.record.key = None;
        self.save()?;
        if !is_intact {
            self.start_afresh(manifests, runner)?;
        }
        wanted.retain(|step| !self.record.done.contains(&step.id()));
        if !wanted.is_empty() {
            set_up.add(self.take(key, &wanted, worktree, runner)?);
        }
        // An install can go on from where it stopped. Nothing says so of `checks.setup`.
        if runner.rules.setup.is_none() || (set_up.failure.is_none() && !self.holds_built_programs()) {
            self.record.key = Some(key.into());
        }
        self.save()?;
        Ok(set_up)
    }

    pub fn is_rewritten_by_a_build(&self, path: &str) -> bool {
        self.built.rewritten.iter().any(|rewritten| rewritten == path)
    }

    /// What these make is gone with the next reset. Only a check sees their changes to tracked files, if none is guessed.
    pub fn build(
        &mut self,
        steps: &[Step],
        for_a_check: bool,
        worktree: &mut Worktree,
        runner: &StepRunner,
    ) -> Result<SetUp> {
        let mut set_up = SetUp::default();
        let tree = worktree.tree()?;
        self.built.time = self.seconds_now()?..f64::MAX;
        self.write_startup_files(&Manifests::default())?;
        for step in steps {
            if set_up.failure.is_none()
                && let Ended::Badly(failure) = runner.take(step)?
            {
                set_up.add(failure);
            }
        }
        self.built.time.end = self.seconds_now()?;
        // A build that nobody asked for must not mend the tree, as by formatting it.
        if for_a_check && !steps.iter().any(|step| step.is_guessed) {
            self.built.rewritten =
                worktree.touched()?.into_iter().filter(|it| it.is_modified).map(|it| it.path).collect();
        } else {
            worktree.restore(&tree)?;
        }
        worktree.hidden = self.hidden();
        self.built.unignored.extend(worktree.new_files()?);
        self.built.ignored = worktree.ignored()?;
        Ok(set_up)
    }

    /// With `distrusts_results`, set-up's results go too.
    fn undo_exposure(&mut self, distrusts_results: bool) -> Result<()> {
        let Some(exposure) = &self.exposure else { return Ok(()) };
        if exposure.undo(&self.dependencies.build_folders)? || distrusts_results {
            self.record.key = None;
            self.save()?;
        }
        Ok(())
    }

    /// Undoes what commands did. False if set-up has to start afresh.
    fn restore(&mut self, key: &str, worktree: &Worktree) -> Result<bool> {
        if self.record.key.as_deref() != Some(key) {
            return Ok(false);
        }
        if self.record.only_for.is_some() && self.record.only_for != Some(worktree.tree()?) {
            return Ok(false);
        }
        let restored = self.with_copies(CopyManifest::restore)?;
        if restored == Restored::Copies {
            self.save()?;
        }
        Ok(restored != Restored::NeedsSetUp)
    }

    /// Starts from the user's dependencies each time, so that nothing made for another tree is left.
    fn start_afresh(&mut self, manifests: &Manifests, runner: &StepRunner) -> Result<()> {
        let files = self.dependencies.files().len();
        if files >= FILES_WORTH_A_NOTE && self.record.in_checkout.roots.is_empty() {
            let note = format!("Copying {} of dependencies to a private checkout", count(files, "file"));
            runner.observer.see(Event::Note(&note));
        }
        match &self.home {
            Some(home) => {
                home.remove_built_packages()?;
                if !self.record.in_home.is_empty() {
                    home.reset(&HomeStamps::new())?;
                }
            }
            // Set-up installs there even where commands have the user's home.
            None => remove(&home_beside(&self.checkout)).context("remove what set-up installed")?,
        }
        self.with_copies(CopyManifest::mirror)?;
        self.record = Record { in_checkout: std::mem::take(&mut self.record.in_checkout), ..Record::default() };
        self.add_cached_packages(manifests)
    }

    /// Stops at the first failure that the checks would be wrong after.
    fn take(&mut self, key: &str, steps: &[&Step], worktree: &mut Worktree, runner: &StepRunner) -> Result<SetUp> {
        let tree = worktree.tree()?;
        let home_before = self.home.as_ref().map(PrivateHome::stamps).unwrap_or_default();
        let before = self.untracked(worktree)?;
        let start = if self.record.done.is_empty() { self.seconds_now()? } else { self.record.set_up_time.start };
        self.record.set_up_time = start..f64::MAX;
        self.record.is_exposed |= self.exposure.as_ref().is_some_and(Exposure::has_begun);
        self.write_startup_files(&Manifests::default())?;
        let mut set_up = SetUp::default();
        let mut reads_sources = false;
        for step in steps {
            self.record.whole_installs.extend(step.whole_of.clone().map(|project| (project, step.id())));
            match runner.take(step)? {
                Ended::Badly(failure) if step.is_optional => {
                    self.failures.insert((key.into(), step.id()), failure.clone());
                    set_up.add(failure);
                }
                Ended::Badly(failure) => {
                    set_up.add(failure);
                    break;
                }
                ended => {
                    reads_sources |= step.reads_sources || matches!(ended, Ended::AtFaultOfSources);
                    self.record.done.insert(step.id());
                }
            }
        }
        self.record.set_up_time.end = self.seconds_now()?;
        worktree.restore(&tree)?;
        if let Some(home) = &self.home {
            self.record.in_home.extend(home.made_since(&home_before));
        }

        let mut made = self.untracked(worktree)?;
        let is_the_users_own = steps.iter().any(|step| step.purpose == Purpose::SetUp);
        if !is_the_users_own {
            made = self.without_built_files(made, &before)?;
        }
        let others = self.dependencies.paths.iter().chain(&self.empty_submodules);
        let roots = outermost(made.ignored.iter().chain(&made.unignored).chain(others).cloned());
        self.record.unignored = made.unignored;
        self.with_copies(|copies, copying| copies.record(copying, roots));
        let origin = if is_the_users_own { self.origin() } else { Origin::Manifests };
        self.record.holds_project_copy = origin == Origin::ProjectCopy;
        if origin != Origin::Manifests || reads_sources {
            self.record.only_for = Some(tree);
        }
        Ok(set_up)
    }

    /// Without caches, and with each environment as a whole.
    fn untracked(&self, worktree: &mut Worktree) -> Result<Untracked> {
        let folders = self.dependencies.build_folders.iter();
        let built = folders.filter(|folder| (folder.leftovers)(&self.checkout.join(&folder.path)).is_some());
        let built: Vec<_> = built.map(|folder| &folder.path).collect();
        let is_kept = |path: &String| {
            !is_bytecode(path)
                && !is_source_cache(path)
                && !built.iter().any(|folder| Path::new(path).starts_with(folder))
        };
        let whole = |path: String| environment_around(&self.checkout, &path).unwrap_or(path);
        worktree.hidden.clone_from(&self.dependencies.paths);
        let unignored = outermost(worktree.new_files()?.into_iter().filter(is_kept).map(whole));
        Ok(Untracked { unignored, ignored: worktree.ignored()?.into_iter().filter(is_kept).map(whole).collect() })
    }

    /// Removes what an install made beside packages, since that may come from the sources of this one tree.
    fn without_built_files(&self, made: Untracked, before: &Untracked) -> Result<Untracked> {
        let installed =
            |paths: &[String]| outermost(paths.iter().filter_map(|path| installed_around(&self.checkout, path)));
        let kept = Untracked { ignored: installed(&made.ignored), unignored: installed(&made.unignored) };
        let stays: Vec<_> = kept.all().chain(before.all()).chain(&self.dependencies.paths).map(Path::new).collect();
        for path in made.all().map(Path::new) {
            if !stays.iter().any(|other| other.starts_with(path) || path.starts_with(other)) {
                remove(&self.checkout.join(path)).context(format!("remove {}", path.display()))?;
            }
        }
        Ok(kept)
    }

    fn origin(&self) -> Origin {
        let in_checkout = self.record.in_checkout.made_by_set_up().map(|path| self.checkout.join(path));
        let in_home = self.home.iter().flat_map(|home| self.record.in_home.keys().map(|path| home.dir.join(path)));
        let origin_of = |file: PathBuf| all_packages().map(|packages| packages.origin(&file, &self.checkout)).max();
        in_checkout.chain(in_home).filter_map(origin_of).max().unwrap_or(Origin::Manifests)
    }

    /// The next load removes those, so `checks.setup` must then make them again.
    fn holds_built_programs(&self) -> bool {
        let folders = self.dependencies.build_folders.iter();
        folders.filter_map(|folder| (folder.leftovers)(&self.checkout.join(&folder.path))).flatten().next().is_some()
    }

    /// Lets commands find what the user has of the tree's lockfiles, and of those that were copied.
    pub fn add_cached_packages(&self, manifests: &Manifests) -> Result<()> {
        let Some(home) = &self.home else { return Ok(()) };
        for packages in all_packages() {
            let names = packages.names();
            for lockfile in manifests.of(packages).iter().filter(|manifest| names.is_lockfile(&manifest.path)) {
                home.add_cached_packages(packages, &lockfile.after)?;
            }
            for path in self.dependencies.paths.iter().filter(|path| names.is_lockfile(path)) {
                let text = fs::read_to_string(self.dependencies.root.join(path)).unwrap_or_default();
                home.add_cached_packages(packages, &text)?;
            }
        }
        Ok(())
    }

    pub fn write_startup_files(&self, manifests: &Manifests) -> Result<()> {
        let folder = self.relocation.startup_folder();
        fs::create_dir_all(&folder).context(format!("create {}", folder.display()))?;
        let environments = self.dependencies.environments_in(&self.checkout);
        for packages in all_packages() {
            let startup = Startup {
                users_checkout: &self.dependencies.root,
                checkout: &self.checkout,
                folder: &folder,
                manifests: manifests.of(packages),
                environments: &environments,
                set_up_times: [self.record.set_up_time.clone(), self.built.time.clone()],
            };
            packages.startup_files(&startup).iter().try_for_each(write_startup_file)?;
        }
        Ok(())
    }

    fn with_copies<T>(&mut self, act: impl FnOnce(&mut CopyManifest, &Copying<'_>) -> T) -> T {
        let Self { checkout, dependencies, relocation, tracked, cancel, record, .. } = self;
        act(&mut record.in_checkout, &Copying { checkout, dependencies, relocation, tracked, cancel })
    }

    fn seconds_now(&self) -> Result<f64> {
        Ok(now_at(&self.checkout)?.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64())
    }

    fn save(&self) -> Result<()> {
        let file = self.checkout.with_extension("installed");
        let doing = format!("write {}", file.display());
        fs::write(&file, serde_json::to_vec(&self.record).context(&doing)?).context(&doing)
    }
}

/// A command may have left a link on the way. A file that is right already keeps its stamp.
fn write_startup_file(StartupFile { path, text }: &StartupFile) -> Result<()> {
    let is_direct = path.parent().is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder));
    let is_right = path.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() == text.len() as u64)
        && fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes());
    if !is_direct || is_right {
        return Ok(());
    }
    remove(path).and_then(|()| fs::write(path, text)).context(format!("write {}", path.display()))
}
