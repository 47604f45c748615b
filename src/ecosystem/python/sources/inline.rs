//! Tests that live in Python source files: doctests, and test classes and functions beside the code.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::ecosystem::sources::spliced;
use crate::syntax::{Node, read_tree};
use crate::types::text::{is_listed, pattern};

const DOCSTRING: &str = ".__doc__";
/// What a definition may stand in and keep its name.
const BRANCHES: &str = "if_statement elif_clause else_clause try_statement except_clause with_statement block";

/// A place in a file that holds a test, or where a docstring with one could go.
struct Slot {
    range: Range<usize>,
    /// What of it is a test. Empty for a docstring without examples.
    test: String,
    /// What must follow a docstring that is put where there was none.
    separator: String,
}

pub(super) fn graft(path: &str, code: &str, tests: &str) -> Option<String> {
    let may_have_tests = |text: &str| [">>>", "```py", "def test"].iter().any(|sign| text.contains(sign));
    if !path.ends_with(".py") || !(may_have_tests(code) || may_have_tests(tests)) {
        return None;
    }
    // The interpreter may read what the parser cannot, so the file goes back whole.
    let (Some(own), Some(wanted)) = (slots(path, code), slots(path, tests)) else { return Some(tests.into()) };
    let mut edits = Vec::new();
    for (name, slot) in &own {
        match wanted.get(name).filter(|twin| !twin.test.is_empty()) {
            Some(twin) if twin.test == slot.test => {}
            Some(twin) => edits.push((slot.range.clone(), format!("{}{}", &tests[twin.range.clone()], slot.separator))),
            None if slot.test.is_empty() => {}
            None => edits.push((slot.range.clone(), "''".into())),
        }
    }
    if edits.is_empty() { None } else { Some(spliced(code, edits)) }
}

pub(super) fn tests(path: &str, text: &str) -> Vec<Range<usize>> {
    if !text.contains("def test") {
        return Vec::new();
    }
    let slots = slots(path, text).into_iter().flatten();
    slots.filter(|(name, _)| !name.ends_with(DOCSTRING)).map(|(_, slot)| slot.range).collect()
}

pub(super) fn defines_only_tests(path: &str, text: &str) -> bool {
    let only_tests = |root: Node| {
        let statements =
            root.children().into_iter().map(|statement| statement.field("definition").unwrap_or(statement));
        let definitions: Vec<_> = statements.filter(|statement| statement.kind().ends_with("_definition")).collect();
        !definitions.is_empty() && definitions.into_iter().all(is_test)
    };
    read_tree(path, text, only_tests).unwrap_or(false)
}

pub(super) fn examples(text: &str) -> Vec<String> {
    let mut examples: Vec<String> = Vec::new();
    let mut is_open = false;
    let mut indent = "";
    for whole in text.lines() {
        let line = whole.trim();
        if !is_open && line.starts_with(">>>") {
            indent = &whole[..whole.len() - whole.trim_start().len()];
            examples.push(String::new());
            is_open = true;
        }
        is_open &= !matches!(line, "" | "\"\"\"" | "'''" | "```");
        if is_open && let Some(example) = examples.last_mut() {
            example.extend([whole.strip_prefix(indent).unwrap_or(line), "\n"]);
        }
        // After a prompt, quotes belong to the example and not to its docstring.
        is_open &=
            line.starts_with(">>>") || line.starts_with("... ") || !(line.ends_with("\"\"\"") || line.ends_with("'''"));
    }
    examples
}

/// By qualified name.
fn slots(path: &str, text: &str) -> Option<BTreeMap<String, Slot>> {
    read_tree(path, text, |root| {
        let mut slots = BTreeMap::new();
        let mut blocks = vec![(String::new(), root)];
        // Beside a sure test, one that asserts through a helper counts too.
        let mut definitions = root.children().into_iter().map(|it| it.field("definition").unwrap_or(it));
        let has_a_test = definitions.any(is_test);
        let is_named_so = |definition: Node| definition.field_text("name").starts_with("test_");
        while let Some((owner, block)) = blocks.pop() {
            let mut statements = block.children();
            if let Some(slot) = statements.first().map(|first| docstring(text, *first)) {
                // Of namesakes, such as overloads or a property and its setter, one has the examples.
                let name = format!("{owner}{DOCSTRING}");
                if slots.get(&name).is_none_or(|known: &Slot| known.test.is_empty() && !slot.test.is_empty()) {
                    slots.insert(name, slot);
                }
            }
            while let Some(statement) = statements.pop() {
                if is_listed(BRANCHES, statement.kind()) {
                    statements.extend(statement.children());
                }
                let definition = statement.field("definition").unwrap_or(statement);
                let (Some(name), Some(body)) = (definition.field("name"), definition.field("body")) else { continue };
                if owner.is_empty() && (is_test(definition) || (has_a_test && is_named_so(definition))) {
                    let slot =
                        Slot { range: statement.range(), test: statement.text().into(), separator: String::new() };
                    slots.insert(name.text().into(), slot);
                } else {
                    blocks.push((format!("{owner}.{}", name.text()), body));
                }
            }
        }
        slots
    })
}

fn is_test(definition: Node) -> bool {
    let is_case = definition.field_text("superclasses").contains("TestCase");
    let is_named = ["test_", "Test"].iter().any(|start| definition.field_text("name").starts_with(start));
    let asserts = pattern!(r"\bassert|\b(raises|warns|fail)\(").is_match(definition.text());
    let decorated = definition.parent().filter(|parent| parent.kind() == "decorated_definition");
    let is_fixture = decorated.is_some_and(|whole| pattern!(r"(?m)^@(pytest\.)?fixture\b").is_match(whole.text()));
    is_fixture || (definition.text().contains("def test") && (is_case || (is_named && asserts)))
}

fn docstring(text: &str, first: Node) -> Slot {
    if first.kind() == "expression_statement" && first.children().first().is_some_and(|value| value.kind() == "string")
    {
        let mut is_example = false;
        let examples = first.text().trim_end_matches(['"', '\'']).lines().filter(|line| {
            is_example = line.contains(">>>") || (is_example && !line.trim().is_empty());
            is_example
        });
        // Some of pytest's plugins run these too.
        let fenced = pattern!(r"(?s)```py.*?```").find_iter(first.text()).map(|block| block.as_str());
        let test = examples.chain(fenced).collect::<Vec<_>>().join("\n");
        return Slot { range: first.range(), test, separator: String::new() };
    }
    let start = first.range().start;
    let indent = text[..start].rsplit('\n').next().unwrap_or_default();
    let separator = if indent.trim().is_empty() { format!("\n{indent}") } else { "; ".into() };
    Slot { range: start..start, test: String::new(), separator }
}
