//! Tells by its inode whether a file or folder has been touched. Every write, link, move or new mode moves the change
//! time, which no program can set back.

use std::collections::HashMap;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::SystemTime;

use rustix::fs::{AtFlags, FileType, Mode, OFlags, StatFs};

use crate::files::hash;
use crate::types::threads::in_shares;

const FEWEST_PER_THREAD: usize = 1000;

/// A folder, from which paths are looked up. That takes half the time of a whole path.
pub(super) struct Root {
    pub folder: OwnedFd,
    /// Whether a folder's times move when it gains an entry. On FUSE, FAT and shared folders they may not.
    dates_folders: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Stamp {
    value: u64,
    /// In nanoseconds since 1970. `None` where it shows nothing.
    changed: Option<i128>,
    /// What it takes on disk.
    pub bytes: u64,
    pub is_folder: bool,
}

/// By the hash of each path.
#[derive(Default)]
pub(super) struct Stamps(HashMap<u64, u64>);

/// What a look at many paths found.
#[derive(Default)]
pub(super) struct Sweep {
    pub touched: Vec<String>,
    /// What they all take on disk.
    pub bytes: u64,
}

impl Root {
    pub fn open(dir: &Path) -> io::Result<Self> {
        let folder = rustix::fs::open(dir, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        Ok(Self { dates_folders: dates_folders(&rustix::fs::fstatfs(&folder)?), folder })
    }

    /// Of a link itself. The empty path is the root.
    pub fn stamp(&self, path: &str) -> Option<Stamp> {
        let path = if path.is_empty() { "." } else { path };
        let found = rustix::fs::statat(&self.folder, path, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        let changed = i128::from(found.st_ctime) * 1_000_000_000 + i128::from(found.st_ctime_nsec);
        let is_folder = FileType::from_raw_mode(found.st_mode) == FileType::Directory;
        Some(Stamp {
            value: hash((found.st_ino, found.st_mode, found.st_size, found.st_mtime, found.st_mtime_nsec, changed)),
            changed: if is_folder && !self.dates_folders { None } else { Some(changed) },
            bytes: u64::try_from(found.st_blocks).unwrap_or(0) * 512,
            is_folder,
        })
    }
}

impl Stamps {
    /// Keeps `stamp` only if it is older than `now`, since a second write within one tick of the clock would leave it
    /// as it is. Says whether it was kept.
    pub fn keep(&mut self, path: &str, stamp: Stamp, now: SystemTime) -> bool {
        let now = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let is_settled = stamp.changed.is_some_and(|changed| changed < now.as_nanos().cast_signed());
        if is_settled {
            self.0.insert(hash(path), stamp.value);
        }
        is_settled
    }

    /// [`Self::keep`] for the present stamp of each of `paths`. Gives the bytes that they take.
    pub fn keep_all(&mut self, root: &Root, paths: &[String], now: SystemTime) -> u64 {
        let shares = in_shares(paths, FEWEST_PER_THREAD, |paths| Vec::from_iter(paths.iter().map(|it| root.stamp(it))));
        let mut bytes = 0;
        for (path, stamp) in paths.iter().zip(shares.into_iter().flatten()) {
            let Some(stamp) = stamp else { continue };
            bytes += stamp.bytes;
            self.keep(path, stamp, now);
        }
        bytes
    }

    pub fn forget(&mut self, path: &str) {
        self.0.remove(&hash(path));
    }

    /// Finds those of `paths` whose stamp is not the known one, and forgets theirs.
    pub fn sweep(&mut self, root: &Root, paths: &[impl AsRef<str> + Sync]) -> Sweep {
        let shares = in_shares(paths, FEWEST_PER_THREAD, |paths| {
            let mut share = Sweep::default();
            for path in paths.iter().map(AsRef::as_ref) {
                let stamp = root.stamp(path);
                share.bytes += stamp.map_or(0, |stamp| stamp.bytes);
                if stamp.is_none_or(|stamp| self.0.get(&hash(path)) != Some(&stamp.value)) {
                    share.touched.push(path.into());
                }
            }
            share
        });
        let bytes = shares.iter().map(|share| share.bytes).sum();
        let touched: Vec<_> = shares.into_iter().flat_map(|share| share.touched).collect();
        touched.iter().for_each(|path| self.forget(path));
        Sweep { touched, bytes }
    }

    /// Adds their number to `bytes`, and then each pair.
    pub fn write(&self, bytes: &mut Vec<u8>) {
        let pairs = self.0.iter().flat_map(|(path, stamp)| [*path, *stamp]);
        [self.0.len() as u64].into_iter().chain(pairs).for_each(|number| bytes.extend(number.to_le_bytes()));
    }

    /// Takes what [`Self::write`] wrote off the front of `bytes`.
    pub fn take(bytes: &mut &[u8]) -> Option<Self> {
        let count = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?);
        let (numbers, _) = bytes.split_off(..usize::try_from(count).ok()?.checked_mul(16)?)?.as_chunks();
        let pairs = numbers.as_chunks().0.iter();
        Some(Self(pairs.map(|[path, stamp]| (u64::from_le_bytes(*path), u64::from_le_bytes(*stamp))).collect()))
    }
}

#[cfg(target_os = "linux")]
fn dates_folders(system: &StatFs) -> bool {
    // Ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS and F2FS.
    const KNOWN: [i128; 7] = [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0x794c_7630, 0x2fc1_2fc1, 0xf2f5_2010];
    KNOWN.contains(&i128::from(system.f_type))
}

#[cfg(not(target_os = "linux"))]
fn dates_folders(system: &StatFs) -> bool {
    system.f_fstypename.map(|letter| letter as u8).starts_with(b"apfs\0")
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_time_of_a_folder_counts_only_on_a_known_file_system() {
        let later = SystemTime::now() + Duration::from_secs(60);
        let is_kept = |dir: &str| {
            let stamp = Root::open(Path::new(dir)).unwrap().stamp("").unwrap();
            Stamps::default().keep("", stamp, later)
        };
        assert!(is_kept(if cfg!(target_os = "linux") { "/dev/shm" } else { "/" }));
        assert!(!is_kept(if cfg!(target_os = "linux") { "/proc" } else { "/dev" }));
    }
}
