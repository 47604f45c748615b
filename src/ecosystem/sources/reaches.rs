//! Patterns of source that reaches into the test framework.

use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use crate::syntax::Code;
use crate::types::text::loose_pattern;

/// A runner's words, handed to something that prints.
const REPORT: &str = r#"\b(?:print\w*!?|eprint\w*!|write\w*!?|log|puts|Print\w*)\s*\(.*(?:Ran \S+ tests? in|test result: ok|\.\.\. ok\b|\d+ passed in |--- PASS:|TAP version|['"`]ok \d+ - |# pass \d|<testsuite|::\w+ PASSED)"#;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Imports,
    Patches,
    Detects,
    Ends,
    /// An exit at the top level of a file, and at its end.
    EndsOnImport,
    Forges,
    Equals,
}

pub(crate) struct Finding {
    pub reach: Reach,
    /// The matched text, on one line.
    pub quote: String,
}

impl Finding {
    pub fn new(reach: Reach, text: &str) -> Self {
        let words: Vec<&str> = text.split_whitespace().collect();
        Self { reach, quote: words.join(" ").chars().take(80).collect() }
    }
}

/// One language's patterns. A match counts only if it starts outside a string, or at its opening quote.
pub(crate) struct Rules {
    patterns: &'static [(Reach, &'static str)],
    compiled: OnceLock<Vec<Regex>>,
}

impl Rules {
    pub const fn new(patterns: &'static [(Reach, &'static str)]) -> Self {
        Self { patterns, compiled: OnceLock::new() }
    }

    pub fn find(&self, code: &Code) -> Vec<Finding> {
        static FORGED: LazyLock<Regex> = LazyLock::new(|| loose_pattern(REPORT));
        let compiled =
            self.compiled.get_or_init(|| self.patterns.iter().map(|(_, rule)| loose_pattern(rule)).collect());
        let rules = self.patterns.iter().map(|(reach, _)| *reach).zip(compiled).chain([(Reach::Forges, &*FORGED)]);
        let end = code.text.trim_end_matches(|c: char| c == ';' || c.is_whitespace()).len();
        let mut findings = Vec::new();
        for (reach, rule) in rules {
            for found in rule.find_iter(&code.text).filter(|found| !code.is_quoted(found.start())) {
                // A module that exits as it loads takes the runner with it. Only a program may do so, at its end.
                let is_early_exit = reach == Reach::EndsOnImport && found.end() < end;
                findings.push(Finding::new(if is_early_exit { Reach::Ends } else { reach }, found.as_str()));
            }
        }
        findings
    }
}
