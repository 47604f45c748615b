//! Source without its comments, and where its strings are.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::types::text::pattern;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    Python,
    Rust,
    Script,
    Go,
    Ruby,
    /// Java, C and their kin.
    Curly,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match super::paths::extension(path) {
            "py" => Self::Python,
            "rs" => Self::Rust,
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" => Self::Script,
            "go" => Self::Go,
            "rb" => Self::Ruby,
            "java" | "kt" | "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" => Self::Curly,
            _ => return None,
        })
    }

    /// Matches a comment, as the first group, or else a string.
    fn lexer(self) -> &'static Regex {
        const QUOTED: &str = r#""(?:\\(?s:.)|[^"\\\n])*"|'(?:\\(?s:.)|[^'\\\n])*'"#;
        const SLASHES: &str = r"(//.*|/\*(?s:.*?)\*/)";
        static HASHED: LazyLock<Regex> =
            LazyLock::new(|| pattern(&format!(r#"(#.*)|"""(?s:\\.|.)*?"""|'''(?s:\\.|.)*?'''|{QUOTED}"#)));
        static RUST: LazyLock<Regex> = LazyLock::new(|| {
            pattern(&format!(r###"{SLASHES}|r##"(?s:.*?)"##|r#"(?s:.*?)"#|\br"[^"]*"|"(?:\\(?s:.)|[^"\\])*"|'\\?.'"###))
        });
        static CURLY: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"{SLASHES}|{QUOTED}|`(?:\\.|[^`])*`|\\.")));
        match self {
            Self::Python | Self::Ruby => &HASHED,
            Self::Rust => &RUST,
            Self::Script | Self::Go | Self::Curly => &CURLY,
        }
    }
}

#[derive(Default)]
pub(super) struct Masked {
    pub text: String,
    strings: Vec<Range<usize>>,
}

impl Masked {
    pub fn new(language: Language, source: &str) -> Self {
        let (mut masked, mut done) = (Self::default(), 0);
        for found in language.lexer().captures_iter(source) {
            let token = found.get_match();
            masked.text.push_str(&source[done..token.start()]);
            done = token.end();
            let starts_statement =
                masked.text.trim_end_matches(['r', ' ', '\t']).chars().last().is_none_or(|c| c == '\n')
                    && !masked.text.trim_end().ends_with(['(', ',', '=', '[', '\\']);
            let is_docstring = language == Language::Python && starts_statement && token.as_str().starts_with("\"\"\"");
            if found.get(1).is_none() && !is_docstring {
                masked.strings.push(masked.text.len() + 1..masked.text.len() + token.len());
                masked.text.push_str(token.as_str());
            }
        }
        masked.text.push_str(&source[done..]);
        masked
    }

    /// Whether this offset lies in a string, past its opening quote.
    pub fn is_quoted(&self, offset: usize) -> bool {
        let next = self.strings.partition_point(|string| string.end <= offset);
        self.strings.get(next).is_some_and(|string| string.contains(&offset))
    }
}
