//! Which commands plainly do nothing but read the checkout. In doubt, the answer is no.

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
