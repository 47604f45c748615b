//! An outline by a tree-sitter grammar. The grammars name their nodes alike, so one table serves them all.

use std::collections::HashSet;
use std::time::Duration;

use tree_sitter::{Language, Node, Tree};

use super::{Chunk, Definition, Outline};
use crate::syntax::grammar;

const MOST_TIME: Duration = Duration::from_secs(5);
const MOST_SCOPES: usize = 8;
const MOST_NAME_BYTES: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Function,
    Class,
    /// It adds to a class that is defined elsewhere.
    Extension,
    Value,
}

struct Scope {
    end_byte: usize,
    symbol: String,
    is_function: bool,
}

pub(super) fn read(language: impl Into<Language>, text: &str) -> Option<Outline> {
    grammar::with_tree(&language.into(), text, MOST_TIME, |tree| walk(tree, text))
}

fn walk(tree: &Tree, text: &str) -> Outline {
    let mut outline = Outline::default();
    let mut cursor = tree.walk();
    let mut scopes = Vec::<Scope>::new();
    let mut defining = HashSet::new();
    let spelling = |node: Node| text.get(node.byte_range()).filter(|name| (1..MOST_NAME_BYTES).contains(&name.len()));
    loop {
        let node = cursor.node();
        let kind = if node.is_named() { node.kind() } else { "" };
        if is_name(kind) && node.child_count() == 0 {
            if !defining.remove(&node.start_byte()) {
                outline.uses.extend(spelling(node).map(|name| (name.into(), node.start_position().row)));
            }
        } else if kind == "command_name" {
            outline.uses.extend(spelling(node).map(|name| (name.into(), node.start_position().row)));
        } else if let Some(role) = role(kind, node) {
            while scopes.pop_if(|scope| scope.end_byte <= node.start_byte()).is_some() {}
            let is_local = scopes.last().is_some_and(|scope| scope.is_function);
            if !(is_local && role == Role::Value)
                && let Some(name_node) = name_of(node, role)
                && let Some(name) = spelling(name_node)
            {
                let scope = receiver(node).and_then(spelling).or(scopes.last().map(|scope| &*scope.symbol));
                let symbol = scope.map_or_else(|| name.into(), |scope| format!("{scope}.{name}"));
                if role != Role::Extension {
                    let scope = scope.unwrap_or_default().into();
                    let line = name_node.start_position().row;
                    outline.definitions.push(Definition { name: name.into(), scope, line });
                    defining.insert(name_node.start_byte());
                }
                if role != Role::Value && !is_local && scopes.len() < MOST_SCOPES {
                    let lines = node.start_position().row..node.end_position().row + 1;
                    outline.blocks.push(Chunk { lines, symbol: Some(symbol.clone()) });
                    scopes.push(Scope { end_byte: node.end_byte(), symbol, is_function: role == Role::Function });
                }
            }
        }
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return outline;
                }
            }
        }
    }
}

fn is_name(kind: &str) -> bool {
    kind.ends_with("identifier")
        || matches!(kind, "constant" | "variable_name" | "shorthand_property_identifier_pattern")
}

fn role(kind: &str, node: Node) -> Option<Role> {
    let value_is = |kinds: &[&str]| {
        let value = node.child_by_field_name("value").or_else(|| node.child_by_field_name("right"));
        value.is_some_and(|value| kinds.contains(&value.kind()))
    };
    let holds_function = || value_is(&["arrow_function", "function_expression", "generator_function"]);
    Some(match kind {
        "function_definition" | "function_item" | "function_declaration" | "generator_function_declaration" => {
            Role::Function
        }
        "method" | "singleton_method" | "method_definition" | "method_declaration" | "constructor_declaration" => {
            Role::Function
        }
        "macro_definition" => Role::Function,
        "class" | "class_definition" | "class_declaration" | "abstract_class_declaration" | "module" => Role::Class,
        "interface_declaration" | "enum_declaration" | "record_declaration" | "type_spec" => Role::Class,
        "struct_item" | "enum_item" | "union_item" | "trait_item" | "mod_item" | "internal_module" => Role::Class,
        "class_specifier" | "struct_specifier" | "union_specifier" | "enum_specifier" => {
            node.child_by_field_name("body").map(|_| Role::Class)?
        }
        "impl_item" => Role::Extension,
        "assignment_expression" | "pair" => holds_function().then_some(Role::Function)?,
        "variable_declarator" | "field_definition" | "public_field_definition" => {
            if holds_function() {
                Role::Function
            } else {
                Role::Value
            }
        }
        "assignment" | "variable_assignment" | "const_item" | "static_item" | "const_spec" | "var_spec" => Role::Value,
        "type_item" | "type_alias" | "type_alias_declaration" | "type_definition" | "alias_declaration" => Role::Value,
        "enum_variant" | "enumerator" | "enum_constant" | "field_declaration" | "init_declarator" => Role::Value,
        "function_signature_item" | "method_signature" | "abstract_method_signature" | "method_elem" => Role::Value,
        "property_signature" | "preproc_def" | "preproc_function_def" => Role::Value,
        _ => return None,
    })
}

/// The name may lie some levels down, as in C's `char *name(void)`.
fn name_of(mut node: Node, role: Role) -> Option<Node> {
    let fields: &[&str] = match role {
        Role::Extension => &["name", "type"],
        Role::Value => &["name", "declarator", "left", "property"],
        Role::Function | Role::Class => &["name", "declarator", "left", "property", "key"],
    };
    for _ in 0..MOST_SCOPES {
        node = match node.kind() {
            "reference_declarator" => node.named_child(0)?,
            _ => fields.iter().find_map(|field| node.child_by_field_name(field))?,
        };
        if node.child_count() == 0 {
            return (is_name(node.kind()) || node.kind() == "word").then_some(node);
        }
    }
    None
}

/// The type that a Go method belongs to.
fn receiver(node: Node) -> Option<Node> {
    let kind = node.child_by_field_name("receiver")?.named_child(0)?.child_by_field_name("type")?;
    std::iter::successors(Some(kind), |kind| kind.named_child(0)).take(MOST_SCOPES).last()
}
