//! The tests and assertions of JavaScript and TypeScript.

use crate::ecosystem::sources::{Naming, Role, arguments, handler_fails};
use crate::syntax::Node;
use crate::types::text::is_listed;

/// Those of `node:assert`, which are often imported by name.
const ASSERTIONS: &str = "ok equal notEqual strictEqual notStrictEqual deepEqual notDeepEqual deepStrictEqual \
    notDeepStrictEqual throws doesNotThrow rejects doesNotReject ifError";
/// The methods of a test's context that assert nothing.
const CONTEXT_METHODS: &str = "test end plan pass skip todo log comment diagnostic teardown timeout setTimeout on mock \
    before after beforeEach afterEach context";
const MODIFIERS: &str = "only skip todo concurrent serial sequential failing fails skipIf runIf each for";

pub(super) fn of(node: Node) -> Role {
    match node.kind() {
        "function_declaration" | "method_definition" => Role::Helper(node.field_text("name")),
        "pair" if node.field("value").is_some_and(is_function) => Role::Helper(node.field_text("key")),
        // As in `exports.check = () => {}`.
        "assignment_expression" if node.field("right").is_some_and(is_function) => {
            Role::Helper(node.field_text("left").rsplit('.').next().unwrap_or_default())
        }
        "variable_declarator" if node.field("value").is_some_and(is_function) => Role::Helper(node.field_text("name")),
        "call_expression" => declaration(node).unwrap_or_else(|| call(node)),
        "member_expression" if node.field_text("property") == "should" => Role::assertion(chain(node), "should", &[]),
        "throw_statement" if node.parent().is_some_and(is_branch) => Role::Failure,
        "try_statement" if node.field("handler").is_some_and(|handler| !handler_fails(handler)) => Role::Silencer,
        _ => Role::Other,
    }
}

fn is_function(node: Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function")
}

/// A `throw` that no `if` guards is a stub's, and no check.
fn is_branch(node: Node) -> bool {
    node.kind() == "if_statement" || node.parent().is_some_and(|parent| parent.kind() == "if_statement")
}

/// A test or a group of tests, as in `it.skip('title', () => {})`.
fn declaration(call: Node) -> Option<Role> {
    let callee = call.field_text("function").split(['(', '`']).next()?;
    let mut names = callee.split('.').skip_while(|name| matches!(*name, "t" | "tap" | "Deno"));
    let first = names.next()?;
    let modifiers: Vec<&str> = names.collect();
    let arguments = call.field("arguments")?.children();
    let title = arguments.first()?;
    let is_string = matches!(title.kind(), "string" | "template_string");
    let has_body = arguments[1..].iter().any(|argument| is_function(*argument));
    if !(is_string || has_body) || !modifiers.iter().all(|modifier| is_listed(MODIFIERS, modifier)) {
        return None;
    }
    let written = if is_string { title.text().get(1..title.text().len() - 1)? } else { title.text() };
    let name = written.trim().replace("\\'", "'").replace("\\\"", "\"");
    let is_templated = modifiers.iter().any(|modifier| matches!(*modifier, "each" | "for")) || name.contains("${");
    let is_literal = is_string && !is_templated && !name.is_empty() && !name.contains(['\\', '\n']);
    let naming = if is_literal { Naming::Reported } else { Naming::Computed };
    // A title alone makes a test only as a statement, since `test` is a common name for a function.
    let has_more = arguments.len() > 1 || call.parent().is_some_and(|parent| parent.kind() == "expression_statement");
    match first {
        "describe" | "xdescribe" | "suite" | "context" => Some(Role::Scope(name)),
        "it" | "xit" | "fit" | "specify" => Some(Role::Test { name, naming }),
        "test" | "xtest" if has_more => Some(Role::Test { name, naming }),
        _ => None,
    }
}

fn call(node: Node) -> Role {
    let Some(function) = node.field("function") else { return Role::Other };
    let callee = function.field("property").unwrap_or(function).text();
    let owner = function.field_text("object");
    let is_asserter =
        owner.split('.').any(|name| name == "assert") || (owner == "t" && !is_listed(CONTEXT_METHODS, callee));
    if callee == "expect" && matches!(owner, "" | "chai") {
        // Without a matcher, nothing is asserted.
        let whole = chain(node);
        if whole == node {
            return Role::Other;
        }
        Role::assertion(whole, callee, &[arguments(node), arguments(whole)].concat())
    } else if callee == "fail" {
        Role::Failure
    } else if is_asserter
        || callee.starts_with("assert")
        || callee.starts_with("expect")
        || is_listed(ASSERTIONS, callee)
    {
        Role::assertion(node, callee, &arguments(node))
    } else {
        Role::Call(callee)
    }
}

/// The whole of `start.a.b(c)`.
fn chain(start: Node) -> Node {
    let mut whole = start;
    while let Some(parent) = whole.parent()
        && [parent.field("object"), parent.field("function")].contains(&Some(whole))
    {
        whole = parent;
    }
    whole
}
