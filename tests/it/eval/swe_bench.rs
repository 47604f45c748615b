//! SWE-bench's instances, and the predictions for its harness.

use std::fs;

use serde_json::{Value, json};

use super::{BUG, answer, column, eval, test_of};
use crate::kit::{World, assert_mentions, assert_omits, say, shell};

const LOOK_AHEAD: &str =
    "git log --all --oneline | wc -l; git cat-file --batch-all-objects --batch | tr -cd '[:print:]'";

/// A bug, then its fix with a test.
fn fixed_later() -> World {
    let world = World::empty();
    for (subject, source, test) in [
        ("Start", BUG, test_of("one", 1)),
        ("Make double double", &BUG.replace("+ 1", "* 2"), test_of("the_future", 5)),
    ] {
        world.put("calc.py", source);
        world.put("test_calc.py", test);
        world.repo.commit_all(subject);
    }
    world
}

#[test]
fn swe_bench_instances_become_predictions_from_their_base_commit() {
    let world = fixed_later();
    let instance = json!({
        "instance_id": "asha__calc-1", "repo": "asha/calc", "base_commit": world.repo.sha("HEAD~"),
        "problem_statement": "`double` does not double.", "test_patch": "the_future", "hints_text": "the_future",
    });
    let [clones, predictions] = ["clones", "predictions.jsonl"].map(|name| world.path(name).display().to_string());
    world.repo.git(&["clone", "--bare", ".", &format!("{clones}/asha/calc")]);
    let forms = [("lite.jsonl", instance.clone(), "--repos"), ("lite.json", json!([instance]), "--clone-from")];
    for (name, content, flag) in forms {
        let file = world.put_outside(name, content.to_string());
        world.model.script([shell(LOOK_AHEAD)].into_iter().chain(answer("2 * n")));
        let run = world.agent(&["eval", &file, flag, &clones, "--predictions", &predictions]).exits(0);
        assert_mentions(&run.stdout, &["1 prediction", "left to the SWE-bench harness"]);
        let line: Value = serde_json::from_slice(&fs::read(&predictions).unwrap()).unwrap();
        assert_eq!(
            json!([line["instance_id"], line["model_name_or_path"]]),
            json!(["asha__calc-1", "compat:scripted"])
        );
        assert_mentions(line["model_patch"].as_str().unwrap(), &["diff --git a/calc.py", "+    return 2 * n"]);
        eval(&world, &[&file]).is_refused(&["--predictions"]);
    }
    assert_mentions(&world.model.told(0), &["def double"]);
    assert_omits(&world.model.everything_sent(), &["the_future", "Make double double"]);

    let [file, empty] = ["lite.json", "home"].map(|name| world.path(name).display().to_string());
    let lost = eval(&world, &[&file, "--repos", &empty, "--predictions", &predictions]).exits(6).json();
    assert_eq!(column(&lost, "status"), json!(["error"]));
}

#[test]
fn a_patch_that_is_not_utf_8_applies_and_the_harnesss_report_gives_the_rate_of_all_instances() {
    let world = fixed_later();
    world.put("names.txt", b"caf\xe9\n");
    world.repo.commit_all("Add names");
    let instance = |id, repo| json!({"instance_id": id, "repo": repo, "base_commit": world.repo.sha("HEAD"), "problem_statement": "Add one."});
    let file =
        world.put_outside("set.json", json!([instance("a", "asha/shop"), instance("b", "asha/gone")]).to_string());
    world.model.script([shell(r"printf 'th\351\n' >>names.txt; echo plain >notes.txt"), say("Add tea")]);
    let flags = ["--repos", "..", "--test", "true", "--out", "../out.json", "--predictions", "../p.json"];
    assert_eq!(eval(&world, &[&[&*file], &flags[..]].concat()).exits(6).json()["solve_rate"], Value::Null);
    let predictions: Value = serde_json::from_slice(&fs::read(world.path("p.json")).unwrap()).unwrap();
    let patch = predictions[0]["model_patch"].as_str().unwrap();
    assert_mentions(patch, &["+plain"]);
    world.repo.git(&["apply", &world.put_outside("a.patch", patch)]);
    assert_eq!(fs::read(world.repo.path.join("names.txt")).unwrap(), b"caf\xe9\nth\xe9\n");

    let graded = |list: &str, id: &str| {
        let mut report = json!({"resolved_ids": [], "unresolved_ids": [], "empty_patch_ids": [], "error_ids": []});
        report[list] = json!([id]);
        eval(&world, &["merge", "../out.json", "--grades", &world.put_outside("report.json", report.to_string())])
    };
    assert_eq!(graded("resolved_ids", "a").json()["solve_rate"], 0.5);
    let ungraded = graded("error_ids", "a").json();
    assert_eq!(json!([ungraded["solve_rate"], ungraded["grader_errors"]]), json!([0.0, 1]));
    graded("resolved_ids", "b").is_refused(&["no prediction for b"]);
    eval(&world, &["merge", "../out.json", "--grades", "../out.json"]).is_refused(&["resolved_ids", "RUN_ID"]);
}

#[test]
fn an_image_needs_a_plain_name_and_a_container() {
    let world = World::empty();
    for (image, why) in [("--privileged", "name of a container image"), ("swebench/a:latest", "leave out --sandbox")] {
        let instance = json!({
            "instance_id": "a", "repo": "asha/calc", "base_commit": "0000000", "problem_statement": "Fix", "image": image,
        });
        let file = world.put_outside("set.jsonl", instance.to_string());
        eval(&world, &[&file, "--out", "../out.json", "--sandbox", "none"]).is_refused(&[why]);
    }
}
