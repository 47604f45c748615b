//! The tests of JavaScript and TypeScript.

mod reaches;
mod roles;

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::workspace::{MODULE_ENDINGS, parse};
use crate::ecosystem::sources::{
    Conventions, Finding, Format, Manifest, Reading, Role, Sources, may_be_a_helper, spliced,
};
use crate::ecosystem::tree::{TreeFiles, file_name, folder_of, joined};
use crate::syntax::{Code, Node, read_tree};
use crate::types::text::pattern;

const CONVENTIONS: Conventions = Conventions {
    tests: r"tests?[_-][^/]*\.[cm]?[jt]s
        | (?:test|[^/]*[_-](?:tests?|unittest)|[^/]*\.(?:test|spec|test-d|cy|e2e))\.[cm]?[jt]sx?",
    test_support: r"__(?:tests|snapshots|mocks|fixtures)__/.* | mocks/.*\.[cm]?[jt]sx? | ^cypress/.* | setupTests\.\w+",
    runner_settings: r"(?:jest|vitest|ava|playwright|cypress|karma)\.(?:[\w-]+\.)?(?:config|conf|setup|workspace|preset)(?:\.\w+)+
        | \.(?:mocharc|nycrc|c8rc|taprc)(?:\.\w+)? | jest-preset\.\w+ | jasmine\.json | node\.config\.json | \.npmrc | bunfig\.toml
        | node_modules/(?:\.bin|@?jest[\w-]*|@?vitest|mocha|chai|expect|ava|tape?|assert)/.+",
    check_settings: r"\.(?:eslint|prettier|stylelint|oxlint)(?:rc(?:\.\w+)?|ignore) | biome\.jsonc? | \.npmrc
        | (?:eslint|prettier|stylelint)\.config\.\w+ | [jt]sconfig(?:\.[\w-]+)?\.json",
    project_files: "package.json",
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
                r#"(?m)^(?:describe|it|test|suite|require\(['"]node:test['"]\))(?:\.\w+)*\(\s*['"`].*['"`],\s*(?:async\b|function\b|\(|\w+ =>)"#,
            )
        });
        let is_helper = may_be_a_helper(path) && FRAMEWORK.is_match(text);
        if CASES.is_match(text) || is_helper { Reading::Test } else { Reading::Unclear }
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
        static SETTING: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"\b(?:setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|snapshotSerializers|require|file)['"]?\s*[:=]\s*(\[[^\]]*\]|\([^)]*\)|(?:-.*\s*)+|.*)"#,
            )
        });
        let settings = match file_name(path).rsplit_once('.') {
            Some((stem, _))
                if pattern(r"^(\.mocharc|(jest|vitest)\b.*(config|workspace|e2e|unit)|vite\.config)")
                    .is_match(stem) =>
            {
                base.text(path)
            }
            Some(("package", "json")) => {
                let manifest = parse(&base.text(path));
                format!("{:#}\n{:#}", manifest["jest"], manifest["mocha"])
            }
            _ => return Vec::new(),
        };
        let mut files = Vec::new();
        if file_name(path).starts_with("vite.") && pattern(r"\btest\s*:").is_match(&settings) {
            files.push(path.into());
        }
        if path.contains("vitest.workspace") || pattern(r"\b(?:projects|workspace)\s*:").is_match(&settings) {
            files.extend(base.paths.iter().filter(|path| file_name(path).starts_with("vite.config.")).cloned());
        }
        files.extend(shared_through_a_package(&settings, base));
        // Other imports may be the product, as when that is a plugin.
        let shared = pattern(r#"(?:require\(|from )\s*(['"]\.[^'"]*(?i:config|setup|preset|base|shared)[^'"/]*['"])"#);
        let of_the_product = pattern(r"/(?:src|lib|app)/|[jt]sconfig|(?i:[a-z]base)");
        let shared = shared.captures_iter(&settings).filter(|found| !of_the_product.is_match(&found[1]));
        for setting in SETTING.captures_iter(&settings).chain(shared) {
            for word in setting[1].split(['"', '\'', ' ', '\n']).map(|word| word.trim_start_matches("<rootDir>")) {
                let places = [folder_of(path), "", "src"].map(|folder| joined(folder, word));
                // An empty word would name the folder's own index.
                let is_a_name = word.contains(char::is_alphanumeric);
                files
                    .extend(places.iter().find_map(|place| base.first_of(place, MODULE_ENDINGS)).filter(|_| is_a_name));
            }
        }
        files
    }
}

/// The files of the workspace's packages that `settings` name, as in `preset: "@repo/jest-config"`.
fn shared_through_a_package(settings: &str, base: TreeFiles<'_>) -> Vec<String> {
    let specifier = pattern(r#"['"]((?:@[\w.-]+/)?\w[\w.-]*)[^'"\s]*['"]"#);
    let is_for_tests = pattern(r"(jest|mocha|test).*(config|preset|setup)|(config|preset|setup).*(jest|mocha|test)");
    let names: Vec<_> = specifier
        .captures_iter(settings)
        .filter(|it| is_for_tests.is_match(&it[0]))
        .map(|it| it[1].to_owned())
        .collect();
    if names.is_empty() {
        return Vec::new();
    }
    let manifests = base.paths.iter().filter(|path| path.ends_with("/package.json"));
    let likely = manifests.filter(|path| pattern("config|preset|setup|jest|test").is_match(path));
    let named = likely.filter(|path| names.iter().any(|name| parse(&base.text(path))["name"] == **name));
    let folders: Vec<_> = named.map(|path| format!("{}/", folder_of(path))).collect();
    let is_shared = |path: &&String| folders.iter().any(|it| path.starts_with(it)) && !path.ends_with("/package.json");
    base.paths.iter().filter(is_shared).cloned().collect()
}
