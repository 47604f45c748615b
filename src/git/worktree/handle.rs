use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::state::{CheckoutState, index_of};
use crate::ecosystem::tree::folders;
use crate::git::entry::is_lossy;
use crate::git::program::Git;
use crate::git::stray_files::is_stray;
use crate::git::{Change, Entry, Mode, Store, TreeListing};
use crate::types::threads::lock;
use crate::types::{Cancel, Context, Result, TreeId};

/// A private folder of files. Its index lies outside it, and the harness never reads the `.git` inside it, so nothing
/// that runs there can mislead a snapshot or reach the user's repository.
#[derive(Clone)]
pub(crate) struct Worktree {
    pub dir: PathBuf,
    /// Untracked paths that a snapshot leaves out, whatever the ignore rules say.
    pub hidden: Vec<String>,
    /// A folder at the top that every tree has and the checkout lacks: its name and its id.
    pub withheld: Option<(String, String)>,
    /// The object folder that git in the checkout reads in place of the store's. It then has no history and no tags.
    pub only_objects: Option<PathBuf>,
    /// For git in the checkout alone.
    pub(super) attributes: String,
    pub(super) index: PathBuf,
    pub(super) store: Arc<Store>,
    pub(super) git: Git,
    pub(super) tags: OnceLock<Vec<u8>>,
    pub(super) all_refs: OnceLock<Vec<u8>>,
    /// `None` until git has looked at everything. It is read from disk at its first use.
    state: Arc<OnceLock<Mutex<Option<CheckoutState>>>>,
}

impl Worktree {
    pub fn open(store: &Arc<Store>, dir: PathBuf, cancel: &Cancel) -> Result<Self> {
        fs::create_dir_all(&dir).context(format!("create {}", dir.display()))?;
        let index = index_of(&dir);
        // The caller holds the folder's lock, so an index lock can only be left from a crash.
        let _ = fs::remove_file(dir.with_extension("index.lock"));
        let mut git = store.git.clone().dir(&dir).env("GIT_WORK_TREE", &dir).env("GIT_INDEX_FILE", &index);
        git.cancel = cancel.clone();
        Ok(Self {
            dir,
            hidden: Vec::new(),
            withheld: None,
            only_objects: None,
            attributes: String::new(),
            index,
            store: Arc::clone(store),
            git,
            tags: OnceLock::new(),
            all_refs: OnceLock::new(),
            state: Arc::default(),
        })
    }

    /// What the tree in the idle checkout `dir` takes on disk, and the other paths in it, if a run has noted them.
    pub fn noted_size(dir: &Path) -> Option<(u64, Vec<String>)> {
        CheckoutState::saved_size(dir).map(|(bytes, others)| (bytes, [others, vec![".git".into()]].concat()))
    }

    /// The same folder, for what has to be done even once the run is interrupted.
    pub fn past_interrupts(&self) -> Self {
        Self { git: self.git.past_interrupts(), ..self.clone() }
    }

    /// Comes before a command that cannot link to the checkout from outside, and that leaves nothing running.
    pub fn watch(&self) -> Result<()> {
        match &mut *self.state() {
            Some(state) if state.listing.is_large() && !state.is_busy => state.watch(),
            _ => Ok(()),
        }
    }

    /// Comes before a command that may leave something running. It holds until the next reset.
    pub fn expect_background(&self) {
        if let Some(state) = &mut *self.state() {
            state.is_busy = true;
        }
    }

    /// Comes right before a reset, if nothing could write to the checkout since [`Self::touched`].
    pub fn note_stillness(&self) {
        if let Some(state) = &mut *self.state() {
            state.is_still = true;
        }
    }

    /// The tree that was last loaded, restored or snapshotted.
    pub fn tree(&self) -> Result<TreeId> {
        let tree = self.shown_tree()?;
        let Some((name, id)) = &self.withheld else { return Ok(tree) };
        self.store.with_folder(&tree, name, Some(id))
    }

