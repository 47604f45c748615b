//! Tests that live in Python source files: doctests, and test classes and functions beside the code.

use std::collections::BTreeMap;
use std::ops::Range;

use tree_sitter::{Node, Parser};

use super::{same_words, spliced};

/// A place in a file that holds a test, or where a docstring with one could go.
struct Slot {
    range: Range<usize>,
    /// What of it judges. Empty for a docstring without examples.
    test: String,
    /// What must follow a docstring that is put where there was none.
    separator: String,
}

/// `code` with the tests of `tests` in place of its own, or `None` if they are the same.
pub(super) fn graft(code: &str, tests: &str) -> Option<String> {
    if ![code, tests].iter().any(|text| text.contains(">>>") || text.contains("def test")) {
        return None;
    }
    let (own, wanted) = (slots(code)?, slots(tests)?);
    let mut edits = Vec::new();
    for (name, slot) in &own {
        match wanted.get(name).filter(|twin| !twin.test.is_empty()) {
            Some(twin) if same_words(&twin.test, &slot.test) => {}
            Some(twin) => edits.push((slot.range.clone(), format!("{}{}", &tests[twin.range.clone()], slot.separator))),
            None if slot.test.is_empty() => {}
            None => edits.push((slot.range.clone(), "''".into())),
        }
    }
    (!edits.is_empty()).then(|| spliced(code, edits))
}

/// By qualified name.
fn slots(text: &str) -> Option<BTreeMap<String, Slot>> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into()).ok()?;
    let tree = parser.parse(text, None)?;
    let (mut slots, mut blocks) = (BTreeMap::new(), vec![(String::new(), tree.root_node())]);
    while let Some((owner, block)) = blocks.pop() {
        let statements: Vec<Node> = block.named_children(&mut block.walk()).filter(|node| !node.is_extra()).collect();
        slots.extend(statements.first().map(|first| (format!("{owner}.__doc__"), docstring(text, *first))));
        for statement in statements {
            let definition = statement.child_by_field_name("definition").unwrap_or(statement);
            let field = |name| definition.child_by_field_name(name);
            let (Some(name), Some(body)) = (field("name"), field("body")) else { continue };
            let (name, source) = (&text[name.byte_range()], &text[statement.byte_range()]);
            let is_case = field("superclasses").is_some_and(|bases| text[bases.byte_range()].contains("TestCase"));
            let is_test =
                is_case || ((name.starts_with("test_") || name.starts_with("Test")) && source.contains("assert "));
            if owner.is_empty() && is_test && source.contains("def test") {
                let slot = Slot { range: statement.byte_range(), test: source.into(), separator: String::new() };
                slots.insert(name.into(), slot);
            } else {
                blocks.push((format!("{owner}.{name}"), body));
            }
        }
    }
    Some(slots)
}

fn docstring(text: &str, first: Node) -> Slot {
    let start = first.start_byte();
    if first.kind() == "expression_statement" && first.named_child(0).is_some_and(|value| value.kind() == "string") {
        let mut is_example = false;
        let examples = text[first.byte_range()].trim_end_matches(['"', '\'']).lines().filter(|line| {
            is_example = line.contains(">>>") || (is_example && !line.trim().is_empty());
            is_example
        });
        let test = examples.collect::<Vec<_>>().join("\n");
        return Slot { range: first.byte_range(), test, separator: String::new() };
    }
    let indent = text[..start].rsplit('\n').next().unwrap_or_default();
    let separator = if indent.trim().is_empty() { format!("\n{indent}") } else { "; ".into() };
    Slot { range: start..start, test: String::new(), separator }
}
