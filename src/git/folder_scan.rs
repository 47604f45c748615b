//! Finds what lies in a tree's folders beside the tree, and reads only the folders whose entries have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::SystemTime;

use rustix::fs::{Dir, FileType, OFlags};

use super::entry::is_lossy;
use super::stamps::{Root, Stamp, Stamps};
use super::{Change, TreeListing};
use crate::ecosystem::tree::folders;
use crate::types::threads::in_shares;

const FEWEST_PER_THREAD: usize = 200;

#[derive(Default)]
pub(super) struct FolderScan {
    stamps: Stamps,
    /// The paths in each folder that are not the tree's. A folder stands for all that it holds.
    others: BTreeMap<String, Vec<String>>,
    /// The folders that have no stamp.
    unread: BTreeSet<String>,
    /// The tree's folders that are gone, or are something else now.
    pub lost: BTreeSet<String>,
}

impl FolderScan {
    /// Looks at the stamp of every folder. Gives the bytes that they take.
    pub fn sweep(&mut self, root: &Root, listing: &TreeListing) -> u64 {
        let found = self.stamps.sweep(root, &listing.folders());
        self.unread.extend(found.touched);
        found.bytes
    }

    /// For a folder that has never been looked at.
    pub fn of_unread(listing: &TreeListing) -> Self {
        Self { unread: listing.folders().into_iter().map(String::from).collect(), ..Self::default() }
    }

    pub fn doubt(&mut self, folder: &str) {
        self.stamps.forget(folder);
        self.unread.insert(folder.into());
    }

    /// For a tree that `changes` have made of the last.
    pub fn follow(&mut self, changes: &[Change]) {
        for change in changes.iter().filter(|change| change.adds_or_removes() || change.is_of_a_submodule()) {
            folders(&change.path).chain([""]).for_each(|folder| self.doubt(folder));
        }
    }

    /// Reads the folders that are in doubt. `now` is no later than the file system's time.
    pub fn read(&mut self, root: &Root, listing: &TreeListing, now: SystemTime) -> io::Result<()> {
        let mut unread = Vec::from_iter(self.unread.iter().cloned());
        unread.iter().for_each(|folder| drop(self.others.remove(folder)));
        unread.retain(|folder| folder.is_empty() || listing.has_folder(folder));
        let shares = in_shares(&unread, FEWEST_PER_THREAD, |folders| {
            folders.iter().map(|folder| read_folder(root, listing, folder)).collect::<Vec<_>>()
        });
        let mut unsettled = BTreeSet::new();
        self.lost.clear();
        for (folder, read) in unread.into_iter().zip(shares.into_iter().flatten()) {
            let Some((stamp, others)) = read? else {
                self.lost.insert(folder);
                continue;
            };
            if !others.is_empty() {
                self.others.insert(folder.clone(), others);
            }
            if !self.stamps.keep(&folder, stamp, now) {
                unsettled.insert(folder);
            }
        }
        self.unread = &unsettled | &self.lost;
        Ok(())
    }

    /// The outermost paths that are not the tree's, but for the `.git` at the top. `None` if a name is lossy.
    pub fn others(&self) -> Option<Vec<String>> {
        // A link may stand in for a folder, and what lies behind it is not here.
        let others = self.others.values().flatten().filter(|path| !folders(path).any(|it| self.lost.contains(it)));
        let others: Vec<_> = others.filter(|path| *path != ".git").cloned().collect();
        if others.iter().any(|path| is_lossy(path)) { None } else { Some(others) }
    }

    pub fn write(&self, bytes: &mut Vec<u8>) -> serde_json::Result<()> {
        self.stamps.write(bytes);
        serde_json::to_writer(bytes, &self.others)
    }

    /// From what [`Self::write`] wrote. A sweep has to come first.
    pub fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        let stamps = Stamps::take(&mut bytes)?;
        let others: BTreeMap<String, _> = serde_json::from_slice(bytes).ok()?;
        // Those that have left the tree since would stay for good.
        Some(Self { stamps, unread: others.keys().cloned().collect(), others, lost: BTreeSet::new() })
    }
}

/// `None` if it is no folder. Its stamp is taken first, so that a later change shows.
fn read_folder(root: &Root, listing: &TreeListing, folder: &str) -> io::Result<Option<(Stamp, Vec<String>)>> {
    let Some(stamp) = root.stamp(folder).filter(|stamp| stamp.is_folder) else { return Ok(None) };
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let name = if folder.is_empty() { "." } else { folder };
    let start = if folder.is_empty() { 0 } else { folder.len() + 1 };
    let own = listing.children(folder).into_iter().map(|child| (child.path.as_bytes().get(start..), child.is_a_folder));
    let own = BTreeMap::from_iter(own);
    let mut others = Vec::new();
    for entry in Dir::new(rustix::fs::openat(&root.folder, name, flags, rustix::fs::Mode::empty())?)? {
        let entry = entry?;
        let name = entry.file_name().to_bytes();
        let path = || [folder, &String::from_utf8_lossy(name)].join(if folder.is_empty() { "" } else { "/" });
        let is_a_folder = match entry.file_type() {
            FileType::Unknown => root.stamp(&path()).is_some_and(|stamp| stamp.is_folder),
            kind => kind == FileType::Directory,
        };
        if name != b"." && name != b".." && own.get(&Some(name)) != Some(&is_a_folder) {
            others.push(path());
        }
    }
    Ok(Some((stamp, others)))
}
