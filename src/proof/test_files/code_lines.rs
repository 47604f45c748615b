//! What each line of a product's file holds, once comments, tests and the version number are taken out.

use std::ops::Range;

use super::languages;
use crate::ecosystem::is_source;
use crate::ecosystem::runners::pattern;
use crate::ecosystem::tree::file_name;
use crate::syntax::Asides;

pub(crate) struct CodeLine {
    /// Empty if it has none.
    pub code: String,
    pub is_import: bool,
    pub is_test: bool,
}

/// One for each line of `text`.
pub(crate) fn code_lines(path: &str, text: &str) -> Vec<CodeLine> {
    let Asides { prose, imports } = if is_source(path) { Asides::of(path, text) } else { Asides::default() };
    let tests = languages::of(path).map(|language| language.inline_tests(path, text)).unwrap_or_default();
    let without_tests = blanked(text, &tests);
    let with_imports = blanked(&without_tests, &prose);
    let without_imports = blanked(&with_imports, &imports);
    let mut lines = Vec::new();
    let forms = with_imports.lines().zip(without_imports.lines());
    for ((whole, outside_tests), (code, beyond_imports)) in text.lines().zip(without_tests.lines()).zip(forms) {
        lines.push(CodeLine {
            code: if is_own_version(path, code) { String::new() } else { code.trim_end().into() },
            is_import: beyond_imports.trim().is_empty(),
            is_test: outside_tests.trim().is_empty() && !whole.trim().is_empty(),
        });
    }
    lines
}

/// Whether the two texts of a file differ, and in nothing that it does.
pub(super) fn differ_only_in_prose_or_version(path: &str, old: &str, new: &str) -> bool {
    let code = |text| code_lines(path, text).into_iter().map(|line| line.code).filter(|code| !code.is_empty());
    old != new && code(old).eq(code(new))
}

/// Offsets and line ends stay as they are.
fn blanked(text: &str, ranges: &[Range<usize>]) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for range in ranges {
        let part = bytes.get_mut(range.clone()).unwrap_or_default();
        part.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn is_own_version(path: &str, line: &str) -> bool {
    if file_name(path).to_lowercase().trim_start_matches('.').split('.').next() == Some("version")
        && pattern!(r"^v?[0-9]+(\.[0-9]+)+\S*\s*$").is_match(line)
    {
        return true;
    }
    // Most lines of most changes need no pattern compiled.
    if !["ersion", "ERSION"].iter().any(|word| line.contains(word)) {
        return false;
    }
    let assignment = pattern!(concat!(
        r#"^\s*([a-zA-Z]+\s+)*([a-z.]+\.)?["'<]?_*(?i:(app|pkg|package|lib|current)_?)?(?i:version(_?info)?)_*["']?"#,
        r#"\s*(:\s*[&'a-zA-Z ]+=|[=:>])\s*(["']?v?[0-9]+(\.[0-9]+)+[-+.[:alnum:]]*["']?|\([0-9]+,[^()]*\))"#,
        r"(\.freeze|</version>)?[,;]?\s*$",
    ));
    assignment.is_match(line)
}
