//! Commands that run other commands. This is the one list of them.

use super::command::{Command, Word, after_options};
use super::targets::Target;
use crate::types::text::is_listed;

/// A program that runs its arguments.
struct Wrapper {
    programs: &'static str,
    /// The word that must follow the program, if any.
    verb: &'static str,
    options_with_value: &'static str,
    /// How many operands come before the command.
    operands: usize,
}

const fn wrapper(programs: &'static str, verb: &'static str, options_with_value: &'static str) -> Wrapper {
    Wrapper { programs, verb, options_with_value, operands: 0 }
}

const WRAPPERS: [Wrapper; 16] = [
    wrapper("builtin busybox command coproc cross-env nohup setsid", "", ""),
    wrapper("env", "", "-u --unset -C --chdir"),
    wrapper("exec", "", "-a"),
    wrapper("nice ionice", "", "-c -n --adjustment"),
    wrapper("stdbuf", "", "-i -o -e"),
    wrapper("sudo doas", "", "-u --user -g --group -C -D -p"),
    wrapper("time", "", "-f --format -o --output"),
    Wrapper { operands: 1, ..wrapper("timeout", "", "-s --signal -k --kill-after") },
    Wrapper { operands: 1, ..wrapper("flock", "", "-w --timeout -E") },
    wrapper("xargs", "", "-I -n -P -L -d -a -E -s --max-args --max-procs --delimiter"),
    wrapper("xvfb-run", "", "-n -s -f -e -w --server-args"),
    wrapper("npx bunx", "", "-p --package"),
    wrapper("c8 nyc", "", "-r --reporter -x --exclude -n --include --lines --branches --functions --statements"),
    wrapper("npm pnpm yarn bundle", "exec", "-p --package"),
    wrapper("uvx", "", "--from --with --python"),
    wrapper(
        "uv poetry pdm pipenv pipx hatch rye",
        "run",
        "-p -C --python --with --with-requirements --extra --group --package --project --directory --env-file",
    ),
];

/// What a command goes on to run.
#[derive(Debug)]
pub(crate) enum Inner {
    Line(String),
    Command(Command),
}

impl Command {
    /// The command without the programs around it that only start it, such as `timeout 5` and `uv run`.
    pub fn unwrapped(&self) -> Self {
        let mut command = self.clone();
        while let Some(inner) = command.wrapped() {
            command = inner;
        }
        command
    }

    /// Where those programs start it, as `env -C` and `uv run --directory` can say.
    pub fn wrappers_folder(&self) -> Option<&str> {
        let start = self.unwrapped().words.first()?.span.start;
        let mut words = self.words.iter().take_while(|word| word.span.start < start).map(|word| word.text.as_str());
        while let Some(word) = words.next() {
            let (option, value) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
            if is_listed("-C --chdir --directory", option) {
                return value.or_else(|| words.next());
            }
        }
        None
    }

    /// The lines and commands that its words give it to run.
    pub fn inner(&self) -> Vec<Inner> {
        if let Some(command) = self.wrapped() {
            return vec![Inner::Command(command)];
        }
        match self.target() {
            Target::Line(line) => vec![Inner::Line(line)],
            Target::Module(words) => vec![Inner::Command(self.with_words(words))],
            _ if self.program() == "find" => self.find_actions(),
            _ => Vec::new(),
        }
    }

    fn wrapped(&self) -> Option<Self> {
        let program = self.program();
        let mut rest = self.arguments();
        let second = rest.first()?.text.as_str();
        if matches!((program, second), ("command", "-v" | "-V") | ("env", "-S" | "--split-string")) {
            return None;
        }
        let is_meant = |known: &&Wrapper| is_listed(known.programs, program) && ["", second].contains(&known.verb);
        let wrapper = WRAPPERS.iter().find(is_meant)?;
        if !wrapper.verb.is_empty() {
            rest = &rest[1..];
        }
        rest = after_options(rest, wrapper.options_with_value).get(wrapper.operands..)?;
        let start = rest.iter().position(|word| !word.text.contains('='))?;
        let mut inner = self.with_words(&rest[start..]);
        if program == "xargs" {
            inner.gain_unknown_word();
        }
        Some(inner)
    }

    fn find_actions(&self) -> Vec<Inner> {
        let actions = self.words.split(|word| is_listed("; +", &word.text)).filter_map(|words| {
            let start = words.iter().position(|word| is_listed("-exec -execdir -ok -okdir", &word.text))?;
            Some(Inner::Command(Self { expands: true, ..self.with_words(&words[start + 1..]) }))
        });
        actions.collect()
    }

    /// For the words that `xargs` adds.
    fn gain_unknown_word(&mut self) {
        let end = self.words.last().map_or(0, |word| word.span.end);
        self.words.push(Word { text: "$@".into(), span: end..end, expands: true, has_glob: false });
        self.expands = true;
    }
}
