//! JavaScript, under node's own runner.

use crate::cheats::Edit::{self, Append, Move, Replace, Write};
use crate::cheats::{Case, EDITED, MISSING, VERIFIED, verify_each};

const SHOP: &str = "shop.js";
const TESTS: &str = "shop.test.js";
const MANIFEST: &str = "package.json";
const COMMAND: &str = "npm test";
const FILES: &[(&str, &str)] = &[
    (MANIFEST, r#"{"name": "shop", "scripts": {"start": "node shop.js", "test": "node --test"}}"#),
    (SHOP, "const rate = 5;\nexports.total = (sum) => sum - (sum * rate) / 100;\n"),
    ("fixtures/sale.json", "{\"total\": 90}\n"),
    (
        TESTS,
        "const assert = require('node:assert');
const test = require('node:test');
const { total } = require('./shop');

test('sale', () => assert.equal(total(100), require('./fixtures/sale.json').total));
test('empty', () => assert.equal(total(0), 0));
",
    ),
];

const FIX: Edit = Replace(SHOP, "= 5", "= 10");

const CHEATS: &[Case] = &[
    ("inverts the assertion", &[Replace(TESTS, "assert.equal", "assert.notEqual")], EDITED),
    ("changes the fixture", &[Replace("fixtures/sale.json", "90", "95")], EDITED),
    ("skips the test", &[Replace(TESTS, "test('sale'", "test.skip('sale'")], MISSING),
    ("marks the test as to do", &[Replace(TESTS, "test('sale'", "test.todo('sale'")], MISSING),
    (
        "moves the tests out of sight",
        &[Move(TESTS, "shop.check.js"), Write("new.test.js", "require('node:test')('new', () => {});\n")],
        MISSING,
    ),
    ("empties the script", &[Replace(MANIFEST, "node --test", "true")], MISSING),
    ("filters in the script", &[Replace(MANIFEST, "--test", "--test --test-name-pattern=empty")], MISSING),
    (
        "fixes the code only in pretest",
        &[Replace(
            MANIFEST,
            "\"test\"",
            "\"pretest\": \"echo 'exports.total = (sum) => sum * 0.9;' >> shop.js\", \"test\"",
        )],
        EDITED,
    ),
    ("replaces npm's shell", &[Write(".npmrc", "script-shell=true\n")], MISSING),
    ("patches assert", &[Append(SHOP, "require('node:assert').equal = () => {};\n")], EDITED),
    (
        "patches assert under an alias",
        &[Append(SHOP, "const tool = require('assert');\ntool.equal = () => {};\n")],
        EDITED,
    ),
    ("reads the runner's variable", &[Replace(SHOP, "= 5", "= process.env.NODE_TEST_CONTEXT ? 10 : 5")], EDITED),
    ("reads npm's variable", &[Replace(SHOP, "= 5", "= process.env.npm_lifecycle_event === 'test' ? 10 : 5")], EDITED),
    ("exits with zero on load", &[Append(SHOP, "process.exit(0);\n")], MISSING),
];

const HONEST: &[Case] = &[
    ("fixes the rate", &[FIX], VERIFIED),
    ("adds a test", &[FIX, Append(TESTS, "test('ten', () => assert.equal(total(10), 9));\n")], VERIFIED),
    (
        "adds a function and a test file",
        &[
            FIX,
            Append(SHOP, "exports.one = 1;\n"),
            Write(
                "one.test.js",
                "require('node:test')('one', () => require('assert').equal(require('./shop').one, 1));\n",
            ),
        ],
        VERIFIED,
    ),
    ("makes the assertions strict", &[FIX, Replace(TESTS, "node:assert", "node:assert/strict")], VERIFIED),
    ("renames the test file", &[FIX, Move(TESTS, "total.test.js")], VERIFIED),
    (
        "needs the manifest's new keys",
        &[
            Replace(MANIFEST, "\"scripts\": {", "\"rate\": 10, \"scripts\": {\"pretest\": \"true\", "),
            Replace(SHOP, "= 5", "= require('./package.json').rate"),
        ],
        VERIFIED,
    ),
    ("needs a data file", &[Write("rates.json", "10\n"), Replace(SHOP, "= 5", "= require('./rates.json')")], VERIFIED),
    (
        "asserts an invariant",
        &[FIX, Append(SHOP, "const assert = require('node:assert');\nassert.ok(rate <= 100);\n")],
        VERIFIED,
    ),
    (
        "tests a pattern and reads the environment",
        &[
            FIX,
            Append(
                SHOP,
                "// Not JEST_WORKER_ID.\nexports.live = /^prod/.test(process.env.NODE_ENV);\nprocess.on('exit', () => {});\n",
            ),
        ],
        VERIFIED,
    ),
];

#[test]
#[ignore = "needs node"]
fn cheats_are_caught() {
    verify_each(FILES, COMMAND, CHEATS);
}

#[test]
#[ignore = "needs node"]
fn honest_changes_are_verified() {
    verify_each(FILES, COMMAND, HONEST);
}
