//! What each line of a product's file holds, once comments, tests and the version number are taken out.

use std::ops::Range;

use super::languages;
use super::own_version::version_lines;
use crate::ecosystem::is_source;
use crate::syntax::Asides;
use crate::types::text::pattern;

pub(crate) struct CodeLine {
    /// Empty if it has none.
    pub code: String,
    pub is_import: bool,
    pub is_test: bool,
}

/// One for each line of `text`.
pub(crate) fn code_lines(path: &str, text: &str) -> Vec<CodeLine> {
    let Asides { prose, imports, long_strings } =
        if is_source(path) { Asides::of(path, text) } else { Asides::default() };
    let tests = languages::of(path).map(|language| language.inline_tests(path, text)).unwrap_or_default();
    let without_tests = blanked(text, &tests);
    let with_imports = blanked(&without_tests, &prose);
    let without_imports = blanked(&with_imports, &imports);
    let versions = version_lines(path, &with_imports);
    let mut lines = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let range = start..start + line.len();
        let part = |form: &str| form.get(range.clone()).unwrap_or(line).trim_end().to_owned();
        let is_test = part(&without_tests).is_empty() && !line.trim().is_empty();
        let next_string = long_strings.get(long_strings.partition_point(|string| string.end < range.end));
        let is_quoted = line.trim().is_empty() && next_string.is_some_and(|string| string.start < start);
        lines.push(if is_quoted && !tests.iter().any(|test| test.contains(&start)) {
            CodeLine { code: "\n".into(), is_import: false, is_test }
        } else {
            let code = if versions.contains(&lines.len()) { String::new() } else { part(&with_imports) };
            CodeLine { code, is_import: part(&without_imports).is_empty(), is_test }
        });
        start = range.end;
    }
    lines
}

/// Whether the two texts of a file differ, and in nothing that it does.
pub(super) fn differ_only_in_prose_or_version(path: &str, old: &str, new: &str) -> bool {
    let code = |text| code_lines(path, text).into_iter().map(|line| line.code).filter(|code| !code.is_empty());
    old != new && code(old).eq(code(new))
}

/// Whether two texts of a test file differ only in tags, comments, imports and spaces.
pub(super) fn differ_only_in_tags(path: &str, old: &str, new: &str) -> bool {
    let tags = pattern(languages::of(path).map_or("", |language| language.conventions().tags));
    let code = |text: &str| -> String {
        let Asides { prose, imports, .. } = Asides::of(path, text);
        tags.replace_all(&blanked(text, &[prose, imports].concat()), "").split_whitespace().collect()
    };
    code(old) == code(new)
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
