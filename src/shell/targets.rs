//! What a shell or an interpreter is told to run.

use super::command::{Command, Word, after_options};
use crate::types::text::is_listed;

const SHELLS: &str = "sh bash dash ash ksh zsh";

struct Interpreter {
    programs: &'static str,
    options_with_value: &'static str,
    /// The options whose value is the program's text.
    inline_options: &'static str,
}

const INTERPRETERS: [Interpreter; 5] = [
    Interpreter { programs: "python pypy", options_with_value: "-W -X --check-hash-based-pycs", inline_options: "-c" },
    Interpreter {
        programs: "node nodejs tsx ts-node",
        options_with_value: "-r --require --import --loader --env-file -C --conditions --test-reporter",
        inline_options: "-e --eval -p --print",
    },
    Interpreter { programs: "ruby perl", options_with_value: "-I -r", inline_options: "-e -E -ne -pe" },
    Interpreter { programs: "php", options_with_value: "-c -d", inline_options: "-r" },
    Interpreter { programs: "lua luajit Rscript", options_with_value: "-l", inline_options: "-e" },
];

#[derive(Debug, PartialEq)]
pub(crate) enum Target<'a> {
    /// Shell text, as after `sh -c` or `eval`.
    Line(String),
    /// A file that a shell runs or sources.
    ShellFile(&'a Word),
    /// A file that another interpreter runs, or that is run by its path.
    File(&'a Word),
    /// The words after `python -m`.
    Module(&'a [Word]),
    /// Text in another language, as after `python -c`.
    Code(&'a str),
    /// A shell or an interpreter that gets its program from a pipe.
    Unknown,
    /// A program on `PATH`.
    Program,
}

impl Command {
    /// Wrappers are programs like any other here: see [`Self::unwrapped`].
    pub fn target(&self) -> Target<'_> {
        let Some(first) = self.words.first() else { return Target::Program };
        let program = self.program();
        // `python3.12` is `python`.
        let family = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        match (program, self.arguments()) {
            ("eval", words) => Target::Line(Vec::from_iter(words.iter().map(|word| word.text.as_str())).join(" ")),
            ("trap", [line, ..]) => Target::Line(line.text.clone()),
            ("env", [option, line, ..]) if is_listed("-S --split-string", &option.text) => {
                Target::Line(line.text.clone())
            }
            ("." | "source", [file, ..]) => Target::ShellFile(file),
            _ if is_listed(SHELLS, program) => self.target_of_shell(),
            _ => match INTERPRETERS.iter().find(|known| is_listed(known.programs, family)) {
                Some(interpreter) => self.target_of(interpreter),
                None if first.text.contains('/') => Target::File(first),
                None => Target::Program,
            },
        }
    }

    fn target_of_shell(&self) -> Target<'_> {
        let mut words = self.arguments();
        let mut has_line = false;
        while let Some(option) = words.first().map(|word| &word.text).filter(|text| text.starts_with(['-', '+'])) {
            let is_short = !option.starts_with("--");
            has_line |= is_short && option.contains('c');
            let takes_value = if is_short { option.contains(['o', 'O']) } else { option == "--rcfile" };
            words = words.get(1 + usize::from(takes_value)..).unwrap_or_default();
        }
        match (words.first(), &self.input, &self.input_file) {
            (Some(line), ..) if has_line => Target::Line(line.text.clone()),
            (_, Some(line), _) => Target::Line(line.clone()),
            (Some(file), ..) | (.., Some(file)) => Target::ShellFile(file),
            _ => Target::Unknown,
        }
    }

    fn target_of(&self, interpreter: &Interpreter) -> Target<'_> {
        let arguments = self.arguments();
        let operands = after_options(arguments, interpreter.options_with_value);
        let options = &arguments[..arguments.len() - operands.len()];
        let has = |wanted: &str| options.iter().any(|option| is_listed(wanted, &option.text));
        match (operands.first(), &self.input, &self.input_file) {
            _ if has("-m -um -Im -Bm") => Target::Module(operands),
            // Node's own runner takes its operands for tests.
            _ if has("--test --run --version -V") => Target::Program,
            (Some(code), ..) if has(interpreter.inline_options) => Target::Code(&code.text),
            (Some(file), ..) => Target::File(file),
            (_, Some(code), _) => Target::Code(code),
            (.., Some(file)) => Target::File(file),
            _ => Target::Unknown,
        }
    }
}
