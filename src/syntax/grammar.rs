//! Errors by a tree-sitter grammar.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser, Tree};

use super::limits;
use super::problem::Problem;
use crate::types::text::headline;

/// For freeing the stacks of an ambiguous parse. The parser itself does not recurse.
const LEVEL_BYTES: usize = 512;

pub(super) fn problems(grammar: impl Into<Language>, text: &str) -> Option<Vec<Problem>> {
    // Some grammars take a missing final newline for an error.
    let text = format!("{text}\n");
    with_tree(&grammar.into(), &text, limits::MAX_TIME, |tree| errors(tree, &text))
}

/// What `read` makes of the parse of `text`, unless parsing takes longer than `time`.
pub(super) fn with_tree<T: Send>(
    grammar: &Language,
    text: &str,
    time: Duration,
    read: impl FnOnce(&Tree) -> T + Send,
) -> Option<T> {
    limits::with_stack(limits::most_levels(text), LEVEL_BYTES, || Some(read(&parse(grammar, text, time)?)))?
}

fn parse(grammar: &Language, text: &str, time: Duration) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    let start = Instant::now();
    let mut stop_if_late = |_: &ParseState| {
        if start.elapsed() > time { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut stop_if_late);
    parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
}

/// The innermost nodes with an error, from the top down. An outer one may span the whole file.
fn errors(tree: &Tree, text: &str) -> Vec<Problem> {
    let is_faulty = |node: &Node| node.has_error() || node.is_error();
    let mut found = Vec::new();
    let mut cursor = tree.walk();
    let mut pending = Vec::from_iter(Some(tree.root_node()).filter(is_faulty));
    while let Some(node) = pending.pop() {
        let waiting = pending.len();
        pending.extend(node.children(&mut cursor).filter(is_faulty));
        if pending.len() == waiting {
            found.push(Problem { line: node.start_position().row, message: describe(node, text) });
        }
    }
    found.sort_by_key(|problem| problem.line);
    found
}

fn describe(node: Node, text: &str) -> String {
    if node.is_missing() {
        return format!("missing `{}`", node.kind());
    }
    format!("cannot parse the code that begins `{}`", headline(text.get(node.byte_range()).unwrap_or_default(), 40))
}
