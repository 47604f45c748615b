//! Which source file takes the place of a deleted one.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::inline::inline_tests;
use super::layout::Layout;
use super::split::Change;
use crate::ecosystem::is_source;
use crate::ecosystem::tree::file_name;
use crate::types::text::pattern;

/// What the changed files were. It is indexed, as a change may add and delete thousands.
pub(super) struct Origins<'a> {
    changes: &'a [Change<'a>],
    /// The place of the first deleted source file with this text, or of this module.
    by_text: HashMap<&'a str, usize>,
    by_module: HashMap<&'a str, usize>,
    earlier_tests: OnceCell<Vec<String>>,
}

impl<'a> Origins<'a> {
    pub fn of(changes: &'a [Change<'a>]) -> Self {
        let (mut by_text, mut by_module) = (HashMap::new(), HashMap::new());
        for (place, change) in changes.iter().enumerate().filter(|(_, it)| it.new.is_none() && is_source(it.path)) {
            by_text.entry(change.old.unwrap_or_default()).or_insert(place);
            by_module.entry(module(change.path)).or_insert(place);
        }
        Self { changes, by_text, by_module, earlier_tests: OnceCell::new() }
    }

    /// For a new source file: that of a deleted one with the same text or of the same module, or its own if its tests
    /// come from another file.
    pub fn text_before_a_move(&self, added: &Change<'a>) -> Option<&'a str> {
        let text = added.new?;
        let moved = self.by_text.get(text).into_iter().chain(self.by_module.get(module(added.path))).min();
        if let Some(place) = moved.filter(|_| is_source(added.path)) {
            return self.changes[*place].old;
        }
        let tests = inline_tests(added.path, text).join(" ");
        let tests_of = |other: &Change| inline_tests(other.path, other.old.unwrap_or_default()).join(" ");
        let earlier = || self.earlier_tests.get_or_init(|| self.changes.iter().map(tests_of).collect());
        (!tests.is_empty() && earlier().iter().any(|earlier| earlier.contains(&tests))).then_some(text)
    }
}

pub(super) fn module(path: &str) -> &str {
    pattern!(r"(/(mod|index|__init__))?\.\w+$").find(path).map_or(path, |ending| &path[..ending.start()])
}

/// Left in the overlay, such a file would be loaded in place of a deleted one that is put back.
pub(super) fn may_replace_a_helper(change: &Change, deleted_modules: &BTreeSet<&str>, layout: &Layout) -> bool {
    match *change {
        _ if deleted_modules.is_empty() || !is_source(change.path) => false,
        Change { path, old: None, new: Some(new) } => {
            deleted_modules.contains(module(path)) || layout.is_doubtful_helper(path, new)
        }
        Change { path, old: Some(old), new: Some(_) } => deleted_modules.iter().any(|it| hands_on(path, old, it)),
        _ => false,
    }
}

/// Whether `path` is the index of a folder around the module `inner`, and takes names from it.
fn hands_on(path: &str, text: &str, inner: &str) -> bool {
    let is_an_import = |line: &&str| pattern!(r"\b(from|import|pub use)\b|\brequire\(").is_match(line);
    let names_it = |line: &str| pattern!(r"[\w-]+").find_iter(line).any(|word| word.as_str() == file_name(inner));
    Path::new(inner).starts_with(module(path)) && text.lines().filter(is_an_import).any(names_it)
}
