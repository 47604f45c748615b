//! Which of the declared tests a change adds, deletes, moves and edits.

use std::collections::{BTreeMap, BTreeSet};

use super::code_lines::differ_only_in_tags;
use super::declared::{ChangedFile, Version};
use super::split::{DeclaredTest, KeptTest};
use crate::ecosystem::sources::{Function, Naming, keeps_every_token};
use crate::types::text::pattern;

/// Those that a report would name.
pub(super) fn new_tests(files: &[ChangedFile]) -> Vec<DeclaredTest> {
    only_in_the_first(files.iter().map(|file| (file.path, &file.after, &file.before)), &[Naming::Reported])
}

pub(super) fn deleted_tests(files: &[ChangedFile]) -> Vec<DeclaredTest> {
    let versions = files.iter().map(|file| (file.path, &file.before, &file.after));
    only_in_the_first(versions, &[Naming::Reported, Naming::Fixed])
}

/// What a test expects may stand anywhere in its file. So it is as it was only if the file has at most lost the
/// tags that turned it off, or has moved as it is.
pub(super) fn maybe_rewritten_tests(files: &[ChangedFile]) -> Vec<KeptTest> {
    let mut arrivals: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for file in files {
        file.after
            .tests_beyond(&file.before)
            .for_each(|test| arrivals.entry(&test.name).or_default().push((file, test)));
    }
    let mut found = Vec::new();
    for file in files.iter().filter(|file| file.before.tests().next().is_some()) {
        let (before, after) = (file.before.text, file.after.text);
        let only_loses_tags = keeps_every_token(after, before) && differ_only_in_tags(file.path, before, after);
        for old in file.before.tests() {
            let in_place = file.after.namesakes(old).into_iter().map(|new| (file, new));
            let mut places: Vec<_> = in_place.collect();
            if places.is_empty() {
                places.extend(arrivals.get(old.name.as_str()).into_iter().flatten());
            }
            let is_as_it_was = |(other, _): &(&ChangedFile, &Function)| {
                if other.path == file.path { only_loses_tags } else { other.after.text == before }
            };
            if let Some((other, new)) = places.first().filter(|_| !places.iter().any(is_as_it_was)) {
                found.push(KeptTest { before: declared(file.path, old), after: declared(other.path, new) });
            }
        }
    }
    found
}

fn declared(path: &str, test: &Function) -> DeclaredTest {
    DeclaredTest { path: path.into(), scope: test.scope.clone(), name: test.name.clone() }
}

/// Of two versions of each file. A test that left one file and came to another is in both.
fn only_in_the_first<'a>(
    files: impl Iterator<Item = (&'a str, &'a Version<'a>, &'a Version<'a>)> + Clone,
    namings: &[Naming],
) -> Vec<DeclaredTest> {
    let mut elsewhere: BTreeMap<&str, usize> = BTreeMap::new();
    for test in files.clone().flat_map(|(_, first, second)| second.tests_beyond(first)) {
        *elsewhere.entry(&test.name).or_default() += 1;
    }
    let mut found = Vec::new();
    for (path, first, second) in files {
        for test in first.tests_beyond(second).filter(|test| namings.contains(&test.naming)) {
            match elsewhere.get_mut(test.name.as_str()) {
                Some(count) if *count > 0 => *count -= 1,
                _ => found.push(declared(path, test)),
            }
        }
    }
    found.dedup();
    found
}

/// The files that lose a test, where none of the files gains it word for word.
pub(super) fn files_losing_tests(files: &[ChangedFile]) -> Vec<String> {
    let gained = files.iter().flat_map(|file| file.after.tests_beyond(&file.before).map(|it| file.after.words(it)));
    let gained: BTreeSet<_> = gained.collect();
    let loses_one =
        |file: &&ChangedFile| file.before.tests_beyond(&file.after).any(|it| !gained.contains(&file.before.words(it)));
    files.iter().filter(loses_one).map(|file| file.path.into()).collect()
}

pub(super) fn tests_that_leave(file: &ChangedFile) -> impl Iterator<Item = DeclaredTest> {
    let named = file.before.tests_beyond(&file.after).filter(|test| test.naming == Naming::Reported);
    named.map(|test| declared(file.path, test))
}

/// Those that assert something, whether or not a runner would find them in this file.
pub(super) fn edited_tests(ChangedFile { path, before, after }: &ChangedFile) -> Vec<DeclaredTest> {
    let is_kept = |test: &Function| after.named(&test.name).any(|it| after.words(it) == before.words(test));
    before.asserting_tests().filter(|test| !is_kept(test)).map(|test| declared(path, test)).collect()
}

/// In lower case and without a separator, since runners turn `case 4` into `case_4`.
pub(crate) fn numbered_words(text: &str) -> impl Iterator<Item = String> {
    let found = pattern!(r"([[:alpha:]]+)[ _#:]?([0-9]+)").captures_iter(text);
    found.map(|word| word[1].to_lowercase() + &word[2])
}
