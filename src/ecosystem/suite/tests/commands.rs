use std::fs;
use std::path::Path;

use super::super::{Results, Scope, detect};
use super::{by_verdict, suite};

const CASE: &str =
    "import unittest\nclass Shop(unittest.TestCase):\n    def test_a(self): self.fail()\n    def test_b(self): pass\n";

fn rewritten(command: &str, scope: Scope<'_>) -> String {
    suite(command, &[]).invocation(scope, Path::new("/reports")).unwrap().command
}

fn run(command: &str, files: &[(&str, &str)], scope: Scope<'_>) -> Results {
    let (checkout, reports) = (tempfile::tempdir().unwrap(), tempfile::Builder::new().prefix("a b").tempdir().unwrap());
    files.iter().for_each(|(name, text)| fs::write(checkout.path().join(name), text).unwrap());
    let suite = suite(command, files);
    let invocation = suite.invocation(scope, reports.path()).unwrap();
    #[allow(clippy::disallowed_methods)]
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &format!("exec 2>&1; {}", invocation.command)]).envs(invocation.env).current_dir(&checkout);
    let output = shell.output().unwrap().stdout;
    assert!(!checkout.path().join("injected").exists());
    suite.read_merged(&String::from_utf8_lossy(&output), reports.path(), checkout.path())
}

#[test]
fn only_the_runner_is_rewritten() {
    let ids = ["shop src/lib.rs::tests::total".to_string()];
    for (command, scope, expected) in [
        (
            "cd x && A='b c' uv run --with six python -m unittest 2>&1",
            Scope::All,
            "cd x && A='b c' uv run --with six python -m unittest -v 2>&1",
        ),
        ("echo pytest; go test ./... # all", Scope::All, "echo pytest; go test ./... -v -count=1 # all"),
        ("go test $(go list ./...)", Scope::Filter("Total"), "go test $(go list ./...) -v -count=1 -run=Total"),
        ("cargo +stable test -q", Scope::All, "cargo +stable test --no-fail-fast "),
        ("cargo test -p shop slow", Scope::Only(&ids), "cargo test --no-fail-fast -p shop  -- tests::total"),
    ] {
        assert_eq!(rewritten(command, scope), expected);
    }
}

#[test]
fn unittest_names_and_selects_tests_behind_any_script() {
    let runner = "import unittest\nunittest.main('test_shop', failfast=True)\n";
    let files = [("test_shop.py", CASE), ("check.sh", "python3 -m unittest -f\n"), ("all.py", runner)];
    for command in ["python3 -m unittest -q -f test_shop", "sh check.sh", "python3 all.py"] {
        let verdicts = |scope: Scope| by_verdict(&run(command, &files, scope), "test_shop.Shop.test_");
        assert_eq!(verdicts(Scope::All), ["b", "a", ""], "{command}");
        assert_eq!(verdicts(Scope::Only(&["test_shop.Shop.test_b".into()])), ["b", "", ""], "{command}");
        assert_eq!(verdicts(Scope::Filter("test_shop.py::Shop::test_a")), ["", "a", ""], "{command}");
        assert_eq!(verdicts(Scope::Filter("'; touch injected; $(touch injected)")), ["", "", ""], "{command}");
    }
}

#[test]
fn a_check_behind_the_runner_is_seen_inside_scripts() {
    for (recipe, expected) in [
        ("python3 -m unittest\n\tpython3 smoke.py", false),
        ("node --test a.js && node --test b.js", false),
        ("./build\n\tpytest | tee log\n\trm log", true),
    ] {
        let suite = suite("make test", &[("Makefile", &format!("test:\n\t{recipe}\n"))]);
        assert_eq!(suite.ends_with_its_runner(), expected, "{recipe}");
    }
}

#[test]
fn a_selection_behind_a_script_is_not_taken_for_the_whole_suite() {
    let (suite, reports) = (suite("sh t.sh", &[("t.sh", "python3 -m unittest\n")]), tempfile::tempdir().unwrap());
    let spelt = |scope| format!("{:?}", suite.invocation(scope, reports.path()).unwrap());
    assert_ne!(spelt(Scope::Filter("test_a")), spelt(Scope::All));
}

#[test]
fn a_build_tool_without_its_dependencies_cannot_start() {
    let output =
        "[ERROR] Plugin org.apache.maven.plugins:resources:2.6 or one of its dependencies could not be resolved";
    assert!(super::super::cannot_start("mvn -B test", Some(1), output));
    assert!(!super::super::cannot_start("mvn -B test", Some(1), "[ERROR] COMPILATION ERROR"));
}

#[test]
fn a_script_that_calls_itself_is_not_followed_for_ever() {
    assert!(suite("npm test", &[("package.json", r#"{"scripts": {"test": "npm test"}}"#)]).runners().is_empty());
}

fn detected(files: &[(&str, &str)], user_root: &Path) -> Option<String> {
    let paths: Vec<_> = files.iter().map(|(name, _)| name.to_string()).collect();
    detect(&paths, &|path| files.iter().find(|(name, _)| *name == path).map(|(_, text)| text.to_string()), user_root)
}

#[test]
fn the_command_is_detected() {
    let script = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
    let placeholder = ("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#);
    let cases: [(&[(&str, &str)], &str); 17] = [
        (&[("README.md", ""), ("testing.py", "")], ""),
        (&[("test_shop.py", CASE)], "python3 -m unittest"),
        (&[("tests/test_shop.py", CASE), ("tests/__init__.py", "")], "python3 -m unittest"),
        (&[("tests/test_shop.py", CASE), ("src/shop.py", "")], "PYTHONPATH=src python3 -m unittest discover -s tests"),
        (
            &[("tests/unit/test_a.py", CASE), ("tests/slow/test_b.py", CASE), ("docs/demo/test_c.py", CASE)],
            "failed=0; for folder in tests/slow tests/unit; do python3 -m unittest discover -s \"$folder\" \
             || failed=$((failed || $? != 5)); done; exit $failed",
        ),
        (&[("test_shop.py", "def test_a(): pass"), ("uv.lock", "")], "uv run python -m pytest"),
        (&[("test_shop.py", CASE), ("pytest.ini", ""), ("poetry.lock", "")], "poetry run python -m pytest"),
        (&[("shop/tests.py", CASE), ("manage.py", "")], "python3 manage.py test"),
        (&[("Cargo.toml", "[package]"), ("scripts/test_release.py", CASE)], "cargo test"),
        (&[("Cargo.toml", "[workspace]")], "cargo test --workspace"),
        (&[("go.mod", ""), ("shop_test.go", "")], "go test ./..."),
        (&[script], "npm test"),
        (&[script, ("pnpm-lock.yaml", "")], "pnpm test"),
        (&[placeholder], ""),
        (&[("pom.xml", ""), ("src/test/java/ShopTest.java", "")], "mvn -B test"),
        (&[("build.gradle.kts", ""), ("gradlew", ""), ("src/test/kotlin/ShopTest.kt", "")], "./gradlew test"),
        (&[("Makefile", "test: all\n\t./check\n")], "make test"),
    ];
    for (files, expected) in cases {
        assert_eq!(detected(files, Path::new("/no/project")).unwrap_or_default(), expected);
    }
}

#[test]
fn the_projects_own_environment_comes_first() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join(".venv/bin")).unwrap();
    fs::write(root.path().join(".venv/bin/python"), "").unwrap();
    assert_eq!(
        detected(&[("test_shop.py", CASE), ("uv.lock", "")], root.path()).unwrap(),
        ".venv/bin/python -m unittest"
    );
}
