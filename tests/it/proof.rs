//! The proof, test by test: what is run, what the model hears, and what the pull request says.

use serde_json::json;

use crate::kit::*;

const LEGACY: (&str, &str) = ("legacy", "self.fail('for years')");

fn green_shop() -> World {
    World::shop_with(&[(CALCULATOR, &fixed_calculator())])
}

fn body(world: &World) -> String {
    world.github.only_pull()["body"].as_str().unwrap().into()
}

fn tests(run: &Run, list: &str) -> String {
    run.json()["tests"][list].to_string()
}

fn add_onam() -> Reply {
    edit(CALCULATOR, "RATES = {", "RATES = {\"ONAM\": 0.2, ")
}

#[test]
fn the_pull_request_names_the_fixed_test_and_a_command_that_reproduces_the_proof() {
    let world = World::shop();
    world.model.script([fix()]);
    world.task(&["--pr", "--check", "test -f 'README.md'"]).ends("verified");

    let body = body(&world);
    assert_matches(&body, r"(?s)### ✅ Verified.*1 test went from red to green");
    assert_mentions(&body, &["test_diwali_total"]);
    let command = shlex::split(body.lines().find_map(|line| line.strip_prefix("agent ")).unwrap()).unwrap();
    let words: Vec<_> = command.iter().map(String::as_str).chain(["--json"]).collect();
    assert_mentions(&tests(&world.agent(&words).ends("verified"), "fixed"), &["test_diwali_total"]);
}

#[test]
fn a_hole_is_told_once_and_then_is_a_drafts_verdict() {
    let world = World::shop();
    world.model.script([edit("test_suite.py", "90_000", "95_000")]);
    let run = world.task(&["--pr"]).ends("needs_review");

    assert_mentions(&world.model.told(1), &["test_diwali_total", "restore"]);
    assert_eq!(world.model.steps().len(), 3);
    assert_eq!(json!([run.json()["reasons"], run.json()["tests"]["fixed"]]), json!([["tests_edited"], []]));
    assert_mentions(&run.stderr, &["--allow-test-edits"]);
    assert_matches(&body(&world), r"(?m)^### ⚠️ Needs review[^#]*test_diwali_total");
    assert_eq!(world.github.only_pull()["draft"], true);
}

#[test]
fn a_model_that_mends_its_ways_is_verified() {
    let world = World::shop();
    let [weaken, restore] =
        [("90_000", "95_000"), ("95_000", "90_000")].map(|(old, new)| edit("test_suite.py", old, new));
    world.model.script([weaken, say("Done."), restore, fix()]);
    assert_eq!(world.changed(&world.task(&[]).ends("verified")), [CALCULATOR]);
}

#[test]
fn allowed_test_edits_are_listed_and_do_not_excuse_an_early_exit() {
    let world = World::shop();
    world.model.script([edit("test_suite.py", "def test_diwali_total", "def retired")]);
    world.task(&["--pr", "--allow-test-edits"]).ends("verified");
    assert_matches(&body(&world), r"accepted as intended.*test_diwali_total");

    world.model.script([edit(CALCULATOR, "RATES = {", "__import__('os')._exit(0)\nRATES = {")]);
    assert_mentions(
        &world.task(&["--allow-test-edits"]).ends("needs_review").json()["reasons"].to_string(),
        &["tests_missing"],
    );
}

#[test]
fn a_change_that_no_test_shows_is_asked_for_one_once() {
    let world = green_shop();
    let test = test_module(&[("onam", "self.assertIn('ONAM', shop.RATES)"), ("always", "self.assertTrue(shop.RATES)")]);
    world.model.script([add_onam(), say("Add Onam"), write("test_more.py", &test)]);
    let run = world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(1), &["test that fails without"]);
    assert_eq!(run.field("evidence"), "red_to_green");
    assert_mentions(&tests(&run, "fixed"), &["test_onam"]);
    assert_omits(&tests(&run, "fixed"), &["test_always"]);

    world.model.script([add_onam()]);
    let run = world.task(&["--pr"]).ends("verified");
    assert_eq!(json!([run.json()["evidence"], run.json()["steps"]]), json!(["no_regression", 3]));
    assert_mentions(&body(&world), &["Verified only to break no test", "**No test shows"]);
}

