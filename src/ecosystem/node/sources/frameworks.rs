//! Which files use a test framework, and which packages extend one.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::ecosystem::node::workspace::parse;
use crate::ecosystem::sources::{argument_nodes, arguments, is_named_for_testing};
use crate::syntax::{Node, read_tree};
use crate::types::text::{is_listed, pattern};

const FRAMEWORKS: &str = "node:test jest vitest mocha chai @jest/globals @playwright/test";

/// By the syntax tree, since a product may show tests in its comments or write them from a template.
pub(super) fn is_used_by(path: &str, text: &str) -> bool {
    let is_a_framework = |module: &str| {
        let name = module.trim_matches(['"', '\'']);
        is_listed(FRAMEWORKS, name)
            || name.starts_with("@testing-library/")
            || (is_listed("sinon nock msw msw/node", name) && is_named_for_testing(path))
    };
    let declared = LazyLock::new(|| declared_names(text));
    let is_a_use = |node: Node| match node.kind() {
        "import_statement" => is_a_framework(node.field_text("source")),
        "call_expression" if node.field_text("function") == "require" => {
            arguments(node).first().is_some_and(|module| is_a_framework(module))
        }
        "call_expression" => is_a_call_of_one(node) && !declared.contains(node.field_text("function")),
        "member_expression" => is_an_expectation(node),
        _ => false,
    };
    read_tree(path, text, |root| !root.find_all(is_a_use).is_empty()).unwrap_or(false)
}

pub(super) fn is_extended_by(manifest: &str) -> bool {
    manifest.contains("peerDependencies") && {
        let peers = &parse(manifest)["peerDependencies"];
        FRAMEWORKS.split(' ').any(|name| peers[name].is_string())
    }
}

fn is_a_call_of_one(call: Node) -> bool {
    let has_a_function_at =
        |place: usize| argument_nodes(call).get(place).is_some_and(|it| it.kind().contains("function"));
    let of_its_own = pattern!(
        r"(?x)^(?: (?:jest|vi)\.(?:fn|mock|doMock|spyOn|stub\w+|useFakeTimers|setSystemTime|retryTimes)
        | expect\.(?:extend|add\w+) | (?:it|test|describe)\.(?:each|concurrent|skipIf|runIf) )$"
    );
    match call.field_text("function") {
        "before" | "after" | "beforeEach" | "afterEach" | "beforeAll" | "afterAll" => has_a_function_at(0),
        "it" | "test" | "describe" => has_a_function_at(1),
        callee => of_its_own.is_match(callee),
    }
}

/// The framework's names are global, unless it is imported.
fn declared_names(text: &str) -> BTreeSet<&str> {
    let declaration = pattern!(r"(?m)\b(?:function|const|let|var) +(\w+)|^(?:import|const) *\{([^}]*)");
    let lists = declaration.captures_iter(text).map(|found| found.extract::<1>().1[0]);
    lists.flat_map(|list| pattern!(r"\w+").find_iter(list)).map(|word| word.as_str()).collect()
}

/// A parser's own `expect` has no matcher after it.
fn is_an_expectation(member: Node) -> bool {
    member
        .field("object")
        .is_some_and(|object| is_listed("expect expect.soft expect.poll", object.field_text("function")))
        && pattern!("^(to|not$|resolves$|rejects$)").is_match(member.field_text("property"))
}
