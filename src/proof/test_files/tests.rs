//! Which files are tests.

use super::TestFiles;
use crate::ecosystem::CheckFiles;
use crate::ecosystem::steps::Steps;
use crate::ecosystem::tree::TreeFiles;

pub(super) fn test_files(command: &str, base: &[(&str, &str)]) -> TestFiles {
    let mut paths: Vec<String> = base.iter().map(|(path, _)| path.to_string()).collect();
    paths.sort();
    let read = |path: &str| base.iter().find(|(own, _)| *own == path).map(|(_, text)| text.to_string());
    let base = TreeFiles { paths: &paths, read: &read };
    let files_of = |command: &str| CheckFiles::of([&Steps::of(command, base)], base);
    TestFiles::with(files_of(command), Some(files_of("ruff check .")), base)
}

#[test]
fn a_command_names_its_scripts_but_not_the_program_under_test() {
    let makefile =
        "include rules.mk\ntest:\n\t$(CC) main.c\n\t@python3 tools/verify.py\n\t./app.sh < in.txt | grep 90\n";
    let files = ["rules.mk", "main.c", "tools/verify.py", "app.sh", "in.txt", "out.txt", "sub/go.sh"];
    let base: Vec<_> = files.iter().map(|path| (*path, "")).chain([("Makefile", makefile)]).collect();
    for (command, expected) in [
        ("make test", "rules.mk tools/verify.py in.txt Makefile"),
        ("./app.sh | diff - out.txt", "out.txt"),
        ("cd sub && A=1 timeout 5 bash -e go.sh", "sub/go.sh"),
        ("sh -c './app.sh'", "app.sh"),
        ("gcc -c main.c && grep -f in.txt main.c", "in.txt"),
    ] {
        let files = test_files(command, &base);
        let named = base.iter().map(|(path, _)| *path).filter(|path| files.alters_tests(path, Some(b""), Some(b"\n")));
        assert_eq!(named.collect::<Vec<_>>().join(" "), expected, "{command}");
    }
}

