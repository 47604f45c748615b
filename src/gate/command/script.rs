//! A command line taken apart into its simple commands, wherever in it they stand.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::syntax::masked_for_bash;
use crate::types::text::pattern;

/// Syntax that only joins commands: it sets no variable and opens no file.
const JOINERS: [&str; 12] = [
    "program",
    "list",
    "pipeline",
    "subshell",
    "compound_statement",
    "negated_command",
    "redirected_statement",
    "if_statement",
    "elif_clause",
    "else_clause",
    "while_statement",
    "do_group",
];
const LITERALS: [&str; 7] =
    ["command_name", "word", "number", "raw_string", "string", "string_content", "concatenation"];
const KEYWORDS: [&str; 9] = ["!", "{", "if", "then", "elif", "else", "while", "until", "do"];
/// The parser reports its progress every hundred steps. Recovering from errors can take very many.
const MOST_REPORTS: usize = 20_000;
/// The grammar's scanner saves the names of open heredocs in 1,024 bytes, and aborts the program near that end.
const HEREDOC_BYTES: usize = 900;

/// A simple command.
#[derive(Default)]
pub(super) struct Part {
    /// Without their quotes. Variables and substitutions stay as they were written.
    pub words: Vec<String>,
    /// Whether the shell will make other words of them, globs aside.
    pub expands: bool,
    pub has_glob: bool,
    /// Its heredoc or here-string.
    pub input: Option<String>,
}

#[derive(Default)]
pub(super) struct Script {
    pub parts: Vec<Part>,
    /// What `<` opens.
    pub files_read: Vec<String>,
    /// Whether the parts are all that it does.
    pub is_plain: bool,
}

