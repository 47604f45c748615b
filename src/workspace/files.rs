//! Walking folders, and telling whether a file has changed.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::hash::Hash;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::ecosystem::tree::folders;
use crate::files::hash;

/// `paths` in order, without those that lie inside another.
pub(super) fn outermost(paths: impl IntoIterator<Item = String>) -> Vec<String> {
    let all = BTreeSet::from_iter(paths);
    all.iter().filter(|path| !folders(path).any(|folder| all.contains(folder))).cloned().collect()
}

/// Visits `path` and, where `visit` says so, what it holds. Links are not followed.
pub(super) fn walk(root: &Path, path: &str, found: &Metadata, visit: &mut impl FnMut(&str, &Metadata) -> bool) {
    if !visit(path, found) || !found.is_dir() {
        return;
    }
    for entry in fs::read_dir(root.join(path)).into_iter().flatten().flatten() {
        if let (Some(name), Ok(found)) = (entry.file_name().to_str(), entry.metadata()) {
            walk(root, &format!("{path}/{name}"), &found, visit);
        }
    }
}

/// [`walk`] from each entry of `root`.
pub(super) fn walk_inside(root: &Path, mut visit: impl FnMut(&str, &Metadata) -> bool) {
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        if let Ok(found) = entry.metadata() {
            walk(root, &entry.file_name().to_string_lossy(), &found, &mut visit);
        }
    }
}

/// Changes whenever a file does: a program can set a file's modification time back, but not its change time.
pub(super) fn stamp(found: &Metadata) -> u64 {
    if found.is_dir() {
        return found.mode().into();
    }
    // Each new hard link to a file in a package store moves its change time.
    let changed = if found.nlink() == 1 { [found.ctime(), found.ctime_nsec()] } else { [0, 0] };
    hash((found.ino(), found.len(), found.mode(), found.mtime(), found.mtime_nsec(), changed))
}

pub(super) fn change_time(found: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(found.ctime() as u64, found.ctime_nsec() as u32)
}

pub(super) fn digest(value: &impl Hash) -> String {
    format!("{:016x}", hash(value))
}
