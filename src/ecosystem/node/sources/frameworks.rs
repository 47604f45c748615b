//! Which files use a test framework, and which packages extend one.

use crate::ecosystem::node::workspace::parse;
use crate::syntax::{Node, read_tree};
use crate::types::text::pattern;

/// By the syntax tree, since a product may show tests in its comments or write them from a template.
pub(super) fn is_used_by(path: &str, text: &str) -> bool {
    let may_be_used =
        pattern!(r"\b(jest|vi|vitest|chai|sinon|nock|expect|it|test|describe|testing|(before|after)(Each|All))\b");
    let is_a_use = |node: Node| match node.kind() {
        "import_statement" => is_a_framework(node.field_text("source")),
        "call_expression" => is_a_call_of_one(node),
        _ => false,
    };
    may_be_used.is_match(text) && read_tree(path, text, |root| !root.find_all(is_a_use).is_empty()).unwrap_or(false)
}

pub(super) fn is_extended_by(manifest: &str) -> bool {
    if !manifest.contains("peerDependencies") {
        return false;
    }
    let manifest = parse(manifest);
    let mut peers = manifest["peerDependencies"].as_object().into_iter().flat_map(|peers| peers.keys());
    peers.any(|name| is_a_framework(name))
}

fn is_a_framework(module: &str) -> bool {
    pattern!(r"^(node:test|jest|vitest|mocha|chai|sinon|nock|(@jest|@testing-library)/.+|@playwright/test)$")
        .is_match(module.trim_matches(['"', '\'']))
}

fn is_a_call_of_one(call: Node) -> bool {
    let callee = call.field_text("function");
    let arguments = call.field("arguments").map(Node::children).unwrap_or_default();
    let ends_with_a_function = arguments.last().is_some_and(|last| last.kind().contains("function"));
    let of_its_own = pattern!(
        r"(?xs)^(?: (?:jest|vi)\.(?:fn|mock|doMock|spyOn|stub\w+|useFakeTimers|setSystemTime|retryTimes)
        | expect\.(?:extend|add\w+) | expect\(.*\)\s*\.(?:to|not|resolves|rejects)[\w.\s]* | (?:it|test|describe)\.each )$"
    );
    match callee {
        "require" => arguments.first().is_some_and(|module| is_a_framework(module.text())),
        "beforeEach" | "afterEach" | "beforeAll" | "afterAll" => ends_with_a_function,
        "it" | "test" | "describe" => ends_with_a_function && arguments.len() == 2,
        _ => of_its_own.is_match(callee),
    }
}
