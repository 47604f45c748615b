//! Asks Linux which names a command has used to change a checkout.
//!
//! Inotify reports a write under the name that it went through, and a hard link gives a tracked file another name. So
//! its word is taken only if every file that was written to is still there and has one name, and if no folder came,
//! went or moved, since a new one is not watched at once. Even that holds only for a command that has ended, and that
//! could not link to the checkout from outside.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};
use rustix::io::Errno;

const LIMIT: &str = "/proc/sys/fs/inotify/max_user_watches";
/// The user's editor needs watches too.
const SHARE_OF_LIMIT: usize = 4;

const WRITES: ReadFlags = ReadFlags::MODIFY.union(ReadFlags::ATTRIB).union(ReadFlags::CLOSE_WRITE);
const WATCHED: WatchFlags = WatchFlags::MODIFY
    .union(WatchFlags::ATTRIB)
    // The only sign of a write through a mapping.
    .union(WatchFlags::CLOSE_WRITE)
    .union(WatchFlags::CREATE)
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::DONT_FOLLOW)
    .union(WatchFlags::ONLYDIR);

pub(super) struct Watcher {
    inotify: OwnedFd,
    dir: PathBuf,
    /// From `dir`, by their watches.
    folders: HashMap<i32, PathBuf>,
    most_folders: usize,
}

/// What the events since the last look add up to.
#[derive(Default)]
struct Events {
    names: BTreeSet<PathBuf>,
    /// The present names of the files that were written to.
    written: HashSet<PathBuf>,
    /// The names that a file has lost without getting another. It may still be open.
    vacated: HashSet<PathBuf>,
    /// The moves of written files that have not arrived yet.
    moving: HashSet<u32>,
    new_folders: Vec<PathBuf>,
    is_in_doubt: bool,
}

impl Watcher {
    /// Watches each of `folders` alone, and all that is in `others`. Nothing may be running in `dir`.
    pub fn start(dir: &Path, folders: &[&str], others: &[String]) -> io::Result<Self> {
        let limit: usize = fs::read_to_string(LIMIT)?.trim().parse().map_err(io::Error::other)?;
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        let mut watcher =
            Self { inotify, dir: dir.into(), folders: HashMap::new(), most_folders: limit / SHARE_OF_LIMIT };
        watcher.require_room(folders.len())?;
        folders.iter().try_for_each(|folder| watcher.add(Path::new(folder)))?;
        others.iter().try_for_each(|path| watcher.add_all(Path::new(path)))?;
        watcher.add_all(Path::new(".git")).map(|()| watcher)
    }

    /// The paths at which something has happened since the last call, or `None` if they may not be all. After an error
    /// the watcher is of no more use.
    pub fn changes(&mut self) -> io::Result<Option<Vec<String>>> {
        let mut events = Events::default();
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = Reader::new(&self.inotify, &mut buffer);
        loop {
            let event = match reader.next() {
                Err(Errno::AGAIN) => break,
                event => event?,
            };
            let what = event.events();
            if what.intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT) {
                return Err(io::Error::other("events were lost"));
            }
            match (self.folders.get(&event.wd()), event.file_name()) {
                (Some(folder), Some(name)) => {
                    events.add(what, event.cookie(), folder.join(std::ffi::OsStr::from_bytes(name.to_bytes())));
                }
                _ => events.is_in_doubt = true,
            }
            if what.contains(ReadFlags::IGNORED) {
                self.folders.remove(&event.wd());
            }
        }
        events.new_folders.iter().try_for_each(|folder| self.add_all(folder))?;
        let has_one_name = |path: &PathBuf| match self.dir.join(path).symlink_metadata() {
            Ok(found) => found.nlink() == 1,
            Err(_) => !events.written.contains(path),
        };
        if events.is_in_doubt || !events.moving.is_empty() || !events.names.iter().all(has_one_name) {
            return Ok(None);
        }
        Ok(events.names.into_iter().map(|path| path.into_os_string().into_string().ok()).collect())
    }

    /// A folder that is watched already gets its new path.
    fn add(&mut self, folder: &Path) -> io::Result<()> {
        self.require_room(1)?;
        let watch = inotify::add_watch(&self.inotify, self.dir.join(folder), WATCHED)?;
        self.folders.insert(watch, folder.into());
        Ok(())
    }

    fn add_all(&mut self, path: &Path) -> io::Result<()> {
        let is_folder = |path: &Path| self.dir.join(path).symlink_metadata().is_ok_and(|found| found.is_dir());
        let mut left = if path.ancestors().all(is_folder) { vec![path.to_owned()] } else { Vec::new() };
        while let Some(folder) = left.pop() {
            self.add(&folder)?;
            for entry in fs::read_dir(self.dir.join(&folder))? {
                let entry = entry?;
                if entry.file_type()?.is_dir() {
                    left.push(folder.join(entry.file_name()));
                }
            }
        }
        Ok(())
    }

    fn require_room(&self, more: usize) -> io::Result<()> {
        if self.folders.len() + more > self.most_folders { Err(io::Error::other("too many folders")) } else { Ok(()) }
    }
}

impl Events {
    fn add(&mut self, what: ReadFlags, cookie: u32, path: PathBuf) {
        if what.contains(ReadFlags::ISDIR) {
            self.is_in_doubt = true;
            if what.intersects(ReadFlags::CREATE | ReadFlags::MOVED_TO) {
                self.new_folders.push(path);
            }
            return;
        }
        if what.intersects(WRITES | ReadFlags::MOVED_FROM) {
            // It could be of the file that had this name before.
            self.is_in_doubt |= self.vacated.contains(&path);
        }
        if what.intersects(WRITES) {
            self.written.insert(path.clone());
        } else if what.contains(ReadFlags::MOVED_FROM) && self.written.remove(&path) {
            self.moving.insert(cookie);
        } else if what.intersects(ReadFlags::DELETE | ReadFlags::MOVED_TO) {
            self.is_in_doubt |= self.written.contains(&path);
            self.vacated.insert(path.clone());
            if self.moving.remove(&cookie) {
                self.written.insert(path.clone());
            }
        }
        self.names.insert(path);
    }
}
