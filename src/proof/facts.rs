//! All that the verdict is decided from. Running code only adds to this.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::test_files::{DeclaredTest, KeptTest};
use super::test_run::TestRun;
use crate::ecosystem::{DetectedSuite, NewSuite};
use crate::types::Report;

#[derive(Default)]
pub(super) struct Facts {
    /// The test suites, the main one first, and then the other checks.
    pub checks: Vec<CheckFacts>,
    pub from_base: Difference,
    /// From a second tree whose tests count: the one that `--tdd` froze, or a pull request that people have added to.
    pub from_frozen: Option<Difference>,
    pub known_failures: Vec<String>,
    pub allow_test_edits: bool,
    /// The tests, files and checks of the base whose edits are accepted, as far as the frozen tree has them.
    pub accepted_edits: Option<Vec<String>>,
    pub base_has_tests: bool,
    /// Whether a test or a check runs doctests in a way that leaves their files out of every report.
    pub wraps_doctests: bool,
    /// Where the suites were detected: those that the change adds, and that no check is seen to start.
    pub new_suites: Vec<NewSuite>,
    /// Of the files that some run could not load, those that declare tests.
    pub unloaded_test_files: BTreeSet<String>,
    pub commit_hook: Option<TestRun>,
    pub runs: BTreeMap<Request, TestRun>,
}

