//! Tests that live in Rust source files: test items, and examples in documentation.

use std::ops::Range;

use super::items::{Item, Scope, parse};
use crate::ecosystem::sources::spliced;
use crate::syntax::{Node, read_tree};
use crate::types::text::pattern;

pub(super) fn may_have_tests(text: &str) -> bool {
    ["test", "quickcheck", "case!", "check!"].iter().any(|sign| text.contains(sign))
}

pub(super) fn graft(path: &str, code: &str, tests: &str) -> Option<String> {
    let may_have_examples = |text: &str| ["```", "~~~", "///    ", "//!    "].iter().any(|sign| text.contains(sign));
    if ![code, tests].into_iter().any(|text| may_have_tests(text) || may_have_examples(text)) {
        return None;
    }
    // The compiler may read what the parser cannot, so the file goes back whole.
    let (Some(own), Some(wanted)) = (parse(path, code), parse(path, tests)) else { return Some(tests.into()) };
    let mut graft = Graft { code, tests, edits: Vec::new() };
    graft.scope(&own, &wanted);
    if graft.edits.is_empty() { None } else { Some(spliced(code, graft.edits)) }
}

/// Those in a call such as `cfg_std! { … }`, where code may stand too.
pub(super) fn tests_in_macros(path: &str, text: &str) -> Vec<String> {
    if !text.contains("test]") && !text.contains("test(") {
        return Vec::new();
    }
    let grafted = parse(path, text).unwrap_or_default().test_ranges();
    let rest = spliced(text, grafted.into_iter().map(|range| (range, String::new())).collect());
    let is_a_mark = pattern!(r"(?s)\A\[(\w+::)*\w*test(\(.*\))?\]\z");
    let in_tree = |root: Node| {
        let calls = root.find_all(|node| node.kind() == "macro_invocation");
        let marks = calls.into_iter().flat_map(|call| call.find_all(|node| is_a_mark.is_match(node.text())));
        let body = |mark: Node<'_>| {
            let block = std::iter::successors(mark.next(), |node| node.next()).find(|it| it.text().starts_with('{'))?;
            let attributes = pattern!(r"(#\[.*\]\s*)*#\z").find(&rest[..mark.range().start])?;
            Some(rest[attributes.start()..block.range().end].lines().map(str::trim).collect())
        };
        marks.filter_map(body).collect()
    };
    read_tree(path, &rest, in_tree).unwrap_or_default()
}

/// What stands between two fences, in documentation that has one in a `doc` attribute or a block comment.
pub(super) fn examples_outside_line_comments(text: &str) -> Vec<String> {
    let heading = pattern!(concat!(
        r"(?m)(?:^[ \t]*(?://[/!].*|/\*[*!](?s:.*?)\*/",
        r##"|#!?\[(?:r#+"(?s:.*?)"#+|"(?:\\(?s:.)|[^"\\])*"|[^\]"])*\])[ \t\r]*\n?)+"##,
    ));
    let has_another_fence =
        |docs: &&str| docs.lines().any(|line| line.contains("```") && !line.trim_start().starts_with("//"));
    let is_rust = pattern!(r"\A(?:\W|rust|ignore|no_run|should_panic|compile_fail|edition)");
    let mut examples = Vec::new();
    for docs in heading.find_iter(text).map(|found| found.as_str()).filter(has_another_fence) {
        // Two attributes may open one example, each under its own condition, and then fences cannot be paired.
        let step = if pattern!(r"cfg_attr\([^\]]*```").is_match(docs) { 1 } else { 2 };
        let pieces = docs.rsplit_once("```").into_iter().flat_map(|(rest, _)| rest.split("```").skip(1).step_by(step));
        examples.extend(pieces.filter(|piece| is_rust.is_match(piece)).map(|it| it.split_whitespace().collect()));
    }
    examples
}

pub(super) fn examples(text: &str) -> Vec<String> {
    let docs = text
        .lines()
        .map(str::trim)
        .filter_map(|line| ["///", "//!", "#[doc ="].iter().find_map(|start| line.strip_prefix(start)));
    let mut examples: Vec<String> = Vec::new();
    let mut is_open = false;
    for line in docs.map(str::trim) {
        if line.starts_with("```") || line.starts_with("~~~") {
            is_open = !is_open;
            if is_open {
                examples.push(String::new());
            }
        }
        if is_open && let Some(example) = examples.last_mut() {
            example.extend([line, "\n"]);
        }
    }
    examples
}

struct Graft<'a> {
    code: &'a str,
    tests: &'a str,
    edits: Vec<(Range<usize>, String)>,
}

