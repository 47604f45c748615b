//! Which of the files in a folder go into a tree.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::Store;
use super::program::{Git, fields};
use super::scope::Scope;
use super::stray_files::{is_compiled, left_out, ls_files_others, moved_stray_files};
use crate::files::copy_with_its_time;
use crate::types::{Context, Result, TreeId, limits};

impl Store {
    /// The user's working tree as it is, with the untracked files that are not `left_out`. The files in `as_staged` are
    /// taken from the index.
    pub fn working_tree(&self, head_tree: &TreeId, left_out: &[String], as_staged: &[String]) -> Result<TreeId> {
        // The index knows what was added against an ignore rule, and what a sparse checkout leaves out.
        let staged = self.repo.git.bytes(&["ls-files", "-z", "-v", "--stage"])?;
        let staged = fields(&staged).filter_map(|line| line.split_at_checked(2));
        // Written anew, an entry loses its conflict and its orders to overlook the file.
        let mut entries =
            Vec::from_iter(staged.filter(|(tag, _)| *tag != b"H ").flat_map(|(_, it)| without_conflict(it)));
        let as_staged: String = as_staged.iter().flat_map(|path| [path, "\0"]).collect();
        self.with_index(|git, index| {
            self.copy_users_index(index).context("copy the index")?;
            // The head's files count as tracked, even if they were taken out of the index.
            let unstaged =
                git.bytes(&["diff-index", "--cached", "--no-renames", "--diff-filter=D", "-z", head_tree])?;
            entries.splice(..0, Vec::from_iter(fields(&unstaged)).as_chunks().0.iter().flat_map(as_it_was));
            git.feed(&["update-index", "-z", "--replace", "--index-info"], entries)?;
            git.feed(&["update-index", "-z", "--skip-worktree", "--stdin"], as_staged)?;
            stage(git, &self.repo.root, left_out).map(drop)
        })
    }

    /// Its times spare git the reading of every file.
    fn copy_users_index(&self, copy: &Path) -> io::Result<()> {
        match fs::File::open(self.repo.git_dir.join("index")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            index => copy_with_its_time(index?, copy),
        }
    }
}

/// The old side of a line of `git diff-index -z`, for `update-index --index-info`.
fn as_it_was([about, path]: &[&[u8]; 2]) -> Vec<u8> {
    let mut words = about.get(1..).unwrap_or_default().split(|byte| *byte == b' ');
    [words.next().unwrap_or_default(), b" ", words.nth(1).unwrap_or_default(), b"\t", path, b"\0"].concat()
}

/// An entry of `ls-files --stage` as one of stage 0, since no tree can hold the sides of a conflict.
fn without_conflict(entry: &[u8]) -> Vec<u8> {
    let mut entry = [entry, b"\0"].concat();
    if let Some(stage) = entry.windows(2).position(|pair| pair[1] == b'\t') {
        entry[stage] = b'0';
    }
    entry
}

pub(super) struct Staged {
    pub has_changed: bool,
    /// The new folders that are left out for their own `.git`.
    pub repositories: Vec<String>,
}

/// Brings the index up to date with the files. Unlike `git add`, this never runs git in a nested repository,
/// whose configuration the model could have written.
pub(super) fn stage(git: &Git, dir: &Path, hidden: &[String]) -> Result<Staged> {
    let options = left_out(hidden).into_iter().chain(["-t".into(), "--modified".into()]);
    stage_listed(git, dir, hidden, &ls_files_others(git, options, &Scope::Everything)?)
}

/// The same for the files in `listing`, which is the output of `git ls-files -z -t`.
pub(super) fn stage_listed(git: &Git, dir: &Path, hidden: &[String], listing: &[u8]) -> Result<Staged> {
    let file = |path: &[u8]| dir.join(OsStr::from_bytes(path));
    let tagged = fields(listing).filter_map(|line| line.split_at_checked(2));
    let (nested, tagged): (Vec<_>, Vec<_>) = tagged.partition(|(tag, path)| *tag == b"? " && path.ends_with(b"/"));
    let repositories =
        nested.iter().map(|(_, path)| String::from_utf8_lossy(path).trim_end_matches('/').into()).collect();
    let (built, wanted): (Vec<_>, Vec<_>) =
        tagged.into_iter().partition(|(tag, path)| *tag == b"? " && is_compiled(&file(path)));
    let wanted = wanted.into_iter().map(|(_, path)| path);
    // Removals go first, since a file may have given way to a folder of the same name.
    let (mut present, gone): (Vec<&[u8]>, Vec<&[u8]>) =
        wanted.partition(|path| file(path).symlink_metadata().is_ok_and(|found| !found.is_dir()));
    let moved = moved_stray_files(git, dir, &gone, built.iter().map(|(_, path)| *path), hidden)?;
    present.extend(moved.iter().map(String::as_bytes));
    let size = |path: &[u8]| file(path).symlink_metadata().map_or(0, |found| found.len());
    limits::check_change(present.iter().map(|path| (String::from_utf8_lossy(path), size(path))))?;
    present.retain(|path| !is_as_checked_out(git, &file(path), &String::from_utf8_lossy(path)));
    if present.is_empty() && gone.is_empty() {
        return Ok(Staged { has_changed: false, repositories });
    }
    let paths: Vec<u8> = gone.iter().chain(&present).flat_map(|path| [*path, b"\0"]).flatten().copied().collect();
    git.feed(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], paths)?;
    Ok(Staged { has_changed: true, repositories })
}

/// A file that was committed with CRLF before an attribute asked for LF looks changed to git, though nobody touched it.
pub(super) fn is_as_checked_out(git: &Git, file: &Path, path: &str) -> bool {
    let Some(found) = file.symlink_metadata().ok().filter(|found| found.is_file()) else { return false };
    let Some(bytes) = fs::read(file).ok().filter(|bytes| bytes.windows(2).any(|pair| pair == b"\r\n")) else {
        return false;
    };
    let mode = if found.mode() & 0o100 == 0 { "100644" } else { "100755" };
    git.bytes(&["cat-file", "--filters", &format!(":0:{path}")]).is_ok_and(|written| written == bytes)
        && git
            .text(&["ls-files", "--stage", "--", &format!(":(literal){path}")])
            .is_ok_and(|line| line.starts_with(mode))
}
