//! A cheap sign that the user's files have changed, for which [`Store::working_tree`] would write an index and a tree.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use super::Store;
use super::program::fields;
use super::scope::Scope;
use super::stray_files::{left_out, ls_files_others};
use crate::files::hash;
use crate::types::Result;

impl Store {
    /// It changes with the index, and with each file that differs from the index or is among those that git `overlooks`.
    pub fn working_stamp(&self, overlooks: &[String]) -> Result<u64> {
        let options = left_out(&[]).into_iter().chain(["--modified".into()]);
        let listing = ls_files_others(&self.repo.git, options, &Scope::Everything)?;
        let files = fields(&listing).map(|path| self.repo.root.join(OsStr::from_bytes(path)));
        let files = files.chain(overlooks.iter().map(|path| self.repo.root.join(path)));
        let stamps = files.chain([self.repo.git_dir.join("index")]).map(|file| {
            let found = file.symlink_metadata().ok();
            (file, found.map(|found| (found.ino(), found.len(), found.ctime(), found.ctime_nsec())))
        });
        Ok(hash(Vec::from_iter(stamps)))
    }
}
