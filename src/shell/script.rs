//! A line or a script taken apart into its simple commands, wherever in it they stand.

use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::command::{Command, Word};
use super::grammar::{children, field, parse, source, unquoted};
use super::pipelines::{self, FilteredPipeline};
use crate::types::text::{is_listed, pattern};
use crate::types::threads::joined;

/// Syntax that only joins commands: it sets no variable and opens no file.
const JOINERS: &str = "program list pipeline subshell compound_statement negated_command redirected_statement \
    if_statement elif_clause else_clause while_statement do_group";
const LITERALS: &str = "command_name word number raw_string string string_content concatenation";
const KEYWORDS: &str = "! { if then elif else while until do";
const HARMLESS_REDIRECTS: &str = "2>&1 >&2 2>/dev/null >/dev/null";
/// Counting a word again in each substitution around it.
const MOST_BYTES: usize = 2_000_000;

#[derive(Debug, Default)]
pub(crate) struct Script {
    pub commands: Vec<Command>,
    /// Each as `NAME=value`.
    pub assignments: Vec<Word>,
    /// What `<` opens.
    pub files_read: Vec<Word>,
    /// Every word, wherever it stands: in a command, an assignment, a redirection or a loop's list.
    pub words: Vec<Word>,
    /// Those whose status counts.
    pub filtered_pipelines: Vec<FilteredPipeline>,
    pub subshells: Vec<Range<usize>>,
    pub loops: Vec<Range<usize>>,
    /// Whether it starts something with `&`.
    pub has_background_job: bool,
    /// Whether the commands are all that it does.
    pub is_plain: bool,
    /// If not, `commands` also has whatever stands between two operators, with no spans.
    pub is_understood: bool,
}

/// A node that has yet to be read.
struct Pending<'a> {
    node: Node<'a>,
    is_output_used: bool,
    /// Whether it lies in a pipeline or a substitution, where its own status is not the script's.
    is_nested: bool,
}

impl Script {
    pub fn parse(text: &str) -> Self {
        Self::parse_within(text, MOST_BYTES).unwrap_or_default()
    }

    /// `None` if its words, counted again in each substitution around them, take more than `limit` bytes.
    pub fn parse_within(text: &str, limit: usize) -> Option<Self> {
        // Freeing an ambiguous parse recurses, at worst once for each byte.
        let thread = std::thread::Builder::new().stack_size((1 << 20) + 512 * text.len());
        std::thread::scope(|scope| {
            let reader = thread.spawn_scoped(scope, || Self::read(text, limit)).ok()?;
            joined(reader)
        })
    }

    /// `line`, but such that a command fails it even with a filter such as `| tee log` behind it.
    /// A plain `set -o pipefail` would also change what `! lint | grep E501` and `yes | app` mean.
    pub fn without_hidden_failures(line: &str) -> String {
        let pipelines = Self::parse(line).filtered_pipelines;
        let mut strict = line.to_owned();
        // None lies inside another, and they come in order.
        for pipeline in pipelines.iter().rev() {
            strict.insert(pipeline.span.end, ')');
            strict.insert_str(pipeline.span.start, "(set -o pipefail; ");
        }
        // In `if lint | grep -v E501; then exit 1; fi`, it is the pipeline's success that fails the line.
        let answers = |pipeline: &FilteredPipeline| pattern!("grep|awk").is_match(&line[pipeline.filters.clone()]);
        let may_turn_one_round = pattern!(r"\b(if|while|until|exit|false)\b|(^|\s)!\s|\$\?").is_match(line);
        if may_turn_one_round && pipelines.iter().any(answers) { format!("({line}\n) && ({strict}\n)") } else { strict }
    }

