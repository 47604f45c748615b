//! Commands that run other commands.

use super::script::Part;

/// Programs that run their arguments: the name, the options that take a value, and the operands before the command.
const WRAPPERS: [(&str, &[&str], usize); 20] = [
    ("builtin", &[], 0),
    ("bunx", &["-p", "--package"], 0),
    ("busybox", &[], 0),
    ("command", &[], 0),
    ("coproc", &[], 0),
    ("doas", &["-u", "-C"], 0),
    ("env", &["-u", "--unset", "-C", "--chdir"], 0),
    ("exec", &["-a"], 0),
    ("flock", &["-w", "--timeout", "-E"], 1),
    ("ionice", &["-c", "-n"], 0),
    ("nice", &["-n", "--adjustment"], 0),
    ("nohup", &[], 0),
    ("npx", &["-p", "--package"], 0),
    ("setsid", &[], 0),
    ("stdbuf", &["-i", "-o", "-e"], 0),
    ("sudo", &["-u", "--user", "-g", "--group", "-C", "-D", "-p"], 0),
    ("time", &["-f", "--format", "-o", "--output"], 0),
    ("timeout", &["-s", "--signal", "-k", "--kill-after"], 1),
    ("uvx", &["--from", "--with", "--python"], 0),
    ("xargs", &["-I", "-n", "-P", "-L", "-d", "-a", "-E", "-s", "--max-args", "--max-procs", "--delimiter"], 0),
];
/// Wrappers that, given no option, do nothing worth a question of their own.
const HARMLESS: [&str; 6] = ["command", "env", "exec", "nice", "time", "timeout"];
const SHELLS: [&str; 6] = ["sh", "bash", "dash", "ash", "ksh", "zsh"];
const GIT_VALUE_OPTIONS: [&str; 7] =
    ["-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"];

pub(super) enum Inner {
    Line(String),
    Part(Part),
}

#[derive(Default)]
pub(super) struct Wrapped {
    pub inner: Vec<Inner>,
    /// Whether judging what is inside is enough.
    pub adds_nothing: bool,
}

/// The words without the program's folder and without git's global options.
pub(super) fn bare<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let Some((path, arguments)) = words.split_first() else { return Vec::new() };
    let program = path.rsplit('/').next().unwrap_or(path);
    [&[program][..], if program == "git" { after_options(arguments, &GIT_VALUE_OPTIONS) } else { arguments }].concat()
}

/// What `part`, whose bare words are given, goes on to run.
pub(super) fn open(words: &[&str], part: &Part) -> Wrapped {
    let command = |words: &[&str], gains_words: bool| {
        Inner::Part(Part {
            words: words.iter().map(|word| (*word).into()).collect(),
            expands: part.expands || gains_words,
            has_glob: part.has_glob,
            input: part.input.clone(),
        })
    };
    let (inner, adds_nothing) = match *words {
        ["eval", ref rest @ ..] => (vec![Inner::Line(rest.join(" "))], !part.has_glob),
        ["trap", line, ..] | ["env", "-S" | "--split-string", line, ..] => (vec![Inner::Line(line.into())], false),
        [shell, ref rest @ ..] if SHELLS.contains(&shell) => {
            let has_line =
                rest.iter().any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains('c'));
            let operand = after_options(rest, &["-o", "-O", "-eo", "-euo", "-euxo", "--rcfile"]).first().copied();
            let line = if has_line { operand } else { part.input.as_deref() };
            let is_plain = matches!(words, ["sh" | "bash", "-c", _]) && line.is_some() && !part.has_glob;
            (Vec::from_iter(line.map(|line| Inner::Line(line.into()))), is_plain)
        }
        ["find", ref rest @ ..] => {
            let actions = rest.split(|word| [";", "+"].contains(word)).filter_map(|words| {
                let start = words.iter().position(|word| ["-exec", "-execdir", "-ok", "-okdir"].contains(word))?;
                Some(command(&words[start + 1..], true))
            });
            (actions.collect(), false)
        }
        ["command", "-v" | "-V", ..] => (Vec::new(), true),
        ["python" | "python3", "-m", ref rest @ ..]
        | ["uv" | "poetry" | "pdm" | "pipenv" | "pipx", "run", ref rest @ ..]
        | ["npm" | "pnpm" | "yarn" | "bundle", "exec", ref rest @ ..] => {
            (vec![command(after_options(rest, &["--with", "--python"]), false)], false)
        }
        [program, ref rest @ ..] => {
            let Some((_, options, operands)) = WRAPPERS.iter().find(|(name, ..)| *name == program) else {
                return Wrapped::default();
            };
            let inner = after_options(rest, options).get(*operands..).unwrap_or_default();
            let inner = &inner[inner.iter().take_while(|word| word.contains('=')).count()..];
            if inner.is_empty() {
                return Wrapped::default();
            }
            let is_plain = HARMLESS.contains(&program) && inner.len() + operands == rest.len();
            (vec![command(inner, program == "xargs")], is_plain)
        }
        [] => return Wrapped::default(),
    };
    Wrapped { inner, adds_nothing }
}

fn after_options<'a, 'b>(mut words: &'a [&'b str], with_value: &[&str]) -> &'a [&'b str] {
    while let Some(option) = words.first().filter(|word| word.starts_with('-')) {
        words = words.get(1 + usize::from(with_value.contains(option))..).unwrap_or_default();
    }
    words
}
