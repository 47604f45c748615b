//! Tests that a fresh context writes from the task alone.

use serde_json::{Value, json};

use super::*;

const BLIND: &str = "test_blind.Case.test_it";

fn blind_test(body: &str) -> Reply {
    write("test_blind.py", &unit_test("import discount_calculator as shop", body))
}

fn wants_a_tenth() -> Reply {
    blind_test("self.assertEqual(shop.DIWALI_DISCOUNT_RATE, 0.1)")
}

/// It passes the shop's tests, and leaves the rate as it was.
fn fitted() -> Reply {
    edit(CALCULATOR, "DIWALI_DISCOUNT_RATE = 0.05\n", "DIWALI_DISCOUNT_RATE = 0.100001\n")
}

fn written() -> Reply {
    say("I added a test.")
}

fn verify_claim(world: &World, flags: &[&str]) -> Run {
    world.agent(&[&["verify", "--base", "trunk", "--test", TEST, "--cross-check", TASK, "--json"], flags].concat())
}

fn fixed_branch() -> World {
    let world = World::shop();
    commit_change(&world, &[(CALCULATOR, &format!("# Marker of the change.\n{}", fixed_calculator()))]);
    world
}

#[test]
fn the_working_model_hears_of_a_dispute_and_may_mend_it() {
    let world = World::shop();
    let mend = set_rate("0.100001", "0.10");
    world.model.script([
        fitted(),
        say("Raise the rate"),
        wants_a_tenth(),
        written(),
        mend,
        say("Make the rate a tenth"),
    ]);
    let run = world.task(&["--cross-check", "--pr"]).ends("verified");

    assert_mentions(&world.model.steps()[4]["messages"].to_string(), &["0.100001 != 0.1", "+class Case"]);
    assert_eq!(world.changed(&run), [CALCULATOR]);
    let result = run.json();
    assert_eq!(json!([result["cross_check"]["tests"], result["steps"]]), json!([[BLIND], 4]));
    assert_eq!((world.model.steps().len(), &result["usage"]["input_tokens"]), (6, &json!(600)));
    assert_eq!(world.github.only_pull()["title"], "Make the rate a tenth");
    assert_mentions(&pull_body(&world), &["cross-check that saw only the task wrote 1 test"]);
}

#[test]
fn a_dispute_that_stays_is_a_draft_that_shows_the_test() {
    let world = World::shop();
    world.model.script([fitted(), say("Raise the rate"), wants_a_tenth(), written(), say("Raise the rate")]);
    let run = world.task(&["--cross-check", "--pr"]).ends("needs_review");

    assert_eq!(json!([run.json()["reasons"], world.github.only_pull()["draft"]]), json!([["disputed"], true]));
    assert_eq!((world.model.steps().len(), world.changed(&run)), (5, vec![CALCULATOR.into()]));
    world.assert_snapshot("body_disputed", &pull_body(&world));

    let journal = format!("replay:{}", world.journal(&run).display());
    assert_eq!(
        world.task(&["--cross-check", "--model", &journal]).ends("needs_review").json()["reasons"][0],
        "disputed"
    );
    assert_mentions(
        &world.agent(&["runs", "show", &run.field("run")]).exits(0).stdout,
        &["cross-check: write_file", BLIND],
    );
    let page = world.path("run.html");
    world.agent(&["runs", "show", &run.field("run"), "--html", page.to_str().unwrap()]).exits(0);
    assert_mentions(&std::fs::read_to_string(page).unwrap(), &["Cross-check", "0.100001 != 0.1"]);
}

#[test]
fn nothing_in_its_reach_shows_the_change() {
    let world = fixed_branch();
    world.repo.git(&["tag", "marker-of-the-tag"]);
    verify(&world, TEST).ends("verified");
    let look =
        "git log --all --stat; git tag; git cat-file --batch-all-objects --batch | grep -a -e 'of the change' -e 0.05";
    let everywhere = format!(
        "grep -rs 'of the change' {}; git --git-dir={}/.git show change",
        world.path("").display(),
        world.repo.path.display()
    );
    world.model.script([
        shell(look),
        shell(&everywhere),
        call("search_code", json!({"query": "Marker"})),
        wants_a_tenth(),
    ]);
    verify_claim(&world, &[]).ends("verified");

    assert_mentions(&world.model.told(0), &["Open the shop", "DIWALI_DISCOUNT_RATE = 0.05"]);
    assert_omits(&world.model.everything_sent(), &["Marker of the change", "marker-of-the-tag", "Change the shop"]);
    assert_eq!(world.agent(&["runs", "--json"]).json()["runs"], json!([]));
}

