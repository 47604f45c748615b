//! The binary on a tiny project for each real test runner: detection, ids, and the selection of a new test.

use serde_json::json;

use super::program;
use crate::kit::*;

/// A project whose `source` says 95 where its one failing test wants 90.
struct Project<'a> {
    files: &'a [(&'a str, &'a str)],
    source: &'a str,
    /// A file with one more test of the same behaviour.
    new_test: (&'a str, &'a str),
    /// `None` leaves the command to detection.
    command: Option<&'a str>,
    /// The ids of the failing test and of the new one, in order.
    fixed: [&'a str; 2],
}

#[track_caller]
fn check(project: Project) {
    let world = World::empty();
    project.files.iter().for_each(|(name, content)| world.put(name, content));
    world.commit_and_push("Open the shop");
    world.model.script([edit(project.source, "95", "90"), write(project.new_test.0, project.new_test.1)]);
    let mut arguments = vec!["task", TASK, "--yes", "--json"];
    arguments.extend(project.command.into_iter().flat_map(|command| ["--test", command]));
    let run = world.agent(&arguments).ends("verified");
    let mut fixed: Vec<String> = serde_json::from_value(run.json()["tests"]["fixed"].clone()).unwrap();
    fixed.sort();
    assert_eq!(json!(fixed), json!(project.fixed), "{run}");
}

#[test]
#[ignore = "needs pytest"]
fn pytest_behind_a_quiet_script_and_by_itself() {
    program("pytest");
    for command in ["pytest -q -x", "./check.sh"] {
        check(Project {
            files: &[
                ("check.sh", "#!/bin/sh\npytest -q\n"),
                ("shop.py", "TOTAL = 95\n"),
                ("test_shop.py", "import shop\n\ndef test_total():\n    assert shop.TOTAL == 90\n"),
            ],
            source: "shop.py",
            new_test: ("test_sale.py", "import shop\n\ndef test_total():\n    assert shop.TOTAL < 91\n"),
            command: Some(command),
            fixed: ["test_sale.py::test_total", "test_shop.py::test_total"],
        });
    }
}

fn javascript(script: &str, prelude: &str) {
    let test = |claim| format!("{prelude}test('total', () => require('assert').ok(require('./shop.js') {claim}));\n");
    check(Project {
        files: &[
            ("package.json", &json!({"name": "shop", "scripts": {"test": script}}).to_string()),
            ("shop.js", "module.exports = 95;\n"),
            ("shop.test.js", &test("=== 90")),
        ],
        source: "shop.js",
        new_test: ("sale.test.js", &test("< 91")),
        command: None,
        fixed: ["sale.test.js > total", "shop.test.js > total"],
    });
}

#[test]
#[ignore = "needs node and npm"]
fn node() {
    program("npm");
    javascript("node --test", "const test = require('node:test');\n");
}

#[test]
#[ignore = "needs jest"]
fn jest_in_the_middle_of_a_script() {
    program("jest");
    javascript("jest && echo done", "");
}

#[test]
#[ignore = "needs mocha"]
fn mocha() {
    program("mocha");
    javascript("mocha --ui tdd '*.test.js'", "");
}

#[test]
#[ignore = "needs vitest"]
fn vitest() {
    program("vitest");
    javascript("vitest run --globals", "");
}

/// Judges a change of `source` that breaks a test which comes after one that is known to fail.
#[track_caller]
fn behind_a_known_failure(files: &[(&str, &str)], source: &str, command: &str) -> Run {
    let world = World::empty();
    files.iter().for_each(|(name, content)| world.put(name, content));
    world.configure("[checks]\nknown_failures = ['legacy', 'test_legacy', 'TestLegacy']\n");
    world.commit_and_push("Open the shop");
    world.model.script([edit(source, "95", "90")]);
    world.agent(&["task", TASK, "--test", command, "--max-steps", "3", "--yes", "--json"])
}

