use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::ignored::ignored;
use super::program::{Git, fields};
use super::removal::{clean, remove};
use super::staging::{is_as_checked_out, stage};
use super::stray_files::{is_stray, left_out, untracked};
use super::submodules::Submodules;
use super::{Change, Entry, Store};
use crate::types::{Cancel, Context, Error, ErrorKind, Result, TreeId};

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
    git: Git,
    pub(super) tags: OnceLock<Vec<u8>>,
}

pub(crate) enum Snapshot {
    Unchanged,
    Tree(TreeId),
    /// Git cannot store what is there, for this reason.
    Unfit(String),
}

impl Worktree {
    pub fn open(store: &Arc<Store>, dir: PathBuf, cancel: &Cancel) -> Result<Self> {
        fs::create_dir_all(&dir).context(format!("create {}", dir.display()))?;
        let index = dir.with_extension("index");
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
        })
    }

    /// Makes the tracked files those of `tree`, and leaves ignored files as they are.
    pub fn restore(&self, tree: &TreeId) -> Result<()> {
        let shown = self.withheld.as_ref().map(|(name, _)| self.store.with_folder(tree, name, None)).transpose()?;
        self.git.bytes(&["read-tree", "--reset", "-u", shown.as_deref().unwrap_or(tree)]).map(drop)
    }

    /// Brings back the tracked files at or below `path`.
    pub fn restore_path(&self, path: &str) -> Result<()> {
        let files = self.git.bytes(&["ls-files", "-z", "--", &format!(":(literal){path}")])?;
        self.git.feed(&["checkout-index", "--force", "-z", "--stdin"], files).map(drop)
    }

    /// The same folder, for what has to be done even once the run is interrupted.
    pub fn past_interrupts(&self) -> Self {
        let mut same = self.clone();
        same.git.cancel = Cancel::default();
        same
    }

    /// The files that the last snapshot has, and `tree` lacks.
    pub fn added_since(&self, tree: &TreeId) -> Result<Vec<String>> {
        let listing = self.git.bytes(&["diff-index", "--cached", "--name-only", "--diff-filter=A", "-z", tree])?;
        Ok(fields(&listing).map(|path| String::from_utf8_lossy(path).into_owned()).collect())
    }

    /// Makes the folder hold `tree` and nothing else, except for the paths in `keep`. Returns the submodules that
    /// stay empty because the user's checkout lacks them.
    pub fn reset(&self, tree: &TreeId, keep: &[String]) -> Result<Vec<String>> {
        let attempt = || {
            self.restore(tree)?;
            clean(&self.git, keep.iter().map(String::as_str))?;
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

    /// The tree that `git add --all` would give.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.snapshot_after(stage(&self.git, &self.dir, &self.hidden).map(|staged| staged.has_changed))
    }

    /// The same, with the files of each new folder that has a `.git` of its own. That is removed, and the folder is
    /// added to `absorbed`.
    pub fn snapshot_absorbing(&self, absorbed: &mut Vec<String>) -> Result<Snapshot> {
        let mut stage_all = || {
            let mut has_changed = false;
            loop {
                let mut staged = stage(&self.git, &self.dir, &self.hidden)?;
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

    fn snapshot_after(&self, has_changed: Result<bool>) -> Result<Snapshot> {
        match has_changed {
            Ok(false) => Ok(Snapshot::Unchanged),
            Ok(true) => self.tree().map(Snapshot::Tree),
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
            Err(error) if error.to_string().contains("No space left on device") => Err(error),
            Err(error) => Ok(Snapshot::Unfit(error.to_string())),
        }
    }

    /// The tree that was last loaded, restored or snapshotted.
    pub fn tree(&self) -> Result<TreeId> {
        let tree = TreeId::new(self.git.text(&["write-tree"])?);
        self.withheld.as_ref().map_or(Ok(tree.clone()), |(name, id)| self.store.with_folder(&tree, name, Some(id)))
    }

    /// The tree with these files as they are now. One that is not there stays as it was.
    pub fn tree_with(&self, paths: &[String]) -> Result<TreeId> {
        let present = paths.iter().filter(|path| self.dir.join(path).is_file());
        self.git.feed(
            &["update-index", "--add", "-z", "--stdin"],
            present.flat_map(|path| [path, "\0"]).collect::<String>(),
        )?;
        self.tree()
    }

    /// The ignored paths. A folder stands for all that it holds.
    pub fn ignored(&self) -> Result<Vec<String>> {
        ignored(&self.git)
    }

    /// The files that a snapshot would add.
    pub fn new_files(&self) -> Result<Vec<String>> {
        untracked(&self.git, left_out(&self.hidden))
    }

    /// Whether a snapshot would leave out a file at `path`.
    pub fn ignores(&self, path: &str) -> Result<bool> {
        let asked =
            self.git.process(&["check-ignore", "--stdin", "-z"]).input(format!("./{path}\0")).run(&self.git.cancel)?;
        let is_hidden = is_stray(path) || self.hidden.iter().any(|hidden| Path::new(path).starts_with(hidden));
        Ok(asked.succeeded()
            || asked.complaint().contains("is in submodule")
            || (is_hidden && !self.files()?.iter().any(|tracked| tracked == path)))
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

    /// The tracked files that are gone, or whose content or mode is not the tree's.
    pub fn modified(&self) -> Result<Vec<String>> {
        let listing = self.git.bytes(&["ls-files", "-z", "--modified"])?;
        let paths = fields(&listing).map(|path| String::from_utf8_lossy(path).into_owned());
        Ok(paths.filter(|path| !is_as_checked_out(&self.git, &self.dir.join(path), path)).collect())
    }

    /// The tracked files, in order.
    pub fn files(&self) -> Result<Vec<String>> {
        Ok(fields(&self.git.bytes(&["ls-files", "-z"])?)
            .map(|path| String::from_utf8_lossy(path).into_owned())
            .collect())
    }
}
