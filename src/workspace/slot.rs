use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::git::remove;
use crate::types::{Context, Result};

/// A numbered folder that one run at a time may use. The lock ends with the process, however that ends.
pub(super) struct Slot {
    pub dir: PathBuf,
    _lock: File,
}

impl Slot {
    /// The first free slot in `folder`.
    pub fn lease(folder: &Path) -> Result<Self> {
        let first_free = || {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let folder = folder.canonicalize()?;
            (0..u32::MAX).find_map(|number| Self::take(folder.join(number.to_string())).transpose()).transpose()
        };
        let slot = first_free().and_then(|slot| slot.ok_or_else(|| io::Error::other("all are in use")));
        slot.context(format!("lease a checkout in {}", folder.display()))
    }

    /// The lock file lies beside the folder and is never removed, so that two processes cannot lock two files.
    fn take(dir: PathBuf) -> io::Result<Option<Self>> {
        let lock = File::create(dir.with_extension("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Self { dir, _lock: lock })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

/// Removes every checkout that no run is using.
pub(crate) fn remove_idle(checkouts: &Path) -> Result<()> {
    let folders = |parent: &Path| {
        fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path()).filter(|path| path.is_dir())
    };
    for dir in folders(checkouts).flat_map(|repository| folders(&repository)) {
        let doing = format!("remove {}", dir.display());
        if let Some(slot) = Slot::take(dir).context(&doing)? {
            remove(&slot.dir).context(&doing)?;
        }
    }
    Ok(())
}
