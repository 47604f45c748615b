//! The files of a tree, and what their paths say.

/// Reads a file as text.
pub(crate) type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone, Copy)]
pub(crate) struct TreeFiles<'a> {
    /// In byte order, as git lists them.
    pub paths: &'a [String],
    pub read: ReadFile<'a>,
}

impl TreeFiles<'_> {
    pub fn has(&self, path: &str) -> bool {
        self.paths.binary_search_by(|known| known.as_str().cmp(path)).is_ok()
    }

    /// The first file that is `start` with one of the `endings`.
    pub fn first_of(&self, start: &str, endings: &[&str]) -> Option<String> {
        endings.iter().map(|ending| format!("{start}{ending}")).find(|path| self.has(path))
    }

    /// Empty for a file that is not there.
    pub fn text(&self, path: &str) -> String {
        if self.has(path) { (self.read)(path).unwrap_or_default() } else { String::new() }
    }
}

/// Empty at the root.
pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// `path` as seen from the root, when it is given from `folder`.
pub(crate) fn joined(folder: &str, path: &str) -> String {
    let mut names = Vec::new();
    for name in folder.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}

/// The folders that hold `path`, from the nearest outwards, without the root.
pub(crate) fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(end, _)| &path[..end])
}