#[test]
fn it_sees_neither_the_working_models_words_nor_its_tests() {
    let world = World::shop();
    let own_test = write("test_own.py", &unit_test("", "self.assertTrue('marker of the test')"));
    let look = shell("ls; git cat-file --batch-all-objects --batch | grep -a 'of the test'");
    world.model.script([together([fix(), own_test]), say("Marker of the words"), look, wants_a_tenth(), written()]);
    world.task(&["--cross-check"]).ends("verified");
    assert_omits(
        &json!(world.model.steps()[2..]).to_string(),
        &["marker of the test", "Marker of the words", "test_own"],
    );
}

#[test]
#[ignore = "takes long"]
fn only_tests_that_run_and_fail_on_the_base_count() {
    let breaks_the_code = set_rate("0.05", "0.30");
    for (reply, why) in [
        (say("There is nothing to test."), "it wrote no test"),
        (breaks_the_code, "it wrote no test"),
        (blind_test("self.assertEqual(shop.DIWALI_DISCOUNT_RATE, 0.05)"), "runs and fails on the base"),
        (write("test_blind.py", &unit_test("import no_such_module", "self.fail()")), "runs and fails on the base"),
        (blind_test("self.skipTest('later')"), "runs and fails on the base"),
    ] {
        let world = fixed_branch();
        world.model.script([reply]);
        let found = &verify_claim(&world, &[]).ends("verified").json()["cross_check"];
        assert_mentions(found["why_none"].as_str().unwrap(), &[why]);
        assert_eq!(found["tests"], json!([]));
    }
}

#[test]
fn it_may_add_to_a_test_file_that_the_change_edits_too() {
    let with_test = |name: &str, body: &str| {
        format!(
            "{}\n\nclass {name}(unittest.TestCase):\n    def test_it(self):\n        {body}\n",
            shop_file("test_suite.py")
        )
    };
    let world = World::shop();
    commit_change(&world, &[(CALCULATOR, &fixed_calculator()), ("test_suite.py", &with_test("Own", "pass"))]);
    world.model.script([write("test_suite.py", &with_test("Blind", "self.fail('never')"))]);
    let run = verify_claim(&world, &[]).ends("needs_review").json();
    assert_eq!(run["cross_check"]["disputed"], json!({"test_suite.Blind.test_it": "AssertionError: never"}));
}

#[test]
fn what_the_change_outdates_on_purpose_disputes_nothing() {
    let old = |name: &str| unit_test(&format!("from shop import {name}"), "pass");
    let before = [("shop.py", "total = 95\nold = 1\n"), ("test_old.py", &old("old"))];
    let after = [("shop.py", "total = 90\nnew = 1\n"), ("test_old.py", &old("new"))];
    let claim =
        "\n\nclass Blind(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(shop.total, 90)\n";

    let world = change(&before, &after);
    world.model.script([write("test_blind.py", &format!("import unittest\nimport shop{claim}"))]);
    let found = &verify_claim(&world, &["--allow-test-edits"]).ends("verified").json()["cross_check"];
    assert_eq!(found["tests"], json!(["test_blind.Blind.test_it"]));

    world.model.script([write("test_old.py", &format!("import shop\n{}{claim}", old("old")))]);
    let found = &verify_claim(&world, &["--allow-test-edits"]).ends("verified").json()["cross_check"];
    assert_eq!(
        json!([found["not_run"], found["why_none"]]),
        json!([["test_old.Blind.test_it"], "none of its tests runs with the change"])
    );
}

#[test]
fn a_name_that_the_change_takes_from_its_tests_is_a_dispute() {
    let before = [("shop.py", "total = 95\nold = 1\n"), ("test_old.py", &unit_test("", "pass"))];
    let world = change(&before, &[("shop.py", "total = 90\n")]);
    world
        .model
        .script([write("test_blind.py", &unit_test("from shop import old, total", "self.assertEqual(total, 90)"))]);
    let run = verify_claim(&world, &[]).ends("needs_review").json();
    assert_mentions(run["cross_check"]["disputed"][BLIND].as_str().unwrap(), &["cannot import name 'old'"]);
}

#[test]
fn a_time_limit_ends_it_and_keeps_the_proved_change() {
    let world = World::shop();
    world.model.script([fix(), say("Raise the rate"), blind_test("__import__('time').sleep(1000)"), written()]);
    let run = world.task(&["--cross-check", "--max-time", "20"]).ends("verified");
    assert_eq!(run.json()["cross_check"]["why_none"], "the time limit was reached");
    assert_eq!(world.changed(&run), [CALCULATOR]);
}