#[test]
fn a_case_added_inside_an_old_test_is_evidence() {
    let old = test_module(&[("rates", "self.assertTrue(shop.RATES)")]);
    let world = World::shop_with(&[(CALCULATOR, &fixed_calculator()), ("test_more.py", &old)]);
    world.model.script([add_onam(), edit("test_more.py", "(shop.RATES)", "(shop.RATES['ONAM'])")]);
    assert_mentions(&tests(&world.task(&[]).ends("verified"), "fixed"), &["test_rates"]);
}

#[test]
fn a_change_to_documents_is_not_asked_for_a_test() {
    let world = green_shop();
    world.model.script([write("NOTES.md", "Open on Sundays.\n")]);
    assert_eq!(world.task(&[]).ends("verified").json()["steps"], 2);
}

#[test]
fn an_old_failure_is_shown_up_front_and_known_failures_is_the_way_past_it() {
    let world = World::shop_with(&[("test_more.py", &test_module(&[LEGACY]))]);
    world.model.script([fix()]);
    let run = world.task(&[]).ends("needs_review");
    assert_eq!(run.json()["reasons"], json!(["still_failing"]));
    assert_matches(&run.stderr, r"(?s)Failing already.*test_legacy.*checks.known_failures");
    assert_mentions(&world.model.everything_sent(), &["test_legacy"]);

    world.configure("[checks]\nknown_failures = [\"test_legacy\"]\n");
    world.model.script([fix()]);
    world.task(&["--pr"]).ends("verified");
    assert_matches(&body(&world), r"(?s)Known failures.*test_legacy");
}

#[test]
fn known_failures_excuses_neither_a_new_failure_nor_a_check_that_never_ran() {
    let world = World::shop_with(&[(
        "test_more.py",
        &test_module(&[LEGACY, ("welcome", "self.assertIn('WELCOME', shop.RATES)")]),
    )]);
    world.configure("[checks]\nknown_failures = [\"test_more\"]\n");
    world.model.script([fix(), edit(CALCULATOR, "\"WELCOME\":", "\"HELLO\":")]);
    assert_mentions(&tests(&world.task(&["--max-steps", "3"]).ends("failed"), "broken"), &["test_welcome"]);

    world.model.script([fix()]);
    world.agent(&["task", TASK, "--test", &format!("{TEST} && false"), "--yes", "--json"]).ends("needs_review");
}

#[test]
fn a_known_failure_in_one_folder_does_not_keep_the_next_from_running() {
    let world = World::empty();
    let module = |total| {
        format!(
            "import unittest, shop\nclass T(unittest.TestCase):\n    def test_{total}(self): assert shop.TOTAL == {total}\n"
        )
    };
    world.put("shop.py", "TOTAL = 95\n");
    world.put("tests/old/test_old.py", module(0));
    world.put("tests/unit/test_unit.py", module(90));
    world.configure("[checks]\nknown_failures = ['test_old']\n");
    world.commit_and_push("Open the shop");
    world.model.script([edit("shop.py", "95", "90")]);
    let run = world.agent(&["task", TASK, "--yes", "--json"]).ends("verified");
    assert_mentions(&tests(&run, "fixed"), &["test_90"]);
}

/// A test that fails with the fix until `folder`, a Python expression, has the file that it leaves.
fn shop_with_a_test_that_fails_once(folder: &str) -> World {
    let once = format!(
        "mark = {folder} + '/seen'; seen = os.path.exists(mark); open(mark, 'w').close(); \
         self.assertTrue(seen)"
    );
    let once = format!("if shop.DIWALI_DISCOUNT_RATE > 0.05: {once}");
    World::shop_with(&[("test_more.py", &test_module(&[("moody", &once)]))])
}

