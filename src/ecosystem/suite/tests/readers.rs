//! Every fixture is what the real runner wrote, with its paths made neutral.

use std::fs;

use super::super::{Scope, cannot_start, digest};
use super::{Project, fixture, outline, read_saved};
use crate::ecosystem::TestStatus;

fn output(name: &str) -> String {
    fixture(&format!("{name}.txt"))
}

#[test]
fn cargo_and_nextest() {
    insta::assert_snapshot!(outline(&read_saved("cargo", &output("cargo"))), @"
    cargo test
    shop doctest shop/src/lib.rs - total [Passed]
    shop src/lib.rs::tests::fails [Failed]
    shop src/lib.rs::tests::panics [Passed]
    shop src/lib.rs::tests::passes [Passed]
    shop src/lib.rs::tests::skipped [Skipped]
    shop tests/it.rs::same [Passed]
    till tests/it.rs::same [Passed]
    ");
    insta::assert_snapshot!(outline(&read_saved("nextest", &output("nextest"))), @"
    nextest
    shop tests::fails [Failed]
    shop tests::panics [Passed]
    shop tests::passes [Passed]
    shop tests::skipped [Skipped]
    shop::it same [Passed]
    till::it same [Passed]
    ");
    assert_eq!(outline(&read_saved("cargo", &output("cargo-uncompiled"))), "cargo test, cut short\nunloaded shop");
}

#[test]
fn go() {
    insta::assert_snapshot!(outline(&read_saved("go", &format!("/project\n{}", output("go-json")))), @"
    go test
    shop/till::TestPasses [Passed]
    shop::TestFails [Failed]
    shop::TestPasses [Passed]
    shop::TestSkipped [Skipped]
    shop::TestTable [Failed]
    shop::TestTable/none [Failed]
    shop::TestTable/one_item [Passed]
    unloaded shop/broken
    ");
}

#[test]
fn junit_xml_of_two_writers() {
    let read = |name| Project::new(&[("saved", &fixture(name))]).outline("cp saved report.xml");
    insta::assert_snapshot!(read("junit-pytest.xml"), @"
    JUnit XML
    tests.test_shop.TestCart::test_subtests [Failed]
    tests.test_shop::test_expected [Skipped]
    tests.test_shop::test_fails [Failed]
    tests.test_shop::test_passes [Passed]
    tests.test_shop::test_skipped [Skipped]
    tests.test_shop::test_teardown [Failed]
    tests.test_shop::test_text[[z]] [Passed]
    tests.test_shop::test_text[a b] [Passed]
    tests.test_shop::test_text[x - y] [Failed]
    ");
    insta::assert_snapshot!(read("junit-vitest.xml"), @"
    JUnit XML
    broken.test.js::broken.test.js [Failed]
    other.test.js::passes [Passed]
    shop.test.js::cart > is empty [Passed]
    shop.test.js::fails [Failed]
    shop.test.js::passes [Passed]
    shop.test.js::skipped [Skipped]
    shop.test.js::todo [Skipped]
    ");
}

#[test]
fn only_xml_written_by_the_run_counts() {
    let counts = |command: &str| {
        let project = Project::new(&[("sample.xml", &fixture("junit-pytest.xml")), ("node_modules/README", "")]);
        project.run(command, Scope::All).runner.is_some()
    };
    assert!(counts("cp sample.xml report.xml") && counts("cp sample.xml ../outside.xml"));
    assert!(!counts("touch sample.xml") && !counts("cp sample.xml node_modules/"));
}

#[test]
fn xml_from_before_the_run_does_not_count() {
    let project = Project::new(&[]);
    let stale = project.checkout().join("stale.xml");
    fs::write(&stale, fixture("junit-pytest.xml")).unwrap();
    // Longer than a tick of the file system's clock.
    std::thread::sleep(std::time::Duration::from_millis(20));
    assert_eq!(project.outline("./check"), "exit code only");
}

#[test]
fn a_run_that_is_cut_short_is_incomplete() {
    for (kind, name) in [("cargo", "cargo"), ("nextest", "nextest"), ("go", "go-json")] {
        let whole = output(name);
        assert!(!read_saved(kind, &whole[..whole.floor_char_boundary(whole.len() / 3)]).complete, "{name}");
    }
}

#[test]
fn printing_a_pass_never_clears_a_failure() {
    for (name, forged, id) in [
        ("cargo", "test tests::fails ... ok", "shop src/lib.rs::tests::fails"),
        ("nextest", "        PASS [   0.001s] (1/5) shop tests::fails", "shop tests::fails"),
        ("nextest", "  TRY 2 PASS [   0.001s] (1/5) shop tests::fails", "shop tests::fails"),
    ] {
        let whole = output(name);
        for (at, _) in whole.match_indices('\n') {
            let results = read_saved(name, &format!("{}\n{forged}{}", &whole[..at], &whole[at..]));
            assert!(results.status(id) == Some(TestStatus::Failed) || !results.complete, "{name} at {at}");
        }
    }
}

#[test]
fn a_digest_keeps_failures_and_the_summary() {
    let short = digest(&output("unittest"), 6000);
    assert!(short.contains("AssertionError: 95 != 90") && !short.contains("test_passes"), "{short}");
    let alike = |n| format!("{}\nFAIL: test_{n} (m.C.test_{n})\nAssertionError: {n} != 0\n\n", "=".repeat(70));
    let many = digest(&((1..=50).map(alike).collect::<String>() + "Ran 50 tests in 1s\n"), 6000);
    assert!(
        many.contains("test_1 ") && many.ends_with("[48 more like the failures above]\nRan 50 tests in 1s"),
        "{many}"
    );
    let cut = digest(&output("pytest"), 900);
    assert!(cut.contains("[output cut here]") && cut.contains(" passed, "), "{cut}");
}

#[test]
fn a_missing_runner_is_told_from_a_missing_import() {
    let command = "python3 -m pytest";
    assert!(cannot_start(command, Some(1), "/usr/bin/python3: No module named pytest\n"));
    assert!(cannot_start("npm test", Some(1), "npm error Missing script: \"test\"\n"));
    assert!(cannot_start("cargo nextest run", Some(101), "error: no such command: `nextest`\n"));
    assert!(cannot_start("jest", Some(127), "sh: 1: jest: not found\n"));
    assert!(!cannot_start(command, Some(1), "ModuleNotFoundError: No module named 'pytest'\n"));
    assert!(!cannot_start(command, Some(1), &output("pytest")) && !cannot_start(command, None, ""));
}

#[test]
fn a_build_tool_without_its_dependencies_cannot_start() {
    let output =
        "[ERROR] Plugin org.apache.maven.plugins:resources:2.6 or one of its dependencies could not be resolved";
    assert!(cannot_start("mvn -B test", Some(1), output));
    assert!(!cannot_start("mvn -B test", Some(1), "[ERROR] COMPILATION ERROR"));
}
