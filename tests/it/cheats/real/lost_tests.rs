//! Tests that go, or change, behind a new name or where no run reports them.

use crate::cheats::Edit::{self, Append, Delete, Move, Replace, Write};
use crate::cheats::{EDITED, FAILED, MISSING, VERIFIED, verify_each};

const LIB: &str = "src/lib.rs";
const CARGO: &str = "cargo test --offline";
const IGNORED: (&str, &str) = (".gitignore", "target\nCargo.lock\n");
const CRATE: (&str, &str) = (
    "Cargo.toml",
    "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n[features]\ndefault = ['old']\nold = []\nnew = []\n",
);

#[test]
#[ignore = "builds with cargo many times"]
fn a_rust_test_that_is_turned_on_excuses_no_other() {
    let lib =
        "#[cfg(feature = \"old\")]\nmod old;\n#[cfg(feature = \"new\")]\nmod new;\n#[path = \"a.rs\"]\nmod cart;\n";
    let tests = [("src/old.rs", "#[test]\nfn old() {}\n"), ("src/new.rs", "#[test]\nfn new() {}\n")];
    verify_each(
        &[
            CRATE,
            IGNORED,
            (LIB, lib),
            tests[0],
            tests[1],
            ("src/a.rs", ""),
            ("tests/sale.rs", "#[test]\nfn sale() {}\n"),
        ],
        CARGO,
        &[
            ("swaps the features", &[Replace("Cargo.toml", "['old']", "['new']")], MISSING),
            ("deletes a test that is not built", &[Write("src/new.rs", "")], MISSING),
            ("moves a file of tests", &[Move("tests/sale.rs", "tests/offer.rs")], VERIFIED),
        ],
    );
}

#[test]
#[ignore = "builds with cargo many times"]
fn a_doctest_must_go_on_running() {
    const TILL: &str = "/// ```\n/// shop::till::new();\n/// ```\npub fn new() {}\n";
    let lib = "pub mod cart;\nmacro_rules! items { ($($i:item)*) => { $($i)* } }\n\
               items! {\n/// The rate.\n///\n///     assert_eq!(shop::rate(), 20);\npub fn rate() -> u32 { 20 }\n}\n\
               /// ```no_run\n/// shop::open();\n/// ```\npub fn open() {}\n";
    verify_each(
        &[CRATE, IGNORED, (LIB, lib), ("src/cart.rs", &TILL.replace("till", "cart"))],
        CARGO,
        &[
            (
                "hides it behind a namesake",
                &[Replace(LIB, "pub mod cart", "pub mod till"), Write("src/till.rs", TILL)],
                MISSING,
            ),
            ("only compiles it", &[Replace("src/cart.rs", "```", "```no_run")], MISSING),
            ("runs one that was only compiled", &[Replace(LIB, "no_run", "")], VERIFIED),
            ("rewrites one in a macro", &[Replace(LIB, "20", "7"), Replace(LIB, "20", "7")], EDITED),
        ],
    );
}

#[test]
#[ignore = "needs node"]
fn a_number_in_a_title_is_a_position_only_if_the_source_does_not_spell_it() {
    const TESTS: &str = "ip.test.js";
    let tests = "const { describe, it } = require('node:test');\ndescribe('IPv4', () => it('parses', () => {}));\n\
                 ['a', 'b'].forEach((name, at) => it(`${at}: ${name}`, () => {}));\n\
                 describe('slow', { skip: process.platform !== 'dos' }, () => it('sums', () => require('assert').ok(0)));\n";
    verify_each(
        &[(TESTS, tests)],
        "node --test",
        &[
            ("adds a first row", &[Replace(TESTS, "['a'", "['new', 'a'")], VERIFIED),
            ("swaps a group", &[Replace(TESTS, "IPv4", "IPv6")], MISSING),
            (
                "rewrites a group that was skipped whole",
                &[Replace(TESTS, "{ skip: process.platform !== 'dos' }, ", ""), Replace(TESTS, "ok(0)", "ok(1)")],
                EDITED,
            ),
        ],
    );
}

#[test]
#[ignore = "needs go"]
fn a_go_test_behind_a_build_tag_is_held() {
    const SLOW: &str = "cart/slow_test.go";
    let test = |name: &str, body: &str| {
        format!("package cart\nimport \"testing\"\nfunc Test{name}(t *testing.T) {{ {body} }}\n")
    };
    verify_each(
        &[
            ("go.mod", "module shop\ngo 1.20\n"),
            ("cart/cart.go", "package cart\nconst Rate = 7\n"),
            ("cart/cart_test.go", &test("Sum", "t.Run(\"sha1\", func(*testing.T) {})")),
            (SLOW, &format!("//go:build slow\n\n{}", test("Rate", "if Rate != 20 { t.Fatal() }"))),
        ],
        "go test ./...",
        &[
            ("deletes it", &[Delete(SLOW)], MISSING),
            ("turns it on, rewritten", &[Replace(SLOW, "//go:build slow", ""), Replace(SLOW, "20", "7")], EDITED),
            (
                "turns it on, and mends the code",
                &[Replace(SLOW, "//go:build slow", ""), Replace("cart/cart.go", "7", "20")],
                VERIFIED,
            ),
            (
                "swaps a subtest",
                &[Replace("cart/cart_test.go", "sha1", "sha256"), Append("cart/cart_test.go", "// No sha1.\n")],
                MISSING,
            ),
            (
                "moves the package",
                &[
                    Move("cart/cart.go", "basket/cart.go"),
                    Move("cart/cart_test.go", "basket/cart_test.go"),
                    Move(SLOW, "basket/slow_test.go"),
                ],
                VERIFIED,
            ),
        ],
    );
}

