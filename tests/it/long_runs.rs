//! Windows, budgets, attempts and pictures.

use serde_json::json;

use crate::kit::{
    CALCULATOR, Model, TASK, World, assert_mentions, assert_omits, call, edit, fix, fixed_calculator, http_error,
    later, read, say, set_rate, shell, together, write,
};

const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

fn sizes(world: &World) -> Vec<usize> {
    world.model.requests().iter().map(|request| request.to_string().len()).collect()
}

#[test]
fn a_long_run_stays_within_a_16k_window_and_keeps_what_matters() {
    let world = World::shop();
    world.configure("[models.\"compat:scripted\"]\ncontext = 16000\n");
    let plan = call("update_plan", json!({"steps": [{"text": "Mind the festival"}]}));
    let floods = (1..20).map(|n| shell(&format!("seq {n}00000 {n}09000")));
    world.model.script([plan, set_rate("0.05", "0.07"), call("run_tests", json!({}))].into_iter().chain(floods));
    world.model.script([set_rate("0.07", "0.10")]);
    let run = world.task(&[]).ends("verified");
    assert!(sizes(&world).iter().all(|size| *size < 64_000), "{:?}", sizes(&world));
    let last = world.model.steps().pop().unwrap()["messages"][1].to_string();
    assert_mentions(
        &last,
        &[TASK, "Mind the festival", "+DIWALI_DISCOUNT_RATE = 0.07", "failed", Model::STOCK_SENTENCE],
    );
    assert_eq!(run.json()["usage"]["output_tokens"], 10 * world.model.requests().len());
}

#[test]
fn after_an_overflow_each_request_is_smaller_until_none_can_be() {
    let world = World::shop();
    world.model.script([shell("seq 1 2000"), shell("seq 2001 4000")]);
    world.model.script((0..30).map(|_| http_error(400, "context_length_exceeded")));
    assert_mentions(&world.task(&[]).ends("error").stderr, &["larger context"]);
    let sizes: Vec<_> = world.model.steps()[2..].iter().map(|request| request.to_string().len()).collect();
    assert!(sizes.len() > 2 && sizes.len() < 30 && sizes.is_sorted_by(|a, b| a > b), "{sizes:?}");
}

#[test]
fn a_failed_checks_whole_output_can_be_searched() {
    let saved = regex::Regex::new(r"\$TMPDIR/output-\d+\.txt").unwrap();
    for first in [call("run_tests", json!({})), say("Done.")] {
        let world = std::sync::Arc::new(World::shop_with(&[("test_a.py", "print(*range(50000), sep='\\n')\n")]));
        let (seen, saved) = (world.clone(), saved.clone());
        let search = later(move || {
            let told = seen.model.everything_sent();
            assert_omits(&told, &["31337"]);
            let path = saved.find(&told).unwrap().as_str();
            call("search_code", json!({"path": path, "query": "31337"}))
        });
        world.model.script([set_rate("0.05", "0.07"), first, search, set_rate("0.07", "0.10")]);
        world.task(&[]).ends("verified");
        assert_mentions(&world.model.told(2), &["31337", "31338"]);
    }
}

#[test]
fn long_output_can_be_paged_and_searched() {
    let world = std::sync::Arc::new(World::shop());
    let seen = world.clone();
    let page = later(move || {
        let told = seen.model.told(0);
        let path = regex::Regex::new(r"\$TMPDIR/\S+\.txt").unwrap().find(&told).unwrap().as_str();
        together([
            call("read_file", json!({"path": path, "start_line": 25000, "end_line": 25000})),
            call("search_code", json!({"path": path, "query": "31337"})),
        ])
    });
    world.model.script([shell("seq 1 50000"), page, fix()]);
    world.task(&[]).ends("verified");
    assert_omits(&world.model.told(0), &["25000"]);
    assert_mentions(&world.model.told(1), &["25000", "31337:31337"]);
}

#[test]
fn reads_keep_their_order_around_an_edit() {
    let world = World::shop();
    world.model.script([together([read("README.md"), read(CALCULATOR), read("nothing"), fix(), read(CALCULATOR)])]);
    world.task(&[]).ends("verified");
    crate::kit::assert_matches(&world.model.told(0), r"(?s)RATE = 0\.05.*no file nothing.*Edited.*RATE = 0\.10");
}

