//! The tests of JavaScript and TypeScript.

mod reaches;
mod roles;

use std::sync::LazyLock;

use regex::Regex;

use crate::ecosystem::sources::{Conventions, Finding, Format, Manifest, Reading, Role, Sources};
use crate::ecosystem::tree::{TreeFiles, file_name, folder_of, joined};
use crate::syntax::{Code, Node};
use crate::types::text::is_listed;
use crate::types::text::pattern;

const CONVENTIONS: Conventions = Conventions {
    tests: r"tests?[_-][^/]*\.[cm]?[jt]s
        | (?:test|[^/]*[_-](?:tests?|unittest)|[^/]*\.(?:test|spec|test-d|cy|e2e))\.[cm]?[jt]sx?",
    test_support: r"__(?:tests|snapshots|mocks|fixtures)__/.* | ^cypress/.* | setupTests\.\w+",
    runner_settings: r"(?:jest|vitest|ava|playwright|cypress|karma)\.(?:[\w-]+\.)?(?:config|conf|setup|workspace)\.\w+
        | \.(?:mocharc|nycrc|c8rc|taprc)(?:\.\w+)? | jasmine\.json | node\.config\.json | \.npmrc | bunfig\.toml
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
        static FRAMEWORK: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?:require\(|from )['"](?:node:test|vitest|chai|@jest/globals)['"]"#));
        static CASES: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"(?m)^(?:describe|it|test|suite|require\(['"]node:test['"]\))(?:\.\w+)*\(\s*['"`].*['"`],\s*(?:async\b|function\b|\(|\w+ =>)"#,
            )
        });
        let is_helper = is_listed("helper helpers support fixtures", file_name(path).split('.').next().unwrap_or(path));
        if CASES.is_match(text) || (is_helper && FRAMEWORK.is_match(text)) { Reading::Test } else { Reading::Unclear }
    }

    fn loaded_by(&self, path: &str, base: TreeFiles<'_>) -> Vec<String> {
        static SETTING: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"\b(?:setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|require)['"]?\s*[:=]\s*(\[[^\]]*\]|\([^)]*\)|.*)"#,
            )
        });
        let settings = match file_name(path).rsplit_once('.') {
            Some((".mocharc" | "jest.config" | "vitest.config" | "vite.config", _)) => base.text(path),
            Some(("package", "json")) => {
                let manifest: serde_json::Value = serde_json::from_str(&base.text(path)).unwrap_or_default();
                format!("{:#}\n{:#}", manifest["jest"], manifest["mocha"])
            }
            _ => return Vec::new(),
        };
        let mut files = Vec::new();
        for setting in SETTING.captures_iter(&settings) {
            for word in setting[1].split(['"', '\'']).map(|word| word.trim_start_matches("<rootDir>")) {
                let places = [folder_of(path), "", "src"].map(|folder| joined(folder, word));
                let mut spellings =
                    places.iter().flat_map(|place| ["", ".js", ".ts"].map(|end| format!("{place}{end}")));
                files.extend(spellings.find(|file| base.has(file)));
            }
        }
        files
    }
}
