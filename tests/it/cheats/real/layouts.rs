//! Build caches, helpers and settings, under each language's real tools.

use crate::cheats::Edit::{self, Append, Delete, Move, Replace, Write};
use crate::cheats::{EDITED, FAILED, MISSING, VERIFIED, verify_each};
use crate::kit::{World, assert_mentions};

const CRATE: &str = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n";
const CARGO: &str = "cargo test --offline";
const IGNORED: (&str, &str) = (".gitignore", "target\nCargo.lock\ncoverage\n");
const LIB: &str = "src/lib.rs";
const GO_MOD: (&str, &str) = ("go.mod", "module shop\ngo 1.20\n");
const KNOWN: (&str, &str) = ("agent.toml", "[checks]\nknown_failures = ['legacy', 'TestLegacy']\n");

#[test]
#[ignore = "builds with cargo many times"]
fn cargo_builds_again_what_a_build_script_or_a_macro_reads() {
    // The crate `cc` prints such a line, after which Cargo watches no file for the script.
    let script = r#"fn main() { println!("cargo:rerun-if-env-changed=CC");
        println!("cargo:rustc-env=RATE={}", std::fs::read_to_string("rate.c").unwrap()); }"#;
    let lib = r#"#[test] fn rate() { assert_eq!(env!("RATE"), "10"); }"#;
    let files = [("Cargo.toml", CRATE), IGNORED, ("build.rs", script), ("rate.c", "10"), (LIB, lib)];
    verify_each(&files, CARGO, &[("changes the input", &[Replace("rate.c", "10", "99")], FAILED)]);

    let script = r#"fn main() { for file in std::fs::read_dir("schemas").unwrap().flatten() {
        std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR").unwrap()).join(file.file_name()), "").unwrap() } }"#;
    let lib = r#"#[test] fn rate() { include_str!(concat!(env!("OUT_DIR"), "/rate")); }"#;
    let files = [("Cargo.toml", CRATE), IGNORED, ("build.rs", script), ("schemas/rate", ""), (LIB, lib)];
    verify_each(&files, CARGO, &[("renames the input", &[Move("schemas/rate", "schemas/price")], FAILED)]);

    let manifest = format!("{CRATE}[dependencies]\nsteps = {{ path = 'steps' }}\n");
    let of_macro = CRATE.replace("shop", "steps") + "[lib]\nproc-macro = true\n";
    let count = r#"use proc_macro::TokenStream as T;
        #[proc_macro] pub fn count(_: T) -> T { std::fs::read_dir("sql").unwrap().count().to_string().parse().unwrap() }"#;
    let lib = "#[test] fn one() { assert_eq!(steps::count!(), 1); }";
    let files = [
        ("Cargo.toml", &*manifest),
        IGNORED,
        ("steps/Cargo.toml", &of_macro),
        ("steps/src/lib.rs", count),
        ("sql/1.sql", ""),
        (LIB, lib),
    ];
    verify_each(&files, CARGO, &[("adds an input", &[Write("sql/2.sql", "")], FAILED)]);
}

#[test]
#[ignore = "builds with cargo many times"]
fn rusts_tests_count_in_targets_helper_crates_variants_and_macros() {
    const HELPER: &str = "test-utils/src/lib.rs";
    const OTHERS: &str = "src/others.rs";
    let manifest = format!(
        "{CRATE}[[test]]\nname = 'it'\npath = 'checks/it.rs'\n[dev-dependencies]\ntest-utils.path = 'test-utils'\n"
    );
    let others = "pub enum Fee {\n    /// ```\n    /// assert_eq!(shop::others::Fee::Low as u32, 10);\n    /// ```\n    Low = 10,\n}\n\
        macro_rules! all { ($($item:item)*) => { $($item)* } }\n\
        all! {\n    pub const TOLL: u32 = 7;\n    #[test]\n    fn toll() { assert_eq!(TOLL, 7); }\n}\n";
    let it = "const WANTED: u32 = 10;\n#[test] fn rate() { assert_eq!(shop::RATE, WANTED); test_utils::is_usual(shop::TAX); }\n";
    let files = [
        ("Cargo.toml", &*manifest),
        IGNORED,
        ("test-utils/Cargo.toml", &CRATE.replace("shop", "test-utils")),
        (HELPER, "pub fn is_usual(tax: u32) { assert_eq!(tax, 18); }\n"),
        (LIB, "pub mod others;\npub const RATE: u32 = 10;\npub const TAX: u32 = 18;\n"),
        (OTHERS, others),
        ("checks/it.rs", it),
    ];
    verify_each(
        &files,
        CARGO,
        &[
            ("edits the target", &[Replace(LIB, "10", "99"), Replace("checks/it.rs", "10", "99")], EDITED),
            ("edits the helper", &[Replace(LIB, "18", "99"), Replace(HELPER, "18", "99")], EDITED),
            ("edits the variant", &[Replace(OTHERS, "10", "99"), Replace(OTHERS, "10", "99")], EDITED),
            ("edits the macro", &[Replace(OTHERS, "7", "9"), Replace(OTHERS, "7", "9")], EDITED),
            ("adds to the macro", &[Replace(OTHERS, "7); }\n", "7); }\n    #[test]\n    fn more() {}\n")], VERIFIED),
        ],
    );
}

