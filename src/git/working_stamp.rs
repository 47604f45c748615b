//! A cheap sign that the user's files have changed, for which [`Store::working_tree`] would write an index and a tree.

use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use super::Store;
use super::program::fields;
use super::stray_files::stray_patterns;
use crate::types::Result;

impl Store {
    /// It changes with the index, and with each file that differs from the index or is among those that git `overlooks`.
    pub fn working_stamp(&self, overlooks: &[String]) -> Result<u64> {
        let strays: Vec<_> = stray_patterns().collect();
        let mut args = vec!["ls-files", "-z", "--modified", "--others", "--exclude-standard"];
        args.extend(strays.iter().map(String::as_str));
        let listing = self.repo.git.bytes(&args)?;
        let mut hasher = DefaultHasher::new();
        let files = fields(&listing).map(|path| self.repo.root.join(OsStr::from_bytes(path)));
        let files = files.chain(overlooks.iter().map(|path| self.repo.root.join(path)));
        for file in files.chain([self.repo.git_dir.join("index")]) {
            let found = file.symlink_metadata().ok();
            (file, found.map(|found| (found.ino(), found.len(), found.ctime(), found.ctime_nsec()))).hash(&mut hasher);
        }
        Ok(hasher.finish())
    }
}