    /// The files that the last snapshot has, and `tree` lacks.
    pub fn added_since(&self, tree: &TreeId) -> Result<Vec<String>> {
        let changes = self.store.changes(tree, &self.shown_tree()?)?;
        Ok(changes.into_iter().filter(|change| change.before.is_none()).map(|change| change.path).collect())
    }

    /// The tracked files.
    pub fn files(&self) -> Result<Arc<TreeListing>> {
        let known = self.state().as_ref().map(|state| Arc::clone(&state.listing));
        known.map_or_else(|| self.store.listing(&self.shown_tree()?), Ok)
    }

    /// Whether a snapshot would leave out a file at `path`.
    pub fn ignores(&self, path: &str) -> Result<bool> {
        let files = self.files()?;
        if files.find(path).is_some() {
            return Ok(false);
        }
        let is_a_submodule = |folder| files.find(folder).is_some_and(|found| found.mode == Mode::Submodule);
        if is_stray(path) || self.is_hidden(path) || folders(path).any(is_a_submodule) {
            return Ok(true);
        }
        let asked = self.git.process(&["check-ignore", "--no-index", "--stdin", "-z"]).input(format!("./{path}\0"));
        Ok(asked.run(&self.git.cancel)?.succeeded())
    }

    /// Both sides of a change that the checkout holds, as they are on disk: a filter may store something else.
    pub fn contents(&self, change: &Change) -> Result<[Option<Vec<u8>>; 2]> {
        let stored = |side: &Option<Entry>| side.as_ref().map(|entry| self.store.blob(&entry.id)).transpose();
        let before = stored(&change.before)?;
        let after = stored(&change.after)?;
        let file = self.dir.join(&change.path);
        let on_disk = if after.is_none() || file.is_symlink() { None } else { fs::read(&file).ok() };
        let (Some(on_disk), Some(entry)) = (on_disk.filter(|bytes| Some(bytes) != after.as_ref()), &change.after)
        else {
            return Ok([before, after]);
        };
        let path = format!("--path={}", change.path);
        let filtered = |entry: &Entry| self.git.bytes(&["cat-file", "--filters", &path, &entry.id]);
        // A background job may have written the file again since the snapshot.
        let id = self.git.feed(&["hash-object", "--stdin", &path], &*on_disk)?;
        let after = if id.trim_ascii() == entry.id.as_bytes() { on_disk } else { filtered(entry)? };
        Ok([change.before.as_ref().map(filtered).transpose()?, Some(after)])
    }

    pub fn is_hidden(&self, path: &str) -> bool {
        self.hidden.iter().any(|hidden| Path::new(path).starts_with(hidden))
    }

    pub(super) fn state(&self) -> MutexGuard<'_, Option<CheckoutState>> {
        let state = self.state.get_or_init(|| Mutex::new(CheckoutState::saved(&self.dir, &self.store)));
        let mut state = lock(state);
        state.take_if(|state| !state.has_its_index());
        state
    }

    /// Makes the index say `tree`. The entries that this changes say nothing of their files' times.
    pub(super) fn set_index(&self, state: &mut CheckoutState, tree: &TreeId) -> Result<()> {
        let changes = self.store.changes(state.indexed(), tree)?;
        if changes.iter().any(|change| is_lossy(&change.path)) {
            self.git.bytes(&["read-tree", "--reset", tree])?;
        } else if !changes.is_empty() {
            let edits = changes.iter().map(|change| (change.path.as_str(), change.after.as_ref()));
            self.git.update_index(edits, tree.len())?;
        }
        state.note_indexed(tree);
        Ok(())
    }

    /// Makes the index say what the checkout holds.
    pub(super) fn update_index(&self, state: &mut Option<CheckoutState>) -> Result<()> {
        state.as_mut().map_or(Ok(()), |state| self.set_index(state, &state.tree().clone()))
    }

    fn shown_tree(&self) -> Result<TreeId> {
        let known = self.state().as_ref().map(|state| state.tree().clone());
        known.map_or_else(|| self.git.text(&["write-tree"]).map(TreeId::new), Ok)
    }
}
