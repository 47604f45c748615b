//! Gets a checkout ready for commands: the user's dependencies, then set-up.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use super::copy_manifest::{CopyManifest, Source};
use super::dependencies::{digest, environment_around, is_bytecode, outermost};
use super::fetch::Step;
use super::home::PrivateHome;
use super::manifests::{file_name, is_manifest};
use super::{PrivateCheckout, cargo};
use crate::types::text::{count, fenced, headline};
use crate::types::{Event, Result};

const FAILURE_BYTES: usize = 4000;
const FILES_WORTH_A_NOTE: usize = 2000;
const COMMAND_NOT_FOUND: i32 = 127;
const INSTALLED_COPY: &str = "Your Python environment holds a copy of this project, which tests may import in place of \
                              the change. Install it with `pip install -e`, or install it in `checks.setup`.";
/// These describe the sources as they were during set-up.
const STALE_CACHES: [&str; 5] = [".pytest_cache", ".mypy_cache", ".ruff_cache", ".eslintcache", ".tsbuildinfo"];

const BUILD_WORDS: [&str; 16] = [
    "build",
    "compile",
    "generate",
    "codegen",
    "gen",
    "make",
    "cmake",
    "ninja",
    "maturin",
    "cythonize",
    "protoc",
    "tsc",
    "webpack",
    "rollup",
    "gcc",
    "cc",
];

/// How getting a checkout ready went.
#[derive(Clone, Default, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct SetUp {
    /// A set-up that failed, with its output.
    pub failure: Option<String>,
    /// Those that their package manager says do not agree with the manifests.
    pub stale_lockfiles: Vec<String>,
    /// What the verdict needs and could not be found out.
    pub doubts: Vec<String>,
}

pub(super) struct Attempt {
    key: String,
    failure: Option<String>,
}

impl PrivateCheckout {
    /// Makes the checkout ready for commands. `Some` is a set-up that failed, with its output.
    pub fn provision(&mut self) -> Result<Option<String>> {
        // A submodule is a folder, and what lies in it is not the tree's.
        let mut tracked = BTreeSet::from_iter(self.worktree.files()?);
        if tracked.contains(".gitmodules") {
            tracked.retain(|path| !self.worktree.dir.join(path).symlink_metadata().is_ok_and(|found| found.is_dir()));
        }
        let manifests: Vec<_> = tracked.iter().filter(|path| is_manifest(path) || self.setup_names(path)).collect();
        let contents = manifests.iter().map(|path| digest(&(path, fs::read(self.worktree.dir.join(path)).ok())));
        let key = digest(&(self.fingerprint(), self.base_manifests(&manifests)?, contents.collect::<Vec<_>>()));
        let is_stale =
            self.copy_manifest.only_for.is_some() && self.copy_manifest.only_for != Some(self.worktree.tree()?);
        if let Some(attempt) = self.attempt.as_ref().filter(|attempt| attempt.key == key && !is_stale) {
            return Ok(attempt.failure.clone());
        }
        let is_current = !is_stale
            && self.copy_manifest.key.as_ref() == Some(&key)
            && self.with_copy_manifest(&tracked, CopyManifest::mend)?;
        let failure = if is_current { None } else { self.provide(&key, &tracked, &manifests)? };
        if self.rules.setup.is_some() && self.copy_manifest.holds_project_copy(false) {
            self.observer.see(Event::Warning(INSTALLED_COPY));
        }
        self.attempt = Some(Attempt { key, failure: failure.clone() });
        Ok(failure)
    }

    /// Whether `checks.setup` names the file, as it does a script or a list of packages.
    fn setup_names(&self, path: &str) -> bool {
        let words = self
            .rules
            .setup
            .iter()
            .flat_map(|line| line.split(|c: char| c.is_whitespace() || ";&|<>()='\"".contains(c)));
        words
            .map(|word| word.trim_start_matches("./"))
            .any(|word| word == path || (word == "make" && path == "Makefile"))
    }