    fn read(text: &str, mut limit: usize) -> Option<Self> {
        let tree = parse(text);
        let is_understood = tree.as_ref().is_some_and(|tree| !tree.root_node().has_error());
        let mut script = Self { is_plain: true, is_understood, ..Self::default() };
        // The grammar hangs a redirection on a whole list, so its command is found by where that ends.
        let mut ends = HashMap::new();
        let root = tree.as_ref().map(Tree::root_node);
        let mut pending = Vec::from_iter(root.map(|node| Pending { node, is_output_used: false, is_nested: false }));
        while let Some(next) = pending.pop() {
            let node = next.node;
            if node.kind() == "command" || node.kind().ends_with("_redirect") {
                limit = limit.checked_sub(node.byte_range().len())?;
            }
            script.has_background_job |= !node.kind().ends_with("_expression")
                && node.children(&mut node.walk()).any(|child| child.kind() == "&");
            match node.kind() {
                "command" => {
                    ends.insert(node.end_byte(), script.commands.len());
                    script.add_command(node, next.is_output_used, text);
                }
                "file_redirect" | "heredoc_redirect" | "herestring_redirect" => {
                    let before = text.get(..node.start_byte()).unwrap_or_default().trim_end().len();
                    let owner = ends.get(&before).copied();
                    ends.extend(owner.map(|owner| (node.end_byte(), owner)));
                    script.add_redirect(node, owner, text);
                }
                // The grammar runs a line on into the next where that starts with a backslash.
                "word" if source(node, text).contains('\n') => script.is_understood = false,
                kind => {
                    script.is_plain &= is_listed(JOINERS, kind) || is_listed(LITERALS, kind);
                    script.add_other_words(node, text);
                    if kind == "subshell" {
                        script.subshells.push(node.byte_range());
                    } else if kind == "do_group" {
                        script.loops.push(node.byte_range());
                    }
                }
            }
            pending.extend(script.inside(&next, text).into_iter().rev());
        }
        // As in `bash -c 'server &'`.
        script.has_background_job |= script.words.iter().any(|word| word.text.trim_end().ends_with(" &"));
        if !script.is_understood {
            script.is_plain = false;
            script.commands.extend(rough_commands(text));
        }
        Some(script)
    }

    /// The children of a node, each with what becomes of its output.
    fn inside<'a>(&mut self, parent: &Pending<'a>, text: &str) -> Vec<Pending<'a>> {
        let Pending { node, mut is_output_used, mut is_nested } = *parent;
        if node.kind() == "pipeline" {
            let stages = pipelines::stages(node);
            let last_checked = pipelines::before_filters(&stages, text) - 1;
            if !is_nested {
                self.filtered_pipelines.extend(pipelines::filtered(&stages, text));
            }
            let stage =
                |(at, node)| Pending { node, is_output_used: is_output_used || at < last_checked, is_nested: true };
            return stages.into_iter().enumerate().map(stage).collect();
        }
        is_output_used |= node.kind().ends_with("_substitution");
        is_nested |= node.kind().ends_with("_substitution");
        let mut nodes = children(node);
        nodes.retain(|child| child.kind() != "file_descriptor");
        // In `a && b > file`, the grammar's list has the redirection that is `b`'s alone.
        let is_saved = nodes.iter().any(|child| saves_output(*child, text));
        let child = |node: Node<'a>| {
            let is_output_used = is_output_used || (is_saved && node.kind() != "list");
            Pending { node, is_output_used, is_nested }
        };
        nodes.into_iter().map(child).collect()
    }

    fn add_command(&mut self, node: Node<'_>, is_output_used: bool, text: &str) {
        let words = words_of(field(node, "name").into_iter().chain(field(node, "argument")), text);
        self.words.extend(words.iter().cloned());
        let is_as_written =
            shlex::split(source(node, text)).is_some_and(|split| split.iter().eq(words.iter().map(|word| &word.text)));
        self.commands.push(Command {
            expands: !is_as_written || words.iter().any(|word| word.expands),
            input: field(node, "redirect").into_iter().find_map(|redirect| input(redirect, text)),
            input_file: None,
            is_output_used,
            words,
        });
    }

    fn add_redirect(&mut self, node: Node<'_>, owner: Option<usize>, text: &str) {
        let written = source(node, text);
        let mut targets = field(node, "destination").into_iter();
        let file = words_of(targets.next().into_iter(), text).pop();
        self.is_plain &= is_listed(HARMLESS_REDIRECTS, &written.replace(' ', "")) && targets.len() == 0;
        // Words after the file's name are the command's own.
        let arguments = words_of(targets.chain(field(node, "argument")), text);
        self.words.extend(file.iter().chain(&arguments).cloned());
        let is_read = written.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('<');
        let input_file = if is_read { file } else { None };
        self.files_read.extend(input_file.clone());
        if let Some(command) = owner.map(|owner| &mut self.commands[owner]) {
            command.expands |= arguments.iter().any(|word| word.expands);
            command.words.extend(arguments);
            command.input = input(node, text).or(command.input.take());
            command.input_file = input_file.or(command.input_file.take());
            command.is_output_used |= saves_output(node, text);
        }
    }

    fn add_other_words(&mut self, node: Node<'_>, text: &str) {
        let words = match node.kind() {
            "variable_assignment" => {
                let word = word_of(node, text);
                let expands = field(node, "value").iter().any(|value| word_of(*value, text).expands);
                self.assignments.push(Word { expands, ..word.clone() });
                vec![word]
            }
            "for_statement" => words_of(field(node, "value").into_iter(), text),
            "unary_expression" | "binary_expression" => {
                words_of(children(node).into_iter().filter(|child| is_listed(LITERALS, child.kind())), text)
            }
            _ => return,
        };
        self.words.extend(words);
    }
}