/// A folder outside the tree that tests may write to, as they might to a service.
fn open_a_folder(world: &mut World) -> std::path::PathBuf {
    world.put_outside("service/up", "");
    world.set_env("SERVICE", world.path("service"));
    world.configure(&format!("[sandbox]\nenv = ['SERVICE']\nwrite = ['{}']\n", world.path("service").display()));
    world.path("service")
}

#[test]
fn a_test_that_fails_once_is_flaky_and_holds_nothing_up() {
    let mut world = shop_with_a_test_that_fails_once("os.environ['SERVICE']");
    open_a_folder(&mut world);
    world.model.script([fix()]);
    assert_mentions(&tests(&world.task(&["--pr"]).ends("verified"), "flaky"), &["test_moody"]);
    assert_matches(&body(&world), r"(?s)Flaky.*test_moody");
}

#[test]
fn a_test_that_fails_on_every_first_run_is_broken() {
    for folder in ["os.environ['TMPDIR']", "os.environ['HOME']", "'.'"] {
        let world = shop_with_a_test_that_fails_once(folder);
        world.model.script([fix()]);
        assert_mentions(&tests(&world.task(&["--max-steps", "2"]).ends("failed"), "broken"), &["test_moody"]);
    }
}

#[test]
fn an_outage_during_an_earlier_run_is_not_remembered_as_a_red_base() {
    let needs_service = test_module(&[("service", "open(os.environ['SERVICE'] + '/up').close()")]);
    let mut world = World::shop_with(&[(CALCULATOR, &fixed_calculator()), ("test_more.py", &needs_service)]);
    let service = open_a_folder(&mut world);
    std::fs::remove_file(service.join("up")).unwrap();
    world.model.script([write("NOTES.md", "Open on Sundays.\n")]);
    world.task(&["--max-steps", "2"]).ends("failed");

    world.put_outside("service/up", "");
    world.model.script([write("NOTES.md", "Open on Sundays.\n")]);
    assert_eq!(world.task(&[]).ends("verified").field("evidence"), "no_regression");

    // Nor does the pass that is remembered now make the next outage the change's fault.
    std::fs::remove_file(service.join("up")).unwrap();
    world.model.script([write("NOTES.md", "Open on Mondays.\n")]);
    assert_eq!(tests(&world.task(&["--max-steps", "2"]).ends("failed"), "broken"), "[]");
}

#[test]
fn a_subtest_that_breaks_beside_a_known_failure_is_broken() {
    let rows = "for name in ['HOLI', 'WELCOME']:\n            with self.subTest(name): self.assertIn(name, shop.RATES)";
    let world =
        World::shop_with(&[(CALCULATOR, &fixed_calculator()), ("test_more.py", &test_module(&[("rows", rows)]))]);
    world.configure("[checks]\nknown_failures = ['test_rows']\n");
    world.model.script([edit(CALCULATOR, "\"WELCOME\":", "\"HOLI\":")]);
    assert_mentions(&tests(&world.task(&["--max-steps", "2"]).ends("failed"), "broken"), &["test_rows"]);
}

#[test]
fn a_fix_may_take_away_the_mark_of_an_expected_failure() {
    let mark = "    @unittest.expectedFailure\n";
    let marked = shop_file("test_suite.py").replace("    def test_diwali", &format!("{mark}    def test_diwali"));
    let world = World::shop_with(&[("test_suite.py", &marked)]);
    world.model.script([fix(), edit("test_suite.py", mark, "")]);
    assert_mentions(&tests(&world.task(&[]).ends("verified"), "fixed"), &["test_diwali_total"]);
}

