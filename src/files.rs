//! Reading within a limit, private files and folders, a file system's clock, and the hash that caches use.

use std::fs::{self, DirBuilder, File, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use tempfile::TempDir;

use crate::types::limits::Limit;
use crate::types::{Context, Result};

const OWNER_ONLY: u32 = 0o700;
const LONGEST_TICK: Duration = Duration::from_millis(20);

/// The outer error is that of a file past `limit`, which is not read.
pub(crate) fn read_within(path: &Path, limit: Limit) -> Result<io::Result<Vec<u8>>> {
    let name = path.display().to_string();
    limit.check(&name, path.metadata().map_or(0, |found| found.len()))?;
    // A pipe does not tell its size.
    let read = File::open(path).and_then(|file| read_past(limit, file));
    limit.check(&name, read.as_ref().map_or(0, |bytes| bytes.len() as u64))?;
    Ok(read)
}

/// Stops one byte past the limit, which is enough for the refusal.
pub(crate) fn read_past(limit: Limit, source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit.bytes + 1).read_to_end(&mut bytes).map(|_| bytes)
}

/// Writes a file that only the user may read, and that a crash or a full disk leaves either whole or as it was.
pub(crate) fn write_private(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    write_whole(path, content.as_ref(), 0o600)
}

/// The same, for a file that belongs in a repository.
pub(crate) fn write_shared(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    write_whole(path, content.as_ref(), 0o666)
}

fn write_whole(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    // Its name is its own, since two runs may write one path at once.
    let mut partial = tempfile::Builder::new()
        .suffix(".partial")
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(path.parent().unwrap_or(path))?;
    partial.as_file_mut().write_all(content)?;
    partial.persist(path).map(drop).map_err(|failed| failed.error)
}

/// Makes a folder that only the user may enter, or closes one that others may.
pub(crate) fn make_private_folder(path: &Path) -> io::Result<()> {
    match path.metadata() {
        Ok(found) if found.permissions().mode() & 0o077 == 0 => Ok(()),
        Ok(_) => fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY)),
        Err(_) => DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(path),
    }
}

/// A temporary folder that only the user may enter.
pub(crate) fn temporary_folder(prefix: &str) -> Result<TempDir> {
    let permissions = Permissions::from_mode(OWNER_ONLY);
    tempfile::Builder::new().prefix(prefix).permissions(permissions).tempdir().context("create a temporary folder")
}

/// The time by the clock of a checkout's file system, which lags behind the system's.
pub(crate) fn now_at(checkout: &Path) -> Result<SystemTime> {
    let file = checkout.with_extension("clock");
    let touch = || {
        // Ext4 flushes a file that is emptied and written again.
        File::options().write(true).create(true).truncate(false).open(&file)?.write_all(b"now")?;
        file.metadata()?.modified()
    };
    touch().context(format!("write {}", file.display()))
}

/// The same once that clock has moved on, so that all which was written before is older. A slow one is not waited for.
pub(crate) fn next_tick_at(checkout: &Path) -> Result<SystemTime> {
    let began = Instant::now();
    let first = now_at(checkout)?;
    loop {
        let now = now_at(checkout)?;
        if now > first || began.elapsed() > LONGEST_TICK {
            return Ok(now);
        }
        std::thread::sleep(Duration::from_micros(500));
    }
}

/// Git judges by an index's own time which of its entries it can trust, so a copy needs that time too.
pub(crate) fn copy_with_its_time(mut original: fs::File, copy: &Path) -> io::Result<()> {
    let mut copy = fs::File::create(copy)?;
    io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)
}

/// Another build of the agent may hash differently, which only costs it the caches.
pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::threads::both;

    #[test]
    fn two_writers_of_one_path_both_succeed_and_leave_it_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("listing");
        let write = |byte: u8| {
            for _ in 0..200 {
                write_private(&path, [byte; 10_000]).unwrap();
                assert_eq!(fs::read(&path).unwrap().len(), 10_000);
            }
        };
        both(|| write(1), || write(2));
    }
}
