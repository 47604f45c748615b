//! The names and keys by which a language marks its tests and its tools' settings.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

/// The patterns are regular expressions in verbose mode. Each must match the end of a path, from the start of a name.
pub(crate) struct Conventions {
    /// Files that are tests wherever they lie.
    pub tests: &'static str,
    /// Their helpers and data.
    pub test_support: &'static str,
    pub runner_settings: &'static str,
    /// Those of linters, formatters and type checkers.
    pub check_settings: &'static str,
    /// The names of the files that make a folder a project's root.
    pub project_files: &'static str,
    /// The names of those that make it a part of a package, and so no place to import from.
    pub package_files: &'static str,
    /// The names of the files that choose tests, in a way that cannot be told from the rest of the build.
    pub build_files: &'static str,
    /// Whether a whole report of its runners names each file that they tried to load.
    pub reports_each_file: bool,
    /// The extensions of the documents whose examples run as tests.
    pub documents: &'static str,
    /// The extensions of the files that hold its code among markup.
    pub components: &'static str,
    /// One is found anywhere in a source file that declares others to be tests. Every file is searched for each,
    /// which is fast if it starts with fixed text.
    pub declarations: &'static [&'static str],
    /// What in a test file only lets a run choose among tests. Unlike the others, it matches text and is not verbose.
    pub tags: &'static str,
    pub manifests: &'static [Manifest],
}

impl Conventions {
    pub const NONE: Self = Self {
        tests: "",
        test_support: "",
        runner_settings: "",
        check_settings: "",
        project_files: "",
        package_files: "",
        build_files: "",
        reports_each_file: false,
        documents: "",
        components: "",
        declarations: &[],
        tags: "",
        manifests: &[],
    };
}

/// A file in which a few keys configure tests and checks, and the rest, such as dependencies, belong to the code.
pub(crate) struct Manifest {
    pub name: &'static str,
    pub format: Format,
    /// Dotted keys, or in an INI file the starts of the sections' names.
    pub test_keys: &'static str,
    pub check_keys: &'static str,
    /// Whether its settings hold for its own package alone.
    pub is_local: bool,
    /// Copies, from the second to the first, the test settings that no key can name.
    pub copy_tests: Option<fn(&mut Value, &Value)>,
    /// Gives back to the first the packages that the second had tested.
    pub keep_members: Option<fn(&mut Value, &Value)>,
}

impl Manifest {
    pub const fn new(name: &'static str, format: Format, test_keys: &'static str, check_keys: &'static str) -> Self {
        Self { name, format, test_keys, check_keys, is_local: false, copy_tests: None, keep_members: None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Json,
    Toml,
    Ini,
}

/// Makes `to` agree with `from` at one key, which either may lack.
pub(crate) fn copy_key(to: &mut Value, from: &Value, key: &[&str]) {
    let (Some(table), [first, rest @ ..]) = (to.as_object_mut(), key) else { return };
    let wanted = key.iter().try_fold(from, |value, name| value.get(name));
    match (rest.is_empty(), wanted) {
        (true, Some(value)) => drop(table.insert((*first).into(), value.clone())),
        (true, None) => drop(table.shift_remove(*first)),
        (false, None) if !table.contains_key(*first) => {}
        (false, _) => copy_key(table.entry(*first).or_insert_with(|| Map::new().into()), &from[first], rest),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    /// Whatever its name and place.
    Test,
    /// It seems to serve tests, and may be product all the same. A new one is taken for product.
    Helper,
    /// Whatever its name, outside a project's own `tests`.
    Product,
    /// It is named like a test and is none, so only its place counts.
    Misnamed,
    Unclear,
}

pub(crate) enum Declared {
    /// A path without an extension, which stands for the module's file and for its folder.
    Module(String),
    /// A test only if it has fenced examples.
    Document(String),
}

/// Those of a tree, by what marks them. The root is empty.
#[derive(Default)]
pub(crate) struct Folders {
    pub projects: BTreeSet<String>,
    pub packages: BTreeSet<String>,
}
