//! Rust's tests.

mod cargo_toml;
mod inline;
mod items;
mod reaches;
mod roles;

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::ecosystem::sources::{Conventions, Declared, Finding, Mark, Part, Reading, Role, Sources, marks};
use crate::ecosystem::tree::{TreeFiles, file_name, folder_of, folders, joined};
use crate::syntax::{Code, Node};
use crate::types::text::pattern;

const CONVENTIONS: Conventions = Conventions {
    runner_settings: r"\.cargo/config(?:\.toml)? | nextest\.toml | rust-toolchain(?:\.toml)?",
    check_settings: r"\.?(?:clippy|rustfmt|deny)\.toml | \.cargo/config(?:\.toml)?",
    project_files: "Cargo.toml",
    declarations: &[
        r"cfg\((?:(?:all|any)\([^\]]*)?(?:doc)?test(?s:.*)[\s\]{]mod\s+\w+\s*;",
        r"#!\[cfg\(test\)\]",
        r"include_str!|doctest!",
    ],
    tags: r"#!?\[(?:cfg|ignore)\b[^\]]*\]",
    manifests: &[cargo_toml::MANIFEST],
    ..Conventions::NONE
};

pub(super) struct RustSources;

impl Sources for RustSources {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn marks(&self, _path: &str, text: &str) -> Vec<Mark> {
        let attribute = pattern!(r#"#\[(?:cfg_attr\([^\]]*?\bignore|ignore)\b(?:"[^"]*"|[^\]"])*\]"#);
        let mut found = marks::words(text, attribute, "");
        found.extend(marks::words(text, pattern!(r"(```[\w, ]*)\bno_run\b"), "$1"));
        found
    }

    fn role<'a>(&self, node: Node<'a>) -> Role<'a> {
        roles::of(node)
    }

    fn reaches(&self, code: &Code) -> Vec<Finding> {
        reaches::RULES.find(code)
    }

    /// Rust says outright which modules are tests, and any other is built into the product.
    fn reading(&self, path: &str, text: &str) -> Reading {
        let for_tests =
            pattern!(r"^test(?:s|data)?$|(?:^|[_-])test(?:ing)?[_-]?(?:utils?|helpers?|support|lib|fixtures?)$");
        let mut above_source = path.split('/').take_while(|name| *name != "src");
        let is_a_helper =
            pattern!(r"/test_?(utils?|helpers?|support)(/mod)?\.rs$").is_match(path) && text.contains("assert");
        let has_assertions = pattern!(r"/testing(/.*)?\.rs$").is_match(path) && {
            let tests = self.inline_tests(path, text);
            text.match_indices("assert").any(|(at, _)| tests.iter().all(|test| !test.contains(&at)))
        };
        let has_unmarked_tests =
            file_name(path) == "tests.rs" && text.contains("#[test]") && !text.contains("cfg(test)");
        if is_a_helper || above_source.clone().any(|name| for_tests.is_match(name)) {
            Reading::Unclear
        } else if text.contains("#![cfg(") && items::parse(path, text).is_some_and(|file| file.is_test) {
            Reading::Test
        } else if has_assertions || has_unmarked_tests || above_source.any(|name| name == "fixtures") {
            Reading::Helper
        } else {
            Reading::Product
        }
    }

    fn loaded_by(&self, path: &str, base: TreeFiles<'_>) -> Vec<String> {
        if file_name(path) == "Cargo.toml" { cargo_toml::test_targets(path, base) } else { Vec::new() }
    }

    fn parts_built(&self, path: &str, text: &str) -> Vec<Part> {
        if file_name(path) == "Cargo.toml" {
            let manifest: toml::Table = text.parse().unwrap_or_default();
            let features = manifest.get("features").and_then(|it| it.get("default")?.as_array()).into_iter().flatten();
            let feature = |name: &str| Part { name: name.into(), place: folder_of(path).into() };
            return features.filter_map(toml::Value::as_str).map(feature).collect();
        }
        if !path.ends_with(".rs") {
            return Vec::new();
        }
        let module = |name: &str| Part { name: name.into(), place: joined(folder_of_modules(path), name) };
        let declaration = pattern!(r"\bmod\s+(\w+)\s*;");
        if !declaration.is_match(text) {
            return Vec::new();
        }
        declaration.captures_iter(&Code::of(path, text).text).map(|found| module(&found[1])).collect()
    }

    fn declared_by(&self, path: &str, text: &str) -> Vec<Declared> {
        static INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:doc\s*=\s*include_str|doctest)!\(([^\];]*)"));
        let folder = folder_of(path);
        let modules = items::parse(path, text).unwrap_or_default().test_modules(folder, folder_of_modules(path));
        let mut declared: Vec<Declared> = modules.into_iter().map(Declared::Module).collect();
        if INCLUDE.is_match(text) {
            let code = Code::of(path, text);
            for arguments in INCLUDE.captures_iter(&code.text) {
                let names = arguments[1].split('"').skip(1).step_by(2);
                for name in names.map(|name| if name == "CARGO_PKG_README" { "README.md" } else { name }) {
                    // With a variable, it starts from the package's folder.
                    let starts =
                        folders(path).chain([""]).take(if arguments[1].contains("env!") { usize::MAX } else { 1 });
                    declared.extend(starts.map(|start| Declared::Document(joined(start, name))));
                }
            }
        }
        declared
    }

    fn inline_tests(&self, path: &str, text: &str) -> Vec<Range<usize>> {
        if inline::may_have_tests(text) {
            items::parse(path, text).unwrap_or_default().test_ranges()
        } else {
            Vec::new()
        }
    }

    fn graft(&self, path: &str, code: &str, tests: &str) -> Option<String> {
        inline::graft(path, code, tests)
    }

    fn tests_out_of_reach(&self, path: &str, text: &str) -> Vec<String> {
        [inline::tests_in_macros(path, text), inline::examples_outside_line_comments(text), indented_examples(text)]
            .concat()
    }

    fn doctests(&self, text: &str) -> Vec<String> {
        [indented_examples(text), inline::examples(text)].concat()
    }

    fn examples(&self, text: &str) -> Vec<String> {
        inline::examples(text)
    }
}

fn indented_examples(text: &str) -> Vec<String> {
    let found = pattern!(r"(?m)^\s*//[/!]\r?\n(\s*//[/!] {5}.*\n)+").find_iter(text);
    found.map(|found| found.as_str().split_whitespace().collect()).collect()
}

fn folder_of_modules(path: &str) -> &str {
    if matches!(file_name(path), "lib.rs" | "main.rs" | "mod.rs") {
        folder_of(path)
    } else {
        path.trim_end_matches(".rs")
    }
}
