//! The marks that skip a test, or expect it to fail.

use std::ops::Range;

use regex::Regex;

use crate::syntax::{Node, read_tree};
use crate::types::text::pattern;

/// One of them, and the text that has no effect in its place.
pub(crate) struct Mark {
    pub range: Range<usize>,
    pub blank: String,
}

/// Each match of `start`, with the arguments that follow it. `blank` may use its groups.
pub(in crate::ecosystem) fn calls(text: &str, start: &Regex, blank: &str) -> Vec<Mark> {
    let mut marks = words(text, start, blank);
    for Mark { range, .. } in &mut marks {
        range.end += length_of_arguments(&text[range.end..]);
    }
    marks
}

/// The [`calls`] that skip a test always or on some machines, each with the `return` that follows. Under any other
/// condition a skip may be what the test checks, and has to stay.
pub(in crate::ecosystem) fn skips(path: &str, text: &str, start: &Regex, blank: &str) -> Vec<Mark> {
    let mut marks = calls(text, start, blank);
    if !marks.is_empty() {
        let unconditional = |root: Node<'_>| marks.extract_if(.., |mark| !may_hang_on_a_result(root, mark)).collect();
        marks = read_tree(path, text, unconditional).unwrap_or_default();
    }
    for Mark { range, .. } in &mut marks {
        range.end += pattern!(r"\A;?\s*return\b").find(&text[range.end..]).map_or(0, |found| found.end());
    }
    marks
}

/// Whether a condition that does not ask about the machine leads to it, or lets the test return before it.
fn may_hang_on_a_result(root: Node<'_>, mark: &Mark) -> bool {
    let is_of_the_machine = |node: Node<'_>| {
        pattern!(r"\b(os|sys|runtime|platform|process|testing)\.").is_match(node.field_text("condition"))
    };
    let is_a_branch = pattern!(r"^(el)?if_|except|catch|switch|match_|select_|conditional|ternary|binary|boolean");
    let is_a_function = |node: &Node<'_>| pattern!("func|method|lambda").is_match(node.kind());
    let returns_earlier = |node: Node<'_>| {
        let earlier = node.children().into_iter().filter(|it| it.range().end <= mark.range.start);
        let mut branches = earlier.filter(|it| is_a_branch.is_match(it.kind()) || it.kind() == "try_statement");
        branches.any(|it| !is_of_the_machine(it) && pattern!(r"\breturn\b").is_match(it.text()))
    };
    let mut around = std::iter::successors(root.smallest_around(mark.range.start), |node| node.parent())
        .take_while(|node| !is_a_function(node));
    around.any(|node| (is_a_branch.is_match(node.kind()) && !is_of_the_machine(node)) || returns_earlier(node))
}

/// Each match of `pattern`. `blank` may use its groups.
pub(in crate::ecosystem) fn words(text: &str, pattern: &Regex, blank: &str) -> Vec<Mark> {
    let mark = |found: regex::Captures<'_>| {
        let mut text = String::new();
        found.expand(blank, &mut text);
        Mark { range: found.get_match().range(), blank: text }
    };
    pattern.captures_iter(text).map(mark).collect()
}

/// Nothing, unless `text` starts with a parenthesis that closes.
fn length_of_arguments(text: &str) -> usize {
    let piece = pattern!(r#"[()]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`"#);
    let mut depth = 0;
    for found in piece.find_iter(text).take_while(|_| text.starts_with('(')) {
        match found.as_str() {
            "(" => depth += 1,
            ")" if depth == 1 => return found.end(),
            ")" => depth -= 1,
            _ => {}
        }
    }
    0
}