impl Graft<'_> {
    fn scope(&mut self, own: &Scope, wanted: &Scope) {
        self.docs(&own.docs, &wanted.docs, own.start);
        if tests_in(self.code, own) != tests_in(self.tests, wanted) {
            self.test_items(own, wanted);
        }
        for (index, item) in own.items.iter().enumerate().filter(|(_, item)| !item.is_test) {
            let twin = twin_of(index, own, wanted);
            self.docs(&item.docs, twin.map_or(&[], |twin| &twin.docs), item.range.start);
            if let Some(body) = &item.body {
                self.scope(body, twin.and_then(|twin| twin.body.as_ref()).unwrap_or(&Scope::default()));
            }
        }
    }

    /// Each wanted test goes after the item that it followed, because a macro must come before its uses.
    fn test_items(&mut self, own: &Scope, wanted: &Scope) {
        self.edits.extend(own.items.iter().filter(|item| item.is_test).map(|item| (item.range.clone(), String::new())));
        let mut place = own.start;
        for item in &wanted.items {
            let twin = own.items.iter().find(|own| own.key == item.key && !own.is_test);
            let text = format!("\n{}\n", &self.tests[item.range.clone()]);
            match twin {
                Some(twin) if !item.is_test => place = twin.range.end,
                None if !item.is_test => {}
                Some(twin) if twin.body.as_ref().is_some_and(|body| !body.test_ranges().is_empty()) => {
                    self.edits.push((twin.range.clone(), text));
                }
                // A test's helper has become part of the product.
                _ if own
                    .items
                    .iter()
                    .any(|it| !it.is_test && words_of(self.code, it) == words_of(self.tests, item)) => {}
                Some(twin) if !twin.is_conditional && !item.key.starts_with("impl") => {
                    self.edits.push((bare(self.code, twin), self.tests[bare(self.tests, item)].into()));
                }
                _ => self.edits.push((place..place, text)),
            }
        }
    }

    fn docs(&mut self, own: &[Range<usize>], wanted: &[Range<usize>], place: usize) {
        if example_lines(self.code, own) != example_lines(self.tests, wanted) {
            let lines: Vec<&str> = wanted.iter().map(|range| &self.tests[range.clone()]).collect();
            // An item that is left without documentation would not build under `deny(missing_docs)`.
            let is_inner = own.first().is_some_and(|range| self.code[range.start + 2..].starts_with('!'));
            let filler = if is_inner { "//! Untested." } else { "/// Untested." };
            let text = if lines.is_empty() { filler.into() } else { lines.join("\n") };
            self.edits.push((place..place, format!("\n{text}\n")));
            self.edits.extend(own.iter().map(|range| (range.clone(), String::new())));
        }
    }
}

/// The same item in `wanted`. Namesakes pair up in order, but blocks such as `impl` by the members that they share.
fn twin_of<'a>(index: usize, own: &Scope, wanted: &'a Scope) -> Option<&'a Item> {
    let item = &own.items[index];
    let is_namesake = |other: &&Item| other.key == item.key && !other.is_test;
    let overlap = |one: &Item, other: &Item| {
        let bodies = one.body.as_ref().zip(other.body.as_ref());
        bodies.is_some_and(|(one, other)| one.items.iter().any(|it| other.items.iter().any(|twin| twin.key == it.key)))
    };
    let earlier = own.items[..index].iter().filter(is_namesake).count();
    let in_order = wanted.items.iter().filter(is_namesake).nth(earlier);
    let by_members = in_order.into_iter().chain(wanted.items.iter().filter(is_namesake)).find(|it| overlap(item, it));
    by_members.or(in_order.filter(|twin| !own.items.iter().filter(is_namesake).any(|other| overlap(other, twin))))
}

/// The item without its comments, attributes and visibility.
fn bare(text: &str, item: &Item) -> Range<usize> {
    let start = pattern!(r"\A(?:\s|//.*|#\[.*?\]\s|pub\b(?:\([^)]*\))?)*").find(&text[item.range.clone()]);
    item.range.start + start.map_or(0, |found| found.end())..item.range.end
}

fn words_of<'a>(text: &'a str, item: &Item) -> Vec<&'a str> {
    text[bare(text, item)].split_whitespace().filter(|word| *word != "pub" && !word.starts_with("pub(")).collect()
}

fn tests_in(text: &str, scope: &Scope) -> String {
    scope.items.iter().filter(|item| item.is_test).flat_map(|item| [&text[item.range.clone()], "\n"]).collect()
}

/// The examples of a documentation comment, fences included, since `ignore` on one turns its test off.
fn example_lines<'a>(text: &'a str, docs: &[Range<usize>]) -> Vec<&'a str> {
    let lines = docs.iter().flat_map(|range| text[range.clone()].lines());
    let mut is_inside = false;
    let examples = lines.map(|line| line.trim_start().trim_start_matches(['/', '!', '*'])).filter(|line| {
        let is_fence = ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        is_inside ^= is_fence;
        is_inside || is_fence || line.starts_with("    ")
    });
    examples.collect()
}