#[test]
#[ignore = "takes long"]
fn a_follow_up_leaves_a_dispute_in_sight() {
    let world = World::shop();
    world.github.add_issue(7, "Wrong total", TASK);
    let quotes_a_mark = blind_test("self.assertEqual(shop.DIWALI_DISCOUNT_RATE, 0.1, '<!-- agent:end of proof -->')");
    world.model.script([fitted(), say("Raise the rate"), quotes_a_mark, written(), say("Raise the rate")]);
    world.task(&["--cross-check", "--issue", "7", "--pr"]).ends("needs_review");
    for name in ["NOTES.md", "MORE.md"] {
        world.model.script([write(name, "A note.\n")]);
        world.task(&["--issue", "7", "--pr"]).ends("needs_review");
        let body = pull_body(&world);
        for once in ["#### The disputed tests", "+class Case", "and the checks</summary>"] {
            assert_eq!(body.matches(once).count(), 1, "{once} in {body}");
        }
        assert_eq!(world.github.only_pull()["draft"], true);
    }
}

#[test]
fn a_runner_with_no_report_is_held_to_its_exit_code() {
    let check = |claim| format!("import shop\nassert {claim}\n");
    let before = [("shop.py", "TOTAL = 95\n"), ("tests/check.py", &check("shop.TOTAL"))];
    for (total, status) in [("TOTAL = 90\n", "verified"), ("TOTAL = 91\n", "needs_review")] {
        let world = change(&before, &[("shop.py", total)]);
        world.model.script([write("tests/check.py", &check("shop.TOTAL == 90"))]);
        let command = "PYTHONPATH=. python3 tests/check.py";
        let run = world.agent(&["verify", "--base", "trunk", "--test", command, "--cross-check", TASK, "--json"]);
        assert_eq!(run.ends(status).json()["cross_check"]["tests"], json!(["tests/check.py"]));
    }
}

#[test]
fn its_cost_counts_against_the_limit() {
    let world = World::shop();
    world.configure("[models.\"compat:scripted\"]\ninput = 10000.0\noutput = 0.0\n");
    world.model.script([fix(), say("Raise the rate"), read(CALCULATOR), wants_a_tenth()]);
    let run = world.task(&["--cross-check", "--max-cost", "2.5", "--pr"]).ends("verified").json();
    assert_eq!((world.model.steps().len(), &run["usage"]["cost_usd"]), (3, &json!(3.0)));
    assert_mentions(&pull_body(&world), &["cross-check yielded nothing: the cost limit was reached"]);
}

#[test]
fn an_outage_keeps_the_work_and_the_cross_check_goes_on_where_it_was() {
    let world = World::shop();
    world.model.script([fix(), say("Raise the rate"), wants_a_tenth(), http_error(401, "invalid_api_key")]);
    assert_eq!(world.task(&["--cross-check"]).ends("error").json()["files"], json!([CALCULATOR]));

    world.model.script([written()]);
    let run = world.resume(&[]).ends("verified");
    assert_eq!((world.changed(&run), &run.json()["cross_check"]["tests"]), (vec![CALCULATOR.into()], &json!([BLIND])));
    assert_eq!(world.model.steps().len(), 5);
}

#[test]
fn it_needs_no_approval_but_keeps_to_the_command_rules() {
    let world = fixed_branch();
    world.configure("[commands]\nask = ['touch *']\n[approval]\nhook = 'false'\n");
    world.model.script([shell("touch asked"), wants_a_tenth()]);
    assert_eq!(verify_claim(&world, &[]).ends("verified").json()["cross_check"]["tests"], json!([BLIND]));
    assert_mentions(&world.model.told(0), &["denies"]);
}

#[test]
fn a_change_that_fails_is_not_cross_checked_and_wrong_usage_is_refused() {
    let world = World::shop();
    commit_change(&world, &[(ORDERS, "")]);
    assert_eq!(verify_claim(&world, &[]).ends("failed").json()["cross_check"], Value::Null);
    world.agent(&["verify", "--cross-check", " "]).is_refused(&["--cross-check", "empty"]);
    world.agent(&["apply", "-", "--cross-check"]).is_refused(&["--cross-check"]);
    let diff = world.put_outside("a.diff", "--- /dev/null\n+++ b/NOTES.md\n@@ -0,0 +1 @@\n+A note.\n");
    world.agent(&["apply", &diff, "--json"]).ends("waiting");
    world.agent(&["resume", "--yes", "--cross-check"]).is_refused(&["task in words"]);
    assert_eq!(world.model.requests().len(), 0);
    world.without_model().agent(&["verify", "--cross-check", TASK]).is_refused(&["model"]);
}
