use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::program::Git;
use super::scope::Scope;
use super::stray_files::literal_pattern;
use crate::types::Result;

/// Removes every untracked file in `scope` but those in `keep`.
pub(super) fn clean<'a>(git: &Git, keep: impl Iterator<Item = &'a str>, scope: &Scope) -> Result<()> {
    let kept = keep.map(|path| format!("--exclude={}", literal_pattern(path)));
    scope.run(git, ["clean", "-ffdxq"].map(String::from).into_iter().chain(kept)).map(drop)
}

/// Removes whatever is at `path`, read-only folders too, without following a link.
pub(crate) fn remove(path: &Path) -> std::io::Result<()> {
    match path.symlink_metadata() {
        Err(_) => Ok(()),
        Ok(found) if !found.is_dir() => fs::remove_file(path),
        Ok(_) => fs::remove_dir_all(path).or_else(|_| {
            fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
            fs::read_dir(path)?.try_for_each(|entry| remove(&entry?.path()))?;
            fs::remove_dir(path)
        }),
    }
}
