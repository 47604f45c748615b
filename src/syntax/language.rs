//! Telling a file's language from its name or its `#!` line.

use std::sync::LazyLock;

use oxc_span::SourceType;
use regex::Regex;

use super::{data, scanners};
use crate::types::text::pattern;

#[derive(Clone, Copy, Debug)]
pub(super) enum Language {
    Python,
    Rust,
    /// JavaScript or TypeScript.
    Script(SourceType),
    Json,
    /// JSON with comments and trailing commas.
    Jsonc,
    Toml,
    Yaml,
    Go,
    Java,
    C,
    Cpp,
    /// C or C++.
    Header,
    Ruby,
    Shell,
}

impl Language {
    pub(super) fn of(path: &str, before: Option<&str>, after: &str) -> Option<Self> {
        let name = path.rsplit('/').next()?;
        let Some((_, extension)) = name.rsplit_once('.') else {
            return match name {
                "Gemfile" | "Rakefile" => Some(Self::Ruby),
                "Pipfile" => Some(Self::Toml),
                _ => Self::of_interpreter(after),
            };
        };
        Some(match extension {
            "py" | "pyi" | "pyw" => Self::Python,
            "rs" => Self::Rust,
            // Qt keeps translations in `.ts` files.
            "ts" if after.starts_with("<?xml") || after.starts_with("<!DOCTYPE") => return None,
            "ts" | "mts" | "cts" | "tsx" => Self::Script(SourceType::from_path(name).ok()?),
            "js" | "mjs" | "cjs" | "jsx" => Self::Script(SourceType::from_path(name).ok()?.with_jsx(true)),
            "json" if takes_comments(path) || before.is_some_and(data::is_only_jsonc) => Self::Jsonc,
            "json" | "ipynb" => Self::Json,
            "jsonc" | "code-workspace" => Self::Jsonc,
            "toml" => Self::Toml,
            "yaml" | "yml" => Self::Yaml,
            "go" => Self::Go,
            "java" => Self::Java,
            "c" => Self::C,
            "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" => Self::Cpp,
            "h" => Self::Header,
            "rb" | "rake" | "gemspec" => Self::Ruby,
            "sh" | "bash" if after.starts_with("#!") => return Self::of_interpreter(after),
            "sh" | "bash" => Self::Shell,
            _ => return None,
        })
    }

    /// The grammar that can read `text` as it is. Bash's needs it masked first.
    pub(super) fn grammar(self, path: &str, text: &str) -> Option<tree_sitter::Language> {
        let grammar = match self {
            Self::Python if scanners::python_can_read(text) => tree_sitter_python::LANGUAGE,
            Self::Ruby if scanners::ruby_can_read(text) => tree_sitter_ruby::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Script(_) if path.ends_with(".tsx") => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Script(kind) if kind.is_typescript() => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Script(_) => tree_sitter_javascript::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::C => tree_sitter_c::LANGUAGE,
            Self::Cpp | Self::Header => tree_sitter_cpp::LANGUAGE,
            _ => return None,
        };
        Some(grammar.into())
    }

    fn of_interpreter(text: &str) -> Option<Self> {
        let words = text.lines().next()?.strip_prefix("#!")?.split_whitespace();
        let program = words.filter_map(|word| word.rsplit('/').next()).find(|word| !matches!(*word, "env" | "-S"))?;
        match program {
            "sh" | "bash" | "dash" => Some(Self::Shell),
            "ruby" => Some(Self::Ruby),
            "node" => Some(Self::Script(SourceType::unambiguous())),
            _ => program.starts_with("python3").then_some(Self::Python),
        }
    }
}

/// Whether the tool that reads this `.json` file allows comments.
fn takes_comments(path: &str) -> bool {
    static CUSTOMARY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) (?:^|/) (?:
                (?:\.vscode|\.devcontainer|\.zed|tsconfigs?)/.*
              | [^/]*[tj]sconfig[^/]*
              | \.[^/]+
              | (?:devcontainer|tslint|typedoc|tsdoc|api-extractor|deno|turbo|nx|rush|biome|cspell|renovate
                  |pyrightconfig|language-configuration|appsettings|launchSettings)(?:\.[^/]+)?\.json
            )$",
        )
    });
    CUSTOMARY.is_match(path)
}
