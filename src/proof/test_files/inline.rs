//! Tests that lie in a file of code or in a document.

use std::collections::BTreeSet;
use std::ops::Range;

use super::languages;
use super::split::{Change, Content};
use crate::ecosystem::is_source;
use crate::ecosystem::sources::spliced;
use crate::syntax::read_tree;
use crate::types::text::{is_listed, pattern};

/// `code` with the tests and examples of `tests`, or `None` if it has those already.
pub(crate) fn graft(path: &str, code: &str, tests: &str) -> Option<String> {
    match languages::of(path) {
        Some(language) => language.graft(path, code, tests),
        // A document has no code to keep, so it is exchanged whole.
        None if languages::examples(path, code) != languages::examples(path, tests) => Some(tests.into()),
        None => None,
    }
}

/// Whether a test of the base is edited in a place where the graft does not find it.
pub(super) fn escapes_the_graft(change: &Change, restored: Option<&Content>) -> bool {
    let Change { path, old: Some(old), new: Some(new) } = *change else { return false };
    let Some(language) = languages::of(path) else { return false };
    let mixed = if let Some(Content::Mixed(bytes)) = restored { String::from_utf8_lossy(bytes) } else { new.into() };
    // A file that is too much for the parser has gone back whole, and its code with it.
    if is_source(path)
        && restored.is_some()
        && mixed == old
        && [old, new].iter().any(|text| read_tree(path, text, |_| ()).is_none())
    {
        return true;
    }
    let tests_of = |text: &str| {
        let mut examples = language.examples(text);
        examples.retain(|example| !is_only_shown(example));
        BTreeSet::from_iter(examples.into_iter().chain(language.tests_out_of_reach(path, text)))
    };
    let before = tests_of(old);
    let after = tests_of(&mixed);
    !before.is_subset(&after) && !after.is_subset(&before)
}

/// Whether a document no longer has one of its examples or fenced blocks, word for word.
pub(super) fn edits_a_code_block(change: &Change) -> bool {
    let [before, after] = [change.old, change.new].map(|text| {
        let text = text.unwrap_or_default();
        let fenced = pattern!(r"(?m)^[ \t>]*(?:```|~~~).*").split(text).skip(1).step_by(2).map(String::from);
        BTreeSet::from_iter(fenced.chain(languages::examples(change.path, text)))
    });
    !before.is_subset(&after)
}

/// Whether an example's fence names another language, or says to ignore it.
pub(super) fn is_only_shown(example: &str) -> bool {
    let Some(fence) = pattern!(r"\A[`~]+(.*)").captures(example) else { return false };
    let mut tags = fence[1].split([',', ' ']).filter(|tag| !tag.is_empty());
    tags.any(|tag| !is_listed("rust should_panic no_run compile_fail", tag) && !tag.starts_with("edition"))
}

pub(super) fn holds_tests(path: &str, text: &str) -> bool {
    !test_code(path, text, false).is_empty() || !languages::examples(path, text).is_empty()
}

/// Whether a source file has more than inline tests, and the lines that any file of tests has.
pub(super) fn has_more_than_tests(path: &str, text: &str) -> bool {
    let rest = spliced(text, test_code(path, text, false).into_iter().map(|range| (range, String::new())).collect());
    !rest.lines().all(|line| pattern!(r"^\s*($|#|import |from |if __name__|unittest\.main)").is_match(line))
}

/// The words of the tests that a source file holds beside its code.
pub(crate) fn inline_tests<'a>(path: &str, text: &'a str) -> Vec<&'a str> {
    test_code(path, text, false).into_iter().flat_map(|range| text[range].split_whitespace()).collect()
}

/// Where a source file has tests and their helpers.
pub(super) fn test_code(path: &str, text: &str, is_test_file: bool) -> Vec<Range<usize>> {
    match languages::of(path) {
        Some(_) if is_test_file => std::iter::once(0..text.len()).collect(),
        Some(language) => language.inline_tests(path, text),
        None => Vec::new(),
    }
}
