//! Whether the inline tests and examples that a file loses are still in some changed file, word for word.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::inline::{is_only_shown, test_code};
use super::languages;
use super::split::{Change, Content};
use crate::ecosystem::is_source;

/// What the changed files have now. Each is read once, and only if some file had a test.
pub(super) struct Kept<'a> {
    changes: &'a [Change<'a>],
    examples: OnceCell<BTreeSet<String>>,
    words: OnceCell<Vec<String>>,
}

impl<'a> Kept<'a> {
    pub fn by(changes: &'a [Change<'a>]) -> Self {
        Self { changes, examples: OnceCell::new(), words: OnceCell::new() }
    }

    pub fn has_the_same_examples(&self) -> bool {
        let doctests = |path: &str, text: Option<&str>| match (languages::of(path), text) {
            (Some(language), Some(text)) => language.doctests(text),
            _ => examples(path, text),
        };
        let before: BTreeSet<_> = self.changes.iter().flat_map(|change| doctests(change.path, change.old)).collect();
        before.is_empty() || before == self.changes.iter().flat_map(|it| doctests(it.path, it.new)).collect()
    }

    /// Whether a source file had one that neither a changed file nor its `restored` form has.
    pub fn lacks_examples_of(&self, change: &Change, restored: Option<&Content>) -> bool {
        let Change { path, old: Some(old), .. } = *change else { return false };
        if !is_source(path) {
            return false;
        }
        let mut lost = languages::examples(path, old);
        lost.retain(|example| !is_only_shown(example) && !self.has_example(example));
        if let Some(Content::Mixed(bytes)) = restored {
            let grafted = languages::examples(path, &String::from_utf8_lossy(bytes));
            lost.retain(|example| !grafted.contains(example));
        }
        !lost.is_empty()
    }

    /// Whether a deleted file had an inline test that no changed file has. Those of a file that stays are grafted back.
    pub fn lacks_test_code_of(&self, change: &Change) -> bool {
        let Change { path, old: Some(old), new: None } = *change else { return false };
        !test_code(path, old, false).into_iter().all(|range| self.has_code(&old[range]))
    }

    fn has_example(&self, example: &str) -> bool {
        let all = || self.changes.iter().flat_map(|change| examples(change.path, change.new)).collect();
        self.examples.get_or_init(all).contains(example)
    }

    fn has_code(&self, code: &str) -> bool {
        let all = || self.changes.iter().filter_map(|change| change.new).map(words).collect();
        let code = words(code);
        self.words.get_or_init(all).iter().any(|text| text.contains(&code))
    }
}

fn examples(path: &str, text: Option<&str>) -> Vec<String> {
    text.map(|text| languages::examples(path, text)).unwrap_or_default()
}

fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
