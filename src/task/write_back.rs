//! Copies what the gate has accepted to the user's folder. The index and `HEAD` are left alone.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use ignore::WalkBuilder;

use crate::gate::WorkingCopy;
use crate::git::{Change, Mode};
use crate::types::{Context, Result};

/// The paths of those `changes` that would replace something which is in no tree, as what git ignores is not.
pub(super) fn blocked<'a>(root: &Path, changes: &'a [Change]) -> Vec<&'a String> {
    let known: HashSet<_> = changes.iter().filter(|one| one.before.is_some()).map(|one| root.join(&one.path)).collect();
    let is_in_the_way = |change: &&Change| {
        let file = root.join(&change.path);
        let is_a_strange_file =
            |path: &Path| path.symlink_metadata().is_ok_and(|it| !it.is_dir()) && !known.contains(path);
        let mut inside = WalkBuilder::new(&file).standard_filters(false).build().flatten();
        let is_a_folder = file.symlink_metadata().is_ok_and(|found| found.is_dir());
        file.ancestors().take_while(|part| *part != root).any(is_a_strange_file)
            || (is_a_folder && inside.any(|entry| is_a_strange_file(entry.path())))
    };
    changes.iter().filter(is_in_the_way).map(|change| &change.path).collect()
}

pub(super) fn write_all(copy: &WorkingCopy, mut changes: Vec<Change>) -> Result<()> {
    // Removals go first, since a file may have given way to a folder of the same name.
    changes.sort_by_key(|change| change.after.is_some());
    for change in &changes {
        let contents = copy.checkout.worktree.contents(change)?;
        write(&copy.store.repo.root, change, contents).context(format!("write {}", change.path))?;
    }
    Ok(())
}

fn write(root: &Path, change: &Change, [before, after]: [Option<Vec<u8>>; 2]) -> io::Result<()> {
    let file = root.join(&change.path);
    let folder = file.parent().unwrap_or(root);
    let (Some(entry), Some(after)) = (&change.after, after) else {
        // A sparse checkout may never have had it.
        if file.symlink_metadata().is_ok() {
            fs::remove_file(&file)?;
        }
        let here = std::env::current_dir()?;
        let mut emptied = folder.ancestors();
        while emptied.next().is_some_and(|folder| !here.starts_with(folder) && fs::remove_dir(folder).is_ok()) {}
        return Ok(());
    };
    fs::create_dir_all(folder)?;
    if file.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        fs::remove_dir(&file)?;
    }
    if entry.mode == Mode::Symlink {
        let link = tempfile::Builder::new()
            .make_in(folder, |path| std::os::unix::fs::symlink(OsStr::from_bytes(&after), path))?;
        return Ok(link.persist(&file)?);
    }
    let is_executable = entry.mode == Mode::Executable;
    let usual = Permissions::from_mode(if is_executable { 0o777 } else { 0o666 });
    let mut partial = tempfile::Builder::new().permissions(usual).tempfile_in(folder)?;
    match (file.symlink_metadata().ok().filter(fs::Metadata::is_file), before) {
        (Some(found), Some(before)) => {
            partial.write_all(&with_line_ends_of(&fs::read(&file)?, &before, after))?;
            let old = found.permissions().mode();
            let mode = match &change.before {
                Some(before) if before.mode == entry.mode => old,
                _ if is_executable => old | (old & 0o444) >> 2,
                _ => old & !0o111,
            };
            partial.as_file().set_permissions(Permissions::from_mode(mode))?;
        }
        _ => partial.write_all(&after)?,
    }
    Ok(partial.persist(&file).map(drop)?)
}

/// Where git converts line ends, the private copy may have had other ones than the user's file.
fn with_line_ends_of(theirs: &[u8], before: &[u8], after: Vec<u8>) -> Vec<u8> {
    let has_crlf = |bytes: &[u8]| bytes.windows(2).any(|pair| pair == b"\r\n");
    if has_crlf(theirs) == has_crlf(before) {
        return after;
    }
    let end: &[u8] = if has_crlf(theirs) { b"\r\n" } else { b"\n" };
    let lines = after.split_inclusive(|byte| *byte == b'\n');
    let parts = lines.flat_map(|line| match line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")) {
        Some(text) => [text, end],
        None => [line, b""],
    });
    parts.flatten().copied().collect()
}
