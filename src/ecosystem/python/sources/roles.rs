//! Python's tests and assertions.

use crate::ecosystem::sources::{Naming, Role, arguments, handler_fails};
use crate::syntax::Node;

pub(super) fn of(node: Node) -> Role {
    match node.kind() {
        "class_definition" => Role::Scope(node.field_text("name").into()),
        "function_definition" if is_redefined(node) => Role::ReplacedTest(node.field_text("name").into()),
        "function_definition" if is_test(node) => {
            Role::Test { name: node.field_text("name").into(), naming: Naming::Reported }
        }
        "function_definition" => Role::Helper(node.field_text("name")),
        "assert_statement" => Role::assertion(node, "assert", &[node.children().first().map_or("", |it| it.text())]),
        "raise_statement" if node.text().contains("AssertionError") => Role::Failure,
        "call" => call(node),
        "try_statement" if node.children().into_iter().any(hides_failures) => Role::Silencer,
        "with_statement" if node.children().first().is_some_and(|clause| suppresses(clause.text())) => Role::Silencer,
        _ => Role::Other,
    }
}

/// Of two tests with one name, only the later runs.
fn is_redefined(function: Node) -> bool {
    let name = function.field_text("name");
    let Some(block) = function.parent() else { return false };
    if !name.starts_with("test") || block.text().matches(&format!("def {name}(")).count() < 2 {
        return false;
    }
    let mut later = block.children().into_iter().filter(|other| other.range().start > function.range().start);
    later.any(|other| other.field("definition").unwrap_or(other).field_text("name") == name)
}

fn is_test(function: Node) -> bool {
    if !function.field_text("name").starts_with("test") {
        return false;
    }
    let around: Vec<Node> = std::iter::successors(function.parent(), |node| node.parent()).collect();
    let is_nested = around.iter().any(|node| node.kind() == "function_definition");
    let decorators = function.parent().into_iter().flat_map(Node::children).filter(|node| node.kind() == "decorator");
    let mut decorators = decorators.map(|decorator| decorator.text().split('(').next().unwrap_or_default());
    let is_value =
        decorators.any(|name| ["fixture", "property", "contextmanager"].iter().any(|end| name.ends_with(end)));
    let body = function.field_text("body");
    let asserts = body.contains("assert");
    let returns_value = body.lines().any(|line| line.trim_start().starts_with("return "));
    let class = around.iter().find(|node| node.kind() == "class_definition");
    let is_in_other_class = class.is_some_and(|class| {
        !class.field_text("name").contains("Test") && !class.field_text("superclasses").contains("Test")
    });
    !is_nested && !is_value && (asserts || !(returns_value || is_in_other_class))
}

fn call(node: Node) -> Role {
    let path = node.field_text("function");
    let callee = path.rsplit('.').next().unwrap_or(path);
    match callee {
        "fail" => Role::Failure,
        "raises" | "warns" | "deprecated_call" => Role::assertion(node, callee, &[]),
        _ if callee.trim_start_matches('_').starts_with("assert") || callee.starts_with("failUnless") => {
            Role::assertion(node, callee, &arguments(node))
        }
        _ => Role::Call(callee),
    }
}

fn hides_failures(clause: Node) -> bool {
    if clause.kind() != "except_clause" {
        return false;
    }
    let parts = clause.children();
    let Some((block, caught)) = parts.split_last() else { return false };
    (caught.is_empty() || caught.iter().any(|types| covers_failures(types.text()))) && !handler_fails(*block)
}

fn suppresses(clause: &str) -> bool {
    clause.split_once("suppress(").is_some_and(|(_, types)| covers_failures(types))
}

fn covers_failures(types: &str) -> bool {
    types
        .split(|c: char| !c.is_alphanumeric())
        .any(|name| matches!(name, "AssertionError" | "Exception" | "BaseException"))
}
