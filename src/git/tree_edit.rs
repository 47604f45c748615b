//! Sets and removes paths in a tree by writing only the folders on the way to them.

use std::collections::BTreeMap;

use super::program::{fields, line};
use super::{Entry, Store};
use crate::ecosystem::tree::{file_name, folder_of};
use crate::types::{Result, TreeId};

const FOLDER: &str = "40000";

/// By name, which need not be UTF-8.
type Folder = BTreeMap<Vec<u8>, Child>;

struct Child {
    mode: String,
    id: String,
}

struct TreeEdit<'a> {
    store: &'a Store,
    /// Those that are to be written again, by their paths.
    folders: BTreeMap<String, Folder>,
}

impl Store {
    /// As `git update-index --replace` would, but git checks no name.
    pub(super) fn edit_tree(&self, tree: &TreeId, edits: &[(String, Option<Entry>)]) -> Result<TreeId> {
        let mut edit = TreeEdit { store: self, folders: BTreeMap::from([(String::new(), self.read_folder(tree)?)]) };
        for (path, entry) in edits {
            edit.set(path, entry.as_ref())?;
        }
        edit.write()
    }

    /// `tree` with the folder `name` at its top set or removed.
    pub(super) fn with_folder(&self, tree: &TreeId, name: &str, id: Option<&str>) -> Result<TreeId> {
        let mut top = self.read_folder(tree)?;
        top.remove(name.as_bytes());
        top.extend(id.map(|id| (name.as_bytes().to_vec(), Child { mode: FOLDER.into(), id: id.into() })));
        TreeEdit { store: self, folders: BTreeMap::from([(String::new(), top)]) }.write()
    }

    fn read_folder(&self, id: &str) -> Result<Folder> {
        let read = self.in_process(|repo| {
            let tree = repo.find_tree(id.parse()?)?;
            let child =
                |it: &git2::TreeEntry<'_>| Child { mode: format!("{:o}", it.filemode()), id: it.id().to_string() };
            Ok(tree.iter().map(|entry| (entry.name_bytes().to_vec(), child(&entry))).collect())
        });
        if let Some(folder) = read {
            return Ok(folder);
        }
        let listing = self.git_for_trees().bytes(&["ls-tree", "-z", "--full-tree", id])?;
        let children = fields(&listing).filter_map(|line| {
            let tab = line.iter().position(|byte| *byte == b'\t')?;
            let mut words = str::from_utf8(&line[..tab]).ok()?.trim_start_matches('0').split(' ');
            Some((line[tab + 1..].to_vec(), Child { mode: words.next()?.into(), id: words.nth(1)?.into() }))
        });
        Ok(children.collect())
    }
}

impl TreeEdit<'_> {
    fn set(&mut self, path: &str, entry: Option<&Entry>) -> Result<()> {
        for folder in path.match_indices('/').map(|(end, _)| &path[..end]) {
            if self.folders.contains_key(folder) {
                continue;
            }
            let stored = self.parent_of(folder).get(file_name(folder).as_bytes()).filter(|child| child.mode == FOLDER);
            let children = match (stored.map(|child| child.id.clone()), entry) {
                (Some(id), _) => self.store.read_folder(&id)?,
                (None, Some(_)) => Folder::new(),
                (None, None) => return Ok(()),
            };
            self.folders.insert(folder.into(), children);
            self.parent_of(folder).insert(file_name(folder).into(), Child { mode: FOLDER.into(), id: String::new() });
        }
        let name = file_name(path).as_bytes();
        let is_a_folder = self.parent_of(path).get(name).is_some_and(|child| child.mode == FOLDER);
        match entry {
            Some(Entry { mode, id }) => {
                self.parent_of(path).insert(name.into(), Child { mode: mode.octal().into(), id: id.clone() });
                if is_a_folder {
                    self.folders.retain(|folder, _| !std::path::Path::new(folder).starts_with(path));
                }
            }
            None if is_a_folder => {}
            None => drop(self.parent_of(path).remove(name)),
        }
        Ok(())
    }

    fn parent_of(&mut self, path: &str) -> &mut Folder {
        self.folders.entry(folder_of(path).into()).or_default()
    }

    /// The deepest first, since a folder names the ids of those inside it.
    fn write(mut self) -> Result<TreeId> {
        let git = self.store.git_for_trees();
        let mut levels = BTreeMap::<usize, Vec<String>>::new();
        for path in self.folders.keys().filter(|path| !path.is_empty()) {
            levels.entry(path.matches('/').count()).or_default().push(path.clone());
        }
        for paths in levels.into_values().rev() {
            let (empty, full): (Vec<_>, Vec<_>) = paths.iter().partition(|path| self.folders[*path].is_empty());
            for path in empty {
                self.parent_of(path).remove(file_name(path).as_bytes());
            }
            let input = full.iter().flat_map(|path| lines_of(&self.folders[*path]).into_iter().chain([0]));
            let ids = line(&git.feed(&["mktree", "-z", "--missing", "--batch"], Vec::from_iter(input))?);
            for (path, id) in full.into_iter().zip(ids.lines()) {
                self.parent_of(path).insert(file_name(path).into(), Child { mode: FOLDER.into(), id: id.into() });
            }
        }
        let id = git.feed(&["mktree", "-z", "--missing"], lines_of(&self.folders[""]))?;
        Ok(TreeId::new(line(&id)))
    }
}

fn lines_of(folder: &Folder) -> Vec<u8> {
    let mut lines = Vec::new();
    for (name, Child { mode, id }) in folder {
        let kind = match mode.as_str() {
            FOLDER => "tree",
            "160000" => "commit",
            _ => "blob",
        };
        lines.extend([format!("{mode} {kind} {id}\t").as_bytes(), name, b"\0"].concat());
    }
    lines
}
