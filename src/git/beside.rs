//! Finds the ignored and untracked files in the user's checkout without reading all of its folders.

use std::path::Path;
use std::time::{Duration, SystemTime};

use super::folder_scan::FolderScan;
use super::ignored::ignored;
use super::scope::Scope;
use super::stamps::Root;
use super::stray_files::is_stray;
use super::{Store, TreeListing};
use crate::files::write_private;
use crate::types::threads::both;
use crate::types::{Error, Result, TreeId};

/// The version is in the name, so that two releases can share a cache.
const FOLDERS_FILE: &str = "folders-1";
/// Nothing may be written in the user's checkout to learn the time there, and some file systems count in such steps.
const COARSEST_TICK: Duration = Duration::from_secs(2);

/// What the user's checkout has beside its tracked files.
pub(crate) struct Beside {
    /// A folder stands for all that it holds.
    pub ignored: Vec<String>,
    /// Without those in Python environments.
    pub untracked: Vec<String>,
}

impl Store {
    /// Git is asked only about what is not in `tree`. To find that, only the folders are read that have changed since
    /// the last call with this `cache` folder.
    pub fn beside(&self, tree: &TreeId, cache: Option<&Path>) -> Result<Beside> {
        let ask = |scope: &Scope| {
            let (ignored, untracked) = both(|| ignored(&self.repo.git, scope), || self.repo.untracked_in(scope));
            Ok(Beside { ignored: ignored?, untracked: untracked?.1 })
        };
        let others = self.others(&*self.listing(tree)?, tree, cache.map(|cache| cache.join(FOLDERS_FILE)).as_deref());
        let narrowly = || match Scope::of(others.clone(), |_| true) {
            Scope::Everything => {
                let mut beside = ask(&Scope::of(others.clone(), |path| !is_stray(path)))?;
                beside.ignored.extend(others.iter().flatten().filter(|path| is_stray(path)).cloned());
                beside.ignored.sort();
                beside.ignored.dedup();
                Ok(beside)
            }
            scope => ask(&scope),
        };
        // Git refuses some paths that lie in a folder of which the user's index knows nothing.
        narrowly().or_else(|_: Error| ask(&Scope::Everything))
    }

    fn others(&self, listing: &TreeListing, tree: &TreeId, file: Option<&Path>) -> Option<Vec<String>> {
        if listing.is_lossy {
            return None;
        }
        let root = Root::open(&self.repo.root).ok()?;
        let saved = file.and_then(|file| std::fs::read(file).ok()).unwrap_or_default();
        let followed = saved.split_at_checked(tree.len()).and_then(|(earlier, rest)| {
            let mut scan = FolderScan::from_bytes(rest)?;
            scan.follow(&self.changes(&TreeId::new(str::from_utf8(earlier).ok()?), tree).ok()?);
            scan.sweep(&root, listing);
            Some(scan)
        });
        let mut scan = followed.unwrap_or_else(|| FolderScan::of_unread(listing));
        scan.read(&root, listing, SystemTime::now().checked_sub(COARSEST_TICK)?).ok()?;
        let mut bytes = tree.as_bytes().to_vec();
        if let Some(file) = file
            && listing.is_large()
            && scan.write(&mut bytes).is_ok()
        {
            // Without it, the next run only takes longer.
            let _ = write_private(file, bytes);
        }
        Some(scan.others()?.into_iter().chain(listing.submodules().map(String::from)).collect())
    }
}
