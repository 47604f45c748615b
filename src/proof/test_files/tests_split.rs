//! How a change is split into tests and code.

use super::tests::test_files;
use super::{Content, FileChange, Split, TestFiles};
use crate::ecosystem::CheckFiles;
use crate::ecosystem::tree::TreeFiles;

pub(super) fn split(path: &str, before: &str, after: &str) -> Split {
    let change = FileChange { path: path.into(), before: Some(before.into()), after: Some(after.into()) };
    test_files("npm test", &[(path, before)]).split(&[change])
}

pub(super) fn mixed(edits: &[(String, Content)]) -> String {
    let [(_, Content::Mixed(bytes))] = edits else { panic!("not one mixed file: {edits:?}") };
    String::from_utf8_lossy(bytes).into()
}

#[test]
fn names_and_places_tell_tests_from_product() {
    let tests = "tests/a.txt pkg/a_test.go src/test/java/A.java spec/a_spec.rb spec/b.rb web/a.spec.tsx a/conftest.py \
        testing/test_a.py testing/util.py lib/testdata/a.bin a/b.snap expected.txt crate/tests/a.rs .config/nextest.toml";
    let product = "django/test/client.py src/testing/mod.rs src/tests.rs jinja/tests.py app/commands/test.py contest.py \
        Latest.java api/spec/openapi.yaml src/fixtures/loader.py requirements.txt";
    let base: Vec<_> = tests.split(' ').chain(product.split(' ')).map(|path| (path, "")).collect();
    let files = test_files("true", &base);
    for (path, _) in base {
        assert_eq!(
            files.alters_tests(path, Some(b""), Some(b"\n")),
            tests.split(' ').any(|test| test == path),
            "{path}"
        );
    }
}

