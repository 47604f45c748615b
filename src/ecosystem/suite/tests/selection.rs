//! Which suites a change selects.

use std::path::Path;

use super::detection::{SCRIPT, commands, detected, workflow};
use super::{CASE, Files, with_tree};
use crate::ecosystem::{Changed, suites_of_change};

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
fn a_path_in_any_settings_file_leads_to_a_package() {
    for (settings, has_web) in [("schema: ../server/shop.graphql", true), ("name: 'server'", false)] {
        let files = [("server/package.json", SCRIPT), ("web/package.json", SCRIPT), ("web/codegen.yml", settings)];
        assert_eq!(selected(&files, "", &["server/shop.graphql"]).contains("cd web"), has_web, "{settings}");
    }
}

#[test]
fn make_tests_a_language_that_has_no_module() {
    let with = |recipe| [("package.json", SCRIPT), ("src/total.c", ""), ("Makefile", recipe)];
    let builds = with("test:\n\tcc src/total.c && ./a.out\n");
    assert_eq!(selected(&builds, "", &["src/total.c"]), "npm test + make test");
    assert_eq!(selected(&builds, "", &["index.js"]), "npm test");
    assert_eq!(selected(&with("test:\n\tnpm test\n"), "", &["src/total.c"]), "npm test");
}