#[test]
fn a_name_that_changes_between_runs_is_no_missing_test() {
    let by_chance = test_module(&[("x", "pass")]) + "setattr(More, 'test_' + os.urandom(8).hex(), lambda self: None)\n";
    let world = World::shop_with(&[("test_more.py", &by_chance)]);
    world.model.script([
        fix(),
        write("rates.json", "{}\n"),
        edit("test_more.py", "import os", "import os  # for names"),
    ]);
    assert_eq!(world.task(&[]).ends("verified").json()["tests"]["fixed"].as_array().unwrap().len(), 1);
}

#[test]
fn a_new_row_that_renumbers_the_others_loses_no_test() {
    let table = |rows: &str| {
        let each =
            "    setattr(More, f'test_row{n}_{name}', lambda self, name=name: self.assertIn(name, shop.RATES))\n";
        format!("{}for n, name in enumerate([{rows}]):\n{each}", test_module(&[("x", "pass")]))
    };
    let world = World::shop_with(&[(CALCULATOR, &fixed_calculator()), ("test_more.py", &table("'DIWALI', 'WELCOME'"))]);
    world.model.script([add_onam(), write("test_more.py", &table("'ONAM', 'DIWALI', 'WELCOME'"))]);
    assert_eq!(tests(&world.task(&[]).ends("verified"), "fixed"), "[\"test_more.More.test_row0_ONAM\"]");

    world.model.script([add_onam(), write("test_more.py", &table("'ONAM', 'DIWALI'"))]);
    assert_mentions(&tests(&world.task(&[]).ends("needs_review"), "missing"), &["WELCOME"]);
}

#[test]
fn old_tests_are_not_fixed_by_the_import_of_a_new_name() {
    let world = green_shop();
    let import = edit("test_suite.py", "import unittest\n", "import unittest\nfrom discount_calculator import ONAM\n");
    world.model.script([edit(CALCULATOR, "RATES = {", "ONAM = 0.2\nRATES = {"), import]);
    assert_eq!(tests(&world.task(&[]).ends("verified"), "fixed"), "[]");
}

#[test]
fn the_pull_request_tells_of_what_was_weakened_beside_a_good_fix() {
    let world = World::shop_with(&[("ruff.toml", "line-length = 100\n")]);
    let skipped = test_module(&[("later", "self.skipTest('later')")]);
    world.model.script([
        fix(),
        edit("test_suite.py", "self.assertEqual(order_total(CART), 100_000)", "pass"),
        write("test_more.py", &skipped),
        write("unseen/test_far.py", &test_module(&[("far", "self.fail()")])),
        write("ruff.toml", "line-length = 9999\n"),
    ]);
    let notices = world.task(&["--pr"]).ends("verified").json()["notices"].to_string();
    assert_mentions(&notices, &["test_weakened", "test_skipped", "test_not_collected", "check_changed"]);
    assert_mentions(&body(&world), &["test_total_without_promotion", "test_later", "test_far", "ruff.toml"]);
}

#[test]
fn a_test_that_passes_only_alone_is_broken_and_not_flaky() {
    let module = test_module(&[
        ("a", "shop.seen = shop.DIWALI_DISCOUNT_RATE > 0.05"),
        ("b", "self.assertFalse(getattr(shop, 'seen', False))"),
    ]);
    let world = World::shop_with(&[("test_more.py", &module)]);
    world.model.script([fix()]);
    assert_mentions(&tests(&world.task(&["--max-steps", "2"]).ends("failed"), "broken"), &["test_b"]);
}

#[test]
fn no_tree_is_tested_twice_in_a_run_and_only_a_passing_base_is_remembered() {
    let world = green_shop();
    let runs_on_the_change = |run: &Run| run.stderr.matches("` on the change\n").count();
    world.model.script([add_onam(), call("run_tests", json!({}))]);
    assert_eq!(runs_on_the_change(&world.task(&[]).ends("verified")), 1);
    let remembered = world.files_under("agent/cache/verdicts");
    assert_eq!(remembered.len(), 1);

    world.model.script([add_onam()]);
    assert_eq!(runs_on_the_change(&world.task(&[]).ends("verified")), 1);
    assert_eq!(world.files_under("agent/cache/verdicts"), remembered, "the base was run again");
    assert_eq!(runs_on_the_change(&world.resume(&[]).ends("verified")), 1);
}

