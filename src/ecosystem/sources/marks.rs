//! The marks that skip a test, or expect it to fail.

use std::ops::Range;

use regex::Regex;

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
    let piece = crate::ecosystem::runners::pattern!(r#"[()]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`"#);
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
