//! The items of a Rust file. Tree-sitter reads them, as it goes on where `syn` gives up: on old or unstable syntax.

use std::ops::Range;

use super::roles::declares_test;
use crate::ecosystem::tree::joined;
use crate::syntax::{Node, read_tree};
use crate::types::text::pattern;

const MAX_DEPTH: usize = 16;

/// A file, an inline module, or an `impl` or `trait` block.
#[derive(Default)]
pub(super) struct Scope {
    /// The `//!` comments.
    pub docs: Vec<Range<usize>>,
    /// Where an item can go first, after the inner attributes.
    pub start: usize,
    /// Whether it starts with `#![cfg(test)]`.
    pub is_test: bool,
    pub items: Vec<Item>,
}

pub(super) struct Item {
    /// What finds the same item in another version of the file.
    pub key: String,
    /// Attributes included.
    pub range: Range<usize>,
    pub docs: Vec<Range<usize>>,
    pub is_test: bool,
    pub is_conditional: bool,
    pub body: Option<Scope>,
    module: Option<Module>,
}

enum Module {
    Inline(String),
    InFile(String),
    /// Declared with `#[path]`.
    AtPath(String),
}

pub(super) fn parse(path: &str, text: &str) -> Option<Scope> {
    read_tree(path, text, |root| scope(root, &mut Vec::new(), 0))
}

impl Scope {
    pub fn test_ranges(&self) -> Vec<Range<usize>> {
        let within = |item: &Item| match &item.body {
            Some(body) => body.test_ranges(),
            None if item.is_test => vec![item.range.clone()],
            None => Vec::new(),
        };
        self.items.iter().flat_map(within).collect()
    }

    /// The modules that are declared for tests alone, as paths without an extension.
    pub fn test_modules(&self, file_folder: &str, own_folder: &str) -> Vec<String> {
        let within = |item: &Item| match (&item.module, &item.body) {
            (Some(Module::Inline(name)), Some(body)) => {
                let folder = joined(own_folder, name);
                body.test_modules(&folder, &folder)
            }
            // The root of a crate may have any name, and its modules lie beside it.
            (Some(Module::InFile(name)), _) if item.is_test && name == "tests" && file_folder != own_folder => {
                vec![joined(own_folder, name), joined(file_folder, name)]
            }
            (Some(Module::InFile(name)), _) if item.is_test || self.is_test => vec![joined(own_folder, name)],
            (Some(Module::AtPath(file)), _) if item.is_test || self.is_test => {
                vec![joined(file_folder, file.trim_end_matches(".rs"))]
            }
            _ => Vec::new(),
        };
        self.items.iter().flat_map(within).collect()
    }
}

/// `test_macros` are the macros seen so far that expand to tests.
fn scope<'a>(block: Node<'a>, test_macros: &mut Vec<&'a str>, depth: usize) -> Scope {
    let mut found = Scope::default();
    // The attributes and documentation of the next item.
    let mut heading = Vec::new();
    let parts = block.find_all(|node| node != block && node.kind() != "ERROR");
    for (index, node) in parts.into_iter().enumerate() {
        match node.kind() {
            "{" if index == 0 => found.start = node.range().end,
            "}" => {}
            "shebang" | "inner_attribute_item" => {
                found.start = node.range().end;
                found.is_test |= is_only_for_tests(node);
            }
            "attribute_item" => heading.push(node),
            _ if node.is_comment() && node.field("inner").is_some() => {
                found.start = trimmed(node).end;
                found.docs.push(trimmed(node));
            }
            _ if node.is_comment() && node.field("outer").is_some() => heading.push(node),
            _ if node.is_comment() => {}
            // That of `name!(…);`.
            "empty_statement" if let Some(last) = found.items.last_mut() => last.range.end = node.range().end,
            _ => found.items.push(item(node, &std::mem::take(&mut heading), test_macros, depth)),
        }
    }
    found
}