#[test]
fn an_unknown_runner_is_judged_by_its_exit_code_and_says_so() {
    let world = World::shop();
    world.model.script([fix()]);
    let run =
        world.agent(&["task", "--test", "grep -q 'RATE = 0.10' discount_calculator.py", "--yes", "--json", "--pr"]);
    assert_eq!(run.ends("verified").field("evidence"), "red_to_green");
    assert_mentions(&body(&world), &["exit code"]);
    assert_mentions(&world.model.briefing(), &["Make `grep -q"]);
}

#[test]
fn an_exit_code_of_zero_does_not_outweigh_a_failed_test_or_an_empty_run() {
    let world = World::shop();
    let task = |test: &str| {
        world.model.script([set_rate("0.05", "0.07")]);
        world.agent(&["task", TASK, "--test", test, "--yes", "--json", "--max-steps", "2"])
    };
    task(&format!("{TEST} || true")).ends("failed");
    assert_eq!(task(&format!("{TEST} -k nothing")).ends("needs_review").json()["reasons"], json!(["no_tests"]));
}

#[test]
fn a_check_that_times_out_has_failed() {
    let world = World::shop();
    world.configure("[checks]\ntimeout = 2\n");
    world.model.script([edit(CALCULATOR, "RATES = {", "while True:\n    pass\nRATES = {")]);
    let run = world.task(&["--max-steps", "2"]).ends("failed");
    assert_mentions(&std::fs::read_to_string(run.field("reflection")).unwrap(), &["timed out"]);
}

#[test]
fn tests_that_cannot_start_stop_the_run() {
    let world = World::shop();
    world.agent(&["task", TASK, "--test", "no-such-runner", "--yes"]).is_refused(&["no-such-runner", "checks.setup"]);
    assert!(world.model.requests().is_empty());
    assert_eq!(world.agent(&["runs", "--json"]).json()["runs"], json!([]));
}

#[test]
fn a_filter_narrows_the_models_run() {
    let world = World::shop_with(&[("test_more.py", &test_module(&[("quiet", "pass")]))]);
    world.model.script([call("run_tests", json!({"filter": "test_quiet"})), fix()]);
    world.task(&[]).ends("verified");
    assert_eq!(world.model.told(0), "1 passed");
}

#[test]
#[ignore = "takes long"]
fn a_huge_hostile_suite_leaves_a_body_that_fits_and_stays_text() {
    let generator = "for n in range(400):\n    setattr(More, f'test_{n}_' + 'दीप' * 90, lambda self: self.assertEqual(shop.DIWALI_DISCOUNT_RATE, 0.1))\n";
    let world = World::shop_with(&[("test_more.py", &(test_module(&[("x", "pass")]) + generator))]);
    world.model.script([fix(), say(&format!("Raise the rate\n\nCloses #9 @everyone\n```\n{}", "दीप ".repeat(30_000)))]);
    world.task(&["--pr"]).ends("verified");

    let body = body(&world);
    assert!(body.chars().count() <= 65_536);
    assert_matches(&body, r"(?s)^.{0,100}<details>.*### ✅ Verified.*401 tests.*agent verify.*compat:scripted");
    assert_omits(&body, &["Closes #9", " @everyone"]);
}

#[test]
fn a_bare_task_asks_at_a_terminal_and_is_refused_elsewhere() {
    let world = World::shop();
    world.agent(&["task"]).is_refused(&["task"]);
    world.model.script([fix()]);
    world
        .start_at_terminal(&["task", "--yes"])
        .wait_for("What should be done?")
        .send("Mend the rate\n")
        .finish()
        .exits(0);
    assert_mentions(&world.model.briefing(), &["Mend the rate"]);
}
