//! What a file defines and uses, and its division into chunks.

mod keywords;
mod parts;
mod tree;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

pub(crate) use parts::{Chunk, Definition, Outline};

use super::language::Language;
use super::{masked_for_bash, scanners};
use crate::types::text::pattern;

const MOST_CHUNK_LINES: usize = 80;

impl Outline {
    /// Empty for prose, and for a text that its parser cannot take. `text` has `\n` line ends.
    pub fn of(path: &str, text: &str) -> Self {
        let extension = path.rsplit('.').next().unwrap_or_default();
        let outline = match Language::of(path, None, text) {
            Some(Language::Python) if scanners::python_can_read(text) => tree::read(tree_sitter_python::LANGUAGE, text),
            Some(Language::Ruby) if scanners::ruby_can_read(text) => tree::read(tree_sitter_ruby::LANGUAGE, text),
            Some(Language::Rust) => tree::read(tree_sitter_rust::LANGUAGE, &with_items_unwrapped(text)),
            Some(Language::Script(_)) => match extension {
                "tsx" => tree::read(tree_sitter_typescript::LANGUAGE_TSX, text),
                "ts" | "mts" | "cts" => tree::read(tree_sitter_typescript::LANGUAGE_TYPESCRIPT, text),
                _ => tree::read(tree_sitter_javascript::LANGUAGE, text),
            },
            Some(Language::Go) => tree::read(tree_sitter_go::LANGUAGE, text),
            Some(Language::Java) => tree::read(tree_sitter_java::LANGUAGE, text),
            Some(Language::C) => tree::read(tree_sitter_c::LANGUAGE, text),
            Some(Language::Cpp | Language::Header) => tree::read(tree_sitter_cpp::LANGUAGE, text),
            Some(Language::Shell) => tree::read(tree_sitter_bash::LANGUAGE, &masked_for_bash(text)),
            _ => keywords::read(extension, text),
        };
        outline.map_or_else(Self::default, |outline| Self { is_code: true, ..outline })
    }

    /// Each line belongs to the innermost function or class around it. Long stretches are cut into even windows.
    pub fn chunks(&self, lines: &[&str]) -> Vec<Chunk> {
        let mut owners = vec![None; lines.len()];
        for (number, block) in self.blocks.iter().enumerate() {
            let above = lines.iter().take(block.lines.start).rev().take(MOST_CHUNK_LINES / 2);
            let start = block.lines.start - above.take_while(|line| introduces(line)).count();
            owners.iter_mut().take(block.lines.end).skip(start).for_each(|owner| *owner = Some(number));
        }
        let mut chunks = Vec::new();
        let mut next = 0;
        for run in owners.chunk_by(|a, b| a == b) {
            let mut filled = (next..next + run.len()).filter(|line| !lines[*line].trim().is_empty());
            next += run.len();
            let Some(start) = filled.next() else { continue };
            let end = filled.next_back().unwrap_or(start) + 1;
            let size = (end - start).div_ceil((end - start).div_ceil(MOST_CHUNK_LINES));
            let symbol = run[0].and_then(|block| self.blocks[block].symbol.clone());
            let window = |first: usize| Chunk { lines: first..end.min(first + size), symbol: symbol.clone() };
            chunks.extend((start..end).step_by(size).map(window));
        }
        chunks
    }
}

/// A macro's body is only tokens to the grammar. That of `cfg_net! { … }` is read as items if it looks like a block of them.
fn with_items_unwrapped(text: &str) -> Cow<'_, str> {
    static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?m)^( *[\w:]+!) \{(\n(?:\s*(?://|#!?\[).*\n)*\s*(?:pub|impl|struct|enum|trait|fn|mod|use|async fn)\b)",
        )
    });
    WRAPPER.replace_all(text, "$1{} extern {$2")
}

/// Whether this is a comment, a decorator or an attribute, which belongs to what follows.
fn introduces(line: &str) -> bool {
    ["@", "# ", "#[", "//", "/*", "* ", "*/"].iter().any(|start| line.trim_start().starts_with(start))
        || line.trim() == "*"
}
