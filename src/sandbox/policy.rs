use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::types::PreparedImage;

const MOST_LINKS: usize = 40;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Backend {
    /// Landlock and seccomp, in a file system, process table and network of the command's own.
    Namespaces,
    /// Landlock and seccomp alone.
    Landlock,
    Seatbelt,
    Container {
        engine: PathBuf,
        image: String,
    },
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Access {
    Hidden,
    Read,
    Write,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Policy {
    /// The longest path that fits decides, and of two equal ones the later. What none fits is hidden.
    pub rules: Vec<(PathBuf, Access)>,
    /// Where the command starts.
    pub dir: PathBuf,
    pub scratch: PathBuf,
    /// The command's `HOME`, where that is not the user's.
    pub home: Option<PathBuf>,
    pub network: bool,
    pub ports: Vec<u16>,
    /// Whether one of those leads to a proxy for other hosts.
    pub is_proxied: bool,
    /// For a container whose image has the project installed.
    pub prepared_image: Option<PreparedImage>,
}

/// The rules for real paths, parents first. Each differs from the rule around it.
pub(super) struct Layout(pub BTreeMap<PathBuf, Access>);

impl Policy {
    pub(super) fn layout(&self) -> Layout {
        let real = self.rules.iter().filter_map(|(path, access)| Some((path.canonicalize().ok()?, *access)));
        let mut layout = Layout(BTreeMap::new());
        for (path, access) in real.collect::<BTreeMap<_, _>>() {
            let around = layout.access(&path);
            if around != access && (around, access) != (Access::Write, Access::Read) {
                layout.0.insert(path, access);
            }
        }
        layout
    }

    /// The symbolic links on the way to each visible path, with what they say.
    pub(super) fn links(&self) -> BTreeMap<PathBuf, PathBuf> {
        let mut links = BTreeMap::new();
        let mut seen = HashSet::new();
        for (path, _) in self.rules.iter().filter(|(_, access)| *access != Access::Hidden) {
            follow(path, &mut links, &mut seen, MOST_LINKS);
        }
        links
    }
}

fn follow(path: &Path, links: &mut BTreeMap<PathBuf, PathBuf>, seen: &mut HashSet<PathBuf>, hops: usize) {
    for part in path.ancestors() {
        if !seen.insert(part.into()) {
            continue;
        }
        let Ok(target) = part.read_link() else { continue };
        let Some(folder) = part.parent().and_then(|up| up.canonicalize().ok()) else { continue };
        let Some(name) = part.file_name() else { continue };
        if links.insert(folder.join(name), target.clone()).is_none() && hops > 0 {
            follow(&folder.join(target), links, seen, hops - 1);
        }
    }
}

impl Layout {
    pub fn access(&self, path: &Path) -> Access {
        path.ancestors().find_map(|part| self.0.get(part)).copied().unwrap_or(Access::Hidden)
    }

    /// The same rights with no hidden path inside a granted one, for a sandbox that can only grant.
    pub fn grants(&self) -> Vec<(PathBuf, Access)> {
        let hidden: Vec<_> =
            self.0.iter().filter(|(_, access)| **access == Access::Hidden).map(|rule| rule.0).collect();
        let mut open: Vec<_> = self.0.iter().map(|(path, access)| (path.clone(), *access)).collect();
        let mut grants = Vec::new();
        while let Some((path, access)) = open.pop() {
            if hidden.contains(&&path) {
                continue;
            }
            if !hidden.iter().any(|inner| inner.starts_with(&path)) {
                grants.push((path, access));
                continue;
            }
            let entries = fs::read_dir(&path).into_iter().flatten().flatten();
            // Granting a link would grant what it leads to.
            let real = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
            open.extend(real.map(|entry| (entry.path(), access)));
        }
        grants
    }
}
