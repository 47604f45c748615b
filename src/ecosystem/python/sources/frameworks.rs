//! Which files use a test framework, and which projects extend one.

use super::inline;
use crate::ecosystem::sources::is_named_as_a_mock;
use crate::ecosystem::tree::{TreeFiles, joined};
use crate::syntax::{Node, read_tree};
use crate::types::text::pattern;

/// By the syntax tree, since a product may write tests from a template.
pub(super) fn is_used_by(path: &str, text: &str) -> bool {
    if !pattern!(r"test|mock|hypothesis|\.assert[A-Z]").is_match(text) {
        return false;
    }
    let is_an_inherited_assertion = |callee: &str| {
        let found = pattern!(r"^\w+\.(assert[A-Z]\w*)$").captures(callee);
        found.is_some_and(|found| !text.contains(&format!("def {}(", &found[1])))
    };
    let is_an_import_of_one = |import: Node| {
        let of_mocks = pattern!(r"^(import|from) (unittest\.)?mock\b|^from unittest import mock$");
        if of_mocks.is_match(import.text()) {
            return is_named_as_a_mock(path);
        }
        pattern!(r"^(from |import ([\w.]+, *)*)(unittest|pytest\w*|hypothesis|testtools)\b").is_match(import.text())
    };
    let is_a_use = |node: Node| match node.kind() {
        "import_statement" | "import_from_statement" => is_an_import_of_one(node),
        "call" => is_an_inherited_assertion(node.field_text("function")),
        _ => false,
    };
    // A fixture may have a test's name.
    let has_inline_tests = || inline::tests(path, text).into_iter().any(|test| !text[test].contains("fixture"));
    read_tree(path, text, |root| !root.find_all(is_a_use).is_empty()).unwrap_or(false) && !has_inline_tests()
}

pub(super) fn is_a_plugin(folder: &str, base: TreeFiles<'_>) -> bool {
    let texts = ["pyproject.toml", "setup.py", "setup.cfg"].map(|name| base.text(&joined(folder, name)));
    texts.iter().any(|text| text.contains("pytest11") && pattern!(r"(?m)^[^#\n]*pytest11").is_match(text))
}
