//! Rewrites a test command as little as it takes. What a script hides is reached through the environment.

use std::ops::Range;
use std::path::Path;
use std::{fs, io};

use super::recognise::{Call, Runner, Step};
use super::shell::{Word, quoted};
use super::{Invocation, Scope, Suite, cargo, go, jest, junit, nextest, node, pytest, unittest, words};
use crate::types::text::shell_word;

/// Beyond this many bytes of ids everything runs, because a command line has a limit.
const SELECTION_BYTES: usize = 30_000;

/// What to change in one call of a runner.
#[derive(Default)]
pub(super) struct Changes {
    /// Goes before the user's arguments.
    pub first: Vec<String>,
    /// Goes after them, and so wins over them.
    pub last: Vec<String>,
    pub remove: Vec<Range<usize>>,
}

impl Changes {
    pub fn last(last: Vec<String>) -> Self {
        Self { last, ..Self::default() }
    }

    pub fn without(mut self, call: &Call, flags: &[&str]) -> Self {
        let named = call.arguments.iter().filter(|word| flags.contains(&word.text.as_str()));
        self.remove.extend(named.map(|word| word.span.clone()));
        self
    }

    /// Drops the arguments that are neither an option nor the value of one that `takes_a_value`.
    pub fn without_operands(mut self, call: &Call, takes_a_value: &regex::Regex) -> Self {
        let mut arguments = call.arguments.iter();
        while let Some(word) = arguments.next() {
            if takes_a_value.is_match(&word.text) {
                arguments.next();
            } else if !word.text.starts_with('-') {
                self.remove.push(word.span.clone());
            }
        }
        self
    }
}

impl Call {
    pub fn has(&self, flag: &str) -> bool {
        self.arguments.iter().any(|word| word.text.split('=').next() == Some(flag))
    }
}

pub(super) fn invocation(suite: &Suite, scope: Scope<'_>, reports: &Path) -> io::Result<Invocation> {
    let scope = match scope {
        Scope::Only(ids) if ids.is_empty() || ids.iter().map(|id| id.len() + 8).sum::<usize>() > SELECTION_BYTES => {
            Scope::All
        }
        Scope::Filter(text) if text.trim().is_empty() || text.contains('\0') => Scope::All,
        Scope::Filter(text) => Scope::Filter(text.trim().trim_start_matches('-')),
        scope => scope,
    };
    let command = Rewriter { scope, reports, calls: 0 }.rewrite(&suite.command, &suite.steps);
    let mut env = Vec::new();
    let mut setup = String::new();
    // These variables may already hold something of the user's, which only the shell knows.
    let mut extend = |name: &str, separator: &str, value: &str| {
        setup += &format!("export {name}=\"${{{name}:+${name}{separator}}}\"{}; ", shell_word(value));
    };
    let open = suite.steps.iter().any(Step::may_hide_a_runner);
    let indirect = suite.steps.iter().filter(|step| !matches!(step, Step::Direct(_)));
    let hidden: Vec<_> = indirect.flat_map(Step::calls).map(|call| call.runner.family()).collect();
    let may_be = |runner| hidden.contains(&runner) || (open && suite.runners().is_empty());
    if may_be(Runner::Pytest) {
        extend("PYTEST_ADDOPTS", " ", quoted(&pytest::hidden_arguments(scope)).trim());
    }
    if may_be(Runner::Go) {
        extend("GOFLAGS", " ", &go::hidden_flags(scope));
    }
    if may_be(Runner::Unittest) {
        extend("PYTHONPATH", ":", &unittest::hook(scope, reports)?);
    }
    if [Runner::Jest, Runner::Vitest].into_iter().any(|runner| may_be(runner) || suite.runners().contains(&runner)) {
        extend("NODE_OPTIONS", " ", &jest::hook(scope, reports)?);
    }
    if let Some(call) = suite.steps.iter().flat_map(Step::calls).find(|call| call.runner == Runner::Node) {
        extend("NODE_OPTIONS", " ", &node::reporter(call, reports)?);
    }
    if may_be(Runner::Nextest) || suite.runners().contains(&Runner::Nextest) {
        env.push(("NEXTEST_STATUS_LEVEL".into(), "skip".into()));
    }
    if hidden.contains(&Runner::Cargo) {
        setup += &cargo::shim(reports)?;
    }
    if open || suite.command.contains(".xml") {
        setup += &junit::mark_start(reports);
    }
    let through_a_file = [Runner::Unittest, Runner::Jest, Runner::Vitest].into_iter().any(may_be);
    let unseen_scope = format!("{:?}", if through_a_file { scope } else { Scope::All });
    Ok(Invocation { command: setup + &command, env, unseen_scope })
}

