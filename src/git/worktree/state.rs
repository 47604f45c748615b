//! What a checkout is known to hold: a tree, but for the files that have been touched and those that lie beside it.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::watcher::Watcher;
use crate::ecosystem::tree::{folder_of, folders};
use crate::files::{next_tick_at, write_private};
use crate::git::folder_scan::FolderScan;
use crate::git::stamps::{Root, Stamp, Stamps};
use crate::git::{Mode, Store, TreeListing};
use crate::types::{Context, Result, TreeId};

/// The version is in the name, so that two releases can share a cache.
const EXTENSION: &str = "stamps-1";

pub(super) struct CheckoutState {
    dir: PathBuf,
    header: Header,
    pub listing: Arc<TreeListing>,
    /// Of the files that are known to be the tree's.
    files: Stamps,
    /// The tree's other files.
    pub touched: BTreeSet<String>,
    /// Those that were stamped as a command left them. Git does not see all that may differ there, such as a mode.
    left_by_commands: BTreeSet<String>,
    folders: FolderScan,
    watch: Watch,
    /// Whether a job may write at any moment, so that a new stamp would show nothing.
    pub is_busy: bool,
    /// Whether nothing has run since the last look, so that the next one can be spared.
    pub is_still: bool,
}

/// The first line of the file that carries the state to the next run.
#[derive(Serialize, Deserialize)]
struct Header {
    tree: TreeId,
    /// The tree of git's index, which is brought up to date only when git needs it.
    indexed: TreeId,
    index_stamp: Option<(u64, u64, i64, i64)>,
    /// What the tree took on disk at the last sweep, and the paths that were last seen beside it.
    bytes: u64,
    others: Option<Vec<String>>,
}

enum Watch {
    NotTried,
    GivenUp,
    /// With `is_sure`, it has missed nothing since the last sweep. With `is_asked`, the next look may rely on that.
    On {
        watcher: Watcher,
        is_sure: bool,
        is_asked: bool,
    },
}

/// Stamps that were taken before their files were read.
pub(super) struct NewStamps {
    now: SystemTime,
    stamps: Vec<(String, Stamp)>,
    /// Whether git has just written the files.
    pub is_by_git: bool,
}

impl CheckoutState {
    /// For a checkout that git has just made hold `tree`.
    pub fn fresh(dir: &Path, tree: &TreeId, store: &Store) -> Result<Self> {
        let header =
            Header { tree: tree.clone(), indexed: tree.clone(), index_stamp: index_stamp(dir), bytes: 0, others: None };
        let mut state = Self::new(dir, header, store.listing(tree)?, Stamps::default(), FolderScan::default());
        let root = state.root()?;
        let listing = Arc::clone(&state.listing);
        state.header.bytes = state.files.keep_all(&root, &listing.paths, next_tick_at(dir)?);
        state.header.bytes += state.folders.sweep(&root, &listing);
        Ok(state)
    }

    /// The one that the last run left. A run that crashes leaves none, so that its files count as unmeasured.
    pub fn saved(dir: &Path, store: &Store) -> Option<Self> {
        let file = dir.with_extension(EXTENSION);
        let bytes = fs::read(&file).ok()?;
        fs::remove_file(file).ok()?;
        let (header, mut rest) = Header::parse(&bytes)?;
        let files = Stamps::take(&mut rest)?;
        let listing = store.listing(&header.tree).ok()?;
        Some(Self::new(dir, header, listing, files, FolderScan::from_bytes(rest)?))
    }

    fn new(dir: &Path, header: Header, listing: Arc<TreeListing>, files: Stamps, folders: FolderScan) -> Self {
        Self {
            dir: dir.into(),
            header,
            listing,
            files,
            touched: BTreeSet::new(),
            left_by_commands: BTreeSet::new(),
            folders,
            watch: Watch::NotTried,
            is_busy: false,
            is_still: false,
        }
    }

    /// What the tree in `dir` takes on disk, and the paths beside it, if a run has noted them.
    pub fn saved_size(dir: &Path) -> Option<(u64, Vec<String>)> {
        let (header, _) = Header::parse(&fs::read(dir.with_extension(EXTENSION)).ok()?)?;
        Some((header.bytes, header.others?))
    }

    pub fn tree(&self) -> &TreeId {
        &self.header.tree
    }

    pub fn indexed(&self) -> &TreeId {
        &self.header.indexed
    }

    pub fn note_indexed(&mut self, tree: &TreeId) {
        self.header.indexed = tree.clone();
        self.header.index_stamp = index_stamp(&self.dir);
    }

    /// Whether nothing else has written the index.
    pub fn has_its_index(&self) -> bool {
        self.header.index_stamp.is_some() && self.header.index_stamp == index_stamp(&self.dir)
    }

    /// Brings [`Self::touched`] up to date, and gives [`Self::others`].
    pub fn look(&mut self) -> Result<Option<Vec<String>>> {
        let root = self.root()?;
        self.take_events(&root);
        let mut is_known = std::mem::take(&mut self.is_still);
        if let Watch::On { is_sure, is_asked, .. } = &mut self.watch {
            is_known |= *is_asked && *is_sure && !self.is_busy;
            *is_asked = false;
            *is_sure = true;
        }
        let listing = Arc::clone(&self.listing);
        if !is_known && !listing.is_lossy {
            let found = self.files.sweep(&root, &listing.paths);
            self.touched.extend(found.touched);
            self.header.bytes = found.bytes + self.folders.sweep(&root, &listing);
        }
        let others = self.others()?;
        // What lies in a submodule's folder is not the tree's.
        for path in listing.submodules() {
            let is_plain =
                root.stamp(path).is_some_and(|it| it.is_folder) && root.stamp(&format!("{path}/.git")).is_none();
            if is_plain {
                self.touched.remove(path)
            } else {
                self.touched.insert(path.into())
            };
        }
        // Behind a link to the folder that was there, the files have their old stamps.
        for folder in self.folders.lost.clone() {
            listing.under(&folder).for_each(|file| self.touch(file.path));
        }
        Ok(others)
    }

