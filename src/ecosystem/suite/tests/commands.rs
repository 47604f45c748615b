//! Real runs of unittest and cargo, which need nothing installed.

use super::super::Scope;
use super::{CASE, Project, outline, suite};

const BOTH: &str = "unittest\ntest_shop.Shop.test_a [Failed]\ntest_shop.Shop.test_b [Passed]";

#[test]
fn unittest_is_reached_whatever_the_command_looks_like() {
    let project = Project::new(&[
        ("test_shop.py", CASE),
        ("check.sh", "runner=unittest\nPYTHONPATH=src python3 -m $runner -f\n"),
        ("all.py", "import unittest\nunittest.main('test_shop', failfast=True)\n"),
        ("bare.py", "import unittest as u\nu.TextTestRunner().run(u.TestLoader().discover('.'))\n"),
    ]);
    for command in [
        "python3 -m unittest -q -f test_shop",
        "sh check.sh",
        "python3 all.py",
        "python3 bare.py >/dev/null 2>&1",
        "nice python3 -W error -m unittest | cat",
        "python3 -I -m unittest discover",
        "env -i PATH=\"$PATH\" sh check.sh",
    ] {
        assert_eq!(project.outline(command), BOTH, "{command}");
    }
    let results = project.run("cd .. && cd checkout && python3 -m unittest", Scope::All);
    assert_eq!(results.tests["test_shop.Shop.test_a"].file.as_deref(), Some("test_shop.py"));
}

#[test]
fn unittest_selects_behind_a_script() {
    let project = Project::new(&[("test_shop.py", CASE), ("check.sh", "python3 -m unittest\n")]);
    let selected = |scope: Scope| project.selected("sh check.sh", scope);
    assert_eq!(selected(Scope::Only(&["test_shop.Shop.test_b".into()])), "test_shop.Shop.test_b");
    assert_eq!(selected(Scope::Filter("test_shop.py::Shop::test_a")), "test_shop.Shop.test_a");
    assert_eq!(selected(Scope::Filter("'; touch injected; $(touch injected)")), "");
}

