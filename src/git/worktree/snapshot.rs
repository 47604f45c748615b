//! Makes a tree of what a checkout holds. Git gets an index of the files in question alone, and so reads no other.

use std::collections::BTreeMap;

use super::Worktree;
use super::restoring::is_reached_directly;
use super::state::CheckoutState;
use crate::ecosystem::tree::{file_name, folders};
use crate::git::program::{Git, fields};
use crate::git::removal::remove;
use crate::git::staging::{Staged, is_as_checked_out, stage, stage_listed};
use crate::git::stray_files::{left_out, ls_files_others};
use crate::git::{Entry, Listed};
use crate::types::{Context, Error, ErrorKind, Result, TreeId};

pub(crate) enum Snapshot {
    Unchanged,
    Tree(TreeId),
    /// Git cannot store what is there, for this reason.
    Unfit(String),
}

/// A tracked file that a command may have written to.
pub(crate) struct Touched {
    pub path: String,
    /// It is gone, or its content or mode is not the tree's.
    pub is_modified: bool,
}

impl Worktree {
    /// The tree that `git add --all` would give.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.snapshot_after(self.stage().map(|staged| staged.has_changed))
    }

    /// The same, with the files of each new folder that has a `.git` of its own. That is removed, and the folder is
    /// added to `absorbed`.
    pub fn snapshot_absorbing(&self, absorbed: &mut Vec<String>) -> Result<Snapshot> {
        let mut stage_all = || {
            let mut has_changed = false;
            loop {
                let mut staged = self.stage()?;
                has_changed |= staged.has_changed;
                staged.repositories.retain(|folder| !absorbed.contains(folder));
                if staged.repositories.is_empty() {
                    return Ok(has_changed);
                }
                for folder in staged.repositories {
                    if self.dir.join(&folder).join(".git").is_file() {
                        let cause = format!("{folder} is a worktree or a submodule. Make a scratch copy in $TMPDIR.");
                        return Err(Error::outside(cause));
                    }
                    remove(&self.dir.join(&folder).join(".git")).context(format!("remove {folder}/.git"))?;
                    absorbed.push(folder);
                }
            }
        };
        self.snapshot_after(stage_all())
    }

    /// The same, when only the file at `path` has been written since the last one.
    pub fn snapshot_of(&self, path: &str) -> Result<Snapshot> {
        // It has a say in which other files count.
        if file_name(path) == ".gitignore" {
            return self.snapshot();
        }
        self.snapshot_after(self.stage_files(&[path.into()]))
    }

    /// The tree with these files as they are now. One that is not there stays as it was.
    pub fn tree_with(&self, paths: &[String]) -> Result<TreeId> {
        self.stage_files(paths)?;
        self.tree()
    }

    /// Those since the last restore or snapshot, and maybe more.
    pub fn touched(&self) -> Result<Vec<Touched>> {
        let mut state = self.state();
        let is_known = state.as_mut().map(CheckoutState::look).transpose()?.flatten().is_some();
        let (paths, modified) = match &*state {
            Some(known) if is_known && known.touched.is_empty() => return Ok(Vec::new()),
            Some(known) if is_known => {
                let mut modified = self.modified_in(&self.small_index(known, known.touched.iter())?)?;
                let root = known.root()?;
                modified.extend(known.touched.iter().filter(|path| !is_reached_directly(&root, path)).cloned());
                (Vec::from_iter(known.touched.iter().cloned()), modified)
            }
            _ => {
                self.update_index(&mut state)?;
                drop(state);
                (self.files()?.paths.to_vec(), self.modified_in(&self.git)?)
            }
        };
        let mut touched: BTreeMap<_, _> = paths.into_iter().map(|path| (path, false)).collect();
        touched.extend(modified.into_iter().map(|path| (path, true)));
        Ok(touched.into_iter().map(|(path, is_modified)| Touched { path, is_modified }).collect())
    }

    fn snapshot_after(&self, has_changed: Result<bool>) -> Result<Snapshot> {
        match has_changed {
            Ok(false) => Ok(Snapshot::Unchanged),
            Ok(true) => self.tree().map(Snapshot::Tree),
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
            Err(error) if error.to_string().contains("No space left on device") => Err(error),
            Err(error) => Ok(Snapshot::Unfit(error.to_string())),
        }
    }

    fn stage(&self) -> Result<Staged> {
        let mut state = self.state();
        let Some(others) = state.as_mut().map(CheckoutState::look).transpose()?.flatten() else {
            return self.stage_everything(&mut state);
        };
        let scope = self.scope_of_new_files(&mut state, Some(others))?;
        let mut listed = ls_files_others(&self.git, left_out(&self.hidden).into_iter().chain(["-t".into()]), &scope)?;
        // A name that is not UTF-8 may lie in a new folder.
        let (Some(known), Ok(new)) = (&mut *state, str::from_utf8(&listed)) else {
            return self.stage_everything(&mut state);
        };
        let new: Vec<String> = new.split_terminator('\0').filter_map(|line| Some(line.get(2..)?.into())).collect();
        if new.is_empty() && known.touched.is_empty() {
            return Ok(Staged { has_changed: false, repositories: Vec::new() });
        }
        let touched = Vec::from_iter(known.touched.iter().cloned());
        let taken = known.take_stamps(touched.iter().cloned().chain(new))?;
        // What lies behind a link is gone, and git would read it.
        let is_a_link = |folder| self.dir.join(folder).is_symlink();
        let git = self.small_index(known, touched.iter().filter(|path| !folders(path).any(is_a_link)))?;
        if !touched.is_empty() {
            listed.extend(git.bytes(&["ls-files", "-z", "-t", "--modified"])?);
        }
        let staged = stage_listed(&git, &self.dir, &self.hidden, &listed)?;
        let tree = self.tree_of_small_index(known, &git, &touched)?;
        let has_changed = tree != *known.tree();
        known.move_to(&tree, taken, &self.store)?;
        Ok(Staged { has_changed, ..staged })
    }

    fn stage_everything(&self, state: &mut Option<CheckoutState>) -> Result<Staged> {
        self.update_index(state)?;
        let staged = stage(&self.git, &self.dir, &self.hidden)?;
        if let (Some(known), true) = (state, staged.has_changed) {
            let tree = TreeId::new(self.git.text(&["write-tree"])?);
            known.note_indexed(&tree);
            known.move_to(&tree, known.take_stamps([])?, &self.store)?;
        }
        Ok(staged)
    }

    /// Says whether the tree may have changed.
    fn stage_files(&self, paths: &[String]) -> Result<bool> {
        let present: Vec<_> = paths.iter().filter(|path| self.dir.join(path).is_file()).cloned().collect();
        let names: String = present.iter().flat_map(|path| [path, "\0"]).collect();
        let add = |git: &Git| git.feed(&["update-index", "--add", "-z", "--stdin"], names);
        let Some(known) = &mut *self.state() else { return add(&self.git).map(|_| true) };
        let taken = known.take_stamps(present.iter().cloned())?;
        let git = self.small_index(known, present.iter())?;
        add(&git)?;
        let tree = self.tree_of_small_index(known, &git, &[])?;
        let has_changed = tree != *known.tree();
        known.move_to(&tree, taken, &self.store)?;
        known.take_events(&known.root()?);
        Ok(has_changed)
    }

    /// Git with an index that has the tree's entries for `paths` alone. They have no times, so it compares contents.
    fn small_index<'a>(&self, state: &CheckoutState, paths: impl Iterator<Item = &'a String>) -> Result<Git> {
        let file = self.dir.with_extension("small-index");
        remove(&file).and(remove(&file.with_added_extension("lock"))).context("remove a temporary index")?;
        let git = self.git.clone().env("GIT_INDEX_FILE", file);
        let files = paths.filter_map(|path| state.listing.find(path));
        let entries: Vec<_> = files.map(|file| (file.path, file.entry())).collect();
        if !entries.is_empty() {
            git.update_index(entries.iter().map(|(path, entry)| (*path, Some(entry))), state.tree().len())?;
        }
        Ok(git)
    }

    /// The checkout's tree with the entries of that index, and without those of `touched` that it lacks.
    fn tree_of_small_index(&self, state: &CheckoutState, git: &Git, touched: &[String]) -> Result<TreeId> {
        let mut entries: BTreeMap<String, Option<Entry>> = touched.iter().map(|path| (path.clone(), None)).collect();
        for line in fields(&git.bytes(&["ls-files", "-z", "--stage"])?).map(String::from_utf8_lossy) {
            let Some((about, path)) = line.split_once('\t') else { continue };
            let mut words = about.split(' ');
            entries.insert(path.into(), words.next().zip(words.next()).and_then(|(mode, id)| Entry::parse(mode, id)));
        }
        entries.retain(|path, entry| *entry != state.listing.find(path).map(Listed::entry));
        if entries.is_empty() {
            return Ok(state.tree().clone());
        }
        self.store.edit_tree(state.tree(), &Vec::from_iter(entries))
    }

    fn modified_in(&self, git: &Git) -> Result<Vec<String>> {
        let listing = git.bytes(&["ls-files", "-z", "--modified"])?;
        let paths = fields(&listing).map(|path| String::from_utf8_lossy(path).into_owned());
        Ok(paths.filter(|path| !is_as_checked_out(git, &self.dir.join(path), path)).collect())
    }
}