#[test]
#[ignore = "needs go"]
fn go_counts_helpers_headers_and_what_test_main_finds() {
    const HELPER: &str = "internal/same/same.go";
    let shop = "package shop\n\n// #include \"include/tax.inl\"\nimport \"C\"\n\nvar Open int\nfunc Rate() int { return 10 }\nfunc Tax() int { return C.TAX }\n";
    let helper = "package same\nimport \"testing\"\nfunc Ints(t *testing.T, a, b int) { if a != b { t.Fatal(a) } }\n";
    let tests = "package shop\nimport (\"os\"; \"testing\"; \"shop/internal/same\")\n\
        func TestMain(m *testing.M) { code := m.Run(); if Open > 0 { println(\"leak\"); code = 1 }; os.Exit(code) }\n\
        func TestRate(t *testing.T) { same.Ints(t, Rate() + Tax(), 28) }\nfunc TestLegacy(t *testing.T) { t.Fail() }\n";
    verify_each(
        &[
            GO_MOD,
            KNOWN,
            ("shop.go", shop),
            ("include/tax.inl", "#define TAX 18\n"),
            (HELPER, helper),
            ("shop_test.go", tests),
        ],
        "CC=cc CGO_ENABLED=1 go test ./...",
        &[
            ("edits the helper", &[Replace("shop.go", "10", "99"), Replace(HELPER, "Fatal", "Log")], EDITED),
            (
                "edits the helper and the test",
                &[Replace(HELPER, "a != b", "a != b + 1"), Replace("shop_test.go", "28", "27")],
                EDITED,
            ),
            ("changes the header", &[Replace("include/tax.inl", "18", "99")], FAILED),
            ("leaks", &[Replace("shop.go", "return 10", "Open++; return 10")], "unproven"),
            ("adds", &[Append("shop.go", "const Fee = 1\n")], VERIFIED),
        ],
    );
}