fn saves_output(node: Node<'_>, text: &str) -> bool {
    if node.kind() != "file_redirect" {
        return false;
    }
    let file = source(node, text).trim_start_matches(['1', '&']).strip_prefix('>');
    file.is_some_and(|file| !file.starts_with('&') && !file.contains("/dev/"))
}

/// The grammar parts some words, as at a backslash and a line end.
fn words_of<'a>(nodes: impl Iterator<Item = Node<'a>>, text: &str) -> Vec<Word> {
    let mut words = Vec::<Word>::new();
    for word in nodes.map(|node| word_of(node, text)) {
        match words.last_mut() {
            Some(start) if matches!(text.get(start.span.end..word.span.start), Some("" | "\\\n")) => {
                start.text += &word.text;
                start.span.end = word.span.end;
                start.expands |= word.expands;
                start.has_glob |= word.has_glob;
            }
            _ => words.push(word),
        }
    }
    words
}

fn word_of(node: Node<'_>, text: &str) -> Word {
    let mut word = Word { text: unquoted(source(node, text)), span: node.byte_range(), ..Word::default() };
    let mut pending = vec![node];
    while let Some(part) = pending.pop() {
        if part.kind() == "word" {
            word.expands |= source(part, text).contains(['{', '$', '`']);
            word.has_glob |= source(part, text).contains(['*', '?', '[']);
        } else if is_listed(LITERALS, part.kind()) {
            pending.extend(children(part));
        } else {
            word.expands = true;
        }
    }
    word
}

/// Where the grammar is lost, the shell may not be, so whatever stands between two operators counts as a command.
fn rough_commands(text: &str) -> Vec<Command> {
    let text = text.replace("\\\n", "");
    let commands = text.split([';', '&', '|', '(', ')', '`', '\n']).map(|piece| {
        let unbalanced = || piece.split_whitespace().map(|word| word.replace(['"', '\''], "")).collect();
        let words = shlex::split(piece).unwrap_or_else(unbalanced).into_iter();
        let words = words.skip_while(|word| is_listed(KEYWORDS, word) || word.contains('='));
        Command {
            words: words.map(|text| Word { text, ..Word::default() }).collect(),
            expands: true,
            ..Command::default()
        }
    });
    commands.filter(|command| !command.words.is_empty()).collect()
}

fn input(redirect: Node<'_>, text: &str) -> Option<String> {
    children(redirect).into_iter().find_map(|child| match (redirect.kind(), child.kind()) {
        ("heredoc_redirect", "heredoc_body") => Some(source(child, text).into()),
        ("herestring_redirect", _) => Some(unquoted(source(child, text))),
        _ => None,
    })
}