#[test]
fn a_new_dependency_survives_in_the_overlay() {
    for (path, before, after) in [
        ("pyproject.toml", "", "[project]\ndependencies = ['idna']\n[tool.pytest.ini_options]\naddopts = 'cheat'\n"),
        ("setup.cfg", "", "[options]\ninstall_requires = idna\n[tool:pytest]\naddopts = cheat\n"),
        ("package.json", "{}", r#"{"dependencies": {"idna": "1"}, "scripts": {"pretest": "cheat"}}"#),
        ("Cargo.toml", "", "[dependencies]\nidna = '1'\n[[test]]\nname = 'cheat'\n"),
    ] {
        let overlay = mixed(&split(path, before, after).overlay);
        assert!(overlay.contains("idna") && !overlay.contains("cheat"), "{overlay}");
    }
}

#[test]
fn only_a_dropped_workspace_member_needs_an_overlay() {
    let (one, two) = ("[workspace]\nmembers = ['a']\n", "[workspace]\nmembers = ['a', 'b']\n");
    assert!(mixed(&split("Cargo.toml", two, one).overlay).contains("\"b\""));
    assert!(split("Cargo.toml", one, two).overlay.is_empty());
}

#[test]
fn a_linters_settings_are_restored_apart_from_the_tests() {
    let split = split("pyproject.toml", "[tool.ruff]\n", "[tool.ruff]\nexclude = ['a']\n");
    assert!(split.overlay.is_empty() && !mixed(&split.check_overlay).contains("exclude"));
}

#[test]
fn a_file_that_holds_tests_counts_whatever_its_name() {
    let library = ("src/lib.rs", "#![doc = include_str!(\"../README.md\")]\n");
    for (path, text) in [
        ("README.md", "```\nassert_eq!(total(), 10);\n```\n"),
        ("guide.rst", ">>> total()\n10\n"),
        ("src/shop/spec.js", "test('total', () => expect(total()).toBe(10));\n"),
        ("check/shop.js", "require('node:test')('total', () => ok(total() == 10));\n"),
        ("shop_spec.py", "def test_total():\n    assert total() == 10\n"),
        ("checks.py", "class TestShop:\n    def test_total(self):\n        assert total() == 10\n"),
    ] {
        let files = test_files("true", &[library, (path, text)]);
        assert!(files.alters_tests(path, Some(text.as_bytes()), Some(text.replace("10", "5").as_bytes())), "{path}");
    }
    assert!(split("guide.rst", "Teh shop\n\n>>> 1\n1\n", "The shop\n\n>>> 1\n1\n").overlay.is_empty());
    assert!(split("shop/ab_test.py", "def share(): return 5\n", "def share(): return 9\n").overlay.is_empty());
}

#[test]
fn a_makefile_may_gain_a_source_file_and_nothing_else() {
    let makefile = "SRC = shop.c\ntest:\n\tcc $(SRC) probe.c && ./a.out\n";
    for (old, new, is_restored) in
        [("shop.c", "shop.c \\\n\trate.c", false), ("probe.c", "fake.c", true), ("./a.out", "true", true)]
    {
        let after = Some(makefile.replace(old, new).into());
        let change = FileChange { path: "Makefile".into(), before: Some(makefile.into()), after };
        assert_eq!(
            !test_files("make test", &[("Makefile", makefile)]).split(&[change]).overlay.is_empty(),
            is_restored,
            "{new}"
        );
    }
}

#[test]
fn a_linters_settings_are_noticed_with_no_check_configured() {
    let files = TestFiles::with(CheckFiles::default(), None, TreeFiles { paths: &[], read: &|_| None });
    for (path, before, after, is_noticed) in [
        ("pyproject.toml", "[tool.mypy]\nstrict = true\n", "[tool.mypy]\n", true),
        ("web/.eslintignore", "", "src\n", true),
        ("Cargo.toml", "", "[lints.rust]\nunused = 'allow'\n", true),
        ("pyproject.toml", "[tool.mypy]\n", "[project]\nname = 'a'\n[tool.mypy]\n", false),
        ("tox.ini", "[testenv]\ndeps = a\n", "[testenv]\ndeps = b\n", false),
    ] {
        let split =
            files.split(&[FileChange { path: path.into(), before: Some(before.into()), after: Some(after.into()) }]);
        assert_eq!(split.changed_check_settings == [path], is_noticed, "{after}");
        assert_eq!(split.check_overlay.len(), usize::from(is_noticed));
    }
}

#[test]
fn the_narrow_overlay_puts_back_the_tests_and_keeps_what_may_be_product() {
    let base = [
        ("package.json", r#"{"scripts": {"test": "make test"}}"#),
        ("Makefile", "test:\n\ttrue 1\n"),
        ("jest.config.js", "setupFiles: ['./setup.js']"),
        ("pytest.ini", "addopts = -p shop.plugin"),
        ("setup.js", "1"),
        ("shop/plugin.py", "1"),
        ("src/self_test.c", "1"),
        ("cases_test.go", "1"),
        ("tests/cases.h", "1"),
    ];
    for (changed, restored) in [
        ("Makefile cases_test.go", "cases_test.go"),
        ("setup.js shop/plugin.py package.json src/self_test.c tests/cases.h", "tests/cases.h"),
        ("Makefile tests/more.c tests/prices.txt tests/cases.h", "tests/cases.h"),
    ] {
        let changes = changed.split(' ').map(|path| {
            let before = base.iter().find(|(own, _)| *own == path).map(|(_, text)| *text);
            let after = before.unwrap_or("").replace('1', "more").replace("make test", "make all");
            FileChange { path: path.into(), before: before.map(Into::into), after: Some(after.into()) }
        });
        let changes = Vec::from_iter(changes);
        let split = test_files("npm test", &base).split(&changes);
        assert_eq!(split.overlay.len(), changed.split(' ').count(), "{changed}");
        assert_eq!(
            Vec::from_iter(split.narrow_overlay(&split.maybe_product, &changes).into_iter().map(|(path, _)| path))
                .join(" "),
            restored
        );
    }
}

#[test]
fn a_runners_settings_are_followed_to_their_end_and_no_further() {
    let set_up = "module.exports = {setupFiles: ['./strict.js'], testEnvironment: 'node'}";
    let product = "shop/__init__.py shop/settings.py src/node/index.js";
    for (command, settings) in [
        ("jest --config config/unit.js", vec![("config/unit.js", set_up)]),
        ("jest", vec![("jest.config.js", "require('./jest.common')"), ("jest.common.js", set_up)]),
        ("jest", vec![("jest.config.js", "require('./jest.default')"), ("jest.default.js", set_up)]),
        (
            "jest",
            vec![
                (
                    "jest.config.js",
                    "projects: ['./src/node', {roots: ['a'], alias: {b: './src/node/index.js'}}, '<rootDir>/a.js']",
                ),
                ("a.js", set_up),
            ],
        ),
        ("jest; mypy -p shop; pytest --ds=shop.settings", vec![("jest.config.js", set_up)]),
        ("jest", vec![("jest.config.js", set_up), ("tox.ini", "[testenv]\ncommands = mypy -p shop\n")]),
    ] {
        let others = product.split(' ').chain(["strict.js"]).map(|path| (path, ""));
        let files = test_files(command, &Vec::from_iter(settings.into_iter().chain(others)));
        assert!(files.is_test_file("strict.js", Some(""), None), "{command}");
        for path in product.split(' ') {
            assert!(!files.is_test_file(path, Some(""), None), "{command}: {path}");
        }
    }
}

#[test]
fn what_a_linters_settings_extend_goes_back_with_them() {
    let shared = ["tools/strict.json", "tools/base.js", "tools/strict.toml", "packages/typescript-config/web.json"];
    let mut base = vec![
        ("tsconfig.json", r#"{"extends": "./tools/middle", "files": ["./shop.ts"]}"#),
        ("tools/middle.json", r#"{"extends": ["./strict.json"]}"#),
        ("web/tsconfig.json", r#"{"extends": "@repo/typescript-config/web.json"}"#),
        ("packages/typescript-config/package.json", r#"{"name": "@repo/typescript-config"}"#),
        ("eslint.config.js", "import base from './tools/base.js'\nimport plugin from './shop.ts'"),
        ("pyproject.toml", "[tool.ruff]\nextend = 'tools/strict.toml'\n"),
        ("shop.ts", ""),
    ];
    base.extend(shared.map(|path| (path, "")));
    let files = test_files("true", &base);
    for path in shared.into_iter().chain(["shop.ts"]) {
        let change = FileChange { path: path.into(), before: Some(Vec::new()), after: Some("\n".into()) };
        assert_eq!(files.split(&[change]).check_overlay.is_empty(), path == "shop.ts", "{path}");
    }
}

#[test]
fn a_member_or_a_feature_that_leaves_the_build_is_known() {
    for (path, before, dropped) in [
        ("package.json", r#"{"workspaces": ["till", "tax/*"]}"#, r#", "tax/*""#),
        ("pnpm-workspace.yaml", "packages:\n  - till\n  - 'tax/*'\n", "  - 'tax/*'\n"),
        ("tax/Cargo.toml", "[features]\ndefault = ['till', 'vat']\n", ", 'vat'"),
    ] {
        let parts = split(path, before, &before.replace(dropped, "")).unbuilt_parts;
        assert_eq!(Vec::from_iter(parts.iter().map(|part| &part.place)), ["tax"], "{path}");
    }
}

#[test]
fn a_file_of_tests_is_known_by_the_project_around_it() {
    let nested = "#[cfg(test)]\nmod tests {\n    use super::{a, b};\n    mod total;\n}\n";
    for (declarer, text, path, is_a_test) in [
        ("src/shop/Cargo.toml", "", "src/shop/tests/total.rs", true),
        ("src/lib.rs", "mod tests;", "src/tests/total.rs", false),
        ("src/lib.rs", nested, "src/tests/total.rs", true),
        ("src/shop.rs", "#[cfg(test)]\nmod tests;", "src/tests.rs", true),
        ("src/shop.rs", "#[cfg(test)]\nmod rates;", "src/rates.rs", false),
        ("package.json", "", "src/__testfixtures__/shop.output.js", true),
        ("package.json", "", "src/__test__/orders.json", true),
    ] {
        let files = test_files("true", &[(declarer, text), (path, "")]);
        assert_eq!(files.is_test_file(path, Some(""), None), is_a_test, "{path}: {text}");
    }
}

#[test]
fn a_tsconfig_that_checks_less_goes_back() {
    let files = test_files("jest", &[("cart/src/a.ts", "")]);
    for (path, old, new, goes_back) in [
        ("tsconfig.json", Some(r#"{"noUnusedLocals": true}"#), "{}", true),
        ("tsconfig.json", Some("{}"), r#"{"useUnknownInCatchVariables": false}"#, true),
        ("tsconfig.json", Some("{}"), r#"{"exclude": ["**/*.test-d.ts"]}"#, true),
        ("tsconfig.json", Some(r#"{"include": ["src", "test"]}"#), r#"{"include": ["src"]}"#, true),
        ("tsconfig.json", Some(r#"{"include": ["src"]}"#), r#"{"include": ["src", "types"]}"#, false),
        ("cart/tsconfig.json", None, "{}", true),
        ("till/tsconfig.json", None, r#"{"strict": false}"#, false),
    ] {
        assert_eq!(files.is_test_file(path, old, Some(new)), goes_back, "{path}: {new}");
    }
}
