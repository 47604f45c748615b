//! The parts of a source file that do nothing by themselves.

use std::ops::Range;

use super::code::{is_prose, is_quoted};
use super::node::{Node, read_tree};

const IMPORTS: [&str; 9] = [
    "import_statement",
    "import_from_statement",
    "future_import_statement",
    "import_declaration",
    "use_declaration",
    "extern_crate_declaration",
    "package_clause",
    "package_declaration",
    "preproc_include",
];

/// These look like prose, and tell a compiler or an interpreter something.
const DIRECTIVES: [&str; 10] = [
    "#!",
    "//go:",
    "// +build",
    "//export ",
    "/// <reference",
    "// @ts-",
    "# frozen_string",
    "# cython:",
    "\"use ",
    "'use ",
];

#[derive(Default)]
pub(crate) struct Asides {
    /// Comments and docstrings.
    pub prose: Vec<Range<usize>>,
    pub imports: Vec<Range<usize>>,
    /// The strings of several lines, in which even a blank one counts.
    pub long_strings: Vec<Range<usize>>,
}

impl Asides {
    pub fn of(path: &str, source: &str) -> Self {
        let read = |root: Node| {
            let mut asides = Self::default();
            for node in root.find_all(|node| is_prose(node) || is_import(node) || is_quoted(node)) {
                if is_import(node) {
                    asides.imports.push(node.range());
                } else if is_prose(node) && !DIRECTIVES.iter().any(|start| node.text().starts_with(start)) {
                    asides.prose.push(node.range());
                } else if is_quoted(node) && node.text().contains('\n') {
                    asides.long_strings.push(node.range());
                }
            }
            asides
        };
        read_tree(path, source, read).unwrap_or_else(|| Self::by_lines(source))
    }

    /// For a language with no grammar.
    fn by_lines(source: &str) -> Self {
        let mut asides = Self::default();
        let mut start = 0;
        for line in source.split_inclusive('\n') {
            let starts_with = |marks: &[&str]| marks.iter().any(|mark| line.trim_start().starts_with(mark));
            if starts_with(&["# ", "#\n", "//", "-- ", "/*", "* ", "*/"]) {
                asides.prose.push(start..start + line.len());
            } else if starts_with(&["import ", "use ", "require ", "require_once "]) {
                asides.imports.push(start..start + line.len());
            }
            start += line.len();
        }
        asides
    }
}

fn is_import(node: Node) -> bool {
    match node.kind() {
        "mod_item" => node.field("body").is_none(),
        "lexical_declaration" | "variable_declaration" => {
            node.children().iter().all(|part| part.field("value").is_some_and(is_require))
        }
        "call" => ["require", "require_relative"].contains(&node.field_text("method")),
        kind => IMPORTS.contains(&kind),
    }
}

fn is_require(value: Node) -> bool {
    value.field("object").unwrap_or(value).field_text("function") == "require"
}
