//! The trees that mix one side's tests with the other side's code.

use std::collections::BTreeMap;

use super::test_files::{Content, FileChange, TestFiles};
use crate::git::{Change, Entry, Mode, Store};
use crate::types::Result;

pub(super) struct Variants {
    /// The candidate's code under the base's judging files. `None` where the change touches none.
    pub overlay: Option<String>,
    /// The base's code under the candidate's judging files.
    pub reverse: Option<String>,
    /// The candidate with the base's configuration for the other checks.
    pub check_overlay: Option<String>,
    /// Where source newly reaches into the test framework.
    pub reaches: Vec<String>,
    pub code_changed: bool,
    pub data_changed: bool,
    /// The old and new paths of files that moved without a change.
    moves: Vec<(String, String)>,
    keeps_examples: bool,
}

impl Variants {
    pub fn of(store: &Store, test_files: &TestFiles, base: &str, candidate: &str) -> Result<Self> {
        let changes = store.changes(base, candidate)?;
        let content = |side: &Option<Entry>| {
            side.as_ref().map(|entry| {
                if entry.mode == Mode::Submodule { Ok(entry.id.clone().into()) } else { store.blob(&entry.id) }
            })
        };
        let file = |change: &Change| {
            let (before, after) = (content(&change.before).transpose()?, content(&change.after).transpose()?);
            Ok(FileChange { path: change.path.clone(), before, after })
        };
        let mut split = test_files.split(&changes.iter().map(file).collect::<Result<Vec<_>>>()?);
        for (path, reach) in split.final_exits {
            split.reaches.extend(may_be_imported(store, candidate, &path)?.then_some(reach));
        }
        let edited = |tree: &str, edits: Vec<(String, Content)>| -> Result<Option<String>> {
            let mut entries = Vec::new();
            for (path, content) in edits {
                let Some(change) = changes.iter().find(|change| change.path == path) else { continue };
                let entry = match content {
                    Content::Base => change.before.clone(),
                    Content::Candidate => change.after.clone(),
                    Content::Mixed(bytes) => Some(Entry { mode: Mode::File, id: store.write_blob(&bytes)? }),
                };
                entries.push((path, entry));
            }
            if entries.is_empty() {
                return Ok(None);
            }
            Ok(Some(store.with_entries(tree, &entries)?).filter(|variant| variant != tree))
        };
        let added: BTreeMap<_, _> = changes
            .iter()
            .filter(|change| change.before.is_none())
            .filter_map(|change| Some((&change.after.as_ref()?.id, &change.path)))
            .collect();
        let removed = changes.iter().filter(|change| change.after.is_none());
        let moves = removed.filter_map(|old| Some((old.path.clone(), (*added.get(&old.before.as_ref()?.id)?).clone())));
        Ok(Self {
            moves: moves.collect(),
            keeps_examples: split.keeps_examples,
            overlay: edited(candidate, split.overlay)?,
            reverse: edited(base, split.reverse)?,
            check_overlay: edited(candidate, split.check_overlay)?,
            reaches: split.reaches,
            code_changed: split.code_changed,
            data_changed: split.data_changed,
        })
    }

    /// Whether the test `id` is one of the `new` ones: its file moved, or it is a doctest that moved with its item.
    pub fn has_moved(&self, id: &str, new: &[String]) -> bool {
        let is_same_doctest =
            |other: &String| documented_item(id).is_some_and(|item| documented_item(other) == Some(item));
        self.ids_after_a_move(id).iter().any(|moved| new.contains(moved))
            || (self.keeps_examples && new.iter().any(is_same_doctest))
    }

    /// What the test `id` may be called now that its file has moved. An id starts with a path or a module's name.
    fn ids_after_a_move(&self, id: &str) -> Vec<String> {
        let module = |path: &str| path.trim_end_matches(".py").replace('/', ".") + ".";
        let base_name = |path: &str| module(path.rsplit('/').next().unwrap_or(path));
        let spellings = self.moves.iter().flat_map(|(old, new)| {
            [(old.clone(), new.clone()), (module(old), module(new)), (base_name(old), base_name(new))]
        });
        spellings.filter_map(|(old, new)| Some(new + id.strip_prefix(&old)?)).collect()
    }
}

fn may_be_imported(store: &Store, tree: &str, path: &str) -> Result<bool> {
    let stem = path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), ".");
    let import =
        format!(r#"(import|from|require|"main"|"exports").*[^[:alnum:]_]{name}([^[:alnum:]_]|$)|^ +{name},?$"#);
    Ok(["__init__", "index"].contains(&stem) || store.matches_elsewhere(tree, &import, path)?)
}

/// The name of the function or type whose example a doctest runs, under cargo or pytest.
fn documented_item(id: &str) -> Option<&str> {
    let in_rust = id.split_once(" doctest ").and_then(|(_, place)| place.split_once(" - "));
    let in_python = id.split_once(".py::").filter(|(_, name)| name.contains('.') && !name.contains('['));
    in_rust.or(in_python)?.1.rsplit([':', '.']).next()
}
