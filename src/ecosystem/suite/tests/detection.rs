use std::fs;
use std::path::Path;

use super::{CASE, Files, with_tree};
use crate::ecosystem::{DetectedSuite, detect_suites, suites_of_changed_projects};

const SCRIPT: &str = r#"{"scripts": {"test": "jest"}}"#;
const MAKEFILE: (&str, &str) = ("Makefile", "test: all\n\t./check\n");

fn commands(suites: Vec<DetectedSuite>) -> String {
    Vec::from_iter(suites.into_iter().map(|suite| suite.command)).join(" | ")
}

fn detected(files: Files, folder: &str, user_root: &Path) -> String {
    with_tree(files, |tree| commands(detect_suites(tree, folder, user_root)))
}

/// The suites that a change of `paths` adds to those of a run that starts in `folder`.
fn added(files: Files, folder: &str, paths: &[&str]) -> String {
    let root = Path::new("/no/project");
    let changed: Vec<_> = paths.iter().map(|path| path.to_string()).collect();
    with_tree(files, |tree| {
        commands(suites_of_changed_projects(tree, &changed, &detect_suites(tree, folder, root), root))
    })
}

#[test]
fn the_command_is_detected() {
    let script = ("package.json", SCRIPT);
    let placeholder = ("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#);
    let cases: [(&[(&str, &str)], &str); 20] = [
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
        (&[("Cargo.toml", "[package]"), ("test_release.py", CASE)], "cargo test | python3 -m unittest"),
        (&[("Cargo.toml", "[package]"), ("tests/fixtures/test_a.py", CASE)], "cargo test"),
        (&[("pyproject.toml", ""), ("test_shop.py", CASE), script, MAKEFILE], "python3 -m unittest | npm test"),
        (
            &[
                ("api/setup.py", ""),
                ("api/test_a.py", CASE),
                ("web/package.json", SCRIPT),
                ("web/a/package.json", SCRIPT),
                ("examples/a/package.json", SCRIPT),
            ],
            "cd api && python3 -m unittest | cd web && npm test",
        ),
        (&[("Cargo.toml", "[workspace]")], "cargo test --workspace"),
        (&[("go.mod", ""), ("shop_test.go", "")], "go test ./..."),
        (&[script], "npm test"),
        (&[script, ("pnpm-lock.yaml", "")], "pnpm test"),
        (&[placeholder], ""),
        (&[("pom.xml", ""), ("src/test/java/ShopTest.java", "")], "mvn -B test"),
        (&[("build.gradle.kts", ""), ("gradlew", ""), ("src/test/kotlin/ShopTest.kt", "")], "./gradlew test"),
        (&[MAKEFILE], "make test"),
    ];
    for (files, expected) in cases {
        assert_eq!(detected(files, "", Path::new("/no/project")), expected);
    }
}

#[test]
fn the_nearest_project_uses_the_tools_of_the_root() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join(".venv/bin")).unwrap();
    fs::write(root.path().join(".venv/bin/python"), "").unwrap();
    let files = [
        ("test_shop.py", CASE),
        ("uv.lock", ""),
        ("yarn.lock", ""),
        ("libs/a b/package.json", SCRIPT),
        ("libs/bare/package.json", "{}"),
        ("libs/py/pyproject.toml", ""),
        ("libs/py/test_a.py", CASE),
        ("java/pom.xml", "<modules><module>till</module></modules>"),
        ("java/till/pom.xml", ""),
        ("java/till/src/test/java/TillTest.java", ""),
    ];
    let at_the_root = ".venv/bin/python -m unittest | cd java && mvn -B test | cd 'libs/a b' && yarn test";
    for (folder, expected) in [
        ("", at_the_root),
        ("libs/bare", at_the_root),
        ("libs/a b/src", "cd 'libs/a b' && yarn test"),
        ("libs/py", "cd libs/py && ../../.venv/bin/python -m unittest"),
        ("java/till", "cd java && mvn -B test"),
    ] {
        assert_eq!(detected(&files, folder, root.path()), expected);
    }
}

#[test]
fn a_changed_package_adds_its_suite() {
    let files = [
        ("package.json", SCRIPT),
        ("a/package.json", SCRIPT),
        ("b/package.json", SCRIPT),
        ("a/fixtures/c/package.json", SCRIPT),
    ];
    assert_eq!(added(&files, "", &["index.js", "a/src/x.js", "a/y.js"]), "cd a && npm test");
    assert_eq!(added(&files, "a", &["a/x.js", "a/fixtures/c/x.js"]), "");
    assert_eq!(added(&files, "a", &["b/x.js", "index.js"]), "npm test | cd b && npm test");
    let through_make = [("Makefile", "test:\n\tcd a && npm test\n"), files[1], files[2]];
    assert_eq!(added(&through_make, "", &["a/x.js", "b/x.js"]), "cd b && npm test");
}

#[test]
fn a_member_that_the_workspace_tests_adds_nothing() {
    let members = [("libs/a/package.json", SCRIPT), ("site/package.json", SCRIPT)];
    let changed = ["libs/a/x.js", "site/x.js"];
    let npm = [("package.json", r#"{"workspaces": ["libs/*"]}"#), members[0], members[1]];
    assert_eq!(added(&npm, "", &changed), "cd site && npm test");
    let pnpm = [("package.json", "{}"), ("pnpm-lock.yaml", ""), ("pnpm-workspace.yaml", "packages:\n  - 'libs/*'\n")];
    assert_eq!(added(&[&pnpm[..], &members].concat(), "", &changed), "cd site && pnpm test");
    let cargo = [
        ("Cargo.toml", "[workspace]\nmembers = ['a', 'b']\nexclude = ['c']"),
        ("a/Cargo.toml", "[package]"),
        ("b/Cargo.toml", "[package]"),
        ("c/Cargo.toml", "[package]"),
    ];
    assert_eq!(added(&cargo, "", &["a/src/lib.rs", "c/src/lib.rs"]), "cd c && cargo test");
    assert_eq!(added(&cargo, "a", &["b/src/lib.rs"]), "cd b && cargo test");
    assert_eq!(added(&cargo, "a", &["b/src/lib.rs", "Cargo.lock"]), "cargo test --workspace");
    let maven = [("pom.xml", "<module>a</module>"), ("a/pom.xml", ""), ("a/src/test/java/ATest.java", "")];
    assert_eq!(added(&maven, "", &["a/src/main/java/A.java"]), "");
}

#[test]
fn pytest_covers_a_nested_project_unless_it_is_kept_out() {
    for (settings, expected) in [("", ""), ("testpaths = tests", "cd a && python3 -m unittest")] {
        let files = [("pytest.ini", settings), ("a/setup.py", ""), ("a/test_a.py", CASE)];
        assert_eq!(added(&files, "", &["a/a.py"]), expected);
    }
}

#[test]
fn make_test_is_a_second_suite_only_if_it_runs_a_shell_test() {
    for (recipe, expected) in
        [("", ""), ("\tsh tests/cli.sh\n", " | make test"), ("\t./greet.sh | grep hi\n", " | make test")]
    {
        let makefile = format!("test:\n\tpython3 -m unittest\n{recipe}");
        let files =
            [("Makefile", &*makefile), ("greet.sh", "echo hi\n"), ("test_a.py", CASE), ("tests/cli.sh", "true\n")];
        assert_eq!(detected(&files, "", Path::new("/no/project")), format!("python3 -m unittest{expected}"));
    }
}
