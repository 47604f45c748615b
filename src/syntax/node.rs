//! A file's syntax tree, for those who read more of it than its errors.

use std::ops::Range;

use super::language::Language;
use super::{grammar, limits};

/// A node of a tree-sitter tree, with its text. A tree may be of any depth, so whoever recurses must set a limit.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    node: tree_sitter::Node<'a>,
    source: &'a str,
}

/// What `read` makes of the file's root. `None` if no grammar can take the file.
pub(crate) fn read_tree<T: Send>(path: &str, text: &str, read: impl FnOnce(Node) -> T + Send) -> Option<T> {
    let grammar = Language::of(path, None, text)?.grammar(path, text)?;
    grammar::with_tree(&grammar, text, limits::MAX_TIME, |tree| read(Node { node: tree.root_node(), source: text }))
}

impl<'a> Node<'a> {
    pub fn kind(self) -> &'a str {
        self.node.kind()
    }

    pub fn range(self) -> Range<usize> {
        self.node.byte_range()
    }

    pub fn text(self) -> &'a str {
        self.source.get(self.range()).unwrap_or_default()
    }

    pub fn is_comment(self) -> bool {
        self.kind().ends_with("comment")
    }

    pub fn parent(self) -> Option<Self> {
        Some(Self { node: self.node.parent()?, ..self })
    }

    pub fn smallest_around(self, byte: usize) -> Option<Self> {
        Some(Self { node: self.node.descendant_for_byte_range(byte, byte + 1)?, ..self })
    }

    pub fn next(self) -> Option<Self> {
        Some(Self { node: self.node.next_sibling()?, ..self })
    }

    /// The nodes of this kind that stand right before it, nearest first. Comments do not end them.
    pub fn preceding(self, kind: &str) -> Vec<Self> {
        let earlier = std::iter::successors(self.node.prev_sibling(), tree_sitter::Node::prev_sibling);
        let earlier = earlier.map(|node| Self { node, ..self }).filter(|node| !node.is_comment());
        earlier.take_while(|node| node.kind() == kind).collect()
    }

    pub fn field(self, name: &str) -> Option<Self> {
        Some(Self { node: self.node.child_by_field_name(name)?, ..self })
    }

    /// Empty if there is no such field.
    pub fn field_text(self, name: &str) -> &'a str {
        self.field(name).map_or("", Self::text)
    }

    /// Its children, with keywords, signs and comments.
    pub fn tokens(self) -> Vec<Self> {
        self.node.children(&mut self.node.walk()).map(|node| Self { node, ..self }).collect()
    }

    /// Its children, without keywords, signs and comments.
    pub fn children(self) -> Vec<Self> {
        self.tokens().into_iter().filter(|child| child.node.is_named() && !child.is_comment()).collect()
    }

    /// The outermost nodes that are `wanted`, in the order of the text.
    pub fn find_all(self, wanted: impl Fn(Self) -> bool) -> Vec<Self> {
        let mut found = Vec::new();
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            if wanted(node) {
                found.push(node);
            } else {
                pending.extend(node.tokens().into_iter().rev());
            }
        }
        found
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}
