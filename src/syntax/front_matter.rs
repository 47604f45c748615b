//! The settings that a site generator such as Jekyll takes off the top of a file.

use std::borrow::Cow;

use super::language::Language;

/// `text` with empty lines in place of its front matter.
pub(super) fn blanked(language: Language, text: &str) -> Cow<'_, str> {
    let Some(length) = length(language, text) else { return text.into() };
    ("\n".repeat(text[..length].lines().count()) + &text[length..]).into()
}

/// Below front matter, a tag is filled in wherever it stands, quotes or no quotes.
pub(super) fn is_liquid(language: Language, text: &str) -> bool {
    length(language, text).is_some_and(|length| ["{{", "{%"].iter().any(|tag| text[length..].contains(tag)))
}

fn length(language: Language, text: &str) -> Option<usize> {
    let mut lines = text.split_inclusive('\n');
    let first = lines.next()?;
    if matches!(language, Language::Yaml) || !["---", "+++"].contains(&first.trim_end()) {
        return None;
    }
    let mut length = first.len();
    for line in lines {
        length += line.len();
        if line.trim_end() == first.trim_end() {
            return Some(length);
        }
    }
    None
}
