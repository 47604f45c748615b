//! Reasons and hunks under the runners that the first tier lacks.

use super::red::assert_red;
use super::*;
use crate::real::program;

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    program("pytest");
    for (test, words, lacks_a_name) in [
        ("import shop\ndef test_it(): assert shop.total() == 90\n", "assert 95 == 90", false),
        ("import shop\ndef test_it(): assert 1 / (95 - shop.total())\n", "ZeroDivisionError", false),
        ("from shop import tax\ndef test_it(): tax()\n", "ImportError: cannot import name 'tax'", true),
    ] {
        let before = [("shop.py", "def total(): return 95\n"), ("test_old.py", "def test_old(): pass\n")];
        let after = [("shop.py", "def total(): return 90\ndef tax(): pass\n"), ("test_new.py", test)];
        let world = change(&before, &after);
        assert_red(&world, "pytest", &[words], lacks_a_name);
        assert_red(&world, "pytest -q --tb=native", &[words], lacks_a_name);
    }
}

#[test]
#[ignore = "needs node, jest, mocha and vitest"]
fn javascript() {
    for (command, prelude) in [
        ("node --test", "const it = require('node:test');\n"),
        ("jest", ""),
        ("mocha '*.test.js'", ""),
        ("vitest run --globals", ""),
    ] {
        program(command.split(' ').next().unwrap());
        let old = format!("{prelude}it('old', () => {{}});\n");
        let before = [("package.json", "{}"), ("shop.js", "exports.total = 95;\n"), ("old.test.js", &old)];
        for (test, words, lacks_a_name) in [
            ("it('a', () => require('assert').strictEqual(require('./shop.js').total, 90));", &["95", "90"][..], false),
            ("it('a', () => { require('./shop.js').tax(); });", &["tax is not a function"], true),
            ("require('./vat.js');\nit('a', () => {});", &["Cannot find module './vat.js'"], true),
        ] {
            let test = format!("{prelude}{test}\n");
            let after =
                [("shop.js", "exports.total = 90;\nexports.tax = () => 1;\n"), ("vat.js", ""), ("new.test.js", &test)];
            assert_red(&change(&before, &after), command, words, lacks_a_name);
        }
    }
}

mod slow {
    use super::*;
    use crate::real::with_registries;
    use serde_json::json;

    fn go_test(body: &str) -> String {
        format!("package shop\n\nimport \"testing\"\n\nfunc TestIt(t *testing.T) {{\n\t{body}\n}}\n")
    }

    const GO: [(&str, &str); 2] =
        [("go.mod", "module shop\n\ngo 1.21\n"), ("shop.go", "package shop\n\nvar Total = 95\n")];

    #[test]
    #[ignore = "needs go"]
    fn go() {
        program("go");
        for (body, words, lacks_a_name) in [
            ("t.Log(\"starting\")\n\tif Total != 90 { t.Errorf(\"got %d\", Total) }", "shop_test.go:7: got 95", false),
            ("_ = 1 / (95 - Total)", "panic: runtime error: integer divide by zero", false),
            ("_ = Tax", "undefined: Tax", true),
        ] {
            let after = [("shop.go", "package shop\n\nvar Total, Tax = 90, 1\n"), ("shop_test.go", &go_test(body))];
            assert_red(&change(&GO, &after), "go test ./...", &[words], lacks_a_name);
        }
    }

    #[test]
    #[ignore = "needs go"]
    fn a_go_hunk_is_taken_back_with_the_import_that_only_it_uses() {
        program("go");
        let test = go_test("if Total != 90 { t.Fail() }");
        let after = [
            ("shop.go", "package shop\n\nvar Total = 90\n"),
            ("label.go", "package shop\n\nimport \"fmt\"\n\nfunc Label() string { return fmt.Sprint(Total) }\n"),
            ("shop_test.go", &test),
        ];
        let run = verify(&change(&GO, &after), "go test ./...").ends("verified").json();
        assert_eq!(run["unpinned"], json!([{"path": "label.go", "start_line": 5, "end_line": 5}]));
    }

    #[test]
    #[ignore = "needs cargo-nextest"]
    fn nextest() {
        program("cargo-nextest");
        let test = "#[test]\nfn it() {\n    assert_eq!(shop::TOTAL, 90);\n}\n";
        let before = crate_with(&[("src/lib.rs", "pub const TOTAL: u32 = 95;\n"), ("tests/till.rs", test)]);
        let world = change(&before, &[("src/lib.rs", "pub const TOTAL: u32 = 90;\n")]);
        assert_red(&world, "cargo nextest run", &["left: 95 right: 90"], false);
    }

    #[test]
    #[ignore = "needs mvn"]
    fn maven() {
        program("mvn");
        let pom = &*maven::pom("shop", maven::WITH_JUNIT);
        let test = |name, body| format!("public class {name} {{ @org.junit.Test public void it() {{ {body} }} }}\n");
        let source = "src/main/java/Shop.java";
        for (body, words, lacks_a_name) in [
            ("org.junit.Assert.assertEquals(90, Shop.total);", &["expected:<90> but was:<95>"][..], false),
            ("int tax = Shop.tax;", &["cannot find symbol", "variable tax"], true),
        ] {
            let before = [
                ("pom.xml", pom),
                (".gitignore", "target/\n"),
                (source, "class Shop { static int total = 95; }\n"),
                ("src/test/java/OldTest.java", &test("OldTest", "")),
            ];
            let after = [
                (source, "class Shop { static int total = 90, tax; }\n"),
                ("src/test/java/NewTest.java", &test("NewTest", body)),
            ];
            assert_red(&with_registries(change(&before, &after)), "mvn -B test", words, lacks_a_name);
        }
    }
}