    /// Whether `checks.setup`, or a script that it names, seems to make something from the project's sources.
    fn setup_builds(&self) -> bool {
        let Some(line) = &self.rules.setup else { return false };
        let scripts =
            line.split_whitespace().filter(|word| word.ends_with(".sh")).map(|path| self.worktree.dir.join(path));
        let scripts = scripts.filter(|script| script.symlink_metadata().is_ok_and(|found| found.is_file()));
        let text: String =
            scripts.filter_map(|script| fs::read_to_string(script).ok()).chain([format!("\n{line}")]).collect();
        text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| BUILD_WORDS.contains(&word))
    }

    /// What is fetched depends on how the manifests differ from the base's.
    fn base_manifests(&self, manifests: &[&String]) -> Result<Vec<String>> {
        let base = self.store.tree_of(&self.head)?;
        manifests.iter().map(|path| Ok(digest(&self.store.read(&base, path)?))).collect()
    }

    fn with_copy_manifest<T>(
        &mut self,
        tracked: &BTreeSet<String>,
        act: impl FnOnce(&mut CopyManifest, &Source<'_>) -> T,
    ) -> T {
        let source =
            Source { dependencies: &self.dependencies, relocation: &self.relocation, tracked, cancel: &self.cancel };
        act(&mut self.copy_manifest, &source)
    }

    /// Starts from the user's dependencies each time, so that nothing fetched for another tree is left.
    fn provide(&mut self, key: &str, tracked: &BTreeSet<String>, manifests: &[&String]) -> Result<Option<String>> {
        let files = self.dependencies.files().len();
        if files >= FILES_WORTH_A_NOTE && self.copy_manifest.roots.is_empty() {
            self.observer
                .see(Event::Note(&format!("Copying {} of dependencies to a private checkout", count(files, "file"))));
        }
        self.with_copy_manifest(tracked, CopyManifest::mirror)?;
        if let Some(home) = self.home.as_ref().filter(|_| self.containment.is_native()) {
            let lockfiles = manifests
                .iter()
                .copied()
                .chain(&self.dependencies.paths)
                .filter(|path| file_name(path) == "Cargo.lock");
            lockfiles.into_iter().try_for_each(|path| cargo::lend_crates(&self.worktree.dir.join(path), home))?;
        }
        let steps = match &self.rules.setup {
            Some(line) => vec![Step { line: line.clone(), title: format!("Setting up: {line}"), is_required: true }],
            None => self.fetches(manifests)?,
        };
        let mut failure = None;
        if !steps.is_empty() {
            let tree = self.worktree.tree()?;
            let before = self.home.as_ref().map(PrivateHome::names_and_times).unwrap_or_default();
            failure = steps.iter().find_map(|step| self.run_step(step).transpose()).transpose()?;
            self.home.as_ref().map_or(Ok(()), |home| home.keep_changes(&before))?;
            self.worktree.restore(&tree)?;
            self.keep_what_was_made(tracked)?;
        }
        let follows_sources = self.setup_builds() || self.copy_manifest.holds_project_copy(true);
        self.copy_manifest.only_for = follows_sources.then(|| self.worktree.tree()).transpose()?;
        self.copy_manifest.key = failure.is_none().then(|| key.into());
        self.copy_manifest.save()?;
        self.hide_provisions()?;
        Ok(failure)
    }

    fn run_step(&self, step: &Step) -> Result<Option<String>> {
        self.observer.see(Event::Note(&step.title));
        let limit = Duration::from_secs(self.rules.timeout_seconds);
        let finished = self.shell.set_up(&step.line).timeout(limit).run(&self.cancel)?;
        if finished.succeeded() {
            return Ok(None);
        }
        let (ending, output) = (finished.ending(), self.relative(&finished.excerpt(FAILURE_BYTES)));
        let lacks_tool = self.rules.setup.is_none() && finished.code() == Some(COMMAND_NOT_FOUND);
        if step.is_required && !lacks_tool {
            return Ok(Some(format!("`{}` failed ({ending}):\n{}", self.relative(&step.line), fenced("", &output))));
        }
        let why = headline(&output, 200);
        self.observer.see(Event::Warning(&format!(
            "{} failed ({why}). If the checks need them, set `checks.setup`.",
            step.title
        )));
        Ok(None)
    }

    fn keep_what_was_made(&mut self, tracked: &BTreeSet<String>) -> Result<()> {
        self.worktree.hidden.clone_from(&self.dependencies.paths);
        let is_cache = |path: &String| {
            is_bytecode(path)
                || STALE_CACHES.iter().any(|cache| file_name(path).ends_with(cache))
                || (Path::new(path).starts_with(&self.dependencies.cargo_folder)
                    && tracked.iter().any(|file| file.ends_with("Cargo.toml")))
        };
        let whole = |path: String| environment_around(&self.worktree.dir, &path).unwrap_or(path);
        let unignored =
            outermost(self.worktree.new_files()?.into_iter().filter(|path| !is_cache(path)).map(whole).collect());
        let ignored = self.worktree.ignored()?.into_iter().filter(|path| !is_cache(path)).map(whole);
        let others = [&unignored, &self.dependencies.paths, &self.empty_submodules].into_iter().flatten().cloned();
        let roots = outermost(ignored.chain(others).collect());
        self.copy_manifest.unignored = unignored;
        self.with_copy_manifest(tracked, |copy_manifest, source| copy_manifest.record(source, roots));
        Ok(())
    }
}
