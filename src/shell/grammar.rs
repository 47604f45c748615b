//! tree-sitter's Bash grammar, kept from the texts that crash or stall it.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::syntax::masked_for_bash;
use crate::types::text::pattern;

/// The parser reports its progress every hundred steps. Recovering from errors can take very many.
const MOST_REPORTS: usize = 20_000;
/// The grammar's scanner saves the names of open heredocs in 1,024 bytes, and aborts the program near that end.
const HEREDOC_BYTES: usize = 900;

pub(super) fn parse(line: &str) -> Option<Tree> {
    static HEREDOC: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s)\A<<-?\s*(?:'(?:\\.|[^'\n])*|"(?:\\.|[^"\n])*|(?:\\.|\S)*)"#));
    let text = masked_for_bash(line);
    let starts = text.match_indices("<<").map(|(at, _)| at).flat_map(|at| [at, at + 1]);
    let mut names = starts.filter_map(|at| HEREDOC.find(&text[at..text.len().min(at + HEREDOC_BYTES)]));
    names.try_fold(HEREDOC_BYTES, |left, name| left.checked_sub(name.len() + 8))?;

    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let mut reports = 0;
    let mut stop_if_long = |_: &ParseState| {
        reports += 1;
        if reports > MOST_REPORTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut stop_if_long);
    parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
}

pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
}

pub(super) fn field<'a>(node: Node<'a>, name: &str) -> Vec<Node<'a>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

pub(super) fn source<'a>(node: Node<'_>, line: &'a str) -> &'a str {
    &line[line.floor_char_boundary(node.start_byte())..line.ceil_char_boundary(node.end_byte())]
}

pub(super) fn unquoted(word: &str) -> String {
    let word = word.strip_prefix('$').filter(|rest| rest.starts_with(['\'', '"'])).unwrap_or(word);
    shlex::split(word).map_or_else(|| word.into(), |pieces| pieces.join(" "))
}