struct Rewriter<'a> {
    scope: Scope<'a>,
    reports: &'a Path,
    calls: usize,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, command: &str, steps: &[Step]) -> String {
        let mut edits = Vec::new();
        for step in steps {
            match step {
                Step::Direct(call) => {
                    let Changes { first, last, remove } = self.changes(call);
                    let end = call.arguments.last().map_or(call.head_end, |word| word.span.end);
                    edits.push((call.head_end..call.head_end, quoted(&first)));
                    edits.extend(remove.into_iter().map(|span| (span, String::new())));
                    edits.push((end..end, quoted(&last)));
                }
                Step::Package { words, script, has_hooks, steps } => {
                    edits.extend(self.package(words, script, *has_hooks, steps));
                }
                Step::Other(_) => {}
            }
        }
        edits.sort_by_key(|(span, _)| span.start);
        let mut command = command.to_string();
        for (span, text) in edits.into_iter().rev() {
            command.replace_range(span, &text);
        }
        command
    }

    /// A package manager hands arguments to the end of its script, which is not where every runner takes them.
    fn package(&mut self, words: &[Word], script: &str, hooks: bool, steps: &[Step]) -> Option<(Range<usize>, String)> {
        let (first, end) = (words.first()?, words.last()?.span.end);
        let Step::Direct(call) = steps.last()? else { return None };
        let dashes = words.iter().any(|word| word.text == "--");
        let is_last = call.arguments.last().map_or(call.head_end, |word| word.span.end) == script.trim_end().len();
        if matches!(call.runner, Runner::Jest | Runner::Vitest) && is_last {
            let separator = if first.text == "npm" && !dashes { " --" } else { "" };
            return Some((end..end, format!("{separator}{}", quoted(&self.changes(call).last))));
        }
        // A whole run always goes through the package manager, so that it is the tree's own script that runs.
        let narrowed = !matches!(self.scope, Scope::All);
        (call.runner == Runner::Node && narrowed && !hooks && !dashes).then(|| {
            let script = format!("PATH=\"$PWD/node_modules/.bin:$PATH\"; {}", self.rewrite(script, steps));
            (first.span.start..end, format!("sh -c {}", shell_word(&script)))
        })
    }

    fn changes(&mut self, call: &Call) -> Changes {
        self.calls += 1;
        let scope = self.scope;
        match call.runner {
            Runner::Pytest => pytest::changes(call, scope),
            Runner::Unittest | Runner::Django => unittest::changes(call, scope),
            Runner::Cargo => cargo::changes(call, scope),
            Runner::Nextest => nextest::changes(call, scope),
            Runner::Go => go::changes(call, scope),
            Runner::Node => node::changes(call, scope),
            Runner::Jest | Runner::Vitest => {
                Changes::last(jest::arguments(call.runner, scope, self.reports, &self.calls.to_string()))
            }
            Runner::Maven => Changes::last(junit::maven_arguments(scope)),
            Runner::Gradle => Changes::last(words(["--continue"])),
        }
    }
}

/// Writes a file that a runner is to load, and gives its path.
pub(super) fn install(reports: &Path, name: &str, text: &str) -> io::Result<String> {
    let folder = reports.join("hooks");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join(name), text)?;
    Ok(folder.join(name).to_string_lossy().into_owned())
}