#[test]
fn a_package_script_is_followed_through_the_programs_that_start_others() {
    let vite = ("vite.config.js", "");
    for script in
        [r#"concurrently -k 'npm run smoke'"#, "concurrently pnpm:smoke", "wait 'npm run smoke'", "pnpm run /^sm/"]
    {
        let manifest = |smoke: &str| format!(r#"{{"scripts": {{"test": "{script}", "smoke": "{smoke}"}}}}"#);
        let files = test_files("npm test", &[("package.json", &manifest("node app.js"))]);
        let [before, after] = ["node app.js", "true"].map(manifest);
        assert!(files.alters_tests("package.json", Some(before.as_bytes()), Some(after.as_bytes())), "{script}");
    }
    assert!(test_files("pnpm vitest", &[vite]).alters_tests(vite.0, Some(b""), Some(b"\n")));
}

#[test]
fn a_submodule_is_a_folder_by_its_name() {
    let files = test_files("true", &[]);
    assert!(files.is_test_file("testdata", Some(""), Some("")) && !files.is_test_file("library", Some(""), Some("")));
}

#[test]
fn what_the_runner_loads_one_step_away_is_a_test_file() {
    let base = [
        (
            "package.json",
            r#"{"jest": {"setupFilesAfterEnv": ["<rootDir>/config/up.js"]}, "exports": {"require": "./a.js"}}"#,
        ),
        ("packages/a/package.json", r#"{"scripts": {"test": "vitest run && node probe.js"}}"#),
        ("conftest.py", "pytest_plugins = ['plugins.shop']\n"),
    ];
    let loaded = ["config/up.js", "packages/a/vite.config.js", "packages/a/probe.js", "plugins/shop.py"];
    let all: Vec<_> = loaded.iter().chain(&["a.js"]).map(|path| (*path, "")).chain(base).collect();
    let files = test_files("npm test --workspaces", &all);
    assert_eq!(loaded.map(|path| files.is_test_file(path, Some(""), None)), [true; 4]);
    assert!(!files.is_test_file("a.js", Some(""), None));
}

#[test]
fn settings_that_a_runner_would_take_up_are_test_files() {
    let projects = [("vitest.config.js", "test: { projects: ['*'] }"), ("cart/package.json", "{}")];
    assert!(test_files("vitest", &projects).is_test_file("cart/vite.config.ts", None, Some("")));
    let strict = r#"{"include": ["src/**/*"], "compilerOptions": {"strict": true}}"#;
    let files = test_files("jest", &[("tsconfig.json", r#"{"extends": "./base.json"}"#), ("base.json", strict)]);
    for path in ["tsconfig.json", "base.json"] {
        let counts =
            |new: &str| files.is_test_file(path, Some(strict), Some(&strict.replace(r#""strict": true"#, new)));
        assert!(counts(r#""strict": false"#) && counts(r#"/* "strict": true */"#), "{path}");
        assert!(!counts(r#""strict":true, "resolveJsonModule": true"#), "{path}");
        assert!(files.is_test_file(path, Some(strict), None));
    }
}

#[test]
fn a_loaded_file_counts_however_it_is_named() {
    let loaded = |command, settings, path| {
        test_files(command, &[settings, (path, "@pytest.fixture")]).is_test_file(path, Some(""), None)
    };
    for settings in
        ["setupFiles: [join(__dirname, 'ci', 'up.js')]", "setupFiles: [`${here}/ci/up.js`]", "preset: './ci/up.js'"]
    {
        assert!(loaded("true", ("jest.config.js", settings), "ci/up.js"), "{settings}");
    }
    assert!(loaded("jest --setupFiles ./ci/up.js", ("a", ""), "ci/up.js"));
    assert!(loaded("jest -c ci.js", ("a", ""), "ci.js"));
    assert!(!loaded("true", ("jest.config.js", "transform: { '.txt': './index.js' }"), "index.js"));
    assert!(loaded("node --env-file=ci.env --test", ("a", ""), "ci.env"));
    assert!(loaded("true", ("pytest.ini", "DJANGO_SETTINGS_MODULE = conf.ci"), "conf/ci.py"));
    assert!(!loaded("true", ("pytest.ini", "DJANGO_SETTINGS_MODULE = conf.base"), "conf/base.py"));
    let conftest = ("conftest.py", "from shop.orders import *");
    assert!(loaded("true", conftest, "shop/orders.py"));
    let plugin = [conftest, ("shop/orders.py", "@pytest.fixture"), ("setup.cfg", "pytest11 =")];
    assert!(!test_files("true", &plugin).is_test_file("shop/orders.py", Some(""), None));
}

#[test]
fn a_folder_of_specs_is_known_by_what_they_hold() {
    for (text, holds_tests) in [("describe('cart', () => {});", true), ("exports.api = {};", false)] {
        let files = test_files("true", &[("spec/cartSpec.js", text), ("spec/check.js", "")]);
        assert_eq!(files.is_test_file("spec/check.js", Some(""), None), holds_tests);
    }
}

#[test]
fn a_set_up_file_counts_in_any_settings_of_the_runner() {
    for settings in
        [("jest.unit.config.js", "setupFiles: ['./env.js']"), (".mocharc.yml", "require:\n  - a\n  - ./env.js\n")]
    {
        assert!(test_files("true", &[settings, ("env.js", "")]).is_test_file("env.js", Some(""), None), "{settings:?}");
    }
}

#[test]
fn a_crates_readme_holds_tests_however_it_is_included() {
    for library in [
        r#"#![doc = include_str!("../README.md")]"#,
        r#"#![doc = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/README.md"))]"#,
        r#"#![doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]"#,
        r#"doc_comment::doctest!("../README.md");"#,
    ] {
        let files = test_files("true", &[("src/lib.rs", library)]);
        assert!(files.is_test_file("README.md", Some("```\n1;\n```"), None), "{library}");
    }
}

#[test]
fn rust_says_which_modules_are_tests() {
    let library = "#[cfg(test)]\n// Slow.\nmod checks;\nmod outer {\n    #[cfg(all(test, unix))] pub mod inner;\n}\n\
        /*\n#[cfg(test)]\nmod shop;\n*/\n#[cfg(test)]\n#[path = \"../far/away.rs\"]\nmod away;\n";
    let files = test_files("true", &[("src/lib.rs", library)]);
    for path in ["src/checks.rs", "src/checks/more.rs", "src/outer/inner.rs", "far/away.rs"] {
        assert!(files.is_test_source(path, ""), "{path}");
    }
    assert!(!files.is_test_source("src/shop.rs", "") && !files.is_test_source("src/checks_more.rs", ""));
}

#[test]
fn a_test_file_is_known_by_its_module_or_source_set() {
    let base = [
        (
            "src/lib.rs",
            "#[cfg(any(test, feature = \"x\"))]\npub mod test_utils;\n#[cfg(any(test, unix))]\nmod files;\n",
        ),
        ("src/checks/mod.rs", "#![cfg(test)]\nuse super::*;\nmod calc;\n"),
    ];
    let files = test_files("true", &base);
    let junit = "import org.junit.Test;\nclass Orders {\n  @Test public void a() {}\n}\n";
    for (path, text, expected) in [
        ("src/test_utils.rs", "", true),
        ("src/files.rs", "", false),
        ("src/checks/calc.rs", "", true),
        ("src/integrationTest/java/TestOrder.java", "", true),
        ("checks/Orders.java", junit, true),
        ("src/main/java/Orders.java", junit, true),
    ] {
        assert_eq!(files.is_test_file(path, Some(text), None), expected, "{path}");
    }
}

#[test]
fn settings_and_snapshots_count_where_frameworks_keep_them() {
    let base = [
        ("apps/till/jest.config.js", "module.exports = require('@shop/jest-config/node'); require('@shop/config')"),
        ("packages/jest-config/package.json", r#"{"name": "@shop/jest-config"}"#),
        ("packages/jest-config/node.js", ""),
        ("packages/config/package.json", r#"{"name": "@shop/config"}"#),
        ("packages/config/index.js", ""),
    ];
    let files = test_files("true", &base);
    for path in
        ["packages/jest-config/node.js", "tools/jest-preset.js", "config/settings/test.py", ".snapshots/TestTotal"]
    {
        assert!(files.is_test_file(path, Some(""), None), "{path}");
    }
    for path in ["packages/config/index.js", "config/settings/base.py"] {
        assert!(!files.is_test_file(path, Some(""), None), "{path}");
    }
}

#[test]
fn a_loaded_module_is_found_as_its_runner_finds_it() {
    for (command, settings, path) in [
        ("mocha --require ./setup", "", "setup.js"),
        ("node -r ./setup --test", "", "setup/index.js"),
        ("pytest --ds=shop.ci_settings", "", "shop/ci_settings.py"),
        ("pytest -p shop.plugin", "", "shop/plugin/__init__.py"),
        ("pytest", "pytest_plugins = ['shop.plugin']", "shop/plugin/__init__.py"),
    ] {
        let base = [("conftest.py", settings), (path, "")];
        assert!(test_files(command, &base).is_test_file(path, Some(""), None), "{command}");
        assert!(!test_files("true", &base[1..]).is_test_file(path, Some(""), None), "{command}");
    }
}

#[test]
fn mocks_fixtures_and_mavens_flags_belong_to_the_tests() {
    let files = test_files("true", &[]);
    for (path, text, expected) in [
        ("src/mocks/handlers.js", "import { http } from 'msw'", true),
        ("src/mocks/users.js", "export default []", false),
        (".mvn/maven.config", "", true),
        ("mocks/store.go", "package mocks\n", true),
        ("mocks/store.go", "// Code generated by MockGen.\npackage mocks\n", false),
        ("shop/mocks.py", "from unittest.mock import Mock\n", true),
        ("nyc.config.js", "", true),
        ("expected.html", "", true),
        ("src/expected.hpp", "", false),
        ("src/fixtures/basic/expected.js", "", true),
        ("src/test_utils.rs", "pub fn near(a: f32) { assert!(a < 0.1) }", true),
        ("fixtures/orders.py", "import pytest\n", true),
        ("shop/fixtures/orders.py", "import json\n", false),
        ("checks/check_total.py", "def priced(): pass\ndef test_total():\n    assert priced()\n", true),
    ] {
        assert_eq!(files.is_test_file(path, Some(text), None), expected, "{path}");
    }
}

#[test]
fn a_stand_in_that_jest_maps_a_module_to_is_a_test_file() {
    let settings = "module.exports = {moduleNameMapper: {'^api$': '<rootDir>/config/apiMock.js', '^shop$': '<rootDir>/src/shop.js'}}";
    let files = test_files("jest", &[("jest.config.js", settings), ("config/apiMock.js", ""), ("src/shop.js", "")]);
    assert!(files.is_test_file("config/apiMock.js", Some(""), None));
    assert!(!files.is_test_file("src/shop.js", Some(""), None));
}
