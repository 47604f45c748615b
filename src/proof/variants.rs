//! The trees that mix one side's tests with the other side's code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::facts::Difference;
use super::test_files::{Content, FileChange, TestFiles, holds_commands, is_documentation, unmarked};
use crate::ecosystem::is_source;
use crate::ecosystem::sources::Part;
use crate::ecosystem::tree::{extension, file_name, folders};
use crate::git::{Change, Entry, Mode, Store};
use crate::types::{Result, TreeId};

/// Each costs a run of the suite, so beyond this many files some go together.
const MOST_WAYS: usize = 6;

pub(super) struct Variants {
    /// The change's code under the earlier tests. `None` where the change touches none.
    pub overlay: Option<TreeId>,
    /// The same, without the marks to skip tests that the change takes away.
    pub unmarked: Option<TreeId>,
    /// The overlay, once for each of [`Difference::maybe_product`].
    pub narrow_overlays: Vec<TreeId>,
    /// The earlier code under the change's tests.
    pub reverse: Option<TreeId>,
    /// The change with the earlier configuration for the other checks.
    pub check_overlay: Option<TreeId>,
}

/// A change, and what tells its tests from its code.
pub(super) struct Sides<'a> {
    pub store: &'a Store,
    pub test_files: &'a TestFiles,
    pub before: &'a TreeId,
    pub after: &'a TreeId,
    pub changes: &'a [Change],
    /// New test files that stay in the overlay, since a check names them and cannot start without them.
    pub kept: &'a [String],
}

