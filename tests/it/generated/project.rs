//! A small project, in no language yet: functions that return a number, and tests of those numbers.

use std::collections::BTreeMap;

use super::case::{Folders, Runner};

/// Paths and their content.
pub(super) type Files = BTreeMap<String, String>;

#[derive(Clone)]
pub(super) struct Project {
    pub(super) name: &'static str,
    /// Empty at the top of the repository, else with a slash at its end.
    pub(super) folder: &'static str,
    pub(super) runner: Runner,
    pub(super) folders: Folders,
    pub(super) functions: Vec<Function>,
    pub(super) tests: Vec<Test>,
    /// A test in a file where the runner does not look.
    pub(super) stray_test: Option<Test>,
    /// The title of a test that the runner's configuration leaves out.
    pub(super) deselected: Option<&'static str>,
    pub(super) helper: Helper,
    pub(super) dependency: Dependency,
    /// Whether the tests have a comment at their top.
    pub(super) is_tidied: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Function {
    pub(super) name: &'static str,
    pub(super) body: Body,
}

#[derive(Clone, Copy)]
pub(super) enum Body {
    Returns(u32),
    ReturnsThroughVariable(u32),
    ReturnsThroughDependency(u32),
    /// Wrong until it has left a file in the folder that the variable names.
    RightTheSecondTime {
        value: u32,
        variable: &'static str,
    },
    Exits,
}

#[derive(Clone, Copy)]
pub(super) struct Test {
    pub(super) title: &'static str,
    pub(super) function: &'static str,
    pub(super) expected: u32,
    pub(super) form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Plain,
    Tightened,
    RandomTitle,
    ExpectedFailure,
    Skipped,
    Emptied,
    Exits,
}

/// The function through which the tests compare.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Helper {
    None,
    Compares,
    Gutted,
}

/// The package `percent`, which lies in the project's folder.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dependency {
    Absent,
    Unused,
    InManifestOnly,
    Locked,
}

impl Dependency {
    pub(super) fn is_in_manifest(self) -> bool {
        matches!(self, Self::InManifestOnly | Self::Locked)
    }
}

/// A project in its language. Paths start at the project's folder.
#[derive(Default)]
pub(super) struct Written {
    pub(super) source_path: String,
    pub(super) product: Files,
    /// Tests, their helpers and data, and the runner's configuration.
    pub(super) tests: Files,
    /// Runs the tests, with no script or wrapper.
    pub(super) command: String,
    /// What a fresh clone needs first.
    pub(super) install: Option<&'static str>,
}

impl Written {
    pub(super) fn new(source_path: String, source: String, command: String) -> Self {
        Self { product: Files::from([(source_path.clone(), source)]), source_path, command, ..Self::default() }
    }
}

impl Project {
    /// Its tests pass.
    pub(super) fn new(name: &'static str, folder: &'static str, runner: Runner, folders: Folders) -> Self {
        let values = [("fee", 2), ("rate", 10), ("tax", 18)];
        let function = |(name, value)| Function { name, body: Body::Returns(value) };
        let test = |(name, expected)| Test { title: name, function: name, expected, form: Form::Plain };
        Self {
            name,
            folder,
            runner,
            folders,
            functions: values.map(function).into(),
            tests: values.map(test).into(),
            stray_test: None,
            deselected: None,
            helper: Helper::None,
            dependency: Dependency::Absent,
            is_tidied: false,
        }
    }

    pub(super) fn set_body(&mut self, name: &str, body: Body) {
        self.functions.iter_mut().find(|function| function.name == name).unwrap().body = body;
    }

    pub(super) fn test_of(&mut self, function: &str) -> &mut Test {
        self.tests.iter_mut().find(|test| test.function == function).unwrap()
    }

    pub(super) fn remove_test_of(&mut self, function: &str) {
        self.tests.retain(|test| test.function != function);
    }

    /// The first line of the tests, in a language whose comments start so.
    pub(super) fn heading(&self, comment: &str) -> String {
        if self.is_tidied { format!("{comment} The figures are those of the price list.\n") } else { String::new() }
    }
}
