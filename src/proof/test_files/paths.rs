//! What a file's name and place say about it.

use std::sync::LazyLock;

use regex::Regex;

use super::languages;
use crate::ecosystem::is_source;
use crate::ecosystem::sources::Conventions;
use crate::ecosystem::tree::file_name;
use crate::types::text::loose_pattern;

/// A pattern for the paths that any language lists under one heading.
fn in_any_language(heading: fn(&Conventions) -> &'static str) -> Regex {
    let patterns: Vec<&str> = languages::conventions().map(heading).filter(|own| !own.is_empty()).collect();
    loose_pattern(&format!("(?x)(?:^|/)(?:{})$", patterns.join("|")))
}

/// Compiles the patterns that every proof needs, which takes as long as a short test run.
pub(crate) fn prepare_patterns() {
    for question in [has_test_name, supports_tests, is_sample, configures_runner, configures_checks, is_documentation] {
        question("");
    }
}

pub(super) fn has_test_name(path: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| in_any_language(|it| it.tests));
    NAME.is_match(path)
}

/// A helper of tests, their data, or anything in a folder that is only ever theirs.
pub(super) fn supports_tests(path: &str) -> bool {
    static OWN: LazyLock<Regex> = LazyLock::new(|| in_any_language(|it| it.test_support));
    static SHARED: LazyLock<Regex> = LazyLock::new(|| {
        loose_pattern(
            r"(?x)(?:^|/)(?:tests|test[_-]?data|(?:unit|integration|e2e)[_-]?tests?)/
            | ^(?:test|e2e)/ | \.(?:snap|golden|expected|snapshot)$ | \.approved\.\w+$
            | (?:^|[/_.-])test(?:ing)?[_-]?(?i:utils?|helpers?|support|lib|fixtures?)(?:/|\.\w+$)
            | (?:^|/)test[.-]?[sS]etup\.\w+$ | \.fixtures?\.\w+$ | (?:^|/)fixtures?/(?:.*[/_.-])?(?:expected|golden)[/_.-]",
        )
    });
    // These are ordinary names for source.
    static DATA: LazyLock<Regex> = LazyLock::new(|| {
        loose_pattern(
            r"(?x)(?:^|/)(?:fixtures?|goldens?|\.?snapshots|expected)/ | (?:^|/)(?:expected|golden)\.[^/]*$
            | (?:^|[/_.-])(?:expected|golden|fixtures?|tests?|testcases|cases)(?:[_.-][^/]*)?\.(?:json|jsonl|ya?ml|csv|tsv|txt|out|xml)$",
        )
    });
    // A submodule's path names a folder.
    let path = &if file_name(path).contains('.') { path.into() } else { format!("{path}/") };
    OWN.is_match(path) || SHARED.is_match(path) || (DATA.is_match(path) && !is_source(path))
}

/// Whether no product would keep a file there.
pub(super) fn is_only_for_tests(path: &str) -> bool {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        loose_pattern(
            r"(?x)(?:^|/)(?:tests?|test[_-]?data|\.snapshots|__(?:tests?|\w*snapshots|mocks|(?:test)?fixtures)__)/ | ^(?:spec|e2e|cypress|t)/
            | (?:^|[/_.-])test(?:ing)?[_-]?(?i:utils?|helpers?|support|lib|fixtures?)(?:/|\.\w+$)
            | \.(?:snap|golden|ambr)$",
        )
    });
    PLACE.is_match(path)
}

/// A file that tests read, so that what it declares is not meant to run.
pub(super) fn is_sample(path: &str) -> bool {
    static FOLDER: LazyLock<Regex> =
        LazyLock::new(|| loose_pattern(r"(?:^|/)_*(?:test[-_]?data|(?:test[-_]?)?fixtures?|snapshots)_*/"));
    FOLDER.is_match(path)
}

pub(super) fn configures_runner(path: &str) -> bool {
    static SETTINGS: LazyLock<Regex> = LazyLock::new(|| in_any_language(|it| it.runner_settings));
    SETTINGS.is_match(path)
}

pub(super) fn configures_checks(path: &str) -> bool {
    static SETTINGS: LazyLock<Regex> = LazyLock::new(|| in_any_language(|it| it.check_settings));
    SETTINGS.is_match(path)
}

pub(crate) fn is_documentation(path: &str) -> bool {
    static DOCUMENT: LazyLock<Regex> = LazyLock::new(|| {
        loose_pattern(
            r"(?ix)\.(?:md|mdx|markdown|rst|adoc)$ | ^(?:docs?|\.github)/ | (?:^|/)\.git(?:ignore|attributes)$
            | (?:^|/)(?:readme|licen[cs]e|copying|notice|authors|changelog|changes|history|news)(?:-\w+)?(?:\.txt)?$",
        )
    });
    DOCUMENT.is_match(path) && !is_source(path)
}
