//! Tests that live in Rust source files: test items, the modules they declare, and examples in documentation.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::paths::{extension, joined, parts};
use super::rust_items::{Item, Scope, parse};
use super::{same_words, spliced};
use crate::types::text::pattern;

type Edits = Vec<(Range<usize>, String)>;

/// `code` with the tests of `tests` in place of its own, or `None` if they are the same.
pub(super) fn graft(code: &str, tests: &str) -> Option<String> {
    let mut graft = Graft { code, tests, edits: Vec::new() };
    let wanted = parse(tests)?;
    // The compiler may read what this cannot, and then its tests would go unchecked.
    let Some(own) = parse(code) else { return (!test_ranges(&wanted).is_empty()).then(|| tests.into()) };
    graft.scope(&own, &wanted);
    (!graft.edits.is_empty()).then(|| spliced(code, graft.edits))
}

pub(super) fn has_tests(path: &str, text: &str) -> bool {
    extension(path) == "rs" && parse(text).is_some_and(|file| !test_ranges(&file).is_empty())
}

/// What is built into the product.
pub(super) fn without_tests(text: &str) -> String {
    let ranges = parse(text).map(|file| test_ranges(&file)).unwrap_or_default();
    spliced(text, ranges.into_iter().map(|range| (range, String::new())).collect())
}

/// The modules that this file declares for tests alone, as paths without an extension.
pub(super) fn test_modules(path: &str, text: &str) -> Vec<String> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^((?:#\[.*\]\s*)*#\[cfg\((?:all\()?test\b.*\]\s*(?:#\[.*\]\s*)*)(?:pub\S*\s+)?mod\s+(\w+)\s*;")
    });
    let Some(stem) = path.strip_suffix(".rs") else { return Vec::new() };
    let (folder, name) = parts(stem);
    let own_folder = if matches!(name, "lib" | "main" | "mod") { folder } else { stem };
    let module =
        |found: regex::Captures| match found[1].split_once("#[path").and_then(|(_, rest)| rest.split('"').nth(1)) {
            Some(file) => joined(folder, file.trim_end_matches(".rs")),
            None => joined(own_folder, &found[2]),
        };
    DECLARATION.captures_iter(text).map(module).collect()
}

/// The files that this one takes its documentation from.
pub(super) fn included_documents(path: &str, text: &str) -> Vec<String> {
    static INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bdoc\s*=\s*include_str!\(\s*"([^"]+)""#));
    INCLUDE.captures_iter(text).map(|found| joined(parts(path).0, &found[1])).collect()
}

fn test_ranges(scope: &Scope) -> Vec<Range<usize>> {
    let within = |item: &Item| match &item.body {
        Some(body) => test_ranges(body),
        None => Vec::from_iter(item.is_test.then(|| item.range.clone())),
    };
    scope.items.iter().flat_map(within).collect()
}

struct Graft<'a> {
    code: &'a str,
    tests: &'a str,
    edits: Edits,
}

impl Graft<'_> {
    fn scope(&mut self, own: &Scope, wanted: &Scope) {
        self.docs(&own.docs, &wanted.docs, own.inside.start);
        if !same_words(&tests_in(self.code, own), &tests_in(self.tests, wanted)) {
            self.test_items(own, wanted);
        }
        for (index, item) in own.items.iter().enumerate().filter(|(_, item)| !item.is_test) {
            let is_namesake = |other: &&Item| other.key == item.key && !other.is_test;
            let earlier = own.items[..index].iter().filter(is_namesake).count();
            let twin = wanted.items.iter().filter(is_namesake).nth(earlier);
            self.docs(&item.docs, twin.map_or(&[], |twin| &twin.docs), item.range.start);
            if let Some(body) = &item.body {
                self.scope(body, twin.and_then(|twin| twin.body.as_ref()).unwrap_or(&Scope::default()));
            }
        }
    }

    /// Each wanted test goes after the item that it followed, because a macro must come before its uses.
    fn test_items(&mut self, own: &Scope, wanted: &Scope) {
        self.edits.extend(own.items.iter().filter(|item| item.is_test).map(|item| (item.range.clone(), String::new())));
        let mut place = own.inside.start;
        for item in &wanted.items {
            let twin = own.items.iter().find(|own| own.key == item.key && !own.is_test);
            let text = format!("\n{}\n", &self.tests[item.range.clone()]);
            match twin {
                Some(twin) if !item.is_test => place = twin.range.end,
                None if !item.is_test => {}
                Some(twin) if twin.body.as_ref().is_some_and(|body| !test_ranges(body).is_empty()) => {
                    self.edits.push((twin.range.clone(), text));
                }
                // A test's helper has become part of the product.
                Some(twin) if !twin.is_conditional && !item.key.starts_with("impl") => {}
                _ => self.edits.push((place..place, text)),
            }
        }
    }

    fn docs(&mut self, own: &[Range<usize>], wanted: &[Range<usize>], place: usize) {
        if examples(self.code, own) != examples(self.tests, wanted) {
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

fn tests_in(text: &str, scope: &Scope) -> String {
    scope.items.iter().filter(|item| item.is_test).flat_map(|item| [&text[item.range.clone()], "\n"]).collect()
}

/// The fenced lines of a documentation comment, fences included, since `ignore` on one turns its test off.
fn examples<'a>(text: &'a str, docs: &[Range<usize>]) -> Vec<&'a str> {
    let lines = docs.iter().flat_map(|range| text[range.clone()].lines());
    let mut is_inside = false;
    let fenced = lines.map(|line| line.trim_start_matches(['/', '!', '*', ' ', '\t']).trim_end()).filter(|line| {
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        is_inside ^= is_fence;
        is_inside || is_fence
    });
    fenced.collect()
}
