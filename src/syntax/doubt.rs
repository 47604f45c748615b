//! When an error may be the parser's mistake or the author's intent, so that it warns and does not block.

use std::sync::LazyLock;

use regex::Regex;

use super::language::Language;
use super::problem::Problem;
use super::{python, rust};
use crate::types::text::pattern;

/// As envsubst, CMake, Maven, make and deployment tools have them.
const PLACEHOLDER: &str = r"\$\{[\w.]+[^}]*\}|\$\(\w+\)|\$[A-Z_]\w*|@[\w.]+@|#\{[\w.]+\}|%\w+%|__[A-Z][A-Z0-9_]*__";

static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"#));

/// Whether to doubt `first`, the first new error in `text`.
pub(super) fn applies(language: Language, path: &str, text: &str, first: &Problem) -> bool {
    let line = text.lines().nth(first.line).unwrap_or_default();
    is_sample(path)
        || is_test_input(language, path)
        || match language {
            Language::C | Language::Cpp | Language::Header | Language::Ruby | Language::Shell => true,
            Language::Json | Language::Jsonc | Language::Toml => has_template_tag(text) || has_placeholder(line),
            Language::Yaml => {
                has_template_tag(text) || starts_with_placeholder(line) || is_tolerated_yaml(&first.message)
            }
            Language::Python => has_template_tag(line) || is_magic(text, line),
            Language::Script(_) => has_template_tag(line),
            Language::Rust => first.message != rust::UNBALANCED && is_beyond_syn(text, line),
            Language::Go => is_beyond_go_grammar(line),
            Language::Java => is_beyond_java_grammar(line),
        }
}

/// Test data is often broken on purpose, and a template is not yet code.
fn is_sample(path: &str) -> bool {
    static FOLDER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?:^|/)(?:_*(?:test[-_]?data|(?:test[-_]?)?fixtures?)_*|templates?|tests/ui|compile[-_]fail)/|\{\{")
    });
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.(?:template|tmpl|tpl|j2|jinja2?|in)\.\w+$"));
    FOLDER.is_match(path) || NAME.is_match(path)
}

/// Code does not count: `tests/data/` may as well hold the tests of a package named `data`.
fn is_test_input(language: Language, path: &str) -> bool {
    static FOLDER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:^|/)(?:tests?|__tests__)/(?:[^/]+/)*(?:data|resources)/"));
    matches!(language, Language::Json | Language::Jsonc | Language::Toml | Language::Yaml) && FOLDER.is_match(path)
}

/// A tag of Jinja, Go templates or ERB, outside quotes. GitHub's `${{ }}` is plain YAML.
fn has_template_tag(text: &str) -> bool {
    static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(?:^|[^$=])\{\{-?\s*[\w.$/#].*\}\}|\{%|<%"));
    TAG.is_match(&QUOTED.replace_all(text, "\"\""))
}

fn has_placeholder(line: &str) -> bool {
    pattern(PLACEHOLDER).is_match(&QUOTED.replace_all(line, "\"\""))
}

/// Anywhere else, one is plain YAML.
fn starts_with_placeholder(line: &str) -> bool {
    pattern!(r"(?:^|[:-])\s*(?:@[\w.]+@|%\w+%)").is_match(line)
}

/// A cell magic such as `%%bash` is followed by another language.
fn is_magic(text: &str, line: &str) -> bool {
    pattern!(r"^\s*%%?[a-z]\w*(?:\s|$)").is_match(line)
        || (python::has_cells(text) && text.lines().any(|line| line.starts_with("%%")))
}

/// The specification forbids these, but libyaml and its ports, which read most YAML, allow them.
fn is_tolerated_yaml(message: &str) -> bool {
    message.starts_with("invalid indentation") || message.starts_with("comments must be separated")
}

/// Unstable features, and what only the 2015 edition allows.
fn is_beyond_syn(text: &str, line: &str) -> bool {
    static OLD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\btry!|\bFn(?:Mut|Once)?\(|\bfn \w+.*\(.*\)[^{]*;"));
    text.contains("#![feature(") || OLD.is_match(line)
}

/// `new` of a value and generic methods are younger than the grammar.
fn is_beyond_go_grammar(line: &str) -> bool {
    static YOUNG: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:new|make)\(|^func \(.*\) \w+\["));
    YOUNG.is_match(line)
}

/// Module imports, some patterns and statements before `super()` are younger than the grammar.
fn is_beyond_java_grammar(line: &str) -> bool {
    static YOUNG: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^import module |\b(?:case|instanceof) .*\w[ (]\w|\b(?:super|this)\(|@\w+ *\.\.\."));
    YOUNG.is_match(line)
}
