//! Which commands plainly do nothing but read the checkout. In doubt, the answer is no.

use tree_sitter::{Node, Parser};

use crate::syntax::masked_for_bash;

/// Programs that only read, each with the options that would make it write or run something.
const READERS: [(&str, &[&str]); 22] = [
    ("cat", &[]),
    ("cd", &[]),
    ("cmp", &[]),
    ("cut", &[]),
    ("diff", &[]),
    ("du", &[]),
    ("echo", &[]),
    ("find", &["-delete", "-exec", "-ok", "-fprint", "-fls"]),
    ("grep", &[]),
    ("head", &[]),
    ("ls", &[]),
    ("nl", &[]),
    ("od", &[]),
    ("pwd", &[]),
    ("rg", &["--pre", "--hostname-bin"]),
    ("seq", &[]),
    ("stat", &[]),
    ("tail", &[]),
    ("tr", &[]),
    ("true", &[]),
    ("wc", &[]),
    ("which", &[]),
];
const GIT_READERS: [&str; 8] = ["blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status"];
const LONGEST: usize = 2000;

pub(crate) fn only_reads(line: &str) -> bool {
    let mut parser = Parser::new();
    let tree = parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()
        .and_then(|()| parser.parse(masked_for_bash(line), None));
    line.len() <= LONGEST && tree.is_some_and(|tree| !tree.root_node().has_error() && reads(tree.root_node(), line))
}

fn reads(node: Node<'_>, line: &str) -> bool {
    let text = &line[node.byte_range()];
    match node.kind() {
        "program" | "list" | "pipeline" | "redirected_statement" => {
            node.named_children(&mut node.walk()).all(|part| reads(part, line))
        }
        "file_redirect" => matches!(text.replace(' ', "").as_str(), "2>&1" | "2>/dev/null" | ">/dev/null"),
        "command" => is_literal(node, line) && shlex::split(text).is_some_and(|words| is_reader(&words)),
        _ => false,
    }
}

/// Whether the words are what they look like: no variable, substitution, brace expansion or redirection.
fn is_literal(node: Node<'_>, line: &str) -> bool {
    let plain = ["command", "command_name", "number", "raw_string", "string", "string_content", "concatenation"];
    (plain.contains(&node.kind()) || (node.kind() == "word" && !line[node.byte_range()].contains('{')))
        && node.named_children(&mut node.walk()).all(|part| is_literal(part, line))
}

fn is_reader(words: &[String]) -> bool {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let uses = |options: &[&str]| words.iter().any(|word| options.iter().any(|option| word.starts_with(option)));
    let leaves = |word: &&str| word.starts_with(['/', '~']) || word.split('/').any(|part| part == "..");
    !words.iter().any(leaves)
        && match words[..] {
            ["git", verb, ..] => GIT_READERS.contains(&verb) && !uses(&["--ou", "--op", "-O", "--ext"]),
            ["sed", "-n", range, ref files @ ..] => {
                range.strip_suffix('p').is_some_and(|lines| lines.chars().all(|c| c.is_ascii_digit() || c == ','))
                    && !files.iter().any(|file| file.starts_with('-'))
            }
            ["cd"] => false,
            [program, ..] => READERS.iter().any(|(name, unsafe_options)| *name == program && !uses(unsafe_options)),
            [] => false,
        }
}
