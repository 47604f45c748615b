//! What a file defines and uses, and its division into chunks.

mod keywords;
mod parts;
mod tree;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

pub(crate) use parts::{Chunk, Definition, Outline};

use super::language::Language;
use super::masked_for_bash;
use crate::types::text::pattern;

const MOST_CHUNK_LINES: usize = 80;

impl Outline {
    /// Empty for prose, and for a text that its parser cannot take. `text` has `\n` line ends.
    pub fn of(path: &str, text: &str) -> Self {
        let language = Language::of(path, None, text);
        let outline = match (language, language.and_then(|language| language.grammar(path, text))) {
            (Some(Language::Shell), _) => tree::read(tree_sitter_bash::LANGUAGE, &masked_for_bash(text)),
            (Some(Language::Rust), Some(grammar)) => tree::read(grammar, &with_items_unwrapped(text)),
            (_, Some(grammar)) => tree::read(grammar, text),
            (_, None) => keywords::read(path.rsplit('.').next().unwrap_or_default(), text),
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
