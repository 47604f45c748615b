//! The marks that skip a test, or expect it to fail.

use std::ops::Range;

use regex::Regex;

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
pub(in crate::ecosystem) fn skips(text: &str, start: &Regex, blank: &str) -> Vec<Mark> {
    let mut marks = calls(text, start, blank);
    marks.retain(|Mark { range, .. }| {
        let mut lines = text[..range.start].rsplit('\n');
        let own_line = lines.next().unwrap_or_default();
        let opener = lines.find(|line| !line.trim().is_empty()).filter(|line| line.trim_end().ends_with([':', '{']));
        let guard = format!("{} {own_line}", opener.unwrap_or_default());
        let is_of_the_machine = pattern!(r"\b(os|sys|runtime|platform|process|testing)\.").is_match(&guard);
        let is_guarded = pattern!(r"(^|[\s}])(if|elif|else|except|catch|case|default)\b").is_match(&guard);
        own_line.is_empty() || is_of_the_machine || !is_guarded
    });
    for Mark { range, .. } in &mut marks {
        range.end += pattern!(r"\A;?\s*return\b").find(&text[range.end..]).map_or(0, |found| found.end());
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
