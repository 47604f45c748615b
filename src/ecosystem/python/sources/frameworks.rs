//! Which files use a test framework, and which projects extend one.

use super::inline;
use crate::ecosystem::sources::is_named_for_testing;
use crate::ecosystem::tree::{TreeFiles, joined};
use crate::syntax::{Node, read_tree};
use crate::types::text::pattern;

/// By the syntax tree, since a product may write tests from a template.
pub(super) fn is_used_by(path: &str, text: &str) -> bool {
    if !pattern!(r"test|mock|hypothesis|\.assert[A-Z]").is_match(text) {
        return false;
    }
    let of_unittest = pattern!(
        r"(?x)\.assert(?:Not)?(?:\w*Equals?|True|False|Is(?:Not)?(?:None|Instance|Subclass)?|In|Raises\w*|Warns\w*|Logs
        |Regex\w*|Greater|Less|Contains|Redirects|NumQueries|Template\w+|Form\w*Error)$"
    );
    // A product may have an `assertOpen` of its own.
    let is_an_assertion = |callee: &str| {
        of_unittest.is_match(callee) || (pattern!(r"\.assert[A-Z]\w*$").is_match(callee) && is_named_for_testing(path))
    };
    let is_an_import_of_one = |import: Node| {
        let of_mocks = pattern!(r"^(import|from) (unittest\.)?mock\b|^from unittest import mock$");
        if of_mocks.is_match(import.text()) {
            return is_named_for_testing(path);
        }
        pattern!(r"^(from |import ([\w.]+, *)*)(unittest|pytest\w*|hypothesis|testtools)\b").is_match(import.text())
    };
    let is_a_use = |node: Node| match node.kind() {
        "import_statement" | "import_from_statement" => is_an_import_of_one(node),
        "call" => is_an_assertion(node.field_text("function")),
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