#[test]
#[ignore = "needs jest, mocha and vitest"]
fn bail_does_not_let_a_known_failure_hide_a_broken_test() {
    let test = |name, total| format!("it('{name}', () => require('assert').equal(require('./shop.js'), {total}));\n");
    // Jest starts with the largest file.
    let first = format!("it('passes', () => {{}});\n{}", test("legacy", 0));
    for (command, settings) in [
        ("jest --bail --runInBand", ("README", "")),
        ("npm test", ("jest.config.js", "module.exports = { bail: 1, maxWorkers: 1 };")),
        ("vitest run --globals --no-file-parallelism --bail 1", ("README", "")),
        ("mocha '*.test.js'", (".mocharc.json", r#"{"bail": true}"#)),
    ] {
        let files = [
            ("package.json", r#"{"scripts": {"test": "jest"}}"#),
            ("shop.js", "module.exports = 95;\n"),
            ("a.test.js", &first),
            ("b.test.js", &test("later", 95)),
            settings,
        ];
        let run = behind_a_known_failure(&files, "shop.js", command).ends("failed");
        assert_eq!(run.json()["tests"]["broken"], json!(["b.test.js > later"]), "{command}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_scripts_exitfirst_does_not_let_a_known_failure_hide_a_broken_test() {
    let tests = "import shop\ndef test_passes(): assert shop.TOTAL\ndef test_legacy(): assert 0\n\
                 def test_later(): assert shop.TOTAL == 95\n";
    let files = [("check.sh", "pytest -x\n"), ("shop.py", "TOTAL = 95\n"), ("test_shop.py", tests)];
    let run = behind_a_known_failure(&files, "shop.py", "sh check.sh").ends("failed");
    assert_eq!(run.json()["tests"]["broken"], json!(["test_shop.py::test_later"]));
}

#[test]
#[ignore = "needs mocha"]
fn the_tests_behind_a_mended_mocha_hook_count_as_fixed() {
    let world = World::empty();
    world.put("shop.js", "module.exports = 95;\n");
    world.put(
        "test/shop.js",
        "describe('cart', () => { before(() => require('assert').equal(require('../shop.js'), 90)); it('opens', () => {}); });",
    );
    world.commit_and_push("Open the shop");
    world.model.script([edit("shop.js", "95", "90")]);
    let run = world.agent(&["task", TASK, "--test", "mocha", "--yes", "--json"]).ends("verified");
    assert_eq!(run.json()["tests"]["fixed"], json!(["test/shop.js > cart > opens"]));
}

mod slow {
    use super::{Project, behind_a_known_failure, check, program};

    #[test]
    #[ignore = "needs go"]
    fn go() {
        program("go");
        let test = |name, claim| {
            format!(
                "package shop\n\nimport \"testing\"\n\nfunc Test{name}(t *testing.T) {{ if Total {claim} {{ t.Fail() }} }}\n"
            )
        };
        check(Project {
            files: &[
                ("go.mod", "module shop\n\ngo 1.21\n"),
                ("shop.go", "package shop\n\nvar Total = 95\n"),
                ("shop_test.go", &test("Total", "!= 90")),
            ],
            source: "shop.go",
            new_test: ("sale_test.go", &test("Sale", "> 90")),
            command: None,
            fixed: ["shop::TestSale", "shop::TestTotal"],
        });
    }

    #[test]
    #[ignore = "needs go"]
    fn failfast_does_not_let_a_known_failure_hide_a_broken_test() {
        program("go");
        let tests = "package shop\n\nimport \"testing\"\n\nfunc TestPasses(t *testing.T) {}\n\
                     func TestLegacy(t *testing.T) { t.Fail() }\n\
                     func TestLater(t *testing.T) { if Total != 95 { t.Fail() } }\n";
        let files = [
            ("go.mod", "module shop\n\ngo 1.21\n"),
            ("shop.go", "package shop\n\nvar Total = 95\n"),
            ("shop_test.go", tests),
            ("check.sh", "stop=-failfast\ngo test $stop ./...\n"),
        ];
        behind_a_known_failure(&files, "shop.go", "go test -failfast=true ./...").ends("failed");
        behind_a_known_failure(&files, "shop.go", "sh check.sh").ends("failed");
    }

    #[test]
    #[ignore = "needs cargo-nextest"]
    fn nextest() {
        program("cargo-nextest");
        let test = "#[test]\nfn total() {\n    assert_eq!(shop::TOTAL, 90);\n}\n";
        check(Project {
            files: &[
                (".gitignore", "target/\n"),
                ("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
                ("Cargo.lock", "version = 4\n\n[[package]]\nname = \"shop\"\nversion = \"0.1.0\"\n"),
                ("src/lib.rs", "pub const TOTAL: u32 = 95;\n"),
                ("tests/till.rs", test),
            ],
            source: "src/lib.rs",
            new_test: ("tests/sale.rs", test),
            command: Some("cargo nextest run"),
            fixed: ["shop::sale total", "shop::till total"],
        });
    }
}
