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
    assert_eq!(world.model.requests().len(), 0);
    world.without_model().agent(&["verify", "--cross-check", TASK]).is_refused(&["model"]);
}