    /// The outermost paths beside the tree, as of the last look and of what was done since. `None` if only git can tell
    /// what is there.
    pub fn others(&mut self) -> Result<Option<Vec<String>>> {
        if self.listing.is_lossy {
            return Ok(None);
        }
        let read = self.folders.read(&self.root()?, &self.listing, next_tick_at(&self.dir)?);
        self.header.others = read.ok().and_then(|()| self.folders.others());
        Ok(self.header.others.clone())
    }

    /// Lets the next look take the watcher's word for the command that is about to run.
    pub fn watch(&mut self) -> Result<()> {
        if matches!(self.watch, Watch::NotTried) {
            self.watch = Watch::GivenUp;
            let Some(mut others) = self.look()? else { return Ok(()) };
            others.extend(self.listing.submodules().map(String::from));
            if self.folders.lost.is_empty()
                && let Ok(watcher) = Watcher::start(&self.dir, &self.listing.folders(), &others)
            {
                self.watch = Watch::On { watcher, is_sure: true, is_asked: false };
            }
        }
        self.take_events(&self.root()?);
        if let Watch::On { is_asked, .. } = &mut self.watch {
            *is_asked = true;
        }
        Ok(())
    }

    /// Whether the next look would be spared the sweep.
    #[cfg(test)]
    pub fn is_sure(&mut self) -> bool {
        self.take_events(&self.root().unwrap());
        matches!(self.watch, Watch::On { is_sure: true, is_asked: true, .. })
    }

    /// The fewer events are judged together, the fewer leave a doubt.
    pub fn take_events(&mut self, root: &Root) {
        let Watch::On { watcher, is_sure, .. } = &mut self.watch else { return };
        match watcher.changes() {
            Ok(Some(mut paths)) => {
                for folder in paths.iter().map(|path| folder_of(path)) {
                    if folder.is_empty() || self.listing.has_folder(folder) {
                        self.folders.doubt(folder);
                    }
                }
                paths.retain(|path| self.listing.find(path).is_some());
                self.touched.extend(self.files.sweep(root, &paths).touched);
            }
            Ok(None) => *is_sure = false,
            Err(_) => self.watch = Watch::NotTried,
        }
    }

    pub fn take_stamps(&self, paths: impl IntoIterator<Item = String>) -> Result<NewStamps> {
        let root = self.root()?;
        let now = next_tick_at(&self.dir)?;
        let stamps = paths.into_iter().filter_map(|path| root.stamp(&path).map(|stamp| (path, stamp)));
        Ok(NewStamps { now, stamps: stamps.collect(), is_by_git: false })
    }

    /// From now on the checkout should hold `tree`, and does so in the files whose stamps were `taken`.
    pub fn move_to(&mut self, tree: &TreeId, taken: NewStamps, store: &Store) -> Result<()> {
        let changes = store.changes(&self.header.tree, tree)?;
        self.listing = store.listing(tree)?;
        self.header.tree = tree.clone();
        self.folders.follow(&changes);
        for change in &changes {
            self.touch(&change.path);
            if change.after.is_none() {
                self.touched.remove(&change.path);
                self.left_by_commands.remove(&change.path);
            }
        }
        for (path, stamp) in taken.stamps {
            let is_a_file = self.listing.find(&path).is_some_and(|file| file.mode != Mode::Submodule);
            if is_a_file && !self.is_busy && self.files.keep(&path, stamp, taken.now) {
                self.touched.remove(&path);
                if taken.is_by_git {
                    self.left_by_commands.remove(&path)
                } else {
                    self.left_by_commands.insert(path)
                };
            }
        }
        Ok(())
    }

    /// The next restore writes those files again.
    pub fn distrust_what_commands_left(&mut self) {
        std::mem::take(&mut self.left_by_commands).iter().for_each(|path| self.touch(path));
    }

    /// For a path that is about to be removed or written.
    pub fn doubt(&mut self, path: &str) {
        folders(path).chain([""]).for_each(|folder| self.folders.doubt(folder));
    }

    pub fn root(&self) -> Result<Root> {
        Root::open(&self.dir).context(format!("open {}", self.dir.display()))
    }

    fn touch(&mut self, path: &str) {
        self.files.forget(path);
        self.touched.insert(path.into());
    }

    fn save(&self) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(&self.header)?;
        bytes.push(b'\n');
        self.files.write(&mut bytes);
        self.folders.write(&mut bytes)?;
        write_private(&self.dir.with_extension(EXTENSION), bytes)
    }
}

impl Drop for CheckoutState {
    /// Without the file, the next run has git look at everything.
    fn drop(&mut self) {
        self.distrust_what_commands_left();
        if self.has_its_index() {
            let _ = self.save();
        }
    }
}

impl Header {
    /// Also gives what follows it.
    fn parse(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let end = bytes.iter().position(|byte| *byte == b'\n')?;
        Some((serde_json::from_slice(&bytes[..end]).ok()?, &bytes[end + 1..]))
    }
}

pub(super) fn index_of(dir: &Path) -> PathBuf {
    dir.with_extension("index")
}

fn index_stamp(dir: &Path) -> Option<(u64, u64, i64, i64)> {
    let found = index_of(dir).metadata().ok()?;
    Some((found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
}
