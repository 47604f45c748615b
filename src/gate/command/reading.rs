//! Which commands plainly do nothing but read the checkout. In doubt, the answer is no.

use crate::shell::{Command, Inner};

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

/// Wrappers that, given no option, do nothing worth a question of their own.
const HARMLESS_WRAPPERS: [&str; 5] = ["command", "env", "exec", "nice", "time"];
const GIT_VALUE_OPTIONS: [&str; 7] =
    ["-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"];

/// The words without the program's folder and without git's global options.
pub(super) fn bare<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let Some((path, mut arguments)) = words.split_first() else { return Vec::new() };
    let program = path.rsplit('/').next().unwrap_or(path);
    while let ("git", [option, ..]) = (program, arguments)
        && option.starts_with('-')
    {
        arguments = arguments.get(1 + usize::from(GIT_VALUE_OPTIONS.contains(option))..).unwrap_or_default();
    }
    [&[program], arguments].concat()
}

/// Whether judging the `inner` commands is enough.
pub(super) fn only_starts(command: &Command, inner: &[Inner]) -> bool {
    let words = command.texts();
    match (&words[..], inner) {
        (["command", "-v" | "-V", ..], _) => true,
        (["eval", ..] | ["sh" | "bash", "-c", _], [Inner::Line(_)]) => !command.has_glob(),
        (["timeout", _, rest @ ..], [Inner::Command(inner)]) => inner.words.len() == rest.len(),
        ([program, rest @ ..], [Inner::Command(inner)]) => {
            HARMLESS_WRAPPERS.contains(program) && inner.words.len() == rest.len()
        }
        _ => false,
    }
}

pub(super) fn only_reads(words: &[&str]) -> bool {
    let uses = |options: &[&str]| words.iter().any(|word| options.iter().any(|option| word.starts_with(option)));
    let leaves = |word: &&str| word.starts_with(['/', '~']) || word.split('/').any(|part| part == "..");
    !words.iter().any(leaves)
        && match *words {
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
