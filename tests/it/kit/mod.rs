//! What the tests share. A test makes a [`World`], scripts its model, runs the binary and looks at the result.

mod collector;
mod embedder;
mod git;
mod github;
mod github_rest;
mod help;
mod http;
pub(crate) mod maven;
mod model;
mod process;
mod releases;
mod reply;
mod snapshot;
mod world;

pub(crate) use collector::Collector;
pub(crate) use embedder::Embedder;
pub(crate) use github::{READ_TOKEN, TOKEN};
pub(crate) use github_rest::{BOT, Fault, user};
pub(crate) use help::Help;
pub(crate) use http::{Response, Server};
pub(crate) use model::{KEY, Model};
pub(crate) use process::{Run, Running, eventually};
pub(crate) use releases::{FIXTURES, Release, assert_keeps_fields, assert_keeps_values};
pub(crate) use reply::{Reply, ask, call, deltas, edit, http_error, later, read, say, shell, together, write};
pub(crate) use world::{World, shop_file};

pub(crate) const TASK: &str = "Fix the Diwali promotion discount bug so that all unit tests pass.";
pub(crate) const TEST: &str = "python3 -m unittest -v";
/// The shop's file with the bug.
pub(crate) const CALCULATOR: &str = "discount_calculator.py";
/// Part of the question that a terminal asks before a change.
pub(crate) const PROMPT: &str = "[y";

pub(crate) fn set_rate(from: &str, to: &str) -> Reply {
    edit(CALCULATOR, &format!("DIWALI_DISCOUNT_RATE = {from}"), &format!("DIWALI_DISCOUNT_RATE = {to}"))
}

/// The edit that turns the shop's failing test green.
pub(crate) fn fix() -> Reply {
    set_rate("0.05", "0.10")
}

/// A unittest module with one test for each name and body.
pub(crate) fn test_module(tests: &[(&str, &str)]) -> String {
    let methods: String =
        tests.iter().map(|(name, body)| format!("\n    def test_{name}(self):\n        {body}\n")).collect();
    format!(
        "import os\nimport unittest\n\nimport discount_calculator as shop\n\n\nclass More(unittest.TestCase):{methods}"
    )
}

/// The calculator as [`fix`] leaves it.
pub(crate) fn fixed_calculator() -> String {
    shop_file(CALCULATOR).replace("0.05", "0.10")
}

/// Key words are matched in any case, so that a message can be reworded without breaking its tests.
#[track_caller]
pub(crate) fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.to_lowercase().contains(&word.to_lowercase()), "expected {word:?} in:\n{text}");
    }
}

#[track_caller]
pub(crate) fn assert_omits(text: &str, words: &[&str]) {
    for word in words {
        assert!(!text.contains(word), "did not expect {word:?} in:\n{text}");
    }
}

#[track_caller]
pub(crate) fn assert_matches(text: &str, pattern: &str) {
    assert!(regex::Regex::new(pattern).unwrap().is_match(text), "expected /{pattern}/ in:\n{text}");
}
