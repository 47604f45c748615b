//! Tells the parts of a change that test from the code that is tested. Pure: no git and no I/O.

mod code_lines;
mod declared;
mod inline;
mod kept;
mod languages;
mod layout;
mod manifests;
mod marks;
mod matching;
mod moves;
mod narrow;
mod own_version;
mod paths;
mod reaches;
mod split;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_declared;
#[cfg(test)]
mod tests_helpers;
#[cfg(test)]
mod tests_inline;
#[cfg(test)]
mod tests_reaches;
#[cfg(test)]
mod tests_split;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use code_lines::code_lines;
use code_lines::differ_only_in_prose_or_version;
use declared::{ChangedFile, Version};
use inline::{edits_a_code_block, escapes_the_graft, has_more_than_tests, holds_tests, test_code};
pub(super) use inline::{graft, inline_tests};
use kept::Kept;
pub(super) use languages::{command_runs_doctests, is_build_file, is_reported_if_loaded, test_runs_doctests};
use layout::{Declarer, Layout};
use manifests::Settings;
pub(super) use marks::unmarked;
pub(super) use matching::numbered_words;
use moves::{Origins, may_replace_a_helper, module};
pub(crate) use narrow::holds_commands;
pub(crate) use paths::{is_documentation, prepare_patterns};
use split::Change;
pub(crate) use split::{Content, DeclaredTest, FileChange, KeptTest, Split};

use crate::ecosystem::runners::is_sample;
use crate::ecosystem::sources::{Part, Reading, same_words};
use crate::ecosystem::tree::{TreeFiles, extension, file_name, folder_of};
use crate::ecosystem::{CheckFiles, is_source};
use crate::types::text::{is_listed, pattern};

/// What tests a change, as settled by the commands and the base alone.
#[derive(Clone)]
pub(crate) struct TestFiles {
    layout: Arc<Layout>,
    by_tests: CheckFiles,
    by_checks: Option<CheckFiles>,
}

impl TestFiles {
    pub fn with(by_tests: CheckFiles, by_checks: Option<CheckFiles>, base: TreeFiles<'_>) -> Self {
        Self { layout: Arc::new(Layout::of(base)), by_tests, by_checks }
    }

