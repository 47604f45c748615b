use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::git::{Worktree, remove};
use crate::types::threads::in_shares;
use crate::types::{Context, Result};

/// A numbered folder that one run at a time may use. The lock ends with the process, however that ends.
pub(super) struct CheckoutLease {
    pub dir: PathBuf,
    /// Its time is that of the last lease. It holds the folder's size, if that was measured since.
    lock: File,
    /// Whether it is emptied at its start and at its end.
    pub is_for_one_use: bool,
}

impl CheckoutLease {
    /// The first free lease in `folder`.
    pub fn lease(folder: &Path, is_for_one_use: bool) -> Result<Self> {
        let first_free = || {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let folder = folder.canonicalize()?;
            let lease = (0..u32::MAX).find_map(|number| Self::take(folder.join(number.to_string())).transpose());
            let mut lease = lease.ok_or_else(|| io::Error::other("all are in use"))??;
            lease.is_for_one_use = is_for_one_use;
            if is_for_one_use {
                remove(&lease.dir)?;
            }
            lease.lock.set_len(0)?;
            lease.lock.set_modified(SystemTime::now()).map(|()| lease)
        };
        first_free().context(format!("lease a checkout in {}", folder.display()))
    }

    /// The lock file lies beside the folder and is never removed, so that two processes cannot lock two files.
    pub fn take(dir: PathBuf) -> io::Result<Option<Self>> {
        let lock = File::options().write(true).create(true).truncate(false).open(dir.with_extension("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Self { dir, lock, is_for_one_use: false })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn empty_folder(&self, name: &str) -> Result<PathBuf> {
        let dir = self.dir.join(name);
        remove(&dir).and_then(|()| fs::create_dir_all(&dir)).context(format!("create {}", dir.display()))?;
        Ok(dir)
    }

    pub fn last_used(&self) -> io::Result<SystemTime> {
        self.lock.metadata()?.modified()
    }

    /// The bytes that it takes on disk. The folder is walked only the first time after a lease.
    pub fn size(&self) -> io::Result<u64> {
        let note = fs::read_to_string(self.dir.with_extension("lock")).unwrap_or_default();
        if let Some(bytes) = note.strip_suffix('\n').and_then(|digits| digits.parse().ok()) {
            return Ok(bytes);
        }
        let entries: Vec<_> = fs::read_dir(&self.dir).into_iter().flatten().flatten().collect();
        let bytes = in_shares(&entries, 1, |entries| entries.iter().map(size_of).sum::<u64>()).into_iter().sum();
        let last_used = self.last_used()?;
        // On a full disk the size matters most, and cannot be noted.
        let _ = self.lock.write_all_at(format!("{bytes}\n").as_bytes(), 0);
        self.lock.set_modified(last_used).map(|()| bytes)
    }

    pub fn clear(self) -> io::Result<()> {
        remove(&self.dir)
    }
}

impl Drop for CheckoutLease {
    fn drop(&mut self) {
        if self.is_for_one_use {
            // What stays is removed by the next lease.
            let _ = remove(&self.dir);
        }
    }
}

/// A checkout's tracked files were measured while it was in use.
fn size_of(entry: &fs::DirEntry) -> u64 {
    let path = entry.path();
    let noted = if path.extension().is_none() { Worktree::noted_size(&path) } else { None };
    let Some((tracked, others)) = noted else { return disk_use(&path, entry.metadata()) };
    let others = others.iter().map(|other| path.join(other));
    tracked + others.map(|other| disk_use(&other, other.symlink_metadata())).sum::<u64>()
}

/// An entry is looked up from its open folder, which takes half the time of a whole path.
fn disk_use(path: &Path, found: io::Result<fs::Metadata>) -> u64 {
    let Ok(found) = found else { return 0 };
    let inside = found.is_dir().then(|| fs::read_dir(path)).into_iter().flatten().flatten().flatten();
    found.blocks() * 512 + inside.map(|entry| disk_use(&entry.path(), entry.metadata())).sum::<u64>()
}
