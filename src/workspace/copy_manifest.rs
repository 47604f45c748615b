//! The record of what a checkout was provided with, by which any later change to it is found and undone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::dependencies::{Dependencies, parents, stamp, walk};
use super::relocation::Relocation;
use crate::git::remove;
use crate::types::{Cancel, Context, Result};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct CopyManifest {
    /// What the provisions were made from. `None` until a set-up has succeeded.
    pub key: Option<String>,
    /// The paths that a load keeps.
    pub roots: Vec<String>,
    /// What set-up made where no ignore rule covers it.
    pub unignored: Vec<String>,
    /// The one tree that the provisions are good for, where set-up installed a copy of the project's own code.
    pub only_for: Option<String>,
    files: BTreeMap<String, Record>,
    #[serde(skip)]
    dir: PathBuf,
}

/// A file's stamp and, for a copy, that of the user's file.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Record(u64, Option<u64>);

/// What copying needs to know.
pub(super) struct Source<'a> {
    pub dependencies: &'a Dependencies,
    pub relocation: &'a Relocation,
    /// The tree's files, which always win over a provision.
    pub tracked: &'a BTreeSet<String>,
    pub cancel: &'a Cancel,
}

impl Source<'_> {
    fn is_tracked(&self, path: &str) -> bool {
        parents(path).chain([path]).any(|part| self.tracked.contains(part))
    }

    fn holds_tracked(&self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        self.tracked.range(prefix.clone()..).next().is_some_and(|path| path.starts_with(&prefix))
    }
}

impl CopyManifest {
    /// A missing or unreadable copy_manifest is an empty one, and the checkout is provided for afresh.
    pub fn open(dir: &Path) -> Self {
        let saved =
            fs::read(dir.with_extension("copy_manifest")).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self { dir: dir.into(), ..saved.unwrap_or_default() }
    }

    pub fn save(&self) -> Result<()> {
        let file = self.dir.with_extension("copy_manifest");
        let doing = format!("write {}", file.display());
        fs::write(&file, serde_json::to_vec(self).context(&doing)?).context(&doing)
    }

    /// Undoes what commands did to the provisions. False if that takes a new set-up.
    pub fn mend(&mut self, source: &Source<'_>) -> Result<bool> {
        let intact = self.sweep(source, |_, _| true)?;
        let lost = self.files.iter().filter(|(path, _)| !intact.contains(*path) && !source.is_tracked(path));
        let lost: Option<Vec<_>> = lost.map(|(path, Record(_, theirs))| Some((path.clone(), (*theirs)?))).collect();
        let Some(lost) = lost else { return Ok(false) };
        for (path, theirs) in &lost {
            self.copy(source, path, *theirs)?;
        }
        if !lost.is_empty() {
            self.save()?;
        }
        Ok(true)
    }

    /// Makes the provisions a copy of the user's and nothing more.
    pub fn mirror(&mut self, source: &Source<'_>) -> Result<()> {
        let wanted = source.dependencies.files();
        self.key = None;
        self.unignored.clear();
        self.roots.extend(source.dependencies.paths.iter().cloned());
        self.roots = super::dependencies::outermost(std::mem::take(&mut self.roots));
        self.save()?;
        let intact =
            self.sweep(source, |path, Record(_, theirs)| theirs.is_some() && theirs == wanted.get(path).copied())?;
        for (path, theirs) in wanted.iter().filter(|(path, _)| !intact.contains(*path) && !source.is_tracked(path)) {
            self.copy(source, path, *theirs)?;
        }
        self.files.retain(|path, _| wanted.contains_key(path));
        self.roots.clone_from(&source.dependencies.paths);
        Ok(())
    }

    /// Takes what is now in `roots` as the state to keep.
    pub fn record(&mut self, source: &Source<'_>, roots: Vec<String>) {
        self.roots = roots;
        let mut files = BTreeMap::new();
        self.visit(source, |path, found| {
            let same = self.files.get(path).copied().filter(|Record(ours, _)| *ours == stamp(found));
            files.insert(path.to_owned(), same.unwrap_or(Record(stamp(found), None)));
            true
        });
        self.files = files;
    }

    /// Whether a Python environment holds a copy of the project, made by set-up or else by the user.
    pub fn holds_project_copy(&self, by_setup: bool) -> bool {
        let Ok(project) = url::Url::from_file_path(&self.dir) else { return false };
        let is_origin =
            |path: &str, theirs: Option<u64>| path.ends_with("/direct_url.json") && theirs.is_none() == by_setup;
        self.files.iter().filter(|(path, Record(_, theirs))| is_origin(path, *theirs)).any(|(path, _)| {
            let text = fs::read(self.dir.join(path)).unwrap_or_default();
            let origin: serde_json::Value = serde_json::from_slice(&text).unwrap_or_default();
            origin.get("dir_info").is_some_and(|folder| folder["editable"] != true)
                && origin["url"].as_str().is_some_and(|url| url.starts_with(project.as_str()))
        })
    }

    /// Removes all but the files that are as recorded and still `wanted`, and returns those.
    fn sweep(&self, source: &Source<'_>, wanted: impl Fn(&str, Record) -> bool) -> Result<BTreeSet<String>> {
        let (mut intact, mut strays) = (BTreeSet::new(), Vec::new());
        self.visit(source, |path, found| {
            if self.files.get(path).is_some_and(|record| record.0 == stamp(found) && wanted(path, *record)) {
                return intact.insert(path.to_owned());
            }
            let must_stay = found.is_dir()
                && (source.holds_tracked(path)
                    || source.dependencies.paths.iter().any(|kept| parents(kept).any(|parent| parent == path)));
            if !must_stay {
                strays.push(self.dir.join(path));
            }
            must_stay
        });
        strays.iter().try_for_each(|path| remove(path).context(format!("remove {}", path.display())))?;
        Ok(intact)
    }

    fn visit(&self, source: &Source<'_>, mut visit: impl FnMut(&str, &Metadata) -> bool) {
        for root in self.roots.iter().filter(|root| !self.is_behind_link(root)) {
            if let Ok(found) = self.dir.join(root).symlink_metadata() {
                walk(&self.dir, root, &found, &mut |path, found| !source.tracked.contains(path) && visit(path, found));
            }
        }
    }

    fn is_behind_link(&self, path: &str) -> bool {
        parents(path).any(|parent| self.dir.join(parent).is_symlink())
    }

    fn copy(&mut self, source: &Source<'_>, path: &str, theirs: u64) -> Result<()> {
        source.cancel.check()?;
        if self.is_behind_link(path) {
            return Ok(());
        }
        let (from, to) = (source.dependencies.root.join(path), self.dir.join(path));
        let is_root = source.dependencies.paths.binary_search_by(|root| root.as_str().cmp(path)).is_ok();
        // A file that the user has removed since the run began is no longer needed.
        let Ok(found) = (if is_root { from.metadata() } else { from.symlink_metadata() }) else { return Ok(()) };
        let copy = || {
            if is_root {
                fs::create_dir_all(to.parent().unwrap_or(&to))?;
            }
            let is_verbatim = source.relocation.copy(&from, &found, &to)?;
            // Bytecode needs its source's time. A file that is put back must look new to build tools.
            if is_verbatim && !self.files.contains_key(path) {
                fs::File::open(&to)?.set_modified(found.modified()?)?;
            }
            to.symlink_metadata()
        };
        let made = copy().context(format!("copy {} to a private checkout", from.display()))?;
        self.files.insert(path.into(), Record(stamp(&made), Some(theirs)));
        Ok(())
    }
}