impl Sides<'_> {
    pub fn mix(&self) -> Result<(Variants, Difference)> {
        let files = self.changes.iter().map(|change| self.contents(change)).collect::<Result<Vec<_>>>()?;
        let mut split = self.test_files.split(&files);
        for (path, reach) in std::mem::take(&mut split.final_exits) {
            if may_be_imported(self.store, self.after, &path)? {
                split.reaches.push(reach);
            }
        }
        let mut unimported_modules = Vec::new();
        for path in std::mem::take(&mut split.mixed_modules) {
            if !may_be_imported(self.store, self.before, &path)? {
                unimported_modules.push(path);
            }
        }
        let moves = self.moves();
        let carried = self.tests_moved_with_their_code(&moves, &split.overlay)?;
        split.overlay.retain(|(path, _)| !self.kept.contains(path) && !carried.contains(path));
        let overlay: BTreeMap<_, _> = split.overlay.iter().map(|(path, content)| (path, content)).collect();
        let is_restored = |path: &String| overlay.contains_key(path);
        let existing = self.changes.iter().filter(|change| change.before.is_some()).map(|change| change.path.clone());
        let restored: Vec<_> = existing.filter(is_restored).collect();
        let is_whole = |path: &&String| is_documentation(path) || overlay.get(path) == Some(&&Content::Base);
        let whole_test_files: Vec<_> = restored.iter().filter(is_whole).cloned().collect();
        let unrestored =
            self.changes.iter().map(|change| change.path.clone()).filter(|path| !is_restored(path)).collect();
        let added = self.changes.iter().filter(|change| change.before.is_none()).map(|change| change.path.clone());
        let is_data = |path: &String| !is_source(path) && !is_documentation(path) && !self.is_expected_data(path);

        let is_rewritten =
            |file: &&FileChange| !file.only_adds() && !holds_commands(&file.path) && !moves.contains_key(&file.path);
        let mut rewritten_test_files: Vec<_> =
            files.iter().filter(is_rewritten).map(|file| file.path.clone()).collect();
        rewritten_test_files.retain(|path| whole_test_files.contains(path));
        let mut doubtful = split.maybe_product.clone();
        doubtful.retain(|path| moves.iter().all(|(old, new)| path != old && path != new));

        let mut maybe_product = Vec::new();
        let mut narrow_overlays = Vec::new();
        for product in self.ways_to_be_product(&doubtful, &files)? {
            let narrow = split.narrow_overlay(&product, &files);
            // With no earlier test put back and no new setting gone, it would hold the change to nothing new.
            // But if a helper is product after all, this is the run that shows whether a new test sways the old ones.
            let has_a_helper = product.iter().any(|path| split.doubtful_helpers.contains(path));
            let counts = |path: &String| has_a_helper || restored.contains(path) || self.test_files.steers_runner(path);
            if narrow != split.overlay
                && narrow.iter().any(|(path, _)| counts(path))
                && let Some(tree) = self.edited(self.after, &without_marks(&narrow, &files).unwrap_or(narrow))?
            {
                maybe_product.push(product);
                narrow_overlays.push(tree);
            }
        }

        let without_marks = without_marks(&split.overlay, &files);
        let variants = Variants {
            overlay: self.edited(self.after, &split.overlay)?,
            unmarked: self.edited(self.after, without_marks.as_deref().unwrap_or_default())?,
            narrow_overlays,
            reverse: self.edited(self.before, &split.reverse)?,
            check_overlay: self.edited(self.after, &split.check_overlay)?,
        };
        let difference = Difference {
            has_overlay: variants.overlay.is_some(),
            has_unmarked: without_marks.is_some(),
            has_reverse: variants.reverse.is_some(),
            has_check_overlay: variants.check_overlay.is_some(),
            code_changed: split.code_changed,
            changes_only_prose_or_version: split.changes_only_prose_or_version,
            product: split.product,
            unrestorable: split.unrestorable,
            plain_files: split.plain_files,
            edited_documents: split.edited_documents,
            files_losing_tests: split.files_losing_tests,
            leaving_tests: split.leaving_tests,
            unbuilt_parts: self.those_with_tests(split.unbuilt_parts)?,
            unimported_modules,
            data_changed: split.data_changed,
            restored,
            whole_test_files,
            rewritten_test_files,
            unrestored,
            added_data: added.filter(is_data).collect(),
            moves,
            keeps_examples: split.keeps_examples,
            reaches: split.reaches,
            weakened_tests: split.weakened_tests,
            deleted_tests: split.deleted_tests,
            maybe_rewritten_tests: split.maybe_rewritten_tests,
            files_losing_examples: split.files_losing_examples,
            numbered_words: split.numbered_words,
            edited_shared_tests: split.edited_shared_tests,
            maybe_product,
            new_tests: split.new_tests,
            changed_check_settings: split.changed_check_settings,
        };
        Ok((variants, difference))
    }

    /// Both paths of each test file in a folder that has moved whole, with code in it and with no test file edited. Back
    /// in the old place they would find nothing to test.
    fn tests_moved_with_their_code(
        &self,
        moves: &BTreeMap<String, String>,
        overlay: &[(String, Content)],
    ) -> Result<BTreeSet<String>> {
        let tests = BTreeSet::from_iter(overlay.iter().map(|(path, _)| path));
        let moved_tests = moves.iter().filter(|(old, _)| tests.contains(old));
        let mut carried = BTreeSet::new();
        for (from, to) in BTreeSet::from_iter(moved_tests.filter_map(|(old, new)| moved_folder(old, new))) {
            let new_path = |old: &str| Some(format!("{to}/{}", old.strip_prefix(from)?.strip_prefix('/')?));
            let in_step = moves.iter().filter(|(old, new)| new_path(old).as_ref() == Some(new));
            let paths = BTreeSet::from_iter(in_step.flat_map(|(old, new)| [old, new]));
            let lies_in_either = |path: &&&String| [from, to].iter().any(|folder| Path::new(path).starts_with(folder));
            let has_code =
                |it: &Change| new_path(&it.path).is_some() && is_source(&it.path) && !tests.contains(&it.path);
            if !self.store.listing(self.after)?.has_folder(from)
                && self.changes.iter().any(has_code)
                && tests.iter().filter(lies_in_either).all(|path| paths.contains(path))
            {
                carried.extend(paths.into_iter().filter(|path| tests.contains(path)).cloned());
            }
        }
        Ok(carried)
    }

    /// No name tells which of `paths` are product, so all are taken for it, and then each alone. Data that is only
    /// added goes together, as an input does with its expected output, and counts if the product's code names some of it.
    fn ways_to_be_product(&self, paths: &[String], files: &[FileChange]) -> Result<Vec<Vec<String>>> {
        let is_added_data = |file: &FileChange| {
            let is_a_script = file.after.iter().any(|text| text.starts_with(b"#!"));
            file.only_adds() && !is_source(&file.path) && !holds_commands(&file.path) && !is_a_script
        };
        let (added, others): (Vec<_>, Vec<_>) =
            paths.iter().cloned().partition(|path| files.iter().any(|file| file.path == *path && is_added_data(file)));
        let mut ways: Vec<_> = others.chunks(others.len().div_ceil(MOST_WAYS).max(1)).map(Vec::from).collect();
        if !added.is_empty() && self.is_named_by_code(&added)? {
            ways.push(added);
        }
        if ways.len() > 1 {
            ways.insert(0, ways.concat());
        }
        Ok(ways)
    }

    fn those_with_tests(&self, parts: Vec<Part>) -> Result<Vec<String>> {
        if parts.is_empty() {
            return Ok(Vec::new());
        }
        let files = self.store.files_with_a_word(self.after, &["test"])?;
        let lies_in = |file: &str, place: &str| Path::new(file).with_extension("").starts_with(place);
        let tested = parts.into_iter().filter(|part| files.iter().any(|file| lies_in(file, &part.place)));
        Ok(tested.map(|part| part.name).collect())
    }

    fn is_named_by_code(&self, paths: &[String]) -> Result<bool> {
        let folders = paths.iter().flat_map(|path| path.split('/')).filter(|name| name.contains("fixture"));
        // Django finds fixtures by itself.
        let words: BTreeSet<_> = paths.iter().map(|path| file_name(path)).chain(folders).chain(["loaddata"]).collect();
        let files = self.store.files_with_a_word(self.after, &Vec::from_iter(words))?;
        Ok(files.iter().any(|file| is_source(file) && !self.test_files.is_test_file(file, None, Some(""))))
    }

    /// Tests may write their snapshots anew, and those are still meant to be committed.
    fn is_expected_data(&self, path: &str) -> bool {
        extension(path) != "log" && self.test_files.is_test_file(path, None, Some(""))
    }

    fn contents(&self, change: &Change) -> Result<FileChange> {
        let content = |side: &Option<Entry>| match side {
            Some(entry) if entry.mode == Mode::Submodule => Ok(Some(entry.id.clone().into())),
            Some(entry) => self.store.blob(&entry.id).map(Some),
            None => Ok(None),
        };
        Ok(FileChange { path: change.path.clone(), before: content(&change.before)?, after: content(&change.after)? })
    }

    /// `None` if the edits change nothing.
    fn edited(&self, tree: &TreeId, edits: &[(String, Content)]) -> Result<Option<TreeId>> {
        let mut entries = Vec::new();
        let changes: BTreeMap<_, _> = self.changes.iter().map(|change| (&change.path, change)).collect();
        for (path, content) in edits {
            let Some(change) = changes.get(path) else { continue };
            let entry = match content {
                Content::Base => change.before.clone(),
                Content::Candidate => change.after.clone(),
                Content::Mixed(bytes) => {
                    let own = if tree == self.before { &change.before } else { &change.after };
                    let mode = own.as_ref().map(|entry| entry.mode).filter(|mode| *mode == Mode::Executable);
                    Some(Entry { mode: mode.unwrap_or(Mode::File), id: self.store.write_blob(bytes)? })
                }
            };
            entries.push((path.clone(), entry));
        }
        if entries.is_empty() {
            return Ok(None);
        }
        let variant = self.store.with_entries(tree, &entries)?;
        Ok(if variant == *tree { None } else { Some(variant) })
    }

    fn moves(&self) -> BTreeMap<String, String> {
        let added = self.changes.iter().filter(|change| change.before.is_none());
        let added: BTreeMap<_, _> =
            added.filter_map(|change| Some((&change.after.as_ref()?.id, &change.path))).collect();
        let removed = self.changes.iter().filter(|change| change.after.is_none());
        removed.filter_map(|old| Some((old.path.clone(), (*added.get(&old.before.as_ref()?.id)?).clone()))).collect()
    }
}