impl Script {
    /// `None` if its words, counted again in each substitution around them, take more than `room` bytes.
    pub fn read(line: &str, room: usize) -> Option<Self> {
        // Freeing an ambiguous parse recurses, at worst once for each byte.
        let thread = std::thread::Builder::new().stack_size((1 << 20) + 512 * line.len());
        std::thread::scope(|scope| {
            let reader = thread.spawn_scoped(scope, || Self::read_here(line, room)).ok()?;
            reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn read_here(line: &str, mut room: usize) -> Option<Self> {
        let tree = parse(line);
        let mut script = Self { is_plain: true, ..Self::default() };
        let mut is_understood = tree.as_ref().is_some_and(|tree| !tree.root_node().has_error());
        // The grammar hangs a redirection on a whole list, so its command is found by where that ends.
        let mut ends = HashMap::new();
        let mut pending = Vec::from_iter(tree.as_ref().map(Tree::root_node));
        while let Some(node) = pending.pop() {
            let (kind, text) = (node.kind(), source(node, line));
            if kind == "command" || kind.ends_with("_redirect") {
                room = room.checked_sub(text.len())?;
            }
            match kind {
                "command" => {
                    let mut part = Part::default();
                    part.extend(field(node, "name").into_iter().chain(field(node, "argument")), line);
                    part.input = field(node, "redirect").into_iter().find_map(|redirect| input(redirect, line));
                    part.expands |= shlex::split(text).as_ref() != Some(&part.words);
                    ends.insert(node.end_byte(), script.parts.len());
                    script.parts.push(part);
                }
                "file_redirect" | "heredoc_redirect" | "herestring_redirect" => {
                    let before = line.get(..node.start_byte()).unwrap_or_default().trim_end().len();
                    let owner = ends.get(&before).copied();
                    ends.extend(owner.map(|owner| (node.end_byte(), owner)));
                    script.redirect(node, owner, line);
                }
                // The grammar runs a line on into the next where that starts with a backslash.
                "word" if text.contains('\n') => is_understood = false,
                _ => script.is_plain &= JOINERS.contains(&kind) || LITERALS.contains(&kind),
            }
            let children: Vec<_> = node.named_children(&mut node.walk()).collect();
            pending.extend(children.into_iter().rev().filter(|child| child.kind() != "file_descriptor"));
        }
        if !is_understood {
            script.is_plain = false;
            script.parts.extend(rough_parts(line));
        }
        Some(script)
    }

    fn redirect(&mut self, node: Node<'_>, owner: Option<usize>, line: &str) {
        let text = source(node, line);
        let operator = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let mut targets = field(node, "destination").into_iter();
        if let Some(file) = targets.next().filter(|_| operator.starts_with('<')) {
            self.files_read.push(unquoted(source(file, line)));
        }
        let is_harmless = ["2>&1", ">&2", "2>/dev/null", ">/dev/null"].contains(&text.replace(' ', "").as_str());
        self.is_plain &= is_harmless && targets.len() == 0;
        if let Some(part) = owner.map(|owner| &mut self.parts[owner]) {
            // Words after the file's name are the command's own.
            part.extend(targets.chain(field(node, "argument")), line);
            part.input = input(node, line).or(part.input.take());
        }
    }
}

impl Part {
    fn extend<'a>(&mut self, nodes: impl Iterator<Item = Node<'a>>, line: &str) {
        let mut last_end = None;
        for node in nodes {
            let word = unquoted(source(node, line));
            let gap = last_end.replace(node.end_byte()).and_then(|end| line.get(end..node.start_byte()));
            match self.words.last_mut().filter(|_| matches!(gap, Some("" | "\\\n"))) {
                Some(start) => start.push_str(&word),
                None => self.words.push(word),
            }
            self.note_expansions(node, line);
        }
    }

    fn note_expansions(&mut self, node: Node<'_>, line: &str) {
        if !LITERALS.contains(&node.kind()) {
            self.expands = true;
        } else if node.kind() == "word" {
            self.expands |= source(node, line).contains(['{', '$', '`']);
            self.has_glob |= source(node, line).contains(['*', '?', '[']);
        } else {
            node.named_children(&mut node.walk()).for_each(|child| self.note_expansions(child, line));
        }
    }
}

fn parse(line: &str) -> Option<Tree> {
    static HEREDOC: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s)\A<<-?\s*(?:'(?:\\.|[^'\n])*|"(?:\\.|[^"\n])*|(?:\\.|\S)*)"#));
    let text = masked_for_bash(line);
    let starts = text.match_indices('<').map(|(at, _)| &text[at..text.len().min(at + HEREDOC_BYTES)]);
    let mut names = starts.filter_map(|start| HEREDOC.find(start));
    names.try_fold(HEREDOC_BYTES, |room, name| room.checked_sub(name.len() + 8))?;

    let (mut parser, mut reports) = (Parser::new(), 0);
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let mut stop_if_long = |_: &ParseState| {
        reports += 1;
        if reports > MOST_REPORTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut stop_if_long);
    parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
}

/// Where the grammar is lost, the shell may not be, so whatever stands between two operators counts as a command.
fn rough_parts(line: &str) -> Vec<Part> {
    let line = line.replace("\\\n", "");
    let pieces = line.split([';', '&', '|', '(', ')', '`', '\n']).map(|piece| {
        let unbalanced = || piece.split_whitespace().map(|word| word.replace(['"', '\''], "")).collect();
        let words = shlex::split(piece).unwrap_or_else(unbalanced).into_iter();
        let words = words.skip_while(|word| KEYWORDS.contains(&word.as_str()) || word.contains('=')).collect();
        Part { words, expands: true, ..Part::default() }
    });
    pieces.filter(|part| !part.words.is_empty()).collect()
}

fn input(redirect: Node<'_>, line: &str) -> Option<String> {
    redirect.named_children(&mut redirect.walk()).find_map(|child| match (redirect.kind(), child.kind()) {
        ("heredoc_redirect", "heredoc_body") => Some(source(child, line).into()),
        ("herestring_redirect", _) => Some(unquoted(source(child, line))),
        _ => None,
    })
}

fn field<'a>(node: Node<'a>, name: &str) -> Vec<Node<'a>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

fn source<'a>(node: Node<'_>, line: &'a str) -> &'a str {
    &line[line.floor_char_boundary(node.start_byte())..line.ceil_char_boundary(node.end_byte())]
}

fn unquoted(word: &str) -> String {
    let word = word.strip_prefix('$').filter(|rest| rest.starts_with(['\'', '"'])).unwrap_or(word);
    shlex::split(word).map_or_else(|| word.into(), |pieces| pieces.join(" "))
}