#[test]
fn unittest_tells_every_kind_of_result() {
    let tests = r#"
import subprocess, sys, unittest
class Shop(unittest.TestCase):
    def test_rows(self):
        for n in (0, 1, 2):
            with self.subTest(n=n): self.assertEqual(n, 1)
        for n in (1, 2):
            with self.subTest(): self.assertEqual(n, 1)
    @unittest.expectedFailure
    def test_expected(self): self.fail()
    @unittest.expectedFailure
    def test_unexpected(self): pass
    @unittest.skip("later")
    def test_skipped(self): pass
    def test_starts_runners(self):
        import inner
        self.assertEqual(unittest.main(inner, argv=["x", "-f"], exit=False).result.testsRun, 1)
        said = subprocess.run("python3 -m unittest -f inner", shell=True, stderr=subprocess.PIPE).stderr
        self.assertIn(b"Ran 1 test", said)
class Database(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError()
    def test_query(self): pass
class Network(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise unittest.SkipTest()
    def test_call(self): pass
"#;
    let project =
        Project::new(&[("t/test_shop.py", tests), ("t/inner.py", CASE), ("t/test_broken.py", "import nothing")]);
    insta::assert_snapshot!(project.outline("cd t && python3 -m unittest"), @"
    unittest
    test_shop.Network.test_call [Skipped]
    test_shop.Shop.test_expected [Skipped]
    test_shop.Shop.test_rows [Failed] (<subtest>) #2 (n=0) (n=2)
    test_shop.Shop.test_skipped [Skipped]
    test_shop.Shop.test_starts_runners [Passed]
    test_shop.Shop.test_unexpected [UnexpectedPass]
    unloaded t/test_broken.py
    unloaded test_shop.Database
    ");
}

#[test]
fn an_exit_halfway_is_incomplete() {
    let in_a_test = CASE.replace("self.fail()", "__import__('os')._exit(0)");
    let project = Project::new(&[
        ("test_shop.py", &in_a_test),
        ("top.py", "import sys, unittest\nsys.exit(0)\nunittest.main()\n"),
        ("check.sh", "python3 -m unittest top\n"),
    ]);
    assert_eq!(project.outline("python3 -m unittest"), "unittest, cut short\ntest_shop.Shop.test_a [Failed]");
    assert_eq!(project.outline("sh check.sh"), "unittest, cut short");
    assert_eq!(project.outline("python3 top.py"), "unittest, cut short");
}

#[test]
fn no_test_is_a_whole_run_and_no_runner_leaves_the_exit_code() {
    let project = Project::new(&[("shop.py", &format!("{CASE}unittest.main()\n"))]);
    assert_eq!(project.outline("python3 -m unittest"), "unittest");
    assert_eq!(project.outline("python3 -c 'import unittest'"), "exit code only");
    assert_eq!(project.outline("python3 -I shop.py"), "exit code only");
    assert!(project.outline("python3 shop.py; python3 shop.py").contains("__main__.Shop.test_b [Passed, Passed]"));
}

#[test]
fn cargo_is_reached_behind_a_script() {
    let tests = "#[test]\nfn fails() { panic!() }\n#[test]\nfn passes() {}\n\
                 #[test]\nfn exits() { if std::env::var(\"EXIT\").is_ok() { std::process::exit(0) } }\n";
    let project = Project::new(&[
        ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n[lib]\ndoctest = false\n"),
        ("src/lib.rs", tests),
        ("tests/till.rs", "#[test]\nfn later() {}\n"),
        ("check.sh", "cargo -q test -- --test-threads=1 >log\n"),
    ]);
    insta::assert_snapshot!(project.outline("sh check.sh"), @"
    cargo test
    shop src/lib.rs::exits [Passed]
    shop src/lib.rs::fails [Failed]
    shop src/lib.rs::passes [Passed]
    shop tests/till.rs::later [Passed]
    ");
    let later = ["shop tests/till.rs::later".to_string()];
    assert_eq!(project.selected("sh check.sh", Scope::Only(&later)), later[0]);
    assert_eq!(project.selected("cargo test", Scope::Filter("tests/till.rs")), "tests/till.rs::later");
    let (results, output) = project.run_with_output("EXIT=1 cargo test; echo ended with $?", Scope::Filter("exits"));
    assert_eq!(outline(&results), "cargo test, cut short");
    assert!(output.contains("running 1 test") && output.ends_with("ended with 0\n"));
}

#[test]
fn only_flags_are_added_to_the_command() {
    let reports = tempfile::tempdir().unwrap();
    let line = "{ set -o pipefail; ./mvnw test 2>&1 | tee log; }";
    assert_eq!(
        suite(line, &[]).invocation(Scope::All, reports.path()).unwrap().command,
        line.replace("test", "test --fail-at-end -Dsurefire.skipAfterFailureCount=0")
    );
}

#[test]
fn a_coverage_report_is_a_check_if_it_has_a_threshold() {
    let line = "coverage run -m unittest && coverage report";
    assert!(suite(line, &[]).ends_with_its_runner());
    assert!(!suite(line, &[(".coveragerc", "[report]\nfail_under = 100\n")]).ends_with_its_runner());
}

#[test]
fn a_failing_test_keeps_a_builds_later_phases_from_running() {
    for (line, expected) in [("mvn -B clean test", true), ("mvn -B verify", false), ("./gradlew :till:check", false)] {
        assert_eq!(suite(line, &[]).ends_with_its_runner(), expected, "{line}");
    }
}

#[test]
fn a_check_behind_the_runner_is_seen_inside_scripts() {
    for (recipe, expected) in [
        ("python3 -m unittest\n\tpython3 smoke.py", false),
        ("node --test a.js && node --test b.js", false),
        ("./run-tests\n\t./lint", false),
        ("./build\n\tpytest | tee log\n\trm log", true),
        ("(set -o pipefail; pytest | tail)", true),
    ] {
        let suite = suite("make test", &[("Makefile", &format!("test:\n\t{recipe}\n"))]);
        assert_eq!(suite.ends_with_its_runner(), expected, "{recipe}");
    }
}

#[test]
fn a_selection_behind_a_script_is_not_taken_for_the_whole_suite() {
    let suite = suite("sh t.sh", &[("t.sh", "python3 -m unittest\n")]);
    let reports = tempfile::tempdir().unwrap();
    let spelt = |scope| format!("{:?}", suite.invocation(scope, reports.path()).unwrap());
    assert_ne!(spelt(Scope::Filter("test_a")), spelt(Scope::All));
}