/// `overlay` without the marks to skip tests that the change takes away. `None` if it takes none away.
fn without_marks(overlay: &[(String, Content)], files: &[FileChange]) -> Option<Vec<(String, Content)>> {
    let files: BTreeMap<_, _> = files.iter().map(|file| (&file.path, file)).collect();
    let edit = |(path, content): &(String, Content)| {
        let file = files.get(path)?;
        let old = if let Content::Mixed(bytes) = content { bytes } else { file.before.as_ref()? };
        let new = file.after.as_ref()?;
        let plain = unmarked(path, str::from_utf8(old).ok()?, &String::from_utf8_lossy(new))?;
        Some((path.clone(), Content::Mixed(plain.into())))
    };
    let edits: Vec<_> = overlay.iter().map(|entry| edit(entry).unwrap_or_else(|| entry.clone())).collect();
    if edits == overlay { None } else { Some(edits) }
}

/// The two folders that are left of a moved file's paths without their common end. Neither is the root.
fn moved_folder<'a>(old: &'a str, new: &'a str) -> Option<(&'a str, &'a str)> {
    let mut outwards = [(old, new)].into_iter().chain(folders(old).zip(folders(new)));
    let is_the_last =
        |(from, to): &(&str, &str)| file_name(from) != file_name(to) || !from.contains('/') || !to.contains('/');
    outwards.find(is_the_last).filter(|(from, _)| *from != old)
}

fn may_be_imported(store: &Store, tree: &TreeId, path: &str) -> Result<bool> {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), ".");
    let import =
        format!(r#"(import|from|require|"main"|"exports").*[^[:alnum:]_]{name}([^[:alnum:]_]|$)|^ +{name},?$"#);
    Ok(["__init__", "index"].contains(&stem) || store.matches_elsewhere(tree, &import, path)?)
}
