//! Every fixture is what the real runner wrote, with its paths made neutral.

use std::fs;
use std::path::Path;

use super::super::{Results, Scope, Verdict, cannot_start, digest, junit};
use super::{by_verdict, fixture, read, suite};

const OUTPUTS: [&str; 11] = [
    "unittest",
    "django",
    "pytest",
    "pytest-uncaptured",
    "pytest-xdist",
    "cargo",
    "nextest",
    "go",
    "go-json",
    "node-tap",
    "node-spec",
];

fn output(name: &str) -> String {
    fixture(&format!("{name}.txt"))
}

#[track_caller]
fn check(results: &Results, runner: &str, prefix: &str, expected: [&str; 3], unloaded: &[&str]) {
    assert_eq!(by_verdict(results, prefix), expected);
    assert_eq!(Vec::from_iter(&results.unloaded), unloaded);
    assert_eq!((results.runner.as_deref(), results.complete), (Some(runner), true));
}

fn read_report(name: &str) -> Results {
    let reports = tempfile::tempdir().unwrap();
    fs::write(reports.path().join(name), fixture(name)).unwrap();
    suite("npm test", &[]).read_merged("", reports.path(), Path::new("/project"))
}

#[test]
fn unittest_and_django() {
    let expected = ["documented, passes, prints", "fails_after_printing_ok, raises, subtests", "expected, skipped"];
    check(
        &read(&output("unittest")),
        "unittest",
        "test_shop.Shop.test_",
        expected,
        &["test_broken", "test_shop.Database"],
    );
    check(&read(&output("django")), "unittest", "tests.Shop.test_", ["passes", "fails", ""], &[]);
}

#[test]
fn pytest_captured_uncaptured_and_in_parallel() {
    let expected = [
        "tests/test_other.py::test_passes, test_passes, test_text[[z]], test_text[a b]",
        "TestCart::test_subtests, test_fails, test_teardown, test_text[x - y]",
        "test_expected, test_skipped",
    ];
    for name in ["pytest", "pytest-uncaptured", "pytest-xdist"] {
        check(&read(&output(name)), "pytest", "tests/test_shop.py::", expected, &["tests/test_broken.py"]);
    }
}

#[test]
fn cargo_and_nextest() {
    let passed = "shop doctest shop/src/lib.rs - total, panics, passes, shop tests/it.rs::same, till tests/it.rs::same";
    check(&read(&output("cargo")), "cargo test", "shop src/lib.rs::tests::", [passed, "fails", "skipped"], &[]);
    let passed = "panics, passes, shop::it same, till::it same";
    check(&read(&output("nextest")), "nextest", "shop tests::", [passed, "fails", "skipped"], &[]);
    let uncompiled = read(&output("cargo-uncompiled"));
    assert_eq!((uncompiled.unloaded, uncompiled.complete), (["shop".into()].into(), false));
}

#[test]
fn go_as_text_and_as_json() {
    let expected = ["shop/till::TestPasses, Passes, Table/one_item", "Fails, Table, Table/none", "Skipped"];
    for name in ["go", "go-json"] {
        check(&read(&output(name)), "go test", "shop::Test", expected, &["shop/broken"]);
    }
}

#[test]
fn node_as_events_tap_and_spec() {
    let (passed, failed, skipped) =
        ("cart > is empty, outer, outer > inner, passes", "cart > adds #1, fails", "skipped, todo");
    let with_files = [&format!("other.test.js > passes, {passed}"), failed, skipped];
    check(&read_report("node-events.jsonl"), "node", "shop.test.js > ", with_files, &["broken.test.js"]);
    check(&read(&output("node-tap")), "node", "", [passed, failed, skipped], &["broken.test.js"]);
    check(&read(&output("node-spec")), "node", "", [passed, &format!("cart, {failed}"), skipped], &["broken.test.js"]);
}

#[test]
fn jest_and_vitest() {
    let expected = ["other.test.js > passes, cart > is empty, passes", "fails", "skipped, todo"];
    for runner in ["jest", "vitest"] {
        check(&read_report(&format!("{runner}-report.json")), runner, "shop.test.js > ", expected, &["broken.test.js"]);
    }
}

#[test]
fn junit_xml_of_two_writers() {
    let parse = |name| junit::parse(&fixture(name), Path::new("/project"), &[]).unwrap();
    assert_eq!(by_verdict(&parse("junit-pytest.xml"), "tests.test_shop::test_")[0], "passes, text[[z]], text[a b]");
    let expected =
        ["other.test.js::passes, cart > is empty, passes", "broken.test.js::broken.test.js, fails", "skipped, todo"];
    check(&parse("junit-vitest.xml"), "JUnit XML", "shop.test.js::", expected, &[]);
}

