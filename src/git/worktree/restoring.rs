//! Brings a checkout from one tree to the next.

use std::collections::BTreeSet;
use std::fs;

use super::Worktree;
use super::state::CheckoutState;
use crate::ecosystem::tree::{file_name, folders};
use crate::git::Mode;
use crate::git::entry::is_lossy;
use crate::git::removal::{clean, remove};
use crate::git::scope::Scope;
use crate::git::stamps::Root;
use crate::git::submodules::Submodules;
use crate::types::{Context, ErrorKind, Result, TreeId};

impl Worktree {
    /// Makes the tracked files those of `tree`, and leaves untracked files as they are.
    pub fn restore(&self, tree: &TreeId) -> Result<()> {
        let shown = self.withheld.as_ref().map(|(name, _)| self.store.with_folder(tree, name, None)).transpose()?;
        let tree = shown.as_ref().unwrap_or(tree);
        let mut state = self.state();
        if let Some(state) = &mut *state
            && self.restore_difference(state, tree)?
        {
            return Ok(());
        }
        self.update_index(&mut state)?;
        let differing = ["diff-index", "--cached", "--name-only", tree, "--", ":(glob)**/.gitattributes"];
        let has_other_attributes = self.index.exists() && !self.git.bytes(&differing)?.is_empty();
        self.git.bytes(&["read-tree", "--reset", "-u", tree])?;
        if has_other_attributes {
            // Git has kept the files that are the same, with the line ends that they had.
            self.git.bytes(&["read-tree", "--empty"])?;
            self.git.bytes(&["read-tree", "--reset", "-u", tree])?;
        }
        let mut fresh = CheckoutState::fresh(&self.dir, tree, &self.store)?;
        fresh.is_busy = state.as_ref().is_some_and(|state| state.is_busy);
        *state = Some(fresh);
        Ok(())
    }

    /// Brings back the tracked files at or below `path`.
    pub fn restore_path(&self, path: &str) -> Result<()> {
        self.update_index(&mut self.state())?;
        let files = self.git.bytes(&["ls-files", "-z", "--", &format!(":(literal){path}")])?;
        self.git.feed(&["checkout-index", "--force", "-z", "--stdin"], files).map(drop)
    }

    /// Makes the folder hold `tree` and nothing else, except for the paths in `keep`. Nothing may be running there.
    /// Returns the submodules that stay empty because the user's checkout lacks them.
    pub fn reset(&self, tree: &TreeId, keep: &[String]) -> Result<Vec<String>> {
        if let Some(state) = &mut *self.state() {
            state.is_busy = false;
            state.distrust_what_commands_left();
        }
        let attempt = || {
            self.restore(tree)?;
            let others = self.state().as_mut().map(CheckoutState::others).transpose()?.flatten();
            let is_kept = |path: &String| keep.iter().any(|kept| std::path::Path::new(path).starts_with(kept));
            clean(&self.git, keep.iter().map(String::as_str), &Scope::of(others, |path| !is_kept(path)))?;
            Submodules { theirs: &self.store.repo.root, ours: &self.dir, keep }.fill(&self.git, "")
        };
        match attempt() {
            // It is only a cache, so whatever a crash or a command did to it, starting afresh repairs it.
            Err(error) if error.kind() != ErrorKind::Interrupted => {
                remove(&self.index)
                    .and(remove(&self.dir))
                    .and(fs::create_dir(&self.dir))
                    .context("clear a checkout")?;
                attempt()
            }
            result => result,
        }
    }

    /// Writes only the files that were touched, or that differ. False if a name keeps it from that.
    fn restore_difference(&self, state: &mut CheckoutState, tree: &TreeId) -> Result<bool> {
        let changes = self.store.changes(state.tree(), tree)?;
        let needs_git = |path: &str| is_lossy(path) || !stays_inside(path) || file_name(path) == ".gitattributes";
        if state.look()?.is_none() || changes.iter().any(|change| needs_git(&change.path)) {
            return Ok(false);
        }
        let listing = self.store.listing(tree)?;
        let paths: BTreeSet<String> = changes.into_iter().map(|it| it.path).chain(state.touched.clone()).collect();
        let root = state.root()?;
        for path in &paths {
            state.doubt(path);
            let is_a_submodule = listing.find(path).is_some_and(|file| file.mode == Mode::Submodule);
            // Git would keep a file that has the right content, whatever its mode and its other names.
            if !is_a_submodule && is_reached_directly(&root, path) {
                remove(&self.dir.join(path)).context(format!("remove {path}"))?;
                let emptied = folders(path).take_while(|folder| !listing.has_folder(folder));
                let _ = emptied.map(|folder| self.dir.join(folder)).try_for_each(fs::remove_dir);
            }
        }
        self.set_index(state, tree)?;
        let wanted: Vec<String> = paths.iter().filter(|path| listing.find(path).is_some()).cloned().collect();
        if paths.iter().any(|path| file_name(path) == ".gitattributes") {
            // Only this takes the attributes from the new tree.
            self.git.bytes(&["read-tree", "--reset", "-u", tree])?;
        } else if !wanted.is_empty() {
            let names: String = wanted.iter().flat_map(|path| [path, "\0"]).collect();
            self.git.feed(&["checkout-index", "--force", "--index", "-z", "--stdin"], names)?;
        }
        state.note_indexed(tree);
        let mut taken = state.take_stamps(wanted)?;
        taken.is_by_git = true;
        state.move_to(tree, taken, &self.store).map(|()| true)
    }
}

/// Git has not looked at the names in a tree that was only fetched, and is left to refuse any other.
fn stays_inside(path: &str) -> bool {
    path.split('/').all(|name| !["", ".", "..", ".git"].iter().any(|other| name.eq_ignore_ascii_case(other)))
}

/// Whether only folders are on the way, and no link.
pub(super) fn is_reached_directly(root: &Root, path: &str) -> bool {
    folders(path).all(|folder| root.stamp(folder).is_some_and(|stamp| stamp.is_folder))
}
