//! Every path of a tree. It is the one large thing that a run holds, so it is compact, and shared.

use std::ops::Range;
use std::sync::Arc;

use super::entry::is_lossy;
use super::program::fields;
use super::{Change, Entry, Mode};

/// From this many files on, work on the whole tree takes long enough to be put off or avoided.
const LARGE: usize = 1000;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct TreeListing {
    /// In byte order, as git lists them.
    pub paths: Arc<Vec<String>>,
    modes: Vec<Mode>,
    /// Back to back.
    ids: String,
    /// Whether a name may not be UTF-8.
    pub(super) is_lossy: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Listed<'a> {
    /// Its place in the listing.
    pub number: usize,
    pub path: &'a str,
    pub mode: Mode,
    pub id: &'a str,
}

pub(crate) struct Child<'a> {
    pub path: &'a str,
    /// A submodule counts as one.
    pub is_a_folder: bool,
}

impl Listed<'_> {
    pub fn entry(self) -> Entry {
        Entry { mode: self.mode, id: self.id.into() }
    }
}

impl TreeListing {
    /// From the output of `git ls-tree -z`, without its folders.
    pub(super) fn parse(output: &[u8]) -> Self {
        let mut listing = Self::default();
        let mut paths = Vec::new();
        for line in fields(output).map(String::from_utf8_lossy) {
            let Some((about, path)) = line.split_once('\t') else { continue };
            let mut words = about.split(' ');
            if let (Some(mode), Some(id)) = (words.next().and_then(Mode::parse), words.nth(1)) {
                paths.push(path.to_owned());
                listing.modes.push(mode);
                listing.ids += id;
                listing.is_lossy |= matches!(line, std::borrow::Cow::Owned(_));
            }
        }
        Self { paths: Arc::new(paths), ..listing }
    }

    pub fn is_large(&self) -> bool {
        self.paths.len() >= LARGE
    }

    pub fn at(&self, number: usize) -> Listed<'_> {
        Listed {
            number,
            path: &self.paths[number],
            mode: self.modes[number],
            id: &self.ids[self.ids_of(number..number + 1)],
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Listed<'_>> {
        (0..self.paths.len()).map(|number| self.at(number))
    }

    pub fn find(&self, path: &str) -> Option<Listed<'_>> {
        self.place_of(path).ok().map(|number| self.at(number))
    }

    /// The files in `folder` at any depth. The root is the empty folder.
    pub fn under(&self, folder: &str) -> impl Iterator<Item = Listed<'_>> + use<'_> {
        self.range_of(folder).map(|number| self.at(number))
    }

    pub fn has_folder(&self, folder: &str) -> bool {
        !self.range_of(folder).is_empty()
    }

    /// The files and folders that lie in `folder` itself.
    pub fn children(&self, folder: &str) -> Vec<Child<'_>> {
        let start = if folder.is_empty() { 0 } else { folder.len() + 1 };
        let Range { start: mut number, end } = self.range_of(folder);
        let mut children = Vec::new();
        while let Some(rest @ [path, ..]) = self.paths.get(number..end) {
            let slash = path.get(start..).and_then(|name| name.find('/')).map(|slash| start + slash);
            let is_a_folder = slash.is_some() || self.modes[number] == Mode::Submodule;
            children.push(Child { path: &path[..slash.unwrap_or(path.len())], is_a_folder });
            number += slash.map_or(1, |slash| rest.partition_point(|other| other.starts_with(&path[..=slash])).max(1));
        }
        children
    }

    /// Each before those inside it, and the root first.
    pub(super) fn folders(&self) -> Vec<&str> {
        let mut folders = vec![""];
        let mut last = "";
        for path in self.paths.iter() {
            let shared = path.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count();
            let slashes = path.bytes().enumerate().skip(shared).filter(|(_, byte)| *byte == b'/');
            folders.extend(slashes.map(|(end, _)| &path[..end]));
            last = path;
        }
        folders
    }

    pub fn submodules(&self) -> impl Iterator<Item = &str> {
        let links = self.modes.iter().zip(self.paths.iter()).filter(|(mode, _)| **mode == Mode::Submodule);
        links.map(|(_, path)| path.as_str())
    }

    /// That of the tree which `changes` make of this one, unless a name is lossy.
    pub(super) fn after(&self, changes: &[Change]) -> Option<Self> {
        if self.is_lossy || changes.iter().any(|change| is_lossy(&change.path)) {
            return None;
        }
        let has_other_paths = changes.iter().any(Change::adds_or_removes);
        let mut changes = Vec::from_iter(changes);
        changes.sort_by_key(|change| &change.path);
        let mut new = Self { ids: String::with_capacity(self.ids.len()), ..Self::default() };
        let mut paths = Vec::new();
        let mut next = 0;
        for change in changes.into_iter().map(Some).chain([None]) {
            let place = change.map_or(Err(self.paths.len()), |change| self.place_of(&change.path));
            let kept = next..place.unwrap_or_else(|place| place);
            next = kept.end + usize::from(place.is_ok());
            new.modes.extend(&self.modes[kept.clone()]);
            new.ids += &self.ids[self.ids_of(kept.clone())];
            if has_other_paths {
                paths.extend_from_slice(&self.paths[kept]);
            }
            if let Some(Change { path, after: Some(entry), .. }) = change {
                new.modes.push(entry.mode);
                new.ids += &entry.id;
                paths.push(path.clone());
            }
        }
        Some(Self { paths: if has_other_paths { Arc::new(paths) } else { Arc::clone(&self.paths) }, ..new })
    }

    /// A digit for each mode, then the ids, then the paths. Each part, and each path, ends in a NUL.
    pub(super) fn to_text(&self) -> String {
        let modes: String = self.modes.iter().map(|mode| char::from(b'0' + *mode as u8)).collect();
        [&modes, &self.ids].into_iter().chain(self.paths.iter()).flat_map(|part| [part, "\0"]).collect()
    }

    /// `None` for a text that is not whole.
    pub(super) fn from_text(text: &str, id_length: usize) -> Option<Self> {
        let mut parts = text.strip_suffix('\0')?.split('\0');
        let mode = |digit: u8| Mode::ALL.get(usize::from(digit.checked_sub(b'0')?)).copied();
        let modes: Vec<_> = parts.next()?.bytes().map(mode).collect::<Option<_>>()?;
        let ids = parts.next().filter(|ids| ids.is_ascii() && ids.len() == modes.len() * id_length)?.to_owned();
        let mut paths = Vec::with_capacity(modes.len());
        paths.extend(parts.map(String::from));
        if paths.len() == modes.len() {
            Some(Self { paths: Arc::new(paths), modes, ids, is_lossy: false })
        } else {
            None
        }
    }

    fn place_of(&self, path: &str) -> Result<usize, usize> {
        self.paths.binary_search_by(|known| known.as_str().cmp(path))
    }

    fn range_of(&self, folder: &str) -> Range<usize> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let start = self.paths.partition_point(|path| *path < prefix);
        start..start + self.paths[start..].partition_point(|path| path.starts_with(&prefix))
    }

    fn ids_of(&self, files: Range<usize>) -> Range<usize> {
        let length = self.ids.len().checked_div(self.modes.len()).unwrap_or(0);
        files.start * length..files.end * length
    }
}
