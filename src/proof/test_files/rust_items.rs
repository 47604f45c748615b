//! The items of a Rust file. Tokens are enough to find them, and need no stack however deep the code nests.

use std::ops::Range;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

const MAX_DEPTH: usize = 16;

/// A file, an inline module, or an `impl` or `trait` block.
#[derive(Default)]
pub(super) struct Scope {
    /// The range of the `//!` comments.
    pub docs: Vec<Range<usize>>,
    /// Where an item can go first, after the inner attributes, and last.
    pub inside: Range<usize>,
    pub items: Vec<Item>,
}

pub(super) struct Item {
    /// What finds the same item in another version of the file, such as `fn total`.
    pub key: String,
    /// Attributes included.
    pub range: Range<usize>,
    pub docs: Vec<Range<usize>>,
    pub is_test: bool,
    pub is_conditional: bool,
    pub body: Option<Scope>,
}

pub(super) fn parse(text: &str) -> Option<Scope> {
    Some(scope(text, text.parse().ok()?, 0..text.len(), &mut Vec::new(), 0))
}

/// `test_macros` are the macros seen so far that expand to tests.
fn scope(text: &str, tokens: TokenStream, inside: Range<usize>, test_macros: &mut Vec<String>, depth: usize) -> Scope {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut found = Scope { inside, ..Scope::default() };
    let mut rest = tokens.as_slice();
    while let [hash, bang, TokenTree::Group(attribute), after @ ..] = rest
        && is_sign(hash, '#')
        && is_sign(bang, '!')
    {
        let range = hash.span().byte_range().start..attribute.span().byte_range().end;
        found.inside.start = range.end;
        found.docs.extend(text[range.clone()].starts_with('/').then_some(range));
        rest = after;
    }
    while let Some(first) = rest.first() {
        let (mut docs, mut attributes) = (Vec::new(), Vec::new());
        while let [hash, TokenTree::Group(attribute), after @ ..] = rest
            && is_sign(hash, '#')
            && !after.is_empty()
        {
            let range = attribute.span().byte_range();
            match &text[range.clone()] {
                comment if comment.starts_with('/') => docs.push(range),
                written => attributes.push(written.split_whitespace().collect::<String>()),
            }
            rest = after;
        }
        let (own, after) = rest.split_at(length(rest));
        rest = after;
        let last = &own[own.len() - 1];
        let range = first.span().byte_range().start..last.span().byte_range().end;
        let key = key(text, own);
        let is_test = attributes.iter().any(|attribute| marks_test(attribute))
            || is_test_macro(&key, &text[range.clone()], test_macros);
        let has_items = matches!(key.split([' ', '<']).next(), Some("mod" | "impl" | "trait"));
        let body = braces(last).filter(|_| has_items && !is_test && depth < MAX_DEPTH).map(|group| {
            let inside = group.span_open().byte_range().end..group.span_close().byte_range().start;
            scope(text, group.stream(), inside, test_macros, depth + 1)
        });
        let is_conditional = attributes.iter().any(|attribute| attribute.starts_with("[cfg("));
        found.items.push(Item { key, range, docs, is_test, is_conditional, body });
    }
    found
}

/// The number of tokens in the item that starts here.
fn length(tokens: &[TokenTree]) -> usize {
    let (mut in_value, mut is_function) = (false, false);
    let end = tokens.iter().position(|token| {
        if let TokenTree::Ident(word) = token {
            in_value |= ["use", "const", "static", "type"].iter().any(|kind| word == kind) && !is_function;
            if ["fn", "impl", "struct", "enum", "trait"].iter().any(|kind| word == kind) {
                is_function = true;
            }
        }
        is_sign(token, ';') || (braces(token).is_some() && (is_function || !in_value))
    });
    end.map_or(tokens.len(), |end| end + 1)
}

fn key(text: &str, tokens: &[TokenTree]) -> String {
    const NAMED: [&str; 9] = ["fn", "mod", "struct", "enum", "union", "trait", "type", "static", "const"];
    let words: Vec<&str> = tokens.iter().map(|token| &text[token.span().byte_range()]).collect();
    let start = words.iter().position(|word| !matches!(*word, "pub" | "unsafe" | "async") && !word.starts_with('('));
    match &words[start.unwrap_or(0)..] {
        ["const", "fn", name, ..] | ["const", "unsafe", "fn", name, ..] => format!("fn {name}"),
        [kind, name, ..] if NAMED.contains(kind) => format!("{kind} {name}"),
        ["macro_rules", "!", name, ..] => format!("macro_rules {name}"),
        [header @ .., _] if !header.is_empty() => header.join(" "),
        all => all.join(" "),
    }
}

fn marks_test(attribute: &str) -> bool {
    let inner = attribute.trim_matches(['[', ']']);
    let (path, arguments) = inner.split_once('(').unwrap_or((inner, ""));
    match path.rsplit("::").next().unwrap_or(path) {
        "cfg" if arguments.contains("not(test") || arguments.starts_with("any(") || arguments.starts_with("not(") => {
            false
        }
        "cfg" => arguments.split(['(', ')', ',']).any(|condition| matches!(condition, "test" | "doctest")),
        name => matches!(name, "test" | "rstest" | "test_case" | "quickcheck" | "proptest" | "wasm_bindgen_test"),
    }
}

/// A private macro that writes tests, a use of one, or a block such as `proptest! { #[test] … }`.
fn is_test_macro(key: &str, source: &str, test_macros: &mut Vec<String>) -> bool {
    let writes_tests = || source.lines().any(|line| line.trim_start().starts_with("#[test]"));
    match (key.strip_prefix("macro_rules "), key.split_once(" !")) {
        (Some(name), _) if writes_tests() && !source.contains("#[macro_export") => {
            test_macros.push(name.into());
            true
        }
        (None, Some((name, _))) => name == "proptest" || test_macros.iter().any(|known| known == name),
        _ => false,
    }
}

fn is_sign(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(found) if found.as_char() == sign)
}

fn braces(token: &TokenTree) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group),
        _ => None,
    }
}
