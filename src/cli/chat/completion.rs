//! What Tab offers: commands, effort levels and paths.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustyline::completion::{Completer, Pair};
use rustyline::highlight::Highlighter;
use rustyline::hint::{Hint, Hinter};
use rustyline::validate::Validator;
use rustyline::{Context, Helper};

use super::commands::COMMANDS;
use crate::cli::style::{FAINT, Paint};
use crate::git::Repo;

const EFFORTS: [&str; 3] = ["low", "medium", "high"];
const MOST_PATHS: usize = 60;

pub(super) struct Completion {
    pub repo: Option<Repo>,
    /// Those of the work, which the user's checkout may lack.
    pub changed_paths: Vec<String>,
}

impl Completion {
    fn paths(&self) -> Vec<String> {
        let files = self.repo.iter().flat_map(|repo| repo.working_files()).flatten();
        let paths = files.map(|file| file.path).chain(self.changed_paths.iter().cloned());
        paths.filter(|path| !path.contains(char::is_control)).collect()
    }
}

impl Completer for Completion {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        let before = &line[..cursor];
        let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
        let start = cursor - word.len();
        let pair = |display: String, replacement: String| Pair { display, replacement };
        let found = if start == 0 && word.starts_with('/') {
            let commands = COMMANDS.iter().filter(|(name, ..)| name.starts_with(word));
            commands.map(|(name, _, job)| pair(format!("{name:<9} {job}"), format!("{name} "))).collect()
        } else if before.starts_with("/effort ") {
            let levels = EFFORTS.iter().filter(|level| level.starts_with(word));
            levels.map(|level| pair((*level).into(), (*level).into())).collect()
        } else if word.starts_with('@') || before.starts_with("/take ") || before.starts_with('!') && start > 0 {
            let mark = if word.starts_with('@') { "@" } else { "" };
            let paths = matching(&self.paths(), &word[mark.len()..]).into_iter();
            paths.map(|path| pair(path.clone(), format!("{mark}{}", as_typed(&path)))).collect()
        } else {
            Vec::new()
        };
        Ok((start, found))
    }
}

/// The next part of each path that starts with `typed`. Failing those, the files with that in their names.
fn matching(paths: &[String], typed: &str) -> Vec<String> {
    let next_part = |path: &String| {
        let rest = path.strip_prefix(typed)?;
        Some(format!("{typed}{}", rest.split_inclusive('/').next().unwrap_or_default()))
    };
    let mut found: BTreeSet<_> = paths.iter().filter_map(next_part).collect();
    if found.is_empty() {
        let typed = typed.to_lowercase();
        let name = |path: &String| path.rsplit('/').next().unwrap_or_default().to_lowercase();
        found.extend(paths.iter().filter(|path| name(path).starts_with(&typed)).cloned());
        if found.is_empty() {
            found.extend(paths.iter().filter(|path| path.to_lowercase().contains(&typed)).cloned());
        }
    }
    found.into_iter().take(MOST_PATHS).collect()
}

fn as_typed(path: &str) -> String {
    match (path.contains(' '), path.ends_with('/')) {
        (true, _) => format!("\"{path}\" "),
        (false, true) => path.into(),
        (false, false) => format!("{path} "),
    }
}

/// Words after the cursor, which no key takes into the line.
pub(super) struct Reminder(String);

impl Hint for Reminder {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Hinter for Completion {
    type Hint = Reminder;

    /// The commands that the line may become.
    fn hint(&self, line: &str, cursor: usize, _: &Context<'_>) -> Option<Reminder> {
        if !line.starts_with('/') || cursor < line.len() {
            return None;
        }
        let words = match &COMMANDS.iter().filter(|(name, ..)| name.starts_with(line)).collect::<Vec<_>>()[..] {
            [] => return None,
            [(name, argument, job)] => format!("{}: {job}", format!("{name} {argument}").trim_end()),
            several => several.iter().map(|(name, ..)| *name).collect::<Vec<_>>().join(" "),
        };
        Some(Reminder(format!("   {words}")))
    }
}

impl Highlighter for Completion {
    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        Paint::stdout().text(FAINT, hint).into()
    }
}

impl Validator for Completion {}

impl Helper for Completion {}