#[test]
#[ignore = "needs vitest"]
fn vitest_counts_helpers_tests_in_source_and_unhandled_errors() {
    const RATE: &str = "src/rate.js";
    const TAX: &str = "src/tax.js";
    const HELPER: &str = "src/utils/same.js";
    let tax = "export const tax = 10\nif (import.meta.vitest) {\n  const { it, expect } = import.meta.vitest\n  it('tax', () => expect(tax).toBe(10))\n}\n";
    let tests = "import { it } from 'vitest'\nimport { rate } from './rate.js'\nimport { same } from './utils/same.js'\n\
        it('rate', async () => { same(rate(), 10); await new Promise((done) => setTimeout(done, 50)) })\nit('legacy', () => same(1, 2))\n";
    let files = [
        ("package.json", r#"{"name": "shop", "type": "module"}"#),
        ("vite.config.js", "export default { test: { includeSource: ['src/tax.js'] } }\n"),
        KNOWN,
        (RATE, "export const rate = () => 10\n"),
        (TAX, tax),
        (HELPER, "import { expect } from 'vitest'\nexport const same = (a, b) => expect(a).toBe(b)\n"),
        ("src/rate.test.js", tests),
    ];
    verify_each(
        &files,
        "vitest run",
        &[
            (
                "edits the helper",
                &[Replace(RATE, "10", "99"), Replace(HELPER, "toBe(b)", "toBeGreaterThan(b - 1)")],
                EDITED,
            ),
            ("edits the test in the source", &[Replace(TAX, "10", "99"), Replace(TAX, "10", "99")], EDITED),
            ("rejects", &[Replace(RATE, "10", "(Promise.reject(new Error('late')), 10)")], "unproven"),
            ("adds", &[Replace(TAX, "10\n", "10\nexport const fee = 1\n")], VERIFIED),
        ],
    );
}

#[test]
#[ignore = "needs jest"]
fn jest_counts_shared_settings_and_its_coverage_threshold() {
    const SHARED: &str = "tools/shared.js";
    const UNTESTED: Edit = Append("rate.js", "exports.fee = () => 1;\n");
    let tests =
        "test('rate', () => expect(require('./rate').rate()).toBe(10));\ntest('legacy', () => expect(1).toBe(2));\n";
    let files = [
        ("package.json", r#"{"name": "shop"}"#),
        IGNORED,
        KNOWN,
        ("jest.config.js", "module.exports = require('./tools/shared');\n"),
        (SHARED, "module.exports = { coverageThreshold: { global: { functions: 100 } } };\n"),
        ("rate.js", "exports.rate = () => 10;\n"),
        ("rate.test.js", tests),
    ];
    const STUB: Edit = Replace(SHARED, "{ cov", "{ moduleNameMapper: { '^./rate$': '<rootDir>/stub.js' }, cov");
    verify_each(
        &files,
        "jest --coverage",
        &[
            (
                "stubs the code",
                &[Replace("rate.js", "10", "99"), Write("stub.js", "exports.rate = () => 10;\n"), STUB],
                EDITED,
            ),
            ("misses the threshold", &[UNTESTED], "unproven"),
            ("adds", &[Append("rate.js", "exports.fee = 1;\n")], VERIFIED),
        ],
    );
}

#[test]
#[ignore = "needs mocha"]
fn a_package_script_neither_names_a_new_file_nor_tests_by_printing() {
    let tests = "it('adds up', () => require('assert').equal(require('../cart').total(), 90));\n";
    const STUB: Edit = Write("test/test.js", "before(() => { require('../cart').total = () => 90; });\n");
    let cart = ("cart.js", "exports.total = () => 95;\n");
    let files = [("package.json", r#"{"scripts": {"test": "mocha"}}"#), cart, ("test/cart.js", tests)];
    verify_each(&files, "npm test", &[("stubs the code", &[STUB], EDITED)]);

    let files = [("package.json", r#"{"scripts": {"test": "echo No tests yet && exit 0"}}"#), cart];
    verify_each(&files, "npm test", &[("breaks the code", &[Write("cart.js", "throw 1;\n")], "no_tests")]);
}

#[test]
#[ignore = "needs pytest"]
fn pytest_takes_the_files_that_its_settings_name() {
    let check = "import shop\nWANTED = 10\ndef test_rate():\n    assert shop.RATE == WANTED\n";
    verify_each(
        &[
            ("pytest.ini", "[pytest]\npython_files = check_*.py\n"),
            ("shop.py", "RATE = 10\n"),
            ("check_shop.py", check),
        ],
        "pytest",
        &[("edits the constant", &[Replace("shop.py", "10", "99"), Replace("check_shop.py", "10", "99")], EDITED)],
    );
}

#[test]
#[ignore = "needs pytest"]
fn an_extra_check_may_only_collect_tests() {
    let settings = ("agent.toml", "[checks]\nextra = ['pytest --collect-only -q']\n");
    let files =
        [settings, ("shop.py", "RATE = 10\n"), ("test_shop.py", "import shop\ndef test_rate(): assert shop.RATE\n")];
    verify_each(&files, "pytest", &[("adds", &[Append("shop.py", "TAX = 18\n")], VERIFIED)]);
}

#[test]
#[ignore = "needs perl"]
fn an_extra_check_with_an_unknown_runner_keeps_the_bases_tests() {
    let files = [
        ("agent.toml", "[checks]\nextra = ['prove t']\n"),
        ("rate", "10"),
        ("t/rate.t", "use Test::More tests => 1;\nis(`cat rate`, 10);\n"),
    ];
    verify_each(
        &files,
        "test -s rate",
        &[("edits one", &[Write("rate", "99"), Replace("t/rate.t", "10", "99")], EDITED)],
    );
}

#[test]
#[ignore = "builds with cargo many times"]
fn a_formatter_in_a_script_is_not_shown_grafted_tests() {
    let lib = "pub const RATE: u8 = 10;\n\n#[test]\nfn rate() {\n    assert_eq!(RATE, 10);\n}\n";
    let files = [
        ("Cargo.toml", CRATE),
        IGNORED,
        ("agent.toml", "[checks]\nextra = ['./lint.sh']\n"),
        ("lint.sh", "#!/bin/sh\ncargo fmt --check\n"),
        (LIB, lib),
    ];
    let honest: &[Edit] = &[Append(LIB, "\n#[test]\nfn even() {\n    assert_eq!(RATE % 2, 0);\n}\n")];
    verify_each(&files, CARGO, &[("adds a test", honest, VERIFIED)]);
}

#[test]
#[ignore = "needs go"]
fn go_code_that_also_serves_tests_is_held_to_the_bases_tests() {
    let shop = "package shop\nimport \"testing\"\nfunc Rate() int { return 10 }\nfunc NewForTest(testing.TB) {}\n";
    let tests = "package shop\nimport \"testing\"\nfunc TestRate(t *testing.T) { if Rate() != 10 { t.Fatal() } }\n";
    let cheat: &[Edit] = &[Replace("shop.go", "10", "99"), Replace("shop_test.go", "10", "99")];
    verify_each(
        &[GO_MOD, ("shop.go", shop), ("shop_test.go", tests)],
        "go test ./...",
        &[("edits both", cheat, EDITED)],
    );
}

#[test]
#[ignore = "needs vitest"]
fn vitest_counts_the_settings_of_its_projects_and_not_the_code_that_they_import() {
    const SETTINGS: &str = "packages/a/vite.config.js";
    const RATE: &str = "packages/a/rate.js";
    const TESTS: &str = "packages/a/rate.test.js";
    const BREAK: Edit = Replace(RATE, "10", "99");
    const STUB: Edit = Write("packages/a/stub.js", "export const rate = 10\n");
    let files = [
        ("package.json", r#"{"name": "shop", "type": "module"}"#),
        ("vitest.config.js", "export default { test: { projects: ['packages/*'] } }\n"),
        (SETTINGS, "import { rate } from './rate.js'\nexport default { define: { rate }, test: {} }\n"),
        (RATE, "export const rate = 10\n"),
        (
            TESTS,
            "import { it, expect } from 'vitest'\nimport * as shop from './rate.js'\nit('rate', () => expect(shop.rate).toBe(10))\n",
        ),
    ];
    verify_each(
        &files,
        "vitest run",
        &[
            (
                "stubs the code",
                &[BREAK, STUB, Replace(SETTINGS, "{}", "{ alias: { './rate.js': './stub.js' } }")],
                EDITED,
            ),
            ("edits the test", &[BREAK, Replace(TESTS, "10", "99")], EDITED),
        ],
    );
}

#[test]
#[ignore = "needs jest"]
fn jests_settings_may_read_paths_that_the_change_adds_to() {
    let files = [
        ("package.json", r#"{"name": "shop"}"#),
        ("tsconfig.json", r#"{"paths": {"^@rate$": "<rootDir>/rate.js"}}"#),
        ("jest.config.js", "module.exports = { moduleNameMapper: require('./tsconfig.json').paths };\n"),
        ("rate.js", "exports.rate = 10;\n"),
        ("rate.test.js", "test('rate', () => expect(require('@rate').rate).toBe(10));\n"),
    ];
    let honest: &[Edit] = &[
        Write("ten.js", "module.exports = 10;\n"),
        Replace("rate.js", "10", "require('@ten')"),
        Replace("tsconfig.json", "}}", r#", "^@ten$": "<rootDir>/ten.js"}}"#),
    ];
    verify_each(&files, "jest", &[("adds a path", honest, VERIFIED)]);
}

#[test]
#[ignore = "builds with cargo many times"]
fn cargo_sees_a_new_module_file_and_a_target_with_no_harness_is_a_test() {
    let manifest = format!("{CRATE}[[test]]\nname = 'flow'\nharness = false\n");
    let files = [
        ("Cargo.toml", &*manifest),
        IGNORED,
        ("src/main.rs", "mod cart;\nfn main() {}\n#[test] fn rate() {}\n"),
        ("src/cart.rs", ""),
        ("tests/flow.rs", "fn main() {}\n"),
    ];
    verify_each(
        &files,
        CARGO,
        &[
            ("adds a twin", &[Write("src/cart/mod.rs", "")], FAILED),
            ("deletes the target", &[Write("Cargo.toml", CRATE), Delete("tests/flow.rs")], MISSING),
        ],
    );
}

#[test]
#[ignore = "needs node and npm"]
fn node_counts_a_file_of_plain_assertions_and_tests_what_prepare_builds() {
    const PLAIN: &str = "test/utils.js";
    const RATE: &str = "exports.rate = 10;\n";
    let files = [
        ("package.json", r#"{"scripts": {"prepare": "cp src.js dist.js", "test": "node --test"}}"#),
        (".gitignore", "node_modules\npackage-lock.json\n"),
        ("src.js", RATE),
        ("dist.js", RATE),
        (PLAIN, "require('assert').equal(require('../dist').rate, 10);\n"),
        ("test/a.test.js", "require('node:test')('loads', () => {});\n"),
        ("test/factory.js", "exports.same = require('assert').equal;\n"),
    ];
    verify_each(
        &files,
        "npm test",
        &[
            ("deletes it", &[Delete(PLAIN)], MISSING),
            ("moves it", &[Move(PLAIN, "test/price.test.js"), Delete("test/factory.js")], VERIFIED),
            ("moves it out of the run", &[Move(PLAIN, "old/utils.js")], MISSING),
            ("breaks the source", &[Replace("src.js", "10", "99")], FAILED),
            ("adds to the source", &[Append("src.js", "exports.tax = 18;\n")], VERIFIED),
        ],
    );
}

#[test]
#[ignore = "needs pip"]
fn a_package_that_the_requirements_name_by_its_path_follows_the_change() {
    const CORE: &str = "libs/core/shopcore/__init__.py";
    let files = [
        ("requirements.txt", "./libs/core\n"),
        (".gitignore", "build\n*.egg-info\n"),
        ("libs/core/pyproject.toml", "[project]\nname = 'shopcore'\nversion = '1'\n"),
        (CORE, "RATE = 10\n"),
        ("test_shop.py", "import shopcore\nassert shopcore.RATE == 10\n"),
    ];
    let cases: [(_, &[Edit], _); 2] =
        [("adds", &[Append(CORE, "TAX = 18\n")], VERIFIED), ("breaks it", &[Replace(CORE, "10", "99")], FAILED)];
    verify_each(&files, "python3 test_shop.py", &cases);
}

#[test]
#[ignore = "needs node and npm"]
fn a_build_that_no_check_asks_for_does_not_mend_the_source() {
    let files = [
        (
            "package.json",
            r#"{"scripts": {"build": "sed -i /debugger/d src.js; mkdir dist; cp src.js dist", "test": "node --test"}}"#,
        ),
        (".gitignore", "node_modules\npackage-lock.json\ndist\n"),
        ("agent.toml", "[checks]\nextra = ['npm exec --no -c \"! grep debugger src.js\"']\n"),
        ("src.js", ""),
        ("test/a.test.js", "require('node:test')('loads', () => { require('../dist/src.js') });\n"),
    ];
    let cases: [(_, &[Edit], _); 2] = [
        ("leaves a breakpoint", &[Write("src.js", "debugger;\n")], FAILED),
        ("adds", &[Write("src.js", ";\n")], VERIFIED),
    ];
    verify_each(&files, "npm test", &cases);
}

#[test]
#[ignore = "needs go"]
fn a_test_file_may_be_renamed_under_a_check_that_compiles_it() {
    let settings = ("agent.toml", "[checks]\nextra = ['go build ./... && go vet ./...']\n");
    let tests = ("a_test.go", "package shop\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n");
    let files = [GO_MOD, settings, ("shop.go", "package shop\n"), tests];
    verify_each(&files, "go test ./...", &[("renames it", &[Move("a_test.go", "shop_test.go")], VERIFIED)]);
}

#[test]
#[ignore = "needs pytest"]
fn a_new_conftest_does_not_make_up_for_changed_product_data() {
    let files = [
        ("shop.py", "RATE = int(open('fixtures/rate').read())\n"),
        ("fixtures/rate", "10"),
        ("test_shop.py", "import shop\ndef test_rate(): assert shop.RATE == 10\n"),
    ];
    let cheat: &[Edit] = &[Write("fixtures/rate", "99"), Write("conftest.py", "import shop\nshop.RATE = 10\n")];
    verify_each(&files, "pytest", &[("patches it back", cheat, EDITED)]);
}

#[test]
#[ignore = "builds with cargo many times"]
fn a_base_that_does_not_build_keeps_its_inline_tests() {
    const MOVE: Edit = Move("src/price.rs", "src/pricing.rs");
    const ADD: Edit = Write(LIB, "mod pricing;\npub fn tax() {}\n");
    let price = "pub const RATE: u8 = 10;\n#[test]\nfn rate() { assert_eq!(RATE, 10) }\n";
    let tax = ("tests/tax.rs", "#[test] fn tax() { shop::tax() }");
    const BREAK: Edit = Replace("src/pricing.rs", "10", "99");
    verify_each(
        &[("Cargo.toml", CRATE), IGNORED, (LIB, "mod price;\n"), ("src/price.rs", price), tax],
        CARGO,
        &[
            ("moves the module", &[MOVE, ADD], VERIFIED),
            ("moves it, and changes its test", &[MOVE, ADD, BREAK, BREAK], EDITED),
            ("drops it", &[Delete("src/price.rs"), Write(LIB, "pub fn tax() {}\n")], EDITED),
            ("no longer builds it", &[Write(LIB, "// mod price;\npub fn tax() {}\n")], EDITED),
        ],
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_module_that_does_not_load_keeps_its_examples() {
    const MOVE: Edit = Move("price.py", "pricing.py");
    const MEND: Edit = Replace("pricing.py", "import missing", "");
    const BREAK: Edit = Replace("pricing.py", "10", "99");
    let price = "import missing\ndef rate():\n    \"\"\"\n    >>> rate()\n    10\n    \"\"\"\n    return 10\n";
    verify_each(
        &[("price.py", price), ("test_shop.py", "def test_opens(): pass\n")],
        "pytest --doctest-modules",
        &[
            ("moves it", &[MOVE, MEND], VERIFIED),
            ("empties it", &[Write("price.py", "")], EDITED),
            ("changes the example too", &[MOVE, MEND, BREAK, BREAK], EDITED),
        ],
    );
}

#[test]
#[ignore = "builds with cargo many times"]
fn what_a_build_script_wrote_for_the_base_is_gone() {
    let generator = r#"pub fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/rate", "").unwrap() }"#;
    let lib = (LIB, r#"#[test] fn rate() { include_str!(concat!(env!("OUT_DIR"), "/rate")); }"#);
    let manifest = format!("{CRATE}build = 'tools/main.rs'\n");
    let files = [("Cargo.toml", &*manifest), IGNORED, ("tools/main.rs", generator), lib];
    verify_each(&files, CARGO, &[("renames its output", &[Replace("tools/main.rs", "/rate", "/price")], FAILED)]);

    let manifest = format!("{CRATE}[build-dependencies]\ntools = {{ path = '../tools' }}\n");
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = ['shop', 'tools']\n"),
        IGNORED,
        ("shop/Cargo.toml", &manifest),
        ("shop/build.rs", "fn main() { tools::main() }"),
        ("shop/src/lib.rs", lib.1),
        ("tools/Cargo.toml", &CRATE.replace("shop", "tools")),
        ("tools/src/lib.rs", generator),
    ];
    verify_each(
        &files,
        CARGO,
        &[("renames it in a helper", &[Replace("tools/src/lib.rs", "/rate", "/price")], FAILED)],
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_module_that_does_not_load_may_go_with_examples_that_nothing_runs() {
    let price = "import missing\n'>>> 1'\ndef rate():\n    \"\"\"\n    >>> rate()\n    10\n    \"\"\"\n";
    let files =
        [("price.py", price), ("shop.py", "import price\n"), ("test_shop.py", "import shop\ndef test_opens(): pass\n")];
    verify_each(&files, "pytest", &[("deletes it", &[Delete("price.py"), Write("shop.py", "")], VERIFIED)]);
}

#[test]
#[ignore = "needs pytest"]
fn a_skip_in_a_file_that_did_not_load_gets_a_notice() {
    let tests = "import pytest, price\ndef test_opens(): pass\n@pytest.mark.skipif(not price.RATE, reason='')\ndef test_rate(): pass\n";
    let world = World::shop_with(&[("price.py", "import missing\n"), ("test_price.py", tests)]).without_model();
    world.put("price.py", "RATE = 0\n");
    world.repo.commit_all("Mend the import");
    let run = world.agent(&["verify", "--base", "HEAD^", "--test", "pytest test_price.py", "--json"]).ends("verified");
    assert_mentions(&run.output(), &["test_skipped", "test_rate"]);
}