fn item<'a>(node: Node<'a>, heading: &[Node], test_macros: &mut Vec<&'a str>, depth: usize) -> Item {
    let (docs, attributes): (Vec<Node>, Vec<Node>) = heading.iter().partition(|node| node.is_comment());
    let attribute = |start: &str| attributes.iter().find(|attribute| attribute.text().starts_with(start));
    let name = node.field_text("name");
    let is_test_macro = node.kind() == "macro_definition"
        && attribute("#[macro_export").is_none()
        && node.text().lines().any(|line| line.trim_start().starts_with("#[test]"));
    if is_test_macro {
        test_macros.push(name);
    }
    let invoked = match node.kind() {
        "expression_statement" => node.children().first().map_or("", |inner| inner.field_text("macro")),
        _ => node.field_text("macro"),
    };
    let block = node.field("body").filter(|body| body.kind() == "declaration_list");
    let inner_attributes = block.into_iter().flat_map(Node::children).filter(|it| it.kind() == "inner_attribute_item");
    // One that fuzzers or other crates' tests may use too.
    let serves_tests = attribute("#[cfg(any(").is_some_and(|condition| {
        let is_named_so = pattern!(r"^test(s|ing|_?(utils?|helpers?|support))?$|_tests?$").is_match(name);
        let has_a_feature_for_tests = pattern!(r#"feature *= *"_*test"#).is_match(condition.text());
        pattern!(r"any\((.*, *)?test *[,)]").is_match(condition.text())
            && ((node.kind() == "mod_item" && is_named_so)
                || (node.kind() == "function_item" && has_a_feature_for_tests && node.text().contains("assert")))
    });
    let is_test = is_test_macro
        || serves_tests
        || test_macros.contains(&invoked)
        || is_named_for_tests(invoked)
        || attributes.iter().any(|attribute| declares_test(*attribute))
        || attributes.iter().copied().chain(inner_attributes).any(is_only_for_tests);
    let body = match block {
        Some(block) if !is_test && depth < MAX_DEPTH => Some(scope(block, test_macros, depth + 1)),
        _ => None,
    };
    let has_a_folder_of_tests = || is_test && pattern!(r"\bmod\s+\w+\s*;").is_match(node.text());
    let module = match attribute("#[path").and_then(|path| path.text().split('"').nth(1)) {
        _ if node.kind() != "mod_item" => None,
        _ if block.is_some() && !has_a_folder_of_tests() => Some(Module::Inline(name.into())),
        Some(file) => Some(Module::AtPath(file.into())),
        None => Some(Module::InFile(name.into())),
    };
    Item {
        key: key(node),
        range: heading.first().map_or(node.range().start, |first| first.range().start)..node.range().end,
        docs: docs.into_iter().map(trimmed).collect(),
        is_test,
        is_conditional: attribute("#[cfg(").is_some(),
        body,
        module,
    }
}

fn key(node: Node) -> String {
    match node.field("name") {
        Some(name) => format!("{} {}", node.kind().replace("_signature", ""), name.text()),
        None if node.kind() == "impl_item" => format!("impl {} {}", node.field_text("trait"), node.field_text("type")),
        None => node.text().split_whitespace().collect(),
    }
}

/// For a macro that another file or crate defines.
fn is_named_for_tests(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with("cfg_")
        && pattern!(r"(^|[_:])tests?(_|$)|^(proptest|case|check)$").is_match(name)
}

fn is_only_for_tests(attribute: Node) -> bool {
    let written: String = attribute.text().split_whitespace().collect();
    let Some(condition) = written.trim_start_matches(['#', '!']).strip_prefix("[cfg(") else { return false };
    let is_wider = condition.contains("not(test") || condition.starts_with("any(") || condition.starts_with("not(");
    !is_wider && condition.split(['(', ')', ',']).any(|word| matches!(word, "test" | "doctest"))
}

/// A line comment's node holds the line's end.
fn trimmed(comment: Node) -> Range<usize> {
    comment.range().start..comment.range().start + comment.text().trim_end().len()
}
