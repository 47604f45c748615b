//! The recipes that a call of `make` runs. Both sides of a conditional count.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::nested::Nested;
use super::step::Steps;
use crate::ecosystem::tree::{TreeFiles, joined};
use crate::shell::Command;
use crate::types::text::pattern;

const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
/// Variables in variables, and pattern rules behind pattern rules, are followed this far.
const DEEPEST: usize = 6;
const LONGEST_LINE: usize = 100_000;

#[derive(Default)]
struct Makefile {
    variables: BTreeMap<String, String>,
    rules: Vec<Rule>,
}

struct Rule {
    targets: String,
    prerequisites: String,
    recipe: Vec<String>,
    file: String,
}

/// Adds the files that make would read to `steps`.
pub(super) fn recipes(command: &Command, folder: &str, files: TreeFiles<'_>, steps: &mut Steps) -> Vec<Nested> {
    let mut folder = folder.to_owned();
    let mut names = NAMES.to_vec();
    let mut targets = Vec::new();
    let mut given = Vec::new();
    let mut words = command.texts().into_iter().skip(1);
    while let Some(word) = words.next() {
        match word {
            "-C" | "--directory" => folder = joined(&folder, words.next().unwrap_or_default()),
            _ if let Some(name) = word.strip_prefix("--directory=").or(word.strip_prefix("-C")) => {
                folder = joined(&folder, name);
            }
            "-f" | "--file" => names = Vec::from_iter(words.next()),
            _ if word.starts_with('-') || word.parse::<u32>().is_ok() => {}
            _ => match word.split_once('=') {
                Some((name, value)) => given.push((name.to_owned(), value.to_owned())),
                None => targets.push(word.to_owned()),
            },
        }
    }
    let paths: Vec<_> = names.iter().map(|name| joined(&folder, name)).collect();
    let mut makefile = Makefile::default();
    makefile.variables.extend(
        [("MAKE", "make"), ("CC", "cc"), ("CXX", "c++"), ("RM", "rm")].map(|(name, value)| (name.into(), value.into())),
    );
    let mut read = BTreeSet::new();
    if let Some(path) = paths.iter().find(|path| files.has(path)) {
        makefile.read(path, &folder, files, &mut read);
    }
    steps.makefiles.extend(paths.into_iter().chain(read));
    makefile.variables.extend(given);
    if targets.is_empty() {
        let first = makefile
            .rules
            .iter()
            .map(|rule| makefile.expanded(&rule.targets))
            .find(|names| !names.starts_with(['.', '%']));
        targets.extend(first.iter().flat_map(|names| names.split_whitespace().next()).map(String::from));
    }
    let mut found = Vec::new();
    let mut made = BTreeSet::new();
    for target in targets {
        makefile.make(&target, &folder, 0, &mut made, &mut found);
    }
    // What a variable or a function such as `$(wildcard …)` stands for has not been followed.
    steps.is_certain &= !made.iter().chain([&folder]).any(|name| name.contains('$'));
    found
}

impl Makefile {
    fn read(&mut self, path: &str, folder: &str, files: TreeFiles<'_>, read: &mut BTreeSet<String>) {
        static ASSIGNMENT: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(?:export |override )*([A-Za-z0-9_.-]+) *([:?+]*)= *(.*)"));
        if !read.insert(path.into()) {
            return;
        }
        for line in files.text(path).replace("\\\n", " ").lines() {
            if let Some(recipe) = line.strip_prefix('\t') {
                self.rules.last_mut().into_iter().for_each(|rule| rule.recipe.push(recipe.into()));
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            if let Some((_, [name, operator, value])) = ASSIGNMENT.captures(line).map(|found| found.extract()) {
                let earlier =
                    if operator == "+" { self.variables.remove(name).unwrap_or_default() } else { String::new() };
                self.variables.insert(name.into(), format!("{earlier} {value}").trim().into());
            } else if let Some(included) = line.trim_start_matches('-').strip_prefix("include ") {
                for name in self.expanded(included).split_whitespace() {
                    self.read(&joined(folder, name), folder, files, read);
                }
            } else if let Some((targets, rest)) = line.split_once(':') {
                let (prerequisites, recipe) = rest.trim_start_matches(':').split_once(';').unwrap_or((rest, ""));
                let recipe = vec![recipe.into()];
                self.rules.push(Rule {
                    targets: targets.into(),
                    prerequisites: prerequisites.into(),
                    recipe,
                    file: path.into(),
                });
            }
        }
    }

    /// Adds the recipes of the target's prerequisites, then its own.
    fn make(&self, target: &str, folder: &str, patterns: usize, made: &mut BTreeSet<String>, found: &mut Vec<Nested>) {
        if patterns > DEEPEST || !made.insert(target.into()) {
            return;
        }
        for rule in &self.rules {
            let targets = self.expanded(&rule.targets);
            let Some(stem) = targets.split_whitespace().find_map(|name| stem(name, target)) else { continue };
            let prerequisites = self.expanded(&rule.prerequisites).replace('%', stem);
            for prerequisite in prerequisites.split_whitespace() {
                self.make(prerequisite, folder, patterns + usize::from(!stem.is_empty()), made, found);
            }
            let first = prerequisites.split_whitespace().next().unwrap_or_default();
            for line in rule.recipe.iter().filter(|line| !line.trim().is_empty()) {
                let line = self.expanded(line).replace("$@", target).replace("$<", first).replace("$^", &prerequisites);
                let text = line.trim_start_matches([' ', '\t', '@', '-', '+']).replace("$$", "$");
                found.push(Nested { text, folder: folder.into(), file: Some(rule.file.clone()) });
            }
        }
    }

    /// A variable that the makefile does not set becomes the shell's, whose value is not known either.
    fn expanded(&self, text: &str) -> String {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\$|\$[({]([A-Za-z0-9_.-]+)[)}]"));
        let value = |found: &Captures<'_>| match found.get(1) {
            Some(name) => {
                self.variables.get(name.as_str()).cloned().unwrap_or_else(|| format!("${{{}}}", name.as_str()))
            }
            None => found[0].to_owned(),
        };
        let mut text = text.to_owned();
        for _ in 0..DEEPEST {
            if text.contains('$') && text.len() < LONGEST_LINE {
                text = VARIABLE.replace_all(&text, value).into_owned();
            }
        }
        text
    }
}

/// What `%` stands for if the rule for `name` makes `target`. Empty for a plain rule.
fn stem<'a>(name: &str, target: &'a str) -> Option<&'a str> {
    match name.split_once('%') {
        Some((start, end)) => target.strip_prefix(start)?.strip_suffix(end),
        None => (name == target).then_some(""),
    }
}