#[test]
fn only_xml_written_by_the_run_counts() {
    let counts = |command: &str| {
        let root = tempfile::tempdir().unwrap();
        let (checkout, reports) = (root.path().join("checkout"), root.path().join("reports"));
        [&checkout, &reports].iter().for_each(|folder| fs::create_dir(folder).unwrap());
        let run = |command: &str| {
            #[allow(clippy::disallowed_methods)]
            let status = std::process::Command::new("sh").args(["-c", command]).current_dir(&checkout).status();
            assert!(status.unwrap().success());
        };
        fs::write(checkout.join("sample.xml"), fixture("junit-pytest.xml")).unwrap();
        run("git init -q && git add sample.xml && cp sample.xml stale.xml && mkdir build node_modules");
        let suite = suite(command, &[]);
        run(&suite.invocation(Scope::All, &reports).unwrap().command);
        suite.read_merged("", &reports, &checkout).runner.is_some()
    };
    assert!(counts("cp sample.xml build/report.xml") && counts("cp sample.xml ../outside.xml"));
    assert!(!counts("touch sample.xml") && !counts("cp sample.xml node_modules/"));
}

#[test]
fn several_runners_merge() {
    let (first, second) = (read(&output("unittest")), read(&output("cargo")));
    let both = read(&(output("unittest") + &output("cargo")));
    assert_eq!((both.runner.as_deref(), both.complete), (Some("unittest, cargo test"), true));
    assert_eq!(both.tests.len(), first.tests.len() + second.tests.len());
}

#[test]
fn a_run_that_is_cut_short_is_incomplete() {
    for name in OUTPUTS.into_iter().filter(|name| !name.starts_with("go")) {
        let whole = output(name);
        assert!(!read(&whole[..whole.floor_char_boundary(whole.len() / 3)]).complete, "{name}");
    }
    let silent = suite("python3 -m unittest", &[]).read_merged("", Path::new("/no/reports"), Path::new("/project"));
    assert_eq!((silent.runner.as_deref(), silent.complete), (Some("unittest"), false));
}

#[test]
fn output_that_names_no_test_is_left_to_the_exit_code() {
    assert_eq!(read("all good\n").runner, None);
    assert_eq!(read(&format!("..\n{}\nRan 2 tests in 0.001s\n\nOK\n", "-".repeat(70))).runner, None);
}

#[test]
fn printing_a_pass_never_clears_a_failure() {
    for (name, forged, id) in [
        ("unittest", "test_raises (test_shop.Shop.test_raises) ... ok", "test_shop.Shop.test_raises"),
        ("pytest-uncaptured", "tests/test_shop.py::test_fails PASSED", "tests/test_shop.py::test_fails"),
        ("cargo", "test tests::fails ... ok", "shop src/lib.rs::tests::fails"),
        ("go", "--- PASS: TestFails (0.00s)", "shop::TestFails"),
        ("nextest", "        PASS [   0.001s] (1/5) shop tests::fails", "shop tests::fails"),
        ("nextest", "  TRY 2 PASS [   0.001s] (1/5) shop tests::fails", "shop tests::fails"),
    ] {
        let whole = output(name);
        for (at, _) in whole.match_indices('\n') {
            let results = read(&format!("{}\n{forged}{}", &whole[..at], &whole[at..]));
            assert!(results.tests.get(id) == Some(&Verdict::Failed) || !results.complete, "{name} at {at}");
        }
    }
}

#[test]
fn garbage_never_panics() {
    let mut random = fastrand::Rng::with_seed(7);
    let outputs = OUTPUTS.map(output);
    let reports = tempfile::tempdir().unwrap();
    for _ in 0..150 {
        let mut text = String::new();
        for _ in 0..random.usize(1..8) {
            let source = &outputs[random.usize(..outputs.len())];
            let start = source.floor_char_boundary(random.usize(..source.len()));
            text += &source[start..source.floor_char_boundary(start + random.usize(..600))];
            text += random
                .choice(["", "\n", "é", "'", "$(", "\\", "99999999999999999999", "; pytest ", "&&cargo test "])
                .unwrap();
        }
        let suite = suite(&text, &[]);
        suite.invocation(Scope::Filter(&text), reports.path()).unwrap();
        assert_eq!(read(&text), read(&text));
        let limit = random.usize(..500);
        assert!(digest(&text, limit).len() <= limit);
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