#[derive(Default)]
pub(super) struct CheckFacts {
    pub command: String,
    pub kind: CheckKind,
    /// What was detected, if an earlier check seems to run its tests too.
    pub covered: Option<DetectedSuite>,
    /// Whether something follows its runner, and so never runs while a test fails.
    pub stops_at_a_failure: bool,
    /// Whether it is a package script that only prints, as those of new projects do.
    pub is_a_placeholder: bool,
    /// Whether it starts a known runner.
    pub has_a_runner: bool,
    /// Whether it names a test runner that gives no report.
    pub has_other_runner: bool,
    /// Whether it runs a script, or anything but linters and programs that only read.
    pub may_run_tests: bool,
    pub runs_a_linter: bool,
    /// Whether it may run more than its runners.
    pub runs_other_programs: bool,
    /// Whether a command in its scripts has a filter such as `| tee` behind it.
    pub may_hide_a_failure: bool,
    /// Changed files that its commands may run.
    pub may_run: Vec<String>,
    /// Changed files that a program which it runs may load.
    pub may_load: Vec<String>,
    /// The scripts that it runs and the data that it names, where the change alters them.
    pub changed_scripts: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum CheckKind {
    #[default]
    MainSuite,
    /// A detected suite of another language or package, in which the change has code.
    ChangedSuite,
    /// One whose package depends on such code, or has other changes.
    AffectedSuite,
    /// Any other that was detected.
    UnchangedSuite,
    /// Another call of a detected suite's runner, which may need what only its own job in CI has.
    FurtherSuite,
    /// A linter or the like, which must pass whatever it did on the base.
    Other,
}

/// What the change does to a tree whose tests count.
#[derive(Default)]
pub(super) struct Difference {
    pub has_overlay: bool,
    pub has_unmarked: bool,
    pub has_reverse: bool,
    pub has_check_overlay: bool,
    /// Whether anything changed that is neither a test nor documentation.
    pub code_changed: bool,
    /// Whether all of that is comments, docstrings and the project's version number.
    pub changes_only_prose_or_version: bool,
    /// The changed files that are neither tests nor documentation.
    pub product: Vec<String>,
    /// The files with a changed inline test whose earlier form cannot be put back.
    pub unrestorable: Vec<String>,
    /// The changed files in which no test can be seen.
    pub plain_files: Vec<String>,
    /// The documents with an edited or deleted code block that the overlay does not put back. A test may run it.
    pub edited_documents: Vec<String>,
    /// The source files that lose an inline test which is in no other file.
    pub files_losing_tests: Vec<String>,
    /// The inline tests that leave their files, whether or not another gains them.
    pub leaving_tests: Vec<DeclaredTest>,
    /// The modules, features and members that the change takes out of the build, and whose tests it leaves behind.
    pub unbuilt_parts: Vec<String>,
    /// The changed Python files that have tests beside other code, and that nothing imports. That code may be the tests' own.
    pub unimported_modules: Vec<String>,
    /// Whether a file changed that is none of source, test, manifest and documentation.
    pub data_changed: bool,
    /// The earlier tree's test files that the change alters or deletes.
    pub restored: Vec<String>,
    /// Those of them that go back whole.
    pub whole_test_files: Vec<String>,
    /// Those of them that have lost something, but for recipes.
    pub rewritten_test_files: Vec<String>,
    /// The changed files that the overlay leaves as they are.
    pub unrestored: BTreeSet<String>,
    /// The added files that are neither source nor tests' data.
    pub added_data: BTreeSet<String>,
    /// From the old to the new path of each file that moved without a change.
    pub moves: BTreeMap<String, String>,
    /// Whether the changed files have the same doctests as before, word for word, in whichever file.
    pub keeps_examples: bool,
    /// Where source newly reaches into the test framework.
    pub reaches: Vec<String>,
    pub weakened_tests: Vec<String>,
    /// Those that the change deletes or renames.
    pub deleted_tests: Vec<DeclaredTest>,
    /// Those that it edits or moves, or whose file gains or changes anything.
    pub maybe_rewritten_tests: Vec<KeptTest>,
    /// The source files that lose an example which is in no other file.
    pub files_losing_examples: Vec<String>,
    /// The words with a number, such as `sha1`, in the earlier text and paths of the changed test files.
    pub numbered_words: BTreeSet<String>,
    /// What looks like a test in one of `plain_files`, and is edited.
    pub edited_shared_tests: Vec<DeclaredTest>,
    /// What each [`Tree::NarrowOverlay`] leaves as it is.
    pub maybe_product: Vec<Vec<String>>,
    pub new_tests: Vec<DeclaredTest>,
    pub changed_check_settings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reference {
    Base,
    Frozen,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tree {
    Change,
    Before(Reference),
    /// The change's code under the earlier tests.
    Overlay(Reference),
    /// The same for the base, but the test files at this place in [`Difference::maybe_product`] stay as changed.
    NarrowOverlay(usize),
    /// The base's overlay, without the marks to skip tests that the change takes away.
    Unmarked,
    /// The earlier code under the change's tests.
    Reverse(Reference),
    /// The change with the base's scripts and settings for the other checks.
    CheckOverlay,
    /// The same, with these test files as the overlay has them, and without the new ones.
    CheckOverlayWith(Vec<String>),
    /// The change with this file empty.
    Emptied(String),
    /// The change with these files as the base has them.
    Reverted(Vec<String>),
    /// The change with these files failing as soon as they are run.
    Broken(Vec<String>),
    /// That tree, with the check's scripts made to fail where a command before a filter does.
    Unfiltered(Box<Tree>),
    /// That tree, with none of the packages that the user has installed.
    Fresh(Box<Tree>),
}

/// A run that the verdict needs.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Request {
    /// Its place in [`Facts::checks`].
    pub check: usize,
    pub tree: Tree,
    /// At least these tests. Empty for all.
    pub only: Vec<String>,
    /// Whether it must be another run than the first of its kind.
    pub is_repeat: bool,
}

/// A value, or the run that has to be made first.
pub(super) type Needs<T> = Result<T, Request>;

impl Request {
    pub fn new(check: usize, tree: Tree) -> Self {
        Self { check, tree, only: Vec::new(), is_repeat: false }
    }

    pub fn repeated(self) -> Self {
        Self { is_repeat: true, ..self }
    }

    pub fn of_only(self, only: Vec<String>) -> Self {
        Self { only, ..self }
    }
}

impl Facts {
    pub fn run(&self, request: Request) -> Needs<&TestRun> {
        self.runs.get(&request).ok_or(request)
    }

    pub fn time(&self) -> Duration {
        self.runs.values().filter(|run| !run.is_remembered).map(|run| run.took).sum()
    }

    /// For [`Report::files_of_tests`].
    pub fn files_of_tests(&self, report: &Report) -> BTreeMap<String, String> {
        let broken = report.tests.iter().flat_map(|tests| &tests.broken);
        let ids = broken.chain(report.holes.iter().flat_map(|hole| &hole.names)).chain(&report.allowed_edits);
        let file_of = |id: &str| self.runs.values().find_map(|run| run.results.tests.get(id)?.file.clone());
        ids.filter_map(|id| Some((id.clone(), file_of(id)?))).collect()
    }
}
