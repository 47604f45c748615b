//! An outline for languages with no grammar here: a name is defined where it follows a keyword such as `class`.

use std::sync::LazyLock;

use regex::Regex;

use super::{Definition, Outline};
use crate::types::text::pattern;

const WITH_SLASH_COMMENTS: &str = "cs kt kts swift scala php dart zig groovy m mm vue svelte astro sol proto cu";
const WITH_HASH_COMMENTS: &str = "ex exs pl pm jl r pyx nim cr ps1";
const WITH_DASH_COMMENTS: &str = "lua hs elm";
const DEFINING: &str = "class struct enum interface trait object protocol record module message contract type data \
    def defp defmodule cdef fn fun func function sub proc";

pub(super) fn read(extension: &str, text: &str) -> Option<Outline> {
    static LEXERS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let rest = r#"(?s:""".*?""")|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[A-Za-z_][A-Za-z0-9_]*"#;
        [r"//.*|(?s:/\*.*?(?:\*/|\z))", "#.*", "--.*"].map(|comment| pattern(&format!("{comment}|{rest}")))
    });
    let families = [WITH_SLASH_COMMENTS, WITH_HASH_COMMENTS, WITH_DASH_COMMENTS];
    let family = families.iter().position(|family| family.split(' ').any(|known| known == extension))?;
    let mut outline = Outline::default();
    let mut line = 0;
    let mut done = 0;
    let mut previous = "";
    for token in LEXERS[family].find_iter(text) {
        let passed = &text[done..token.start()];
        line += passed.matches('\n').count();
        let name = token.as_str();
        if name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            let follows = passed.strip_suffix(' ') == Some(previous);
            if follows && DEFINING.split(' ').any(|keyword| keyword == previous) {
                outline.definitions.push(Definition { name: name.into(), scope: String::new(), line });
            } else {
                outline.uses.push((name.into(), line));
            }
        }
        (done, previous) = (token.start(), name);
    }
    Some(outline)
}