    pub fn split(&self, changes: &[FileChange]) -> Split {
        let olds: Vec<_> = changes.iter().map(|change| text(change.before.as_deref())).collect();
        let news: Vec<_> = changes.iter().map(|change| text(change.after.as_deref())).collect();
        let changes: Vec<Change> = (changes.iter().zip(&olds).zip(&news))
            .map(|((change, old), new)| Change { path: &change.path, old: old.as_deref(), new: new.as_deref() })
            .collect();
        let declarers: Vec<_> =
            changes.iter().filter_map(|it| Declarer::of(it.path, || it.new.map(String::from))).collect();
        let kept = Kept::by(&changes);
        let mut split = Split { keeps_examples: kept.has_the_same_examples(), ..Split::default() };
        let origins = Origins::of(&changes);
        let commands = Vec::from_iter(changes.iter().map(commands_of).filter(|text| !text.is_empty())).join("\n");
        let deleted_helpers: BTreeSet<_> =
            changes.iter().filter(|it| self.deletes_a_helper(it)).map(|it| module(it.path)).collect();
        let mut product = Vec::new();
        let mut doubtful_helpers = Vec::new();
        let mut with_tests = Vec::new();
        let mut unsure = BTreeSet::new();
        for change in &changes {
            let Change { path, old, new } = *change;
            let for_checks = self.restored_for_checks(change);
            let only_configures_checks = self.by_checks.is_some() && for_checks == Some(Content::Base);
            if let Some(content) = for_checks {
                split.changed_check_settings.push(path.into());
                split.check_overlay.push((path.into(), content));
            }
            // Linters pass over what these name.
            if matches!(file_name(path), ".gitignore" | ".ignore") {
                split.check_overlay.push((path.into(), Content::Base));
            }
            let only_builds_more = old.zip(new).is_some_and(|(old, new)| languages::only_builds_more(path, old, new));
            let is_new_test_module = old.is_none() && declarers.iter().any(|file| file.has_module(path));
            let is_test_file = (self.is_test_file(path, old, new) && !only_builds_more) || is_new_test_module;
            let is_a_moved_helper = !is_test_file && may_replace_a_helper(change, &deleted_helpers, &self.layout);
            let is_test_file = is_test_file || is_a_moved_helper;
            let tests = read_tests(change, is_test_file);
            let declares_tests = tests
                .as_ref()
                .is_some_and(|file| if old.is_some() { &file.before } else { &file.after }.tests().next().is_some());
            with_tests.extend(tests);
            // A product may have a `test_connection`, and a sample tests of its own.
            if (!is_test_file && extension(path) == "py") || is_sample(folder_of(path)) {
                unsure.insert(path);
            }
            if is_test_file {
                let has_code =
                    |text| !declares_tests || (!paths::has_test_name(path) && has_more_than_tests(path, text));
                // It has to pass as both, so that a wrong guess costs no more than a draft.
                let is_doubtful = is_a_moved_helper || (old.is_some() && !self.is_known_as_a_test_file(path, old, new));
                if is_doubtful {
                    doubtful_helpers.push(change);
                }
                if is_doubtful || old.or(new).is_some_and(|text| has_code(text) && self.may_be_product(path, text)) {
                    split.maybe_product.push(path.into());
                }
                split.overlay.push((path.into(), Content::Base));
                split.reverse.push((path.into(), Content::Candidate));
                continue;
            }
            let restored =
                self.restored(&Change { old: old.or_else(|| origins.text_before_a_move(change)), ..*change });
            if escapes_the_graft(change, restored.as_ref()) {
                split.unrestorable.push(path.into());
            }
            // A document may hold tests of another kind beside the examples that are read.
            let is_unrestored_document = restored.is_none() && is_documentation(path);
            if old.is_some_and(|old| is_unrestored_document || !holds_tests(path, old)) {
                split.plain_files.push(path.into());
            }
            if is_unrestored_document && edits_a_code_block(change) {
                split.edited_documents.push(path.into());
            }
            split.edited_shared_tests.extend(edited_shared_tests(change, restored.as_ref()));
            if kept.lacks_examples_of(change, restored.as_ref()) {
                split.files_losing_examples.push(path.into());
                split.files_losing_tests.push(path.into());
            } else if kept.lacks_test_code_of(change) {
                split.files_losing_tests.push(path.into());
            }
            split.unbuilt_parts.extend(unbuilt_parts(change));
            if declares_tests && old.is_some() && new.is_some() && extension(path) == "py" {
                split.mixed_modules.push(path.into());
            }
            // The scripts that the tests run may build the product.
            if restored.is_some() && file_name(path) == "package.json" {
                split.maybe_product.push(path.into());
            }
            split.overlay.extend(restored.map(|content| (path.into(), content)));
            // Without a new script, the recipe that calls it would fail on any code.
            if old.is_none() && is_a_script(change) && commands.contains(path) {
                split.reverse.push((path.into(), Content::Candidate));
            }
            let brought = self.brought(change);
            let is_all_tests = brought.as_deref().zip(new).is_some_and(|(brought, new)| same_words(brought, new));
            split.reverse.extend(brought.map(|text| (path.into(), Content::Mixed(text.into()))));
            if !is_documentation(path) {
                if !is_all_tests && !only_configures_checks {
                    split.changes_only_prose_or_version = (split.changes_only_prose_or_version || !split.code_changed)
                        && old.zip(new).is_some_and(|(old, new)| differ_only_in_prose_or_version(path, old, new));
                    split.code_changed = true;
                }
                split.data_changed |= !is_source(path) && manifests::of(path).is_none();
                product.push(change);
            }
        }
        split.product = product.iter().map(|change| change.path.into()).collect();
        split.doubtful_helpers = doubtful_helpers.iter().map(|change| change.path.into()).collect();
        // Apart, so that a helper's old line does not excuse the same line in the product.
        reaches::add_new(&product, &mut split);
        reaches::add_new(&doubtful_helpers, &mut split);
        split.weakened_tests = with_tests.iter().flat_map(ChangedFile::weakened_tests).collect();
        split.deleted_tests = matching::deleted_tests(&with_tests);
        split.deleted_tests.retain(|test| !unsure.contains(test.path.as_str()));
        split.maybe_rewritten_tests = matching::maybe_rewritten_tests(&with_tests);
        let restored = BTreeSet::from_iter(split.overlay.iter().map(|(path, _)| path.as_str()));
        let earlier = changes.iter().filter(|it| restored.contains(it.path)).filter_map(|it| Some([it.path, it.old?]));
        split.numbered_words = earlier.flatten().flat_map(numbered_words).collect();
        let shortened = matching::files_losing_tests(&with_tests).into_iter();
        let product = BTreeSet::from_iter(&split.product);
        split.files_losing_tests.extend(shortened.filter(|path| product.contains(path)));
        let of_the_product = with_tests.iter().filter(|file| product.contains(&file.path.to_owned()));
        split.leaving_tests = of_the_product.flat_map(matching::tests_that_leave).collect();
        split.new_tests = matching::new_tests(&with_tests);
        split
    }

