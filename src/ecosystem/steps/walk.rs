//! Follows a line through the scripts that it starts.

use std::collections::BTreeSet;

use super::nested::Nested;
use super::step::{HiddenFailure, Step, Steps};
use super::{make, package_json};
use crate::ecosystem::tree::{TreeFiles, extension, folder_of, joined};
use crate::shell::{Command, Inner, Script, Target, Word};
use crate::types::text::pattern;

/// Scripts that call scripts are followed this far.
const DEEPEST: usize = 12;

impl Steps {
    pub fn of(line: &str, files: TreeFiles<'_>) -> Self {
        Self::in_folder("", line, files)
    }

    pub fn in_folder(folder: &str, line: &str, files: TreeFiles<'_>) -> Self {
        let mut walk = Walk { files, steps: Self { is_certain: true, ..Self::default() }, seen: BTreeSet::new() };
        walk.script(&Nested { text: line.into(), folder: folder.into(), file: None }, false, 0);
        walk.steps
    }
}

struct Walk<'a> {
    files: TreeFiles<'a>,
    steps: Steps,
    /// Each script is followed once, which also ends a cycle.
    seen: BTreeSet<Nested>,
}

impl Walk<'_> {
    fn script(&mut self, nested: &Nested, is_output_used: bool, depth: usize) {
        let script = Script::parse(&nested.text);
        self.steps.is_certain &= script.is_understood;
        if depth > 0 && !sets_pipefail(&script) {
            for pipeline in &script.filtered_pipelines {
                let file = nested.file.clone().unwrap_or_default();
                self.steps
                    .hidden_failures
                    .insert(HiddenFailure { file, filters: nested.text[pipeline.filters.clone()].into() });
            }
        }
        let mut step = Step {
            command: Command::default(),
            wrappers: Vec::new(),
            folder: nested.folder.clone(),
            file: nested.file.clone(),
            script: nested.text.as_str().into(),
            is_followed: false,
        };
        self.steps.leaves_a_loop |= leaves_a_loop(&script, &nested.text);
        self.steps.outlives_failures |= pattern!(r"(?m)^[ \t]*[^#\s].*(?:\|\||\$\?)").is_match(&nested.text);
        let mut previous = step.folder.clone();
        let mut pushed = Vec::new();
        // Where each subshell that has changed its folder ends, and the folder that holds again from there.
        let mut to_restore: Vec<(usize, String)> = Vec::new();
        for command in &script.commands {
            let at = start_of(command);
            while let Some((_, folder)) = to_restore.pop_if(|(end, _)| *end <= at) {
                step.folder = folder;
            }
            step.command = command.unwrapped();
            let wrapping = command.words.len().saturating_sub(step.command.words.len());
            step.wrappers = command.words[..wrapping].iter().map(|word| word.text.clone()).collect();
            step.command.is_output_used |= is_output_used;
            let folder = match step.command.texts()[..] {
                ["cd", "-"] => previous.clone(),
                ["popd"] => pushed.pop().unwrap_or_else(|| step.folder.clone()),
                ["cd", _] => self.entered(&step),
                ["pushd", _] => {
                    pushed.push(step.folder.clone());
                    self.entered(&step)
                }
                _ => {
                    let folder = joined(&step.folder, command.wrappers_folder().unwrap_or_default());
                    self.step(Step { folder, ..step.clone() }, depth);
                    continue;
                }
            };
            previous = std::mem::replace(&mut step.folder, folder);
            let subshell = script.subshells.iter().rfind(|span| span.contains(&at));
            to_restore.extend(subshell.map(|span| (span.end, previous.clone())));
        }
    }

    fn step(&mut self, mut step: Step, depth: usize) {
        let mut scripts = self.scripts_of(&step);
        step.is_followed = !scripts.is_empty();
        self.steps.is_certain &= !self.may_be_elsewhere(&step);
        self.steps.list.push(step.clone());
        if depth == DEEPEST {
            self.steps.is_certain &= scripts.is_empty();
            return;
        }
        scripts.retain(|script| self.seen.insert(script.clone()));
        for script in scripts {
            self.script(&script, step.command.is_output_used, depth + 1);
        }
        if step.command.program() == "find" {
            for inner in step.command.inner() {
                if let Inner::Command(command) = inner {
                    self.step(Step { command: command.unwrapped(), ..step.clone() }, depth + 1);
                }
            }
        }
    }

    /// Whether the file that `step` runs is in the tree, but not where it was looked for, as after `cd "$DIR"`.
    fn may_be_elsewhere(&self, step: &Step) -> bool {
        let (Target::File(word) | Target::ShellFile(word)) = step.command.target() else { return false };
        let ending = format!("/{}", joined("", &word.text));
        !word.has_glob
            && step.path_of(word, self.files).is_some_and(|path| !self.files.has(&path))
            && (self.files.has(&ending[1..]) || self.files.paths.iter().any(|path| path.ends_with(&ending)))
    }

    fn scripts_of(&mut self, step: &Step) -> Vec<Nested> {
        let Step { command, folder, .. } = step;
        let from_file = |word: &Word, must_look_like_shell: bool| {
            let path = step.path_of(word, self.files).filter(|path| self.files.has(path))?;
            let text = self.files.text(&path);
            if must_look_like_shell && !is_shell_script(&path, &text) {
                return None;
            }
            Some(Nested { text, folder: folder.clone(), file: Some(path) })
        };
        match command.target() {
            Target::Line(text) => {
                vec![Nested { text, folder: folder.clone(), file: Some(step.file.clone().unwrap_or_default()) }]
            }
            Target::ShellFile(word) => Vec::from_iter(from_file(word, false)),
            // A build tool's wrapper script stands for the tool.
            Target::File(_) if matches!(command.program(), "gradlew" | "mvnw") => Vec::new(),
            _ if matches!(command.program(), "make" | "gmake") => {
                make::recipes(command, folder, self.files, &mut self.steps)
            }
            Target::File(word) => Vec::from_iter(from_file(word, true)),
            _ => package_json::scripts(step, self.files, &mut self.steps),
        }
    }

    /// The folder after a `cd`. One that depends on a variable is taken to start from the script's own.
    fn entered(&self, step: &Step) -> String {
        let word = &step.command.words[1];
        if !word.expands {
            return joined(&step.folder, &word.text);
        }
        match word.text.rsplit_once(')') {
            Some((_, rest)) if word.text.contains("dirname") => {
                joined(folder_of(step.file.as_deref().unwrap_or_default()), rest)
            }
            _ => step.folder.clone(),
        }
    }
}

fn start_of(command: &Command) -> usize {
    command.words.first().map_or(0, |word| word.span.start)
}

fn leaves_a_loop(script: &Script, text: &str) -> bool {
    let is_in_a_loop = |command: &Command| script.loops.iter().any(|span| span.contains(&start_of(command)));
    let stops_at_an_error = || pattern!(r"(?m)(?:\A#!.*|\bset\b[^;\n]*) (?:-[a-z]*e|-o errexit)").is_match(text);
    let mut in_loops = script.commands.iter().filter(|command| is_in_a_loop(command));
    in_loops.any(|command| matches!(command.program(), "exit" | "break" | "return") || stops_at_an_error())
}

/// A file with no `#!` line is run by the shell.
fn is_shell_script(path: &str, text: &str) -> bool {
    match text.lines().next().and_then(|line| line.strip_prefix("#!")) {
        Some(interpreter) => interpreter.split_whitespace().any(|word| word.ends_with("sh")),
        None => matches!(extension(path), "sh" | "bash" | "") && !text.contains('\0'),
    }
}

fn sets_pipefail(script: &Script) -> bool {
    script
        .commands
        .iter()
        .any(|command| matches!(command.texts()[..], ["set", .., option, "pipefail"] if option.starts_with('-')))
}
