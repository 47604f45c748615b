//! The tests of JavaScript and TypeScript.

mod frameworks;
mod reaches;
mod roles;
mod settings;

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::workspace::{MODULE_ENDINGS, member_patterns_in};
use crate::ecosystem::sources::{
    Conventions, Finding, Format, Manifest, Mark, Part, PathOption, Reading, Role, Sources, marks, may_be_a_helper,
    spliced,
};
use crate::ecosystem::tree::{TreeFiles, extension, file_name, folder_of, folders, joined};
use crate::syntax::{Code, Node, read_tree};
use crate::types::text::{is_listed, pattern};

const CONVENTIONS: Conventions = Conventions {
    tests: r"tests?[_-][^/]*\.[cm]?[jt]s
        | (?:test|[^/]*[_-](?:tests?|unittest)|[^/]*\.(?:test|spec|test-d|cy|e2e))\.[cm]?[jt]sx?",
    test_support: r"__(?:tests?|\w*snapshots|mocks|(?:test)?fixtures)__/.* | ^cypress/.* | setupTests\.\w+",
    runner_settings: r"(?:jest|vitest|ava|nyc|c8|playwright|cypress|karma)\.(?:[\w-]+\.)?(?:config|conf|setup|workspace|preset)(?:\.\w+)+
        | \.(?:mocharc|nycrc|c8rc|taprc)(?:\.\w+)? | jest-preset\.\w+ | jasmine\.json | node\.config\.json | \.npmrc | bunfig\.toml
        | node_modules/(?:\.bin|@?jest[\w-]*|@?vitest|mocha|chai|expect|ava|tape?|assert)/.+",
    check_settings: r"\.(?:eslint|prettier|stylelint|oxlint)(?:rc(?:\.\w+)?|ignore) | biome\.jsonc? | \.npmrc
        | (?:eslint|prettier|stylelint)\.config\.\w+ | [jt]sconfig(?:\.[\w-]+)?\.json",
    project_files: "package.json",
    components: "vue svelte astro",
    tags: r"@\w+|\.skip\b",
    manifests: &[Manifest {
        is_local: true,
        ..Manifest::new(
            "package.json",
            Format::Json,
            "jest mocha ava tap vitest c8 nyc jasmine",
            "eslintConfig eslintIgnore prettier xo standard stylelint",
        )
    }],
    ..Conventions::NONE
};

/// Vitest runs tests that stand in a source file under this condition.
const IN_SOURCE: &str = "import.meta.vitest";

pub(super) struct NodeSources;

impl Sources for NodeSources {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn marks(&self, path: &str, text: &str) -> Vec<Mark> {
        let test = r"\b(it|test|describe|suite|context)";
        let title_alone = pattern!(r#"(?m)^\s*(it|test)(?:\.todo)?\(('[^'\n]*'|"[^"\n]*"|`[^`\n]*`)\)"#);
        let mut found = marks::words(text, title_alone, "$1($2, () => {})");
        found.extend(marks::words(
            text,
            &pattern(&format!(r"{test}((?:\.\w+)*)\.(?:skip|failing|fails|todo)\b")),
            "$1$2",
        ));
        found.extend(marks::calls(text, &pattern(&format!(r"{test}\.(?:skipIf|runIf)\b")), "$1"));
        found.extend(marks::words(text, pattern!(r"\bx(it|test|describe)\b"), "$1"));
        let option =
            pattern!(r#"\b(skip|todo): *(?:true|'[^'\n]*'|"[^"\n]*"|!?(?:process\.|os\.|is[A-Z]|has[A-Z])[^,}\n]*)"#);
        found.extend(marks::words(text, option, "$1: false"));
        found.extend(marks::skips(path, text, pattern!(r"\b(?:return +)?(?:t|this|ctx)\.(?:skip|todo)\b"), "void 0"));
        found
    }

    fn role<'a>(&self, node: Node<'a>) -> Role<'a> {
        roles::of(node)
    }

    fn reaches(&self, code: &Code) -> Vec<Finding> {
        reaches::find(code)
    }

