//! Caches last from run to run, and a change's code can write to them. So the time at which a change first ran in the
//! proof's checkout is noted, and all that was written since is thrown away before anything trusts them again.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::files::{change_time, walk, walk_inside};
use crate::ecosystem::package_names;
use crate::ecosystem::packages::{BuildFolder, Patterns, home_beside};
use crate::git::remove;
use crate::types::{Context, Result};

pub(super) struct Exposure {
    checkout: PathBuf,
    home: PathBuf,
    /// Its time is that of the exposure, and it lists the caches that there were. No command can reach it.
    mark: PathBuf,
}

impl Exposure {
    pub fn of(checkout: &Path) -> Self {
        Self { checkout: checkout.into(), home: home_beside(checkout), mark: checkout.with_extension("exposed") }
    }

    pub fn has_begun(&self) -> bool {
        self.mark.exists()
    }

    /// Comes before anything of a change runs.
    pub fn begin(&self) -> Result<()> {
        if self.has_begun() {
            return Ok(());
        }
        let caches: String = caches_in(&self.home).into_iter().map(|(cache, _)| cache + "\n").collect();
        fs::write(&self.mark, caches).context(format!("write {}", self.mark.display()))
    }

    /// Says whether a whole cache of packages had to go, which only a new install can fill again.
    pub fn undo(&self, build_folders: &[BuildFolder]) -> Result<bool> {
        let home = &self.home;
        let Ok(start) = self.mark.metadata().and_then(|found| found.modified()) else { return Ok(false) };
        let loose: Patterns = package_names(|names| names.caches_of_loose_files).collect();
        let mut spoilt = Vec::new();
        let mut has_lost_packages = false;
        for (cache, found) in caches_in(home) {
            if loose.is_match(&cache) {
                walk(home, &cache, &found, &mut |path, found| {
                    if !found.is_dir() && change_time(found) > start {
                        spoilt.push(home.join(path));
                    }
                    true
                });
            } else if has_changed(&home.join(&cache), start) {
                has_lost_packages = true;
                spoilt.push(home.join(cache));
            }
        }
        for folder in build_folders {
            let path = self.checkout.join(&folder.path);
            if (folder.leftovers)(&path).is_some() {
                spoilt.extend((folder.entries)(&path).into_iter().filter(|entry| has_changed(entry, start)));
            }
        }
        // One that was removed whole has left no trace but in the list.
        let listed = fs::read_to_string(&self.mark).unwrap_or_default();
        has_lost_packages |= listed.lines().any(|cache| !home.join(cache).is_dir());
        spoilt
            .iter()
            .chain([&self.mark])
            .try_for_each(|path| remove(path).context(format!("remove {}", path.display())))?;
        Ok(has_lost_packages)
    }
}

fn caches_in(home: &Path) -> Vec<(String, Metadata)> {
    let caches: Patterns = package_names(|names| names.caches).collect();
    let mut all = Vec::new();
    walk_inside(home, |path, found| {
        if found.is_dir() && caches.is_match(path) {
            all.push((path.to_owned(), found.clone()));
        }
        caches.is_match_inside(path)
    });
    all
}

/// No program can set a change time back, and a folder's moves when it gains or loses a file.
fn has_changed(path: &Path, start: SystemTime) -> bool {
    let Ok(found) = path.symlink_metadata() else { return false };
    if change_time(&found) > start {
        return true;
    }
    found.is_dir()
        && fs::read_dir(path)
            .map_or(true, |mut entries| entries.any(|entry| entry.map_or(true, |it| has_changed(&it.path(), start))))
}
