//! The paths in which two trees differ. Only the folders that differ are read, whereas libgit2's own diff reads all,
//! and the git program first reads the user's index.

use std::collections::BTreeMap;

use git2::{Error, ObjectType, Oid, Repository};

use super::{Change, Entry};

/// In git's order.
pub(super) fn between(repo: &Repository, from: Oid, to: Oid) -> Result<Vec<Change>, Error> {
    let mut files = BTreeMap::<Vec<u8>, [Option<Entry>; 2]>::new();
    let mut left = vec![(Vec::new(), [Some(from), Some(to)])];
    while let Some((prefix, ids)) = left.pop() {
        let mut folders = BTreeMap::<Vec<u8>, [Option<Oid>; 2]>::new();
        let [before, after] = ids.map(|id| id.map(|id| repo.find_tree(id)).transpose());
        let trees = [before?, after?];
        for (side, tree) in trees.iter().enumerate() {
            for entry in tree.iter().flatten() {
                let other = trees[1 - side].as_ref().and_then(|other| other.get_name_bytes(entry.name_bytes()));
                if other.is_some_and(|other| (other.id(), other.filemode()) == (entry.id(), entry.filemode())) {
                    continue;
                }
                let path = [&prefix, entry.name_bytes()].concat();
                if entry.kind() == Some(ObjectType::Tree) {
                    folders.entry([&path[..], b"/"].concat()).or_default()[side] = Some(entry.id());
                } else {
                    let mode = format!("{:o}", entry.filemode());
                    files.entry(path).or_default()[side] = Entry::parse(&mode, &entry.id().to_string());
                }
            }
        }
        left.extend(folders);
    }
    let change = |(path, [before, after]): (Vec<u8>, [_; 2])| Change {
        path: String::from_utf8_lossy(&path).into(),
        before,
        after,
    };
    Ok(files.into_iter().map(change).collect())
}
