//! The files of the user's working tree, named as git names blobs, without writing anything.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

use super::Repo;
use super::program::fields;
use super::scope::Scope;
use super::stray_files::{left_out, ls_files_others};
use crate::types::threads::both;
use crate::types::{Result, limits};

const UNDER_WAY: [&str; 6] =
    ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG", "rebase-merge", "rebase-apply"];

pub(crate) struct WorkingFile {
    pub path: String,
    /// `None` if the file is changed or untracked, so that only the disk has its content.
    pub blob: Option<String>,
}

impl Repo {
    /// The tracked files and those that git does not ignore. A changed one may be gone, or no longer a plain file.
    pub fn working_files(&self) -> Result<Vec<WorkingFile>> {
        let (untracked, tracked) = both(
            || ls_files_others(&self.git, left_out(&[]).into_iter().chain(["-t".into()]), &Scope::Everything),
            || self.git.bytes(&["ls-files", "-z", "-t", "--stage", "--modified"]),
        );
        let tracked = tracked?;
        let untracked = untracked?;
        let tagged = |line| str::from_utf8(line).ok()?.split_once(' ');
        let tracked = fields(&tracked).filter_map(tagged).filter_map(|(tag, line)| Some((tag, line.split_once('\t')?)));
        let (clean, changed): (Vec<_>, Vec<_>) =
            tracked.filter(|(tag, _)| *tag != "S").partition(|(tag, _)| *tag == "H");
        let changed = changed.into_iter().map(|(_, (_, path))| path);
        let on_disk: HashSet<&str> = changed.chain(fields(&untracked).filter_map(tagged).map(|line| line.1)).collect();
        let stored = clean.into_iter().filter_map(|(_, (about, path))| {
            let blob = about.strip_prefix("100")?.split(' ').nth(1)?;
            if on_disk.contains(path) { None } else { Some(WorkingFile { path: path.into(), blob: Some(blob.into()) }) }
        });
        let mut files: Vec<_> = stored.collect();
        files.extend(on_disk.iter().map(|path| WorkingFile { path: (*path).into(), blob: None }));
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// The files whose changes git was told to overlook, and those that a sparse checkout leaves out.
    pub fn overlooked(&self) -> Result<Vec<String>> {
        self.tagged_with(&["h", "S", "s"])
    }

    /// Those of them that may be absent without having been deleted.
    pub fn skipped(&self) -> Result<Vec<String>> {
        self.tagged_with(&["S", "s"])
    }

    fn tagged_with(&self, tags: &[&str]) -> Result<Vec<String>> {
        let listing = self.git.bytes(&["ls-files", "-z", "-v"])?;
        let tagged = fields(&listing).filter_map(|line| str::from_utf8(line).ok()?.split_once(' '));
        Ok(tagged.filter(|(tag, _)| tags.contains(tag)).map(|(_, path)| path.into()).collect())
    }

    pub fn has_conflicts(&self) -> Result<bool> {
        Ok(!self.git.bytes(&["ls-files", "--unmerged"])?.is_empty())
    }

    /// Also of a rebase, a cherry-pick, a revert or a squash: the files then hold what the user did not type.
    pub fn is_in_the_middle_of_a_merge(&self) -> Result<bool> {
        Ok(UNDER_WAY.iter().any(|name| self.git_dir.join(name).exists()) || self.has_conflicts()?)
    }

    /// Those whose tracked files differ from their commit.
    pub fn edited_submodules(&self) -> Result<Vec<String>> {
        if !self.root.join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let status =
            ["status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=untracked"];
        let listing = self.git.bytes(&status)?;
        let lines = fields(&listing).map(String::from_utf8_lossy);
        let edited = lines.filter_map(|line| match line.splitn(9, ' ').collect::<Vec<_>>()[..] {
            ["1", _, state, .., path] if state.starts_with('S') && state.contains('M') => Some(path.to_owned()),
            _ => None,
        });
        Ok(edited.collect())
    }

    /// The untracked paths that a served folder's tree leaves out: secret and oversized files, and Python environments.
    pub fn unserved(&self, is_secret: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let is_oversized =
            |path: &str| self.root.join(path).symlink_metadata().is_ok_and(|found| found.len() > limits::FILE.bytes);
        let (environments, files) = self.untracked()?;
        Ok(files.into_iter().filter(|path| is_secret(path) || is_oversized(path)).chain(environments).collect())
    }

    /// The blob id and the content of a plain file of at most `most_bytes`.
    pub fn read_working_file(&self, path: &str, most_bytes: usize) -> Option<(String, Vec<u8>)> {
        let file = self.root.join(path);
        file.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= most_bytes as u64)?;
        let bytes = std::fs::read(file).ok()?;
        let id = if self.object_format == "sha1" {
            git2::Oid::hash_object(git2::ObjectType::Blob, &bytes).ok()?.to_string()
        } else {
            format!("{:x}", Sha256::new_with_prefix(format!("blob {}\0", bytes.len())).chain_update(&bytes).finalize())
        };
        Some((id, bytes))
    }
}
