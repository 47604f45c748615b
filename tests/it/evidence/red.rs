//! Why each fixed test was red.

use serde_json::json;

use super::*;

/// Asserts that one test was fixed, what its line says, and whether it only lacked a name.
#[track_caller]
pub(super) fn assert_red(world: &World, command: &str, words: &[&str], lacks_a_name: bool) {
    world.configure("[checks]\nunpinned_budget = 0\n");
    let run = verify(world, command).ends("verified");
    let tests = &run.json()["tests"];
    let [id] = &tests["fixed"].as_array().unwrap()[..] else { panic!("expected one fixed test: {run}") };
    let line = tests["red"][id.as_str().unwrap()].as_str().unwrap();
    assert_mentions(line, words);
    assert_omits(line, &["\n", "\u{1b}", world.path("").to_str().unwrap()]);
    assert_eq!(tests["red_by_missing_name"], if lacks_a_name { json!([id]) } else { json!([]) }, "{line}");
}

#[test]
#[ignore = "takes long"]
fn unittest_tells_a_wrong_result_from_a_missing_name() {
    for (imports, body, words, lacks_a_name) in [
        ("import shop", "self.assertEqual(shop.total(), 90)", "AssertionError: 95 != 90", false),
        ("import shop", "with self.subTest(n=1): self.assertEqual(shop.total(), 90)", "95 != 90", false),
        ("import shop", "shop.coupon().upper()", "'NoneType' object has no attribute", false),
        ("import shop", "shop.tax()", "has no attribute 'tax'", true),
        ("from shop import tax", "tax()", "ImportError: cannot import name 'tax'", true),
        ("import shop", "shop.total(net=True)", "unexpected keyword", true),
    ] {
        let before = "def total(): return 95\ndef coupon(): return None\n";
        let after = "def total(net=False): return 90\ndef coupon(): return 'a'\ndef tax(): return 1\n";
        let old = unit_test("", "pass");
        let world = change(
            &[("shop.py", before), ("test_old.py", &old)],
            &[("shop.py", after), ("test_new.py", &unit_test(imports, body))],
        );
        assert_red(&world, TEST, &[words], lacks_a_name);
    }
}

#[test]
#[ignore = "takes long"]
fn cargo_quotes_both_values_or_the_compiler() {
    let before = crate_with(&[("src/lib.rs", "pub fn total() -> u32 {\n    95\n}\n")]);
    let after = "pub fn total() -> u32 {\n    90\n}\n\npub fn tax() {}\n";
    let test = |body| format!("#[test]\nfn it() {{\n    {body};\n}}\n");
    let wrong = change(&before, &[("src/lib.rs", after), ("tests/new.rs", &test("assert_eq!(shop::total(), 90)"))]);
    assert_red(&wrong, "cargo test", &["left: 95 right: 90"], false);
    assert_red(&wrong, "cargo test -- --nocapture", &["left: 95 right: 90"], false);
    let missing = change(&before, &[("src/lib.rs", after), ("tests/new.rs", &test("shop::tax()"))]);
    assert_red(&missing, "cargo test", &["E0425", "`tax`"], true);
    let documented = format!("/// ```\n/// assert_eq!(shop::total(), 90);\n/// ```\n{after}");
    assert_red(&change(&before, &[("src/lib.rs", &documented)]), "cargo test", &["left: 95 right: 90"], false);
}

#[test]
fn junit_xml_gives_its_message() {
    let script = r#"#!/bin/sh
grep -q 90 total.txt || failure='<failure type="org.example.Mismatch" message="wanted 90&#10;got 95">trace</failure>'
echo "<testsuite tests='1'><testcase classname='Shop' name='total'>$failure</testcase></testsuite>" >report.xml
[ -z "$failure" ]
"#;
    let before = [("check.sh", script), ("total.txt", "95\n"), (".gitignore", "*.xml\n")];
    assert_red(&change(&before, &[("total.txt", "90\n")]), "./check.sh", &["Mismatch: wanted 90 got 95"], false);
}

#[test]
fn a_runner_with_no_report_is_quoted_in_the_pull_request() {
    let check =
        "import discount_calculator as shop\nprint('starting')\nassert shop.DIWALI_DISCOUNT_RATE == 0.1, 'too low'\n";
    let world = World::shop_with(&[("check.py", check)]);
    world.model.script([fix()]);
    world.agent(&["task", TASK, "--test", "python3 check.py", "--yes", "--pr", "--json"]).ends("verified");
    assert_mentions(&pull_body(&world), &["`AssertionError: too low`"]);
}

#[test]
fn a_failure_stays_text_and_holds_no_secret() {
    let message = format!("`</details>` @all \\x1b[31m{KEY} {}", "long ".repeat(500));
    let test = unit_test(
        "import discount_calculator as shop",
        &format!("assert shop.DIWALI_DISCOUNT_RATE > .07, '{message}'"),
    );
    let world = World::shop_with(&[("test_more.py", &test)]);
    world.model.script([fix()]);
    let run = world.task(&["--pr"]).ends("verified");
    assert_omits(&(pull_body(&world) + &run.stdout), &[KEY, "\u{1b}"]);
    assert_matches(&pull_body(&world), r"(?m)fails: ``AssertionError: `</details>` @all .{150,200}…``$");
}
