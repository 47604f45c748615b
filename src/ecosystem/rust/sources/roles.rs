//! Rust's tests and assertions.

use crate::ecosystem::sources::{Naming, Role};
use crate::syntax::Node;

pub(super) fn of(node: Node) -> Role {
    match node.kind() {
        "mod_item" => Role::Scope(node.field_text("name").into()),
        "impl_item" => Role::Scope(format!("{} {}", node.field_text("trait"), node.field_text("type"))),
        "function_item" if node.preceding("attribute_item").into_iter().any(declares_test) => {
            Role::Test { name: node.field_text("name").into(), naming: Naming::Reported }
        }
        "function_item" | "macro_definition" => Role::Helper(node.field_text("name")),
        "macro_invocation" => invocation(node, last_name(node.field_text("macro")), node.children().last().copied()),
        // A macro's body is only tokens, in which `assert!(…)` is a name, a sign and a group.
        "identifier" => match node.next() {
            Some(sign) if sign.kind() == "!" && node.parent().is_some_and(|it| it.kind() != "macro_invocation") => {
                invocation(node, node.text(), sign.next())
            }
            _ => Role::Other,
        },
        "call_expression" => match last_name(node.field_text("function").split("::<").next().unwrap_or_default()) {
            callee if callee.starts_with("assert") || callee == "unwrap_err" || callee == "expect_err" => {
                Role::assertion(node, callee, &[])
            }
            callee => Role::Call(callee),
        },
        _ => Role::Other,
    }
}

pub(super) fn declares_test(attribute: Node) -> bool {
    let path = attribute.text().trim_start_matches(['#', '[', ' ']).split(['(', ']']).next().unwrap_or_default();
    matches!(last_name(path), "test" | "rstest" | "test_case" | "quickcheck" | "proptest" | "wasm_bindgen_test")
}

fn last_name(path: &str) -> &str {
    path.rsplit([':', '.']).next().unwrap_or(path).trim()
}

fn invocation<'a>(node: Node, name: &'a str, group: Option<Node>) -> Role<'a> {
    if matches!(name, "panic" | "unreachable") {
        return Role::Failure;
    }
    if !name.contains("assert") {
        return Role::Call(name);
    }
    let mut operands = group.map(operands).unwrap_or_default();
    // What follows is the message.
    operands.truncate(if name == "assert" { 1 } else { 2 });
    Role::assertion(node, name, &operands)
}

fn operands(group: Node<'_>) -> Vec<&str> {
    let tokens = group.tokens();
    let [_, inner @ .., _] = tokens.as_slice() else { return Vec::new() };
    let start = group.range().start;
    let text = |run: &[Node]| group.text().get(run.first()?.range().start - start..run.last()?.range().end - start);
    inner.split(|token| token.kind() == ",").filter_map(text).collect()
}
