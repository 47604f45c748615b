//! Source without its comments, and where its strings are.

use std::ops::Range;

use super::node::{Node, read_tree};

#[derive(Default)]
pub(crate) struct Code {
    pub text: String,
    /// What is between quotes, without the code that a template holds.
    quoted: Vec<Range<usize>>,
}

impl Code {
    /// A file that cannot be parsed is all code.
    pub fn of(path: &str, source: &str) -> Self {
        let read = |root: Node| {
            let mut code = Self::default();
            let mut done = 0;
            for node in root.find_all(|node| is_prose(node) || is_quoted(node)) {
                code.text.push_str(source.get(done..node.range().start).unwrap_or_default());
                done = node.range().end;
                if is_quoted(node) {
                    code.quoted.push(code.text.len()..code.text.len() + node.text().len());
                    code.text.push_str(node.text());
                }
            }
            code.text.push_str(source.get(done..).unwrap_or_default());
            code
        };
        read_tree(path, source, read).unwrap_or_else(|| Self { text: source.into(), quoted: Vec::new() })
    }

    /// Whether this offset lies in a string, past its opening quote.
    pub fn is_quoted(&self, offset: usize) -> bool {
        let next = self.quoted.partition_point(|string| string.end <= offset);
        self.quoted.get(next).is_some_and(|string| string.contains(&offset))
    }
}

/// A comment, or a string that stands alone as a docstring does.
pub(super) fn is_prose(node: Node) -> bool {
    let is_docstring = || matches!(node.children().as_slice(), [only] if only.kind() == "string" && !has_code(*only));
    node.is_comment() || (node.kind() == "expression_statement" && is_docstring())
}

fn has_code(string: Node) -> bool {
    string.children().iter().any(|part| part.kind() == "interpolation")
}

pub(super) fn is_quoted(node: Node) -> bool {
    ["_content", "string_fragment", "regex_pattern", "jsx_text"].iter().any(|end| node.kind().ends_with(end))
}
