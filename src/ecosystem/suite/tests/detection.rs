use std::fs;
use std::path::Path;

use super::{CASE, Files, with_tree};
use crate::ecosystem::{Changed, DetectedSuite, declared_checks, detect_suites, suites_of_change};

const SCRIPT: &str = r#"{"scripts": {"test": "jest"}}"#;
const MAKEFILE: (&str, &str) = ("Makefile", "test: all\n\t./check\n");

fn commands(suites: Vec<DetectedSuite>) -> String {
    Vec::from_iter(suites.into_iter().map(|suite| suite.command)).join(" | ")
}

fn detected(files: Files, folder: &str, user_root: &Path) -> String {
    with_tree(files, |tree| commands(detect_suites(tree, folder, user_root)))
}

/// The suites for a change of `paths`, in a run that starts in `folder`.
fn selected(files: Files, folder: &str, paths: &[&str]) -> String {
    let (prose, changed): (Vec<_>, Vec<_>) =
        paths.iter().map(|path| path.to_string()).partition(|path| path.ends_with(".md"));
    let changed = Changed { paths: &changed, prose: &prose, links: &[] };
    let mut suites = with_tree(files, |tree| suites_of_change(tree, folder, &changed, Path::new("/no/project")));
    suites.retain(|suite| !suite.seems_covered);
    commands(suites)
}

/// Those of them that the run would not have anyway.
fn added(files: Files, folder: &str, paths: &[&str]) -> String {
    let known = detected(files, folder, Path::new("/no/project"));
    let all = selected(files, folder, paths);
    all.split(" | ")
        .filter(|command| !known.split(" | ").any(|other| other == *command))
        .collect::<Vec<_>>()
        .join(" | ")
}

