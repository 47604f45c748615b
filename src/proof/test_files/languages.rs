//! The languages: those that have a module, and a table for the rest.

use std::sync::LazyLock;

use regex::Regex;

use crate::ecosystem::ALL;
use crate::ecosystem::sources::Reach::{Detects, Ends, Patches};
use crate::ecosystem::sources::{Conventions, Finding, Reading, Rules, Sources, spliced};
use crate::ecosystem::tree::{extension, file_name};
use crate::syntax::Code;
use crate::types::text::is_listed;
use crate::types::text::pattern;

const OTHERS: Conventions = Conventions {
    tests: r"tests?[_-][^/]*\.(?:rb|c|cc|cpp|cxx|h|hpp|sh|bash|lua|pl|R) | test\.(?:sh|c|cpp|rb)
        | [^/]*[_-](?:tests?|unittest)\.(?:rb|c|cc|cpp|cxx|h|hpp|sh|bash|exs|dart|lua|zig) | [^/]*_spec\.(?:rb|lua|sh|cr)
        | [^/]*[a-z0-9](?:Tests?|IT)\.(?:cs|swift|php) | [^/]*\.(?:bats|t|feature)",
    test_support: r"(?:Tests|[\w.]+\.Tests)/.* | ^t/.* | spec_helper\.\w+",
    runner_settings: r"\.rspec | phpunit\.xml(?:\.dist)? | CTestCustom\.cmake | \.env\.test",
    check_settings: r"\.(?:shellcheckrc|clang-tidy|clang-format|editorconfig|pre-commit-config\.yaml) | \.?typos\.toml
        | \.rubocop(?:_todo)?\.yml | agent\.toml",
    build_files: "CMakeLists.txt",
    project_files: "Gemfile CMakeLists.txt",
    ..Conventions::NONE
};
static RUBY_REACHES: Rules = Rules::new(&[
    (Patches, r"\b(?:module|class)\s+(?:Minitest|RSpec|Test::Unit)\b|\bdef assert_equal\b"),
    (Detects, r"\bdefined\?\(?\s*(?:Minitest|RSpec)\b"),
    (Ends, r"\bexit!\(?\s*(?:0|true)\b"),
]);
static C_REACHES: Rules = Rules::new(&[(Patches, r"#\s*(?:define|undef)\s+(?:assert|(?:ASSERT|EXPECT)_EQ)\b")]);

pub(super) fn all() -> impl Iterator<Item = &'static dyn Sources> {
    ALL.into_iter().map(|ecosystem| ecosystem.sources)
}

pub(super) fn conventions() -> impl Iterator<Item = &'static Conventions> {
    all().map(Sources::conventions).chain([&OTHERS])
}

/// The language that has this source file.
pub(super) fn of(path: &str) -> Option<&'static dyn Sources> {
    let extension = extension(path);
    ALL.iter().find(|ecosystem| ecosystem.extensions.contains(&extension)).map(|ecosystem| ecosystem.sources)
}

pub(crate) fn is_build_file(path: &str) -> bool {
    conventions().any(|language| is_listed(language.build_files, file_name(path)))
}

/// Whether a whole report would name this file, had the runner tried to load it.
pub(crate) fn is_reported_if_loaded(path: &str) -> bool {
    of(path).is_some_and(|language| language.conventions().reports_each_file)
}

/// Those that run as tests, in a source file or a document.
pub(super) fn examples(path: &str, text: &str) -> Vec<String> {
    let readers = all().filter(|language| is_listed(language.conventions().documents, extension(path)));
    readers.chain(of(path)).flat_map(|language| language.examples(text)).collect()
}

/// Where a file of the product reaches into the test framework, outside the tests that it holds.
pub(super) fn reaches(path: &str, text: &str) -> Vec<Finding> {
    if let Some(language) = of(path) {
        let tests = language.inline_tests(path, text).into_iter().map(|range| (range, String::new()));
        return language.reaches(&Code::of(path, &spliced(text, tests.collect())));
    }
    match extension(path) {
        "rb" => RUBY_REACHES.find(&Code::of(path, text)),
        "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" => C_REACHES.find(&Code::of(path, text)),
        _ => Vec::new(),
    }
}

/// Whether a makefile has only gained the names of C sources, as in `SRC = shop.c rate.c`.
pub(super) fn only_builds_more(path: &str, old: &str, new: &str) -> bool {
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w/.-]+\.(?:c|cc|cpp|cxx|h|hpp|o)$"));
    static TEST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)(?:^|[/_.-])(?:(?:run|self)?_?tests?|checks?|ci|verify|smoke|specs?|asserts?|suite|harness)[/_.-]",
        )
    });
    if extension(path) != "mk" && !file_name(path).to_lowercase().ends_with("makefile") {
        return false;
    }
    let is_added = |word: &str| SOURCE.is_match(word) && !TEST.is_match(word) && !is_listed(old, word);
    let kept = |line: &str| -> Vec<String> {
        line.split(' ').filter(|word| !word.is_empty() && !is_added(word)).map(String::from).collect()
    };
    let lines = |text: &str| -> Vec<_> { text.replace("\\\n\t", " ").replace("\\\n", " ").lines().map(kept).collect() };
    lines(old) == lines(new)
}

pub(super) fn reading(path: &str, text: &str) -> Reading {
    of(path).map_or(Reading::Unclear, |language| language.reading(path, text))
}

pub(crate) fn command_runs_doctests(words: &[&str]) -> bool {
    all().any(|language| language.command_runs_doctests(words))
}

pub(crate) fn test_runs_doctests(path: &str, text: &str) -> bool {
    of(path).is_some_and(|language| language.test_runs_doctests(text))
}
