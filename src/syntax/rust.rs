//! Rust, by `syn`.

use std::sync::LazyLock;

use proc_macro2::{Span, TokenStream, TokenTree};
use regex::Regex;

use super::limits;
use super::problem::Problem;
use crate::types::text::pattern;

pub(super) const UNBALANCED: &str = "a bracket, string or comment is not closed, or closes nothing";
const LEVEL_BYTES: usize = 64 << 10;

pub(super) fn problems(text: &str) -> Option<Vec<Problem>> {
    let text = &without_script_header(text);
    let levels = match text.parse() {
        Ok(tokens) => most_levels(tokens),
        Err(error) => return Some(vec![at(proc_macro2::LexError::span(&error), UNBALANCED.into())]),
    };
    limits::with_stack(levels, LEVEL_BYTES, || match syn::parse_file(text) {
        Ok(_) => Vec::new(),
        Err(_) if is_included_expression(text) => Vec::new(),
        Err(error) => error.into_iter().map(|error| at(error.span(), error.to_string())).collect(),
    })
}

/// `text` with blank lines for its `#!` line and for the manifest of a Cargo script, which are not Rust tokens.
fn without_script_header(text: &str) -> String {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A(?:#![ \t]*/.*)?(?:\s*---.*\n(?s:.*?)(?m:^---+))?"));
    let (header, code) = text.split_at(HEADER.find(text).map_or(0, |header| header.end()));
    header.matches('\n').chain([code]).collect()
}

/// A file for `include!` may hold one table, block or literal.
fn is_included_expression(text: &str) -> bool {
    use syn::Expr::{Array, Block, Lit, Match, Reference, Struct};
    matches!(syn::parse_str(text), Ok(Array(_) | Block(_) | Lit(_) | Match(_) | Reference(_) | Struct(_)))
}

/// An error at the end of the input has an empty span.
fn at(span: Span, message: String) -> Problem {
    let at_end = span.byte_range() == (0..0) && message.starts_with("unexpected end");
    Problem { line: if at_end { usize::MAX } else { span.start().line.saturating_sub(1) }, message }
}

/// A bound on nesting that is tighter than [`limits::most_levels`], as `syn` needs much stack for each level:
/// whatever began in a group since the last `;` may still be open.
fn most_levels(tokens: TokenStream) -> usize {
    let mut most = 0;
    let mut groups = vec![(tokens, 0)];
    while let Some((tokens, outer)) = groups.pop() {
        let mut levels = outer;
        for token in tokens {
            match token {
                TokenTree::Punct(sign) if sign.as_char() == ';' => levels = outer,
                TokenTree::Punct(sign) if sign.as_char() == ',' => {}
                TokenTree::Literal(_) => {}
                TokenTree::Punct(_) | TokenTree::Ident(_) => levels += 1,
                TokenTree::Group(group) => {
                    levels += 1;
                    groups.push((group.stream(), levels));
                }
            }
            most = most.max(levels);
        }
    }
    most
}