    /// Runners take files of any name.
    fn reading(&self, path: &str, text: &str) -> Reading {
        static FRAMEWORK: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"(?:require\(|from )['"](?:node:test|vitest|chai|@jest/globals|@testing-library/[\w/-]+)['"]"#)
        });
        static CASES: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"(?mx)^(?:[xf]?(?:describe|it|test)|suite|require\(['"]node:test['"]\))(?:\.\w+)*
                (?: \(\s*(?:['"`].*['"`]|\w+\.name),\s*(?:async\b|function\b|\(|\w+\ =>) | \.each\b )"#,
            )
        });
        let is_helper = may_be_a_helper(path) && FRAMEWORK.is_match(text);
        // A product may keep its demo data in such a folder.
        let mocks = || pattern!(r#"['"](?:msw|nock|sinon)\b|\b(?:jest|vi)\.\w+\("#).is_match(text);
        let is_a_mock = folders(path).any(|folder| file_name(folder) == "mocks") && mocks();
        let expects = || pattern!(r"(?m)^[^*/\n]*\bexpect\((?s:[^;]*?)\)\s*\.(?:to|not|re)").is_match(text);
        let compares = || {
            pattern!(r"^(assert|expect)[A-Z_-]").is_match(file_name(path))
                && pattern!(r"\bassert\.\w*[eE]qual\(").is_match(text)
        };
        let is_a_fixture = pattern!(r"(^|/)fixtures[/.]").is_match(path);
        let is_a_stand_in = pattern!(r"(^|[/.])mocks?\.\w+$").is_match(path) && mocks();
        let adds_a_matcher = pattern!(r"(?m)^\s*expect\.(extend|add\w+)\(").is_match(text);
        if CASES.is_match(text) || is_helper || is_a_mock {
            Reading::Test
        } else if text.contains(IN_SOURCE) {
            Reading::Unclear
        } else if is_a_fixture
            || is_a_stand_in
            || adds_a_matcher
            || (may_be_a_helper(path) && (expects() || compares()))
        {
            Reading::Helper
        } else {
            Reading::Unclear
        }
    }

    fn uses_a_framework(&self, path: &str, text: &str) -> bool {
        !text.contains(IN_SOURCE) && frameworks::is_used_by(path, text)
    }

    fn declares_a_plugin(&self, path: &str, base: TreeFiles<'_>) -> bool {
        file_name(path) == "package.json" && frameworks::is_extended_by(&base.text(path))
    }

    fn inline_tests(&self, path: &str, text: &str) -> Vec<Range<usize>> {
        if !text.contains(IN_SOURCE) {
            return Vec::new();
        }
        let is_for_tests =
            |node: &Node| node.kind() == "if_statement" && node.field_text("condition").contains(IN_SOURCE);
        let ranges = |root: Node| root.children().into_iter().filter(is_for_tests).map(Node::range).collect();
        read_tree(path, text, ranges).unwrap_or_default()
    }

    fn graft(&self, path: &str, code: &str, tests: &str) -> Option<String> {
        let own = self.inline_tests(path, code);
        let joined = |text: &str, ranges: &[Range<usize>]| -> String {
            ranges.iter().flat_map(|range| ["\n", &text[range.clone()]]).collect()
        };
        let wanted = joined(tests, &self.inline_tests(path, tests));
        if joined(code, &own) == wanted {
            return None;
        }
        Some(spliced(code, own.into_iter().map(|range| (range, String::new())).collect()) + &wanted)
    }

    fn loaded_by(&self, path: &str, base: TreeFiles<'_>) -> Vec<String> {
        settings::loaded_by_a_runner(path, base)
    }

    fn alters_type_checks(&self, path: &str, old: &str, new: &str) -> bool {
        settings::alters_type_checks(path, old, new)
    }

    fn behind_settings(&self, path: &str, base: TreeFiles<'_>) -> Vec<String> {
        let may_be_ours = is_listed("js cjs mjs ts cts mts json jsonc", extension(path)) || path.contains(".eslintrc");
        if may_be_ours { settings::behind(path, &base.text(path), base) } else { Vec::new() }
    }

    fn loaded_by_option(&self, _: &[&str], option: &PathOption<'_>, base: TreeFiles<'_>) -> Option<String> {
        if is_listed("--require --import -r", option.flag) {
            base.first_of(option.path, MODULE_ENDINGS).filter(|path| option.flag != "-r" || extension(path) != "json")
        } else {
            None
        }
    }

    fn parts_built(&self, path: &str, text: &str) -> Vec<Part> {
        let member = |name: String| Part { place: joined(folder_of(path), name.trim_end_matches('*')), name };
        member_patterns_in(file_name(path), text).into_iter().map(member).collect()
    }
}
