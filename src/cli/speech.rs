//! The model's words as they arrive, behind their gutter.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::style::{ACCENT, FAINT, GUTTER, Paint, STRONG, fitting};
use crate::types::secrets::Stream;
use crate::types::text::{pattern, printable};

const NARROWEST: usize = 20;

static LIST_ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ *([-*] |[0-9]+\. )?"));
static EMPHASIS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^#{1,6} (?<heading>.+)|`(?<code>[^`]+)`|\B\*\*(?<bold>[^*\s]([^*]*[^*\s])?)\*\*\B"));

pub(super) struct Speech {
    paint: Paint,
    has_footer: bool,
    words: Stream,
    /// The row under way. A terminal has it in the footer until it is whole, and elsewhere it is printed already.
    row: String,
    /// How far the next rows of a wrapped line are indented, once it has wrapped.
    indent: Option<usize>,
    is_in_a_commit_message: bool,
    is_in_code: bool,
}

impl Speech {
    pub fn new(paint: Paint, has_footer: bool) -> Self {
        Self {
            paint,
            has_footer,
            words: Stream::default(),
            row: String::new(),
            indent: None,
            is_in_a_commit_message: false,
            is_in_code: false,
        }
    }

    /// Gives the text to print.
    pub fn push(&mut self, piece: &str, columns: usize) -> String {
        let safe = self.words.push(piece);
        self.lay_out(&safe, columns)
    }

    /// Gives the rest, with what was held back in case it grew into a secret.
    pub fn end(&mut self, columns: usize) -> String {
        let rest = self.words.flush();
        let mut text = self.lay_out(&rest, columns);
        if !self.row.is_empty() {
            text += &self.lay_out("\n", columns);
        }
        self.is_in_a_commit_message = false;
        self.is_in_code = false;
        text
    }

    pub fn unfinished_row(&self) -> Option<String> {
        if self.row.is_empty() { None } else { Some(self.painted(&self.row)) }
    }

    fn lay_out(&mut self, piece: &str, columns: usize) -> String {
        let mut text = String::new();
        // A piece may end between the two halves of a CRLF.
        for part in printable(piece.trim_end_matches('\r')).split_inclusive('\n') {
            if self.has_footer {
                self.row += &part.trim_end_matches('\n').replace('\t', "    ");
                text += &self.full_rows(columns);
            } else {
                text += if self.row.is_empty() { GUTTER } else { "" };
                text += part;
                self.row += part;
            }
            if part.ends_with('\n') {
                let row = std::mem::take(&mut self.row);
                self.indent = None;
                text += &if self.has_footer { self.finished(&row) } else { String::new() };
            }
        }
        text
    }

    /// Takes from the row under way what can grow no more.
    fn full_rows(&mut self, columns: usize) -> String {
        let width = columns.saturating_sub(GUTTER.chars().count() + 1).max(NARROWEST);
        let mut text = String::new();
        loop {
            let fits = fitting(&self.row, width);
            if fits.len() == self.row.len() {
                return text;
            }
            let end = fits.trim_end().rfind(' ').filter(|at| !fits[..*at].trim().is_empty());
            let end = if fits.ends_with(' ') { fits.len() } else { end.map_or(fits.len(), |at| at + 1) };
            let row: String = self.row.drain(..end).collect();
            let indent = *self.indent.get_or_insert(LIST_ITEM.find(&row).map_or(0, |found| found.len()).min(width / 2));
            self.row.insert_str(0, &" ".repeat(indent));
            text += &self.finished(row.trim_end());
        }
    }

    fn finished(&mut self, row: &str) -> String {
        let text = if row.trim() == "</commit>" { String::new() } else { self.painted(row) + "\n" };
        self.is_in_a_commit_message =
            (self.is_in_a_commit_message || row.contains("<commit>")) && !row.contains("</commit>");
        self.is_in_code ^= row.trim_start().starts_with("```");
        text
    }

    /// A commit message is for later, so it is faint, and its tags are for the harness.
    fn painted(&self, row: &str) -> String {
        let words = if self.is_in_a_commit_message || row.contains("<commit>") {
            self.paint.text(FAINT, &row.replace("<commit>", "Commit message: ").replace("</commit>", ""))
        } else if self.is_in_code || !self.paint.escapes {
            row.into()
        } else {
            self.with_emphasis(row)
        };
        self.paint.text(FAINT, GUTTER) + &words
    }

    /// Markdown's headings, bold and code, where they lie within the row.
    fn with_emphasis(&self, row: &str) -> String {
        let styled = |found: &Captures<'_>| match (found.name("heading").or(found.name("bold")), found.name("code")) {
            (Some(words), _) => self.paint.text(STRONG, words.as_str()),
            (_, code) => self.paint.text(ACCENT, code.map_or("", |code| code.as_str())),
        };
        EMPHASIS.replace_all(row, styled).into_owned()
    }
}
