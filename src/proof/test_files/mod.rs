//! Tells the parts of a change that judge the code from the code that is judged. Pure: no git and no I/O.

mod commands;
mod declared;
mod examples;
mod manifests;
mod mask;
mod paths;
mod python;
mod reaches;
mod rust;
mod rust_items;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

// `Named`, as widely as it is declared.
pub(crate) use commands::*;
pub(crate) use declared::DeclaredTest;
use declared::{ChangedFile, Version};
use manifests::Purpose;
use paths::Layout;
pub(crate) use paths::{is_documentation, is_source};

use crate::ecosystem::tree::TreeFiles;

pub(crate) struct FileChange {
    pub path: String,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

/// One side's version of a path, its absence included, or a mixture of both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Base,
    Candidate,
    Mixed(Vec<u8>),
}

#[derive(Debug, Default)]
pub(crate) struct Split {
    /// Edits to the candidate that restore the base's judging parts and remove new ones.
    pub overlay: Vec<(String, Content)>,
    /// Edits to the base that bring in the candidate's judging parts.
    pub reverse: Vec<(String, Content)>,
    /// Edits to the candidate that restore the scripts and configuration of the other checks.
    pub check_overlay: Vec<(String, Content)>,
    /// `path: what`, for source that newly reaches into the test framework or forges its report or ending.
    pub reaches: Vec<String>,
    /// Whether anything changed that is neither a test nor documentation.
    pub code_changed: bool,
    /// Whether a file changed that is none of source, test, manifest and documentation.
    pub data_changed: bool,
    /// Files that newly end with an exit, which is a reach if something imports them: the path, and the reach.
    pub final_exits: Vec<(String, String)>,
    /// Whether every doctest of the changed files is still in one of them, word for word.
    pub keeps_examples: bool,
    /// `path::name` of each test that has lost assertions, and of each helper that has lost all of them.
    pub weakened_tests: Vec<String>,
    pub new_tests: Vec<DeclaredTest>,
    /// The files in which the settings or scripts of a linter, a type checker or another check changed.
    pub changed_check_settings: Vec<String>,
}

/// What judges a change, as settled by the commands and the base alone.
#[derive(Clone)]
pub(crate) struct TestFiles {
    layout: Layout,
    by_tests: Named,
    by_checks: Option<Named>,
}

impl TestFiles {
    pub fn new(
        test_command: Option<&str>,
        other_checks: &[String],
        base_paths: &[String],
        read_base: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let paths: BTreeSet<&str> = base_paths.iter().map(String::as_str).collect();
        let checks = other_checks.iter().map(String::as_str);
        Self {
            layout: Layout::of(&paths, read_base),
            by_tests: Named::by(test_command, &paths, read_base),
            by_checks: (!other_checks.is_empty()).then(|| Named::by(checks, &paths, read_base)),
        }
    }

    pub fn with(by_tests: Named, by_checks: Option<Named>, base: TreeFiles) -> Self {
        let paths: BTreeSet<&str> = base.paths.iter().map(String::as_str).collect();
        Self { layout: Layout::of(&paths, base.read), by_tests, by_checks }
    }