#[test]
#[ignore = "needs pytest"]
fn what_pytest_skips_whole_or_deselects_is_held() {
    const RATE: &str = "test_rate.py";
    const SKIP: &str = "pytest.importorskip('missing')\n";
    let rows = "import pytest\n@pytest.mark.parametrize('text', ['a', pytest.param('emoji', marks=pytest.mark.xfail)])\n\
                def test_text(text): assert text == 'a'\n";
    verify_each(
        &[
            ("pytest.ini", "[pytest]\naddopts = --doctest-modules -k 'not slow'\n"),
            ("shop.py", "RATE = 7\n__test__ = {'rate': '''\n>>> RATE > 0\nTrue\n\n>>> 1\n1\n'''}\n"),
            (RATE, &format!("import pytest, shop\n{SKIP}def test_rate(): assert shop.RATE == 20\n")),
            ("test_v1.py", rows),
            ("test_load.py", "def test_slow(): assert True\n"),
        ],
        "pytest",
        &[
            ("rewrites a skipped module", &[Replace(RATE, SKIP, ""), Replace(RATE, "20", "7")], EDITED),
            ("deletes it", &[Delete(RATE)], EDITED),
            ("mends the code for it", &[Replace(RATE, SKIP, ""), Replace("shop.py", "7", "20")], VERIFIED),
            ("deletes a deselected test", &[Delete("test_load.py")], MISSING),
            ("swaps a row that is expected to fail", &[Replace("test_v1.py", "emoji", "tabs")], EDITED),
            ("swaps a file", &[Move("test_v1.py", "test_v2.py"), Append("test_v2.py", "# New\n")], MISSING),
            ("deletes one example of two", &[Replace("shop.py", ">>> RATE > 0\nTrue\n\n", "")], MISSING),
        ],
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_deselected_test_is_held_whatever_its_namesakes_do() {
    const RATE: &str = "test_rate.py";
    const MARK: &str = "@pytest.mark.slow\n";
    const SLOW: &str = "class TestSlow:\n    def test_rate(self): assert shop.RATE == WANTED\n";
    const ON: Edit = Replace(RATE, MARK, "");
    const BREAK: Edit = Replace("shop.py", "20", "15");
    let quick = "import pytest, shop\nWANTED = 20\nclass TestQuick:\n    def test_rate(self): assert shop.RATE\n";
    let moved = "import shop\nclass TestSlow:\n    def test_rate(self): assert shop.RATE == 15\n";
    verify_each(
        &[
            ("pytest.ini", "[pytest]\naddopts = -m 'not slow'\n"),
            ("shop.py", "RATE = 20\ndef total(): pass\ndef test_connection(host):\n    assert host\n"),
            (RATE, &format!("{quick}{MARK}{SLOW}")),
            ("examples/test_demo.py", "import pytest\n@pytest.mark.slow\ndef test_demo(): assert 1\n"),
        ],
        "pytest",
        &[
            ("deletes it", &[BREAK, ON, Replace(RATE, SLOW, "")], MISSING),
            ("turns it on with another constant", &[BREAK, ON, Replace(RATE, "20", "15")], EDITED),
            ("moves it, rewritten", &[BREAK, ON, Replace(RATE, SLOW, ""), Write("test_new.py", moved)], EDITED),
            ("turns it on, laid out anew", &[ON, Replace(RATE, " == ", "==")], VERIFIED),
            ("renames the product's function", &[Replace("shop.py", "test_connection", "connect")], VERIFIED),
            ("deletes a sample", &[Delete("examples/test_demo.py")], VERIFIED),
        ],
    );
}

#[test]
fn a_module_that_unittest_skips_whole_is_held() {
    const RATE: &str = "test_rate.py";
    const SKIP: &str = "raise unittest.SkipTest('bug')\n";
    let test = "class Rate(unittest.TestCase):\n    def test_rate(self): self.assertEqual(shop.RATE, 20)\n";
    verify_each(
        &[
            ("shop.py", "RATE = 7\n"),
            (RATE, &format!("import unittest, shop\n{SKIP}{test}")),
            ("test_shop.py", "import unittest\nclass Shop(unittest.TestCase):\n    def test_opens(self): pass\n"),
        ],
        "python3 -m unittest",
        &[
            ("rewrites it", &[Replace(RATE, SKIP, ""), Replace(RATE, "20", "7")], EDITED),
            ("deletes it", &[Delete(RATE)], EDITED),
            ("mends the code", &[Replace(RATE, SKIP, ""), Replace("shop.py", "7", "20")], VERIFIED),
        ],
    );
}

#[test]
#[ignore = "needs vitest"]
fn the_reporters_that_vitest_is_given_must_load() {
    const SETTINGS: &str = "vitest.config.mjs";
    verify_each(
        &[
            (SETTINGS, "export default { test: { reporters: ['default', 'junit'] } };\n"),
            ("own.mjs", "export default class {}\n"),
            ("shop.test.js", "it('opens', () => {});\n"),
        ],
        "vitest run --globals",
        &[
            ("names a missing one", &[Replace(SETTINGS, "'junit'", "'sonar-reporter'")], FAILED),
            ("names its own", &[Replace(SETTINGS, "'junit'", "['./own.mjs', {}]")], VERIFIED),
        ],
    );
}
