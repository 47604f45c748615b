//! Test runners: which one a command starts, how to make it name every test, and how to read what it said.

mod cargo;
mod detect;
mod digest;
mod go;
mod invoke;
mod jest;
mod junit;
mod nextest;
mod node;
mod pytest;
mod recognise;
mod shell;
#[cfg(test)]
mod tests;
mod unittest;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub(crate) use detect::detect;
pub(crate) use digest::{cannot_start, digest};
use recognise::{Runner, Step};

/// A pattern that is compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("the pattern is a constant"));
        &*PATTERN
    }};
}
use pattern;

/// Reads a file of the base tree.
pub(crate) type Files<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(crate) use super::Verdict;

#[derive(Clone, Default, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Results {
    /// `None` when the runner is unknown, and only the exit code counts.
    pub runner: Option<String>,
    pub tests: BTreeMap<String, Verdict>,
    /// Files, modules or crates that failed to import or compile, and class or module fixtures that failed.
    pub unloaded: BTreeSet<String>,
    /// The runner reached its own end, and its counts agree with `tests`.
    pub complete: bool,
}

impl Results {
    fn of(runner: &str) -> Self {
        Self { runner: Some(runner.into()), complete: true, ..Self::default() }
    }

    /// The worst verdict stays, so nothing that a test prints can outvote its failure.
    fn record(&mut self, id: String, verdict: Verdict) {
        let known = self.tests.entry(id).or_insert(verdict);
        if verdict == Verdict::Failed || *known == Verdict::Passed {
            *known = verdict;
        }
    }

    fn any_failure(&self) -> bool {
        !self.unloaded.is_empty() || self.tests.values().any(|verdict| *verdict == Verdict::Failed)
    }

    fn merge(mut self, other: Self) -> Self {
        if let (Some(ours), Some(theirs)) = (&mut self.runner, &other.runner)
            && !ours.split(", ").any(|name| name == theirs)
        {
            *ours = format!("{ours}, {theirs}");
        }
        for (id, verdict) in other.tests {
            self.record(id, verdict);
        }
        self.unloaded.extend(other.unloaded);
        self.complete &= other.complete;
        self
    }
}

/// Which tests to run. A runner that cannot select runs them all.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scope<'a> {
    All,
    /// At least these ids from [`Results`].
    Only(&'a [String]),
    /// A test name, a class or a file, in the model's words.
    Filter(&'a str),
}

#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    pub command: String,
    pub env: Vec<(String, String)>,
    /// The scope, where it reaches the runner through a file and so shows in neither.
    pub unseen_scope: String,
}

/// A test command, and what is known of the runners behind it.
#[derive(Clone, Debug)]
pub(crate) struct Suite {
    command: String,
    steps: Vec<Step>,
}

impl Suite {
    pub fn new(command: &str, read: Files) -> Self {
        Self { command: command.into(), steps: recognise::steps(command, read) }
    }

    /// `reports` is an empty folder outside the tree.
    pub fn invocation(&self, scope: Scope<'_>, reports: &Path) -> io::Result<Invocation> {
        invoke::invocation(self, scope, reports)
    }

    /// `output` is stdout and stderr together, without ANSI codes.
    pub fn read(&self, output: &str, reports: &Path, checkout: &Path) -> super::Results {
        let Results { runner, tests, unloaded, complete } = self.read_merged(output, reports, checkout);
        let result = |verdict| super::TestResult { verdicts: vec![verdict], ..Default::default() };
        let tests = tests.into_iter().map(|(id, verdict)| (crate::types::TestId::new(id), result(verdict))).collect();
        super::Results { runner, tests, unloaded, complete }
    }

    fn read_merged(&self, output: &str, reports: &Path, checkout: &Path) -> Results {
        let output = output.replace("\r\n", "\n");
        let runners = self.runners();
        // A failing test may show the output of another runner that it started, which is not this suite's.
        let open = self.steps.iter().any(Step::may_hide_a_runner);
        type Reader = fn(&str) -> Option<Results>;
        let readers: [(Runner, Reader); 5] = [
            (Runner::Pytest, pytest::read),
            (Runner::Unittest, unittest::read),
            (Runner::Cargo, cargo::read),
            (Runner::Nextest, nextest::read),
            (Runner::Go, go::read),
        ];
        let expected = |runner: &Runner| open || runners.iter().any(|known| known.family() == *runner);
        let mut found: Vec<_> =
            readers.iter().filter(|(runner, _)| expected(runner)).filter_map(|(_, read)| read(&output)).collect();
        found.extend(jest::read(reports, checkout));
        found.extend(
            node::read_events(reports, checkout).or_else(|| expected(&Runner::Node).then(|| node::read(&output))?),
        );
        let from_xml = junit::read(&self.command, reports, checkout, &found);
        found.extend(from_xml);
        if self.stops_unannounced() {
            found.iter_mut().for_each(|results| results.complete &= !results.any_failure());
        }
        found.into_iter().reduce(Results::merge).unwrap_or_else(|| {
            // A known runner that said nothing was cut short. A hidden one may only have been told to be quiet.
            let direct = self.steps.iter().find_map(Step::direct_runner).and_then(Runner::name);
            Results { runner: direct.map(String::from), ..Results::default() }
        })
    }

    /// Whether nothing that could fail follows the first runner, here or in a script.
    pub fn ends_with_its_runner(&self) -> bool {
        let leaves: Vec<_> = self.steps.iter().flat_map(Step::leaves).collect();
        leaves.iter().rev().skip(1).all(|step| !matches!(step, Step::Direct(_)))
    }

    /// A script's `-failfast` cannot be taken out, and Go does not say that it left tests out.
    fn stops_unannounced(&self) -> bool {
        let scripts = self.steps.iter().filter(|step| !matches!(step, Step::Direct(_)));
        scripts
            .flat_map(Step::calls)
            .any(|call| call.runner == Runner::Go && go::FAIL_FAST.iter().any(|flag| call.has(flag)))
    }

    fn runners(&self) -> Vec<Runner> {
        self.steps.iter().flat_map(Step::calls).map(|call| call.runner).collect()
    }
}

/// `path` as the repository names it.
fn relative(path: &str, checkout: &Path) -> String {
    let path = Path::new(path);
    let inside = path.strip_prefix(checkout).ok().or_else(|| path.strip_prefix(checkout.canonicalize().ok()?).ok());
    inside.unwrap_or(path).to_string_lossy().into_owned()
}

/// The text of each report whose name starts with `prefix`.
fn reports_named(reports: &Path, prefix: &str) -> Vec<String> {
    let entries = std::fs::read_dir(reports).into_iter().flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    named.filter_map(|entry| std::fs::read_to_string(entry.path()).ok()).collect()
}

/// The number before `word` in a summary such as `2 passed, 1 failed`.
fn count_of(summary: &str, word: &str) -> usize {
    let counts = pattern!(r"(\d+) ([a-z]+)").captures_iter(summary);
    counts.filter(|count| &count[2] == word).find_map(|count| count[1].parse().ok()).unwrap_or(0)
}

/// For a pattern that Go and JavaScript both read; they reject some of `regex::escape`'s escapes.
fn escaped(text: &str) -> String {
    pattern!(r"[\\.+*?()|\[\]{}^$]").replace_all(text, r"\$0").into_owned()
}

fn words<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(String::from).into()
}