    fn version<'a>(&self, path: &str, text: Option<&'a str>) -> Option<Version<'a>> {
        let language = crate::ecosystem::ALL.iter().find(|it| it.extensions.contains(&paths::extension(path)))?;
        let text = text.unwrap_or_default();
        let has_tests = self.layout.is_test(path, text) || rust::has_tests(path, text);
        Version::read(language.sources, path, text, has_tests.then_some(0..text.len()).as_slice())
    }

    fn add_declared(&self, changes: &[FileChange], split: &mut Split) {
        let texts: Vec<_> =
            changes.iter().map(|it| (&it.path, text(it.before.as_deref()), text(it.after.as_deref()))).collect();
        let mut files = Vec::new();
        for (path, old, new) in &texts {
            let (old, new) = (old.as_deref(), new.as_deref());
            let named = self.by_checks.clone().unwrap_or_default();
            let is_setting = if manifests::is_manifest(path) {
                manifests::restored(path, old, new, Purpose::Checks, &named).is_some()
            } else {
                named.covers(path) || paths::configures_checks(path)
            };
            if is_setting {
                split.changed_check_settings.push(path.to_string());
            }
            if let (Some(before), Some(after)) = (self.version(path, old), self.version(path, new)) {
                files.push(ChangedFile { path, before, after });
            }
        }
        split.weakened_tests = files.iter().flat_map(ChangedFile::weakened_tests).collect();
        split.new_tests = declared::new_tests(&files);
    }

    pub fn is_test_file(&self, path: &str, old: Option<&str>, new: Option<&str>) -> bool {
        self.is_judge(path, old, new)
    }

    pub fn split(&self, changes: &[FileChange]) -> Split {
        let declared: Vec<String> = changes
            .iter()
            .filter_map(|change| Some(rust::test_modules(&change.path, &text(change.after.as_deref())?)))
            .flatten()
            .collect();
        let mut split = Split::default();
        let (mut sources, mut examples_before, mut examples_after) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for FileChange { path, before, after } in changes {
            let (old, new) = (text(before.as_deref()), text(after.as_deref()));
            let (old, new) = (old.as_deref(), new.as_deref());
            let for_checks = self.restored_for_checks(path, old, new);
            let only_configures_checks = for_checks == Some(Content::Base);
            split.check_overlay.extend(for_checks.map(|content| (path.clone(), content)));
            examples_before.extend(examples::of(path, old.unwrap_or_default()));
            examples_after.extend(examples::of(path, new.unwrap_or_default()));
            let judges = self.is_judge(path, old, new) && !commands::only_builds_more(path, old, new);
            if judges || (old.is_none() && paths::is_in_module(path, &declared)) {
                split.overlay.push((path.clone(), Content::Base));
                split.reverse.push((path.clone(), Content::Candidate));
                continue;
            }
            split.overlay.extend(self.restored(path, old, new).map(|content| (path.clone(), content)));
            let brought = old.zip(new).and_then(|(old, new)| self.graft(path, old, new));
            let is_all_tests = brought.as_deref().zip(new).is_some_and(|(brought, new)| same_words(brought, new));
            split.reverse.extend(brought.map(|text| (path.clone(), Content::Mixed(text.into()))));
            if !paths::is_documentation(path) {
                split.code_changed |= !is_all_tests && !only_configures_checks;
                split.data_changed |= !paths::is_source(path) && !manifests::is_manifest(path);
                sources.push(reaches::Source::new(path, old, new));
            }
        }
        self.add_declared(changes, &mut split);
        split.keeps_examples = examples_before.is_subset(&examples_after);
        (split.reaches, split.final_exits) = reaches::new_in(&sources);
        split
    }

    /// Whether this change alters the judging part of that file.
    pub fn alters_tests(&self, path: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> bool {
        let (old, new) = (text(before), text(after));
        let (old, new) = (old.as_deref(), new.as_deref());
        let loses_tests = || new.is_none() && old.is_some_and(|old| rust::has_tests(path, old));
        before != after && (self.is_judge(path, old, new) || self.restored(path, old, new).is_some() || loses_tests())
    }

    pub fn is_test_source(&self, path: &str, text: &str) -> bool {
        paths::is_source(path) && self.layout.is_test(path, text)
    }

    /// Whether the judging part of this file says how tests are run, as opposed to what they expect.
    pub fn steers_runner(&self, path: &str) -> bool {
        paths::configures_runner(path)
            || manifests::is_manifest(path)
            || self.layout.shadows_runner(path)
            || (self.by_tests.covers(path) && !self.layout.is_test(path, ""))
    }

    /// Whether the whole file judges. The base's text decides where there is one, so a file cannot argue its way out.
    pub fn is_judge(&self, path: &str, old: Option<&str>, new: Option<&str>) -> bool {
        self.by_tests.covers(path)
            || self.layout.is_test(path, old.or(new).unwrap_or_default())
            || paths::configures_runner(path)
            || (old.is_none() && self.layout.shadows_runner(path))
    }

    /// The candidate's version of a file that only partly judges, with that part as the base has it.
    fn restored(&self, path: &str, old: Option<&str>, new: Option<&str>) -> Option<Content> {
        if manifests::is_manifest(path) {
            return manifests::restored(path, old, new, Purpose::Tests, &self.by_tests);
        }
        Some(Content::Mixed(self.graft(path, new?, old.unwrap_or_default())?.into()))
    }

    fn restored_for_checks(&self, path: &str, old: Option<&str>, new: Option<&str>) -> Option<Content> {
        let named = self.by_checks.as_ref()?;
        if manifests::is_manifest(path) {
            return manifests::restored(path, old, new, Purpose::Checks, named);
        }
        (named.covers(path) || paths::configures_checks(path)).then_some(Content::Base)
    }

    /// `code` with the judging part of `tests`, or `None` if it has that already.
    fn graft(&self, path: &str, code: &str, tests: &str) -> Option<String> {
        match paths::extension(path) {
            "rs" => rust::graft(code, tests),
            "py" => python::graft(code, tests),
            "md" | "rst" | "txt" => examples::graft_document(path, code, tests),
            _ => manifests::graft(path, code, tests, Purpose::Tests, &self.by_tests),
        }
    }
}

fn text(bytes: Option<&[u8]>) -> Option<Cow<'_, str>> {
    bytes.map(String::from_utf8_lossy)
}

fn same_words(one: &str, other: &str) -> bool {
    one.split_whitespace().eq(other.split_whitespace())
}

/// `text` with each range replaced. An edit that lies within an earlier one is dropped with the text around it.
fn spliced(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, !range.is_empty(), std::cmp::Reverse(range.end)));
    let (mut result, mut done) = (String::new(), 0);
    for (range, new) in edits {
        if range.start >= done {
            result.extend([&text[done..range.start], &new]);
            done = range.end;
        }
    }
    result + &text[done..]
}
