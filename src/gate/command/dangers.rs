//! What is denied unless the user says otherwise.

/// Programs, and their verbs that change a registry.
const PUBLISHERS: [(&[&str], &[&str]); 8] = [
    (&["npm", "pnpm", "yarn", "bun", "lerna"], &["publish", "unpublish", "deprecate"]),
    (&["cargo"], &["publish", "yank"]),
    (&["poetry", "uv", "flit", "hatch", "pdm", "maturin", "deno"], &["publish"]),
    (&["twine"], &["upload"]),
    (&["gem"], &["push", "yank"]),
    (&["docker", "podman", "helm", "nuget"], &["push"]),
    (&["mvn", "mvnw"], &["deploy"]),
    (&["gradle", "gradlew"], &["publish"]),
];
/// Programs that show or copy the files that they are given.
const FILE_READERS: [&str; 28] = [
    ".", "base32", "base64", "bat", "cat", "cmp", "comm", "cut", "diff", "fold", "gzip", "head", "hexdump", "less",
    "more", "nl", "od", "paste", "rev", "sort", "source", "strings", "tac", "tail", "tar", "uniq", "xxd", "zip",
];
/// The same, but their first operand is a pattern or a program.
const FILTERS: [&str; 8] = ["awk", "egrep", "fgrep", "grep", "jq", "rg", "sed", "yq"];
const WIDE_FOLDERS: [&str; 6] = ["$HOME", "${HOME}", "$PWD", "${PWD}", "$(pwd)", "`pwd`"];

pub(super) struct Danger {
    /// The word that makes it one.
    pub at: usize,
    pub why: &'static str,
}

pub(super) fn of(words: &[&str]) -> Vec<Danger> {
    const PUSHES: &str = "it pushes, and the agent itself publishes the change once that is proven";
    const DELETES: &str = "it deletes a whole tree. Name the files or folders that should go";
    let (places, why) = match *words {
        ["git", "push" | "send-pack", ..] => (vec![1], PUSHES),
        ["git", "subtree" | "lfs", "push", ..] => (vec![2], PUSHES),
        ["sudo" | "su" | "doas" | "pkexec", ..] => (vec![0], "it acts as another user"),
        ["gh", ..] => (vec![0], "it acts on GitHub in the user's name"),
        ["rm", ..] if words.iter().any(|word| is_recursive(word)) => {
            ((1..words.len()).filter(|at| is_wide(words[*at])).collect(), DELETES)
        }
        ["find", root, ref tests @ ..] if is_wide(root) && deletes_all(tests) => (vec![1], DELETES),
        _ => (Vec::from_iter(publishing_verb(words)), "it publishes a package"),
    };
    places.into_iter().map(|at| Danger { at, why }).collect()
}

/// The files that a well-known reader is told to read.
pub(super) fn files_read<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let operands = || words.iter().skip(1).copied().filter(|word| !word.starts_with('-'));
    match *words {
        ["git", "show" | "diff" | "blame" | "cat-file", ..] => {
            operands().filter_map(|word| word.rsplit(':').next()).collect()
        }
        ["cp" | "mv" | "scp" | "rsync", ..] => operands().rev().skip(1).collect(),
        ["dd", ..] => operands().filter_map(|word| word.strip_prefix("if=")).collect(),
        ["curl", ..] => operands().filter_map(|word| Some(word.split_once('@')?.1)).collect(),
        [program, ..] if FILTERS.contains(&program) => {
            // The number after an option such as `-A` is not the pattern.
            let is_count = |word: &&str| word.parse::<u32>().is_ok();
            let counts = operands().take_while(is_count).count().min(operands().count().saturating_sub(2));
            operands().skip(counts + 1).collect()
        }
        [program, ..] if FILE_READERS.contains(&program) => operands().collect(),
        _ => Vec::new(),
    }
}

fn publishing_verb(words: &[&str]) -> Option<usize> {
    let (_, verbs) = PUBLISHERS.iter().find(|(programs, _)| words.first().is_some_and(|own| programs.contains(own)))?;
    // Before the verb come options, their values, a toolchain, or a word that only leads on to it.
    let leads_on = |at: usize| {
        words[at].starts_with(['-', '+'])
            || words[at - 1].starts_with('-')
            || ["npm", "image", "clean"].contains(&words[at])
    };
    (1..words.len()).find(|at| verbs.contains(&words[*at]) || !leads_on(*at)).filter(|at| verbs.contains(&words[*at]))
}

fn is_recursive(word: &str) -> bool {
    word.starts_with("--r") || (word.starts_with('-') && !word.starts_with("--") && word.contains(['r', 'R']))
}

fn deletes_all(tests: &[&str]) -> bool {
    tests.contains(&"-delete")
        && tests.iter().all(|word| ["-delete", "-depth", "-mindepth", "1", "-type", "f"].contains(word))
}

/// Whether a path is the checkout, a home, the repository's history, a folder above them, or all that is in one.
fn is_wide(path: &str) -> bool {
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !["", "."].contains(name)) {
        if name == ".." {
            names.pop();
        } else {
            names.push(name);
        }
    }
    while names.pop_if(|name| ["*", "**", ".*", "*.*", ".[!.]*", ".??*"].contains(name)).is_some() {}
    match names[..] {
        [] => !path.is_empty(),
        [.., ".git"] => true,
        [_] | ["home" | "Users", _] if path.starts_with('/') => true,
        [only] => only.starts_with('~') || WIDE_FOLDERS.contains(&only),
        _ => false,
    }
}