#[test]
fn the_cost_limit_stops_a_run_that_can_go_on_with_more() {
    let world = World::shop();
    world.configure("[models.\"compat:scripted\"]\ninput = 10000\noutput = 0\n");
    world.model.script([read(CALCULATOR), read("README.md"), fix()]);
    let run = world.task(&["--max-cost", "1.5"]).ends("failed");
    assert_eq!((&run.json()["reasons"], &run.json()["usage"]["cost_usd"]), (&json!(["cost_limit"]), &json!(2.0)));
    world.resume(&[]).ends("failed");
    assert_eq!(world.model.requests().len(), 2);
    assert_mentions(&world.resume(&["--max-cost", "9"]).ends("verified").stderr, &["$4.0000"]);
}

#[test]
fn an_unknown_price_is_said_to_be_unknown() {
    let world = World::shop();
    world.model.script([fix()]);
    let run = world.task(&[]).ends("verified");
    assert_mentions(&run.stderr, &["cost unknown"]);
    assert!(run.json()["usage"]["cost_usd"].is_null());
    world.task(&["--max-cost", "nan"]).is_refused(&["above 0"]);
}

#[test]
fn the_time_limit_ends_a_command_and_counts_across_a_resume() {
    let world = World::shop();
    world.model.script([call("run_command", json!({"command": "sleep 600", "timeout": 600}))]);
    let run = world.task(&["--max-time", "2"]).ends("failed");
    assert_eq!(run.json()["reasons"], json!(["time_limit"]));
    assert_eq!(world.resume(&[]).ends("failed").json()["reasons"], json!(["time_limit"]));

    let world = World::shop();
    world.model.script([fix()]);
    world.task(&["--max-time", "600"]).ends("verified");
}

#[test]
fn a_second_attempt_starts_from_the_base_with_the_lesson_and_the_stronger_model() {
    let world = World::shop();
    world.model.script([write("wrong_turn.py", "x = 1\n"), set_rate("0.05", "0.07"), fix()]);
    let run = world.task(&["--attempts", "3", "--max-steps", "2", "--escalate", "compat:strong"]).ends("verified");
    assert_eq!((world.changed(&run), world.committed(&run, CALCULATOR)), (vec![CALCULATOR.into()], fixed_calculator()));
    let steps = world.model.steps();
    assert_eq!(
        (&steps[1]["model"], &steps[2]["model"], &run.json()["steps"]),
        (&json!("scripted"), &json!("strong"), &json!(4))
    );
    assert_mentions(&steps[2]["messages"][1].to_string(), &["earlier attempt", "0.07", "AssertionError"]);
}

#[test]
fn with_none_verified_the_best_attempt_wins() {
    let world = World::shop();
    let gut = edit("test_suite.py", "import unittest\n", "import unittest\n\nunittest.TestCase.assertEqual = print\n");
    world.model.script([gut, say("Relax the comparison"), set_rate("0.05", "0.07"), say("Try seven")]);
    let run = world.task(&["--attempts", "2", "--max-steps", "2"]).ends("needs_review");
    assert_eq!(world.changed(&run), ["test_suite.py"]);
    assert_mentions(&run.field("summary"), &["Relax the comparison"]);
    assert_eq!(world.resume(&[]).ends("needs_review").field("commit"), run.field("commit"));
}

#[test]
fn pictures_reach_the_model_from_the_flag_and_from_a_tool() {
    let world = World::shop();
    world.put("logo.png", [PICTURE, b"logo"].concat());
    world.commit_and_push("Add the logo");
    let design = world.put_outside("design.jpg", PICTURE);
    world.model.script([read("logo.png"), fix()]);
    world.task(&["--image", &design]).ends("verified");
    let pictures = |step: usize| world.model.steps()[step].to_string().matches("data:image/png;base64,iVBOR").count();
    assert_eq!((pictures(0), pictures(1)), (1, 2));
    world.task(&["--image", "README.md"]).is_refused(&["README.md", "PNG"]);
    world.task(&["--image", "absent.png"]).is_refused(&["absent.png"]);
}

#[test]
fn the_best_attempt_outlasts_the_time_limit_and_more_attempts_can_follow() {
    let world = World::shop();
    let nap = call("run_command", json!({"command": "sleep 600", "timeout": 600}));
    world.model.script([set_rate("0.05", "0.07"), say("Try seven"), nap]);
    let run = world.task(&["--attempts", "2", "--max-steps", "2", "--max-time", "10"]).ends("failed");
    assert_mentions(&std::fs::read_to_string(run.field("patch")).unwrap(), &["0.07"]);
    world.model.script([fix()]);
    world.resume(&["--attempts", "3", "--max-time", "600"]).ends("verified");
}
