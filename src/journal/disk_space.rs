//! A full disk is the user's to mend. The model must not be paid to puzzle over what it breaks.

use std::path::Path;

use crate::types::{Error, Result};

/// Enough to record the next reply.
const LEAST_FREE_BYTES: u64 = 1_000_000;

/// Fails if the disk under any of `folders` is full, or nearly. One that does not tell its size is taken to have room.
pub(crate) fn require_disk_space(folders: &[&Path]) -> Result<()> {
    require(folders, LEAST_FREE_BYTES)
}

fn require(folders: &[&Path], bytes: u64) -> Result<()> {
    let is_full = |folder: &Path| {
        rustix::fs::statvfs(folder)
            .is_ok_and(|disk| disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < bytes)
    };
    folders.iter().find(|folder| is_full(folder)).map_or(Ok(()), |folder| {
        Err(Error::outside(format!("the disk that holds {} is full", folder.display()))
            .with_hint("make room, then resume; `agent runs clean` removes idle checkouts and finished runs"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_that_lacks_room_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let folders = [&folder.path().join("absent"), folder.path()];
        assert!(require(&folders, 1).is_ok());
        let complaint = require(&folders, u64::MAX).unwrap_err().to_string();
        assert!(complaint.contains(&format!("{} is full", folder.path().display())), "{complaint}");
    }
}
