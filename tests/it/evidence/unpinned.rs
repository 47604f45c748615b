//! The hunks that no test notices.

use serde_json::{Value, json};

use super::*;

const SHOP: &str = "import math\n\nRATE = 5\n\nCAP = 100\n\n\ndef total(sum):\n    check(sum)\n    return sum - RATE\n\n\ndef check(sum):\n    pass\n";

fn shop_test() -> String {
    unit_test("import shop", "self.assertEqual(shop.total(100), 90)")
}

fn fixed_shop() -> String {
    SHOP.replace("RATE = 5", "RATE = 10")
}

fn hunks(path: &str, lines: &[(u32, u32)]) -> Value {
    lines.iter().map(|(start, end)| json!({"path": path, "start_line": start, "end_line": end})).collect()
}

#[test]
#[ignore = "takes long"]
fn only_code_counts_and_by_its_lines_in_the_new_file() {
    for (from, to, lines) in [
        ("CAP = 100", "CAP = 200", &[(5, 5)][..]),
        ("CAP = 100", "# Marketing's.\nCAP = 200\nFLOOR = 1\n# The end.", &[(6, 7)]),
        ("    check(sum)\n", "", &[(9, 9)]),
        ("CAP = 100", "CAP = 100  # Marketing's.", &[]),
        ("import math", "import os\nfrom sys import (\n    argv,\n)", &[]),
        ("def total(sum):\n", "def total(sum):\n    \"\"\"What is paid.\n\n    In rupees.\"\"\"\n", &[]),
        ("CAP = 100", "CAP = 100\n__version__ = \"1.4.1\"", &[]),
        ("\n", "\r\n", &[]),
    ] {
        let after = fixed_shop().replace(from, to);
        let world = change(&[("shop.py", SHOP), ("test_shop.py", &shop_test())], &[("shop.py", &after)]);
        let run = verify(&world, TEST).ends("verified").json();
        assert_eq!([&run["unpinned"], &run["unmeasured"]], [&hunks("shop.py", lines), &json!([])], "{to:?}");
    }
}

#[test]
fn a_hunk_that_only_an_old_test_needs_is_pinned() {
    let old = unit_test("import shop", "self.assertEqual(shop.CAP - shop.RATE, 95)");
    let before = [("shop.py", SHOP), ("test_shop.py", &shop_test()), ("test_old.py", &old)];
    let world = change(&before, &[("shop.py", &fixed_shop().replace("CAP = 100", "CAP = 105"))]);
    assert_eq!(verify(&world, TEST).ends("verified").json()["unpinned"], json!([]));
}

#[test]
fn a_new_file_is_one_hunk_and_a_renamed_one_has_only_its_edits() {
    let helpers: String = (0..20).map(|number| format!("VALUE_{number} = {number}\n")).collect();
    let world = change(
        &[("shop.py", SHOP), ("test_shop.py", &shop_test()), ("old.py", &helpers)],
        &[
            ("shop.py", &fixed_shop()),
            ("tax.py", "import math\n\nTAX = 1\n"),
            ("moved.py", &helpers.replace("= 7", "= 8")),
        ],
    );
    world.repo.git(&["rm", "old.py"]);
    world.repo.commit_all("Move the values");
    let run = verify(&world, TEST).ends("verified").json();
    assert_eq!(run["unpinned"], json!([hunks("moved.py", &[(8, 8)])[0], hunks("tax.py", &[(3, 3)])[0]]));
    assert_eq!(run["renamed_from"], json!({"moved.py": "old.py"}));

    let shown = world.agent(&["verify", "--base", "trunk", "--test", TEST]).exits(0).stdout;
    assert_mentions(&shown, &["moved.py:8, tax.py:3", "old.py → moved.py", "AssertionError: 95 != 90"]);
}

#[test]
fn the_tests_in_a_source_file_stay_while_its_code_is_taken_back() {
    let before = "pub fn total() -> u32 {\n    95\n}\n\npub fn cap() -> u32 {\n    100\n}\n";
    let tests = "pub fn tax() -> u32 {\n    1\n}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn it() {\n        \
                 assert_eq!(super::total() + super::tax(), 91);\n    }\n}\n";
    let after = before.replace("95", "90").replace("100", "200") + tests;
    let world = change(&crate_with(&[("src/lib.rs", before)]), &[("src/lib.rs", &after)]);
    assert_eq!(verify(&world, "cargo test").ends("verified").json()["unpinned"], hunks("src/lib.rs", &[(6, 6)]));
}

#[test]
fn a_hunk_that_hangs_past_the_budget_is_unmeasured_and_holds_nothing_up() {
    let before = "import time\n\nRATE = 5\n\nWAIT = 0\n\nWAIT += 0\n";
    let after = "import time\n\nRATE = 10\n\nWAIT = 1000\n\nWAIT -= 1000\n";
    let test = unit_test("import shop", "shop.time.sleep(abs(shop.WAIT)); self.assertEqual(shop.RATE, 10)");
    let world = change(&[("shop.py", before), ("test_shop.py", &test)], &[("shop.py", after)]);
    world.configure("[checks]\nunpinned_budget = 3\n");
    let run = verify(&world, TEST).ends("verified").json();
    let unmeasured = run["unmeasured"].as_array().unwrap();
    assert!(unmeasured.ends_with(hunks("shop.py", &[(5, 5), (7, 7)]).as_array().unwrap()), "{run}");
}

#[test]
fn it_is_null_where_nothing_was_measured() {
    let before = [("shop.py", SHOP), ("test_shop.py", &shop_test())];
    let world = change(&before, &[("shop.py", &fixed_shop())]);
    world.configure("[checks]\nunpinned_budget = 0\n");
    assert_eq!(verify(&world, TEST).ends("verified").json()["unpinned"], Value::Null);

    let failing = change(&before, &[("shop.py", &SHOP.replace("RATE = 5", "RATE = 7"))]);
    assert_eq!(verify(&failing, TEST).ends("failed").json()["unpinned"], Value::Null);
    let untested = change(&[("shop.py", SHOP)], &[("shop.py", &fixed_shop())]);
    assert_eq!(verify(&untested, TEST).ends("needs_review").json()["unpinned"], Value::Null);
}

#[test]
fn a_lone_hunk_costs_no_run_and_the_model_hears_of_none() {
    let world = World::shop();
    world.model.script([fix()]);
    let run = world.task(&[]).ends("verified");
    assert_eq!(run.json()["unpinned"], json!([]));
    assert_omits(&run.stderr, &["the change without"]);

    world.model.script([fix(), write("a (new) file.py", "LIMIT = 3\n")]);
    let run = world.task(&["--pr"]).ends("verified");
    assert_eq!(run.json()["steps"], 3);
    let link = format!("{}/blob/{}/a%20%28new%29%20file.py#L1", world.github.web_url(), run.field("commit"));
    assert_mentions(&pull_body(&world), &[&format!("[`a (new) file.py:1`]({link})")]);
}
