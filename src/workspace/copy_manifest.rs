//! The record of a checkout's untracked files, by which any later change to them is found and undone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::dependencies::Dependencies;
use super::files::{outermost, stamp, walk};
use super::relocation::Relocation;
use crate::ecosystem::tree::folders;
use crate::git::remove;
use crate::types::{Cancel, Context, Result};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct CopyManifest {
    /// The paths that a load keeps.
    pub roots: Vec<String>,
    files: BTreeMap<String, Stamps>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Stamps {
    ours: u64,
    /// That of the user's file. `None` for what set-up made.
    theirs: Option<u64>,
}

/// What copying needs to know.
pub(super) struct Copying<'a> {
    pub checkout: &'a Path,
    pub dependencies: &'a Dependencies,
    pub relocation: &'a Relocation,
    /// The tree's files in order, which always win over a copy.
    pub tracked: &'a [String],
    pub cancel: &'a Cancel,
}

/// What it took to put the files back.
#[derive(PartialEq)]
pub(super) enum Restored {
    Nothing,
    Copies,
    /// Something that set-up made is lost.
    NeedsSetUp,
}

impl Copying<'_> {
    fn is_tracked_file(&self, path: &str) -> bool {
        self.tracked.binary_search_by(|tracked| tracked.as_str().cmp(path)).is_ok()
    }

    fn is_tracked(&self, path: &str) -> bool {
        folders(path).chain([path]).any(|part| self.is_tracked_file(part))
    }

    fn holds_tracked(&self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        let next = self.tracked.partition_point(|path| *path < prefix);
        self.tracked.get(next).is_some_and(|path| path.starts_with(&prefix))
    }

    fn is_behind_link(&self, path: &str) -> bool {
        folders(path).any(|folder| self.checkout.join(folder).is_symlink())
    }
}

impl CopyManifest {
    /// Undoes what commands did to the files.
    pub fn restore(&mut self, copying: &Copying<'_>) -> Result<Restored> {
        let intact = self.sweep(copying, |_, _| true)?;
        let mut lost = BTreeMap::new();
        for (path, stamps) in &self.files {
            if !intact.contains(path) && !copying.is_tracked(path) {
                let Some(theirs) = stamps.theirs else { return Ok(Restored::NeedsSetUp) };
                lost.insert(path.clone(), theirs);
            }
        }
        for (path, theirs) in &lost {
            self.copy(copying, path, *theirs)?;
        }
        Ok(if lost.is_empty() { Restored::Nothing } else { Restored::Copies })
    }

    /// Makes the files a copy of the user's and nothing more.
    pub fn mirror(&mut self, copying: &Copying<'_>) -> Result<()> {
        let wanted = copying.dependencies.files();
        self.roots = outermost(self.roots.iter().chain(&copying.dependencies.paths).cloned());
        let is_current = |path: &str, theirs: Option<u64>| theirs.is_some() && theirs == wanted.get(path).copied();
        let intact = self.sweep(copying, is_current)?;
        for (path, theirs) in wanted.iter().filter(|(path, _)| !intact.contains(*path) && !copying.is_tracked(path)) {
            self.copy(copying, path, *theirs)?;
        }
        self.files.retain(|path, _| wanted.contains_key(path));
        self.roots.clone_from(&copying.dependencies.paths);
        Ok(())
    }

    /// Takes what is now in `roots` as the state to keep.
    pub fn record(&mut self, copying: &Copying<'_>, roots: Vec<String>) {
        self.roots = roots;
        let mut files = BTreeMap::new();
        self.visit(copying, |path, found| {
            let same = self.files.get(path).copied().filter(|stamps| stamps.ours == stamp(found));
            files.insert(path.to_owned(), same.unwrap_or(Stamps { ours: stamp(found), theirs: None }));
            true
        });
        self.files = files;
    }

    pub fn made_by_set_up(&self) -> impl Iterator<Item = &String> {
        self.files.iter().filter(|(_, stamps)| stamps.theirs.is_none()).map(|(path, _)| path)
    }

    /// Removes all but the files that are as recorded and still `wanted`, and returns those.
    fn sweep(&self, copying: &Copying<'_>, wanted: impl Fn(&str, Option<u64>) -> bool) -> Result<BTreeSet<String>> {
        let mut intact = BTreeSet::new();
        let mut strays = Vec::new();
        self.visit(copying, |path, found| {
            if self.files.get(path).is_some_and(|stamps| stamps.ours == stamp(found) && wanted(path, stamps.theirs)) {
                return intact.insert(path.to_owned());
            }
            let must_stay = found.is_dir()
                && (copying.holds_tracked(path)
                    || copying.dependencies.paths.iter().any(|kept| folders(kept).any(|parent| parent == path)));
            if !must_stay {
                strays.push(copying.checkout.join(path));
            }
            must_stay
        });
        strays.iter().try_for_each(|path| remove(path).context(format!("remove {}", path.display())))?;
        Ok(intact)
    }

    fn visit(&self, copying: &Copying<'_>, mut visit: impl FnMut(&str, &Metadata) -> bool) {
        for root in self.roots.iter().filter(|root| !copying.is_behind_link(root)) {
            if let Ok(found) = copying.checkout.join(root).symlink_metadata() {
                walk(copying.checkout, root, &found, &mut |path, found| {
                    !copying.is_tracked_file(path) && visit(path, found)
                });
            }
        }
    }

    fn copy(&mut self, copying: &Copying<'_>, path: &str, theirs: u64) -> Result<()> {
        copying.cancel.check()?;
        if copying.is_behind_link(path) {
            return Ok(());
        }
        let from = copying.dependencies.root.join(path);
        let to = copying.checkout.join(path);
        let is_root = copying.dependencies.paths.binary_search_by(|root| root.as_str().cmp(path)).is_ok();
        // A file that the user has removed since the run began is no longer needed.
        let Ok(found) = (if is_root { from.metadata() } else { from.symlink_metadata() }) else { return Ok(()) };
        let copy = || {
            if is_root {
                fs::create_dir_all(to.parent().unwrap_or(&to))?;
            }
            let is_verbatim = copying.relocation.copy(&from, &found, &to)?;
            // Bytecode needs its source's time. A file that is put back must look new to build tools.
            if is_verbatim && !self.files.contains_key(path) {
                fs::File::open(&to)?.set_modified(found.modified()?)?;
            }
            to.symlink_metadata()
        };
        let made = copy().context(format!("copy {} to a private checkout", from.display()))?;
        self.files.insert(path.into(), Stamps { ours: stamp(&made), theirs: Some(theirs) });
        Ok(())
    }
}