#[test]
fn the_command_is_detected() {
    let script = ("package.json", SCRIPT);
    let placeholder = ("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#);
    let cases: [(&[(&str, &str)], &str); 22] = [
        (&[("package.json", r#"{"scripts": {"test": "jest",}}"#)], "npm test"),
        (&[("README.md", ""), ("testing.py", "")], ""),
        (&[("test_shop.py", CASE)], "python3 -m unittest"),
        (&[("tests/test_shop.py", CASE), ("tests/__init__.py", "")], "python3 -m unittest"),
        (&[("tests/test_shop.py", CASE), ("src/shop.py", "")], "PYTHONPATH=src python3 -m unittest discover -s tests"),
        (
            &[("tests/unit/test_a.py", CASE), ("tests/slow/test_b.py", CASE), ("docs/demo/test_c.py", CASE)],
            "failed=0; for folder in tests/slow tests/unit; do python3 -m unittest discover -s \"$folder\" \
             || [ $? = 5 ] || failed=1; done; exit $failed",
        ),
        (&[("test_shop.py", "def test_a(): pass"), ("uv.lock", "")], "uv run python -m pytest"),
        (&[("test_shop.py", CASE), ("pytest.ini", ""), ("poetry.lock", "")], "poetry run python -m pytest"),
        (
            &[("test_a.py", CASE), ("test_b.py", "class TestB(object):\n    def test_b(self): pass")],
            "python3 -m pytest",
        ),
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
    assert_eq!(added(&files, "", &["a/src/x.js", "a/y.js"]), "cd a && npm test");
    assert_eq!(added(&files, "a", &["a/x.js", "a/fixtures/c/x.js"]), "");
    assert_eq!(added(&files, "a", &["b/x.js", "index.js"]), "npm test | cd b && npm test");
    let through_make = [("Makefile", "test:\n\tcd a && npm test\n"), files[1], files[2]];
    assert_eq!(added(&through_make, "", &["a/x.js", "b/x.js"]), "cd b && npm test");
}

#[test]
fn an_upload_is_left_out_only_where_nothing_else_goes_with_it() {
    for (scripts, expected) in [
        (r#""test": "jest", "posttest": "codecov""#, "npm test --ignore-scripts"),
        (r#""test": "npm run prettier", "prettier": "jest", "posttest": "codecov""#, "npm test --ignore-scripts"),
        (r#""test": "jest", "posttest": "mocha && codecov""#, "npm test"),
        (r#""test": "npm run unit", "preunit": "node gen.js", "unit": "jest", "posttest": "codecov""#, "npm test"),
    ] {
        let manifest = format!(r#"{{"scripts": {{{scripts}}}}}"#);
        assert_eq!(detected(&[("package.json", &manifest)], "", Path::new("/no/project")), expected);
    }
}

#[test]
fn a_guessed_python_command_leaves_out_no_test() {
    let of = |files: Files| detected(files, "", Path::new("/no/project"));
    let in_folders = [("more/test_a.py", CASE), ("tests/api/test_b.py", CASE), ("tests/market_data/test_c.py", CASE)];
    assert!(of(&in_folders).contains(" in more tests/api tests/market_data;"));
    let own_option = [
        ("Makefile", "test:\n\tSLOW=1 pytest --db sqlite -v\n\tpython3 -m doctest README.md\n"),
        ("conftest.py", "parser.addoption('--db')"),
        ("test_a.py", CASE),
    ];
    assert_eq!(of(&own_option), "SLOW=1 python3 -m pytest --db sqlite && SLOW=1 python3 -m doctest README.md");
    let mirrored = [("backtest/data.py", ""), ("tests/core/test_a.py", CASE), ("tests/data/test_b.py", CASE)];
    assert!(of(&mirrored).contains(" in tests/core tests/data;"));
    let mixed = [("scripts/test_a.py", "def test_a(): pass"), ("shop/tests.py", CASE)];
    assert_eq!(of(&mixed), "python3 -m pytest -o 'python_files=test*.py *_test.py'");
}

#[test]
fn a_package_is_depended_on_by_its_dotted_path_or_an_alias() {
    let dotted = [
        ("api/setup.py", ""),
        ("api/test_a.py", &*format!("from libs.core.money import total\n{CASE}")),
        ("libs/core/setup.py", ""),
        ("libs/core/test_a.py", CASE),
    ];
    assert!(selected(&dotted, "", &["libs/core/money.py"]).contains("cd api"));
    let aliased = [
        ("libs/common/package.json", SCRIPT),
        ("libs/web/package.json", SCRIPT),
        ("tsconfig.json", r#"{"paths": {"@shared/*": ["libs/common/src/*"]}}"#),
    ];
    assert!(selected(&aliased, "", &["libs/common/src/a.js"]).contains("cd libs/web"));
}

#[test]
fn tests_that_are_a_module_of_their_own_follow_the_code() {
    let below =
        [("go.mod", ""), ("a_test.go", ""), ("test/e2e/go.mod", "replace shop => ../.."), ("test/e2e/b_test.go", "")];
    assert_eq!(added(&below, "", &["shop.go"]), "cd test/e2e && go test ./...");
    let files =
        [("go.mod", "module shop"), ("a_test.go", ""), ("tests/go.mod", "require shop"), ("tests/b_test.go", "")];
    assert_eq!(added(&files, "", &["shop.go"]), "cd tests && go test ./...");
}

#[test]
fn a_member_that_the_workspace_tests_adds_nothing() {
    let cargo = [
        ("Cargo.toml", "[workspace]\nmembers = ['a', 'b']\nexclude = ['c']"),
        ("a/Cargo.toml", "[package]"),
        ("b/Cargo.toml", "[package]"),
        ("c/Cargo.toml", "[package]"),
    ];
    assert_eq!(added(&cargo, "", &["a/src/lib.rs", "c/src/lib.rs"]), "cd c && cargo test");
    assert_eq!(added(&cargo, "a", &["b/src/lib.rs"]), "cd b && cargo test");
    assert_eq!(added(&cargo, "a", &["b/src/lib.rs", "Cargo.lock"]), "cargo test --workspace | cd c && cargo test");
    let maven =
        [("pom.xml", "<!DOCTYPE xml><module>a</module>"), ("a/pom.xml", ""), ("a/src/test/java/ATest.java", "")];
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
fn a_suite_that_the_outer_one_does_not_run_is_added() {
    let built = [
        ("package.json", r#"{"workspaces": ["a"], "scripts": {"pretest": "npm run build -ws", "test": "jest"}}"#),
        ("a/package.json", r#"{"scripts": {"build": "node build.js", "test": "node --test"}}"#),
    ];
    assert_eq!(added(&built, "", &["a/a.js"]), "cd a && npm test");
    let case = "class A(TestCase):\n  def test_a(self): pass";
    let passed_over = [("pytest.ini", ""), ("test_a.py", case), ("a/setup.py", ""), ("a/tests.py", case)];
    assert_eq!(added(&passed_over, "", &["a/a.py"]), "cd a && python3 -m unittest");
    let included = [
        ("settings.gradle", "includeBuild('a')"),
        ("build.gradle", ""),
        ("src/test/java/T.java", ""),
        ("a/build.gradle", ""),
        ("a/src/test/java/T.java", ""),
    ];
    assert_eq!(added(&included, "", &["a/src/main/java/A.java"]), "cd a && gradle test");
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

#[test]
fn a_change_selects_its_packages_and_those_that_depend_on_them() {
    let named = |name: &str, uses: &str| {
        format!(r#"{{"name": "{name}", "scripts": {{"test": "jest"}}, "dependencies": {{{uses}}}}}"#)
    };
    let [money, cart, site, other] =
        [named("@shop/money", ""), named("cart", r#""@shop/money": "*""#), named("site", ""), named("other", "")];
    let members = [
        ("libs/cart/package.json", &*cart),
        ("libs/money/package.json", &*money),
        ("libs/other/package.json", &*other),
        ("libs/site/index.js", "require('../cart/index.js');"),
        ("libs/site/package.json", &*site),
    ];
    let roots = [
        (&[("package.json", r#"{"workspaces": ["libs/*"]}"#)][..], "npm", "npm test --workspaces --if-present"),
        (&[("package.json", "{}"), ("pnpm-workspace.yaml", "packages: ['libs/*']")], "pnpm", "pnpm --recursive test"),
        (&[], "npm", ""),
    ];
    for (root, manager, whole) in roots {
        let files = [root, &members].concat();
        let of = |names: &[&str]| {
            Vec::from_iter(names.iter().map(|name| format!("cd libs/{name} && {manager} test"))).join(" | ")
        };
        assert_eq!(selected(&files, "", &["libs/money/index.js"]), of(&["cart", "money", "site"]));
        assert_eq!(selected(&files, "", &["libs/site/index.js"]), of(&["site"]));
        assert_eq!(selected(&files, "libs/cart", &["libs/cart/index.js"]), of(&["cart", "site"]));
        let all = if whole.is_empty() { of(&["cart", "money", "other", "site"]) } else { whole.into() };
        assert_eq!(selected(&files, "", &["libs/site/index.js", "babel.config.js"]), all);
    }
}

#[test]
fn no_way_to_a_package_is_lost_in_the_selection() {
    let whole = "npm test --workspaces --if-present";
    let files = [
        ("package.json", r#"{"workspaces": ["libs/*", "tests"]}"#),
        ("libs/cart/package.json", SCRIPT),
        ("libs/money/package.json", SCRIPT),
        ("libs/site/package.json", SCRIPT),
        ("shared/prices.js", "require('../libs/money');"),
        ("tests/all.js", "require('../libs/cart');"),
        ("tests/package.json", SCRIPT),
    ];
    assert_eq!(
        selected(&files, "", &["libs/cart/a.js", "README.md"]),
        "cd libs/cart && npm test | cd tests && npm test"
    );
    assert_eq!(selected(&files, "", &["libs/money/a.js"]), whole);
    assert_eq!(
        selected(&files, "", &["tests/all.js", "libs/site/page.md"]),
        "cd libs/site && npm test | cd tests && npm test"
    );
}

#[test]
fn a_package_and_those_inside_it_affect_each_other() {
    let files = [
        ("api/pyproject.toml", ""),
        ("api/test_a.py", CASE),
        ("web/libs/cart/e2e/package.json", SCRIPT),
        ("web/libs/cart/package.json", SCRIPT),
        ("web/libs/cart/sums/package.json", "{}"),
        ("web/libs/site/package.json", SCRIPT),
        ("web/package-lock.json", ""),
        ("web/package.json", r#"{"workspaces": ["libs/**"]}"#),
    ];
    let cart = "cd web/libs/cart && npm test | cd web/libs/cart/e2e && npm test";
    assert_eq!(selected(&files, "", &["web/libs/cart/a.js"]), cart);
    assert_eq!(selected(&files, "", &["web/libs/cart/sums/a.js"]), cart);
    assert_eq!(selected(&files, "", &["web/package-lock.json"]), format!("{cart} | cd web/libs/site && npm test"));
}

#[test]
fn with_no_lockfile_a_members_manifest_affects_the_whole_workspace() {
    let files = [
        ("cart/package.json", SCRIPT),
        ("libs/site/package.json", SCRIPT),
        ("package.json", r#"{"workspaces": ["cart", "libs/*"]}"#),
        ("package-lock.json", ""),
    ];
    assert_eq!(selected(&files, "", &["cart/package.json"]), "cd cart && npm test");
    assert_eq!(selected(&files[..3], "", &["cart/package.json"]), "cd cart && npm test | cd libs/site && npm test");
}

#[test]
fn a_go_module_with_no_tests_is_built_when_a_change_reaches_it() {
    let files = [
        ("app/go.mod", "module shop/app\n"),
        ("app/main.go", "import \"shop/rates\""),
        ("go.work", "use (\n\t./app // The program.\n\t./rates\n)\nuse ./tools\n"),
        ("rates/a_test.go", ""),
        ("rates/go.mod", "module shop/rates\n"),
        ("tools/go.mod", "module shop/tools\n"),
        ("tools/tools.go", "//go:build tools\n"),
    ];
    for changed in ["rates/a.go", "go.work"] {
        assert_eq!(selected(&files, "", &[changed]), "cd rates && go test ./... | cd app && go test ./...");
    }
    let replaced =
        [("app/go.mod", "replace shop/rates => ../rates\n"), ("app/main.go", "//go:build linux"), files[3], files[4]];
    assert_eq!(selected(&replaced, "", &["rates/a.go"]), "cd rates && go test ./... | cd app && go test ./...");
}

#[test]
fn a_changed_maven_project_is_built_with_its_modules_and_with_no_tests() {
    let profile =
        "<project><profile><id>all</id><module>extras</module><module>tests/smoke</module></profile></project>";
    let files = [
        ("gateway/api/pom.xml", "<dependency>till</dependency>"),
        ("gateway/api/src/main/A.java", ""),
        ("gateway/pom.xml", "<module>api</module>"),
        ("shop/extras/csv/pom.xml", ""),
        ("shop/extras/pom.xml", "<modules><module>csv</module></modules>"),
        ("shop/pom.xml", profile),
        ("shop/src/test/T.java", ""),
        ("shop/tests/smoke/pom.xml", ""),
        ("till/pom.xml", ""),
    ];
    for (changed, command) in [
        ("shop/extras/pom.xml", "cd shop && mvn -B test -P all"),
        ("shop/extras/csv/pom.xml", "cd shop && mvn -B test -P all -pl ./extras/csv -am"),
        ("shop/tests/smoke/pom.xml", "cd shop && mvn -B test -P all -pl ./tests/smoke -am"),
        ("gateway/api/src/main/A.java", "cd gateway && mvn -B test"),
        ("till/pom.xml", "cd gateway && mvn -B test"),
    ] {
        assert_eq!(selected(&files, "", &[changed]), format!("cd shop && mvn -B test | {command}"));
    }
    assert_eq!(selected(&files[..3], "", &["gateway/api/src/main/A.java"]), "");
}

#[test]
fn a_python_package_is_depended_on_by_the_name_that_it_is_imported_under() {
    let files = [
        ("api/pyproject.toml", ""),
        ("api/test_a.py", &*format!("from pricing import total\n{CASE}")),
        ("core/pricing/__init__.py", ""),
        ("core/pyproject.toml", ""),
        ("tool/pyproject.toml", ""),
        ("tool/test_a.py", CASE),
    ];
    assert_eq!(selected(&files, "", &["core/pricing/__init__.py"]), "cd api && python3 -m unittest");
}

#[test]
fn a_project_that_the_root_only_seems_to_list_has_its_own_suite() {
    let turbo = r#"{"workspaces": ["packages/*"], "scripts": {"test": "turbo run test"}}"#;
    let node = [("package.json", turbo), ("packages/a/package.json", SCRIPT), ("functions/package.json", SCRIPT)];
    assert_eq!(added(&node, "", &["functions/index.js"]), "cd functions && npm test");
    assert_eq!(added(&node, "", &["packages/a/index.js"]), "");

    let maven =
        [("pom.xml", "<modules><!-- <module>a</module> --></modules>"), ("a/pom.xml", ""), ("a/src/test/T", "")];
    assert_eq!(added(&maven, "", &["a/src/main/A.java"]), "cd a && mvn -B test");

    let strict = [("pytest.ini", ""), ("a/pytest.ini", "[pytest]\nfilterwarnings = error"), ("a/test_a.py", CASE)];
    assert_eq!(added(&strict, "", &["a/shop.py"]), "cd a && python3 -m pytest");

    let declared = [("pytest.ini", ""), ("a/tox.ini", "[testenv]\ncommands = pytest"), strict[2]];
    assert_eq!(added(&declared, "", &["a/shop.py"]), "cd a && python3 -m pytest");

    let (path, text) = workflow("    - run: cargo test --all-features\n      working-directory: a");
    let cargo = [("Cargo.toml", "[workspace]"), ("a/Cargo.toml", "[package]"), (path, &text)];
    assert_eq!(added(&cargo, "", &["a/src/lib.rs"]), "cd a && cargo test --all-features");

    let gradle = |settings, folder: &str| {
        let [build, test, source] =
            ["build.gradle", "src/test/T", "src/main/A.java"].map(|it| format!("{folder}/{it}"));
        added(&[("settings.gradle", settings), ("a/build.gradle", ""), (&build, ""), (&test, "")], "", &[&source])
    };
    assert_eq!(gradle("include 'a' // include 'b'", "b"), "cd b && gradle test");
    assert_eq!(gradle("include 'a'", "tools/a"), "cd tools/a && gradle test");
    assert_eq!(gradle("include 'a', 'tools:a'", "tools/a"), "");
}

#[test]
fn what_depends_on_a_change_is_selected_wherever_it_lies() {
    let go = [
        ("go.mod", "module shop\nrequire shop/sdk v1"),
        ("a.go", r#"import "shop/sdk""#),
        ("a_test.go", ""),
        ("sdk/go.mod", "module shop/sdk"),
        ("sdk/a_test.go", ""),
    ];
    assert_eq!(added(&go, "sdk", &["sdk/a.go"]), "go test ./...");

    let bench = [("go.work", "use ./bench"), ("bench/go.mod", "module bench"), ("bench/a_test.go", "")];
    assert_eq!(added(&[&go[..3], &bench].concat(), "", &["a.go"]), "cd bench && go test ./...");

    let vue = [("a/package.json", SCRIPT), ("b/package.json", SCRIPT), ("b/Cart.vue", "import '../a/price.js'")];
    assert_eq!(selected(&vue, "", &["a/price.js"]), "cd a && npm test | cd b && npm test");

    let make = [("package.json", SCRIPT), ("firmware/Makefile", "test:\n\tcc -I../common a.c\n")];
    assert_eq!(added(&make, "", &["common/rate.h"]), "cd firmware && make test");
    assert_eq!(added(&make, "", &["index.js"]), "");
}

#[test]
fn a_component_is_in_the_language_of_its_scripts() {
    let suites = with_tree(&[("package.json", SCRIPT)], |tree| detect_suites(tree, "", Path::new("/no/project")));
    assert!(suites[0].is_in_its_language("src/Cart.vue"));
    assert!(!suites[0].is_in_its_language("src/cart.py"));
}

fn workflow(steps: &str) -> (&'static str, String) {
    (".github/workflows/ci.yml", format!("on: [push]\njobs:\n  test:\n    steps:\n{steps}"))
}

#[test]
fn the_projects_own_files_say_how_it_is_tested() {
    let tox = |text: &str| ("tox.ini", format!("[testenv]\n{text}\n"));
    let python = [("pyproject.toml", ""), ("tests/runtests.py", ""), ("tests/test_a.py", CASE)];
    let under_src = [("pyproject.toml", ""), ("src/shop.py", ""), ("tests/test_a.py", CASE)];
    let cargo = [("Cargo.toml", "[package]")];
    let cases: [(&[(&str, &str)], _, &str); 32] = [
        (
            &python,
            workflow("    - run: pytest tests/test_a.py\n    - run: pytest --junitxml=${{ matrix.os }}.xml"),
            "python3 -m pytest",
        ),
        (&python, tox("commands =\n  pytest -m fast\n  py312: pytest -m slow"), "python3 -m pytest"),
        (&python, tox("commands: pytest -m fast\ncommands_post:\n  pytest -m slow"), "python3 -m pytest -m fast"),
        (&python, tox("commands = pytest -v --cov tests --basetemp={envtmpdir} {posargs}"), "python3 -m pytest"),
        (
            &python,
            tox("commands =\n  coverage run -m pytest -m 'not net' {posargs:tests}"),
            "python3 -m pytest -m 'not net' tests",
        ),
        (
            &python,
            tox(
                "setenv =\n  DJANGO_SETTINGS_MODULE = tests.settings\n  A = 1\ncommands = {envpython} tests/runtests.py",
            ),
            "DJANGO_SETTINGS_MODULE=tests.settings python3 tests/runtests.py",
        ),
        (&python, workflow("    - run: uv run pytest -n 2 --doctest-modules"), "python3 -m pytest --doctest-modules"),
        (&python, workflow("    - run: pytest tests\n    - run: pytest -m slow"), "python3 -m pytest"),
        (
            &python,
            tox("commands =\n  pytest tests\n  pytest -Werror --doctest-modules tests"),
            "python3 -m pytest && python3 -m pytest -Werror --doctest-modules tests",
        ),
        (&python, workflow("    - run: DB=mysql pytest\n    - run: DB=sqlite pytest"), "python3 -m pytest"),
        (&python, workflow("    - run: SLOW=1 RUN_NETWORK_TESTS=1 pytest"), "SLOW=1 python3 -m pytest"),
        (&under_src, workflow("    - run: pytest tests"), "PYTHONPATH=src pytest tests"),
        (&[&under_src[..], &[("uv.lock", "")]].concat(), workflow("    - run: uv run pytest"), "uv run pytest"),
        (&under_src, tox("commands = coverage run -m pytest"), "PYTHONPATH=src python3 -m pytest"),
        (&under_src, tox("setenv = PYTHONPATH={toxinidir}\ncommands = pytest"), "PYTHONPATH=. python3 -m pytest"),
        (&python, workflow("    - run: python -u -W error -bb -m unittest"), "python3 -W error -bb -m unittest"),
        (&python, workflow("    - run: python -m pytest -W error"), "python3 -m pytest -W error"),
        (&cargo, workflow("    - run: cargo test --features a -v -F 'b c'"), "cargo test --features a,b,c"),
        (&python, workflow("    - run: python -Werror -W ignore -m unittest"), "python3 -Werror -W ignore -m unittest"),
        (&cargo, workflow("    - run: A=1 cargo +stable test --all-features"), "cargo test --all-features"),
        (
            &cargo,
            workflow("    - uses: actions-rs/cargo@v1\n      with: {command: test, args: --all-features}"),
            "cargo test --all-features",
        ),
        (
            &python,
            workflow("    - run: pytest --junitxml=a-${{ matrix.os }}.xml --doctest-modules"),
            "python3 -m pytest --doctest-modules",
        ),
        (
            &cargo,
            workflow("    - run: cargo test -F a,b\n    - run: cargo test --all-features\n    - run: cargo test -F b"),
            "cargo test --features b",
        ),
        (&cargo, workflow("    - run: cargo test -F a\n    - run: cargo test --doc"), "cargo test --features a"),
        (&cargo, workflow("    - run: cargo test --no-default-features"), "cargo test"),
        (&cargo, workflow("    - run: cargo test && cargo test --all-features"), "cargo test"),
        (&python, workflow("    - run: make test\n    - run: pytest tests/test_a.py"), "python3 -m pytest"),
        (&cargo, workflow("    - run: RUSTFLAGS='--cfg new' cargo test --all-features"), "cargo test"),
        (&cargo, workflow("    - run: cargo test --all-features -v"), "cargo test --all-features"),
        (&cargo, workflow("    - run: cargo test --all-features\n    - run: cargo test"), "cargo test"),
        (&[("scripts/test.sh", "")], workflow("    - run: sh scripts/test.sh"), "sh scripts/test.sh"),
        (
            &[],
            (
                "package.json",
                r#"{"scripts": {"pretest": "eslint .", "test": "tape", "posttest": "npx npm@'>=10' audit"}}"#.into(),
            ),
            "npm run pretest && npm test --ignore-scripts",
        ),
    ];
    for (files, (path, text), expected) in cases {
        assert_eq!(detected(&[files, &[(path, &text)]].concat(), "", Path::new("/no/project")), expected, "{text}");
    }
}

#[test]
fn each_linter_and_type_checker_is_found_once_and_none_that_rewrites() {
    let (path, text) = workflow(
        "    - run: pip install ruff\n    - run: |\n        ruff check .\n        black .\n        mypy ${{ matrix.folder }}\n    \
         - run: cargo +stable fmt --all -- --check\n      working-directory: engine\n    \
         - run: pylint shop\n      continue-on-error: true\n    - uses: pre-commit/action@v3\n",
    );
    let files = [
        (path, &*text),
        (
            ".github/workflows/release.yml",
            "on:\n  push:\n    tags: ['v*']\njobs:\n  a:\n    steps:\n    - run: pyright\n",
        ),
        ("Makefile", "lint:\n\truff check .\ntypecheck:\n\tpython -m mypy shop\nlint-fix:\n\tflake8 && isort .\n"),
        (
            "package.json",
            r#"{"scripts": {"lint": "eslint .", "lint:fix": "eslint --fix .", "check": "tsc", "test": "tsc"}}"#,
        ),
        ("tox.ini", "[testenv:style]\ncommands = flake8 {posargs:shop}\n"),
    ];
    let found = with_tree(&files, |tree| declared_checks(tree, &["npm test"], Path::new("/no/project")));
    assert_eq!(
        Vec::from_iter(found.iter().map(|check| &check.command)),
        [
            "ruff check .",
            "cd engine && cargo +stable fmt --all -- --check",
            "pre-commit run --all-files",
            "make typecheck",
            "flake8 shop",
            "npm run lint"
        ]
    );
}