    /// Whether this change alters the part of that file that tests.
    pub fn alters_tests(&self, path: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> bool {
        let old = text(before);
        let new = text(after);
        let change = Change { path, old: old.as_deref(), new: new.as_deref() };
        let loses_tests = || new.is_none() && !test_code(path, change.old.unwrap_or_default(), false).is_empty();
        before != after
            && (self.is_test_file(path, change.old, change.new) || self.restored(&change).is_some() || loses_tests())
    }

    pub fn is_test_source(&self, path: &str, text: &str) -> bool {
        is_source(path) && self.layout.is_test(path, text)
    }

    /// Whether this file says how tests are run, as opposed to what they expect.
    pub fn steers_runner(&self, path: &str) -> bool {
        paths::configures_runner(path)
            || manifests::of(path).is_some()
            || self.layout.shadows_runner(path)
            || (self.is_run_with_tests(path) && !self.layout.is_test(path, ""))
    }

    /// Whether the whole file belongs to the tests. The base's text decides, so a file cannot argue its way out.
    pub fn is_test_file(&self, path: &str, old: Option<&str>, new: Option<&str>) -> bool {
        self.is_known_as_a_test_file(path, old, new) || old.is_some_and(|old| self.layout.is_doubtful_helper(path, old))
    }

    fn is_known_as_a_test_file(&self, path: &str, old: Option<&str>, new: Option<&str>) -> bool {
        self.is_run_with_tests(path)
            || self.layout.is_test(path, old.or(new).unwrap_or_default())
            || paths::configures_runner(path)
            || (old.is_none() && self.layout.shadows_runner(path))
            || self.alters_type_checks(path, old, new.unwrap_or_default())
    }

    fn deletes_a_helper(&self, change: &Change) -> bool {
        change.new.is_none()
            && is_source(change.path)
            && self.is_test_file(change.path, change.old, None)
            && (!paths::has_test_name(change.path)
                || read_tests(change, true).is_none_or(|file| file.before.tests().next().is_none()))
    }

    /// A new package needs its settings, and they reach none of the base's tests.
    fn alters_type_checks(&self, path: &str, old: Option<&str>, new: &str) -> bool {
        self.layout.configures_checks(path)
            && self.layout.has_folder(folder_of(path))
            && languages::all().any(|it| it.alters_type_checks(path, old.unwrap_or_default(), new))
    }

    /// Whether a test file is known as one only by its name, or by being run or loaded.
    fn may_be_product(&self, path: &str, text: &str) -> bool {
        let is_surely_a_test = match languages::of(path) {
            // Their compilers say outright what is built for tests alone.
            Some(_) if extension(path) == "rs" || path.ends_with("_test.go") => true,
            Some(language) => {
                let is_named_so = pattern!(r"(?i)test|(\b|_)specs?(\b|_)|e2e|fixture|mock|fake").is_match(path);
                is_named_so && !path.contains("src/main/") && matches!(language.reading(path, text), Reading::Test)
            }
            None => paths::has_test_name(path) && !is_source(path),
        };
        let is_named_for_tests = pattern!(r"(^|[^A-Za-z])(tests?|spec|vitest|jest|mocha|mocks?)([^a-z]|$)|Tests?\.");
        let is_runners = paths::configures_runner(path)
            || (self.layout.is_loaded_by_runner(path) && is_named_for_tests.is_match(path));
        let is_run_as_a_test = self.by_tests.runs(path) && paths::has_test_name(path);
        (holds_commands(path) || (!is_surely_a_test && !is_run_as_a_test && !is_runners))
            && !paths::is_only_for_tests(path)
    }

    fn is_run_with_tests(&self, path: &str) -> bool {
        self.by_tests.covers(path) || self.layout.is_loaded_by_runner(path)
    }

    /// The candidate's version of a file that only partly tests, with that part as the base has it.
    fn restored(&self, change: &Change) -> Option<Content> {
        if let Some(manifest) = manifests::of(change.path) {
            let runs_script = |name: &str| self.by_tests.runs_script(name);
            return Settings::of_tests(manifest, &runs_script).with_dropped_members().restored(change);
        }
        Some(Content::Mixed(graft(change.path, change.new?, change.old.unwrap_or_default())?.into()))
    }

    /// The base's version of such a file, with that part as the candidate has it.
    fn brought(&self, change: &Change) -> Option<String> {
        if let Some(manifest) = manifests::of(change.path) {
            let runs_script = |name: &str| self.by_tests.runs_script(name);
            return Settings::of_tests(manifest, &runs_script).graft(change.old?, change.new?);
        }
        graft(change.path, change.old?, change.new?)
    }

    fn restored_for_checks(&self, change: &Change) -> Option<Content> {
        let is_covered = self.by_checks.as_ref().is_some_and(|checks| checks.covers(change.path));
        if let Some(manifest) = manifests::of(change.path) {
            let runs_script = |name: &str| self.by_checks.as_ref().is_some_and(|checks| checks.runs_script(name));
            return Settings::of_checks(manifest, &runs_script, is_covered).restored(change);
        }
        if is_covered || self.layout.configures_checks(change.path) { Some(Content::Base) } else { None }
    }
}

fn unbuilt_parts(change: &Change) -> Vec<Part> {
    let Change { path, old: Some(old), new: Some(new) } = *change else { return Vec::new() };
    let [mut before, after] =
        [old, new].map(|text| Vec::from_iter(languages::all().flat_map(|it| it.parts_built(path, text))));
    before.retain(|part| !after.contains(part));
    before
}

/// A mixin or a shared behaviour has tests that only run where another file takes them in.
fn edited_shared_tests(change: &Change, restored: Option<&Content>) -> Vec<DeclaredTest> {
    let mixed = if let Some(Content::Mixed(bytes)) = restored { text(Some(bytes)) } else { None };
    let change = &Change { new: mixed.as_deref().or(change.new), ..*change };
    let may_have_one = |text: &str| pattern!(r"def test|\b(it|test)(\.\w+)*\(\s*['\x22`]").is_match(text);
    let Some(old) = change.old.filter(|old| may_have_one(old)) else { return Vec::new() };
    // What one expects may stand beside it. Among inline tests, that is as likely to be the product.
    let whole = if holds_tests(change.path, old) { *change } else { Change { new: Some(""), ..*change } };
    read_tests(&whole, true).as_ref().map(matching::edited_tests).unwrap_or_default()
}

fn is_a_script(change: &Change) -> bool {
    is_listed("sh bash py js mjs cjs ts rb pl", extension(change.path))
        || change.new.is_some_and(|it| it.starts_with("#!"))
}

/// The changed text of a recipe, or of a package's scripts.
fn commands_of(change: &Change) -> String {
    let text = change.new.filter(|_| holds_commands(change.path)).unwrap_or_default();
    serde_json::from_str::<serde_json::Value>(text).map_or(text.into(), |manifest| manifest["scripts"].to_string())
}

fn text(bytes: Option<&[u8]>) -> Option<Cow<'_, str>> {
    bytes.map(String::from_utf8_lossy)
}

fn read_tests<'a>(change: &Change<'a>, is_test_file: bool) -> Option<ChangedFile<'a>> {
    let path = change.path;
    if paths::is_sample(path) {
        return None;
    }
    let language = languages::of(path)?;
    let version = |text: &'a str| Version::read(language, path, text, &test_code(path, text, is_test_file));
    let before = version(change.old.unwrap_or_default())?;
    let after = version(change.new.unwrap_or_default()).unwrap_or_else(|| before.without_assertions());
    Some(ChangedFile { path, before, after })
}
