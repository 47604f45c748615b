//! What a language's files say about its tests. Pure: no git and no I/O.

mod conventions;
mod functions;
pub(super) mod marks;
mod reaches;
mod role;
mod text;

use std::ops::Range;

pub(crate) use conventions::{Conventions, Declared, Folders, Format, Manifest, Reading, copy_key};
pub(crate) use functions::{Call, Function, Functions};
pub(crate) use marks::Mark;
pub(crate) use reaches::{Finding, Reach, Rules};
pub(crate) use role::{Naming, Role};
pub(super) use role::{argument_nodes, arguments, handler_fails};
pub(crate) use text::{keeps_every_token, same_words, spliced};

use super::tree::TreeFiles;
use crate::syntax::{Code, Node};
use crate::types::text::pattern;

/// Such a file belongs to the tests if it uses their framework. Any other may be a product that extends the framework.
pub(super) fn may_be_a_helper(path: &str) -> bool {
    pattern!("(?i)test|spec|e2e|helper|support|fixture|mock|fake|util|internal").is_match(path)
}

/// It settles a doubt, as where a product uses a library of mocks for a dry run.
pub(super) fn is_named_for_testing(path: &str) -> bool {
    pattern!("(?i)test|spec|helper|support|fixture|mock|fake|stub|double").is_match(path)
}

/// A module, a feature or a workspace's member.
#[derive(Debug, PartialEq)]
pub(crate) struct Part {
    pub name: String,
    /// The folder of its code, which is also its file without the extension.
    pub place: String,
}

/// An option of a command, and its value.
pub(crate) struct PathOption<'a> {
    pub flag: &'a str,
    pub value: &'a str,
    /// The value, as a path from the root.
    pub path: &'a str,
}

/// A method that takes a text is asked only about the language's own source files.
pub(crate) trait Sources: Sync {
    fn conventions(&self) -> &'static Conventions;

    /// What this node of a file with tests is to them.
    fn role<'a>(&self, node: Node<'a>) -> Role<'a>;

    /// Where the product's code reaches into the test framework.
    fn reaches(&self, code: &Code) -> Vec<Finding>;

    /// What the file's text adds to its name and place.
    fn reading(&self, _path: &str, _text: &str) -> Reading {
        Reading::Unclear
    }

    /// Whether a file imports or calls a test framework, and not just for inline tests.
    fn uses_a_framework(&self, _path: &str, _text: &str) -> bool {
        false
    }

    /// Whether `path` is the manifest of a framework's plugin, whose product has to use that framework.
    fn declares_a_plugin(&self, _path: &str, _base: TreeFiles<'_>) -> bool {
        false
    }

    /// Whether a new file would be loaded in place of the runner, or of a module that it uses.
    fn shadows_runner(&self, _path: &str, _base: &Folders) -> bool {
        false
    }

    /// Whether this edit of a check's settings alters how strictly a runner compiles the tests.
    fn alters_type_checks(&self, _path: &str, _old: &str, _new: &str) -> bool {
        false
    }

    /// If `path` configures a runner, the set-up files and plugins that it names.
    fn loaded_by(&self, _path: &str, _base: TreeFiles<'_>) -> Vec<String> {
        Vec::new()
    }

    /// The files that these settings load or extend, whichever tool they are for.
    fn behind_settings(&self, _path: &str, _base: TreeFiles<'_>) -> Vec<String> {
        Vec::new()
    }

    /// The module that a command with these `words` loads by an option, where that is not simply the file it names.
    fn loaded_by_option(&self, _words: &[&str], _option: &PathOption<'_>, _base: TreeFiles<'_>) -> Option<String> {
        None
    }

    /// What this file takes into the build. Also asked about manifests.
    fn parts_built(&self, _path: &str, _text: &str) -> Vec<Part> {
        Vec::new()
    }

    /// The other files that this one declares to be tests.
    fn declared_by(&self, _path: &str, _text: &str) -> Vec<Declared> {
        Vec::new()
    }

    /// The tests that live in a file of the product.
    fn inline_tests(&self, _path: &str, _text: &str) -> Vec<Range<usize>> {
        Vec::new()
    }

    /// `code` with the inline tests and examples of `tests` in place of its own, or `None` if they are the same.
    fn graft(&self, _path: &str, _code: &str, _tests: &str) -> Option<String> {
        None
    }

    /// The words of each inline test that [`Self::graft`] cannot move.
    fn tests_out_of_reach(&self, _path: &str, _text: &str) -> Vec<String> {
        Vec::new()
    }

    /// Where it skips a test, or expects one to fail.
    fn marks(&self, _path: &str, _text: &str) -> Vec<Mark> {
        Vec::new()
    }

    /// Whether a command with these words runs examples, which no report then names one by one.
    fn command_runs_doctests(&self, _words: &[&str]) -> bool {
        false
    }

    /// The same for a test with this text.
    fn test_runs_doctests(&self, _text: &str) -> bool {
        false
    }

    /// Each doctest whole, though it may have several examples or lack a fence.
    fn doctests(&self, text: &str) -> Vec<String> {
        self.examples(text)
    }

    /// The examples that run as tests, without indentation and comment marks. Also asked about its documents.
    fn examples(&self, _text: &str) -> Vec<String> {
        Vec::new()
    }
}
